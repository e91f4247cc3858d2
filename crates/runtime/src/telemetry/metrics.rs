//! Prometheus metrics, kept apart for each scope.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use toolwright_model::identity::Role;
use toolwright_model::{Error, Result, Scope};
use toolwright_store::{CallRecord, Spending};

use crate::{Caller, Runtime};

/// A call takes a millisecond, and a run may wait for a day.
const BUCKET_SECONDS: [f64; 12] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0, 600.0, 3_600.0, 86_400.0];

type Labels<const N: usize> = [(&'static str, String); N];

/// What has happened since this process started.
#[derive(Default)]
pub(crate) struct Metrics(Mutex<HashMap<Scope, Arc<Counted>>>);

struct Counted {
    calls: Family<Labels<3>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    cpu_seconds: Counter<f64, AtomicU64>,
    tokens: Counter,
}

impl Metrics {
    /// Of a script, or a workflow's run that has ended.
    pub(crate) fn count_call(&self, scope: &Scope, call: &CallRecord) {
        let CallRecord { call_id, entry, revision, verdict, duration_ms, .. } = call;
        tracing::info!(
            %scope, %entry, %revision, %verdict, duration_ms, call = %call_id,
            error = call.error.as_ref().map(|error| error.code.to_string()),
            "a call ended"
        );
        let (counted, entry) = (self.of(scope), ("entry", entry.key()));
        counted
            .calls
            .get_or_create(&[entry.clone(), ("revision", revision.to_string()), ("verdict", verdict.to_string())])
            .inc();
        counted.durations.get_or_create(&[entry]).observe(*duration_ms as f64 / 1e3);
    }

    pub(crate) fn count_spending(&self, scope: &Scope, more: Spending) {
        let counted = self.of(scope);
        counted.cpu_seconds.inc_by(more.cpu_micros as f64 / 1e6);
        counted.tokens.inc_by(more.tokens);
    }

    fn of(&self, scope: &Scope) -> Arc<Counted> {
        let new = || {
            let (calls, cpu_seconds, tokens) = Default::default();
            let durations = Family::<_, _>::new_with_constructor(|| Histogram::new(BUCKET_SECONDS));
            Arc::new(Counted { calls, durations, cpu_seconds, tokens })
        };
        Arc::clone(self.0.lock().entry(scope.clone()).or_insert_with(new))
    }
}

impl Runtime {
    /// Those of the caller's scope, as OpenMetrics text.
    pub async fn metrics(&self, caller: &Caller) -> Result<String> {
        if caller.role < Role::Author {
            return Err(Error::forbidden(format!("metrics are for the role author, and yours is {}", caller.role)));
        }
        let (scope, counted) = (&caller.scope, self.calls.recorder.metrics.of(&caller.scope));
        let mut registry =
            Registry::with_prefix_and_labels("toolwright", [("scope".into(), scope.to_string().into())].into_iter());
        registry.register("calls", "Calls and workflow runs that have ended", counted.calls.clone());
        registry.register("call_duration_seconds", "How long those took, waits included", counted.durations.clone());
        registry.register("sandbox_cpu_seconds", "CPU time that scripts have used", counted.cpu_seconds.clone());
        registry.register("model_tokens", "Tokens that models have read and written", counted.tokens.clone());

        let census = self.store.census(scope).await?;
        registry.register(
            "automatic_rollbacks",
            "Revisions that have been withdrawn",
            ConstCounter::new(census.withdrawals),
        );
        registry.register(
            "pending_approvals",
            "Promotions and calls that wait for an operator",
            ConstGauge::new(census.approvals),
        );
        registry.register("pending_questions", "Questions that wait for a person", ConstGauge::new(census.questions));
        registry.register("halts", "Halts that are in force", ConstGauge::new(census.halts));

        let [used, limits] = [(); 2].map(|()| Family::<Labels<1>, Gauge<f64, AtomicU64>>::default());
        for (quota, usage) in self.quotas.usage(scope).await? {
            let labels = [("quota", quota.to_string())];
            used.get_or_create(&labels).set(usage.used);
            limits.get_or_create(&labels).set(usage.limit as f64);
        }
        registry.register("quota_used", "How much of each quota is used", used);
        registry.register("quota_limit", "How much each quota allows", limits);
        let busy = ConstGauge::new(self.builder.sandbox().busy_workers() as i64);
        registry.register("busy_workers", "Sandbox workers that are running something, for any scope", busy);

        let mut text = String::new();
        encode(&mut text, &registry).map(|()| text).map_err(Error::internal)
    }
}
