use super::{assert_fails, step, transform};

#[test]
fn each_text_operation_gives_its_output() {
    for (parameters, input, output) in [
        ("", " a ", " a "),
        ("op: ' UpperCase '", "straße é", "STRAßE É"),
        ("op: lowercase", "ÉA", "éa"),
        ("op: trim", " a \n", "a"),
        ("op: count", "a\n---\nb\n\n \n", "4"),
        ("op: count_words", "a  b\nc\td", "2"),
        ("op: take", "1\n\n3\n4\n5\n6", "1\n\n3\n4\n5"),
        ("op: take_last, n: '', count: 2", "1\n2\n", "2\n"),
        ("op: take_last, n: 9", "1\n2", "1\n2"),
        ("op: distinct", "b\na\nb\nB\nb ", "b\na\nB\nb "),
        ("op: reverse_lines", "a\r\nb", "b\na\r"),
        ("op: split", "a\n\n b", "a\n---\nb"),
        ("op: split, delimiter: ' ; '", "a;b", "a\n---\nb"),
        (r#"op: split, separator: "\t""#, "a\tb\nc", "a\n---\nb\nc"),
        ("op: split", r#"["a", 1.50]"#, "a\n---\n1.50"),
        ("op: join, separator: ', '", "a\n---\n\n---\n b", "a, b"),
        ("op: join", "a---b", "a---b"),
    ] {
        assert_eq!(transform(parameters, input).unwrap(), output, "{parameters}");
    }
}

#[test]
fn interpolated_parameters_are_judged_at_the_step() {
    assert_eq!(transform("op: '${input}'", "uppercase").unwrap(), "UPPERCASE");
    assert_fails(transform("op: '${input}'", "shout"), r#"`op` is "shout", not one of identity"#);
    assert_fails(transform("op: '${input}'", "template"), "no parameter `template`");
    assert_fails(transform("op: take, n: '${input}'", "0"), "`n` must be a whole number from 1 to 10000");
}

#[test]
fn a_vote_goes_to_the_first_of_the_longest() {
    assert_eq!(step("vote", "", "éé\n---\nabc\n---\nxyz").unwrap(), "abc");
    assert_fails(step("vote_consensus", "", "\n---\n"), "no candidates");
}

#[test]
fn facts_are_ranked_by_the_query_words_that_they_contain() {
    let retrieve = |parameters, input| step("retrieve_facts", parameters, input).unwrap();
    assert_eq!(retrieve("query: 'RUST,us', k: 3", "none\nus us us\nTrust\nnil"), "Trust\nus us us\nnone");
    assert_eq!(retrieve("keywords: a b b, separator: ';'", "a;b"), "b\na");
    assert_eq!(retrieve("facts: [x, 'y, z'], query: z", " "), "y, z\nx");
    assert_eq!(retrieve("top_k: 1", "a\nb"), "a");
    assert_eq!(retrieve("query: a", ""), "");
}
