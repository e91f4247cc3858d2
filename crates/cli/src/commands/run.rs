//! `run`: loads, runs a workflow until it ends or is left waiting, and prints its output.

use std::io::Read;
use std::path::Path;

use toolwright_model::bundle::EntryKind;
use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::{EntryId, Error, ErrorCode, Limit, Limits, Revision, Text};
use toolwright_runtime::operations::{Flow, RunResult, WorkflowExecute, WorkspaceDryRun};
use toolwright_runtime::{BuiltIn, LoadMode, LoadOutcome};
use toolwright_server::{Connection, Gateway};

use super::load::load;
use super::lookup;
use crate::arguments::{Global, Run};
use crate::attend::{Attendant, is_at_terminal};
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{self, CAUTION, FAINT, aside, explain, progress, waits};
use crate::workspace::{DiskEntry, Selection, holds_entries, without_bom};

pub(super) async fn run(global: &Global, arguments: Run) -> Outcome {
    let (context, selection) = match as_name(&arguments.target) {
        Some(name) if name.parse::<BuiltIn>().is_ok() => (Context::here(global)?, None),
        Some(_) => (Context::leaving_no_trace(global)?, None),
        None => {
            Context::with_files(global, &arguments.target).map(|(context, selection)| (context, Some(selection)))?
        }
    };
    let flow_name = match &selection {
        Some(selection) => choose_workflow(selection, &arguments)?,
        None if arguments.workflow.is_some() => {
            return Err(Failure::usage("`--workflow` chooses among a path's files", "give a name or a path, not both"));
        }
        None => arguments.target.to_string_lossy().parse().map_err(Failure::Usage)?,
    };
    let intent = read_input(&arguments, &context.config.limits)?;
    let work = async |connection: &Connection| {
        if arguments.dry_run {
            let result = dry_run(connection, selection.as_ref(), flow_name, intent).await?;
            result.effects.iter().flatten().for_each(|effect| progress(FAINT, "Would make", effect));
            return Ok(conclude(&context, connection, result).await);
        }
        let superseded = match &selection {
            Some(selection) => load_for(&context, connection, selection, &flow_name).await?,
            None => {
                output::diagnostics(&context.diagnostics);
                None
            }
        };
        let wait_ms = Some(0);
        let RunResult { run, .. } = match superseded {
            None => connection.send(Flow { flow_name, intent, idempotency_key: None, wait_ms }).await?,
            Some(own) => {
                progress(CAUTION, "Running", format!("revision {own}, which is the file's"));
                let revision = Some(own);
                let request = WorkflowExecute { flow_name, revision, intent, dry_run: None, mocks: None, wait_ms };
                connection.send(request).await?
            }
        };
        let run = Attendant::new(&context, connection, &run)?.carry_on(run, None).await?;
        Ok(conclude(&context, connection, RunResult { run, effects: None }).await)
    };
    context.connected(work).await
}

/// An argument is a name in the catalog if it does not look like a path, and nothing that could be loaded has it.
pub(super) fn as_name(target: &Path) -> Option<&str> {
    let looks_like_path =
        |text: &str| text.contains('/') || [".ts", ".yaml", ".yml"].iter().any(|end| text.ends_with(end));
    target.to_str().filter(|text| !looks_like_path(text) && target.file_name().is_some() && !holds_entries(target))
}

fn choose_workflow(selection: &Selection, arguments: &Run) -> Outcome<EntryId> {
    let workflows: Vec<&DiskEntry> =
        selection.named().iter().filter(|entry| entry.kind == EntryKind::Workflow).collect();
    let (names, path) = (workflows.iter().map(|entry| entry.name.as_str()), arguments.target.display());
    let name = match (&arguments.workflow, workflows.as_slice()) {
        (Some(wanted), _) if !selection.is_lone || workflows.iter().any(|entry| entry.is_workflow(wanted)) => {
            wanted.as_str()
        }
        (Some(wanted), [_, ..]) => {
            let hint = did_you_mean(wanted.as_str(), names).unwrap_or("leave `--workflow` out".into());
            return Err(Failure::usage(format!("{path} is not the workflow `{wanted}`"), hint));
        }
        (None, [only]) => &only.name,
        (_, []) => {
            let hint = "workflows go in `workflows/`; a script is called with `toolwright tool call`";
            return Err(Failure::usage(format!("{path} has no workflow to run"), hint));
        }
        (None, _) => {
            let hint = format!("choose one with `--workflow`: {}", names.collect::<Vec<_>>().join(", "));
            return Err(Failure::usage(format!("{path} has several workflows"), hint));
        }
    };
    name.parse().map_err(Failure::Usage)
}

fn read_input(arguments: &Run, limits: &Limits) -> Outcome<Text> {
    match &arguments.input_file {
        Some(file) => Ok(read_text(file, limits)?.into()),
        None => Ok(arguments.input.as_deref().unwrap_or_default().into()),
    }
}

/// `-` is standard input.
pub(super) fn read_text(file: &Path, limits: &Limits) -> Outcome<String> {
    let unreadable = |cause: &dyn std::error::Error| {
        Failure::usage(format!("cannot read {}: {cause}", file.display()), "the input must be UTF-8 text")
    };
    let reader: Box<dyn Read> = if file == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(file).map_err(|cause| unreadable(&cause))?)
    };
    let mut bytes = Vec::new();
    reader.take(limits.get(Limit::ValueMb) as u64 + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(&cause))?;
    limits.check(Limit::ValueMb, bytes.len(), &file.display().to_string())?;
    Ok(without_bom(str::from_utf8(&bytes).map_err(|cause| unreadable(&cause))?).replace("\r\n", "\n"))
}

/// Other entries may be broken, but the one to run never falls back to an older revision.
///
/// Gives the revision of a file that was named, if another has been released since it was loaded.
async fn load_for(
    context: &Context<'_>,
    connection: &Connection,
    selection: &Selection,
    flow_name: &EntryId,
) -> Outcome<Option<Revision>> {
    let loaded = load(context, connection, selection, LoadMode::Changed).await?;
    let Some(wanted) = loaded.into_iter().find(|loaded| loaded.entry.is_workflow(flow_name)) else { return Ok(None) };
    if let LoadOutcome::Unchanged { revision, live_revision: Some(live) } = wanted.outcome {
        return Ok((selection.is_lone && live != revision).then_some(revision));
    }
    if wanted.exit() == Exit::Done {
        return Ok(None);
    }
    let path = wanted.entry.path.display();
    if wanted.exit() == Exit::Failed {
        return Err(Error::conflict(format!("{path} was not run, since it could not be promoted")).into());
    }
    let mut error = Error::new(ErrorCode::InvalidDefinition, format!("{path} was not run, since it does not compile"));
    error.details.diagnostics = wanted.diagnostics;
    Err(Failure::Reported(error, Exit::Invalid))
}

async fn dry_run(
    connection: &Connection,
    selection: Option<&Selection>,
    flow_name: EntryId,
    intent: Text,
) -> Outcome<RunResult> {
    let is_wanted = |entry: &&DiskEntry| entry.is_workflow(&flow_name);
    let Some((selection, entry)) =
        selection.and_then(|selection| Some((selection, selection.entries.iter().find(is_wanted)?)))
    else {
        let revision = lookup::find(connection, &flow_name).await?.live_revision;
        let request = WorkflowExecute { flow_name, revision, intent, dry_run: Some(true), mocks: None, wait_ms: None };
        return Ok(connection.send(request).await?);
    };
    let mut error = match &entry.files {
        Ok(_) => match connection.send(WorkspaceDryRun { entries: selection.files(), flow_name, intent }).await {
            Err(error) if error.code == ErrorCode::InvalidDefinition => error,
            result => return Ok(result?),
        },
        Err(_) => Error::new(ErrorCode::InvalidDefinition, format!("{} could not be read", entry.path.display())),
    };
    let found = std::mem::take(&mut error.details.diagnostics);
    error.details.diagnostics =
        entry.files.as_ref().map_or_else(|unreadable| vec![(**unreadable).clone()], |_| entry.relocate(found));
    Err(Failure::Usage(error))
}

/// Reports on a run that has ended, or has been left waiting.
pub(super) async fn conclude(context: &Context<'_>, connection: &Connection, result: RunResult) -> Exit {
    let run = &result.run;
    if let Some(output) = &run.output {
        context.output.verbatim(&result, output);
        return Exit::Done;
    }
    match &run.last_error {
        Some(error) => aside(explain(error, lookup::sources_of(connection, error).await.as_ref())),
        None if run.halted => progress(CAUTION, "Held", format!("{} goes on once its halt is lifted", run.run_id)),
        None if is_at_terminal() => {
            let command = context.invocation().runs("answer", &run.run_id);
            progress(CAUTION, "Leaving", format!("the run waiting. Come back to it with:\n{:14}{command}", ""));
        }
        None => aside(waits::all(run, &context.invocation()).trim_end()),
    }
    context.output.result(&result, String::new);
    if run.status.has_ended() { Exit::Failed } else { Exit::Waiting }
}
