//! `status`: the catalog at a glance, or one entry in full.

use std::fmt::Write;

use serde_json::json;
use toolwright_model::EntryId;
use toolwright_runtime::operations::{EntryStatus, RecentFailure};

use super::lookup::{self, Entry};
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{HEADING, plain, table};

pub(super) async fn status(context: &Context<'_>, name: Option<&EntryId>) -> Outcome {
    let shown = context.connected(async |connection| {
        if let Some(name) = name {
            let entry = lookup::find(connection, name).await?;
            let status = entry.status().await?;
            context.output.result(&status, || describe(&entry, &status));
        } else {
            let entries = lookup::all(connection).await?;
            context.output.result(&json!({"entries": entries}), || overview(&entries));
        }
        Ok(Exit::Done)
    });
    shown.await
}

fn overview(entries: &[Entry<'_>]) -> String {
    if entries.is_empty() {
        return "The catalog is empty. `toolwright push --promote` loads a workspace into it.".into();
    }
    let rows = entries.iter().map(|entry| {
        let (live, tool) = (or_dash(entry.live_revision), or_dash(entry.tool.as_ref()));
        [entry.id.to_string(), entry.kind.to_string(), live, entry.latest_revision.to_string(), tool]
    });
    table(["NAME", "KIND", "LIVE", "LATEST", "TOOL"], rows)
}

fn describe(entry: &Entry<'_>, status: &EntryStatus) -> String {
    let revisions = status.revisions.iter().map(|row| {
        let (calls, failures) = (row.calls.to_string(), row.failures.to_string());
        [
            row.revision.to_string(),
            row.state.to_string(),
            calls,
            failures,
            row.created_at.to_string(),
            row.created_by.clone(),
        ]
    });
    let mut text = format!("{HEADING}{} {}{HEADING:#}\n\n", entry.kind, plain(&entry.id));
    text += &table(["REVISION", "STATE", "CALLS", "FAILURES", "COMPILED", "BY"], revisions);

    let failures = status.recent_failures.iter().filter_map(|failure| {
        let (at, revision, error) = match failure {
            RecentFailure::Call(call) => (call.at, call.revision, call.error.as_ref()?),
            RecentFailure::Run(run) => (run.updated_at, run.revision, run.last_error.as_ref()?),
        };
        Some([at.to_string(), revision.to_string(), format!("{}: {error}", error.code)])
    });
    if !status.recent_failures.is_empty() {
        _ = write!(text, "\n{}", table(["FAILED", "REVISION", "ERROR"], failures));
    }
    let history = status.history.iter().map(|event| {
        [
            event.at.to_string(),
            event.action.to_string(),
            or_dash(event.revision),
            event.actor.clone(),
            or_dash(event.reason.as_ref()),
        ]
    });
    format!("{text}\n{}", table(["WHEN", "WHAT", "REVISION", "WHO", "WHY"], history))
}

pub(super) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
