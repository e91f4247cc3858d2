//! Replay: a revision is given recorded calls with their recorded effects, and is held against what came of them.
//!
//! It is a rehearsal, so a request that was not recorded finds no mock, and is never sent.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolwright_model::case::Case;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::effect::Pin;
use toolwright_model::{CallId, ErrorCode, Result, Scope, json};
use toolwright_store::CallFilter;

use super::recording::{Outcome, Recording, Recordings};
use crate::Runtime;
use crate::cases::Rehearsal;
use crate::cases::compare::{Extras, first_difference};
use crate::catalog::{Compiled, LiveIndex};

/// Only the latest differences are kept in full.
pub(super) const MOST_DIFFS: usize = 20;

/// Somebody waits for the report, so the calls that are left by then are skipped.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReplayReport {
    pub same: u64,
    pub different: u64,
    /// The calls that could not be made again, or that there was no time for.
    pub skipped: u64,
    /// The latest of those that differ.
    pub diffs: Vec<Difference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    pub call_id: CallId,
    pub input: Value,
    /// The first thing that differs.
    pub message: String,
    /// What the live revision gave, and what this one gives: an output, or `{error}`.
    pub expected: Value,
    pub actual: Value,
}

pub(crate) struct Replayer<'a> {
    runtime: &'a Runtime,
    scope: &'a Scope,
    recordings: Recordings<'a>,
}

enum Finding {
    Same,
    Different(Box<Difference>),
    Skipped,
}

impl<'a> Replayer<'a> {
    pub(crate) fn new(runtime: &'a Runtime, scope: &'a Scope) -> Self {
        Self { runtime, scope, recordings: Recordings::new(runtime, scope) }
    }

    /// The latest `count` calls of `live`.
    pub(crate) async fn latest(mut self, live: &Pin, count: u32, target: &Arc<Compiled>) -> Result<ReplayReport> {
        self.runtime.calls.recorder.flush().await;
        let filter = CallFilter { revision: Some(live.revision), ..CallFilter::latest(&live.entry, count) };
        self.replay(&self.runtime.store.calls(self.scope, &filter).await?, target).await
    }

    /// `calls` and the report's diffs are newest first.
    pub(super) async fn replay(&mut self, calls: &[CallId], target: &Arc<Compiled>) -> Result<ReplayReport> {
        let (mut report, started) = (ReplayReport::default(), Instant::now());
        for call in calls {
            let is_late = started.elapsed() > PATIENCE;
            match if is_late { Finding::Skipped } else { self.replay_one(call, target).await? } {
                Finding::Same => report.same += 1,
                Finding::Skipped => report.skipped += 1,
                Finding::Different(difference) => {
                    report.different += 1;
                    report.diffs.extend((report.diffs.len() < MOST_DIFFS).then_some(*difference));
                }
            }
        }
        Ok(report)
    }

    async fn replay_one(&mut self, id: &CallId, target: &Arc<Compiled>) -> Result<Finding> {
        let (runtime, scope) = (self.runtime, self.scope);
        let Some(record) = runtime.store.call(scope, id).await? else { return Ok(Finding::Skipped) };
        let Recording { mut case, outcome: recorded } = match self.recordings.of(&record).await {
            Err(error) if matches!(error.code, ErrorCode::Conflict | ErrorCode::NotFound) => {
                return Ok(Finding::Skipped);
            }
            recording => recording?,
        };
        case.mocks.iter_mut().for_each(|mock| mock.target = None);
        let (live, actual) = (runtime.catalog.live(scope).await?, self.rehearse(target, &case).await?);
        let original = runtime.catalog.load(scope, &record.pin()).await?;
        let rebriefed = rebriefed_model(&recorded, &original, target);
        if rebriefed.is_none() && difference(&recorded, &actual, &live).is_none() {
            return Ok(Finding::Same);
        }
        // A recording does not hold the passing of time, or what the tools that it called did then. So the revision that
        // made it is given the same conditions, and only what differs between the two is put down to the code.
        let expected = self.rehearse(&original, &case).await?;
        Ok(match difference(&expected, &actual, &live).or(rebriefed) {
            _ if is_cut_short(&expected) => Finding::Skipped,
            None => Finding::Same,
            Some(message) => {
                let (input, [expected, actual]) = (json::clipped(case.input), [expected, actual].map(shown));
                Finding::Different(Difference { call_id: id.clone(), input, message, expected, actual }.into())
            }
        })
    }

    async fn rehearse(&self, revision: &Arc<Compiled>, case: &Case) -> Result<Outcome> {
        let observed = Rehearsal::new(self.runtime, self.scope).observe(revision, case).await?;
        Ok(Outcome {
            result: observed.result.map(|result| result.output),
            effects: observed.effects,
            events: observed.events,
        })
    }
}

fn is_cut_short(outcome: &Outcome) -> bool {
    outcome.result.as_ref().is_err_and(|error| error.code == ErrorCode::UnmockedEffect && !error.report.deliberate)
}

fn difference(expected: &Outcome, actual: &Outcome, live: &LiveIndex) -> Option<String> {
    let describe = |effect: &Value| excerpt(&effect.to_string()).into_owned();
    if let Some(extra) = surplus(&actual.effects, &expected.effects, live) {
        return Some(format!("it makes a request that was not recorded: {}", describe(extra)));
    }
    let of_result = match (&expected.result, &actual.result) {
        (Ok(expected), Ok(actual)) => {
            // A workflow's output is text, and a difference in its JSON is easier to find by its path.
            let parse = |output: &Value| serde_json::from_str(output.as_str()?).ok().filter(Value::is_object);
            let (expected, actual) = parse(expected).zip(parse(actual)).unwrap_or((expected.clone(), actual.clone()));
            first_difference("output", &expected, &actual, Extras::Refused)
        }
        (Err(expected), Err(actual)) if expected.code == actual.code => None,
        (Err(expected), Ok(_)) => Some(format!("it succeeds, where the live revision gave {}", expected.code)),
        (_, Err(actual)) => Some(format!("it fails with {}: {actual}", actual.code)),
    };
    of_result
        .or_else(|| Some(format!("it leaves out {}", describe(surplus(&expected.effects, &actual.effects, live)?))))
        .or_else(|| first_difference("events", &json!(expected.events), &json!(actual.events), Extras::Refused))
}

/// A recorded turn has only its prompt, so the rest of what the model would be sent is compared here.
fn rebriefed_model(recorded: &Outcome, original: &Compiled, target: &Compiled) -> Option<String> {
    let graphs = [original.graph().ok()?, target.graph().ok()?];
    let turns = recorded.effects.iter().filter(|effect| effect["kind"] == "ai");
    let changed = turns.filter_map(|turn| turn["request"]["role"].as_str()).find(|role| {
        let [before, after] = graphs.map(|graph| {
            let agents = graph.agents().filter(|(agent, _)| agent.llm == *role);
            let agents = agents.map(|(agent, _)| (agent, Vec::from_iter(graph.skills_of(agent))));
            (graph.roles.iter().find(|declared| declared.id == *role), Vec::from_iter(agents))
        });
        before != after
    });
    changed.map(|role| {
        format!("it gives the model `{role}` other instructions or settings, so the recorded reply may not hold")
    })
}

/// The first effect that `others` has no twin for. Their order is not compared, since concurrent ones have none, and
/// a call of a pure tool is no effect.
fn surplus<'a>(effects: &'a [Value], others: &[Value], live: &LiveIndex) -> Option<&'a Value> {
    let is_pure_call = |effect: &Value| {
        let owner = effect["request"]["name"]
            .as_str()
            .filter(|_| effect["kind"] == "tool")
            .and_then(|name| live.tool_owner(name));
        owner.and_then(|pin| live.summary(&pin.entry)).is_some_and(|summary| summary.is_pure())
    };
    let canonical = |effect: &Value| {
        let mut sorted = effect.clone();
        sorted.sort_all_objects();
        sorted.to_string()
    };
    let mut twins: HashMap<String, isize> = HashMap::new();
    others.iter().for_each(|other| *twins.entry(canonical(other)).or_default() += 1);
    effects.iter().filter(|effect| !is_pure_call(effect)).find(|effect| {
        let left = twins.entry(canonical(effect)).or_default();
        *left -= 1;
        *left < 0
    })
}

fn shown(outcome: Outcome) -> Value {
    json::clipped(outcome.result.unwrap_or_else(|mut error| {
        error.report.input = None;
        json!({"error": error})
    }))
}
