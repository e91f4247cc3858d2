//! MCP over Streamable HTTP.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use toolwright_model::identity::Source;
use toolwright_model::{Error, ErrorCode, json};
use toolwright_runtime::{Caller, Runtime};

use super::McpServer;
use crate::gateway::Local;
use crate::http::{Refusal, largest_request, read_body};

/// For each caller. Clients seldom end their sessions, so idle ones are closed.
const MOST_SESSIONS: usize = 4_096;
const IDLE_SESSION: Duration = Duration::from_secs(30 * 60);

/// Each caller has an endpoint of its own, so a session's id is worth nothing with another token.
pub(crate) struct Endpoints {
    runtime: Arc<Runtime>,
    by_caller: Mutex<HashMap<String, Endpoint>>,
}

#[derive(Clone)]
struct Endpoint {
    service: StreamableHttpService<McpServer<Local>, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
}

pub(crate) async fn serve(
    State(endpoints): State<Arc<Endpoints>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Result<Response, Refusal> {
    endpoints.runtime.read_catalog(&caller).await?;
    let Endpoint { service, sessions } = endpoints.of(caller.through(Source::AgentIde).for_span(None));
    if !request.headers().contains_key("Mcp-Session-Id") && sessions.sessions.read().await.len() >= MOST_SESSIONS {
        return Err(Error::new(ErrorCode::Busy, format!("this token has {MOST_SESSIONS} sessions open")).into());
    }
    let (head, body) = request.into_parts();
    let body = read_body(body, largest_request(&endpoints.runtime.config().limits)).await?;
    json::check_node_count(&body)?;
    let body = Body::from(json::saturate_integers(&body).into_owned());
    Ok(service.handle(Request::from_parts(head, body)).await.into_response())
}

impl Endpoints {
    pub(crate) fn new(runtime: Arc<Runtime>) -> Self {
        Self { runtime, by_caller: Mutex::default() }
    }

    fn of(&self, caller: Caller) -> Endpoint {
        self.by_caller.lock().entry(caller.fingerprint()).or_insert_with(|| self.open(caller)).clone()
    }

    fn open(&self, caller: Caller) -> Endpoint {
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION);
        let sessions = Arc::new(sessions);
        // The token and the origin have been checked already, and a proxy may send any `Host`.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX)
            .with_cancellation_token(self.runtime.parked().child_token());
        let gateway = Local { runtime: Arc::clone(&self.runtime), caller };
        let ending = self.runtime.closing().clone();
        let server = move || Ok(McpServer { gateway: gateway.clone(), person: None, ending: ending.clone() });
        Endpoint { service: StreamableHttpService::new(server, Arc::clone(&sessions), config), sessions }
    }
}
