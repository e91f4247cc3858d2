//! Traces, as a collector receives them over OTLP.

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use serde_json::{Value, json};

use crate::harness::{Api, Process, Upstream, Workspace, script};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER: &str = "00000000000000aa";

fn serve(workspace: &Workspace, collector: &Upstream) -> (Process, Api) {
    let mut command = workspace.command("serve . --listen 127.0.0.1:0");
    command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url);
    workspace.serve_as(command)
}

fn collector() -> Upstream {
    Upstream::new(|_| (200, String::new()))
}

fn received(collector: &Upstream) -> Vec<Span> {
    let exports = collector.seen().into_iter().inspect(|request| assert_eq!(request.target, "POST /v1/traces"));
    let resources =
        exports.flat_map(|request| ExportTraceServiceRequest::decode(&*request.bytes).unwrap().resource_spans);
    resources.flat_map(|resource| resource.scope_spans).flat_map(|scope| scope.spans).collect()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn attribute(span: &Span, key: &str) -> Value {
    match span.attributes.iter().find(|pair| pair.key == key).and_then(|pair| pair.value.clone()?.value) {
        Some(Any::StringValue(text)) => text.into(),
        Some(Any::IntValue(number)) => number.into(),
        Some(Any::BoolValue(truth)) => truth.into(),
        _ => Value::Null,
    }
}

/// The spans under `parent`, in the order that they ended.
fn tree(spans: &[Span], parent: &str, depth: usize) -> String {
    let children = spans.iter().filter(|span| hex(&span.parent_span_id) == parent);
    let lines = children.map(|span| {
        let is_abandoned = attribute(span, "toolwright.abandoned") == true;
        let mark = attribute(span, "error.type")
            .as_str()
            .or(is_abandoned.then_some("abandoned"))
            .map(|mark| format!(" ({mark})"));
        format!(
            "{:depth$}{}{}\n{}",
            "",
            span.name,
            mark.unwrap_or_default(),
            tree(spans, &hex(&span.span_id), depth + 2)
        )
    });
    lines.collect()
}

fn traced(api: &Api, flags: &str, operation: &str, input: Value) -> Value {
    let request = api.request("POST", &format!("/api/v1/{operation}")).body(input.to_string());
    request.header("traceparent", format!("00-{TRACE}-{CALLER}-{flags}")).send().unwrap().json().unwrap()
}

#[test]
fn a_run_is_one_trace_across_a_restart_and_passes_it_on() {
    let (workspace, collector, shop) = (Workspace::new(), collector(), Upstream::new(|_| (201, "{}".into())));
    let model = workspace.model(&[json!(["stock", {}]), json!("PRIVATE")]);
    let fetching = format!("return (await fetch('{}/stock?key=PRIVATE')).status;", shop.url);
    workspace.write("scripts/stock.ts", script("stock", &fetching, &shop.grant()));
    workspace.workflow("inner", "- { id: check, type: human_approval }");
    workspace.workflow("outer", "- { id: ask }\n- { id: hand, type: workflow_call, parameters: { workflow: inner } }");
    let (mut server, api) = serve(&workspace, &collector);
    let run = traced(&api, "01", "flow", json!({"flowName": "outer", "intent": "PRIVATE"}))["run"].take();
    server.terminate();
    let (mut server, api) = serve(&workspace, &collector);
    assert_eq!(api.ended(&api.confirm(&run))["status"], "completed");
    server.terminate();

    let spans = received(&collector);
    insta::assert_snapshot!(tree(&spans, CALLER, 0), @r"
    invoke_workflow outer
      step ask
        chat scripted
        execute_tool stock
          GET
        chat scripted
      step hand
        workflow
          invoke_workflow inner
            step check
              answer
    ");
    assert!(spans.len() == 11 && spans.iter().all(|span| hex(&span.trace_id) == TRACE));
    assert!(
        collector.seen().iter().all(|export| !export.body.contains("PRIVATE") && export.body.contains("service.name"))
    );

    let named = |name: &str| spans.iter().find(|span| span.name == name).unwrap();
    let (chat, get, hand, outer) =
        (named("chat scripted"), named("GET"), named("step hand"), named("invoke_workflow outer"));
    let facts = ["operation.name", "provider.name", "request.model", "usage.input_tokens", "usage.output_tokens"];
    assert_eq!(
        json!(facts.map(|key| attribute(chat, &format!("gen_ai.{key}")))),
        json!(["chat", "openai", "scripted", 10, 5])
    );
    assert_eq!(
        (attribute(get, "http.response.status_code"), attribute(outer, "toolwright.run.id")),
        (json!(201), run["runId"].clone())
    );
    assert!(
        hand.start_time_unix_nano <= named("answer").start_time_unix_nano
            && hand.end_time_unix_nano <= outer.end_time_unix_nano
    );
    for (upstream, span) in [(&model, chat), (&shop, get)] {
        assert_eq!(upstream.seen()[0].header("traceparent").unwrap(), format!("00-{TRACE}-{}-01", hex(&span.span_id)));
    }
}

#[test]
fn calls_failures_and_cancellations_have_spans_unless_the_caller_does_not_sample() {
    let (workspace, collector) = (Workspace::new(), collector());
    workspace.write("scripts/t.ts", script("t", "if (n) throw new ToolError('NO', 'no'); return 1;", ""));
    workspace.workflow("wait", "- { id: check, type: human_approval }");
    let (mut server, api) = serve(&workspace, &collector);
    traced(&api, "00", "tool_call", json!({"name": "t"}));
    traced(&api, "01", "tool_call", json!({"name": "t", "input": {"n": 1}}));
    traced(&api, "01", "tool_call", json!({"name": "t", "idempotencyKey": "makes it a run"}));
    let meta = json!({"traceparent": format!("00-{TRACE}-{CALLER}-01")});
    workspace.mcp("mcp").request("tools/call", json!({"name": "t", "arguments": {}, "_meta": meta}));
    let run = traced(&api, "01", "flow", json!({"flowName": "wait", "intent": "x"}))["run"].take();
    api.ok("cancel_run", json!({"runId": run["runId"]}));
    assert_eq!(traced(&api, "not valid", "tool_call", json!({"name": "t"}))["output"], 1);
    server.terminate();

    let spans = received(&collector);
    insta::assert_snapshot!(tree(&spans, CALLER, 0), @r"
    execute_tool t (NO)
    execute_tool t
    execute_tool t
    invoke_workflow wait (RUN_STOPPED)
      step check (abandoned)
        answer (abandoned)
    ");
    assert_eq!(tree(&spans, "", 0), "execute_tool t\n");
}

#[test]
fn with_no_collector_the_callers_span_is_passed_on_as_it_came() {
    let (workspace, shop) = (Workspace::new(), Upstream::new(|_| (200, "{}".into())));
    workspace.connect(&shop);
    workspace.workflow("get", "- { id: get, type: http_get, parameters: { connector: shop } }");
    let (_server, api) = workspace.serve();
    traced(&api, "01", "flow", json!({"flowName": "get", "intent": "x"}));
    api.flow("get", "x");
    let seen = shop.seen();
    assert_eq!([0, 1].map(|n| seen[n].header("traceparent")), [Some(&*format!("00-{TRACE}-{CALLER}-01")), None]);
}
