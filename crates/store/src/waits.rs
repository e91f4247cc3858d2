//! The waits that can still be answered, and the secrets that answers have left with a run.

use std::collections::HashMap;

use serde::Deserialize;
use toolwright_model::{Result, RunId, Scope};

use crate::statement::sql;
use crate::{Commit, Store};

#[derive(Deserialize)]
pub struct WaitRow {
    pub run: RunId,
    pub id: String,
}

impl Store {
    /// The calls that wait for an operator, or only the one with `id`. Those of the oldest runs come first.
    pub async fn approval_waits(&self, scope: &Scope, id: Option<&str>, limit: usize) -> Result<Vec<WaitRow>> {
        self.all(sql!(
            "SELECT run, id FROM waits WHERE substr(id, 1, 9) = 'APPROVAL-' AND scope = $1
             AND id BETWEEN COALESCE($2, 'A') AND COALESCE($2, 'B') ORDER BY run, id LIMIT $3",
            scope,
            id,
            limit
        ))
        .await
    }

    /// The top-level runs that wait for a person's answer, oldest first.
    pub async fn asking_runs(&self, scope: &Scope, after: Option<&RunId>, limit: u32) -> Result<Vec<RunId>> {
        self.values(sql!(
            "SELECT DISTINCT question_of AS value FROM waits WHERE scope = $1 AND question_of > $2 ORDER BY 1 LIMIT $3",
            scope,
            after.map_or("", RunId::as_str),
            limit
        ))
        .await
    }

    /// Each as it was sealed, by its name.
    pub async fn run_secrets(&self, run: &RunId) -> Result<HashMap<String, String>> {
        #[derive(Deserialize)]
        struct Row {
            name: String,
            sealed: String,
        }
        let rows = self.all::<Row>(sql!("SELECT name, sealed FROM run_secrets WHERE run = $1", run)).await?;
        Ok(rows.into_iter().map(|row| (row.name, row.sealed)).collect())
    }
}

impl Commit {
    /// If it is a question for a person, it is `question_of` the top-level run that shows it.
    pub fn open_wait(&mut self, scope: &Scope, run: &RunId, id: &str, question_of: Option<&RunId>) {
        self.push(sql!(
            "INSERT INTO waits (run, id, scope, question_of) VALUES ($1, $2, $3, $4)",
            run,
            id,
            scope,
            question_of
        ));
    }

    pub fn close_wait(&mut self, run: &RunId, id: &str) {
        self.push(sql!("DELETE FROM waits WHERE run = $1 AND id = $2", run, id));
    }

    /// Makes the commit conditional on being the first to answer.
    pub fn claim_wait(&mut self, run: &RunId, id: &str) {
        self.require(
            sql!("DELETE FROM waits WHERE run = $1 AND id = $2", run, id),
            format!("{id} has been answered already"),
        );
    }

    pub fn set_run_secret(&mut self, run: &RunId, name: &str, sealed: &str) {
        self.push(sql!(
            "INSERT INTO run_secrets (run, name, sealed) VALUES ($1, $2, $3) ON CONFLICT (run, name) DO UPDATE SET sealed = $3",
            run,
            name,
            sealed
        ));
    }

    pub fn forget_run_secrets(&mut self, run: &RunId) {
        self.push(sql!("DELETE FROM run_secrets WHERE run = $1", run));
    }
}
