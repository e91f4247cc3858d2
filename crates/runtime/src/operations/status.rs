//! Where an entry's releases stand.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::trigger::Trigger;
use toolwright_model::{CallId, EntryId, Result, Revision, Scope, Timestamp};
use toolwright_store::{
    AuditEntry, CallFilter, EntryRow, Halt, RevisionRow, RevisionState, Trial, TrialKind, Verdict, Withdrawal,
};

use crate::catalog::LiveIndex;
use crate::triggers::next_firing;
use crate::{CallView, ReplayReport, Runtime, fresh};

const RECENT_FAILURES: u32 = 5;
const RECENT_HISTORY: u32 = 20;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EntryStatus {
    pub live_revision: Option<Revision>,
    /// The one compiled last.
    pub latest_revision: Revision,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub canary: Option<CanaryStatus>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shadow: Option<ShadowStatus>,
    /// Present while the live revision is new enough to be rolled back automatically.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watch: Option<Watch>,
    /// Whether new calls and runs are refused.
    pub halted: bool,
    /// Its own, or its scope's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub halt: Option<Halt>,
    /// Those of the live revision.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub triggers: Vec<TriggerStatus>,
    pub revisions: Vec<RevisionStatus>,
    /// Newest first.
    pub recent_failures: Vec<CallView>,
    /// The calls that an operator has made cases of.
    pub pinned_calls: Vec<CallId>,
    /// Its latest compiles and releases, newest first.
    pub history: Vec<AuditEntry>,
}

/// What a list of entries says of each, if it is not simply live.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Standing {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub halted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canary_revision: Option<Revision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadow_revision: Option<Revision>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CanaryStatus {
    pub revision: Revision,
    pub percent: u8,
    /// How many more calls must succeed before it climbs, if it does so by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub climbs_after: Option<u64>,
    #[serde(flatten)]
    pub watch: Watch,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TriggerStatus {
    #[serde(flatten)]
    pub trigger: Trigger,
    /// Of a schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_at: Option<Timestamp>,
    /// Of a webhook: where it is posted to, and whether an operator has set its secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_secret: Option<bool>,
}

/// What has been counted since a revision was released. Refusals are left out.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Watch {
    pub calls: u64,
    pub failures: u64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShadowStatus {
    pub revision: Revision,
    #[serde(flatten)]
    pub report: ReplayReport,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevisionStatus {
    pub revision: Revision,
    pub state: RevisionState,
    /// A workflow's calls are its runs that have ended.
    pub calls: u64,
    /// Bad arguments and deliberate refusals are not failures.
    pub failures: u64,
    pub created_at: Timestamp,
    pub created_by: String,
    /// Present if it has ever been rolled back automatically.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawal: Option<Withdrawal>,
}

impl EntryStatus {
    pub(super) async fn of(runtime: &Runtime, scope: &Scope, entry: &EntryRow) -> Result<Self> {
        let (store, id) = (&runtime.store, &entry.id);
        let failures = CallFilter { verdict: Some(Verdict::Failed), ..CallFilter::latest(id, RECENT_FAILURES) };
        let (recent_failures, _) = runtime.list_calls(scope, &failures).await?;
        // All of one moment, even if the monitor is at work.
        let live = runtime.catalog.live(scope).await?;
        let (entry, trials, revisions) = {
            let _still = live.changing.lock().await;
            (
                runtime.catalog.named(scope, id).await?,
                store.trials(scope, Some(id)).await?,
                store.revisions(scope, id).await?,
            )
        };
        let (trial, diffs) =
            (|kind| trials.iter().find(|trial| trial.kind == kind), store.shadow_diffs(scope, id).await?);
        let (halt, mut triggers) = (live.halt_of(id), Vec::new());
        for trigger in live.summary(id).map(|summary| summary.triggers().to_vec()).unwrap_or_default() {
            triggers.push(TriggerStatus::of(runtime, scope, trigger).await?);
        }
        Ok(Self {
            live_revision: entry.live_revision,
            latest_revision: entry.latest_revision,
            canary: trial(TrialKind::Canary).map(|canary| CanaryStatus {
                revision: canary.revision,
                percent: canary.percent,
                climbs_after: canary.climbs_at.map(|wanted| wanted.saturating_sub(canary.successes)),
                watch: canary.into(),
            }),
            shadow: trial(TrialKind::Shadow).map(|&Trial { revision, successes, failures, skipped, .. }| {
                ShadowStatus { revision, report: ReplayReport { same: successes, different: failures, skipped, diffs } }
            }),
            watch: trial(TrialKind::Probation).map(Watch::from),
            halted: halt.is_some(),
            halt,
            triggers,
            revisions: revisions.into_iter().map(|row| RevisionStatus::of(row, &trials)).collect(),
            recent_failures,
            pinned_calls: store.pinned_calls(scope, id).await?,
            history: store
                .audit(scope, Some(id), None, RECENT_HISTORY)
                .await?
                .into_iter()
                .map(|row| row.what)
                .collect(),
        })
    }
}

impl TriggerStatus {
    async fn of(runtime: &Runtime, scope: &Scope, trigger: Trigger) -> Result<Self> {
        let (mut next_at, mut path, mut has_secret) = Default::default();
        match &trigger {
            Trigger::Cron(cron) => next_at = next_firing(cron, fresh::now()),
            Trigger::Webhook(hook) => {
                path = Some(format!("/hooks/{scope}/{}", hook.webhook));
                has_secret = Some(runtime.store.secret(scope, &hook.secret).await?.is_some());
            }
            Trigger::Event { .. } => {}
        }
        Ok(Self { trigger, next_at, path, has_secret })
    }
}

impl Standing {
    pub(super) fn of(live: &LiveIndex, id: &EntryId) -> Self {
        let [canary_revision, shadow_revision] =
            [TrialKind::Canary, TrialKind::Shadow].map(|kind| live.trial(id, kind).map(|trial| trial.revision));
        Self { halted: live.halt_of(id).is_some(), canary_revision, shadow_revision }
    }
}

impl RevisionStatus {
    fn of(row: RevisionRow, trials: &[Trial]) -> Self {
        let RevisionRow { revision, calls, failures, created_at, created_by, withdrawal, .. } = row;
        let state = match trials.iter().find(|trial| trial.revision == revision).map(|trial| trial.kind) {
            Some(TrialKind::Shadow) => RevisionState::Shadow,
            Some(TrialKind::Canary) => RevisionState::Canary,
            Some(TrialKind::Probation) | None => row.state,
        };
        Self { revision, state, calls, failures, created_at, created_by, withdrawal }
    }
}

impl From<&Trial> for Watch {
    fn from(trial: &Trial) -> Self {
        Self { calls: trial.successes + trial.failures, failures: trial.failures }
    }
}
