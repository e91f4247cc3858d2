//! `tool list`, `tool preview` and `tool call`.

use std::fmt::Write;

use toolwright_model::EntryId;
use toolwright_model::contract::ToolContract;
use toolwright_runtime::operations::{FoundTools, SourceResult, ToolCall, ToolResult, ToolSearch};
use toolwright_server::{Connection, Gateway};

use super::api::read_json;
use super::lookup;
use crate::arguments::Tool;
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{HEADING, Output, aside, explain, indent, plain, pretty, table};

pub(super) async fn tool(context: &Context<'_>, command: Tool) -> Outcome {
    let output = context.output;
    match command {
        Tool::List { query } => {
            let search = ToolSearch { query, limit: Some(u32::MAX) };
            let found = context.connected(async |connection| Ok(connection.send(search).await?)).await?;
            output.result(&found, || list(&found));
        }
        Tool::Preview { name } => {
            context.connected(async |connection| preview(connection, output, &name).await).await?;
        }
        Tool::Call { name, input } => {
            let request = ToolCall { name, input: read_json(input.as_deref())? };
            context.connected(async |connection| call(connection, output, request).await).await?;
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

async fn call(connection: &Connection, output: Output, request: ToolCall) -> Outcome<()> {
    match connection.send(request).await {
        Ok(ToolResult::Unfinished { run }) => {
            output.result(&serde_json::json!({"run": run}), || format!("{} is {}", run.run_id, run.status));
            Ok(())
        }
        Ok(ToolResult::Done(result)) => {
            output.verbatim(&result, &result.output.as_str().map_or_else(|| pretty(&result.output), String::from));
            Ok(())
        }
        Err(error) => {
            aside(explain(&error, lookup::sources_of(connection, &error).await.as_ref()));
            Err(Failure::Reported(error, Exit::Failed))
        }
    }
}

/// The live revision or, for a script that has never been promoted, the latest.
async fn preview(connection: &Connection, output: Output, name: &EntryId) -> Outcome<()> {
    let entry = lookup::find_tool(connection, name).await?;
    let source = entry.source(entry.live_revision).await?;
    let state = if entry.live_revision.is_some() { "live" } else { "draft" };
    output
        .result(&source, || describe(&format!("script {}, revision {} ({state})", entry.id, source.revision), &source));
    Ok(())
}

fn describe(origin: &str, source: &SourceResult) -> String {
    let mut text = String::new();
    let mut section = |heading: &str, body: &str| {
        _ = writeln!(text, "{HEADING}{}{HEADING:#}\n{}", plain(heading), indent(&plain(body), 2));
    };
    match source.tools.first() {
        Some(tool) => section(tool.name.as_str(), &tool.description),
        None => section("Unlisted", "No model sees this script."),
    }
    if let Some(contract) = &source.contract {
        section("Input schema", &pretty(&contract.input_schema));
        section("Output schema", &contract.output_schema.as_ref().map_or("any JSON".into(), pretty));
        section("Grants", "none: it only computes");
        section("Approval", &policy(contract));
    }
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
