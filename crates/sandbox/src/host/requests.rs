//! Turns what a worker says that a slice asked for into host calls. Nothing else can become one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toolwright_model::call::CallApproval;
use toolwright_model::effect::EffectRequest;
use toolwright_model::function::{Asked, Function, HostCall};
use toolwright_model::wait::{Question, Subject, Wait};
use toolwright_model::{Limit, Limits, Timestamp};

use super::ending::{misbehaved, read_value};
use crate::protocol::{Cause, Command, HostCallId};

/// Each operation, and the arguments that it may have.
type Operations = [(&'static str, &'static [&'static str])];

const STORAGE: &Operations = &[
    ("getArtifact", &["flowName", "stageName"]),
    ("getArtifactById", &["id"]),
    ("getRecordById", &["id"]),
    ("getLatestRecord", &["flowName", "stageName"]),
    ("listArtifacts", &["query"]),
    ("listRecords", &["query"]),
    ("commit", &["operations"]),
];

const PROJECT: &Operations = &[
    ("snapshot", &[]),
    ("read", &["path"]),
    ("write", &["path", "content"]),
    ("remove", &["path"]),
    ("run", &["command", "args", "cwd", "timeoutMs"]),
];

/// The start of the year 9999. A time much later could not be stored as it is, and its replay would differ.
const LAST_DEADLINE: Timestamp = Timestamp::from_millis(253_370_764_800_000);

/// The host calls of one attempt.
#[derive(Default)]
pub(super) struct Ledger {
    begun: HostCallId,
    /// Each with its deadline, if it is a timer.
    open: BTreeMap<HostCallId, Option<Timestamp>>,
    time_asleep: Duration,
}

impl Ledger {
    /// Takes the commands of a slice that blocked. `clock` is the time as that slice saw it.
    pub(super) fn enter(
        &mut self,
        commands: Vec<Command>,
        clock: Timestamp,
        approval: Option<&CallApproval>,
        limits: &Limits,
    ) -> Result<Asked, Cause> {
        let mut asked = Asked::default();
        for command in commands {
            match command {
                Command::Begin { .. } if self.begun as usize >= limits.get(Limit::HostCalls) => {
                    return Err(Cause::Exceeded(Limit::HostCalls));
                }
                Command::Begin { id, kind, request } if id == self.begun => {
                    let request = read_value(request.get(), "a request", limits)?;
                    let call = host_call(&kind, request, clock, approval).ok_or_else(|| misbehaved("a bad request"))?;
                    self.open.insert(id, call.deadline);
                    asked.calls.push(call);
                    self.begun += 1;
                }
                Command::Cancel { id } if self.open.remove(&id).is_some() => asked.dropped.push(id),
                _ => return Err(misbehaved("a host call out of turn")),
            }
        }
        // A call that is no timer sorts first, and the wait is then that call's.
        let wake = self.open.values().min().ok_or_else(|| misbehaved("a wait for nothing"))?;
        self.time_asleep = self.time_asleep.saturating_add(wake.map_or(Duration::ZERO, |due| due.since(clock)));
        Ok(asked)
    }

    /// Spent waiting for nothing but timers.
    pub(super) fn time_asleep(&self) -> Duration {
        self.time_asleep
    }

    pub(super) fn close(&mut self, id: HostCallId) {
        self.open.remove(&id);
    }
}

fn host_call(kind: &str, request: Value, clock: Timestamp, approval: Option<&CallApproval>) -> Option<HostCall> {
    let request = match kind {
        "timer" => {
            let deadline = clock.plus_millis(request.get("delayMs")?.as_u64()?).min(LAST_DEADLINE);
            return Some(HostCall { request: EffectRequest::Timer, deadline: Some(deadline) });
        }
        "storage" if is_one_of(STORAGE, &request) => EffectRequest::Storage(request),
        "project" if is_one_of(PROJECT, &request) => EffectRequest::Project(request),
        "questions" => {
            let questions = Vec::deserialize(request).ok().filter(|questions| may_be_asked(questions))?;
            EffectRequest::Answer(Box::new(Wait::of(Subject::Questions { questions })))
        }
        "confirmation" => {
            let context = request.get("context")?.as_str().filter(|context| !context.is_empty())?;
            EffectRequest::Answer(Box::new(Wait { prompt: context.into(), ..Wait::of(Subject::Confirmation) }))
        }
        "approval" => EffectRequest::Answer(Box::new(Wait::of(Subject::Call(Box::new(approval?.clone()))))),
        "http" => EffectRequest::Http(parse(request)?),
        "readModel" if request["id"].is_string() => EffectRequest::ReadModel(request),
        "publish" => EffectRequest::Publish(parse(request)?),
        "instance" => EffectRequest::Instance(parse(request)?),
        "state" => EffectRequest::Function(Function::Write(parse(request)?)),
        "tool" | "ai" | "start" => parse(serde_json::json!({ "kind": kind, "request": request }))?,
        _ => return None,
    };
    Some(HostCall { request, deadline: None })
}

fn parse<T: DeserializeOwned>(request: Value) -> Option<T> {
    serde_json::from_value(request).ok()
}

fn is_one_of(operations: &Operations, request: &Value) -> bool {
    let operation = operations.iter().find(|(name, _)| request["operation"] == *name);
    operation.zip(request.as_object()).is_some_and(|((_, arguments), fields)| {
        fields.keys().all(|key| key == "operation" || arguments.contains(&key.as_str()))
    })
}

fn may_be_asked(questions: &[Question]) -> bool {
    let is_sound = |Question { question, options, mask, .. }: &Question| {
        let options = options.as_deref().unwrap_or_default();
        !question.is_empty()
            && mask.is_none()
            && options.iter().all(|option| !option.label.is_empty())
            && are_ids(options.iter().map(|option| &option.id))
    };
    !questions.is_empty() && questions.iter().all(is_sound) && are_ids(questions.iter().map(|question| &question.id))
}

fn are_ids<'a>(mut ids: impl Iterator<Item = &'a String>) -> bool {
    let mut seen = BTreeSet::new();
    ids.all(|id| !id.is_empty() && seen.insert(id))
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;

    fn begin(id: HostCallId, kind: &str, request: &Value) -> Command {
        Command::Begin { id, kind: kind.into(), request: to_raw_value(request).unwrap() }
    }

    fn is_believed(commands: Vec<Command>) -> bool {
        let limits = Limits { host_calls: 2, value_mb: 1, ..Limits::default() };
        Ledger::default().enter(commands, Timestamp::default(), None, &limits).is_ok()
    }

    #[test]
    fn only_what_the_prelude_could_send_becomes_a_host_call() {
        let question = json!({ "id": "a", "question": "Why?", "isSkippable": false });
        assert!(is_believed(vec![begin(0, "questions", &json!([question]))]));
        let with = |key: &str, value| {
            let mut changed = question.clone();
            changed[key] = value;
            json!([changed])
        };
        let deep = (0..100).fold(json!(0), |inner, _| json!([inner]));
        for (kind, request) in [
            ("connector", json!({ "connector": "a" })),
            ("function", json!({ "code": "index.ts#default" })),
            ("approval", json!(null)),
            ("tool", json!({ "input": {} })),
            ("readModel", json!("accounts")),
            ("instance", json!({ "operation": "commit" })),
            ("timer", json!({ "delayMs": -1 })),
            ("storage", json!("commit")),
            ("storage", json!({ "operation": "run" })),
            ("storage", json!({ "operation": "commit", "operations": deep })),
            ("storage", json!({ "operation": "getRecordById", "id": "x".repeat(1 << 20) })),
            ("project", json!({ "operation": "run", "command": "ls", "env": {} })),
            ("confirmation", json!({ "context": "" })),
            ("questions", json!([])),
            ("questions", json!([question, question])),
            ("questions", with("mask", json!("***"))),
            ("questions", with("question", json!(""))),
            ("questions", with("options", json!([{ "id": "x", "label": "X" }, { "id": "x", "label": "Y" }]))),
        ] {
            assert!(!is_believed(vec![begin(0, kind, &request)]), "{kind}: {:.200}", request.to_string());
        }
    }

    #[test]
    fn calls_are_numbered_in_order_and_dropped_at_most_once() {
        let timer = |id| begin(id, "timer", &json!({ "delayMs": 1 }));
        let cancel = |id| Command::Cancel { id };
        assert!(is_believed(vec![timer(0), timer(1), cancel(0)]));
        assert!(!is_believed(vec![timer(1)]));
        assert!(!is_believed(vec![timer(0), timer(1), timer(2)]));
        assert!(!is_believed(vec![timer(0), timer(1), cancel(0), cancel(0)]));
        assert!(!is_believed(vec![timer(0), cancel(0)]));
    }
}
