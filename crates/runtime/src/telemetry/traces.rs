//! Sends spans over OTLP, as the standard `OTEL_*` variables say.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use opentelemetry::trace::{SpanContext, SpanKind, Status, TraceContextExt, TraceFlags, TraceState};
use opentelemetry::{Context, InstrumentationScope, KeyValue};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{BatchSpanProcessor, Config, SamplingDecision, ShouldSample, SpanData, SpanProcessor};
use toolwright_model::contract::ToolContract;
use toolwright_model::effect::Pin;
use toolwright_model::{CallId, Error, Result, Scope, Timestamp, ToolName, TraceParent};

use crate::calls::{Call, CallResult};
use crate::fresh;

pub(crate) struct Traces {
    processor: BatchSpanProcessor,
    sampler: Box<dyn ShouldSample>,
}

/// What the span of a call that is no part of a run says of it.
pub(crate) struct DirectCall<'a> {
    id: CallId,
    scope: &'a Scope,
    pin: &'a Pin,
    tool: &'a str,
    began: Timestamp,
}

/// One that has begun.
pub(crate) struct Span {
    pub(super) id: TraceParent,
    /// Whether it is outside this product, and its id.
    pub(super) parent: Option<(bool, u64)>,
    pub(super) name: String,
    pub(super) kind: SpanKind,
    pub(super) began: Timestamp,
    pub(super) attributes: Vec<KeyValue>,
}

impl Traces {
    /// Nothing, unless an endpoint is named.
    pub(crate) fn from_environment() -> Result<Option<Arc<Self>>> {
        let variable = |name| std::env::var(name).unwrap_or_default().to_lowercase();
        let endpoints = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"].map(variable);
        if endpoints.concat().is_empty()
            || variable("OTEL_SDK_DISABLED") == "true"
            || variable("OTEL_TRACES_EXPORTER") == "none"
        {
            return Ok(None);
        }
        let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build().map_err(|cause| {
            Error::invalid_request(format!("the OTEL_EXPORTER_OTLP_* variables cannot be used: {cause}"))
        })?;
        let is_named =
            !variable("OTEL_SERVICE_NAME").is_empty() || variable("OTEL_RESOURCE_ATTRIBUTES").contains("service.name=");
        let name = (!is_named).then(|| KeyValue::new("service.name", "toolwright"));
        let mut processor = BatchSpanProcessor::builder(exporter).build();
        processor.set_resource(&Resource::builder().with_attributes(name).build());
        Ok(Some(Arc::new(Self { processor, sampler: Config::default().sampler })))
    }

    /// The first span of some work, which goes on the `remote` one's trace or else begins the trace `own`.
    pub(super) fn enter(&self, remote: Option<TraceParent>, own: u128, span: u64) -> TraceParent {
        let trace = remote.map_or(own, |remote| remote.trace);
        let parent = remote.map(|remote| Context::new().with_remote_span_context(context_of(remote, true)));
        let verdict = self.sampler.should_sample(parent.as_ref(), trace.into(), "", &SpanKind::Internal, &[], &[]);
        TraceParent { trace, span, is_sampled: verdict.decision == SamplingDecision::RecordAndSample }
    }

    pub(crate) fn send_call(&self, remote: Option<TraceParent>, call: &DirectCall<'_>, result: &Result<CallResult>) {
        let (id, parent) =
            (self.enter(remote, rand::random(), rand::random()), remote.map(|remote| (true, remote.span)));
        // A canary may have answered.
        let pin =
            Pin { revision: result.as_ref().map_or(call.pin.revision, |result| result.revision), ..call.pin.clone() };
        let span = Span::new(id, parent, call.began).of_tool(call.tool).of_revision(call.scope, &pin);
        self.send(span.with("toolwright.call.id", call.id.to_string()).end(fresh::now(), result.as_ref().err()));
    }

    pub(super) fn send(&self, span: SpanData) {
        if span.span_context.is_sampled() {
            self.processor.on_end(span);
        }
    }

    /// Sends what is left, for a second at most, since every command ends with this.
    pub(crate) async fn close(self: Arc<Self>) {
        _ = tokio::task::spawn_blocking(move || self.processor.shutdown_with_timeout(Duration::from_secs(1))).await;
    }
}

impl<'a> DirectCall<'a> {
    pub(crate) fn of(call: &Call<'a>) -> Self {
        let (pin, name) = (&call.target.pin, call.contract().and_then(ToolContract::name));
        let tool = name.map_or(pin.entry.as_str(), ToolName::as_str);
        Self { id: call.id.clone(), scope: call.scope, pin, tool, began: call.determinants.now }
    }
}

impl Span {
    pub(super) fn new(id: TraceParent, parent: Option<(bool, u64)>, began: Timestamp) -> Self {
        Self { id, parent, name: String::new(), kind: SpanKind::Internal, began, attributes: Vec::new() }
    }

    pub(super) fn with(mut self, key: &'static str, value: impl Into<opentelemetry::Value>) -> Self {
        self.attributes.push(KeyValue::new(key, value));
        self
    }

    /// As the conventions for generative AI name one.
    pub(super) fn of_operation(self, operation: &'static str, key: &'static str, subject: &str) -> Self {
        let named = Self { name: format!("{operation} {subject}"), ..self };
        named.with("gen_ai.operation.name", operation).with(key, subject.to_owned())
    }

    pub(super) fn of_tool(self, name: &str) -> Self {
        self.of_operation("execute_tool", "gen_ai.tool.name", name)
    }

    pub(super) fn of_revision(self, scope: &Scope, pin: &Pin) -> Self {
        self.with("toolwright.scope", scope.to_string())
            .with("toolwright.entry", pin.entry.to_string())
            .with("toolwright.revision", pin.revision.to_string())
    }

    /// An error's message may quote an input, so only its code is sent.
    pub(super) fn end(mut self, at: Timestamp, error: Option<&Error>) -> SpanData {
        self.attributes.extend(error.map(|error| KeyValue::new("error.type", error.code.to_string())));
        let time = |at: Timestamp| SystemTime::UNIX_EPOCH + Duration::from_millis(at.as_millis().unsigned_abs());
        let (parent_span_is_remote, parent) = self.parent.unwrap_or_default();
        SpanData {
            span_context: context_of(self.id, false),
            parent_span_id: parent.into(),
            parent_span_is_remote,
            span_kind: self.kind,
            name: self.name.into(),
            start_time: time(self.began),
            end_time: time(at.max(self.began)),
            attributes: self.attributes,
            dropped_attributes_count: 0,
            events: Default::default(),
            links: Default::default(),
            status: error.map_or(Status::Unset, |error| Status::error(error.code.to_string())),
            instrumentation_scope: InstrumentationScope::builder("toolwright")
                .with_version(env!("CARGO_PKG_VERSION"))
                .build(),
        }
    }
}

fn context_of(TraceParent { trace, span, is_sampled }: TraceParent, is_remote: bool) -> SpanContext {
    SpanContext::new(trace.into(), span.into(), TraceFlags::new(is_sampled.into()), is_remote, TraceState::NONE)
}
