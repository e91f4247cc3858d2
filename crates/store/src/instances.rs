//! The instances of behaviours: their events, what each revision makes of those, and who holds their keys.

use serde::Deserialize;
use serde_json::Value;
use toolwright_model::behavior::BehaviorEvent;
use toolwright_model::effect::Pin;
use toolwright_model::{EntryId, Result, Revision, RunId, Scope, Timestamp};

use crate::statement::{Statement, from_json, sql, to_json};
use crate::{Commit, Store};

#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub scope: &'a Scope,
    pub entry: &'a EntryId,
    pub key: &'a str,
}

/// All that a handler must know before it begins, as of one moment.
#[derive(Default)]
pub struct Standing {
    pub live_revision: Option<Revision>,
    pub version: u64,
    /// The live revision's. Absent for an instance that has no events.
    pub state: Option<Value>,
    /// The unfinished run that has a stored hold on the key.
    pub holder: Option<RunId>,
    /// The token of the timer that was asked about.
    pub timer: Option<String>,
}

/// What a revision makes of an instance's first `version` events.
pub struct Projection<'a> {
    pub revision: Revision,
    pub version: u64,
    pub state: &'a Value,
    pub read_model: &'a Value,
}

/// The most that one read may give. It gives one row even if that is larger.
#[derive(Clone, Copy)]
pub struct PageSize {
    pub rows: usize,
    pub bytes: usize,
}

pub struct Page<T> {
    pub rows: Vec<T>,
    pub has_more: bool,
}

pub struct StoredEvent {
    pub key: String,
    pub version: u64,
    pub event: BehaviorEvent,
    /// The state that it applies to, if that is stored.
    pub state: Option<Value>,
}

#[derive(Deserialize)]
struct EventRow {
    key: String,
    version: u64,
    body: Option<String>,
    state: Option<String>,
}

impl Store {
    pub async fn standing(&self, instance: Instance<'_>, timer: Option<&str>) -> Result<Standing> {
        #[derive(Deserialize)]
        struct Row {
            live_revision: Option<Revision>,
            version: u64,
            state: Option<String>,
            holder: Option<RunId>,
            timer: Option<String>,
        }
        let Some(Row { live_revision, version, state, holder, timer }) =
            self.first(select_standing(instance, timer)).await?
        else {
            return Ok(Standing::default());
        };
        Ok(Standing { live_revision, version, state: state.as_deref().map(from_json).transpose()?, holder, timer })
    }

    /// Whether this is the live revision, and the instance has this many events.
    pub async fn is_at(&self, instance: Instance<'_>, revision: Revision, version: u64) -> Result<bool> {
        let query = sql!(
            "SELECT 1 AS found FROM entries WHERE scope = $1 AND key = $2 AND live_revision = $4
             AND $5 = COALESCE((SELECT version FROM instances WHERE scope = $1 AND entry = $2 AND key = $3), 0)",
            instance.scope,
            instance.entry.key(),
            instance.key,
            revision,
            version
        );
        Ok(self.first::<Value>(query).await?.is_some())
    }

    pub async fn has_instances(&self, scope: &Scope, entry: &EntryId) -> Result<bool> {
        let query =
            sql!("SELECT 1 AS found FROM instances WHERE scope = $1 AND entry = $2 LIMIT 1", scope, entry.key());
        Ok(self.first::<Value>(query).await?.is_some())
    }

    /// The unfinished runs that have a stored hold on any of an entry's keys.
    pub async fn key_holders(&self, scope: &Scope, entry: &EntryId) -> Result<Vec<RunId>> {
        #[derive(Deserialize)]
        struct Row {
            run: RunId,
        }
        let query = sql!(
            "SELECT DISTINCT h.run FROM held_keys h JOIN runs r ON r.id = h.run
             WHERE h.scope = $1 AND h.entry = $2 AND r.status IN ('running', 'waiting')",
            scope,
            entry.key()
        );
        Ok(self.all::<Row>(query).await?.into_iter().map(|row| row.run).collect())
    }

    /// An instance's events after its first `after`.
    pub async fn instance_events(
        &self,
        instance: Instance<'_>,
        after: u64,
        size: PageSize,
    ) -> Result<Page<StoredEvent>> {
        let query = sql!(
            "SELECT key, version, CASE WHEN SUM(bytes) OVER (ORDER BY version) - bytes < $6 THEN
                 (SELECT body FROM instance_events
                  WHERE scope = $1 AND entry = $2 AND key = $3 AND version = page.version) END AS body
             FROM (SELECT key, version, octet_length(body) AS bytes FROM instance_events
                 WHERE scope = $1 AND entry = $2 AND key = $3 AND version > $4 ORDER BY version LIMIT $5 + 1) page
             ORDER BY version",
            instance.scope,
            instance.entry.key(),
            instance.key,
            after,
            size.rows,
            size.bytes
        );
        self.event_page(query, size).await
    }

    /// The events that a revision's states have yet to take in, by key and in order, from the key `from` on.
    pub async fn unfolded_events(
        &self,
        scope: &Scope,
        pin: &Pin,
        from: &str,
        size: PageSize,
    ) -> Result<Page<StoredEvent>> {
        self.event_page(select_unfolded(scope, pin, from, size), size).await
    }

    /// A revision that has states, though it is neither the live one nor `kept`.
    pub async fn stale_revision(&self, scope: &Scope, kept: &Pin) -> Result<Option<Revision>> {
        #[derive(Deserialize)]
        struct Row {
            revision: Revision,
        }
        let query = sql!(
            "SELECT r.revision FROM revisions r JOIN entries e ON e.scope = r.scope AND e.key = r.entry
             WHERE r.scope = $1 AND r.entry = $2 AND r.revision NOT IN ($3, COALESCE(e.live_revision, 0))
             AND EXISTS (SELECT 1 FROM instance_states WHERE scope = $1 AND entry = $2 AND revision = r.revision)
             LIMIT 1",
            scope,
            kept.entry.key(),
            kept.revision
        );
        Ok(self.first::<Row>(query).await?.map(|row| row.revision))
    }

    async fn event_page(&self, query: Statement, size: PageSize) -> Result<Page<StoredEvent>> {
        size.page(self.all(query).await?, |EventRow { key, version, body, state }| {
            let Some(body) = body else { return Ok(None) };
            let state = state.as_deref().map(from_json).transpose()?;
            Ok(Some(StoredEvent { key, version, event: from_json(&body)?, state }))
        })
    }
}

impl PageSize {
    /// `found` has one row too many if there are more. `read` gives nothing for a row that was past the bytes.
    pub(crate) fn page<R, T>(self, found: Vec<R>, read: impl Fn(R) -> Result<Option<T>>) -> Result<Page<T>> {
        let count = found.len();
        let rows =
            found.into_iter().take(self.rows).map_while(|row| read(row).transpose()).collect::<Result<Vec<T>>>()?;
        Ok(Page { has_more: rows.len() < count, rows })
    }
}

impl Commit {
    /// The commit becomes conditional on the revision being live, and on the instance having `version` events.
    pub fn append_events(
        &mut self,
        instance: Instance<'_>,
        revision: Revision,
        version: u64,
        events: &[BehaviorEvent],
        at: Timestamp,
    ) {
        let (Instance { scope, key, .. }, entry) = (instance, instance.entry.key());
        self.require(
            sql!(
                "INSERT INTO instances (scope, entry, key, version)
                 SELECT $1, $2, $3, $6 FROM entries WHERE scope = $1 AND key = $2 AND live_revision = $4
                 ON CONFLICT (scope, entry, key) DO UPDATE SET version = $6 WHERE instances.version = $5",
                scope,
                entry,
                key,
                revision,
                version,
                version + events.len() as u64
            ),
            format!("`{}` changed while a handler of it was running", instance.entry),
        );
        for (event, version) in events.iter().zip(version + 1..) {
            self.push(sql!(
                "INSERT INTO instance_events (scope, entry, key, version, at, body) VALUES ($1, $2, $3, $4, $5, $6)",
                scope,
                entry,
                key,
                version,
                at,
                to_json(event)
            ));
        }
    }

    pub fn set_projection(&mut self, instance: Instance<'_>, projection: &Projection<'_>) {
        self.push(sql!(
            "INSERT INTO instance_states (scope, entry, revision, key, version, read_model, state)
             VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (scope, entry, revision, key) DO UPDATE SET version = $5, read_model = $6, state = $7
             WHERE instance_states.version < $5",
            instance.scope,
            instance.entry.key(),
            projection.revision,
            instance.key,
            projection.version,
            to_json(projection.read_model),
            to_json(projection.state)
        ));
    }

    /// Makes the commit conditional on the revision's states having taken in every event.
    pub fn require_folded(&mut self, scope: &Scope, Pin { entry, revision }: &Pin) {
        let statement = sql!(
            "UPDATE entries SET kind = kind WHERE scope = $1 AND key = $2 AND NOT EXISTS (
                 SELECT 1 FROM instances i WHERE i.scope = $1 AND i.entry = $2 AND NOT EXISTS (
                     SELECT 1 FROM instance_states s
                     WHERE s.scope = $1 AND s.entry = $2 AND s.revision = $3 AND s.key = i.key AND s.version = i.version))",
            scope,
            entry.key(),
            revision
        );
        self.require(statement, format!("`{entry}` had further events while this release was being made"));
    }

    /// Drops up to `count` of a revision's, unless it is live.
    pub fn drop_projections(&mut self, scope: &Scope, entry: &EntryId, revision: Revision, count: usize) {
        self.push(sql!(
            "DELETE FROM instance_states WHERE scope = $1 AND entry = $2 AND revision = $3 AND key IN (
                 SELECT key FROM instance_states WHERE scope = $1 AND entry = $2 AND revision = $3 LIMIT $4)
             AND NOT EXISTS (SELECT 1 FROM entries WHERE scope = $1 AND key = $2 AND live_revision = $3)",
            scope,
            entry.key(),
            revision,
            count
        ));
    }

    /// Keeps others from the key even while the run is not in memory. A hold lapses when its run ends.
    ///
    /// The commit becomes conditional on no other run having one, and on the instance having `version` events.
    pub fn hold_key(&mut self, Instance { scope, entry, key }: Instance<'_>, version: u64, run: &RunId) {
        let statement = sql!(
            "INSERT INTO held_keys (scope, entry, key, run) SELECT $1, $2, $3, $4
             WHERE $5 = COALESCE((SELECT version FROM instances WHERE scope = $1 AND entry = $2 AND key = $3), 0)
             ON CONFLICT (scope, entry, key) DO UPDATE SET run = $4 WHERE held_keys.run = $4
             OR NOT EXISTS (SELECT 1 FROM runs WHERE id = held_keys.run AND status IN ('running', 'waiting'))",
            scope,
            entry.key(),
            key,
            run,
            version
        );
        self.require(statement, format!("another handler of `{entry}` has had the key"));
    }

    pub fn release_key(&mut self, scope: &Scope, entry: &EntryId, key: &str, run: &RunId) {
        self.push(sql!(
            "DELETE FROM held_keys WHERE scope = $1 AND entry = $2 AND key = $3 AND run = $4",
            scope,
            entry.key(),
            key,
            run
        ));
    }
}

pub(crate) fn select_standing(instance: Instance<'_>, timer: Option<&str>) -> Statement {
    sql!(
        "SELECT e.live_revision, COALESCE(s.version, 0) AS version, s.state,
             (SELECT h.run FROM held_keys h JOIN runs r ON r.id = h.run
              WHERE h.scope = $1 AND h.entry = $2 AND h.key = $3 AND r.status IN ('running', 'waiting')) AS holder,
             (SELECT token FROM timers WHERE scope = $1 AND entry = $2 AND key = $3 AND name = $4) AS timer
         FROM entries e
         LEFT JOIN instance_states s ON s.scope = $1 AND s.entry = $2 AND s.revision = e.live_revision AND s.key = $3
         WHERE e.scope = $1 AND e.key = $2",
        instance.scope,
        instance.entry.key(),
        instance.key,
        timer
    )
}

pub(crate) fn select_unfolded(scope: &Scope, pin: &Pin, from: &str, size: PageSize) -> Statement {
    sql!(
        "SELECT key, version,
             CASE WHEN before < $6 THEN (SELECT body FROM instance_events
                 WHERE scope = $1 AND entry = $2 AND key = sized.key AND version = sized.version) END AS body,
             CASE WHEN before < $6 THEN (SELECT state FROM instance_states WHERE scope = $1 AND entry = $2
                 AND revision = $3 AND key = sized.key AND version = sized.version - 1) END AS state
         FROM (SELECT key, version, SUM(bytes) OVER (ORDER BY key, version) - bytes AS before FROM (
             SELECT i.key, e.version,
                 octet_length(e.body) + CASE WHEN e.version = s.version + 1 THEN octet_length(s.state) ELSE 0 END AS bytes
             FROM instances i
             LEFT JOIN instance_states s ON s.scope = $1 AND s.entry = $2 AND s.revision = $3 AND s.key = i.key
             CROSS JOIN instance_events e
             WHERE i.scope = $1 AND i.entry = $2 AND i.key >= $4
             AND e.scope = $1 AND e.entry = $2 AND e.key = i.key AND e.version > COALESCE(s.version, 0)
             ORDER BY i.key, e.version LIMIT $5 + 1) page) sized
         ORDER BY key, version",
        scope,
        pin.entry.key(),
        pin.revision,
        from,
        size.rows,
        size.bytes
    )
}
