//! Runs that nobody asks for: those of a schedule, a webhook or an event.
//!
//! What a run is started for is used up in the same commit as its first events, so it starts exactly one.

mod cron;
mod signatures;
mod webhooks;

use std::collections::BTreeMap;
use std::time::Duration;

use toolwright_model::effect::Pin;
use toolwright_model::journal::{Cause, RunStart};
use toolwright_model::{Error, ErrorCode, Result, RunId, Scope, Text, json, trigger};
use toolwright_store::{CallRecord, Commit, Verdict};

pub(crate) use self::cron::{fire, next_firing};
pub(crate) use self::signatures::{sign, standard_key};
pub use self::webhooks::Delivery;
use crate::catalog::Compiled;
use crate::fresh;
use crate::notices::News;
use crate::runs::Runs;

/// Adds to the commit that makes `next` live what its triggers need. Those of `live` lapse by themselves.
pub(crate) fn arm(release: &mut Commit, scope: &Scope, live: Option<&Compiled>, next: &Compiled) {
    next.summary.webhooks().for_each(|hook| release.claim_webhook(scope, &next.pin.entry, &hook.webhook));
    cron::schedule_new(release, scope, live, next);
}

/// A trigger of a live workflow, going off.
pub(crate) struct Occasion<'a> {
    scope: &'a Scope,
    live: &'a Pin,
    input: Text,
    variables: BTreeMap<String, Text>,
}

impl<'a> Occasion<'a> {
    pub(crate) fn new<'f>(
        scope: &'a Scope,
        live: &'a Pin,
        input: Text,
        facts: impl IntoIterator<Item = (&'f str, &'f str)>,
    ) -> Self {
        let now = fresh::now().to_string();
        let mut variables = trigger::variables([("time", now)]);
        variables.extend(trigger::variables(facts));
        Self { scope, live, input, variables }
    }

    /// `use_up` gives the commit that does that, for the run that is started or for none. On an error nothing has
    /// happened, and it is worth trying again. What trying again could not cure is left among the workflow's failures.
    pub(crate) async fn start_or_give_up(
        &self,
        runs: &Runs,
        cause: Option<Cause>,
        use_up: impl Fn(Option<&RunId>) -> Commit,
    ) -> Result<()> {
        let started = async {
            if let Some(cause) = &cause {
                runs.check_chain(cause, runs.store.descendants(&cause.root).await?)?;
            }
            let mut start = self.run_start(runs).await?;
            let commit = use_up(Some(&start.run_id));
            start.heritage.cause = cause;
            runs.start_with(self.scope, start, commit, Duration::ZERO).await
        };
        match started.await {
            Err(error) if matches!(error.code, ErrorCode::InvalidRequest | ErrorCode::LimitExceeded) => {
                runs.store.commit(self.give_up(runs, use_up(None), error)).await
            }
            started => started.map(drop),
        }
    }

    async fn run_start(&self, runs: &Runs) -> Result<RunStart> {
        let start = runs.catalog.route(self.scope, self.live).await?.run_start(self.input.clone());
        Ok(RunStart { variables: self.variables.clone(), ..start })
    }

    fn give_up(&self, runs: &Runs, mut commit: Commit, cause: Error) -> Commit {
        let error = Error { message: format!("its trigger started no run: {}", cause.message), ..cause };
        runs.notifier.add(&mut commit, self.scope, || News::failure(None, self.live, &self.variables, &error));
        let input = json::clipped((*self.input).into());
        let record = CallRecord::new(fresh::id("CALL"), self.live.clone(), fresh::now(), input, Err(error));
        commit.record_call(self.scope, &CallRecord { verdict: Verdict::Failed, ..record });
        commit
    }
}
