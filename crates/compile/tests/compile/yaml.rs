use insta::assert_snapshot;
use proptest::prelude::*;
use toolwright_compile::normalize;
use toolwright_model::Limits;

use crate::{SMALLEST_WORKFLOW, check, compile, seeded, sources, steps, with_steps};

#[test]
fn syntax_errors_say_what_to_write() {
    let files = [
        "# nothing\n",
        "- a\n",
        "name: a\n---\nname: b\n",
        "name: a\nsteps:\n\t- id: a\n",
        "name: a\nsteps: [{ id: a, parameters: { value: Pay ${total} } }]\n",
        "name: a\nsteps:\n  - parameters: { list: [${a}, b] }\n",
        "name: a: b\n",
        "name: \"\\d\"\n",
        "name: *missing\n",
        "name: &a [*a]\n",
    ];
    assert_snapshot!(files.map(check).concat(), @r#"
    1:1: error[INVALID_WORKFLOW]: the file is empty (a workflow has a `name` and steps, such as `steps: [{ id: greet, type: assign, parameters: { value: hello } }]`)
    1:1: error[INVALID_WORKFLOW]: a workflow must be a mapping, but it is a list (write `key: value` pairs, with a space after each colon)
    2:1: error[SOURCE_PARSE_FAILED]: a second YAML document starts here (keep one document in a file, and remove this `---`)
    3:2: error[SOURCE_PARSE_FAILED]: invalid YAML: tabs disallowed within this context (block indentation) (indent with spaces, never with tabs)
    2:43: error[SOURCE_PARSE_FAILED]: inside `{ }` or `[ ]`, YAML takes the brace of `${` for its own (put the whole value in quotes, as in `{ value: "${input}" }`)
    3:26: error[SOURCE_PARSE_FAILED]: inside `{ }` or `[ ]`, YAML takes the brace of `${` for its own (put the whole value in quotes, as in `{ value: "${input}" }`)
    1:8: error[SOURCE_PARSE_FAILED]: invalid YAML: mapping values are not allowed in this context (put a value that contains `: ` in quotes, and indent the keys of one mapping alike)
    1:7: error[SOURCE_PARSE_FAILED]: invalid YAML: while parsing a quoted scalar, found unknown escape character (double the backslash, or use single quotes, in which it is an ordinary character)
    1:7: error[SOURCE_PARSE_FAILED]: invalid YAML: while parsing node, found unknown anchor (define `&name` before `*name`, and put text that starts with `*` or `&` in quotes)
    1:11: error[SOURCE_PARSE_FAILED]: this alias is inside the value that it names (an alias may only repeat a value that ends before it)
    "#);
}

#[test]
fn reading_goes_on_past_a_bad_key_or_tag() {
    assert_snapshot!(check(&with_steps("
  - id: a
    type: assign
    id: b
    parameters:
      value: !important
      other: {{ name }}
      <<: 5
    next: nowhere")), @r#"
    4:5: error[SOURCE_PARSE_FAILED]: the key `id` is already on line 2 (remove one of them, or add the `- ` that starts a new list item)
    6:14: error[SOURCE_PARSE_FAILED]: `!important` is read as a YAML tag, and only `!!str` is supported (put text that starts with `!` in quotes)
    7:15: error[SOURCE_PARSE_FAILED]: a key must be text (put a value that starts with `{` or `[` in quotes if it is meant as text)
    8:11: error[INVALID_WORKFLOW]: what `<<` merges must be a mapping, but it is `5` (write `key: value` pairs, with a space after each colon)
    9:11: error[UNKNOWN_STEP]: there is no step `nowhere` (name the `id` of a step; `next: ""` on a step ends the run after it)
    "#);
}

#[test]
fn document_markers_around_one_document_are_harmless() {
    assert_eq!(check(&format!("---\n{SMALLEST_WORKFLOW}---\n")), "");
}

#[test]
fn merged_keys_yield_to_written_ones() {
    let steps = steps("[&a { id: a, type: checkpoint, timeout_ms: 500 }, { id: b, <<: [{ timeout_ms: 700 }, *a] }]");
    assert_eq!((steps[1].id.as_str(), steps[1].timeout_ms), ("b", Some(700)));
}

/// Pieces of YAML and of workflows, so that random files get past the first line.
fn fragments() -> impl Strategy<Value = String> {
    let pieces = "\n|\n  |\n    |- |: |, |[|]|{|}|&a |*a|<<: |? |'|\"|>|#|\t|---|!!str |~|${|a(|)|折|0x1|id: a|steps:\
        |type: switch|type: tool_call|parameters:|arguments: |branches:|children:|retry:|output: |mocks:";
    let piece = prop::sample::select(pieces.split('|').collect::<Vec<_>>());
    let start = prop::sample::select(vec!["", "- ", "name: w\nsteps:\n  - id: s\n    "]);
    (start, prop::collection::vec(piece, 0..12)).prop_map(|(start, pieces)| start.to_owned() + &pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn any_text_compiles_or_has_an_error_inside_its_file(text in prop_oneof![4 => fragments(), 1 => any::<String>()]) {
        for files in [[("workflow.yaml", &*text), ("cases.yaml", "")], [("workflow.yaml", SMALLEST_WORKFLOW), ("cases.yaml", &text)]] {
            let compiled = compile(&files);
            prop_assert_eq!(compiled.output.is_none(), compiled.diagnostics.iter().any(|found| found.is_error()));
            let lines = 1..=text.lines().count() + 1;
            prop_assert!(compiled.diagnostics.iter().all(|found| lines.contains(&(found.location.line as usize))));
        }
    }

    #[test]
    fn line_endings_and_byte_order_marks_change_nothing(text in fragments()) {
        let windows = normalize(&sources(&[("workflow.yaml", &format!("\u{feff}{}", text.replace('\n', "\r\n")))]));
        prop_assert_eq!(toolwright_compile::workflow(&windows, &Limits::default()), compile(&[("workflow.yaml", &text)]));
    }
}
