//! Each quota refuses the scope that has spent it, and no other.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Api, Workspace, race, saying, script, tool, until};

fn compile(api: &Api, id: &str, n: u32) -> String {
    api.refusal("script_compile", json!({"scriptId": id, "sourceFiles": {"index.ts": tool(id, &n.to_string(), "")}}))
}

fn used(api: &Api, quota: &str) -> Value {
    api.ok("usage", json!({}))["quotas"][quota]["used"].take()
}

#[test]
fn an_agent_that_compiles_in_a_loop_is_stopped() {
    let (_server, api) =
        Workspace::with_settings("[scopes.agent.quota]\nscripts = 2\nrevisions_per_hour = 4").into_server();
    let [agent, keeper] = ["author", "operator"].map(|role| api.with_token(json!({"role": role, "scope": "agent"})));
    let replies = race(5, |index| compile(&agent, &format!("s{index}"), 1));
    assert_eq!(replies.iter().filter(|reply| *reply == "429 QUOTA_EXCEEDED").count(), 3, "{replies:?}");

    let kept = format!("s{}", replies.iter().position(|reply| reply == "200 ").unwrap());
    keeper.ok("retire", json!({"name": kept}));
    assert_eq!([1, 2, 3].map(|n| compile(&agent, "next", n)), ["200 ", "200 ", "429 QUOTA_EXCEEDED"]);
    assert_eq!([used(&keeper, "scripts"), used(&keeper, "revisionsPerHour")], [2.0, 4.0]);
    assert!((1..=6).all(|n| compile(&api, "mine", n) == "200 "));
}

#[test]
fn a_flood_of_runs_or_calls_is_refused_and_told_when_to_come_back() {
    let workspace = Workspace::with_settings("[quota]\nactive_runs = 5\nruns_per_minute = 7\ncalls_per_minute = 3");
    workspace.workflow("wait", "  - { id: ask, type: human_approval }");
    workspace.write("workflows/say.yaml", saying("hello"));
    workspace.write("scripts/s.ts", tool("t", "1", ""));
    let (_server, api) = workspace.serve();
    let start = |name: &str| api.post("flow", json!({"flowName": name, "intent": "x"})).1;
    let (runs, refused): (Vec<_>, Vec<_>) =
        race(20, |_| start("wait")).into_iter().partition(|reply| reply["error"].is_null());
    assert_eq!((runs.len(), &refused[0]["error"]["code"]), (5, &json!("QUOTA_EXCEEDED")));
    api.confirm(&runs[0]["run"]);
    assert_eq!([(); 2].map(|()| start("say")["run"]["output"].take()), ["hello", "hello"]);
    assert!((1..=61_000).contains(&start("say")["error"]["retryAfterMs"].as_u64().unwrap()));

    assert!((0..3).all(|_| api.call("t") == 1));
    let response = api.request("POST", "/api/v1/tool_call").body(r#"{"name": "t"}"#).send().unwrap();
    assert_eq!((response.status().as_u16(), response.headers().contains_key("retry-after")), (429, true));

    let other = api.with_token(json!({"role": "operator", "scope": "other"}));
    other.release("s", &tool("t", "2", ""));
    assert_eq!(other.call("t"), 2);
}

#[test]
fn the_days_tokens_and_cpu_stay_spent_after_a_crash() {
    let workspace = Workspace::with_settings("[quota]\ntokens_per_day = 20\ncpu_seconds_per_day = 1");
    let model = workspace.model(&[json!("hello")]);
    workspace.workflow("chat", "  - { id: reply, type: llm_call }");
    workspace.write("scripts/s.ts", script("burn", "for (let i = 0; i < 2e6; i++); return 1;", ""));
    let (mut server, api) = workspace.serve();
    assert_eq!(
        [(); 3].map(|()| api.flow("chat", "x")["lastError"]["code"].take()),
        [json!(null), json!(null), json!("QUOTA_EXCEEDED")]
    );
    until("the end of the CPU", || (api.call_with("burn", 1)["error"]["code"] == "QUOTA_EXCEEDED").then_some(()));

    server.crash();
    let (_server, api) = workspace.serve();
    assert_eq!(api.refusal("tool_call", json!({"name": "burn"})), "429 QUOTA_EXCEEDED");
    assert_eq!(json!([api.flow("chat", "x")["lastError"]["code"], model.seen().len()]), json!(["QUOTA_EXCEEDED", 2]));
    assert_eq!(used(&api, "tokensPerDay"), 30.0);
    assert_eq!(api.status("s")["revisions"][0]["failures"], 0);
    assert!(workspace.cli("usage").stdout.contains("tokens_per_day       30 "));
}

#[test]
fn cpu_is_charged_for_code_that_is_stopped_and_for_compiles() {
    let (_server, api) = Workspace::with_settings("[quota]\ncpu_seconds_per_day = 1").into_server();
    api.release("s", &script("spin", "for (;;);", ""));
    until("the end of the CPU", || {
        let call = api.request("POST", "/api/v1/tool_call").body(r#"{"name": "spin"}"#);
        call.timeout(Duration::from_millis(300)).send().ok().filter(|response| response.status() == 429)
    });
    assert_eq!(api.status("s")["revisions"][0]["calls"], 0);

    let (_server, api) =
        Workspace::with_settings("[quota]\ncpu_seconds_per_day = 1\n[limits]\ncall_cpu_ms = 1000").into_server();
    let agent = api.with_token(json!({"role": "author"}));
    let spinning = json!({"scriptId": "s", "sourceFiles": {"index.ts": "for (;;);\nexport default {};"}});
    assert_eq!([(); 2].map(|()| agent.refusal("script_compile", spinning.clone())), ["200 ", "429 QUOTA_EXCEEDED"]);
    assert_eq!(compile(&api, "mend", 1), "200 ");
}
