//! The revisions that are being watched, and how each has done since that began.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toolwright_model::{EntryId, Result, Revision, Scope};

use crate::statement::{json_column, sql, to_json};
use crate::{Commit, Store};

/// An entry has at most one trial of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrialKind {
    /// It answers nobody, and each call of the live revision is replayed on it.
    Shadow,
    /// It answers a share of the calls.
    Canary,
    /// It is live, and new.
    Probation,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Trial {
    /// The entry's key.
    pub entry: String,
    pub kind: TrialKind,
    pub revision: Revision,
    /// The revision that it is held against, and that its callers go back to.
    pub baseline: Revision,
    /// A canary's share of the calls.
    pub percent: u8,
    /// The number of `successes` at which a canary takes its next share, if it does so by itself.
    pub climbs_at: Option<u64>,
    /// The codes of the reasons that a person has let it through in spite of.
    #[serde(deserialize_with = "json_column")]
    pub approved: Vec<String>,
    /// A shadow succeeds when it does what the live revision did.
    pub successes: u64,
    pub failures: u64,
    /// The calls that a shadow was not tried on.
    pub skipped: u64,
}

impl Trial {
    pub fn new(entry: &EntryId, kind: TrialKind, revision: Revision, baseline: Revision) -> Self {
        let (percent, climbs_at, approved, successes, failures, skipped) = Default::default();
        Self {
            entry: entry.key(),
            kind,
            revision,
            baseline,
            percent,
            climbs_at,
            approved,
            successes,
            failures,
            skipped,
        }
    }
}

impl Store {
    /// Those of one entry, or else of the whole scope.
    pub async fn trials(&self, scope: &Scope, entry: Option<&EntryId>) -> Result<Vec<Trial>> {
        let (first, last) = entry.map_or((String::new(), char::MAX.into()), |entry| (entry.key(), entry.key()));
        self.all(sql!(
            "SELECT entry, kind, revision, baseline, percent, climbs_at, approved, successes, failures, skipped
             FROM trials WHERE scope = $1 AND entry BETWEEN $2 AND $3",
            scope,
            first,
            last
        ))
        .await
    }

    pub async fn shadow_diffs<T: DeserializeOwned>(&self, scope: &Scope, entry: &EntryId) -> Result<Vec<T>> {
        let query = sql!(
            "SELECT diffs AS body FROM trials WHERE scope = $1 AND entry = $2 AND kind = 'shadow'",
            scope,
            entry.key()
        );
        Ok(self.bodies(query).await?.pop().unwrap_or_default())
    }
}

impl Commit {
    /// Replaces any other trial of its kind or of its revision. One that is under way gets the new terms and keeps its counts.
    pub fn set_trial(&mut self, scope: &Scope, trial: &Trial) {
        let Trial { entry, kind, revision, baseline, percent, climbs_at, approved, .. } = trial;
        self.push(sql!(
            "DELETE FROM trials WHERE scope = $1 AND entry = $2 AND (kind = $3) <> (revision = $4)",
            scope,
            entry,
            kind,
            revision
        ));
        self.push(sql!(
            "INSERT INTO trials (scope, entry, kind, revision, baseline, percent, climbs_at, approved)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
             ON CONFLICT (scope, entry, kind) DO UPDATE SET percent = $6, climbs_at = $7, approved = $8",
            scope,
            entry,
            kind,
            revision,
            baseline,
            percent,
            climbs_at,
            to_json(approved)
        ));
    }

    pub fn end_trial(&mut self, scope: &Scope, trial: &Trial) {
        self.push(sql!(
            "DELETE FROM trials WHERE scope = $1 AND entry = $2 AND kind = $3 AND revision = $4",
            scope,
            trial.entry,
            trial.kind,
            trial.revision
        ));
    }

    /// Adds the counts of `more` to those of the shadow that it names, and replaces its diffs.
    pub fn count_shadowed(&mut self, scope: &Scope, more: &Trial, diffs: &impl Serialize) {
        self.push(sql!(
            "UPDATE trials SET successes = successes + $4, failures = failures + $5, skipped = skipped + $6, diffs = $7
             WHERE scope = $1 AND entry = $2 AND kind = 'shadow' AND revision = $3",
            scope,
            more.entry,
            more.revision,
            more.successes,
            more.failures,
            more.skipped,
            to_json(diffs)
        ));
    }
}
