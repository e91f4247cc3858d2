use serde_json::{Value, json};
use toolwright_machine::Input;
use toolwright_model::Result;
use toolwright_model::journal::Message;
use toolwright_model::wait::Reply;

use crate::{Run, failure};

fn waiting(steps: &str, input: &str) -> Run {
    let mut run = Run::of_steps(steps, input).in_world(|_, _| None);
    run.proceed();
    run
}

fn answered(steps: &str, reply: Value) -> Result<String> {
    let mut run = waiting(steps, "draft");
    assert!(run.state.is_waiting());
    run.feed(Input::Settled(run.state.open_waits()[0].effect, Ok(reply)));
    run.finish()
}

fn signal(step: &str, name: &str, payload: &str) -> Input {
    Input::Message(Message::Signal {
        step: step.into(),
        name: name.into(),
        reply: Reply { text: payload.into(), ..Reply::default() },
    })
}

#[test]
fn an_answer_is_the_output_and_the_variable() {
    let steps = "- { id: q, type: human_input, parameters: { variable: name } }\n- { id: z, type: assign, parameters: { value: '${q}|${name}' } }";
    assert_eq!(answered(steps, json!({"approved": true, "text": " Ann "})).unwrap(), " Ann | Ann ");
}

#[test]
fn only_a_limit_in_the_file_is_enforced() {
    assert_eq!(waiting("- { id: q, type: human_input }", "").state.next_timer(), None);
    assert_eq!(
        failure(waiting("- { id: q, type: human_input, timeout: 2 }", "").finish()),
        "STEP_EXECUTION_FAILED: step `q` got no answer"
    );
    assert_eq!(
        waiting("- { id: q, type: human_input, timeout: 2, on_timeout: skip }", "draft").finish().unwrap(),
        "draft"
    );
}

#[test]
fn an_approval_outputs_the_edit_and_a_rejection_the_feedback() {
    let step = |on_reject| format!("- {{ id: g, type: human_approval, on_reject: {on_reject} }}");
    let rejection = json!({"feedback": " shorter ", "by": "ann"});
    assert_eq!(answered(&step("fail"), json!({"approved": true, "editedContent": " better "})).unwrap(), "better");
    assert_eq!(
        answered(&step("skip"), rejection.clone()).unwrap(),
        "[Previous content]\ndraft\n\n[User feedback]\nshorter"
    );
    assert_eq!(
        failure(answered(&step("fail"), rejection)),
        "STEP_EXECUTION_FAILED: step `g` was rejected by ann: shorter"
    );
}

#[test]
fn approvers_that_come_out_empty_let_nobody_approve() {
    assert!(
        failure(
            waiting("- { id: g, type: human_approval, parameters: { approvers: '${run.json.boss}' } }", "{}").finish()
        )
        .contains("`approvers`")
    );
}

#[test]
fn a_secret_shows_as_its_mask_and_may_not_be_empty() {
    let step = "- { id: s, type: secure_input }";
    assert_eq!(answered(step, json!({"approved": true, "isWithheld": true})).unwrap(), "[secure input captured]");
    assert!(failure(answered(step, json!({"approved": true}))).contains("was empty"));
}

#[test]
fn several_waits_are_open_at_once_and_each_takes_only_its_own_first_answer() {
    let mut run = waiting(
        "- { id: f, type: foreach, parameters: { sub_step_type: human_input, sub_param_prompt: '${input}?' } }",
        "a --- b",
    );
    let waits = run.state.open_waits();
    assert_eq!(waits.iter().map(|open| open.wait.prompt.as_str()).collect::<Vec<_>>(), ["a?", "b?"]);
    assert_ne!(waits[0].id(), waits[1].id());
    let answer = |index: usize, text| Input::Settled(waits[index].effect, Ok(json!({"approved": true, "text": text})));
    assert!(run.feed(answer(1, "B")) && !run.feed(answer(1, "late")));
    assert!(run.proceed().state.is_waiting() && run.feed(answer(0, "A")));
    assert_eq!(run.finish().unwrap(), "A\n---\nB");
}

#[test]
fn an_early_signal_is_held_for_ten_minutes_and_the_latest_wins() {
    let steps = |delay| {
        format!(
            "- {{ id: d, type: while, parameters: {{ step: delay, max_iterations: 3, sub_param_duration_ms: {delay} }} }}\n- {{ id: w, type: wait_signal, signal_name: ' Paid ', timeout: 1 }}"
        )
    };
    let ending = |delay| {
        let mut run = waiting(&steps(delay), "x");
        assert!(!run.state.is_waiting());
        assert!(
            run.feed(signal("w", "paid", "first"))
                && run.feed(signal("w", "paid", "second"))
                && run.feed(signal("w", "other", "no"))
        );
        run.finish()
    };
    assert_eq!(ending(199_000).unwrap(), "second");
    assert_eq!(failure(ending(201_000)), "STEP_TIMED_OUT: step `w` timed out after 1000 ms");
}

#[test]
fn a_signal_is_used_once() {
    let mut run = waiting("- { id: d, type: delay }\n- { id: w, type: wait_signal, next: w, timeout: 1 }", "x");
    run.feed(signal("w", "default", ""));
    run.finish().unwrap_err();
    assert_eq!(run.path(), "d w w");
}

#[test]
fn a_parameter_that_comes_out_blank_takes_its_alternative_or_its_default() {
    let step = "- { id: g, type: human_approval, parameters: { prompt: '${run.json.none}', message: Sure?, on_reject: '${run.json.none}' } }";
    assert_eq!(waiting(step, "{}").state.open_waits()[0].wait.prompt, "Sure?");
    assert!(failure(answered(step, json!({"by": "ann"}))).contains("rejected"));
}
