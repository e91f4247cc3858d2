//! What the targets share. Each fails by a panic, a hang, or too much memory.

use serde_json::{Map, Value, json};
use toolwright_machine::{Input, Machine, RunState};
use toolwright_model::graph::Graph;
use toolwright_model::journal::Record;
use toolwright_model::{ContentHash, Limits, Timestamp};

const INPUT: &str = r#"{"n": 3, "text": "héllo, wörld", "list": [1, 2.5, "x", null], "map": {"a": {"b": true}}}"#;

/// A workflow may loop for ever by design.
const MOST_EVENTS: usize = 40;

/// Compiles a flat workflow, and runs it as far as it goes without the world. Its graph must survive being stored.
pub fn compile_and_run(yaml: &str) {
    let (limits, now) = (Limits::default(), Timestamp::default());
    let Some(graph) = toolwright_compile::definition(yaml, &limits).output else { return };
    let stored = serde_json::to_string(&graph).expect("a graph is JSON");
    let mut reader = serde_json::Deserializer::from_str(&stored);
    reader.disable_recursion_limit();
    assert_eq!(reader.into_iter::<Graph>().next().expect("it is there").expect("it reads back"), graph);

    let start = json!({
        "runId": "RUN-1", "flowName": "w", "revision": 1, "released": true, "seed": ContentHash::of(""), "input": INPUT,
    });
    let mut state = RunState::started(serde_json::from_value(start).expect("it is a start"), now);
    let machine = Machine { graph: &graph, limits: &limits, vars: &Map::new() };
    for _ in 0..MOST_EVENTS {
        let Some(event) = machine.decide(&state, Input::Proceed, now) else { return };
        state.fold(&Record { at: now, event });
    }
}

pub fn run_step(kind: &str, parameters: Value) {
    compile_and_run(&json!({"name": "w", "steps": [{"id": "a", "type": kind, "parameters": parameters}]}).to_string());
}
