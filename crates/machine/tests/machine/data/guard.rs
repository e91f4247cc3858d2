use super::{assert_fails, step};

#[test]
fn each_check_passes_one_input_and_fails_another() {
    for (parameters, good, bad) in [
        ("", "a", " \n"),
        ("check: JSON_valid", " 1e999 ", "{\"a\": 1,}"),
        ("check: max_length, max: 3", "a😀", "😀😀"),
        ("check: contains, keyword: ÉT", "l'été", "ete"),
        ("check: regex, pattern: b+", "abc", "ABC"),
        (r"check: regex, pattern: '(?<!x)(?<d>\d)\k<d>'", "a11", "x11"),
        (r"check: regex, pattern: '^\d+$'", "12\n", "12\n\n"),
        (r"check: regex, pattern: '(?m)^a$\nb'", "a\nb", "ab"),
        (r"check: regex, pattern: '^[a-z-[aeiou]][[$]\<'", "b[<", "a$<"),
        (r"check: regex, pattern: '^\w{1,255}$'", "é", "-"),
        (r"check: regex, pattern: '^[\w-\.]+@[\s-x][\p{Lu}-.]\\w$'", r"a-.@-É\w", r"a@yÉ\w"),
        (r"check: regex, pattern: '^[\w-[a]]$'", "b", "a"),
        (r"check: regex, pattern: '^[\w.+-]{1,64}@[\w.-]{1,255}\.[a-z]{2,}$'", "é@b.cd", "é@b"),
        ("on_fail: branch", "a", ""),
    ] {
        assert_eq!(step("guard", parameters, good).unwrap(), good, "{parameters}");
        assert_fails(step("assert", parameters, bad), "does not hold");
    }
}

#[test]
fn a_guard_that_skips_or_branches_notes_why() {
    let notes = |on_fail: &str| {
        let yaml = format!(
            "name: w
steps:
  - {{ id: g, type: guard, parameters: {{ on_fail: {on_fail}, branch_target: say }} }}
  - id: say
    type: assign
    parameters: {{ value: '${{steps.g.annotations.guard.skipped}}/${{steps.g.annotations.guard.reason}}' }}"
        );
        crate::run(&yaml, " ").unwrap()
    };
    assert_eq!(notes("skip"), "true/the input is blank");
    assert_eq!(notes("branch"), "/the input is blank");
}

#[test]
fn a_check_that_cannot_be_made_is_not_skipped() {
    assert_fails(step("guard", "check: '${input}', on_fail: skip", "odd"), "not one of not_empty");
    assert_fails(step("guard", "check: '${input}', on_fail: skip", "regex"), "needs the parameter `pattern`");
    assert_fails(step("guard", "check: regex, pattern: '${input}', on_fail: skip", "("), "regular expression");
    assert_fails(step("guard", "check: regex, pattern: '${input}'", r"\p{IsNothing}"), "property not found");
    assert_fails(
        step("guard", "check: regex, pattern: '${input}'", r"(?!a)\w{300}b{2}c{2}d{2}e{2}"),
        "repeats too much",
    );
}
