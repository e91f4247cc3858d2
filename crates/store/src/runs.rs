//! The index of runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::{EntryId, Error, ErrorCode, Result, RunId, Scope};

use crate::statement::{Statement, sql};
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

    pub async fn run_status(&self, run: &RunId) -> Result<Option<RunStatus>> {
        Ok(self.values(sql!("SELECT status AS value FROM runs WHERE id = $1", run)).await?.pop())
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
    /// For the first commit of a top-level run, after its events. The commit fails with `BUSY` if another top-level
    /// run of the scope has not ended, and either of the two is exclusive.
    pub fn admit_run(&mut self, scope: &Scope, run: &RunId, is_exclusive: bool) {
        let cause = if is_exclusive {
            "this workflow is exclusive, and another run has not ended"
        } else {
            "a run of an exclusive workflow has not ended"
        };
        let refusal = Error::new(ErrorCode::Busy, cause)
            .with_hint("try again once it has; `list_runs` shows which runs are `running` or `waiting`");
        let statement = sql!(
            "UPDATE runs SET exclusive = $3 WHERE id = $2 AND NOT EXISTS (
                 SELECT 1 FROM runs other WHERE other.root IS NULL AND other.status IN ('running', 'waiting')
                 AND other.scope = $1 AND other.exclusive >= 1 - $3 AND other.id <> $2)",
            scope,
            run,
            u8::from(is_exclusive)
        );
        self.push(Statement { refusal: Some(refusal), ..statement });
    }

    /// Makes the commit conditional on the run being stored, and not having ended.
    pub fn require_unfinished(&mut self, run: &RunId) {
        self.require(
            sql!("UPDATE runs SET updated_at = updated_at WHERE id = $1 AND status IN ('running', 'waiting')", run),
            format!("{run} has ended"),
        );
    }

    pub fn count_descendant(&mut self, root: &RunId) {
        self.push(sql!("UPDATE runs SET descendants = descendants + 1 WHERE id = $1", root));
    }
}
