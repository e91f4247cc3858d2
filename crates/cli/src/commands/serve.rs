//! `serve` and `mcp`: the two commands that stay, and so take up stored runs.

use std::net::SocketAddr;
use std::path::Path;

use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};
use toolwright_model::identity::{Role, Source};
use toolwright_model::{Error, Result};
use toolwright_runtime::LoadMode;
use toolwright_server::{Connection, Tenure, serve_stdio};

use super::load::load;
use crate::arguments::Global;
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{self, GOOD, progress};
use crate::workspace::Selection;

pub(super) async fn http(global: &Global, path: Option<&Path>, listen: SocketAddr) -> Outcome {
    let (context, selection) = prepare(global, path)?;
    let told_to_stop = termination()?;
    let served = context.connected_as(Tenure::Serve, Some(listen), async |connection| {
        let url = begin(&context, connection, selection, LoadMode::Changed).await?.unwrap_or_default();
        progress(GOOD, "Serving", format!("{url}, with MCP at {url}/mcp"));
        context.output.result(&json!({"url": url}), String::new);
        told_to_stop.await;
        progress(GOOD, "Draining", "requests in progress");
        Ok(Exit::Done)
    });
    served.await
}

pub(super) async fn mcp(global: &Global, path: Option<&Path>, role: Role) -> Outcome {
    let (context, selection) = prepare(global, path)?;
    let told_to_stop = termination()?;
    let served = context.connected_as(Tenure::Mcp, None, async |connection| {
        begin(&context, connection, selection, LoadMode::Unattended).await?;
        let agent = connection.acting_as(role, Source::AgentIde);
        tokio::select! {
            served = serve_stdio(agent, connection.clone(), &context.config.limits) => served?,
            () = connection.stand_by() => {}
            () = told_to_stop => {}
        }
        Ok(Exit::Done)
    });
    served.await
}

fn prepare<'a>(global: &'a Global, path: Option<&Path>) -> Outcome<(Context<'a>, Option<Selection>)> {
    match path {
        Some(path) => Context::with_files(global, path).map(|(context, selection)| (context, Some(selection))),
        None => {
            let context = Context::here(global)?;
            output::diagnostics(&context.diagnostics);
            Ok((context, None))
        }
    }
}

/// Loads first, so that whoever sees `server.json` finds the workspace live.
async fn begin(
    context: &Context<'_>,
    connection: &Connection,
    selection: Option<Selection>,
    mode: LoadMode,
) -> Result<Option<String>> {
    if let Some(selection) = selection {
        load(context, connection, &selection, mode).await?;
    }
    connection.open_for_business().await
}

/// Listens from the moment that it is called, so that an early signal drains too.
fn termination() -> Result<impl Future<Output = ()>> {
    let listen = |kind| signal(kind).map_err(Error::internal);
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
