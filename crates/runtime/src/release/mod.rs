//! Promotion and rollback: the only two ways in which what is live changes.

mod gates;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::identity::Role;
use toolwright_model::{Error, Result, Revision, Severity};
use toolwright_store::{AuditAction, Commit, EntryRow, Release, RevisionState};

use self::gates::Candidate;
pub use self::gates::{Reason, ReasonCode};
use crate::Runtime;
use crate::caller::Caller;
use crate::cases::{CaseResult, Rehearsal};
use crate::catalog::{Compiled, ListedTool};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Promotion {
    pub status: PromotionStatus,
    pub revision: Revision,
    pub reasons: Vec<Reason>,
    pub passed_cases: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_cases: Vec<CaseResult>,
    /// What went live, in full, for clients that never list tools again.
    pub tools: Vec<ListedTool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PromotionStatus {
    Live,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rollback {
    pub live_revision: Revision,
    pub previous_revision: Revision,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    Ordinary,
    /// With an operator's authority, but with no person looking.
    Unattended,
    /// Retires the entry that holds the tool's name, if another does. That is how a script's file is renamed.
    Forced,
}

pub(crate) struct Releaser<'a> {
    pub runtime: &'a Runtime,
    pub caller: &'a Caller,
    /// As it was read. A release fails with `CONFLICT` if there has been another since.
    pub entry: &'a EntryRow,
    pub reason: Option<String>,
    pub manner: Manner,
}

impl Releaser<'_> {
    /// `alongside` is committed if, and only if, the revision ends up live.
    pub(crate) async fn promote(self, revision: &Arc<Compiled>, mut alongside: Commit) -> Result<Promotion> {
        let mut promotion = Promotion::new(PromotionStatus::Refused, revision.pin.revision);
        if self.entry.live_revision == Some(revision.pin.revision) {
            self.runtime.store.commit(alongside).await?;
            return Ok(promotion.went_live(revision));
        }
        let report = Rehearsal::new(self.runtime, &self.caller.scope).test(revision).await?;
        let live = self.runtime.catalog.live(&self.caller.scope).await?;
        let role = self.caller.role;
        let carries_approval = role == Role::Operator && self.manner != Manner::Unattended;
        promotion.reasons = gates::check(&Candidate { revision, report: &report, live: &live, role, carries_approval });
        let unfoldable = self.runtime.runs.behaviors.check_stored_events(&self.caller.scope, revision).await?;
        promotion.reasons.extend(unfoldable.map(|why| Reason::refusal(ReasonCode::StoredEvents, why)));
        if let Some((name, holder)) = gates::holder_of_name(revision, &live).filter(|_| self.manner == Manner::Forced)
            && let Some(holder) = self.runtime.store.entry(&self.caller.scope, &holder).await?
        {
            let reason = Some(format!("`{}` took over {name}", self.entry.id));
            alongside.retire(&self.caller.scope, &holder);
            alongside.audit(
                &self.caller.scope,
                Some(&holder.id),
                &self.caller.audit(AuditAction::Retire, holder.live_revision, reason),
            );
            promotion.reasons.iter_mut().filter(|reason| reason.code == ReasonCode::NameTaken).for_each(|reason| {
                (reason.severity, reason.message) =
                    (Severity::Warning, format!("`{}`, which had {name}, is retired", holder.id));
            });
        }
        promotion.passed_cases = report.passed;
        promotion.failed_cases = report.cases.into_iter().filter(|case| !case.ok).collect();
        if promotion.reasons.iter().any(|reason| reason.severity == Severity::Error) {
            return Ok(promotion);
        }
        self.switch_to(revision, AuditAction::Promote, RevisionState::Retired, alongside).await?;
        Ok(promotion.went_live(revision))
    }

    /// Without a target, goes to the revision that was live before this one, passing over any that was rolled back.
    pub(crate) async fn roll_back(self, target: Option<Revision>, expected: Option<Revision>) -> Result<Rollback> {
        let (scope, id) = (&self.caller.scope, &self.entry.id);
        let current =
            self.entry.live_revision.ok_or_else(|| Error::conflict(format!("`{id}` has no live revision")))?;
        if let Some(expected) = expected.filter(|expected| *expected != current) {
            return Err(Error::conflict(format!("revision {current} of `{id}` is live, not revision {expected}")));
        }
        let target = self.rollback_target(current, target).await?;
        let revision = self.runtime.catalog.revision(scope, self.entry, Some(target)).await?;
        if let Some((name, holder)) = gates::holder_of_name(&revision, &*self.runtime.catalog.live(scope).await?) {
            return Err(Error::conflict(format!("revision {target} has {name}, which now belongs to `{holder}`")));
        }
        self.switch_to(&revision, AuditAction::Rollback, RevisionState::RolledBack, Commit::default()).await?;
        Ok(Rollback { live_revision: target, previous_revision: current })
    }

    async fn rollback_target(&self, current: Revision, wanted: Option<Revision>) -> Result<Revision> {
        let id = &self.entry.id;
        let revisions = self.runtime.store.revisions(&self.caller.scope, id).await?;
        let Some(wanted) = wanted else {
            let retired = revisions.iter().filter(|row| row.state == RevisionState::Retired);
            return retired.max_by_key(|row| row.released_as).map(|row| row.revision).ok_or_else(|| {
                Error::conflict(format!("`{id}` has no earlier live revision to go back to from revision {current}"))
            });
        };
        match revisions.iter().find(|row| row.revision == wanted) {
            None => Err(Error::not_found(format!("`{id}` has no revision {wanted}"))),
            Some(_) if wanted == current => {
                Err(Error::conflict(format!("revision {wanted} of `{id}` is already live")))
            }
            // Otherwise a rollback would be a way around the gates.
            Some(row) if row.released_as.is_none() => {
                Err(Error::conflict(format!("revision {wanted} of `{id}` has never been live"))
                    .with_hint("promote it instead"))
            }
            Some(_) => Ok(wanted),
        }
    }

    async fn switch_to(
        self,
        to: &Compiled,
        action: AuditAction,
        replaced: RevisionState,
        mut commit: Commit,
    ) -> Result<()> {
        let Self { runtime, caller, entry, reason, .. } = self;
        let (revision, live) = (to.pin.revision, runtime.catalog.live(&caller.scope).await?);
        commit.release(
            &caller.scope,
            &Release { entry, revision, tool_names: to.summary.tool_names().collect(), replaced },
        );
        commit.audit(&caller.scope, Some(&entry.id), &caller.audit(action, Some(revision), reason));
        let handover = runtime.runs.behaviors.hand_over(&caller.scope, to, &mut commit).await?;
        runtime.store.commit(commit).await?;
        live.apply_release(to.pin.clone(), to.summary.clone(), entry.release_count + 1);
        handover.finish().await;
        Ok(())
    }
}

impl Promotion {
    pub(crate) fn new(status: PromotionStatus, revision: Revision) -> Self {
        Self {
            status,
            revision,
            reasons: Vec::new(),
            passed_cases: 0,
            failed_cases: Vec::new(),
            tools: Vec::new(),
            hint: None,
        }
    }

    fn went_live(self, revision: &Compiled) -> Self {
        let tools = revision.tools();
        let hint = tools.first().map(|ListedTool { name, .. }| {
            format!("call `{name}` directly or, if your client does not list it yet, through `tool_call`")
        });
        Self { status: PromotionStatus::Live, tools, hint, ..self }
    }
}
