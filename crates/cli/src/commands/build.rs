//! `build`: a model builds a feature, and what came of it is summed up.

use std::collections::{BTreeMap, HashMap};

use futures::StreamExt;
use serde::Serialize;
use toolwright_model::bundle::EntryKind;
use toolwright_model::conversation::Usage;
use toolwright_model::{EntryId, ErrorCode, Result, Revision, ToolName};
use toolwright_runtime::operations::{FeatureBuild, RunResult};
use toolwright_runtime::{LoadMode, Promotion, PromotionStatus, Reason, RunEventKind, RunView};
use toolwright_server::{Connection, Gateway};

use super::load::load;
use super::{lookup, run};
use crate::arguments::{Build, Global};
use crate::attend::Attendant;
use crate::attend::attempts::{Attempt, Finding};
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{CAUTION, FAINT, GOOD, aside, count, explain, indent, plain, status_line};
use crate::workspace::Located;

#[derive(Serialize)]
struct Summary {
    run: RunView,
    /// A canary counts.
    live: Vec<Built>,
    pending: Vec<Built>,
    drafts: Vec<Built>,
    turns: usize,
    usage: Usage,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Built {
    id: EntryId,
    kind: EntryKind,
    revision: Revision,
    tools: Vec<ToolName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    percent: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval_id: Option<String>,
    reasons: Vec<Reason>,
}

/// What the model did to one entry.
#[derive(Default)]
struct History {
    compiled: Option<Revision>,
    promotions: BTreeMap<Revision, Promotion>,
}

pub(super) async fn build(global: &Global, Build { text, max_turns, model }: Build) -> Outcome {
    let (context, text) = (Context::here(global)?, text.join(" "));
    if text.trim().is_empty() {
        return Err(Failure::usage("there is nothing to build", "say in a sentence what the feature is to do"));
    }
    let work = async |connection: &Connection| {
        if global.server.is_none() {
            load(&context, connection, &context.read(&Located::workspace(&context.root)), LoadMode::Unattended).await?;
        }
        let run = connection.send(FeatureBuild { intent: text.into(), max_turns, model, wait_ms: Some(0) }).await?.run;
        let run = Attendant::new(&context, connection, &run)?.carry_on(run, None).await?;
        if !run.status.has_ended() {
            return Ok(run::conclude(&context, connection, RunResult { run, effects: None }).await);
        }
        let summary = summarize(connection, run).await?;
        if let Some(error) = summary.run.last_error.clone() {
            let is_out_of_turns = error.code == ErrorCode::LimitExceeded && error.message.contains("max_tool_rounds");
            let hint =
                is_out_of_turns.then(|| "its drafts are kept: build again, or allow more with `--max-turns`".into());
            aside(explain(&error.with_suggestion(hint), None));
        }
        context.output.result(&summary, || describe(&summary, &context));
        Ok(match summary.run.last_error {
            None if !summary.pending.is_empty() => Exit::Waiting,
            None => Exit::done_if(summary.drafts.is_empty() || !summary.live.is_empty()),
            Some(_) => Exit::Failed,
        })
    };
    context.connected(work).await
}

/// The run's events say what was tried, and the catalog what has become of it.
async fn summarize(connection: &Connection, run: RunView) -> Result<Summary> {
    let (mut events, mut attempts) = (connection.follow(run.run_id.clone()), HashMap::new());
    let (live, pending, drafts, turns, usage) = Default::default();
    let (mut summary, mut histories) = (Summary { run, live, pending, drafts, turns, usage }, HashMap::new());
    while let Some(event) = events.next().await {
        match event.kind {
            RunEventKind::ModelFinished { usage, .. } => {
                summary.turns += 1;
                summary.usage.input_tokens += usage.input_tokens;
                summary.usage.output_tokens += usage.output_tokens;
            }
            RunEventKind::ToolStarted { id, tool, input, .. } => {
                attempts.extend(Attempt::of(&tool, &input).map(|attempt| (id, attempt)));
            }
            RunEventKind::ToolFinished { id, output: Some(output), .. } if let Some(attempt) = attempts.remove(&id) => {
                let history: &mut History = histories.entry(attempt.id.key()).or_default();
                match attempt.finding(&output) {
                    Some(Finding::Compiled(result)) => history.compiled = result.revision.or(history.compiled),
                    Some(Finding::Promoted(promotion)) => {
                        drop(history.promotions.insert(promotion.revision, promotion));
                    }
                    Some(Finding::Tested(_)) | None => {}
                }
            }
            _ => {}
        }
    }
    for entry in lookup::all(connection).await? {
        let Some(History { compiled, promotions }) = histories.remove(&entry.id.key()) else { continue };
        let built = |revision| {
            let Promotion { tools, percent, approval_id, reasons, .. } =
                promotions.get(&revision).cloned().unwrap_or_else(|| Promotion::with_reasons(Vec::new(), revision));
            let tools = tools.into_iter().map(|tool| tool.name).collect();
            Built { id: entry.id.clone(), kind: entry.kind, revision, tools, percent, approval_id, reasons }
        };
        let serving = [entry.live_revision, entry.standing.canary_revision];
        let last = promotions.last_key_value().filter(|(revision, _)| !serving.contains(&Some(**revision)));
        let pending = last
            .filter(|(_, promotion)| promotion.status == PromotionStatus::PendingApproval)
            .map(|(revision, _)| *revision);
        summary
            .live
            .extend(serving.into_iter().flatten().filter(|revision| promotions.contains_key(revision)).map(built));
        summary.pending.extend(pending.map(built));
        summary.drafts.extend(compiled.filter(|_| !serving.contains(&compiled) && compiled != pending).map(built));
    }
    Ok(summary)
}

fn describe(Summary { run, live, pending, drafts, turns, usage }: &Summary, context: &Context<'_>) -> String {
    let subject = |Built { id, kind, revision, .. }: &Built| format!("{kind} {id}, revision {revision}");
    let mut lines = Vec::from_iter(run.output.iter().map(|reply| plain(reply.trim()) + "\n"));
    lines.extend(live.iter().map(|built| {
        let share = built.percent.iter().map(|percent| format!(", as a canary at {percent}%"));
        let tools = built.tools.iter().map(|tool| format!(", as the tool {tool}"));
        status_line(GOOD, "Live", subject(built) + &String::from_iter(share.chain(tools)))
    }));
    if live.is_empty() {
        lines.push(status_line(FAINT, "Live", "nothing new"));
    }
    for built in pending {
        let why = built.reasons.iter().map(|reason| format!("{}: {}\n", reason.code, reason.message));
        let ways = built.approval_id.iter().map(|id| context.invocation().ways_to_decide(id));
        lines.push(status_line(CAUTION, "Pending", subject(built)));
        lines.push(indent(&plain(String::from_iter(why.chain(ways))), 12).trim_end().into());
    }
    lines.extend(drafts.iter().map(|built| status_line(FAINT, "Draft", subject(built))));
    let Usage { input_tokens, output_tokens } = usage;
    let spent = format!("{} tokens ({input_tokens} in, {output_tokens} out)", input_tokens + output_tokens);
    lines.push(status_line(FAINT, "Spent", format!("{spent} in {}, as {}", count(*turns, "turn"), run.run_id)));
    lines.join("\n")
}
