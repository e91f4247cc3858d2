//! What quotas are held against: how much a scope has, and what it has spent in a day.

use serde::Deserialize;
use toolwright_model::{Result, Scope};

use crate::statement::sql;
use crate::{Commit, Store};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Spending {
    pub cpu_micros: u64,
    pub tokens: u64,
}

impl std::ops::AddAssign for Spending {
    fn add_assign(&mut self, more: Self) {
        self.cpu_micros = self.cpu_micros.saturating_add(more.cpu_micros);
        self.tokens = self.tokens.saturating_add(more.tokens);
    }
}

impl Store {
    /// `day` counts from 1970, in UTC.
    pub async fn spending(&self, day: i64) -> Result<Vec<(Scope, Spending)>> {
        #[derive(Deserialize)]
        struct Row {
            scope: Scope,
            #[serde(flatten)]
            spending: Spending,
        }
        let rows = self.all::<Row>(sql!("SELECT * FROM daily_spending WHERE day = $1", day)).await?;
        Ok(rows.into_iter().map(|row| (row.scope, row.spending)).collect())
    }

    pub async fn spending_of(&self, scope: &Scope, day: i64) -> Result<Spending> {
        let query = sql!("SELECT * FROM daily_spending WHERE day = $1 AND scope = $2", day, scope);
        Ok(self.first(query).await?.unwrap_or_default())
    }

    /// Those that have not been retired.
    pub async fn count_scripts(&self, scope: &Scope) -> Result<u64> {
        let query = sql!(
            "SELECT COUNT(*) AS value FROM entries WHERE scope = $1 AND kind = 'script' AND retired_at IS NULL",
            scope
        );
        Ok(self.values(query).await?.pop().unwrap_or_default())
    }

    /// Top-level runs of workflows.
    pub async fn count_active_runs(&self, scope: &Scope) -> Result<u64> {
        let query = sql!(
            "SELECT COUNT(*) AS value FROM runs WHERE root IS NULL AND status IN ('running', 'waiting') AND scope = $1
             AND exclusive >= 0",
            scope
        );
        Ok(self.values(query).await?.pop().unwrap_or_default())
    }
}

impl Commit {
    pub fn spend(&mut self, scope: &Scope, day: i64, more: Spending) {
        self.push(sql!(
            "INSERT INTO daily_spending (day, scope, cpu_micros, tokens) VALUES ($1, $2, $3, $4)
             ON CONFLICT (day, scope) DO UPDATE
             SET cpu_micros = daily_spending.cpu_micros + $3, tokens = daily_spending.tokens + $4",
            day,
            scope,
            more.cpu_micros,
            more.tokens
        ));
    }
}
