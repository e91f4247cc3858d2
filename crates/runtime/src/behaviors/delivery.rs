//! Delivers one message: it becomes a run, or else a failure on record, in the commit that takes it from the outbox.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::timeout;
use toolwright_model::bundle::{EntryKind, Summary};
use toolwright_model::call::{CallStart, Handler};
use toolwright_model::effect::Pin;
use toolwright_model::journal::{Heritage, RunStart};
use toolwright_model::{Error, ErrorCode, Result, RunId, json};
use toolwright_store::Commit;
use toolwright_store::instances::Instance;
use toolwright_store::outbox::Parcel;

use super::parking::Parked;
use crate::catalog::LiveIndex;
use crate::fresh;
use crate::runs::Runs;
use crate::triggers::Occasion;

/// Only a message's own code can tell its key, so the next waits until it has asked for that, but no longer than this.
const LONGEST_HEAD_START: Duration = Duration::from_secs(5);

/// In a cluster no queue keeps the order of those that wait for a key, so the next waits until it has got it.
const LONGEST_HEAD_START_AMONG_NODES: Duration = Duration::from_secs(10 * 60);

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

/// The run that each lane has started last, while the next message waits behind it.
#[derive(Default)]
pub(super) struct Followed(Mutex<HashMap<RunId, watch::Sender<Progress>>>);

impl Followed {
    pub(super) fn report(&self, run: &RunId, progress: Progress) {
        if let Some(follower) = self.0.lock().get(run) {
            follower
                .send_if_modified(|known| *known != Progress::Opened && std::mem::replace(known, progress) != progress);
        }
    }
}

/// Returns once the next message to the same entry may start. On an error the message is still in the outbox.
pub(crate) async fn deliver(runs: &Runs, parcel: Parcel) -> Result<()> {
    if runs.is_crowded() {
        return Err(Error::new(ErrorCode::Busy, "messages leave room for calls"));
    }
    let (run, (sender, progress)) = (fresh::id::<RunId>("RUN"), watch::channel(Progress::Started));
    runs.behaviors.followed.0.lock().insert(run.clone(), sender);
    let delivered = deliver_as(runs, parcel, &run, progress).await;
    runs.behaviors.followed.0.lock().remove(&run);
    delivered
}

async fn deliver_as(runs: &Runs, parcel: Parcel, run: &RunId, progress: watch::Receiver<Progress>) -> Result<()> {
    let scope = &parcel.scope;
    let live = runs.catalog.live(scope).await?;
    let found = recipient(&parcel, &live);
    if let (Handler::Event(kind), Ok((pin, Summary::Workflow { .. }))) = (&parcel.handler, &found) {
        let facts = [("type", "event"), ("event", kind), ("id", &parcel.id)];
        let occasion = Occasion::new(scope, pin, json::to_text(&parcel.input).into(), facts);
        return occasion.start_or_give_up(runs, parcel.cause.clone(), |_| commit_taking(&parcel)).await;
    }
    let found = match &parcel.cause {
        Some(cause) => runs.check_chain(cause, runs.store.descendants(&cause.root).await?).and(found),
        None => found,
    };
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
    let view = match runs.start_with(scope, start, commit_taking(&parcel), Duration::ZERO).await {
        Ok(view) => view,
        // Trying again could not help, and would hold up the rest for good.
        Err(error) if error.code == ErrorCode::InvalidRequest => return give_up(runs, parcel, error).await,
        Err(error) => return Err(error),
    };
    if summary.behavior().is_some() && !view.status.has_ended() {
        let patience = if runs.store.is_shared() { LONGEST_HEAD_START_AMONG_NODES } else { LONGEST_HEAD_START };
        tokio::select! {
            biased;
            () = head_start(progress) => {}
            _ = runs.view(scope, run, patience) => {}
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
        Handler::Event(kind) => summary.subscribes_to(kind),
    };
    let found = live.pin(&entry).zip(live.summary(&entry).filter(has_handler));
    found.ok_or_else(|| Error::not_found(format!("`{entry}` no longer has a live handler for it")))
}

fn commit_taking(parcel: &Parcel) -> Commit {
    let mut commit = Commit::default();
    commit.take_parcel(parcel);
    commit
}

async fn give_up(runs: &Runs, parcel: Parcel, cause: Error) -> Result<()> {
    let mut commit = commit_taking(&parcel);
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
