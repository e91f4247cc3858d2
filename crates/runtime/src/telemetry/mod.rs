//! What monitoring is told: metrics and traces. Neither holds an input, an output or a prompt.

mod metrics;
mod run_spans;
mod traces;

use toolwright_model::TraceParent;

pub(crate) use self::metrics::Metrics;
pub(crate) use self::run_spans::RunSpans;
pub(crate) use self::traces::{DirectCall, Traces};

tokio::task_local! {
    static CURRENT_SPAN: Option<TraceParent>;
}

/// Whatever `work` sends will name `span` as its parent.
pub(crate) fn within<T>(span: Option<TraceParent>, work: impl Future<Output = T>) -> impl Future<Output = T> {
    CURRENT_SPAN.scope(span, work)
}

pub(crate) fn current_span() -> Option<TraceParent> {
    CURRENT_SPAN.try_get().ok().flatten()
}

/// The header or the field of `_meta` that passes the current span on.
pub(crate) fn outgoing() -> Option<(&'static str, String)> {
    current_span().map(|span| (TraceParent::KEY, span.to_string()))
}
