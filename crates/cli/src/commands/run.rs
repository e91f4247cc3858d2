//! `run`: loads, runs a workflow to its end, and prints its output.

use std::io::Read;
use std::path::Path;

use toolwright_model::bundle::EntryKind;
use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::{EntryId, Error, ErrorCode, Limit, Limits, Result, Text};
use toolwright_runtime::operations::{CancelRun, Flow, GetRun, RunResult, WorkflowExecute, WorkspaceDryRun};
use toolwright_runtime::{LoadMode, RunStatus};
use toolwright_server::{Connection, Gateway};

use super::load::load;
use super::lookup;
use crate::arguments::{Global, Run};
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{CAUTION, FAINT, Output, aside, explain, progress};
use crate::workspace::{DiskEntry, Selection, without_bom};

pub(super) async fn run(global: &Global, arguments: Run) -> Outcome {
    let (context, selection) = match as_name(&arguments.target) {
        Some(_) => (Context::here(global)?, None),
        None => {
            Context::with_files(global, &arguments.target).map(|(context, selection)| (context, Some(selection)))?
        }
    };
    let flow_name = match &selection {
        Some(selection) => choose_workflow(selection, &arguments)?,
        None => arguments.target.to_string_lossy().parse().map_err(Failure::Usage)?,
    };
    let intent = read_input(&arguments, &context.config.limits)?;
    let work = async |connection: &Connection| {
        let result = if arguments.dry_run {
            dry_run(connection, selection.as_ref(), flow_name, intent).await?
        } else {
            if let Some(selection) = &selection {
                load_for(connection, selection, &flow_name).await?;
            }
            run_to_the_end(connection, Flow { flow_name, intent, wait_ms: Some(0) }).await?
        };
        Ok(conclude(connection, context.output, &result).await)
    };
    context.connected(work).await
}

/// An argument is a name in the catalog if nothing on disk has it, and it does not look like a path.
pub(super) fn as_name(target: &Path) -> Option<&str> {
    let looks_like_path =
        |text: &str| text.contains('/') || [".ts", ".yaml", ".yml"].iter().any(|end| text.ends_with(end));
    target.to_str().filter(|text| !looks_like_path(text) && !target.exists())
}

fn choose_workflow(selection: &Selection, arguments: &Run) -> Outcome<EntryId> {
    let workflows: Vec<&DiskEntry> =
        selection.named().iter().filter(|entry| entry.kind == EntryKind::Workflow).collect();
    let (names, path) = (workflows.iter().map(|entry| entry.name.as_str()), arguments.target.display());
    let name = match (&arguments.workflow, workflows.as_slice()) {
        (Some(wanted), _) if !selection.is_lone || names.clone().any(|name| name.to_lowercase() == wanted.key()) => {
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
    let Some(file) = &arguments.input_file else {
        return Ok(arguments.input.as_deref().unwrap_or_default().into());
    };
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
    Ok(without_bom(str::from_utf8(&bytes).map_err(|cause| unreadable(&cause))?).replace("\r\n", "\n").into())
}

/// Other entries may be broken, but the one to run never falls back to an older revision.
async fn load_for(connection: &Connection, selection: &Selection, flow_name: &EntryId) -> Outcome<()> {
    let loaded = load(connection, selection, LoadMode::Changed).await?;
    let is_wanted =
        |entry: &DiskEntry| entry.kind == EntryKind::Workflow && entry.name.to_lowercase() == flow_name.key();
    let Some(broken) = loaded.into_iter().find(|loaded| is_wanted(loaded.entry) && loaded.exit() != Exit::Done) else {
        return Ok(());
    };
    let path = broken.entry.path.display();
    if broken.exit() == Exit::Failed {
        return Err(Error::conflict(format!("{path} was not run, since it could not be promoted")).into());
    }
    let mut error = Error::new(ErrorCode::InvalidDefinition, format!("{path} was not run, since it does not compile"));
    error.details.diagnostics = broken.diagnostics;
    Err(Failure::Reported(error, Exit::Invalid))
}

async fn dry_run(
    connection: &Connection,
    selection: Option<&Selection>,
    flow_name: EntryId,
    intent: Text,
) -> Outcome<RunResult> {
    let is_wanted =
        |entry: &&DiskEntry| entry.kind == EntryKind::Workflow && entry.name.to_lowercase() == flow_name.key();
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

/// An interrupt cancels the run. Otherwise it would go on unseen, whenever a server next opened the folder.
async fn run_to_the_end(connection: &Connection, flow: Flow) -> Result<RunResult> {
    let mut result = connection.send(flow).await?;
    while result.run.status == RunStatus::Running {
        let run_id = result.run.run_id;
        result = tokio::select! {
            next = connection.send(GetRun { run_id: run_id.clone(), wait_ms: Some(30_000) }) => next?,
            _ = tokio::signal::ctrl_c() => {
                progress(CAUTION, "Cancelling", &run_id);
                connection.send(CancelRun { run_id, reason: None }).await?
            }
        };
    }
    Ok(result)
}

async fn conclude(connection: &Connection, output: Output, result: &RunResult) -> Exit {
    for effect in result.effects.iter().flatten() {
        progress(FAINT, "Would make", effect);
    }
    let Some(error) = &result.run.last_error else {
        output.verbatim(result, result.run.output.as_deref().unwrap_or_default());
        return Exit::Done;
    };
    aside(explain(error, lookup::sources_of(connection, error).await.as_ref()));
    output.result(result, String::new);
    Exit::Failed
}
