use toolwright_model::Error;
use toolwright_model::effect::EffectRequest;

use crate::{Run, failure, run_steps};

fn call(parameters: &str) -> String {
    format!("- {{ id: c, type: connector_call, parameters: {{ connector: shop, {parameters} }} }}")
}

#[test]
fn extra_tries_are_the_same_request_and_continue_passes_the_input() {
    let mut run = Run::of_steps(&call("retry: 2, on_error: continue"), "boom");
    assert_eq!(run.finish().unwrap(), "boom");
    assert_eq!(run.performed, vec![run.performed[0].clone(); 3]);
}

#[test]
fn only_optional_covers_a_missing_connector() {
    let missing = |parameters| {
        Run::of_steps(&call(parameters), "x").in_world(|_, _| Some(Err(Error::not_found("no shop")))).finish()
    };
    assert_eq!(missing("optional: yes").unwrap(), "x");
    assert_eq!(failure(missing("on_error: continue")), "NOT_FOUND: no shop");
}

#[test]
fn a_roles_allow_list_holds_in_sub_steps_too() {
    let yaml = "name: t\nroles: [{ id: r, connectors: [CRM] }]\nsteps: [{ id: f, type: foreach, role: r, parameters: { sub_step_type: connector_call, sub_param_connector: '${input}' } }]";
    assert_eq!(crate::run(yaml, "crm").unwrap(), "crm");
    assert_eq!(failure(crate::run(yaml, "shop")), "FORBIDDEN: the role `r` may not use the connector `shop`");
}

#[test]
fn an_assertion_wants_something_true_at_its_path() {
    let holds = |value| {
        run_steps(&call("assert_response_path: a.0, on_error: continue"), &format!(r#"{{"a": [{value}]}}"#)).is_ok()
    };
    assert!(["true", "1", r#""0""#, "{}"].into_iter().all(holds));
    assert!(!["false", "0.0", "null", r#"" ""#, r#""False""#, ""].into_iter().any(holds));
}

#[test]
fn only_the_file_can_ask_for_a_secret() {
    let mut run = Run::of_steps(
        &call(r#"stdin_mode: template, stdin_template: "é ${input} [[secure_json:key]]!""#),
        "[[secure:other]]",
    );
    run.finish().unwrap();
    let EffectRequest::Connector(request) = &run.performed[0].1 else { panic!() };
    assert_eq!(request.payload, "é [[secure:other]] !");
    assert_eq!(
        request.secrets.iter().map(|slot| (slot.offset, slot.name.as_str(), slot.escaped)).collect::<Vec<_>>(),
        [(20, "key", true)]
    );
}
