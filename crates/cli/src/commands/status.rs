//! `status`: the catalog at a glance, or one entry in full.

use std::fmt::Write;

use serde_json::json;
use toolwright_model::EntryId;
use toolwright_runtime::operations::{CanaryStatus, EntryStatus, ShadowStatus, Standing, TriggerStatus, Watch};

use super::lookup::{self, Entry};
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{HEADING, count, fields, history, plain, reports, table};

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
        [
            entry.id.to_string(),
            entry.kind.to_string(),
            live,
            entry.latest_revision.to_string(),
            tool,
            notes(&entry.standing),
        ]
    });
    table(["NAME", "KIND", "LIVE", "LATEST", "TOOL", ""], rows)
}

fn notes(&Standing { halted, canary_revision, shadow_revision }: &Standing) -> String {
    let notes = [
        halted.then(|| "halted".into()),
        canary_revision.map(|revision| format!("canary {revision}")),
        shadow_revision.map(|revision| format!("shadow {revision}")),
    ];
    Vec::from_iter(notes.into_iter().flatten()).join(", ")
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
    text.extend(status.halt.iter().map(|halt| reports::halt(halt) + "\n"));
    text += &table(["REVISION", "STATE", "CALLS", "FAILURES", "COMPILED", "BY"], revisions);

    text += &trials(status);
    if !status.recent_failures.is_empty() {
        _ = write!(text, "\n{}", history::calls(&status.recent_failures));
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

/// What starts it, what is being watched, and what has come of that before.
fn trials(status: &EntryStatus) -> String {
    let counted =
        |Watch { calls, failures }: &Watch| format!("{failures} of {} failed", count(*calls as usize, "call"));
    let canary = status.canary.iter().map(|CanaryStatus { revision, percent, climbs_after, watch }| {
        let next = climbs_after.map(|more| format!("; it climbs once {more} more have succeeded")).unwrap_or_default();
        ("Canary", format!("revision {revision} at {percent}%: {}{next}", counted(watch)))
    });
    let watched = status.watch.iter().map(|watch| ("Watched", format!("the new live revision: {}", counted(watch))));
    let withdrawn =
        status.revisions.iter().rev().find_map(|row| Some(("Withdrawn", row.withdrawal.as_ref()?.reason.clone())));
    let pinned = status.pinned_calls.iter().map(|call| ("Pinned", call.to_string()));
    let triggers = status.triggers.iter().map(|TriggerStatus { trigger, next_at, path, has_secret }| {
        let next = next_at.iter().map(|time| format!(", next at {time}"));
        let lack = (*has_secret == Some(false)).then(|| ". The secret is not set".into());
        (
            "Trigger",
            trigger.to_string()
                + &String::from_iter(next.chain(path.iter().map(|path| format!(", at {path}"))).chain(lack)),
        )
    });
    let mut text = fields(triggers.chain(canary).chain(watched).chain(withdrawn).chain(pinned));
    if let Some(ShadowStatus { revision, report }) = &status.shadow {
        _ = write!(text, "{HEADING}Shadow{HEADING:#}    revision {revision}: {}", history::replay(report));
    }
    if text.is_empty() { text } else { format!("\n{text}") }
}

pub(super) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
