//! The built-in workflows, with a scripted model.

use serde_json::{Value, json};

use crate::harness::{Workspace, each, hang, saying, tool, turn, until};

fn compile(id: &str, result: &str, fields: &str) -> Value {
    let source = tool(id, result, &format!("examples: [{{ input: {{}}, output: 1 }}], {fields}"));
    json!(["script_compile", {"scriptId": id, "sourceFiles": {"index.ts": source}}])
}

fn promote(id: &str) -> Value {
    json!(["script_promote", {"scriptId": id}])
}

#[test]
fn a_build_shows_each_attempt_and_sums_them_up() {
    let workspace = Workspace::new();
    workspace.write("scripts/old.ts", tool("old", "1", ""));
    let model = workspace.model(&[
        json!(["guide", {}]),
        compile("t", "process.pid", ""),
        compile("t", "2", ""),
        promote("t"),
        compile("t", "1", ""),
        promote("t"),
        json!(["t", {}]),
        compile("wide", "1", "grants: { http: ['example.com'] }"),
        promote("wide"),
        compile("spare", "1", ""),
        json!("Built it."),
    ]);
    let ran = workspace.cli("build a small feature");
    let pending = workspace.json("approvals list", 0)["approvals"][0]["id"].take();
    let run = workspace.json("runs list", 0)["runs"][0]["runId"].take();
    let shown =
        (ran.stderr + &ran.stdout).replace(pending.as_str().unwrap(), "ID").replace(run.as_str().unwrap(), "RUN");
    let shown = Vec::from_iter(shown.lines().filter(|line| !line.contains("(llm_call as builder)"))).join("\n");
    insta::assert_snapshot!(format!("{shown}\nExit {}", ran.status), @r#"
       Promoted script old, revision 1, as the tool old
                NO_CASES: the revision has no case; give it `examples: [{ input, output }]`, or a cases.yaml
        Calling guide {}
        Invalid script t: 1 diagnostic
                index.ts:4:39: `process` is not defined
       Compiled script t, revision 1
        Refused script t, revision 1
                CASES_FAILED: 1 of 1 cases failed, starting with "example 1": output: expected 1, got 2
                FAIL  example 1
                      output: expected 1, got 2
       Compiled script t, revision 2
       Promoted script t, revision 2, as the tool t (1 case passed)
        Calling t {}
       Compiled script wide, revision 1
        Pending script wide, revision 1
                NEW_GRANTS: it asks for the host `example.com`
       Compiled script spare, revision 1
    Built it.

           Live script t, revision 2, as the tool t
        Pending script wide, revision 1
                NEW_GRANTS: it asks for the host `example.com`
                Decide with one of:
                  toolwright approvals approve ID
                  toolwright approvals reject ID --reason TEXT
          Draft script spare, revision 1
          Spent 165 tokens (110 in, 55 out) in 11 turns, as RUN
    Exit 3
    "#);

    let turns = Vec::from_iter(model.seen().iter().map(|request| request.json()));
    let offered = |turn: usize| each(&each(&turns[turn]["tools"], "function"), "name").as_array().unwrap().clone();
    assert!(["old", "guide", "readmodel_list"].iter().all(|name| offered(0).contains(&json!(name))));
    assert!(!offered(5).contains(&json!("t")) && offered(6).contains(&json!("t")));
    assert_eq!(turns[0]["messages"][1]["content"], "a small feature");
    assert_eq!(workspace.json("usage", 0)["quotas"]["tokensPerDay"]["used"], 165.0);
}

#[test]
fn a_model_that_goes_in_circles_is_stopped_and_its_drafts_are_kept() {
    let workspace = Workspace::new();
    assert_eq!(workspace.json("build it", 1)["error"]["code"], "MODEL_NOT_CONFIGURED");
    let model = workspace.model(&[compile("t", "2", ""), promote("t")]);
    let built = workspace.json("build it --max-turns 4", 1);
    assert_eq!(
        json!([built["run"]["lastError"]["code"], built["live"], model.seen().len()]),
        json!(["LIMIT_EXCEEDED", [], 5])
    );
    assert_eq!(
        json!([built["drafts"][0]["id"], built["drafts"][0]["reasons"][0]["code"]]),
        json!(["t", "CASES_FAILED"])
    );
    assert_eq!(workspace.json("status t", 0)["revisions"][0]["state"], "draft");
    assert_eq!(workspace.json("build it", 1)["turns"], 61);
}

#[test]
fn a_build_goes_on_after_a_crash_and_is_not_for_a_user() {
    let workspace = Workspace::new();
    let model = workspace.model_with(|request| match request.number {
        0 => turn(&compile("t", "1", "")),
        1 => hang(),
        2 => turn(&promote("t")),
        _ => turn(&json!("Done.")),
    });
    let (mut server, api) = workspace.serve();
    assert_eq!(
        api.with_token(json!({"role": "user"})).refusal("flow", json!({"flowName": "build", "intent": "it"})),
        "403 FORBIDDEN"
    );
    let run = api.with_token(json!({"role": "author"})).launch("build", "it");
    until("the second turn", || (model.seen().len() == 2).then_some(()));
    server.crash();
    let (_server, api) = workspace.serve();
    assert_eq!(json!([api.ended(&run)["output"], api.call("t")]), json!(["Done.", 1]));
}

#[test]
fn a_workflow_of_the_same_name_comes_first_except_for_the_command() {
    let workspace = Workspace::new();
    workspace.model(&[json!("Nothing to do.")]);
    workspace.write("workflows/build.yaml", saying("mine"));
    assert_eq!(workspace.json("build it", 0)["run"]["output"], "Nothing to do.");
    assert_eq!(workspace.cli("run build").stdout, "mine\n");
    workspace.json("retire build", 0);
    assert_eq!(workspace.json("run build", 1)["error"]["code"], "NOT_FOUND");
}

fn fenced(yaml: &str) -> Value {
    json!(format!("Here it is:\n```yaml\n{yaml}```"))
}

#[test]
fn auto_mends_its_draft_takes_feedback_and_runs_what_was_approved() {
    let workspace = Workspace::new();
    let model = workspace.model(&[fenced("name: w\n"), fenced(&saying("first")), fenced(&saying("got ${input}"))]);
    let (_server, api) = workspace.into_server();
    let run = api.flow("auto", "the request");
    assert!(model.seen()[1].body.contains("needs `steps`"));
    let answer = json!({"isConfirmed": false, "feedback": "use the input"});
    let run =
        api.ok("answer_ask", json!({"runId": run["runId"], "actionId": run["pendingAction"]["id"], "answer": answer}))
            ["run"]
            .take();
    assert!(model.seen()[2].body.contains("use the input"));
    assert_eq!(api.confirm(&run)["output"], "got the request");

    let reviewed = api.confirm(&api.flow("auto_review", "again"));
    assert_eq!(reviewed["output"], format!("```yaml\n{}```", saying("got ${input}")));
}

#[test]
fn auto_runs_nothing_that_is_invalid_or_rejected() {
    let workspace = Workspace::new();
    let model = workspace.model(&[json!("No."), json!("No."), json!("No."), fenced(&saying("ran"))]);
    assert_eq!(
        json!([workspace.json("run auto --input go", 1)["run"]["status"], model.seen().len()]),
        json!(["failed", 3])
    );
    let run = workspace.json("run auto --input go", 3)["run"]["runId"].take();
    assert_eq!(
        workspace.cli(&format!("runs answer {} --reject", run.as_str().unwrap())).stdout,
        "The workflow was rejected.\n"
    );
}
