//! `calls`, `trace`, `pin` and `unpin`.

use std::path::Path;

use serde_json::Value;
use toolwright_model::CallId;
use toolwright_runtime::operations::{CallList, CasePin, CaseUnpin, GetTrace, ListedCalls, PinnedCase};
use toolwright_server::Gateway;

use super::lookup;
use super::run::read_text;
use crate::arguments::{Calls, Pin, Trace};
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{explain, history, plain, reports};

pub(super) async fn calls(context: &Context<'_>, Calls { name, failed, revision, limit, before }: Calls) -> Outcome {
    let describe = |ListedCalls { calls, next_cursor }: &ListedCalls| {
        if calls.is_empty() {
            return if failed { "No failures." } else { "No calls." }.into();
        }
        let more = next_cursor.as_ref().map(|last| format!("\nOlder calls: add `--before {last}`"));
        history::calls(calls) + &more.unwrap_or_default()
    };
    context.show(CallList { name, failed: failed.then_some(true), revision, limit, cursor: before }, describe).await
}

pub(super) async fn trace(context: &Context<'_>, Trace { id, limit, before }: Trace) -> Outcome {
    let shown = context.connected(async |connection| {
        let trace = connection.send(GetTrace { id, limit, before }).await?;
        let ending = match &trace.error {
            Some(error) => explain(error, lookup::sources_of(connection, error).await.as_ref()),
            None => String::new(),
        };
        context.output.result(&trace, || format!("{}\n{ending}", history::trace(&trace)));
        Ok(Exit::Done)
    });
    shown.await
}

pub(super) async fn pin(context: &Context<'_>, Pin { id, output, mocks }: Pin) -> Outcome {
    let output = output.map(parse_output).transpose()?;
    let mocks = mocks.map(|file| read_mocks(context, &file)).transpose()?;
    let describe = |PinnedCase { entry, call_id, live }: &PinnedCase| {
        let result = live.as_ref().map(|case| format!(" On the live revision:\n{}", reports::case(case)));
        format!("Pinned {call_id} to {}.{}", plain(entry), result.unwrap_or_default())
    };
    context.show(CasePin { call_id: id, output, mocks }, describe).await
}

pub(super) async fn unpin(context: &Context<'_>, call_id: CallId) -> Outcome {
    context.show(CaseUnpin { call_id }, |gone| format!("Unpinned {} from {}.", gone.call_id, plain(&gone.entry))).await
}

fn read_mocks(context: &Context<'_>, file: &Path) -> Outcome<Value> {
    Ok(toolwright_compile::mocks_file(&file.display().to_string(), &read_text(file, &context.config.limits)?)?)
}

/// Mistyped JSON must not pass for text: no revision could ever give it, so all would be refused.
fn parse_output(text: String) -> Outcome<Value> {
    match serde_json::from_str(&text) {
        Err(cause) if text.trim_start().starts_with(['{', '[']) => {
            Err(Failure::usage(format!("`--output` is not JSON: {cause}"), "if it is text, write it as a JSON string"))
        }
        parsed => Ok(parsed.unwrap_or(Value::String(text))),
    }
}
