//! MCP, in both protocol generations and over both transports. Only this module knows `rmcp`.

mod elicitation;
mod forms;
mod http;
mod message;
mod stdio;
mod tools;

use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, InitializeRequestParams, InitializeResult,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;
use toolwright_model::Error;
use toolwright_runtime::operations::ToolList;

use self::elicitation::{Exchange, Person};
pub(crate) use self::http::{Endpoints, serve as serve_http};
pub use self::stdio::serve as serve_stdio;
use self::tools::Door;
use crate::gateway::Gateway;

const INSTRUCTIONS: &str = "Toolwright lets you add tools and workflows while it runs. Look with `tool_search` first: \
    the tool may exist. To build one, if you may author, call `guide` and follow it: send TypeScript to \
    `script_compile`, mend what it reports, and `script_promote` it. It is then a tool of its own, which `tool_call` \
    also reaches. YAML workflows chain tools, models and people's decisions, on request or on a trigger, and `flow` \
    runs them. Nothing goes live without a passing test case, and a release can be rolled back.";

struct McpServer<G> {
    gateway: G,
    person: Option<Person<G>>,
    /// Cancelled when no more requests will come. It ends the subscriptions and forms, which would hold up the exit.
    ending: CancellationToken,
}

impl<G: Gateway + Clone> ServerHandler for McpServer<G> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
            .with_server_info(Implementation::new("toolwright", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    /// A client of the `initialize` generation hears of changes for as long as its session lasts.
    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        context.peer.set_peer_info(request.clone());
        let result = self.negotiate_initialize(&request)?;
        let mut changes = Changes::from_now(self.gateway.clone()).await?;
        tokio::spawn(async move {
            while !context.peer.is_transport_closed() {
                if changes.wait().await {
                    _ = context.peer.notify_tool_list_changed().await;
                }
            }
        });
        Ok(result)
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    /// A client of the stateless generation hears of changes for as long as it keeps this request open.
    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = Changes::from_now(self.gateway.clone()).await?;
        let relay = context.request_context().ct.run_until_cancelled(async {
            loop {
                if changes.wait().await {
                    _ = context.sink().notify_tool_list_changed().await;
                }
            }
        });
        self.ending.run_until_cancelled(relay).await;
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        tools::list(&self.gateway).await.map(ListToolsResult::with_all_items).map_err(protocol_error)
    }

    /// With this, `rmcp` holds a request's `Mcp-Param-*` headers against its arguments.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.gateway.describe_tool(name).as_ref().map(tools::script_tool)
    }

    /// Cancelling drops the call. That stops a tool, but an operation that changes something finishes regardless.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let exchange = Exchange { server: self, context: &context, door: Door::of(&request.name) };
        if request.request_state.as_ref().is_some_and(|state| !exchange.recognizes(state)) {
            return Err(ErrorData::invalid_params("`requestState` is not one that this server gave", None));
        }
        let result = context.ct.run_until_cancelled(Box::pin(exchange.respond(request))).await;
        let result = result.ok_or_else(|| ErrorData::internal_error("the request was cancelled", None))?;
        Ok(result.unwrap_or_else(|error| exchange.door.failure(&error).into()))
    }
}

/// Follows the catalog's version.
struct Changes<G> {
    gateway: G,
    version: u32,
}

impl<G: Gateway> Changes<G> {
    async fn from_now(gateway: G) -> Result<Self, ErrorData> {
        let version = gateway.send(ToolList { after: None, limit: Some(0) }).await.map_err(protocol_error)?.version;
        Ok(Self { gateway, version })
    }

    /// Whether the tools changed. If they do not, it returns after a while anyway.
    async fn wait(&mut self) -> bool {
        match self.gateway.send(ToolList { after: Some(self.version), limit: Some(0) }).await {
            Ok(listed) if listed.version != self.version => {
                self.version = listed.version;
                true
            }
            // A server that is closing or unreachable answers at once, and must not be asked in a tight loop.
            _ => {
                tokio::time::sleep(Duration::from_millis(100)).await;
                false
            }
        }
    }
}

fn protocol_error(error: Error) -> ErrorData {
    ErrorData::internal_error(error.message.clone(), Some(serde_json::json!({"error": error})))
}
