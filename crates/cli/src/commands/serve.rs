//! `serve` and `mcp`: the two commands that stay, and so take up stored runs.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::Path;

use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};
use toolwright_model::identity::{Role, Source};
use toolwright_model::{Error, Result};
use toolwright_runtime::LoadMode;
use toolwright_server::{Connection, Tenure, serve_stdio};

use super::load::load;
use super::watch::Watch;
use crate::arguments::Global;
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{self, CAUTION, GOOD, progress};
use crate::workspace::{self, Located};

pub(super) async fn http(global: &Global, path: Option<&Path>, listen: SocketAddr, watches: bool) -> Outcome {
    let here = watches.then(|| workspace::root_around(Path::new(".")));
    let (context, located) = prepare(global, path.or(here.as_deref()))?;
    if located.is_none() && ["scripts", "workflows"].iter().any(|folder| context.root.join(folder).is_dir()) {
        progress(CAUTION, "Not loading", "the workspace's files: `serve .` does that");
    }
    let told_to_stop = termination()?;
    let served = context.connected_as(Tenure::Serve, Some(listen), async |connection| {
        let keeping_up = load_first(&context, connection, located, LoadMode::Changed, watches).await?;
        let url = connection.open_for_business().await?.unwrap_or_default();
        progress(GOOD, "Serving", format!("{url}, with MCP at {url}/mcp"));
        context.output.result(&json!({"url": url}), String::new);
        tokio::select! {
            never = keeping_up => match never {},
            () = told_to_stop => {}
        }
        progress(GOOD, "Draining", "requests in progress");
        Ok(Exit::Done)
    });
    served.await
}

pub(super) async fn mcp(global: &Global, path: Option<&Path>, role: Role) -> Outcome {
    let (context, located) = prepare(global, path)?;
    let told_to_stop = termination()?;
    let served = context.connected_as(Tenure::Mcp, None, async |connection| {
        let keeping_up = load_first(&context, connection, located, LoadMode::Unattended, true).await?;
        connection.open_for_business().await?;
        let agent = connection.acting_as(role, Source::AgentIde);
        tokio::select! {
            served = serve_stdio(agent, connection.clone(), &context.config.limits) => served?,
            never = keeping_up => match never {},
            () = connection.stand_by() => {}
            () = told_to_stop => {}
        }
        Ok(Exit::Done)
    });
    served.await
}

fn prepare<'a>(global: &'a Global, path: Option<&Path>) -> Outcome<(Context<'a>, Option<Located>)> {
    let located = path.map(workspace::locate).transpose()?;
    let context =
        located.as_ref().map_or_else(|| Context::here(global), |located| Context::at(global, &located.root))?;
    output::diagnostics(&context.diagnostics);
    Ok((context, located))
}

/// Whoever sees `server.json` must find the workspace live. What it gives loads each later change, if it `watches`.
async fn load_first<'a>(
    context: &'a Context<'_>,
    connection: &'a Connection,
    located: Option<Located>,
    mode: LoadMode,
    watches: bool,
) -> Result<impl Future<Output = Infallible>> {
    let mut watch = None;
    match located {
        Some(located) if watches => watch.insert(Watch::new(located)?).load(context, connection, mode).await?,
        Some(located) => drop(load(context, connection, &context.read(&located), mode).await?),
        None => {}
    }
    Ok(async move {
        match watch {
            Some(watch) => watch.keep_up(context, connection).await,
            None => std::future::pending().await,
        }
    })
}

/// Listens from the moment that it is called, so that an early signal drains too.
pub(super) fn termination() -> Result<impl Future<Output = ()>> {
    let listen = |kind| signal(kind).map_err(Error::internal);
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
