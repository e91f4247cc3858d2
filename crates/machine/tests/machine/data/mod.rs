//! `transform`, `guard`, `retrieve_facts` and `vote`.

mod diagnostics;
mod guard;
mod json;
mod limits;
mod template;
mod text;

use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::{Error, Limits};

/// Runs one step. `parameters` is the inside of a YAML flow mapping.
fn step(kind: &str, parameters: &str, input: &str) -> Result<String, Error> {
    crate::run(&format!("name: w\nsteps: [{{ id: s, type: {kind}, parameters: {{ {parameters} }} }}]"), input)
}

fn transform(parameters: &str, input: &str) -> Result<String, Error> {
    step("transform", parameters, input)
}

fn render(template: &str, input: &str) -> Result<String, Error> {
    crate::run(&with_template(template), input)
}

fn with_template(template: &str) -> String {
    format!("name: w\nsteps: [{{ id: s, type: transform, op: template, template: {} }}]", json!(template))
}

fn compile(yaml: &str) -> Diagnosed<toolwright_compile::Workflow> {
    toolwright_compile::workflow(&[("workflow.yaml".into(), yaml.into())].into(), &Limits::default())
}

#[track_caller]
fn assert_fails(ending: Result<String, Error>, cause: &str) {
    let error = ending.map(|output| output.len()).unwrap_err();
    let shown = format!("{}: {error}", error.code);
    assert!(shown.contains(cause), "{shown}");
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
