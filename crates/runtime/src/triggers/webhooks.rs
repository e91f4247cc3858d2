//! Webhooks: a signed request starts a run, once.

use std::time::Duration;

use serde::Serialize;
use toolwright_model::{ContentHash, Error, ErrorCode, Result, RunId, Scope, Text};
use toolwright_store::idempotency::KeyUse;

use super::Occasion;
use super::signatures::{Request, verify};
use crate::runs::Once;
use crate::{Runtime, fresh};

/// How long a delivery's id is remembered. Stripe, which resends for the longest, does so for 30 days.
const MEMORY_MS: u64 = 31 * 24 * 60 * 60 * 1_000;

/// What the sender is told.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub run_id: RunId,
    /// The run is that of an earlier delivery with the same id.
    pub is_repeat: bool,
}

impl Runtime {
    /// Returns once the run is stored. The sender has no token, so `body` is not awaited unless the webhook exists.
    pub async fn receive<'r>(
        &self,
        scope: &Scope,
        webhook: &str,
        header: impl Fn(&str) -> Option<&'r str> + Sync,
        body: impl Future<Output = Result<Vec<u8>>>,
    ) -> Result<Delivery> {
        let missing = || Error::not_found("no live workflow has that webhook");
        // Asked of the store, since a stranger must not be able to have any scope's index read into memory.
        let entry = self.store.webhook_holder(scope, webhook).await?.ok_or_else(missing)?;
        let body = body.await?;
        self.catch_up().await?;
        let live = self.catalog.live(scope).await?;
        let (pin, summary) = live.pin(&entry).zip(live.summary(&entry)).ok_or_else(missing)?;
        let hook = summary.webhooks().find(|hook| hook.webhook == webhook).ok_or_else(missing)?;
        let secret = self.runs.network.secrets.open(scope, &[hook.secret.clone()].into()).await?.pop();
        let secret = secret.ok_or_else(|| {
            Error::new(ErrorCode::Unavailable, "this webhook's secret has not been set")
                .with_hint("an operator sets it with `toolwright secret set`")
        })?;
        let verified = verify(hook.verify, &secret.value, &Request { header: &header, body: &body }, fresh::now())?;
        let input: Text =
            str::from_utf8(&body).map_err(|_| Error::invalid_request("the body is not UTF-8 text"))?.into();

        let facts = [("type", "webhook"), ("id", &verified.id), ("event", &verified.event)];
        let start = Occasion::new(scope, &pin, input, facts).run_start(&self.runs).await?;
        let wanted = KeyUse {
            key: ContentHash::of(format!("webhook {webhook} {}", verified.id)),
            input: ContentHash::of(&body),
            run: start.run_id.clone(),
            expires_at: fresh::now().plus_millis(MEMORY_MS),
        };
        Ok(match self.runs.start_unless_used(scope, start, &wanted, Duration::ZERO).await? {
            Once::Started(run) => Delivery { run_id: run.run_id, is_repeat: false },
            Once::Used(earlier) => Delivery { run_id: earlier.run, is_repeat: true },
        })
    }
}
