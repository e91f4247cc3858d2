//! `push`: files into the catalog, or a plan of that.

use std::fmt::Write;

use serde_json::{Value, json};
use toolwright_runtime::operations::{WorkspaceLoad, WorkspacePlan};
use toolwright_runtime::{LoadMode, LoadOutcome, LoadedWorkspace, PromotionStatus, PrunedEntry};
use toolwright_server::Gateway;

use super::load::Loaded;
use crate::arguments::{Global, Push};
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{self, BAD, CAUTION, GOOD, aside, diffs, indent, progress, reports, status_line};

pub(super) async fn push(global: &Global, Push { path, promote, force, plan, prune }: Push) -> Outcome {
    let (mut context, mut selection) = Context::with_files(global, &path)?;
    if prune && selection.is_lone {
        return Err(Failure::usage(
            "`--prune` needs a whole workspace",
            "name the folder that has `scripts` and `workflows`",
        ));
    }
    selection.entries.truncate(selection.named().len());
    super::check::require_entries(&selection, &path)?;
    output::diagnostics(&selection.diagnostics);
    // What could not be read would seem to be missing.
    let (entries, prunes) = (selection.files(), prune && selection.is_whole());
    let mode = match (promote, force) {
        (false, _) => LoadMode::Draft,
        (true, false) => LoadMode::Promote,
        (true, true) => LoadMode::Force,
    };
    if plan {
        context.leave_no_trace()?;
    }
    let sent = context.connected(async |connection| match plan {
        true => Ok(connection.send(WorkspacePlan { entries, force, prune: prunes }).await?),
        false => Ok(connection.send(WorkspaceLoad { entries, mode, prune: prunes }).await?),
    });
    let LoadedWorkspace { entries, pruned } = sent.await?;

    let loaded = Loaded::all(&selection, entries);
    for loaded in &loaded {
        match loaded.outcome {
            LoadOutcome::Promotion(_) if plan => output::diagnostics(&loaded.diagnostics),
            _ => loaded.report(&context),
        }
    }
    if prune && pruned.is_none() {
        progress(CAUTION, "Not pruning", "anything until every entry loads");
    }
    let mut result = json!({"entries": Vec::from_iter(loaded.iter().map(describe))});
    pruned.iter().for_each(|pruned| result["pruned"] = json!(pruned));
    let is_pruned = pruned.as_ref().map_or(!prune, |pruned| pruned.iter().all(|entry| entry.used_by.is_empty()));
    let pruned = pruned.unwrap_or_default();
    if !plan {
        pruned.iter().for_each(|entry| aside(retirement("Retired", entry)));
    }
    context.output.result(&result, || if plan { planned(&loaded, &pruned) } else { String::new() });
    Ok(loaded.iter().map(Loaded::exit).fold(Exit::done_if(is_pruned), Exit::max))
}

fn describe(Loaded { entry, outcome, diagnostics, diff }: &Loaded<'_>) -> Value {
    let mut described = json!({"id": entry.name, "kind": entry.kind, "diagnostics": diagnostics});
    json!(outcome).as_object().into_iter().flatten().for_each(|(key, value)| described[key] = value.clone());
    diff.iter().for_each(|diff| described["diff"] = json!(diff));
    described
}

fn planned(loaded: &[Loaded<'_>], pruned: &[PrunedEntry]) -> String {
    let (mut text, mut to_promote, mut unchanged) = (String::new(), 0, 0);
    for Loaded { entry, outcome, diff, .. } in loaded {
        unchanged += usize::from(matches!(outcome, LoadOutcome::Unchanged { .. }));
        let (LoadOutcome::Promotion(promotion), Some(diff)) = (outcome, diff) else { continue };
        let passes = promotion.status == PromotionStatus::Live;
        to_promote += usize::from(passes);
        let (style, verb) = if passes { (GOOD, "Promote") } else { (BAD, "Refuse") };
        let over = diff.from.map_or(", which is new".into(), |live| format!(" over revision {live}"));
        let subject =
            format!("{} {}, revision {}{over}{}", entry.kind, entry.name, diff.to, reports::passed(promotion));
        _ = writeln!(text, "{}\n{}", status_line(style, verb, subject), reports::reasons(promotion));
        text += &indent(&diffs::revisions(diff), 4);
    }
    text.extend(pruned.iter().map(|entry| retirement("Retire", entry) + "\n"));
    let to_retire = pruned.iter().filter(|entry| entry.used_by.is_empty()).count();
    let refused = loaded.len() - to_promote - unchanged + pruned.len() - to_retire;
    text + &format!("Plan: {to_promote} to promote, {to_retire} to retire, {refused} refused, {unchanged} unchanged")
}

fn retirement(verb: &str, PrunedEntry { id, kind, revision, used_by }: &PrunedEntry) -> String {
    match Vec::from_iter(used_by.iter().map(|user| user.as_str())).join(", ").as_str() {
        "" => status_line(CAUTION, verb, format!("{kind} {id}, revision {revision}")),
        users => status_line(BAD, "Keeping", format!("{kind} {id}, which has no file but is used by {users}")),
    }
}
