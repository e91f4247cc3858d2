//! Canaries, their fallback, and automatic rollback.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::harness::{Api, Upstream, Workspace, each, race, script, tool, until};

const DOUBLES_ONE: &str = "examples: [{ input: { n: 1 }, output: 2 }]";

/// It passes its case, and throws on any `n` past 1.
fn flawed() -> String {
    tool("double", "[0, 2][n].valueOf()", DOUBLES_ONE)
}

fn states(api: &Api) -> Value {
    each(&api.status("s")["revisions"], "state")
}

#[track_caller]
fn until_states(api: &Api, expected: &Value) {
    until(&format!("the states {expected}"), || (states(api) == *expected).then_some(()));
}

fn canary(api: &Api, source: &str, percent: u8) -> Value {
    let revision = api.compile("s", source);
    api.ok("script_promote", json!({"scriptId": "s", "revision": revision, "mode": "canary", "percent": percent}))
}

#[test]
fn a_bad_revision_harms_nobody_and_its_mend_climbs_to_live() {
    let workspace = Workspace::with_settings("[release]\nrollout = [10, 50]\nmin_calls = 10");
    let (_server, operator) = workspace.serve();
    let [agent, user] = ["author", "user"].map(|role| operator.with_token(json!({"role": role})));
    assert_eq!(agent.release("s", &tool("double", "n * 2", DOUBLES_ONE))["status"], "live");

    let story = || {
        let promotion = agent.release("s", &flawed());
        assert_eq!(
            json!([promotion["status"], promotion["percent"], promotion["passedCases"]]),
            json!(["canary", 10, 1])
        );
        until_states(&agent, &json!(["live", "rolled_back"]));
        let again = agent.ok("script_promote", json!({"scriptId": "s"}));
        assert_eq!(json!([again["status"], each(&again["reasons"], "code")]), json!(["refused", ["ROLLED_BACK"]]));

        let call = agent.status("s")["revisions"][1]["withdrawal"]["failedCalls"][0].take();
        let error = agent.ok("trace", json!({"id": call}))["error"].take();
        assert_eq!(
            json!([error["revision"], error["stack"][0]["file"], error["stack"][0]["line"]]),
            json!([2, "index.ts", 4])
        );
        let pin = json!({"callId": call, "output": 2 * error["input"]["n"].as_u64().unwrap()});
        assert_eq!(operator.ok("case_pin", pin)["live"]["ok"], true);
        assert_eq!(agent.refusal("case_unpin", json!({"callId": call})), "403 FORBIDDEN");

        let half_mended = agent.release("s", &tool("double", "[0, 2][n] ?? 0", DOUBLES_ONE));
        assert_eq!(each(&half_mended["reasons"], "code"), json!(["CASES_FAILED"]));
        assert_eq!(agent.release("s", &tool("double", "n + n", DOUBLES_ONE))["status"], "canary");
        until_states(&agent, &json!(["retired", "rolled_back", "draft", "live"]));
    };
    let is_over = AtomicBool::new(false);
    let answered_by = std::thread::scope(|scope| {
        let call = |n: u64| {
            let reply = user.call_with("double", n);
            assert_eq!(reply["output"], 2 * n, "{reply}");
            reply["revision"].as_u64().unwrap()
        };
        let caller = move |is_over: &AtomicBool| {
            (2..).take_while(|_| !is_over.load(Ordering::Relaxed)).map(call).collect::<Vec<_>>()
        };
        let is_over = &is_over;
        let traffic = scope.spawn(move || race(3, |_| caller(is_over)).concat());
        let told = scope.spawn(story).join();
        is_over.store(true, Ordering::Relaxed);
        told.and(traffic.join()).unwrap()
    });
    assert_eq!(Vec::from_iter(std::collections::BTreeSet::from_iter(answered_by)), [1, 4]);

    let log = operator.ok("audit_list", json!({"name": "double"}))["entries"].take();
    let releases = log.as_array().unwrap().iter().rev().filter(|row| row["action"] != "compile");
    let told: Vec<_> = releases.map(|row| format!("{} {}", row["action"].as_str().unwrap(), row["revision"])).collect();
    assert_eq!(told, ["promote 1", "canary 2", "rollback 1", "case_pin 2", "canary 4", "canary 4", "promote 4"]);
    let shown = workspace.cli("status s").stdout;
    assert!(shown.contains("Withdrawn revision 2 failed") && shown.contains("Pinned"), "{shown}");
}

#[test]
fn a_canary_takes_its_share_until_it_is_rolled_back() {
    let workspace = Workspace::new();
    let (_server, api) = workspace.serve();
    api.release("s", &tool("t", "1", ""));
    canary(&api, &tool("t", "2", ""), 25);
    assert!(workspace.cli("status").stdout.ends_with("canary 2\n"));
    let share = (0..200).filter(|_| api.call("t") == 2).count();
    assert!((20..=80).contains(&share), "{share}");
    assert_eq!(api.ok("script_rollback", json!({"scriptId": "s"})), json!({"liveRevision": 1, "previousRevision": 2}));
    assert!((0..30).all(|_| api.call("t") == 1));
    assert_eq!(api.status("s")["history"][0]["reason"], "ended the trial of revision 2");
    assert_eq!(api.refusal("script_promote", json!({"scriptId": "s", "percent": 5})), "400 INVALID_REQUEST");
}

#[test]
fn a_canary_is_hidden_only_until_it_has_acted_or_refused() {
    let ((_server, api), shop) = (Workspace::new().into_server(), Upstream::new(|_| (200, "{}".into())));
    let pay = format!("await fetch('{}/pay', {{ method: 'POST' }})", shop.url);
    api.release("s", &script("t", &format!("{pay}; return 'old';"), &shop.grant()));
    let body = format!("if (n === 1) null.a; if (n === 2) throw new ToolError('NO', 'No.'); {pay}; null.b;");
    canary(&api, &script("t", &body, &shop.grant()), 100);

    let hidden = api.call_with("t", 1);
    assert_eq!(json!([hidden["output"], hidden["revision"], shop.seen().len()]), json!(["old", 1, 1]));
    assert_eq!(api.call_with("t", 2)["error"]["code"], "NO");
    assert_eq!(json!([api.call_with("t", 3)["error"]["revision"], shop.seen().len()]), json!([2, 2]));
    assert_eq!(
        until("the count", || Some(api.status("s")["canary"].take()).filter(|seen| seen["calls"] == 2))["failures"],
        2
    );
}

#[test]
fn a_workflow_is_spared_a_failing_canary_of_its_tool_or_of_itself() {
    let (_server, api) = Workspace::new().into_server();
    let double = "{id: double, type: tool_call, parameters: {tool: double, arguments: {n: 4}}}";
    api.release("s", &tool("double", "n * 2", ""));
    api.release_workflow("w", double, "");
    canary(&api, &flawed(), 100);
    let run = api.flow("w", "x");
    assert_eq!(run["output"], "8");
    assert_eq!(api.ok("trace", json!({"id": run["runId"]}))["steps"][0]["effects"][0]["canaryError"]["revision"], 2);
    api.ok("script_rollback", json!({"scriptId": "s"}));

    let check = "{id: wrap, type: assign, parameters: {value: '[${input}]'}}, {id: check, type: guard, parameters: {check: json_valid}}";
    api.compile_workflow("w", &format!("{check}, {double}"), "");
    api.ok("workflow_promote", json!({"flowName": "w", "mode": "canary", "percent": 100}));
    assert_eq!(api.flow("w", "{}")["revision"], 2);
    let status = until("the withdrawal", || {
        let run = api.flow("w", "not JSON");
        assert_eq!(json!([run["output"], run["revision"], run["path"]]), json!(["8", 1, ["double"]]), "{run}");
        Some(api.ok("workflow_status", json!({"flowName": "w"}))).filter(|status| status["canary"].is_null())
    });
    let failure = &status["revisions"][1]["withdrawal"]["failedCalls"][0];
    assert_eq!(api.ok("trace", json!({"id": failure}))["error"]["step"]["stepName"], "check");
}

#[test]
fn a_new_live_revision_is_watched_across_a_crash() {
    let workspace = Workspace::new();
    let (mut server, api) = workspace.serve();
    api.release("s", &tool("double", "n * 2", ""));
    (0..30).for_each(|n| _ = api.call_with("double", n));
    api.release("s", &flawed());
    (0..4).for_each(|_| assert_eq!(api.call_with("double", 5)["error"]["code"], "TOOL_EXECUTION_FAILED"));
    assert_eq!(api.status("s")["watch"], json!({"calls": 4, "failures": 4}));

    server.crash();
    let (_server, api) = workspace.serve();
    api.call_with("double", 5);
    until_states(&api, &json!(["live", "rolled_back"]));
    assert_eq!(api.call_with("double", 5)["output"], 10);
    let author = api.with_token(json!({"role": "author"}));
    assert_eq!(author.refusal("script_rollback", json!({"scriptId": "s", "targetRevision": 2})), "409 CONFLICT");
    assert_eq!(api.ok("script_promote", json!({"scriptId": "s"}))["status"], "live");
}

#[test]
fn what_is_not_a_revisions_fault_never_counts_against_it() {
    let (_server, api) = Workspace::new().into_server();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let grant = format!("grants: {{ http: ['{closed}'] }}");
    api.release("s", &tool("t", "1", &grant));
    let body = format!("if (n === 1) throw new ToolError('NO', 'No.'); await fetch('http://{closed}/');");
    api.release("s", &script("t", &body, &grant));
    for (n, code) in [(json!("x"), "INVALID_REQUEST"), (json!(1), "NO"), (json!(2), "HTTP_FAILED")] {
        (0..6).for_each(|_| assert_eq!(api.call_with("t", n.clone())["error"]["code"], code));
    }
    let status = api.status("s");
    assert_eq!(
        json!([status["liveRevision"], status["watch"]["failures"], status["recentFailures"]]),
        json!([2, 0, []])
    );
}

#[test]
fn a_bad_mend_of_a_bad_revision_ends_on_the_last_good_one() {
    for failures_before_the_mend in [0, 4] {
        let (_server, api) = Workspace::new().into_server();
        api.release("s", &tool("double", "n * 2", ""));
        (0..30).for_each(|n| _ = api.call_with("double", n));
        api.release("s", &flawed());
        (0..failures_before_the_mend).for_each(|_| _ = api.call_with("double", 5));
        api.release("s", &format!("{}// Mended.", flawed()));
        until("a right answer", || (api.call_with("double", 5)["output"] == 10).then_some(()));
        assert_eq!(json!([api.status("s")["liveRevision"], api.status("s")["watch"]]), json!([1, null]));
    }
}

#[test]
fn an_outage_takes_back_one_revision_and_no_more() {
    let (_server, api) = Workspace::new().into_server();
    for version in 1..=3 {
        api.release("s", &format!("{}// {version}", flawed()));
        (0..10).for_each(|_| _ = api.call_with("double", 1));
    }
    until("the rollback", || (api.call_with("double", 5)["error"]["revision"] == 2).then_some(()));
    assert_eq!(api.status("s")["watch"], Value::Null);
}

#[test]
fn bad_arguments_count_against_the_revision_that_sent_them() {
    let (_server, api) = Workspace::new().into_server();
    api.release("helper", &tool("helper", "n", ""));
    api.release("s", &script("t", "return access.callTool('helper', { n: 'x' });", "grants: { tools: ['helper'] }"));
    api.release_workflow("w", "{id: call, type: tool_call, parameters: {tool: helper, arguments: {n: x}}}", "");
    assert_eq!(api.call_with("t", 1)["error"]["code"], "INVALID_REQUEST");
    assert_eq!(api.flow("w", "go")["lastError"]["code"], "INVALID_REQUEST");
    let verdicts = |name| each(&api.ok("call_list", json!({"name": name}))["calls"], "verdict");
    assert_eq!(json!(["s", "w", "helper"].map(verdicts)), json!([["failed"], ["failed"], ["refused", "refused"]]));
    assert_eq!(api.refusal("call_list", json!({"name": "s", "revision": 9})), "404 NOT_FOUND");
}

#[test]
fn a_workflow_that_refuses_its_own_input_is_not_at_fault() {
    let (_server, api) = Workspace::new().into_server();
    api.release("helper", &tool("helper", "n", ""));
    let (guard, call) = ("type: guard, parameters: {check: json_valid}", "type: tool_call, parameters: {tool: helper}");
    for (name, first, second, input, verdict) in [
        ("guarded", "type: checkpoint", guard, "x", "refused"),
        ("typed", "type: checkpoint", call, r#"{"n": "x"}"#, "refused"),
        ("unparsed", "type: checkpoint", call, "x", "refused"),
        ("spoilt", "type: assign, parameters: {value: x}", guard, "{}", "failed"),
        (
            "emptied",
            "type: assign, parameters: {value: '{}'}",
            "type: guard, parameters: {check: contains, keyword: a}",
            "{}",
            "failed",
        ),
        (
            "calling",
            "type: assign, parameters: {value: x}",
            "type: workflow_call, parameters: {workflow: guarded}",
            "{}",
            "failed",
        ),
        ("garbled", "type: assign, parameters: {value: x}", call, "{}", "failed"),
    ] {
        api.release_workflow(name, &format!("{{id: a, {first}}}, {{id: b, {second}}}"), "");
        assert_eq!(api.flow(name, input)["status"], "failed");
        assert_eq!(each(&api.ok("call_list", json!({"name": name}))["calls"], "verdict"), json!([verdict]), "{name}");
    }
}

#[test]
fn with_no_way_back_a_failing_revision_is_halted() {
    let (_server, api) = Workspace::new().into_server();
    api.release("s", &tool("old_name", "1", ""));
    api.release("s", &flawed());
    api.release("other", &tool("old_name", "1", ""));
    let refusal = until("the halt", || {
        Some(api.call_with("double", 5)["error"].take()).filter(|error| error["code"] == "HALTED")
    });
    assert!(refusal["message"].as_str().unwrap().contains("cannot be rolled back"), "{refusal}");
}

#[test]
fn of_two_releases_at_once_one_wins_and_the_other_gets_a_conflict() {
    let (_server, api) = Workspace::new().into_server();
    // Its case keeps a promotion between its read and its commit for long enough that the two overlap.
    let slow = |n: u32| {
        script(
            "t",
            &format!("if (n) for (let i = 0; i < 3e6; i++); return {n};"),
            &format!("examples: [{{ input: {{ n: 1 }}, output: {n} }}]"),
        )
    };
    let mut numbers = 1..;
    (0..2).for_each(|_| _ = api.release("s", &slow(numbers.next().unwrap())));
    for rival in ["script_promote", "script_rollback"] {
        until("an overlap", || {
            let revisions = [(); 2].map(|()| api.compile("s", &slow(numbers.next().unwrap())));
            let replies = race(2, |index| match ["script_promote", rival][index] {
                "script_promote" => api.post("script_promote", json!({"scriptId": "s", "revision": revisions[index]})),
                _ => {
                    std::thread::sleep(std::time::Duration::from_millis(20));
                    api.post(rival, json!({"scriptId": "s"}))
                }
            });
            let lost = replies.iter().position(|(status, _)| *status == 409)?;
            let (status, won) = &replies[1 - lost];
            let live = won.get("liveRevision").unwrap_or(&won["revision"]);
            assert_eq!((*status, &api.call("t"), &api.status("s")["liveRevision"]), (200, live, live));
            assert_eq!(states(&api).as_array()?.iter().filter(|state| *state == "live").count(), 1);
            Some(())
        });
    }
}
