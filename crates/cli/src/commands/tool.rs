//! `tool list`, `tool preview` and `tool call`.

use std::fmt::Write;

use toolwright_model::bundle::EntryKind;
use toolwright_model::contract::ToolContract;
use toolwright_model::{EntryId, Error, ErrorCode, ToolName};
use toolwright_runtime::operations::{FoundTools, RunResult, SourceResult, ToolCall, ToolResult, ToolSearch};
use toolwright_server::{Connection, Gateway};

use super::api::read_json;
use super::lookup;
use super::run::conclude;
use crate::arguments::Tool;
use crate::attend::Attendant;
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{HEADING, aside, explain, indent, plain, pretty, table};

pub(super) async fn tool(context: &Context<'_>, command: Tool) -> Outcome {
    let output = context.output;
    match command {
        Tool::List { query } => {
            let search = ToolSearch { query, limit: Some(u32::MAX) };
            let found = context.connected(async |connection| Ok(connection.send(search).await?)).await?;
            output.result(&found, || list(&found));
        }
        Tool::Preview { name } => {
            context.connected(async |connection| preview(context, connection, &name).await).await?;
        }
        Tool::Call { name, input } => {
            let request = ToolCall { name, input: read_json(input.as_deref())?, idempotency_key: None };
            return context.connected(async |connection| call(context, connection, request).await).await;
        }
    }
    Ok(Exit::Done)
}

fn list(found: &FoundTools) -> String {
    if found.tools.is_empty() {
        return "No tools. A script's tool appears once it is promoted.".into();
    }
    let rows = found
        .tools
        .iter()
        .map(|tool| [tool.name.to_string(), format!("{}@{}", tool.entry, tool.revision), tool.description.clone()]);
    table(["TOOL", "FROM", "DESCRIPTION"], rows)
}

async fn call(context: &Context<'_>, connection: &Connection, request: ToolCall) -> Outcome {
    // Dropping the request cancels a workflow's run, which the end of the process alone would leave stored.
    let called = tokio::select! {
        called = connection.send(request) => called,
        _ = tokio::signal::ctrl_c() => Err(Error::new(ErrorCode::RunStopped, "the call was cancelled")),
    };
    match called {
        Ok(ToolResult::Unfinished { run }) => {
            let run = Attendant::new(context, connection, &run)?.carry_on(*run, None).await?;
            Ok(conclude(context, connection, RunResult { run, effects: None }).await)
        }
        Ok(ToolResult::Done(result)) => {
            let text = result.output.as_str().map_or_else(|| pretty(&result.output), String::from);
            context.output.verbatim(&result, &text);
            Ok(Exit::Done)
        }
        Err(error) => {
            aside(explain(&error, lookup::sources_of(connection, &error).await.as_ref()));
            Err(Failure::Reported(error, Exit::Failed))
        }
    }
}

/// The live revision or, for an entry that has never been promoted, the latest.
async fn preview(context: &Context<'_>, connection: &Connection, name: &EntryId) -> Outcome<()> {
    let entry = lookup::find_tool(connection, name).await?;
    let source = entry.source(entry.live_revision).await?;
    if entry.kind == EntryKind::Workflow && source.contract.is_none() {
        let error = Error::not_found(format!("the workflow `{}` is not a tool", entry.id));
        return Err(error.with_hint("a `tool:` key in its file makes it one").into());
    }
    let mut grants = source.grants.in_words();
    grants.extend(grants.is_empty().then(|| "none".into()));
    grants.extend((entry.kind == EntryKind::Workflow).then(|| "A workflow that it calls runs under its own.".into()));
    let state = if entry.live_revision.is_some() { "live" } else { "draft" };
    let origin = format!("{} {}, revision {} ({state})", entry.kind, entry.id, source.revision);
    context.output.result(&source, || describe(name, &origin, &grants.join("\n"), &source));
    Ok(())
}

/// It shows the tool of that name, or else all that the entry has.
fn describe(name: &EntryId, origin: &str, grants: &str, source: &SourceResult) -> String {
    let mut text = String::new();
    let mut section = |heading: &str, body: &str| {
        _ = writeln!(text, "{HEADING}{}{HEADING:#}\n{}", plain(heading), indent(&plain(body), 2));
    };
    let contracts = if source.commands.is_empty() { source.contract.as_slice() } else { &source.commands };
    let named = contracts.iter().find(|contract| contract.name().is_some_and(|own| own.as_str() == name.as_str()));
    for contract in named.map_or(contracts, std::slice::from_ref) {
        match source.tools.iter().find(|tool| Some(&tool.name) == contract.name()) {
            Some(tool) => section(tool.name.as_str(), &tool.description),
            None => section(contract.name().map_or("Unlisted", ToolName::as_str), "No model sees this."),
        }
        section("Input schema", &pretty(&contract.input_schema));
        section("Output schema", &contract.output_schema.as_ref().map_or("any JSON".into(), pretty));
        section("Approval", &policy(contract));
    }
    section("Grants", grants);
    section("Cases", &if source.cases.is_empty() { "none".into() } else { source.cases.join("\n") });
    section("Source", origin);
    source.source_files.iter().for_each(|(file, content)| section(file, content));
    text
}

fn policy(contract: &ToolContract) -> String {
    let needs = |mode| format!("{mode} ({})", if contract.needs_approval(mode) { "needed" } else { "not needed" });
    let mut text = format!("live: {}\nsandbox: {}", needs(contract.approval.live), needs(contract.approval.sandbox));
    if let Some(callers) = &contract.callers {
        _ = write!(text, "\ncallers: {}", callers.iter().map(EntryId::as_str).collect::<Vec<_>>().join(", "));
    }
    text
}
