//! Delivers one message: it becomes a run, or else a failure on record, in the commit that takes it from the outbox.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;
use toolwright_model::bundle::{EntryKind, Summary};
use toolwright_model::call::{CallStart, Handler};
use toolwright_model::effect::Pin;
use toolwright_model::journal::{Heritage, RunStart};
use toolwright_model::{Error, ErrorCode, Limit, Result, RunId};
use toolwright_store::Commit;
use toolwright_store::instances::Instance;
use toolwright_store::outbox::Parcel;

use super::parking::Parked;
use crate::catalog::LiveIndex;
use crate::fresh;
use crate::runs::Runs;

/// Only a message's own code can tell its key, so the next waits until it has asked for that, but no longer than this.
const LONGEST_HEAD_START: Duration = Duration::from_secs(5);

/// Then it waits this long for it to get the key. So messages wait in the outbox, where a crash cannot reorder them,
/// unless a slow handler would hold up the other keys.
const QUEUED_HEAD_START: Duration = Duration::from_millis(100);

/// Behind this many, a message keeps its whole head start, so that one key's backlog does not fill memory.
const LONGEST_QUEUE: usize = 32;

/// How far a message's run has got with its key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Started,
    Queued { ahead: usize },
    Opened,
}

/// Returns once the next message to the same entry may start. On an error the message is still in the outbox.
pub(super) async fn deliver(
    runs: &Runs,
    parcel: Parcel,
    run: &RunId,
    progress: watch::Receiver<Progress>,
) -> Result<()> {
    let (scope, limits) = (&parcel.scope, &runs.config.limits);
    let (hops, relatives) = match &parcel.cause {
        Some(cause) => (cause.hops as usize, runs.store.descendants(&cause.root).await?),
        None => (0, 0),
    };
    let live = runs.catalog.live(scope).await?;
    let found = limits
        .check(Limit::Hops, hops, "its chain")
        .and_then(|()| limits.check(Limit::StepsPerRun, relatives, "the messages and runs that one run set off"))
        .and_then(|()| recipient(&parcel, &live));
    let (pin, summary) = match found {
        Ok(found) => found,
        Err(error) => return give_up(runs, parcel, error).await,
    };
    live.check_not_halted(&pin.entry)?;
    runs.calls.quotas.admit_call(scope).await?;
    let pin = live.draw_canary(&pin.entry).filter(|_| summary.kind() == EntryKind::Script).unwrap_or(pin);
    let start = RunStart {
        call: Some(CallStart { sender: Some(parcel.sender.clone()), ..CallStart::of(parcel.handler.clone()) }),
        heritage: Heritage { cause: parcel.cause.clone(), ..Heritage::default() },
        ..RunStart::new(run.clone(), pin, summary.grants(), fresh::seed(), parcel.input.to_string().into())
    };
    let mut commit = Commit::default();
    commit.take_parcel(&parcel);
    let view = match runs.start_with(scope, start, commit, Duration::ZERO).await {
        Ok(view) => view,
        // Trying again could not help, and would hold up the rest for good.
        Err(error) if error.code == ErrorCode::InvalidRequest => return give_up(runs, parcel, error).await,
        Err(error) => return Err(error),
    };
    if summary.behavior().is_some() && !view.status.has_ended() {
        tokio::select! {
            biased;
            () = head_start(progress) => {}
            _ = runs.view(scope, run, LONGEST_HEAD_START) => {}
        }
    }
    Ok(())
}

async fn head_start(mut progress: watch::Receiver<Progress>) {
    let has_place = |progress: &Progress| match *progress {
        Progress::Started => false,
        Progress::Queued { ahead } => ahead < LONGEST_QUEUE,
        Progress::Opened => true,
    };
    drop(progress.wait_for(has_place).await);
    drop(timeout(QUEUED_HEAD_START, progress.wait_for(|progress| *progress == Progress::Opened)).await);
}

/// The live revision that handles it.
fn recipient(parcel: &Parcel, live: &LiveIndex) -> Result<(Pin, Summary)> {
    let entry = match &parcel.handler {
        Handler::Tool(Some(name)) => live.tool(name.as_str())?.entry,
        _ => parcel.behavior.entry.clone(),
    };
    let has_handler = |summary: &Summary| match &parcel.handler {
        Handler::Tool(_) => true,
        Handler::Signal { name, .. } => summary.behavior().is_some_and(|behavior| behavior.signals.contains(name)),
        Handler::Event(kind) => summary.behavior().is_some_and(|behavior| behavior.subscriptions.contains(kind)),
    };
    let found = live.pin(&entry).zip(live.summary(&entry).filter(has_handler));
    found.ok_or_else(|| Error::not_found(format!("`{entry}` no longer has a live handler for it")))
}

async fn give_up(runs: &Runs, parcel: Parcel, cause: Error) -> Result<()> {
    let mut commit = Commit::default();
    commit.take_parcel(&parcel);
    let Parcel { scope, sender, behavior, handler, input, .. } = parcel;
    if let Handler::Signal { key, name, token } = &handler {
        commit.cancel_timer(Instance { scope: &scope, entry: &behavior.entry, key }, name, Some(token));
    }
    Parked { pin: behavior, sender: &sender, handler: &handler, input, run_id: None }.record(
        &mut commit,
        &scope,
        cause,
    );
    runs.store.commit(commit).await
}
