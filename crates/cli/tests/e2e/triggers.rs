//! Schedules and events. A schedule here is for the 29th of February, and time passes by making it due in the store.

use serde_json::{Value, json};

use crate::harness::{Api, Workspace, each, until};

const LEAP_DAY: &str = "triggers: [{ cron: '0 9 29 2 *', timezone: Asia/Shanghai, input: { n: 1 } }]";
const SAY: &str = "- { id: a, type: assign, parameters: { value: '${trigger.type} ${trigger.time} ${input}' } }";
const LONG_AGO: &str = "2016-02-29T01:00:00.000Z";

fn scheduled(steps: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.workflow("leap", &format!("{steps}\n{LEAP_DAY}"));
    workspace.json("push --promote", 0);
    workspace
}

fn make_due(workspace: &Workspace) {
    assert_eq!(workspace.sql(&format!("UPDATE outbox SET due_at = '{LONG_AGO}' RETURNING due_at")), LONG_AGO);
}

fn due_at(workspace: &Workspace) -> Option<String> {
    Some(workspace.sql("SELECT MIN(due_at) FROM outbox")).filter(|time| !time.is_empty())
}

/// Serves until the schedule is no longer due and its run is at rest, gives the runs, and crashes.
fn serve_past_firing(workspace: &Workspace) -> Vec<Value> {
    let (_server, api) = workspace.serve();
    until("the firing", || (due_at(workspace).as_deref() != Some(LONG_AGO)).then_some(()));
    until("its run", || Some(api.runs_of("leap")).filter(|runs| runs.iter().all(|run| run["status"] != "running")))
}

#[test]
fn years_of_downtime_are_caught_up_once() {
    let workspace = scheduled(SAY);
    let next = due_at(&workspace).unwrap();
    assert!(next.ends_with("-02-29T01:00:00.000Z"), "{next}");
    assert_eq!(workspace.json("status leap", 0)["triggers"][0]["nextAt"], next);
    make_due(&workspace);
    assert_eq!(workspace.json("runs list", 0)["runs"], json!([]), "a short command fires nothing");
    serve_past_firing(&workspace);
    let runs = serve_past_firing(&workspace);
    assert_eq!(each(&json!(runs), "output"), json!([format!("cron {LONG_AGO} {{\"n\":1}}")]));
    assert_eq!(runs[0]["trigger"], json!({"type": "cron", "time": LONG_AGO}));
    assert_eq!(due_at(&workspace), Some(next));
}

#[test]
fn a_crash_around_a_firing_neither_loses_nor_doubles_it() {
    let workspace = scheduled(SAY);
    for round in 1..=8 {
        make_due(&workspace);
        let (mut server, _) = workspace.serve();
        std::thread::sleep(std::time::Duration::from_millis(round - 1));
        server.crash();
        assert_eq!(serve_past_firing(&workspace).len() as u64, round);
    }
}

#[test]
fn a_firing_is_skipped_while_the_last_run_goes_on_even_across_a_release() {
    let workspace = scheduled("- { id: a, type: wait_signal }");
    make_due(&workspace);
    let first = serve_past_firing(&workspace).remove(0);
    make_due(&workspace);
    workspace.workflow("leap", &format!("{SAY}\n{}", LEAP_DAY.replace("n: 1", "n: 2")));
    assert_eq!(serve_past_firing(&workspace).len(), 1);

    workspace.json(&format!("runs cancel {}", first["runId"].as_str().unwrap()), 0);
    make_due(&workspace);
    assert_eq!(serve_past_firing(&workspace)[0]["output"], format!("cron {LONG_AGO} {{\"n\":2}}"));
}

#[test]
fn a_halt_puts_a_firing_off_and_retiring_ends_it() {
    let workspace = scheduled(SAY);
    workspace.json("halt leap", 0);
    make_due(&workspace);
    let (server, api) = workspace.serve();
    assert_eq!((api.runs_of("leap").len(), due_at(&workspace).unwrap().as_str()), (0, LONG_AGO));
    api.ok("unhalt", json!({"name": "leap"}));
    until("the firing", || api.runs_of("leap").pop());
    api.ok("retire", json!({"name": "leap"}));
    drop(server);
    make_due(&workspace);
    assert_eq!((serve_past_firing(&workspace).len(), due_at(&workspace)), (1, None));
}

fn propose(author: &Api, triggers: &str, says: &str) -> Value {
    let steps = format!("[{{ id: a, type: assign, parameters: {{ value: '{says}${{trigger.event}}' }} }}]");
    let files = json!({
        "workflow.yaml": format!("name: w\nsteps: {steps}\ntriggers: {triggers}"),
        "cases.yaml": "- { trigger: { event: paid }, contains: paid }",
    });
    author.ok("workflow_compile", json!({"flowName": "w", "sourceFiles": files}));
    author.ok("workflow_promote", json!({"flowName": "w"}))
}

#[test]
fn an_author_needs_a_person_for_each_new_trigger() {
    let (_server, api) = Workspace::new().into_server();
    let author = api.with_token(json!({"role": "author"}));
    let first = propose(&author, "[{ cron: 0 9 29 2 *, input: a }, { event: paid }]", "");
    assert_eq!(
        first["reasons"][0]["message"],
        "it asks for a trigger on the schedule `0 9 29 2 *` in UTC and a trigger on the event `paid`"
    );
    api.ok("approval_decide", json!({"id": first["approvalId"], "approved": true}));
    assert_eq!(propose(&author, "[{ cron: 0 9 29 2 *, input: b }]", "now ")["status"], "live");
    assert_eq!(propose(&author, "[{ cron: '* * * * *' }]", "")["status"], "pending_approval");
}

#[test]
fn each_event_starts_a_run_even_if_nothing_was_serving() {
    let workspace = Workspace::new();
    workspace.workflow("pay", "- { id: a, type: emit, parameters: { event_type: order.paid } }");
    let step = "- { id: a, type: assign, parameters: { value: '${trigger.event} ${run.json.n}' } }";
    workspace.workflow("ship", &format!("{step}\ntriggers: [{{ event: order.paid }}]"));
    workspace.json(r#"run . --workflow pay --input {"n":1}"#, 0);
    let (_server, api) = workspace.serve();
    api.flow("pay", r#"{"n":2}"#);
    let runs = until("both runs", || Some(api.runs_of("ship")).filter(|runs| runs.len() == 2));
    assert_eq!(
        Vec::from_iter(runs.iter().map(|run| api.ended(run)["output"].take())),
        ["order.paid 2", "order.paid 1"]
    );
}

#[test]
fn a_workflow_that_triggers_itself_is_stopped() {
    let workspace = Workspace::with_settings("[limits]\nhops = 3");
    workspace
        .workflow("echo", "- { id: a, type: emit, parameters: { event_type: ping } }\ntriggers: [{ event: ping }]");
    let (_server, api) = workspace.into_server();
    api.flow("echo", "go");
    let failure = until("the end of the chain", || {
        api.ok("workflow_status", json!({"flowName": "echo"}))["recentFailures"].get(0).cloned()
    });
    assert_eq!(json!([failure["error"]["code"], api.runs_of("echo").len()]), json!(["LIMIT_EXCEEDED", 4]));
}
