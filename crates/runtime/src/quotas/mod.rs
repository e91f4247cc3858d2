//! Quotas: how much one scope may have, do and spend, so that no agent can starve the others.

mod gauge;
mod settings;
mod window;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;
use toolwright_model::identity::Role;
use toolwright_model::{Error, ErrorCode, Result, Scope, Timestamp};
use toolwright_store::rates::{Period, Rate};
use toolwright_store::{Commit, Spending, Store};

use self::gauge::Gauge;
pub(crate) use self::gauge::Slot;
pub use self::settings::Quota;
pub(crate) use self::settings::QuotaConfig;
use self::window::Window;
use crate::calls::Recorder;
use crate::config::Config;
use crate::{Caller, fresh};

/// Each Code step asks whether there is CPU left. With this many seconds to spare, a node takes it that the others
/// cannot have spent them in this long, and spares the store the question.
const AMPLE_CPU: (f64, Duration) = (1_000.0, Duration::from_millis(100));

const DAY_MS: i64 = 24 * 60 * 60 * 1_000;

pub(crate) struct Quotas {
    config: Arc<Config>,
    store: Arc<Store>,
    recorder: Arc<Recorder>,
    accounts: Mutex<HashMap<Scope, Arc<Account>>>,
}

#[derive(Default)]
struct Account {
    scripts: Gauge,
    active_runs: Gauge,
    windows: Mutex<HashMap<Quota, Window>>,
    /// With the day that it is of.
    spent: Mutex<(i64, Spending)>,
    had_ample_cpu: Mutex<Option<Instant>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct QuotaUse {
    pub used: f64,
    pub limit: u64,
}

impl Quotas {
    /// `spent` is what the store has for [`today`].
    pub(crate) fn new(
        config: Arc<Config>,
        store: Arc<Store>,
        recorder: Arc<Recorder>,
        spent: Vec<(Scope, Spending)>,
    ) -> Self {
        let account = |spent| Arc::new(Account { spent: Mutex::new((today(), spent)), ..Account::default() });
        let accounts = spent.into_iter().map(|(scope, spent)| (scope, account(spent))).collect();
        Self { config, store, recorder, accounts: Mutex::new(accounts) }
    }

    /// Counts one more against a quota for a minute or an hour, if there is room.
    pub(crate) async fn count(&self, scope: &Scope, quota: Quota) -> Result<()> {
        let limit = self.config.quota(scope, quota);
        let is_counted = match self.store.is_shared() {
            false => self.with_window(scope, quota, |window, now| {
                (window.total(now) < limit).then(|| window.add(now)).is_some()
            }),
            true => Box::pin(self.count_in_store(scope, quota, limit)).await?,
        };
        if is_counted { Ok(()) } else { Err(self.exceeded(scope, quota, self.rate(scope, quota).await?.1)) }
    }

    /// Fails as [`Self::count`] would, and counts nothing.
    pub(crate) async fn check_rate(&self, scope: &Scope, quota: Quota) -> Result<()> {
        let (total, relief) = self.rate(scope, quota).await?;
        if total < self.config.quota(scope, quota) { Ok(()) } else { Err(self.exceeded(scope, quota, relief)) }
    }

    /// Fails once a quota for the day is spent. What a call will cost is not known before, so the last one may pass it.
    pub(crate) async fn check_daily(&self, scope: &Scope, quota: Quota) -> Result<()> {
        let (ample, lifetime) = AMPLE_CPU;
        let among_nodes = (quota == Quota::CpuSecondsPerDay && self.store.is_shared()).then(|| self.account(scope));
        let had_ample = among_nodes.as_ref().map(|account| &account.had_ample_cpu);
        if had_ample.and_then(|at| *at.lock()).is_some_and(|at| at.elapsed() < lifetime) {
            return Ok(());
        }
        let left = self.config.quota(scope, quota) as f64 - self.spent_of(scope, quota).await?;
        had_ample.inspect(|at| *at.lock() = (left >= ample).then(Instant::now));
        if left > 0.0 {
            return Ok(());
        }
        // So that a crash cannot take the refusal back.
        self.recorder.flush().await;
        let midnight = Timestamp::from_millis((today() + 1) * DAY_MS);
        Err(self.exceeded(scope, quota, Some(midnight.since(fresh::now()))))
    }

    /// Compiles and cases cost CPU too. An operator is let past, to be able to ship the mend of whatever has spent it.
    pub(crate) async fn check_authors_cpu(&self, caller: &Caller) -> Result<()> {
        if caller.role == Role::Operator {
            return Ok(());
        }
        self.check_daily(&caller.scope, Quota::CpuSecondsPerDay).await
    }

    pub(crate) fn spend(&self, scope: &Scope, more: Spending) {
        let (account, day) = (self.account(scope), today());
        let mut spent = account.spent.lock();
        if spent.0 != day {
            *spent = (day, Spending::default());
        }
        spent.1 += more;
        self.recorder.spend(scope, day, more);
    }

    pub(crate) fn spend_cpu(&self, scope: &Scope, cpu: Duration) {
        self.spend(scope, Spending { cpu_micros: cpu.as_micros() as u64, tokens: 0 });
    }

    pub(crate) async fn admit_call(&self, scope: &Scope) -> Result<()> {
        self.check_daily(scope, Quota::CpuSecondsPerDay).await?;
        self.count(scope, Quota::CallsPerMinute).await
    }

    /// For a top-level run of a workflow. Keep the slot until the run is stored.
    pub(crate) async fn admit_run(&self, scope: &Scope) -> Result<Slot> {
        self.check_rate(scope, Quota::RunsPerMinute).await?;
        let (limit, account) = (self.config.quota(scope, Quota::ActiveRuns), self.account(scope));
        let slot = account
            .active_runs
            .reserve(&self.store, &["runs", scope.as_str()], limit, self.store.count_active_runs(scope))
            .await?;
        let slot = slot.ok_or_else(|| self.exceeded(scope, Quota::ActiveRuns, None))?;
        self.count(scope, Quota::RunsPerMinute).await.map(|()| slot)
    }

    /// Keep the slot until the script is stored.
    pub(crate) async fn admit_script(&self, scope: &Scope) -> Result<Slot> {
        let (limit, account) = (self.config.quota(scope, Quota::Scripts), self.account(scope));
        let slot = account
            .scripts
            .reserve(&self.store, &["scripts", scope.as_str()], limit, self.store.count_scripts(scope))
            .await?;
        slot.ok_or_else(|| self.exceeded(scope, Quota::Scripts, None))
    }

    pub(crate) async fn usage(&self, scope: &Scope) -> Result<BTreeMap<Quota, QuotaUse>> {
        let mut usage = BTreeMap::new();
        for quota in Quota::iter() {
            let used = match quota {
                Quota::Scripts => self.store.count_scripts(scope).await? as f64,
                Quota::ActiveRuns => self.store.count_active_runs(scope).await? as f64,
                Quota::CpuSecondsPerDay | Quota::TokensPerDay => self.spent_of(scope, quota).await?,
                Quota::RevisionsPerHour | Quota::CallsPerMinute | Quota::RunsPerMinute => {
                    self.rate(scope, quota).await?.0 as f64
                }
            };
            usage.insert(quota, QuotaUse { used, limit: self.config.quota(scope, quota) });
        }
        Ok(usage)
    }

    /// How many have been counted, and how long it is until that falls.
    async fn rate(&self, scope: &Scope, quota: Quota) -> Result<(u64, Option<Duration>)> {
        let (total, relief) = if self.store.is_shared() {
            let Rate { total, since } = Box::pin(self.store.rate(period(scope, quota))).await?;
            (total, since.map(|since| since.plus_millis(quota.span_ms())))
        } else {
            self.with_window(scope, quota, |window, now| (window.total(now), window.next_relief()))
        };
        Ok((total, relief.map(|at| at.since(fresh::now()))))
    }

    /// Whether there was room.
    async fn count_in_store(&self, scope: &Scope, quota: Quota, limit: u64) -> Result<bool> {
        // A flood past the limit then costs reads, which hold up no other scope's writes.
        if self.store.rate(period(scope, quota)).await?.total >= limit {
            return Ok(false);
        }
        let mut commit = Commit::default();
        commit.count_in(period(scope, quota), limit);
        match self.store.commit(commit).await {
            Err(error) if error.code == ErrorCode::Conflict => Ok(false),
            counted => counted.map(|()| true),
        }
    }

    fn with_window<T>(&self, scope: &Scope, quota: Quota, work: impl FnOnce(&mut Window, Timestamp) -> T) -> T {
        let account = self.account(scope);
        work(account.windows.lock().entry(quota).or_insert_with(|| Window::new(quota.span_ms())), fresh::now())
    }

    /// In the quota's own unit.
    async fn spent_of(&self, scope: &Scope, quota: Quota) -> Result<f64> {
        let in_unit = |spent: Spending| match quota {
            Quota::TokensPerDay => spent.tokens as f64,
            _ => spent.cpu_micros as f64 / 1e6,
        };
        let (day, own) = *self.account(scope).spent.lock();
        let own = if day == today() { in_unit(own) } else { 0.0 };
        if !self.store.is_shared() {
            return Ok(own);
        }
        Ok(own.max(in_unit(Box::pin(self.store.spending_of(scope, today())).await?)))
    }

    fn account(&self, scope: &Scope) -> Arc<Account> {
        Arc::clone(self.accounts.lock().entry(scope.clone()).or_default())
    }

    fn exceeded(&self, scope: &Scope, quota: Quota, cured_after: Option<Duration>) -> Error {
        let message =
            format!("the scope `{scope}` has reached its quota `{quota}` of {}", self.config.quota(scope, quota));
        let remedy = match (quota, cured_after) {
            (_, Some(pause)) => format!("; there is room again in {} s", pause.as_secs() + 1),
            (Quota::Scripts, None) => "; retiring a script makes room".into(),
            (Quota::ActiveRuns, None) => "; a run that ends makes room".into(),
            (_, None) => String::new(),
        };
        let hint = format!("an operator can raise it under `[quota]`{remedy}");
        let mut error = Error::new(ErrorCode::QuotaExceeded, message).with_hint(hint);
        error.details.retry_after_ms = cured_after.map(|pause| (pause.as_millis() as u64).max(1));
        Error { retryable: cured_after.is_some() || quota == Quota::ActiveRuns, ..error }
    }
}

fn period(scope: &Scope, quota: Quota) -> Period<'_> {
    Period { scope, quota: quota.into(), span_ms: quota.span_ms(), now: fresh::now() }
}

/// Counted from 1970, in UTC.
pub(crate) fn today() -> i64 {
    fresh::now().as_millis().div_euclid(DAY_MS)
}
