//! Runs: their events, appended and never rewritten, and a disposable snapshot of where those lead.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::journal::{JOURNAL_FORMAT, Record, RunStart};
use toolwright_model::{Result, RunId, Scope, Timestamp, json};

use crate::blobs::{self, Blobs};
use crate::peers::News;
use crate::statement::{Statement, decode, json_column, sql, to_json, to_value};
use crate::{Commit, RunStatus, Store};

/// A snapshot is due once waking the run would fold this many events, or read this many bytes. It also waits until
/// the events outweigh the last snapshot, so that the snapshots of a growing state do not add up quadratically.
const SNAPSHOT_AFTER_EVENTS: u64 = 1_000;
const SNAPSHOT_AFTER_BYTES: usize = 64 << 20;

/// An event's own fields, and those of its request, result or outcome, are the envelope around a user's value.
const EVENT_ENVELOPE: usize = 2;

/// What it takes to rebuild a run's state, and to go on from there.
pub struct StoredJournal<S> {
    pub snapshot: Option<S>,
    /// Those after the snapshot.
    pub records: Vec<Record>,
    pub writer: JournalWriter,
}

/// Holds a run's new events until they are added to a commit. If that commit fails, the writer must be dropped.
pub struct JournalWriter {
    run: RunId,
    stored_length: u64,
    snapshot_length: u64,
    snapshot_bytes: usize,
    bytes_since_snapshot: usize,
    events: Vec<String>,
    blobs: Blobs,
    pending_bytes: usize,
}

#[derive(Deserialize)]
struct Row {
    position: u64,
    #[serde(deserialize_with = "json_column")]
    body: Value,
}

impl Store {
    /// A page of a run's events, starting at the one with this position.
    pub async fn records(&self, scope: &Scope, run: &RunId, from: u64, limit: u32) -> Result<Vec<Record>> {
        let mut events = self.events(scope, run, from, limit).await?;
        self.restore_blobs(run, events.iter_mut().map(|row| &mut row.body)).await?;
        events.into_iter().map(|event| decode(event.body)).collect()
    }

    /// A snapshot in any format but `snapshot_format` is passed over.
    pub async fn journal<S: DeserializeOwned>(
        &self,
        scope: &Scope,
        run: &RunId,
        snapshot_format: u32,
    ) -> Result<Option<StoredJournal<S>>> {
        let mut snapshot: Option<Row> = self
            .first(sql!(
                "SELECT s.journal_length AS position, s.body FROM snapshots s JOIN runs r ON r.id = s.run
                 WHERE r.id = $1 AND r.scope = $2 AND s.format = $3",
                run,
                scope,
                snapshot_format
            ))
            .await?;
        let snapshot_length = snapshot.as_ref().map_or(0, |snapshot| snapshot.position);
        let mut events = self.events(scope, run, snapshot_length, u32::MAX).await?;
        let stored_length = snapshot_length + events.len() as u64;
        if stored_length == 0 {
            return Ok(None);
        }
        self.restore_blobs(run, snapshot.iter_mut().chain(&mut events).map(|row| &mut row.body)).await?;
        let size = |row: &Row| json::encoded_length(&row.body);
        let writer = JournalWriter {
            stored_length,
            snapshot_length,
            snapshot_bytes: snapshot.as_ref().map_or(0, size),
            bytes_since_snapshot: events.iter().map(size).sum(),
            ..JournalWriter::new(run.clone())
        };
        Ok(Some(StoredJournal {
            snapshot: snapshot.map(|snapshot| decode(snapshot.body)).transpose()?,
            records: events.into_iter().map(|event| decode(event.body)).collect::<Result<_>>()?,
            writer,
        }))
    }

    async fn events(&self, scope: &Scope, run: &RunId, from: u64, limit: u32) -> Result<Vec<Row>> {
        self.all(sql!(
            "SELECT e.position, e.body FROM events e JOIN runs r ON r.id = e.run
             WHERE r.id = $1 AND r.scope = $2 AND e.position >= $3 ORDER BY e.position LIMIT $4",
            run,
            scope,
            from,
            limit
        ))
        .await
    }
}

impl JournalWriter {
    /// For a run that is not stored yet.
    pub fn new(run: RunId) -> Self {
        Self {
            run,
            stored_length: 0,
            snapshot_length: 0,
            snapshot_bytes: 0,
            bytes_since_snapshot: 0,
            events: Vec::new(),
            blobs: Blobs::new(),
            pending_bytes: 0,
        }
    }

    pub fn push(&mut self, record: &Record) {
        let mut text = to_json(record);
        self.pending_bytes += text.len();
        self.bytes_since_snapshot += text.len();
        if blobs::may_be_in(&text) {
            let mut body = to_value(record);
            blobs::extract(&mut body, EVENT_ENVELOPE, &mut self.blobs);
            text = body.to_string();
        }
        self.events.push(text);
    }

    pub fn stored_length(&self) -> u64 {
        self.stored_length
    }

    /// The size of the events that are not in a commit yet.
    pub fn pending_bytes(&self) -> usize {
        self.pending_bytes
    }

    /// Moves the pending events into `commit`, which becomes conditional on nobody else having appended any.
    pub fn append_to(
        &mut self,
        commit: &mut Commit,
        scope: &Scope,
        start: &RunStart,
        status: RunStatus,
        at: Timestamp,
    ) {
        let length = self.stored_length + self.events.len() as u64;
        commit.require(
            sql!(
                "INSERT INTO runs (id, scope, entry, revision, status, journal_length, updated_at, root)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $9)
                 ON CONFLICT (id) DO UPDATE SET revision = $4, status = $5, journal_length = $6, updated_at = $7
                 WHERE runs.journal_length = $8",
                self.run,
                scope,
                start.flow_name.key(),
                start.revision,
                status,
                length,
                at,
                self.stored_length,
                // A call is its own root, which keeps it out of the list of runs.
                start.parent.as_ref().map(|parent| &parent.root).or(start.call.as_ref().map(|_| &self.run))
            ),
            format!("{} was advanced elsewhere", self.run),
        );
        self.move_events(commit);
        self.move_blobs(commit);
        commit.news.push(News::Appended(scope.clone(), self.run.clone()));
        (self.stored_length, self.pending_bytes) = (length, 0);
    }

    /// Adds a snapshot to `commit` if one is due. `state` must be what the appended events fold to.
    pub fn offer_snapshot(&mut self, commit: &mut Commit, format: u32, state: &impl Serialize) {
        let is_long = self.stored_length - self.snapshot_length >= SNAPSHOT_AFTER_EVENTS
            || self.bytes_since_snapshot >= SNAPSHOT_AFTER_BYTES;
        if !is_long || self.bytes_since_snapshot < self.snapshot_bytes {
            return;
        }
        let mut body = to_value(state);
        self.snapshot_bytes = json::encoded_length(&body);
        blobs::extract(&mut body, usize::MAX, &mut self.blobs);
        self.move_blobs(commit);
        commit.push(sql!(
            "INSERT INTO snapshots (run, journal_length, format, body) VALUES ($1, $2, $3, $4)
             ON CONFLICT (run) DO UPDATE SET journal_length = $2, format = $3, body = $4",
            self.run,
            self.stored_length,
            format,
            body.to_string()
        ));
        (self.snapshot_length, self.bytes_since_snapshot) = (self.stored_length, 0);
    }

    /// Turns this into the writer of a new run, which `commit` makes as a copy of the old. That works once per run.
    pub fn fork(&mut self, commit: &mut Commit, copy: RunId) {
        let original = std::mem::replace(&mut self.run, copy.clone());
        commit.require(
            sql!(
                "INSERT INTO runs (id, scope, entry, revision, status, journal_length, updated_at, retry_of, root)
                 SELECT $2, scope, entry, revision, status, journal_length, updated_at, id,
                        CASE WHEN root = id THEN $2 END
                 FROM runs WHERE id = $1
                 ON CONFLICT DO NOTHING",
                original,
                copy
            ),
            format!("{original} has been retried already"),
        );
        commit.push(sql!(
            "INSERT INTO events SELECT $2, position, format, body FROM events WHERE run = $1",
            original,
            copy
        ));
        commit.push(sql!("INSERT INTO blobs SELECT $2, hash, body FROM blobs WHERE run = $1", original, copy));
        commit.push(sql!(
            "INSERT INTO snapshots SELECT $2, journal_length, format, body FROM snapshots WHERE run = $1",
            original,
            copy
        ));
    }

    /// Eight to a statement where it can, since on PostgreSQL a statement costs more than a row.
    fn move_events(&mut self, commit: &mut Commit) {
        let (mut events, mut position) = (self.events.drain(..), self.stored_length);
        while events.len() > 0 {
            let (count, sql) = match events.len() {
                8.. => (
                    8,
                    "INSERT INTO events (run, position, format, body) VALUES
                     ($1, $2, $3, $4), ($1, $2 + 1, $3, $5), ($1, $2 + 2, $3, $6), ($1, $2 + 3, $3, $7),
                     ($1, $2 + 4, $3, $8), ($1, $2 + 5, $3, $9), ($1, $2 + 6, $3, $10), ($1, $2 + 7, $3, $11)",
                ),
                _ => (1, "INSERT INTO events (run, position, format, body) VALUES ($1, $2, $3, $4)"),
            };
            let mut statement = Statement { sql, ..sql!("", self.run, position, JOURNAL_FORMAT) };
            statement.parameters.extend(events.by_ref().take(count).map(Value::String));
            commit.push(statement);
            position += count as u64;
        }
    }

    fn move_blobs(&mut self, commit: &mut Commit) {
        for (hash, body) in self.blobs.drain() {
            commit.push(sql!(
                "INSERT INTO blobs (run, hash, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                self.run,
                hash,
                body
            ));
        }
    }
}
