//! `console`.

use serde_json::json;
use toolwright_runtime::operations::ConsoleLink;
use toolwright_server::{Gateway, Tenure};

use super::serve::termination;
use crate::arguments::Global;
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{CAUTION, GOOD, progress};

/// If nothing serves the data folder, this does, until it is stopped.
pub(super) async fn console(global: &Global, only_prints: bool) -> Outcome {
    let (context, told_to_stop) = (Context::here(global)?.with_stored_project(), termination()?);
    let opened = context.connected_as(Tenure::Console, None, async |connection| {
        let own_url = connection.open_for_business().await?;
        let public_url =
            context.config.server.public_url.clone().filter(|_| global.server.is_none() && own_url.is_none());
        let url = public_url.unwrap_or(connection.url().await);
        let ticket = connection.send(ConsoleLink {}).await?.ticket;
        let link = format!("{}/console/#/sign-in/{ticket}", url.trim_end_matches('/'));
        context.output.verbatim(&json!({"url": link}), &link);
        if !only_prints && let Err(cause) = open::that_detached(&link) {
            progress(CAUTION, "Open", format!("that link yourself, since no browser could be started: {cause}"));
        }
        if own_url.is_some() {
            progress(GOOD, "Serving", "the console, until Ctrl-C");
            told_to_stop.await;
        }
        Ok(Exit::Done)
    });
    opened.await
}
