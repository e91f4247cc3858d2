use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use toolwright_model::connector::ConnectorRequest;

use super::*;

const CAT: &str = r#""TYPE": "Cli", "CLI": { "Command": "cat" }"#;

fn parse(text: &str) -> (ConnectorsFile, Vec<String>) {
    let environment = |name: &str| (name == "TOKEN").then(|| "s3cret\"${TOKEN}".into());
    let (file, diagnostics) = ConnectorsFile::parse("c.json", text, Path::new("."), &environment);
    (file, diagnostics.iter().map(ToString::to_string).collect())
}

#[test]
fn every_shape_of_file_gives_the_same_entries() {
    let array = format!(r#"[{{ "name": "a", {CAT} }}]"#);
    for list in [format!(r#"{{ "Definitions": {array} }}"#), format!(r#"{{ "a": {{ {CAT} }} }}"#), array] {
        for text in [format!("\u{feff}{{\r\n\"connectors\": {list}\r\n}}"), list] {
            let (file, diagnostics) = parse(&text);
            assert_eq!((format!("{file:?}"), diagnostics), (r#"["a"]"#.into(), vec![]), "{text}");
        }
    }
}

#[test]
fn a_bad_entry_is_reported_at_its_line_and_the_rest_load() {
    let (file, diagnostics) = parse(&format!(
        r#"{{
"é": {{ {CAT}, "timeoutMS": "500", "retry": 2, "idempotnet": true }},
"É": {{ {CAT} }},
"b": {{ "type": "htp" }},
"c": {{ "type": "http", "http": {{ "baseUrl": "${{UNSET}}/${{TOKEN}}" }} }},
"d": {{ "type": "http", "http": {{ "baseUrl": "http://localhost", "defaultHeaders": {{ "A": "b\r\nC: d" }} }} }},
"e": {{ "type": "cli", "cli": {{ "command": "cat", "allowedOperations": "${{TOKEN}}" }} }},
"f": {{ "type": "cli", "cli": {{ "command": "file:///bin/cat" }} }},
"g": {{ "type": "mcp", "mcp": {{}} }},
"h": {{ {CAT}, "timeoutMs": 99 }},
"i": {{ "enabled": false }},
"": 1
}}"#
    ));
    assert_eq!(format!("{file:?}"), r#"["é"]"#);
    assert_eq!(
        diagnostics.join("\n").replace("error[INVALID_CONFIG]: ", ""),
        "c.json:2:6: warning[UNKNOWN_KEY]: connector `é`: unknown key `idempotnet` (did you mean `idempotent`?)
c.json:3:6: connector `É`: an earlier entry has the same name
c.json:4:6: connector `b`: `type` must be `http`, `cli` or `mcp`, not `htp` (did you mean `http`?)
c.json:5:6: connector `c`: `http.baseUrl` must be an http:// or https:// URL, and names an environment variable that is not set
c.json:6:6: connector `d`: `http.defaultHeaders` has a line break or control character in `a`
c.json:7:6: connector `e`: `cli.allowedOperations` must be an array of strings
c.json:8:6: connector `f`: `cli.command` must be an installed program, not a URL
c.json:9:6: connector `g`: `mcp` needs either `command` or `url`, and not both
c.json:10:6: connector `h`: `timeoutMs` must be a whole number from 100 to 300000
c.json:12:5: a connector: an entry must be an object"
    );
}

#[test]
fn a_malformed_file_is_reported() {
    assert_eq!(
        parse("[\r\n \"é\" x]").1,
        ["c.json:2:6: error[SOURCE_PARSE_FAILED]: this is not JSON: expected `,` or `]`"]
    );
    for text in ["", "3", &"[".repeat(100_000), &format!("{}{}", "[".repeat(100_000), "]".repeat(100_000))] {
        assert_eq!(parse(text).1.len(), 1);
    }
}

#[test]
fn the_manuals_example_loads() {
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/connectors.md");
    let (file, diagnostics) = parse(&std::fs::read_to_string(manual).unwrap().split("```").nth(1).unwrap()[4..]);
    assert_eq!((file.entries.len(), diagnostics), (3, vec![]));
}

#[tokio::test]
async fn variables_are_substituted_once_and_unset_ones_stay() {
    let text =
        r#"{ "it": { "type": "cli", "cli": { "command": "echo", "fixedArguments": ["${TOKEN} ${UNSET} ${"] } } }"#;
    let connectors = Connectors::new(parse(text).0, Limits::default(), Vec::new());
    assert_eq!(output(&connectors, json!({})).await, "s3cret\"${TOKEN} ${UNSET} ${\n");
}

#[tokio::test]
async fn an_unknown_or_disabled_connector_is_not_found() {
    let (file, _) = parse(&format!(r#"{{ "shop": {{ {CAT} }}, "old": {{ "enabled": false }} }}"#));
    let connectors = Connectors::new(file, Limits::default(), Vec::new());
    let request = ConnectorRequest { connector: "shpo".into(), ..Default::default() };
    let unknown = connectors.call(&request, "", None).await.unwrap_err();
    assert_eq!((unknown.code, unknown.hint.unwrap()), (ErrorCode::NotFound, "did you mean `shop`?".into()));
    let disabled = connectors.tools("OLD").await.unwrap_err();
    assert!(disabled.code == ErrorCode::NotFound && disabled.message.contains("disabled in connectors.json"));
    assert_eq!(connectors.tools("shop").await.unwrap_err().code, ErrorCode::ConnectorFailed);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_loads_or_is_reported(start in 0..60_usize, length in 0..4_usize, inserted in r#"[\[\]{}",:\\é$\n1]{0,3}"#) {
        let mut text = format!(r#"[{{ "name": "a", {CAT} }}]     "#);
        text.replace_range(start..start + length, &inserted);
        let (file, diagnostics) = parse(&text);
        prop_assert!(file.entries.len() == 1 || !diagnostics.is_empty(), "{text}");
    }
}
