//! One call or run in full, so that its author can mend it from this alone.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolwright_model::call::Handler;
use toolwright_model::effect::{EffectId, EffectKind};
use toolwright_model::error::LogLine;
use toolwright_model::journal::{Dispatch, Part};
use toolwright_model::{CallId, EntryId, Error, ErrorCode, Result, Revision, RunId, Scope, Timestamp, json};
use toolwright_store::CallRecord;

use super::timeline::{Attempt, Request, Span, Timeline};
use crate::Runtime;
use crate::effects::describe;

/// A page with large values has fewer steps.
const PAGE_BYTES: usize = 1 << 20;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trace {
    pub entry: EntryId,
    pub revision: Revision,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
    /// In the order that they began, one for each attempt. A script's call is one step.
    pub steps: Vec<TracedStep>,
    /// How many came before these. Pass it as `before` to get them.
    pub earlier_steps: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TracedStep {
    pub step: String,
    /// Absent for a script's call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<String>,
    pub attempt: u32,
    /// A run that has fallen back from a canary has steps of two.
    pub revision: Revision,
    pub input: Value,
    #[serde(flatten)]
    pub outcome: Traced,
    pub effects: Vec<TracedEffect>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TracedEffect {
    pub kind: EffectKind,
    pub request: Value,
    #[serde(flatten)]
    pub outcome: Traced,
    /// Of the script's call or the workflow's run that served it, for a `trace` of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_id: Option<CallId>,
    /// The failure of a canary that was tried first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub canary_error: Option<Error>,
}

/// With no `durationMs`, it is under way or was abandoned.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Traced {
    pub at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "json::present")]
    pub output: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogLine>,
}

/// The last `limit` steps before the one numbered `before`.
#[derive(Clone, Copy)]
pub(crate) struct Page {
    pub before: usize,
    pub limit: usize,
}

pub(crate) async fn trace(runtime: &Runtime, scope: &Scope, id: &CallId, page: Page) -> Result<Trace> {
    runtime.calls.recorder.flush().await;
    match Timeline::read(&runtime.runs, scope, &id.as_str().parse()?, page.before).await {
        Err(error) if error.code == ErrorCode::NotFound => {}
        timeline => return of_run(runtime, &timeline?, page).await,
    }
    let record = runtime.recorded_call(scope, id).await?;
    let timeline = match &record.run_id {
        Some(run) => Some(Timeline::read(&runtime.runs, scope, run, page.before).await?),
        None => None,
    };
    match timeline {
        Some(timeline) if record.circumstances.is_none() => {
            Ok(Trace { revision: record.revision, error: record.error, ..of_run(runtime, &timeline, page).await? })
        }
        timeline => of_call(runtime, record, timeline.as_ref()).await,
    }
}

async fn of_run(runtime: &Runtime, timeline: &Timeline, page: Page) -> Result<Trace> {
    let (mut steps, mut bytes) = (Vec::new(), 0);
    for attempt in timeline.steps.iter().rev().take(page.limit) {
        steps.push(step(runtime, timeline, attempt).await?);
        bytes += json::encoded_length(&steps.last());
        if bytes > PAGE_BYTES {
            break;
        }
    }
    steps.reverse();
    let state = &timeline.state;
    Ok(Trace {
        entry: state.start.flow_name.clone(),
        revision: state.start.revision,
        run_id: Some(timeline.run.clone()),
        earlier_steps: timeline.omitted + timeline.steps.len() - steps.len(),
        steps,
        error: state.ending.clone().and_then(Result::err),
    })
}

async fn of_call(runtime: &Runtime, record: CallRecord, timeline: Option<&Timeline>) -> Result<Trace> {
    let (error, mut effects) = (super::full_error(&record), Vec::new());
    if let Some((timeline, own)) = timeline.zip(record.effect())
        && let Some((attempt, _)) = timeline.find(own)
    {
        let mut below: HashSet<EffectId> = [own].into();
        for request in &attempt.requests {
            if request.owner.is_some_and(|owner| below.contains(&owner)) {
                below.insert(request.id);
                effects.push(effect(runtime, &timeline.run, request).await?);
            }
        }
    }
    let step = match record.circumstances.map(|circumstances| circumstances.handler) {
        Some(Handler::Tool(Some(name))) => name.to_string(),
        Some(Handler::Signal { name, .. } | Handler::Event(name)) => name,
        Some(Handler::Tool(None)) | None => record.entry.to_string(),
    };
    let CallRecord { entry, revision, run_id, at, logs, .. } = record;
    let (duration_ms, output) = (Some(record.duration_ms), record.output.map(json::clipped));
    let outcome = Traced { at, duration_ms, output, error: record.error, logs };
    let only =
        TracedStep { step, stage: None, attempt: 1, revision, input: json::clipped(record.input), outcome, effects };
    Ok(Trace { entry, revision, run_id, steps: vec![only], earlier_steps: 0, error })
}

async fn step(runtime: &Runtime, timeline: &Timeline, attempt: &Attempt) -> Result<TracedStep> {
    let mut effects = Vec::new();
    for request in &attempt.requests {
        effects.push(effect(runtime, &timeline.run, request).await?);
    }
    let is_own_code = |effect: &&TracedEffect| effect.kind == EffectKind::Function;
    let logs = effects.iter().filter(is_own_code).flat_map(|function| function.outcome.logs.clone()).collect();
    Ok(TracedStep {
        step: match attempt.cursor.part {
            Part::Initialize => "(initialize)".into(),
            Part::Main => attempt.name.clone(),
            Part::Save => format!("{} (save)", attempt.name),
        },
        stage: Some(attempt.cursor.stage_name.clone()),
        attempt: attempt.number,
        revision: attempt.revision,
        input: json::clipped(Value::from(&*attempt.input)),
        outcome: traced(&attempt.span, logs),
        effects,
    })
}

/// A pure script's logs are in its record, and not in the journal.
async fn effect(runtime: &Runtime, run: &RunId, request: &Request) -> Result<TracedEffect> {
    let (call_id, logs) = match &request.dispatch {
        Some(Dispatch::Child(child)) => (child.as_str().parse().ok(), None),
        Some(dispatch) if let Some(pin) = dispatch.script() => {
            runtime.store.call_for(run, request.id, pin).await?.map(|record| (record.call_id, record.logs)).unzip()
        }
        _ => (None, None),
    };
    Ok(TracedEffect {
        kind: EffectKind::from(&request.request),
        request: json::clipped(describe(&request.request)["request"].take()),
        outcome: traced(&request.span, logs.unwrap_or_else(|| request.logs.clone())),
        call_id,
        canary_error: request.hidden_error.clone(),
    })
}

fn traced<T: Serialize>(span: &Span<T>, logs: Vec<LogLine>) -> Traced {
    Traced {
        at: span.began,
        duration_ms: span.end.as_ref().map(|(at, _)| at.since(span.began).as_millis() as u64),
        output: span.result().and_then(|result| result.as_ref().ok()).map(|output| json::clipped(json!(output))),
        error: span.result().and_then(|result| result.as_ref().err()).cloned(),
        logs,
    }
}
