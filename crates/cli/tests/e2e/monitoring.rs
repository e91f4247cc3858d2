//! Metrics and the log.

use serde_json::{Value, json};

use crate::harness::{Api, Workspace, python_peer, succeed, tool};

/// As Prometheus's own parser reads them: each sample's name and sorted labels, with its value.
fn scrape(api: &Api) -> Value {
    let text = api.request("GET", "/metrics").send().unwrap().text().unwrap();
    let read = "import json, sys
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse
print(json.dumps({' '.join([s.name, *(v for _, v in sorted(s.labels.items()))]): s.value for f in parse(sys.argv[1]) for s in f.samples}))";
    serde_json::from_str(&succeed(python_peer("python").args(["-c", read, &text]))).unwrap()
}

#[test]
fn metrics_count_what_a_scope_has_done_and_nothing_of_another() {
    let workspace = Workspace::new();
    let _model = workspace.model(&[json!("Hello.")]);
    workspace
        .write("scripts/half.ts", tool("half", "n ? n / 2 : missing.field", "").replace("missing", "(null as any)"));
    workspace.workflow("ask", "- { id: greet }\n- { id: check, type: human_approval }");
    let (_server, api) = workspace.serve();
    _ = [json!(2), json!(4), json!(0), json!("x")].map(|n| api.call_with("half", n));
    api.confirm(&api.flow("ask", "Hi."));
    api.flow("ask", "Hi.");

    let samples = scrape(&api);
    for (sample, value) in [
        ("calls_total half 1 default succeeded", 2),
        ("calls_total half 1 default failed", 1),
        ("calls_total half 1 default refused", 1),
        ("calls_total ask 1 default succeeded", 1),
        ("call_duration_seconds_count half default", 4),
        ("model_tokens_total default", 30),
        ("pending_questions default", 1),
        ("pending_approvals default", 0),
        ("quota_used active_runs default", 1),
    ] {
        assert_eq!(samples[format!("toolwright_{sample}")].as_f64(), Some(value.into()), "{sample}: {samples:#}");
    }
    assert!(samples["toolwright_sandbox_cpu_seconds_total default"].as_f64() > Some(0.0));

    let others = scrape(&api.with_token(json!({"role": "author", "scope": "other"})));
    assert!(others.as_object().unwrap().keys().all(|sample| sample.ends_with(" other") && !sample.contains("half")));
    assert_eq!(api.with_token(json!({"role": "user"})).request("GET", "/metrics").send().unwrap().status(), 403);
    assert_eq!(api.anonymous("GET", "/metrics").send().unwrap().status(), 401);
}

#[test]
fn the_log_tells_of_calls_and_changes_a_line_each() {
    let workspace = Workspace::new();
    workspace.write("scripts/t.ts", tool("t", "'SECRET'", ""));
    assert_eq!(workspace.cli("push --promote").status, 0);
    let log_of = |line: &str, format: &str| {
        let output =
            workspace.command(line).envs([("TOOLWRIGHT_LOG", "info"), ("TOOLWRIGHT_LOG_FORMAT", format)]).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    let mut call: Value = serde_json::from_str(&log_of("tool call t --json", "json")).unwrap();
    assert!(
        ["timestamp", "duration_ms", "call"].iter().all(|key| call.as_object_mut().unwrap().remove(*key).is_some())
    );
    let expected = json!({"level": "INFO", "message": "a call ended", "scope": "default", "entry": "t", "revision": "1", "verdict": "succeeded"});
    assert_eq!(call, expected);

    let halt = log_of(r#"api halt {"reason":"\u001b[2J\nforged\u202e"}"#, "text");
    assert!(halt.contains("action=halt") && halt.contains("forged"), "{halt}");
    assert!(halt.trim_end().chars().all(|char| char.is_ascii() && !char.is_control()), "{halt:?}");
    assert!(log_of("status", "xml").contains("the formats are text and json"));
}

#[test]
fn json_for_a_terminal_escapes_all_that_could_steer_it() {
    let ran = Workspace::new().cli(r#"api halt {"reason":"\u009b2J\u202e"} --json"#);
    assert!(ran.stdout.contains(r#""\u009b2J\u202e""#), "{ran:?}");
}
