//! The index of runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::{EntryId, Result, RunId, Scope};

use crate::statement::sql;
use crate::{Commit, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RunStatus {
    Running,
    /// For a person or a signal.
    Waiting,
    Completed,
    Failed,
}

pub struct RunFilter<'a> {
    pub entry: Option<&'a EntryId>,
    pub status: Option<RunStatus>,
    /// Only runs that started before this one.
    pub before: Option<&'a RunId>,
    pub limit: u32,
}

impl RunStatus {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Failed)
    }
}

impl Store {
    /// Top-level runs, newest first.
    pub async fn runs(&self, scope: &Scope, filter: &RunFilter<'_>) -> Result<Vec<RunId>> {
        #[derive(Deserialize)]
        struct Row {
            id: RunId,
        }
        // Every id starts with `RUN-`, so this bound is above them all and the index still serves.
        let before = filter.before.map_or("S", RunId::as_str);
        let query = match filter.entry {
            None => sql!(
                "SELECT id FROM runs WHERE root IS NULL AND scope = $1 AND id < $2 AND status = COALESCE($3, status)
                 ORDER BY id DESC LIMIT $4",
                scope,
                before,
                filter.status,
                filter.limit
            ),
            Some(entry) => sql!(
                "SELECT id FROM runs WHERE root IS NULL AND scope = $1 AND id < $2 AND status = COALESCE($3, status) AND entry = $5
                 ORDER BY id DESC LIMIT $4",
                scope,
                before,
                filter.status,
                filter.limit,
                entry.key()
            ),
        };
        Ok(self.all::<Row>(query).await?.into_iter().map(|row| row.id).collect())
    }

    /// How many runs have been started under a top-level one.
    pub async fn descendants(&self, root: &RunId) -> Result<usize> {
        #[derive(Deserialize)]
        struct Row {
            descendants: usize,
        }
        let row: Option<Row> = self.first(sql!("SELECT descendants FROM runs WHERE id = $1", root)).await?;
        Ok(row.map_or(0, |row| row.descendants))
    }
}

impl Commit {
    pub fn count_descendant(&mut self, root: &RunId) {
        self.push(sql!("UPDATE runs SET descendants = descendants + 1 WHERE id = $1", root));
    }
}
