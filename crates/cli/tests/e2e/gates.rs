//! The gates that hold a revision against the live one, and what an approver is shown.

use serde_json::{Value, json};

use crate::harness::{Api, Workspace, each, tool};

fn gives(output: &str) -> String {
    format!("examples: [{{ input: {{ n: 1 }}, output: {output} }}]")
}

fn verdict(promotion: &Value) -> Value {
    json!([promotion["status"], each(&promotion["reasons"], "code")])
}

fn author_of(operator: &Api) -> Api {
    operator.with_token(json!({"role": "author"}))
}

#[test]
fn changing_a_case_does_not_hide_a_regression() {
    let workspace = Workspace::new();
    let (_server, operator) = workspace.serve();
    let author = author_of(&operator);
    author.release("s", &tool("t", "n", &gives("1")));
    let wider =
        format!("{}, grants: {{ http: ['shop.example'] }}, inputSchema: z.object({{ n: z.int() }})", gives("2"));
    let pending = author.release("s", &tool("t", "n + 1 /* \u{202e} */", &wider));
    assert_eq!(verdict(&pending), json!(["pending_approval", ["NEW_GRANTS", "REGRESSION", "BREAKING_SCHEMA"]]));

    let id = pending["approvalId"].as_str().unwrap();
    let shown = workspace.cli(&format!("approvals show {id}")).stdout;
    let expected = [
        "-async execute({ n }, access) { return n; },",
        r"+async execute({ n }, access) { return n + 1 /* \u{202e} */; },",
        r#"+      "type": "integer""#,
        "+http: shop.example",
        "FAIL  the live revision: ",
        "REGRESSION: ",
    ];
    assert!(expected.iter().all(|part| shown.contains(part)), "{shown}");
    assert!(workspace.cli("diff t").stdout.contains("+http: shop.example"));
    assert!(workspace.cli("diff s 2 1").stdout.contains("-http: shop.example"));
    workspace.json(&format!("approvals approve {id}"), 0);
    assert_eq!(author.call_with("t", 1)["output"], 2);
}

#[test]
fn a_wider_schema_breaks_nothing_and_a_narrower_one_does() {
    let (_server, operator) = Workspace::new().into_server();
    let author = author_of(&operator);
    let release = |id: &str, input: &str, output: &str| {
        let schemas = format!("inputSchema: z.object({{ {input} }}), outputSchema: z.object({{ {output} }})");
        verdict(&author.release("s", &tool(id, "{ a: 1 }", &format!("{schemas}, {}", gives("{ a: 1 }")))))
    };
    let (live, breaking) = (json!(["live", []]), json!(["pending_approval", ["BREAKING_SCHEMA"]]));
    assert_eq!(release("t", "n: z.int()", "a: z.number(), b: z.string().optional()"), live);
    assert_eq!(release("t", "n: z.number(), m: z.string().optional()", "a: z.int(), b: z.string().optional()"), live);
    assert_eq!(
        release("t", "n: z.number().max(9), m: z.string().optional()", "a: z.int(), b: z.string().optional()"),
        breaking
    );
    assert_eq!(release("t", "n: z.number(), m: z.string().optional()", "a: z.int()"), breaking);
    assert_eq!(
        release("renamed", "n: z.number(), m: z.string().optional()", "a: z.int(), b: z.string().optional()"),
        breaking
    );
}

#[test]
fn a_rule_that_clients_are_told_only_in_words_is_compared_too() {
    let (_server, operator) = Workspace::new().into_server();
    let author = author_of(&operator);
    let (pair, swapped) = ("z.tuple([z.string(), z.number()])", "z.tuple([z.number(), z.string()])");
    let changes = [
        ("input", "z.string()", "z.url()", "live"),
        ("input", "z.string()", "z.string().regex(/^a/i)", "live"),
        ("input", "z.string().regex(/^a/i)", "z.string().regex(/^b/i)", "pending_approval"),
        ("input", "z.string().regex(/^a/i)", "z.string().regex(/^a/i).regex(/b$/i)", "live"),
        ("input", "z.enum(['b'])", "z.url()", "pending_approval"),
        ("input", "z.number()", "z.number().multipleOf(0.01)", "live"),
        ("output", pair, swapped, "pending_approval"),
        ("output", pair, "z.tuple([z.string()])", "pending_approval"),
    ];
    for (index, (side, old, new, status_of_reverse)) in changes.into_iter().enumerate() {
        let change = |id: String, [from, to]: [&str; 2]| {
            let source = |field| format!("{side}Schema: z.object({{ x: {field}.optional() }}), {}", gives("{}"));
            assert_eq!(author.release(&id, &tool(&id, "{}", &source(from)))["status"], "live");
            verdict(&author.release(&id, &tool(&id, "{}", &source(to))))
        };
        assert_eq!(change(format!("a{index}"), [old, new]), json!(["pending_approval", ["BREAKING_SCHEMA"]]), "{new}");
        assert_eq!(change(format!("b{index}"), [new, old])[0], status_of_reverse, "from {new}");
    }
}

#[test]
fn a_change_that_breaks_a_workflow_two_calls_away_needs_a_person() {
    let (_server, operator) = Workspace::new().into_server();
    let author = author_of(&operator);
    author.release("s", &tool("t", "n", &gives("1")));
    author.release_workflow(
        "inner",
        "{id: a, type: tool_call, parameters: {tool: t}}",
        "- { input: { n: 1 }, output: 1 }",
    );
    author.release_workflow(
        "outer",
        "{id: a, type: workflow_call, parameters: {workflow: inner}}",
        "- { input: { n: 7 }, output: 7 }",
    );
    let pending = author.release("s", &tool("t", "Math.min(n, 5)", &gives("1")));
    assert_eq!(verdict(&pending), json!(["pending_approval", ["DEPENDENTS_FAILED"]]));
    assert_eq!(each(&pending["failedCases"], "name"), json!(["outer: case 1"]));

    let changed =
        author.release_workflow("outer", "{id: a, type: assign, parameters: {value: no}}", "- { output: no }");
    assert_eq!(verdict(&changed), json!(["pending_approval", ["REGRESSION"]]));
}

#[test]
fn a_shadow_needs_no_approval_and_a_canarys_holds_until_it_is_live() {
    let (_server, operator) = Workspace::new().into_server();
    let author = author_of(&operator);
    author.release("s", &tool("t", "n", &gives("1")));
    author.compile("s", &tool("t", "n + 1", &gives("2")));
    let promote = |mode: &str| author.ok("script_promote", json!({"scriptId": "s", "mode": mode}));
    assert_eq!(promote("shadow")["status"], "shadow");

    let (for_live, for_canary) = (promote("live")["approvalId"].take(), promote("canary")["approvalId"].take());
    assert_eq!(operator.refusal("approval_decide", json!({"id": for_live, "approved": true})), "409 CONFLICT");
    assert_eq!(
        operator.ok("approval_decide", json!({"id": for_canary, "approved": true}))["promotion"]["status"],
        "canary"
    );
    assert_eq!(promote("live")["status"], "live");
}

#[test]
fn an_entry_is_retired_only_once_nothing_uses_it_and_can_come_back() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    api.release("s", &tool("t", "1", ""));
    api.release_workflow("w", "{id: a, type: tool_call, parameters: {tool: t}}", "");
    assert_eq!(workspace.json("retire t", 1)["error"]["message"], "`s` is used by `w`");
    workspace.json("retire w", 0);
    workspace.json("retire t --reason unused", 0);
    assert_eq!(api.refusal("tool_call", json!({"name": "t"})), "404 NOT_FOUND");
    assert_eq!(api.refusal("flow", json!({"flowName": "w", "intent": ""})), "404 NOT_FOUND");
    assert_eq!(workspace.json("audit s --limit 1", 0)["entries"][0]["reason"], "unused");
    workspace.json("promote s", 0);
    assert_eq!(api.call("t"), 1);
}
