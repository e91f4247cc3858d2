//! Asking for operations, without knowing which process runs them.

use std::sync::Arc;

use serde_json::Value;
use toolwright_model::{Error, Result, TraceParent};
use toolwright_runtime::operations::Operation;
use toolwright_runtime::{Caller, ListedTool, Runtime};

pub trait Gateway: Sized + Send + Sync + 'static {
    fn invoke(&self, operation: &str, input: Value) -> impl Future<Output = Result<Value>> + Send;

    /// The same, for work that is done for a span of the client's.
    #[must_use]
    fn for_span(&self, span: TraceParent) -> Self;

    /// A live tool, if it can be told at once.
    fn describe_tool(&self, _name: &str) -> Option<ListedTool> {
        None
    }

    fn send<O: Operation>(&self, operation: O) -> impl Future<Output = Result<O::Output>> + Send {
        send_as_json(self, operation)
    }
}

pub(crate) async fn send_as_json<O: Operation>(gateway: &impl Gateway, operation: O) -> Result<O::Output> {
    let output = gateway.invoke(O::NAME, serde_json::to_value(operation).map_err(Error::internal)?).await?;
    serde_json::from_value(output)
        .map_err(|cause| Error::internal(format!("the result of `{}` was not understood: {cause}", O::NAME)))
}

/// A runtime in this process, for one caller.
#[derive(Clone)]
pub(crate) struct Local {
    pub runtime: Arc<Runtime>,
    pub caller: Caller,
}

impl Gateway for Local {
    async fn invoke(&self, operation: &str, input: Value) -> Result<Value> {
        self.runtime.invoke(&self.caller, operation, input).await.map_err(|error| self.caller.shown(error))
    }

    async fn send<O: Operation>(&self, operation: O) -> Result<O::Output> {
        Box::pin(self.runtime.perform(&self.caller, operation)).await.map_err(|error| self.caller.shown(error))
    }

    fn for_span(&self, span: TraceParent) -> Self {
        Self { runtime: Arc::clone(&self.runtime), caller: self.caller.clone().for_span(Some(span)) }
    }

    fn describe_tool(&self, name: &str) -> Option<ListedTool> {
        self.runtime.describe_tool(&self.caller, name)
    }
}
