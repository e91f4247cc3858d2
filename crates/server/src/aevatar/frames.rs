//! Tells a run's events as Aevatar's frames.

use std::collections::HashSet;
use std::mem;
use std::time::SystemTime;

use serde_json::{Value, json};
use toolwright_model::{Error, ErrorCode, RunId, Timestamp};
use toolwright_runtime::{ActionRequest, PendingAction, Question, RunEvent, RunEventKind, RunView};

use super::actor::{Actor, Completion};
use super::protobuf::{any, message};

pub(super) struct Frames {
    actor: Actor,
    /// In the order that they began, so each comes after the step that it is a part of.
    open: Vec<Span>,
    /// The frames for the event being told, and its time.
    batch: Vec<Value>,
    at: Timestamp,
}

/// Something that has begun. A client waits for its end, so it is given one even if the run abandons it.
struct Span {
    /// A step's name, or the id of a turn or a call.
    id: String,
    /// The step that it is a part of.
    within: Option<String>,
    kind: SpanKind,
}

enum SpanKind {
    Step {
        is_tool_call: bool,
    },
    /// A turn becomes a message with its first text, so one that only calls tools is none.
    Turn {
        role: String,
        has_text: bool,
    },
    Tool {
        call_id: String,
    },
}

impl Frames {
    pub(super) fn new(run: RunId) -> Self {
        Self { actor: Actor::new(run), open: Vec::new(), batch: Vec::new(), at: Timestamp::default() }
    }

    pub(super) fn tell(&mut self, event: RunEvent) -> Vec<Value> {
        self.actor.record(&event);
        self.at = event.at;
        let run = self.actor.id.clone();
        match event.kind {
            RunEventKind::RunStarted { flow_name, .. } => {
                let context = json!({"actorId": run, "workflowName": flow_name, "commandId": run});
                self.custom("aevatar.run.context", "WorkflowRunContextPayload", context);
                self.push("runStarted", json!({"threadId": run, "runId": run}));
            }
            RunEventKind::StepStarted { step, step_type, role, parent, input, .. } => {
                if parent.is_none() {
                    self.end_all();
                }
                self.push("stepStarted", json!({"stepName": step}));
                let request =
                    json!({"runId": run, "stepId": step, "stepType": step_type, "targetRole": role, "input": input});
                self.custom("aevatar.step.request", "WorkflowStepRequestCustomPayload", request);
                let kind = SpanKind::Step { is_tool_call: step_type == "tool_call" };
                self.open.push(Span { id: step, within: parent, kind });
            }
            RunEventKind::StepFinished {
                step,
                output,
                error,
                branch_key,
                next_step_id,
                assigned_variable,
                annotations,
            } => {
                self.end_step(&step);
                let completed = json!({
                    "runId": run,
                    "stepId": step,
                    "success": error.is_none(),
                    "output": output,
                    "error": error.map(|error| error.message),
                    "annotations": annotations,
                    "nextStepId": next_step_id,
                    "branchKey": branch_key,
                    "assignedVariable": assigned_variable,
                    "assignedValue": assigned_variable.is_some().then_some(&output),
                });
                self.custom("aevatar.step.completed", "WorkflowStepCompletedCustomPayload", completed);
            }
            RunEventKind::ModelStarted { id, step, role } => {
                self.open.push(Span { id, within: Some(step), kind: SpanKind::Turn { role, has_text: false } });
            }
            RunEventKind::TextDelta { id, text } => self.text(&id, &text),
            RunEventKind::ReasoningDelta { id, text } => {
                let role = self.turn(&id).map(|(role, _)| role.clone());
                let reasoning = json!({"sessionId": self.unique(&id), "delta": text, "role": role});
                self.custom("aevatar.llm.reasoning", "WorkflowReasoningCustomPayload", reasoning);
            }
            RunEventKind::ModelFinished { id, .. } => self.end_effect(&id, None),
            RunEventKind::ToolStarted { id, step, tool, .. } => {
                let is_whole_step =
                    |span: &Span| span.id == step && matches!(span.kind, SpanKind::Step { is_tool_call: true });
                let call_id = if self.open.iter().any(is_whole_step) { step.clone() } else { self.unique(&id) };
                self.push("toolCallStart", json!({"toolCallId": call_id, "toolName": tool}));
                self.open.push(Span { id, within: Some(step), kind: SpanKind::Tool { call_id } });
            }
            RunEventKind::ToolFinished { id, output, error, .. } => {
                let output = output.map(|output| toolwright_model::json::to_text(&output).into_owned());
                self.end_effect(&id, output.or(error.map(|error| error.message)));
            }
            RunEventKind::Waiting { action } => self.waiting(&action),
            RunEventKind::SignalHeld { step, signal_name, payload } => {
                let held = json!({
                    "runId": run,
                    "stepId": step,
                    "signalName": signal_name,
                    "payload": payload,
                    "receivedAtUnixTimeMs": self.at.as_millis().to_string(),
                });
                self.custom("aevatar.workflow.signal.buffered", "WorkflowSignalBufferedCustomPayload", held);
            }
            RunEventKind::RunEnded { run } => self.ended(*run),
            RunEventKind::Answered { .. } | RunEventKind::FellBack { .. } => {}
        }
        mem::take(&mut self.batch)
    }

    /// The last frame of a stream that cannot go on, though its run does.
    pub(super) fn interruption(&self, error: &Error) -> Value {
        let text = format!("{error}; the run is stored, and GET /api/actors/{} tells how it goes on", self.actor.id);
        frame(SystemTime::now().into(), "runError", json!({"message": text, "code": "EXECUTION_FAILED"}))
    }

    fn text(&mut self, turn: &str, delta: &str) {
        let id = self.unique(turn);
        if self.turn(turn).is_some_and(|(_, has_text)| !mem::replace(has_text, true)) {
            self.push("textMessageStart", json!({"messageId": id, "role": "assistant"}));
        }
        self.push("textMessageContent", json!({"messageId": id, "delta": delta}));
    }

    fn waiting(&mut self, action: &PendingAction) {
        let (run, step) = (&action.run_id, &action.cursor.step_name);
        let mut request = match &action.request {
            ActionRequest::Approval(_) => return,
            ActionRequest::Signal(signal) => {
                let waiting = json!({
                    "runId": run,
                    "stepId": step,
                    "signalName": signal.signal_name,
                    "prompt": signal.prompt,
                    "timeoutMs": action.timeout_ms,
                });
                return self.custom("aevatar.workflow.waiting_signal", "WorkflowWaitingSignalCustomPayload", waiting);
            }
            ActionRequest::UserAskConfirmation(confirmation) => {
                json!({"suspensionType": "human_approval", "prompt": confirmation.context, "content": confirmation.content})
            }
            ActionRequest::UserAskQuestions(questions) => input_request(&action.id, questions),
        };
        (request["runId"], request["stepId"]) = (json!(run), json!(step));
        request["timeoutSeconds"] = json!(action.timeout_ms.map(|millis| millis.div_ceil(1_000)));
        request["deliveryTargetId"] = json!(action.delivery_target_id);
        self.custom("aevatar.human_input.request", "WorkflowHumanInputRequestCustomPayload", request);
    }

    fn ended(&mut self, run: RunView) {
        self.end_all();
        match run.last_error {
            None => {
                let result = any("WorkflowRunResultPayload", json!({"output": run.output}));
                self.push("runFinished", json!({"threadId": run.run_id, "result": result}));
            }
            Some(error) if self.actor.completion == Completion::Stopped => {
                self.push("runStopped", json!({"runId": run.run_id, "reason": error.message}));
            }
            Some(error) => {
                let is_hosts = matches!(error.code, ErrorCode::Internal | ErrorCode::StorageError);
                let code = if is_hosts { "EXECUTION_FAILED" } else { "WORKFLOW_FAILED" };
                self.push("runError", json!({"message": error.message, "code": code}));
            }
        }
        self.push("stateSnapshot", json!({"snapshot": self.actor.snapshot()}));
    }

    fn end_effect(&mut self, id: &str, result: Option<String>) {
        if let Some(index) = self.open.iter().position(|span| span.id == id && !span.is_step()) {
            let span = self.open.remove(index);
            self.end(span, result);
        }
    }

    /// Also ends whatever is still open within it, such as the losers of a race.
    fn end_step(&mut self, step: &str) {
        let mut steps = HashSet::new();
        let is_ending = |span: &mut Span| {
            let is_part = span.within.as_ref().is_some_and(|within| steps.contains(within));
            if span.is_step() && (is_part || span.id == step) {
                steps.insert(span.id.clone());
                return true;
            }
            is_part
        };
        let ending: Vec<Span> = self.open.extract_if(.., is_ending).collect();
        ending.into_iter().rev().for_each(|span| self.end(span, None));
    }

    fn end_all(&mut self) {
        while let Some(span) = self.open.pop() {
            self.end(span, None);
        }
    }

    fn end(&mut self, span: Span, result: Option<String>) {
        match span.kind {
            SpanKind::Step { .. } => self.push("stepFinished", json!({"stepName": span.id})),
            SpanKind::Turn { has_text: false, .. } => {}
            SpanKind::Turn { .. } => self.push("textMessageEnd", json!({"messageId": self.unique(&span.id)})),
            SpanKind::Tool { call_id } => self.push("toolCallEnd", json!({"toolCallId": call_id, "result": result})),
        }
    }

    /// Its role, and whether it has had text.
    fn turn(&mut self, id: &str) -> Option<(&String, &mut bool)> {
        self.open.iter_mut().find_map(|span| match &mut span.kind {
            SpanKind::Turn { role, has_text } if span.id == id => Some((&*role, has_text)),
            _ => None,
        })
    }

    /// A client keeps the messages of many runs in one list.
    fn unique(&self, id: &str) -> String {
        format!("{}:{id}", self.actor.id)
    }

    fn custom(&mut self, name: &str, type_name: &str, payload: Value) {
        self.push("custom", json!({"name": name, "payload": any(type_name, payload)}));
    }

    fn push(&mut self, key: &str, fields: Value) {
        self.batch.push(frame(self.at, key, fields));
    }
}

impl Span {
    fn is_step(&self) -> bool {
        matches!(self.kind, SpanKind::Step { .. })
    }
}

fn frame(at: Timestamp, key: &str, fields: Value) -> Value {
    json!({"timestamp": at.as_millis().to_string(), key: message(fields)})
}

/// Aevatar's frame has room for one plain question. All that Code asks beyond that is spelt out in the prompt, for a
/// person, and is in the metadata, for a client that can call `answer_ask`.
fn input_request(action_id: &str, questions: &[Question]) -> Value {
    let spelt_out = |asked: &Question| {
        let about = asked.description.as_deref().filter(|_| questions.len() > 1).map(String::from);
        let advice = asked.advice().map(|advice| format!("({advice})"));
        let lines = [asked.question.clone()].into_iter().chain(about).chain(asked.option_lines()).chain(advice);
        lines.collect::<Vec<_>>().join("\n")
    };
    let only = questions.first().filter(|_| questions.len() == 1);
    let metadata = match only {
        Some(Question { id, mask: Some(mask), .. }) => {
            json!({"variable": id, "secure": "true", "input_mode": "password", "redacted_output": mask})
        }
        Some(Question { options: None, is_skippable: false, .. }) => Value::Null,
        _ => json!({"action_id": action_id, "questions": json!(questions).to_string()}),
    };
    json!({
        "suspensionType": if only.is_some_and(|asked| asked.mask.is_some()) { "secure_input" } else { "human_input" },
        "prompt": questions.iter().map(spelt_out).collect::<Vec<_>>().join("\n\n"),
        "variableName": only.map(|asked| &asked.id),
        "content": only.and_then(|asked| asked.description.as_deref()).unwrap_or_default(),
        "metadata": metadata,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_one_plain_question_goes_in_the_prompt_and_the_metadata() {
        let asked = json!([
            {"id": "size", "question": "Size?", "isSkippable": false, "options": [{"id": "s", "label": "Small"}]},
            {"id": "note", "question": "A note?", "isSkippable": true, "description": "For the cook"},
        ]);
        let questions: Vec<Question> = serde_json::from_value(asked.clone()).unwrap();
        let (first, second) =
            ("Size?\n1. Small\n(a number, or your own words)", "A note?\nFor the cook\n(leave it empty to skip)");
        let (one, both) = (input_request("ASK-1", &questions[..1]), input_request("ASK-1", &questions));
        assert_eq!(json!([one["prompt"], one["variableName"]]), json!([first, "size"]));
        assert_eq!(json!([both["prompt"], both["variableName"]]), json!([format!("{first}\n\n{second}"), null]));
        assert_eq!(both["metadata"], json!({"action_id": "ASK-1", "questions": asked.to_string()}));
    }
}
