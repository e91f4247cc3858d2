//! How anything reaches a run: a message, or just a time at which to look at it again.

use serde::Deserialize;
use toolwright_model::journal::Message;
use toolwright_model::{Result, RunId, Scope, Timestamp};

use crate::halts::NEVER;
use crate::peers::News;
use crate::statement::{json_column, sql, to_json};
use crate::{Commit, Store};

/// The id of the one row per run that carries no message.
pub(crate) const WAKE: &str = "wake";

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Letter {
    pub id: String,
    #[serde(deserialize_with = "json_column")]
    pub message: Message,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Due {
    pub scope: Scope,
    pub recipient: RunId,
    pub due_at: Timestamp,
    id: String,
}

impl Due {
    pub fn is_letter(&self) -> bool {
        self.id != WAKE
    }
}

impl Store {
    /// A run's messages, oldest first. They are due even if their sender's clock is ahead.
    pub async fn letters(&self, run: &RunId) -> Result<Vec<Letter>> {
        self.all(sql!(
            "SELECT id, message FROM inbox WHERE recipient = $1 AND message IS NOT NULL ORDER BY due_at, id",
            run
        ))
        .await
    }

    /// The rows that are due first, across all runs. Some may lie in the future.
    pub async fn next_due(&self, limit: usize) -> Result<Vec<Due>> {
        self.all(sql!("SELECT scope, recipient, due_at, id FROM inbox ORDER BY due_at LIMIT $1", limit)).await
    }

    /// A page of the rows that were due by then, oldest first.
    pub async fn overdue(&self, by: Timestamp, after: Option<&Due>, limit: usize) -> Result<Vec<Due>> {
        self.all(sql!(
            "SELECT scope, recipient, due_at, id FROM inbox
             WHERE due_at BETWEEN $2 AND $1 AND (due_at, recipient, id) > ($2, $3, $4)
             ORDER BY due_at, recipient, id LIMIT $5",
            by,
            after.map(|row| row.due_at).unwrap_or_default(),
            after.map_or("", |row| row.recipient.as_str()),
            after.map_or("", |row| &row.id),
            limit
        ))
        .await
    }

    /// Since when a run has been due, if another has called it and it has no letter.
    pub async fn overdue_but_not_urgent(&self, run: &RunId, now: Timestamp) -> Result<Option<Timestamp>> {
        let query = sql!(
            "SELECT due_at AS value FROM inbox JOIN runs ON runs.id = recipient AND runs.root <> runs.id
             WHERE recipient = $1 AND due_at <= $2
             AND NOT EXISTS (SELECT 1 FROM inbox WHERE recipient = $1 AND message IS NOT NULL)",
            run,
            now
        );
        Ok(self.values(query).await?.pop())
    }

    /// Whether the run has work of its own by now, whatever letters it has.
    pub async fn is_awake(&self, run: &RunId, now: Timestamp) -> Result<bool> {
        let query =
            sql!("SELECT 1 AS found FROM inbox WHERE recipient = $1 AND id = $2 AND due_at <= $3", run, WAKE, now);
        Ok(self.first::<serde_json::Value>(query).await?.is_some())
    }

    /// When the run next has work, if it has any that no halt holds.
    pub async fn due_time(&self, run: &RunId) -> Result<Option<Timestamp>> {
        let query = sql!("SELECT due_at AS value FROM inbox WHERE recipient = $1 AND due_at <> $2", run, NEVER);
        Ok(self.values(query).await?.into_iter().min())
    }
}

impl Commit {
    pub fn post(&mut self, scope: &Scope, run: &RunId, letter: &Letter, due_at: Timestamp) {
        self.news.push(News::Posted(run.clone()));
        self.push(sql!(
            "INSERT INTO inbox (recipient, id, scope, due_at, message) VALUES ($1, $2, $3, $4, $5)",
            run,
            letter.id,
            scope,
            due_at,
            to_json(&letter.message)
        ));
    }

    pub fn consume(&mut self, run: &RunId, letter_id: &str) {
        self.push(sql!("DELETE FROM inbox WHERE recipient = $1 AND id = $2", run, letter_id));
    }

    /// Replaces the time at which the run next has work, which is never if there is none.
    pub fn set_wake(&mut self, scope: &Scope, run: &RunId, due_at: Option<Timestamp>) {
        let Some(due_at) = due_at else {
            return self.consume(run, WAKE);
        };
        self.push(sql!(
            "INSERT INTO inbox (recipient, id, scope, due_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT (recipient, id) DO UPDATE SET due_at = $4 WHERE inbox.due_at <> $4",
            run,
            WAKE,
            scope,
            due_at
        ));
    }
}
