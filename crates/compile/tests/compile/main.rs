//! Source text goes in; diagnostics, a graph or cases come out.

#![allow(clippy::unwrap_used, reason = "a helper that panics fails its test")]

mod cases;
mod composites;
mod documents;
mod expressions;
mod files;
mod kinds;
mod scale;
mod staged;
mod steps;
mod tool;
mod triggers;
mod yaml;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use toolwright_compile::Workflow;
use toolwright_model::bundle::SourceFiles;
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::graph::{Graph, Step};
use toolwright_model::{Diagnostic, Limits};

const SMALLEST_WORKFLOW: &str = "name: w\nsteps: [{ id: a, type: checkpoint }]\n";

/// The diagnostics of a workflow, one to a line.
fn check(workflow: &str) -> String {
    render(&compile(&[("workflow.yaml", workflow)]).diagnostics)
}

#[track_caller]
fn graph(workflow: &str) -> Graph {
    let compiled = compile(&[("workflow.yaml", workflow)]);
    assert!(compiled.output.is_some(), "{}", render(&compiled.diagnostics));
    compiled.output.unwrap().graph
}

/// The steps that a YAML list compiles to.
#[track_caller]
fn steps(list: &str) -> Vec<Step> {
    graph(&with_steps(list)).stages.remove(0).steps
}

/// What each step of a YAML list does, with text as it would be written and empty parameters left out.
#[track_caller]
fn outline(list: &str) -> String {
    steps(list).iter().map(|step| format!("{}\n", abridge(&json!(step.action)))).collect()
}

fn abridge(value: &Value) -> String {
    let show_field = |(key, field): (&String, &Value)| match (key.as_str(), abridge(field)) {
        (_, shown) if field.is_null() || shown == "[]" => None,
        ("literal" | "text", shown) => Some(shown),
        ("atom", _) => Some(format!("${}", field.as_str()?)),
        (_, shown) => Some(format!("{key}: {shown}")),
    };
    match value {
        Value::Array(items) if let [only] = items.as_slice() => abridge(only),
        Value::Array(items) => format!("[{}]", items.iter().map(abridge).collect::<Vec<_>>().join(" ")),
        Value::Object(fields) if fields.len() == 1 => fields.iter().filter_map(show_field).collect(),
        Value::Object(fields) => format!("{{{}}}", fields.iter().filter_map(show_field).collect::<Vec<_>>().join(", ")),
        scalar => scalar.to_string(),
    }
}

/// Puts the list first, so that lines count from the line on which its literal opens.
fn with_steps(list: &str) -> String {
    format!("steps: {list}\nname: w\nroles: [{{ id: r }}, {{ id: s }}]\n")
}

fn compile(files: &[(&str, &str)]) -> Diagnosed<Workflow> {
    toolwright_compile::workflow(&sources(files), &Limits::default())
}

fn sources(files: &[(&str, &str)]) -> SourceFiles {
    files.iter().map(|&(name, text)| (name.into(), text.into())).collect()
}

fn render(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n").replacen("workflow.yaml:", "", 1)).collect()
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
