//! Schedules. Each has one item in the outbox, due at its next time, which the commit that fires it moves on.
//!
//! So however long nothing was serving, the schedule is due once.

use serde::{Deserialize, Serialize};
use toolwright_model::bundle::Summary;
use toolwright_model::schedule::{self, Schedule};
use toolwright_model::trigger::{Cron, Trigger};
use toolwright_model::{ContentHash, EntryId, Result, RunId, Scope, Timestamp};
use toolwright_store::Commit;
use toolwright_store::outbox::Lane;

use super::Occasion;
use crate::catalog::Compiled;
use crate::fresh;
use crate::runs::Runs;

/// As it is stored.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Firing {
    id: String,
    scope: Scope,
    entry: EntryId,
    last_run: Option<RunId>,
}

pub(crate) async fn fire(runs: &Runs, firing: Firing, due_at: Timestamp) -> Result<()> {
    let (Firing { id, scope, entry, last_run }, live) = (&firing, runs.catalog.live(&firing.scope).await?);
    // The release that scheduled it may not show yet.
    let (pin, summary) = {
        let _still = live.changing.lock().await;
        live.pin(entry).zip(live.summary(entry)).unzip()
    };
    let cron = summary.iter().flat_map(|live| schedules(scope, entry, live)).find(|(other, _)| other == id);
    let move_on = |run: Option<&RunId>| {
        let (mut commit, last_run) = (Commit::default(), run.or(last_run.as_ref()).cloned());
        commit.take(id, due_at);
        if let Some((_, cron)) = &cron {
            Firing { last_run, ..firing.clone() }.send(&mut commit, cron, due_at);
        }
        commit
    };
    let Some(((_, cron), pin)) = cron.as_ref().zip(pin) else { return runs.store.commit(move_on(None)).await };
    live.check_not_halted(entry)?;
    if let Some(last) = last_run
        && runs.store.run_status(last).await?.is_some_and(|status| !status.has_ended())
    {
        return runs.store.commit(move_on(None)).await;
    }
    let occasion = Occasion::new(scope, &pin, cron.input.clone(), [("type", "cron"), ("time", &due_at.to_string())]);
    occasion.start_or_give_up(runs, None, move_on).await
}

pub(crate) fn next_firing(cron: &Cron, after: Timestamp) -> Option<Timestamp> {
    Schedule::new(&cron.cron, schedule::zone(&cron.timezone).ok()?).ok()?.next_after(after)
}

/// A schedule that both revisions have keeps its next time and its last run.
pub(super) fn schedule_new(release: &mut Commit, scope: &Scope, live: Option<&Compiled>, next: &Compiled) {
    let entry = &next.pin.entry;
    let kept: Vec<String> =
        live.iter().flat_map(|live| schedules(scope, entry, &live.summary)).map(|(id, _)| id).collect();
    for (id, cron) in schedules(scope, entry, &next.summary).filter(|(id, _)| !kept.contains(id)) {
        Firing { id, scope: scope.clone(), entry: entry.clone(), last_run: None }.send(release, cron, fresh::now());
    }
}

/// Each with the id of its firing, which a change of its input leaves as it is.
fn schedules<'s>(scope: &Scope, entry: &EntryId, summary: &'s Summary) -> impl Iterator<Item = (String, &'s Cron)> {
    let (mut seen, owner) = (Vec::new(), format!("{scope} {}", entry.key()));
    summary.triggers().iter().filter_map(move |trigger| {
        let Trigger::Cron(cron) = trigger else { return None };
        let times = (&cron.cron, &cron.timezone);
        let twins = seen.iter().filter(|other| **other == times).count();
        seen.push(times);
        let hash = ContentHash::of(format!("{owner}\n{}\n{}\n{twins}", cron.cron, cron.timezone));
        Some((format!("CRON-{}", hash.as_str()), cron))
    })
}

impl Firing {
    /// For its first time from now that is after `last`, even if the clock has been set back.
    fn send(&self, commit: &mut Commit, cron: &Cron, last: Timestamp) {
        if let Some(due_at) = next_firing(cron, last.max(fresh::now())) {
            commit.send(&Lane::of_firings(&self.scope, &self.entry), &self.id, self, due_at);
        }
    }
}
