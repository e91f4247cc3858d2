//! Folding stored events with a revision that is not live: to release it, or to give a draft its copy of an instance.
//!
//! Each revision has states of its own, and releasing one is what makes those count. So a refold changes nothing that
//! a caller can see, and one that was cut short goes on from where it stopped.

use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::time::{sleep, timeout};
use toolwright_model::behavior::{Folded, Folding, Opened};
use toolwright_model::bundle::{Body, EntryKind};
use toolwright_model::effect::Pin;
use toolwright_model::{EntryId, Error, ErrorCode, Result, Revision, Scope};
use toolwright_sandbox::Sandbox;
use toolwright_store::Commit;
use toolwright_store::instances::{Instance, Page, PageSize, Projection, StoredEvent};
use toolwright_store::peers::{Access, Lock};

use super::Behaviors;
use super::turns::Stop;
use crate::catalog::Compiled;

const BATCH: PageSize = PageSize { rows: 1_000, bytes: 1 << 20 };

/// How many states one commit drops, so that it does not hold up the others.
const DROP_BATCH: usize = 2_000;

/// How long a release keeps new commands waiting for the running ones.
const DRAIN_PATIENCE: Duration = Duration::from_secs(20);

const BUSY_PAUSE: Duration = Duration::from_millis(20);

/// While it lasts no handler runs, and the next revision's states are complete.
pub(crate) struct Handover<'a> {
    behaviors: &'a Behaviors,
    scope: &'a Scope,
    to: &'a Pin,
    held: Option<((Stop, Lock), Refolding)>,
}

/// In this process, and among nodes.
type Refolding = (OwnedMutexGuard<()>, Lock);

impl Behaviors {
    /// Why the revision cannot take over its entry's events, if it cannot. Commands go on meanwhile.
    pub(crate) async fn check_stored_events(&self, scope: &Scope, revision: &Compiled) -> Result<Option<String>> {
        if revision.summary.kind() != EntryKind::Script {
            return Ok(None);
        }
        if revision.pin.revision == Revision::INLINE {
            return self.catch_up(scope, revision).await;
        }
        let _refolding = self.begin_refolding(scope, &revision.pin.entry).await?;
        self.drop_stale_states(scope, &revision.pin).await?;
        self.catch_up(scope, revision).await
    }

    /// Makes ready for `release`, the commit that makes `to` live. Call [`Handover::finish`] once that has been applied.
    pub(crate) async fn hand_over<'a>(
        &'a self,
        scope: &'a Scope,
        to: &'a Compiled,
        release: &mut Commit,
    ) -> Result<Handover<'a>> {
        let (Pin { entry, revision }, mut handover) =
            (&to.pin, Handover { behaviors: self, scope, to: &to.pin, held: None });
        if to.summary.kind() != EntryKind::Script {
            return Ok(handover);
        }
        let catch_up = async || match self.catch_up(scope, to).await? {
            Some(why) => Err(Error::conflict(format!("STORED_EVENTS: {why}"))),
            None => Ok(()),
        };
        let turnstile = self.turnstiles.of(scope, entry);
        let refolding = self.begin_refolding(scope, entry).await?;
        catch_up().await?;
        let drain = async {
            let stop = (turnstile.stop().await, self.lock_handlers(scope, entry, Access::Exclusive).await?);
            loop {
                match self.store.key_holders(scope, entry).await?.as_slice() {
                    [] => return Ok(stop),
                    holders => self.wait_for_holders(scope, holders).await,
                }
            }
        };
        let stop = timeout(DRAIN_PATIENCE, drain).await.unwrap_or_else(|_| {
            let message =
                format!("revision {revision} was not released, since a handler of `{entry}` is still running");
            Err(Error::new(ErrorCode::Busy, message).with_hint("try again once it has finished, or cancel its run"))
        })?;
        handover.held = Some((stop, refolding));
        catch_up().await?;
        if self.store.is_shared() {
            release.require_folded(scope, &to.pin);
        }
        if let Some(read_model) = to.summary.behavior().and_then(|behavior| behavior.read_model.as_ref()) {
            release.claim_read_model(scope, entry, &read_model.id);
        }
        Ok(handover)
    }

    async fn begin_refolding(&self, scope: &Scope, entry: &EntryId) -> Result<Refolding> {
        let here = self.turnstiles.of(scope, entry).refolding.clone().lock_owned().await;
        Ok((here, self.store.lock(&["refolding", scope.as_str(), &entry.key()], Access::Exclusive).await?))
    }

    /// What a draft makes of an instance's events.
    pub(super) async fn copy(&self, instance: Instance<'_>, draft: &Pin) -> Result<Opened> {
        self.fold_afresh(instance, &*self.catalog.load(instance.scope, draft).await?).await
    }

    async fn fold_afresh(&self, instance: Instance<'_>, draft: &Compiled) -> Result<Opened> {
        let (mut state, mut version, mut size) = (None, 0, BATCH);
        loop {
            let Page { rows, has_more } = self.store.instance_events(instance, version, size).await?;
            let Some(reached) = rows.last().map(|row| row.version) else { break };
            let events = rows.into_iter().map(|row| row.event).collect();
            let batch = [Folding { key: instance.key.into(), state: state.clone(), events }];
            match fold(&self.sandbox, instance.scope, draft, &batch).await {
                Err(error) if shrinks(&mut size, &error) => continue,
                folded => (state, version) = (folded?.pop().map(|folded| folded.state), reached),
            }
            if !has_more {
                break;
            }
        }
        Ok(Opened::Held { state, version })
    }

    /// Brings a revision's states up to the events that there were when it reached each. Gives why not, if it cannot.
    ///
    /// Files that are only planned for keep no states, so an instance that spans two pages is folded apart.
    async fn catch_up(&self, scope: &Scope, to: &Compiled) -> Result<Option<String>> {
        let Pin { entry, revision } = &to.pin;
        let is_planned = *revision == Revision::INLINE;
        let subject = if is_planned { "the new revision".into() } else { format!("revision {revision}") };
        if to.summary.behavior().is_none() {
            let why = format!("`{entry}` has stored events, and {subject} is not a behaviour; give it another id");
            return Ok(self.store.has_instances(scope, entry).await?.then_some(why));
        }
        let (mut from, mut size) = (String::new(), BATCH);
        loop {
            let Page { rows, has_more } = self.store.unfolded_events(scope, &to.pin, &from, size).await?;
            let (batch, versions) = by_instance(rows);
            let Some(last) = batch.last() else { return Ok(None) };
            let folded = match fold(&self.sandbox, scope, to, &batch).await {
                Ok(_) if is_planned => {
                    self.fold_afresh(Instance { scope, entry, key: &last.key }, to).await.map(|_| Vec::new())
                }
                folded => folded,
            };
            let folded = match folded {
                Ok(folded) => folded,
                Err(error) if shrinks(&mut size, &error) => continue,
                Err(error) if is_ours(&error) => return Err(error),
                Err(error) => {
                    return Ok(Some(format!(
                        "{subject} of `{entry}` cannot fold the stored events: {}. Events are never \
                         rewritten, so `events` and `apply` must go on taking the old ones",
                        error.message.trim_end_matches('.')
                    )));
                }
            };
            let mut commit = Commit::default();
            for ((folding, version), Folded { state, read_model }) in batch.iter().zip(versions).zip(&folded) {
                let instance = Instance { scope, entry, key: &folding.key };
                commit.set_projection(instance, &Projection { revision: *revision, version, state, read_model });
            }
            self.store.commit(commit).await?;
            if !has_more {
                return Ok(None);
            }
            from = if is_planned { format!("{}\u{1}", last.key) } else { last.key.clone() };
        }
    }

    /// All but those of the live revision and of `kept`. The caller must hold `refolding`.
    async fn drop_stale_states(&self, scope: &Scope, kept: &Pin) -> Result<()> {
        while let Some(stale) = self.store.stale_revision(scope, kept).await? {
            let mut commit = Commit::default();
            commit.drop_projections(scope, &kept.entry, stale, DROP_BATCH);
            self.store.commit(commit).await?;
        }
        Ok(())
    }
}

impl Handover<'_> {
    /// Lets commands run again, and then drops the states of the revision that was live.
    pub(crate) async fn finish(self) {
        let Some((stop, _refolding)) = self.held else { return };
        drop(stop);
        if let Err(error) = self.behaviors.drop_stale_states(self.scope, self.to).await {
            tracing::warn!("the old states of `{}` are left for its next release to drop: {error}", self.to.entry);
        }
    }
}

/// One result for each of `batch`. It waits out a full pool.
pub(super) async fn fold(
    sandbox: &Sandbox,
    scope: &Scope,
    revision: &Compiled,
    batch: &[Folding],
) -> Result<Vec<Folded>> {
    let Body::Script(program) = &revision.bundle.body else {
        return Err(Error::internal(format!("`{}` is not a script", revision.pin.entry)));
    };
    loop {
        match sandbox.fold(scope, program, batch).await {
            Err(error) if error.code == ErrorCode::Busy => sleep(BUSY_PAUSE).await,
            Ok(folded) if folded.len() != batch.len() => {
                return Err(Error::new(
                    ErrorCode::ToolExecutionFailed,
                    "the fold did not give one state for each instance",
                ));
            }
            result => return result,
        }
    }
}

/// With the version that each instance reaches.
fn by_instance(rows: Vec<StoredEvent>) -> (Vec<Folding>, Vec<u64>) {
    let mut batch: Vec<(Folding, u64)> = Vec::new();
    for StoredEvent { key, version, event, state } in rows {
        match batch.last_mut() {
            Some((folding, reached)) if folding.key == key => {
                folding.events.push(event);
                *reached = version;
            }
            _ => batch.push((Folding { key, state, events: vec![event] }, version)),
        }
    }
    batch.into_iter().unzip()
}

/// The limits of a call apply to a batch, so one that passes them is tried again in smaller parts.
fn shrinks(size: &mut PageSize, error: &Error) -> bool {
    let shrinks = error.code == ErrorCode::LimitExceeded && size.rows > 1;
    if shrinks {
        size.rows = size.rows.div_ceil(10);
    }
    shrinks
}

/// Whether it says nothing about the revision.
fn is_ours(error: &Error) -> bool {
    matches!(error.code, ErrorCode::Unavailable | ErrorCode::WorkerLost | ErrorCode::Internal)
}
