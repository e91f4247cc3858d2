//! A session with an MCP server of either protocol generation. This is the only file that knows `rmcp`.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::StreamExt;
use parking_lot::Mutex;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, ClientJsonRpcMessage, ClientRequest,
    Implementation, JsonRpcMessage, ListToolsRequest, PaginatedRequestParams, ProtocolVersion,
};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, Peer, RunningService};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransport, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse, StreamableHttpResponseLimits,
};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Map, Value, json};
use sse_stream::Sse;
use toolwright_model::json::encoded_length;

use super::attempt::{Attempt, Failure, with_detail};
use super::endpoint::{Endpoint, transport_failure};
use super::oauth::OAuth;
use super::process::{Pipes, Process, Program, StderrTail};

/// For each of saying goodbye and the server's exit.
const CLOSING_GRACE: Duration = Duration::from_secs(1);
/// For a dead server's last words to come through.
const STDERR_GRACE: Duration = Duration::from_millis(100);
const QUOTED_CHARACTERS: usize = 2_000;
/// Our own JSON-RPC error, which stands in for an event that was too large to read.
const EVENT_TOO_LARGE: i32 = -31_413;
/// `rmcp` reports these losses as if the server had answered with them.
const LOSSES: [&str; 2] = ["Session expired (HTTP 404)", "streamable HTTP session was re-initialized"];

type Service = RunningService<RoleClient, ClientConfig>;
type HttpError = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;

pub(super) enum Server {
    Stdio(Program),
    Http { endpoint: Endpoint, headers: Box<HeaderMap>, oauth: Option<Box<OAuth>> },
}

pub(super) struct Session {
    link: Link,
    peer: Peer<RoleClient>,
    running: Mutex<Option<(Service, Option<Process>)>>,
}

/// The part of a session that is there before the handshake.
struct Link {
    server: Arc<Server>,
    token: Arc<Mutex<Option<String>>>,
    stderr: Arc<StderrTail>,
    broken: AtomicBool,
}

impl Session {
    pub(super) async fn open(server: Arc<Server>, attempt: &Attempt<'_>) -> Result<Self, Failure> {
        let link = Link { server, token: Arc::default(), stderr: Arc::default(), broken: AtomicBool::new(false) };
        link.authorize(attempt).await?;
        let identity = Implementation::new("toolwright", env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), identity);
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let largest = attempt.largest_response();
        let (opened, process) = match &*link.server {
            Server::Stdio(program) => {
                let (process, Pipes { stdin, stdout, stderr }) = program.spawn(None, attempt)?;
                let tail = Arc::clone(&link.stderr);
                tokio::spawn(async move { tail.drain(stderr).await });
                let transport = AsyncRwTransport::new_client(stdout, stdin).with_max_line_length(largest);
                (client.serve_with_lifecycle(transport, lifecycle).await, Some(process))
            }
            Server::Http { endpoint, headers, .. } => {
                let config = StreamableHttpClientTransportConfig::with_uri(endpoint.url.as_str())
                    .custom_headers(headers.iter().map(|(name, value)| (name.clone(), value.clone())).collect())
                    .max_concurrent_requests(256)
                    .max_json_response_size(largest)
                    .max_sse_event_size(largest);
                let http = HttpClient { inner: endpoint.client().await?.clone(), token: Arc::clone(&link.token) };
                let transport = StreamableHttpClientTransport::with_client(http, config);
                (client.serve_with_lifecycle(transport, lifecycle).await, None)
            }
        };
        match opened {
            Ok(service) => Ok(Self { link, peer: service.peer().clone(), running: Some((service, process)).into() }),
            Err(error) => Err(link.explain_handshake(error, attempt).await),
        }
    }

    pub(super) fn is_alive(&self) -> bool {
        let mut running = self.running.lock();
        let process = running.as_mut().and_then(|(_, process)| process.as_mut());
        let has_exited = process.is_some_and(|process| !matches!(process.child.try_wait(), Ok(None)));
        !(has_exited || self.peer.is_transport_closed() || self.link.broken.load(Ordering::Relaxed))
    }

    /// As plain JSON, since `rmcp`'s typed listing fails as a whole for one malformed tool.
    pub(super) async fn list_tools(&self, attempt: &Attempt<'_>) -> Result<Vec<Value>, Failure> {
        self.link.authorize(attempt).await?;
        let (mut tools, mut cursor, mut size) = (Vec::new(), None, 0);
        loop {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
            let page = match self.peer.send_request(ClientRequest::ListToolsRequest(request)).await {
                Ok(page) => json!(page),
                Err(error) => return Err(self.link.explain(error, attempt).await),
            };
            size += encoded_length(&page);
            attempt.check_size(size)?;
            let listed = page["tools"].as_array();
            tools.extend_from_slice(
                listed.ok_or_else(|| Failure::Failed("the server's listing has no `tools`".into()))?,
            );
            cursor = page["nextCursor"].as_str().filter(|next| !next.is_empty()).map(String::from);
            if cursor.is_none() {
                return Ok(tools);
            }
        }
    }

    /// Dropping the future tells the server to cancel.
    pub(super) async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        attempt: &Attempt<'_>,
    ) -> Result<String, Failure> {
        self.link.authorize(attempt).await?;
        attempt.mark_sent();
        let mut call = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        call.meta = crate::telemetry::outgoing()
            .map(|(key, span)| rmcp::model::JsonObject::from_iter([(key.into(), span.into())]).into());
        let result = match self.peer.call_tool_once(call).await {
            Ok(CallToolResponse::Complete(result)) => result,
            Ok(_) => {
                return Err(Failure::Failed(format!("the tool `{tool}` wants input that a connector cannot give")));
            }
            Err(error) => return Err(self.link.explain(error, attempt).await),
        };
        let blocks: Vec<&str> =
            result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
        let text = match &result.structured_content {
            Some(structured) if blocks.is_empty() => structured.to_string(),
            _ => blocks.join("\n"),
        };
        if result.is_error == Some(true) {
            let reason = attempt.quote(&text, QUOTED_CHARACTERS);
            return Err(Failure::Failed(with_detail(format!("the tool `{tool}` failed"), &reason)));
        }
        Ok(text)
    }

    pub(super) async fn close(&self) {
        let Some((mut service, process)) = self.running.lock().take() else { return };
        // Whatever does not end by itself is ended by being dropped.
        let _ = service.close_with_timeout(CLOSING_GRACE).await;
        if let Some(mut process) = process {
            let _ = tokio::time::timeout(CLOSING_GRACE, process.child.wait()).await;
        }
    }
}

impl Link {
    async fn authorize(&self, attempt: &Attempt<'_>) -> Result<(), Failure> {
        if let Server::Http { oauth: Some(oauth), .. } = &*self.server {
            let token = oauth.token(attempt).await?;
            *self.token.lock() = Some(token);
        }
        Ok(())
    }

    async fn explain_handshake(&self, error: ClientInitializeError, attempt: &Attempt<'_>) -> Failure {
        let last = match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => *fallback,
            error => error,
        };
        let error = match last {
            ClientInitializeError::TransportError { error, .. } => ServiceError::TransportSend(error),
            ClientInitializeError::JsonRpcError(error) => ServiceError::McpError(error),
            ClientInitializeError::ConnectionClosed(_) => ServiceError::TransportClosed,
            other => {
                let cause = attempt.quote(&other.to_string(), QUOTED_CHARACTERS);
                return Failure::Failed(format!("the MCP handshake failed: {cause}"));
            }
        };
        self.explain(error, attempt).await
    }

    /// Also notes whether the session is of any further use.
    async fn explain(&self, error: ServiceError, attempt: &Attempt<'_>) -> Failure {
        let quote = |text: &str| attempt.quote(text, QUOTED_CHARACTERS);
        let http_error = match error {
            ServiceError::ResponseTooLarge { .. } => return Failure::TooLarge,
            ServiceError::McpError(error) if error.code.0 == EVENT_TOO_LARGE => return Failure::TooLarge,
            ServiceError::McpError(error) if !LOSSES.iter().any(|loss| error.message.starts_with(loss)) => {
                return Failure::Failed(format!("MCP error {}: {}", error.code.0, quote(&error.message)));
            }
            ServiceError::UnexpectedResponse => return Failure::Lost("the server's answer is malformed".into()),
            ServiceError::TransportSend(error) => error.error.downcast::<HttpError>().ok().map(|error| *error),
            _ => None,
        };
        let (failure, status) = match http_error {
            Some(HttpError::ResponseBodyTooLarge { .. }) => return Failure::TooLarge,
            Some(HttpError::HttpStatus(error)) => return Failure::Failed(format!("HTTP {}", error.status)),
            Some(HttpError::Client(error)) => (transport_failure(&error), None),
            Some(HttpError::AuthRequired(_)) => (Failure::Failed("HTTP 401 Unauthorized".into()), Some(401)),
            Some(HttpError::InsufficientScope(_)) => (Failure::Failed("HTTP 403 Forbidden".into()), None),
            Some(HttpError::UnexpectedServerResponse(text)) if text.starts_with("HTTP ") => {
                (Failure::Failed(attempt.quote(&text, 200)), text.starts_with("HTTP 401").then_some(401))
            }
            Some(error @ (HttpError::SessionExpired | HttpError::ReinitializationFailed(_))) => {
                (Failure::Failed(quote(&error.to_string())), None)
            }
            Some(other) => (Failure::Lost(quote(&other.to_string())), None),
            None => {
                self.broken.store(true, Ordering::Relaxed);
                tokio::time::sleep(STDERR_GRACE).await;
                return Failure::Lost(with_detail(
                    "the server closed the connection".into(),
                    &self.stderr.quote(attempt),
                ));
            }
        };
        self.broken.store(true, Ordering::Relaxed);
        let token = self.token.lock().clone();
        if let (Some(401), Server::Http { oauth: Some(oauth), .. }, Some(token)) = (status, &*self.server, token) {
            oauth.forget(&token).await;
        }
        failure
    }
}

/// `rmcp`'s own client, with a token that can change during a session, and with two failures told apart that it would
/// report as silence.
#[derive(Clone)]
struct HttpClient {
    inner: reqwest::Client,
    token: Arc<Mutex<Option<String>>>,
}

impl HttpClient {
    fn token(&self) -> Option<String> {
        self.token.lock().clone()
    }
}

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        self.post_message_with_response_limits(uri, message, session, None, headers, Default::default()).await
    }

    async fn post_message_with_response_limits(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
        limits: StreamableHttpResponseLimits,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        let id = if let JsonRpcMessage::Request(request) = &message { Some(request.id.clone()) } else { None };
        let post = self.inner.post_message_with_response_limits(uri, message, session, self.token(), headers, limits);
        match post.await.map_err(without_url)? {
            // How many servers refuse a session that they have forgotten. With no id, it would reach no caller.
            StreamableHttpPostResponse::Json(JsonRpcMessage::Error(refusal), _) if refusal.id.is_none() => Err(
                HttpError::UnexpectedServerResponse(format!("HTTP request refused: {}", refusal.error.message).into()),
            ),
            StreamableHttpPostResponse::Sse(events, session) => {
                let events = events.map(move |event| match event {
                    Err(error) if error.to_string().contains("exceeded the maximum size") => {
                        let error = json!({ "code": EVENT_TOO_LARGE, "message": "too large" });
                        Ok(Sse::default().data(json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string()))
                    }
                    event => event,
                });
                Ok(StreamableHttpPostResponse::Sse(events.boxed(), session))
            }
            response => Ok(response),
        }
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        self.inner.delete_session(uri, session, self.token(), headers).await.map_err(without_url)
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<BoxedSseResponse, HttpError> {
        self.inner.get_stream(uri, session, last_event, self.token(), headers).await.map_err(without_url)
    }
}

/// `rmcp` logs its errors, and the URL may hold a secret.
fn without_url(error: HttpError) -> HttpError {
    match error {
        HttpError::Client(error) => HttpError::Client(error.without_url()),
        error => error,
    }
}
