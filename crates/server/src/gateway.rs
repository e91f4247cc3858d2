//! Asking for operations, without knowing which process runs them.

use std::sync::Arc;

use serde_json::Value;
use toolwright_model::{Error, Result};
use toolwright_runtime::operations::Operation;
use toolwright_runtime::{Caller, ListedTool, Runtime};

pub trait Gateway: Send + Sync + 'static {
    fn invoke(&self, operation: &str, input: Value) -> impl Future<Output = Result<Value>> + Send;

    /// A live tool, if it can be told at once.
    fn describe_tool(&self, _name: &str) -> Option<ListedTool> {
        None
    }

    fn send<O: Operation>(&self, operation: O) -> impl Future<Output = Result<O::Output>> + Send {
        async move {
            let output = self.invoke(O::NAME, serde_json::to_value(operation).map_err(Error::internal)?).await?;
            serde_json::from_value(output)
                .map_err(|cause| Error::internal(format!("the result of `{}` was not understood: {cause}", O::NAME)))
        }
    }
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

    fn describe_tool(&self, name: &str) -> Option<ListedTool> {
        self.runtime.describe_tool(&self.caller, name)
    }
}
