//! Idempotency keys: a request that is sent again gets the run that it started the first time.

use std::time::Duration;

use serde_json::Value;
use toolwright_model::call::Handler;
use toolwright_model::journal::RunStart;
use toolwright_model::{ContentHash, Error, ErrorCode, Result, Scope};
use toolwright_store::Commit;
use toolwright_store::idempotency::KeyUse;

use super::{RunView, Runs};
use crate::fresh;

const LIFETIME_MS: u64 = 24 * 60 * 60 * 1_000;
const LONGEST_KEY: usize = 255;

pub(crate) enum Once {
    Started(Box<RunView>),
    Used(KeyUse),
}

impl Runs {
    /// As [`Self::start`], unless the key has started a run of the same workflow or tool within a day.
    pub(crate) async fn start_once(
        &self,
        scope: &Scope,
        start: RunStart,
        key: &str,
        patience: Duration,
    ) -> Result<RunView> {
        if !(1..=LONGEST_KEY).contains(&key.len()) {
            return Err(Error::invalid_request(format!("an `idempotencyKey` is 1 to {LONGEST_KEY} bytes")));
        }
        let wanted = KeyUse {
            key: ContentHash::of(format!("{} {key}", target_of(&start))),
            input: ContentHash::of(canonical(&start.input)),
            run: start.run_id.clone(),
            expires_at: fresh::now().plus_millis(LIFETIME_MS),
        };
        let earlier = match self.start_unless_used(scope, start, &wanted, patience).await? {
            Once::Started(view) => return Ok(*view),
            Once::Used(earlier) => earlier,
        };
        if earlier.input != wanted.input {
            return Err(Error::conflict(format!("this `idempotencyKey` started {} with other input", earlier.run))
                .with_hint("send the same input to get its result, or use a new key"));
        }
        self.view(scope, &earlier.run, patience).await
    }

    pub(crate) async fn start_unless_used(
        &self,
        scope: &Scope,
        start: RunStart,
        wanted: &KeyUse,
        patience: Duration,
    ) -> Result<Once> {
        let (now, mut commit) = (fresh::now(), Commit::default());
        if let Some(earlier) = self.store.key_use(scope, &wanted.key, now).await? {
            return Ok(Once::Used(earlier));
        }
        commit.use_key(scope, wanted, now);
        match self.start_with(scope, start, commit, patience).await {
            Err(error) if matches!(error.code, ErrorCode::Conflict | ErrorCode::Busy) => {
                self.store.key_use(scope, &wanted.key, now).await?.map(Once::Used).ok_or(error)
            }
            started => started.map(|view| Once::Started(Box::new(view))),
        }
    }
}

fn target_of(start: &RunStart) -> String {
    match start.call.as_ref().map(|call| &call.handler) {
        Some(Handler::Tool(Some(name))) => format!("tool {name}"),
        _ => format!("entry {}", start.flow_name.key()),
    }
}

/// A client need not write an object's keys in the same order twice.
fn canonical(input: &str) -> String {
    let Ok(mut object @ Value::Object(_)) = serde_json::from_str(input) else { return input.into() };
    object.sort_all_objects();
    object.to_string()
}
