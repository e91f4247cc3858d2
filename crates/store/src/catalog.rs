//! Entries, their revisions, and which of those are live.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::bundle::{BUNDLE_FORMAT, Bundle, EntryKind, SourceFiles, Summary};
use toolwright_model::effect::Pin;
use toolwright_model::{CallId, ContentHash, EntryId, Result, Revision, Scope, Timestamp, ToolName};

use crate::peers::Change;
use crate::statement::{json_column, sql, to_json};
use crate::{Commit, Store};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct EntryRow {
    pub id: EntryId,
    pub kind: EntryKind,
    pub revision_count: u32,
    /// The one compiled last.
    pub latest_revision: Revision,
    pub live_revision: Option<Revision>,
    /// Counts all that a release depends on: each change of its live revision, its trials and its pinned cases.
    pub release_count: u32,
    /// Present from its retirement until its next revision or release.
    pub retired_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct RevisionRow {
    pub revision: Revision,
    pub source_hash: ContentHash,
    pub state: RevisionState,
    /// The entry's `release_count` when this revision last went live.
    pub released_as: Option<u32>,
    pub created_at: Timestamp,
    pub created_by: String,
    /// When it last arrived from a workspace's files.
    pub pushed_at: Option<Timestamp>,
    pub calls: u64,
    pub failures: u64,
    /// Of its calls as the live revision or a canary.
    pub served_successes: u64,
    pub served_failures: u64,
    #[serde(deserialize_with = "json_column")]
    pub withdrawal: Option<Withdrawal>,
}

/// Why a revision was rolled back automatically.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Withdrawal {
    pub at: Timestamp,
    pub reason: String,
    /// The latest, for `trace` and `case_pin`.
    pub failed_calls: Vec<CallId>,
}

/// | From         | On                      | To           |
/// | ------------ | ----------------------- | ------------ |
/// | any other    | its promotion           | `Live`       |
/// | `Live`       | another's promotion     | `Retired`    |
/// | `Live`       | a rollback              | `RolledBack` |
/// | once `Live`  | a rollback to it        | `Live`       |
/// | a canary     | a rollback              | `RolledBack` |
///
/// `Shadow` and `Canary` are never stored. They are how a revision is shown while it has such a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RevisionState {
    Draft,
    Shadow,
    Canary,
    Live,
    Retired,
    RolledBack,
}

#[derive(Deserialize)]
pub struct LiveRow {
    pub id: EntryId,
    pub revision: Revision,
    #[serde(deserialize_with = "json_column")]
    pub summary: Summary,
}

pub struct NewRevision<'a> {
    pub id: &'a EntryId,
    /// One more than the entry had when it was read. The commit is conditional on that.
    pub revision: Revision,
    pub source_hash: &'a ContentHash,
    pub sources: &'a SourceFiles,
    pub summary: &'a Summary,
    pub bundle: &'a Bundle,
    pub created_at: Timestamp,
    pub created_by: &'a str,
}

pub struct Release<'a> {
    /// As it was read. The commit is conditional on there having been no release since.
    pub entry: &'a EntryRow,
    pub revision: Revision,
    pub tool_names: Vec<&'a ToolName>,
    /// What the revision that was live becomes.
    pub replaced: RevisionState,
}

impl Store {
    pub async fn entry(&self, scope: &Scope, id: &EntryId) -> Result<Option<EntryRow>> {
        self.first(sql!("SELECT * FROM entries WHERE scope = $1 AND key = $2", scope, id.key())).await
    }

    pub async fn entries(&self, scope: &Scope, kind: EntryKind) -> Result<Vec<EntryRow>> {
        self.all(sql!("SELECT * FROM entries WHERE scope = $1 AND kind = $2 ORDER BY key", scope, kind)).await
    }

    pub async fn live_entries(&self, scope: &Scope) -> Result<Vec<LiveRow>> {
        self.all(sql!(
            "SELECT e.id, b.revision, b.summary FROM entries e
             JOIN bundles b ON b.scope = e.scope AND b.entry = e.key AND b.revision = e.live_revision
             WHERE e.scope = $1",
            scope
        ))
        .await
    }

    pub async fn live_entry(&self, scope: &Scope, id: &EntryId) -> Result<Option<LiveRow>> {
        self.first(sql!(
            "SELECT e.id, b.revision, b.summary FROM entries e
             JOIN bundles b ON b.scope = e.scope AND b.entry = e.key AND b.revision = e.live_revision
             WHERE e.scope = $1 AND e.key = $2",
            scope,
            id.key()
        ))
        .await
    }

    /// The entry whose live revision has this webhook.
    pub async fn webhook_holder(&self, scope: &Scope, webhook: &str) -> Result<Option<EntryId>> {
        let query =
            sql!("SELECT entry AS value FROM tool_names WHERE scope = $1 AND name = 'webhook ' || $2", scope, webhook);
        Ok(self.values(query).await?.pop())
    }

    /// The revision of each workflow that was compiled last, unless it is the live one.
    pub async fn drafted_workflows(&self, scope: &Scope) -> Result<Vec<LiveRow>> {
        self.all(sql!(
            "SELECT e.id, b.revision, b.summary FROM entries e
             JOIN bundles b ON b.scope = e.scope AND b.entry = e.key AND b.revision = e.latest_revision
             WHERE e.scope = $1 AND e.kind = 'workflow' AND e.latest_revision <> COALESCE(e.live_revision, 0)",
            scope
        ))
        .await
    }

    pub async fn revisions(&self, scope: &Scope, id: &EntryId) -> Result<Vec<RevisionRow>> {
        self.all(sql!("SELECT * FROM revisions WHERE scope = $1 AND entry = $2 ORDER BY revision", scope, id.key()))
            .await
    }

    pub async fn revision(&self, scope: &Scope, id: &EntryId, revision: Revision) -> Result<Option<RevisionRow>> {
        self.first(sql!(
            "SELECT * FROM revisions WHERE scope = $1 AND entry = $2 AND revision = $3",
            scope,
            id.key(),
            revision
        ))
        .await
    }

    pub async fn revision_with(&self, scope: &Scope, id: &EntryId, hash: &ContentHash) -> Result<Option<RevisionRow>> {
        self.first(sql!(
            "SELECT * FROM revisions WHERE scope = $1 AND entry = $2 AND source_hash = $3",
            scope,
            id.key(),
            hash
        ))
        .await
    }

    pub async fn bundle(&self, scope: &Scope, id: &EntryId, revision: Revision) -> Result<Option<(Summary, Bundle)>> {
        #[derive(Deserialize)]
        struct Row {
            #[serde(deserialize_with = "json_column")]
            summary: Summary,
            #[serde(deserialize_with = "json_column")]
            bundle: Bundle,
        }
        let query = sql!(
            "SELECT summary, bundle FROM bundles WHERE scope = $1 AND entry = $2 AND revision = $3",
            scope,
            id.key(),
            revision
        );
        Ok(self.first::<Row>(query).await?.map(|row| (row.summary, row.bundle)))
    }

    pub async fn sources(&self, scope: &Scope, id: &EntryId, revision: Revision) -> Result<Option<SourceFiles>> {
        let query = sql!(
            "SELECT sources AS body FROM bundles WHERE scope = $1 AND entry = $2 AND revision = $3",
            scope,
            id.key(),
            revision
        );
        Ok(self.bodies(query).await?.pop())
    }

    /// The hash of what was last promoted from each place on disk.
    pub async fn loaded_files(&self, scope: &Scope) -> Result<HashMap<String, ContentHash>> {
        #[derive(Deserialize)]
        struct Row {
            place: String,
            source_hash: ContentHash,
        }
        let rows = self.all::<Row>(sql!("SELECT place, source_hash FROM loaded_files WHERE scope = $1", scope)).await?;
        Ok(rows.into_iter().map(|row| (row.place, row.source_hash)).collect())
    }
}

impl Commit {
    /// Creates the entry too, with its first revision.
    pub fn add_revision(&mut self, scope: &Scope, new: &NewRevision<'_>) {
        let NewRevision { id, revision, .. } = *new;
        self.note_change(Change::Entry(scope.clone(), id.clone()));
        self.require(
            sql!(
                "INSERT INTO entries (scope, key, id, kind, revision_count, latest_revision, release_count)
                 VALUES ($1, $2, $3, $4, $5, $5, 0)
                 ON CONFLICT (scope, key) DO UPDATE SET revision_count = $5, latest_revision = $5, retired_at = NULL
                 WHERE entries.revision_count = $5 - 1",
                scope,
                id.key(),
                id,
                new.summary.kind(),
                revision
            ),
            format!("`{id}` got another revision at the same moment"),
        );
        self.push(sql!(
            "INSERT INTO revisions (scope, entry, revision, source_hash, state, created_at, created_by)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
            scope,
            id.key(),
            revision,
            new.source_hash,
            RevisionState::Draft,
            new.created_at,
            new.created_by
        ));
        self.push(sql!(
            "INSERT INTO bundles (scope, entry, revision, format, summary, bundle, sources)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
            scope,
            id.key(),
            revision,
            BUNDLE_FORMAT,
            to_json(new.summary),
            to_json(new.bundle),
            to_json(new.sources)
        ));
    }

    pub fn set_latest_revision(&mut self, scope: &Scope, id: &EntryId, revision: Revision) {
        self.push(sql!(
            "UPDATE entries SET latest_revision = $3 WHERE scope = $1 AND key = $2",
            scope,
            id.key(),
            revision
        ));
    }

    pub fn mark_pushed(&mut self, scope: &Scope, id: &EntryId, revision: Revision, at: Timestamp) {
        self.push(sql!(
            "UPDATE revisions SET pushed_at = $4 WHERE scope = $1 AND entry = $2 AND revision = $3",
            scope,
            id.key(),
            revision,
            at
        ));
    }

    pub fn mark_loaded(&mut self, scope: &Scope, place: &str, hash: &ContentHash) {
        self.push(sql!(
            "INSERT INTO loaded_files (scope, place, source_hash) VALUES ($1, $2, $3)
             ON CONFLICT (scope, place) DO UPDATE SET source_hash = $3",
            scope,
            place,
            hash
        ));
    }

    /// Leaves an entry with no live revision. The commit is conditional on there having been no release since it was read.
    pub fn retire(&mut self, scope: &Scope, entry: &EntryRow, at: Timestamp) {
        self.replace_live(scope, entry, None, RevisionState::Retired);
        self.push(sql!("UPDATE entries SET retired_at = $3 WHERE scope = $1 AND key = $2", scope, entry.id.key(), at));
    }

    /// Makes the commit conditional on there having been no release since `entry` was read, and counts it as one.
    pub fn count_release(&mut self, scope: &Scope, entry: &EntryRow) {
        self.require(
            sql!(
                "UPDATE entries SET release_count = $3 + 1 WHERE scope = $1 AND key = $2 AND release_count = $3",
                scope,
                entry.id.key(),
                entry.release_count
            ),
            format!("`{}` was promoted or rolled back while this release was being checked", entry.id),
        );
    }

    /// One that was withdrawn before keeps that reason, unless it is given another.
    pub fn mark_rolled_back(&mut self, scope: &Scope, pin: &Pin, withdrawal: Option<&Withdrawal>) {
        self.push(sql!(
            "UPDATE revisions SET state = $4, withdrawal = COALESCE($5, withdrawal)
             WHERE scope = $1 AND entry = $2 AND revision = $3",
            scope,
            pin.entry.key(),
            pin.revision,
            RevisionState::RolledBack,
            withdrawal.map(to_json)
        ));
    }

    /// Makes a revision the live one.
    pub fn release(&mut self, scope: &Scope, release: &Release<'_>) {
        let Release { entry, revision, .. } = *release;
        let key = entry.id.key();
        self.replace_live(scope, entry, Some(revision), release.replaced);
        self.push(sql!(
            "UPDATE revisions SET state = $4, released_as = $5 WHERE scope = $1 AND entry = $2 AND revision = $3",
            scope,
            key,
            revision,
            RevisionState::Live,
            entry.release_count + 1
        ));
        for name in &release.tool_names {
            self.require(
                sql!(
                    "INSERT INTO tool_names (scope, name, entry) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                    scope,
                    name,
                    key
                ),
                format!("another entry took the tool name `{name}` while this release was being checked"),
            );
        }
    }

    /// Call it after [`Self::release`]. It is held among the names of tools, none of which has a space.
    pub fn claim_webhook(&mut self, scope: &Scope, entry: &EntryId, webhook: &str) {
        self.require(
            sql!(
                "INSERT INTO tool_names (scope, name, entry) VALUES ($1, 'webhook ' || $2, $3) ON CONFLICT DO NOTHING",
                scope,
                webhook,
                entry.key()
            ),
            format!("another entry took the webhook `{webhook}` while this release was being checked"),
        );
    }

    fn replace_live(&mut self, scope: &Scope, entry: &EntryRow, revision: Option<Revision>, replaced: RevisionState) {
        let key = entry.id.key();
        self.count_release(scope, entry);
        self.push(sql!(
            "UPDATE entries SET live_revision = $3, retired_at = NULL WHERE scope = $1 AND key = $2",
            scope,
            key,
            revision
        ));
        self.push(sql!(
            "UPDATE revisions SET state = $4 WHERE scope = $1 AND entry = $2 AND revision = $3",
            scope,
            key,
            entry.live_revision,
            replaced
        ));
        self.push(sql!("DELETE FROM tool_names WHERE scope = $1 AND entry = $2", scope, key));
        self.push(sql!("DELETE FROM trials WHERE scope = $1 AND entry = $2", scope, key));
        self.lapse_proposals(scope, &entry.id);
    }
}
