//! `fetch` against servers on loopback. No name is ever looked up outside the process.

mod guard;
mod requests;
mod secrets;

use std::net::SocketAddr;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use toolwright_store::Store;

use super::*;
use crate::vault::Vault;

/// One function's view of the network.
struct Script {
    network: Network,
    grants: Grants,
    seed: ContentHash,
    folder: tempfile::TempDir,
}

struct Server {
    port: u16,
    /// As a grant names it.
    host: String,
    seen: Seen,
}

/// Each request, as `{method, uri, headers, body}`.
type Seen = Arc<Mutex<Vec<Value>>>;

/// Gives 127.0.0.1 for every name.
struct Loopback;

impl Resolve for Loopback {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(async { Ok(Box::new([SocketAddr::from(([127, 0, 0, 1], 0))].into_iter()) as Addrs) })
    }
}

impl Script {
    /// `settings` go under `[network]`. It is granted the secret `KEY`, and a value may take 1 MiB.
    fn new(hosts: &[&str], settings: &str) -> Self {
        let config = Arc::new(Config::parse("", &format!("[limits]\nvalue_mb = 1\n[network]\n{settings}")).unwrap());
        let folder = tempfile::tempdir().unwrap();
        let store = Arc::new(Store::open(&folder.path().join("store.db")).unwrap());
        let secrets = Secrets::new(store, Arc::new(Vault::new(folder.path().join("secret.key"))));
        let clients = Clients::new(&config.network, Arc::new(Loopback));
        let grants = serde_json::from_value(json!({"http": hosts, "secrets": ["KEY"]})).unwrap();
        Self {
            network: Network { clients, ..Network::new(config, secrets) },
            grants,
            seed: ContentHash::of("seed"),
            folder,
        }
    }

    async fn send(&self, request: Value) -> Result<HttpResponse> {
        let mut request: HttpRequest = serde_json::from_value(request).unwrap();
        if request.method.is_empty() {
            request.method = if request.body.is_some() { "POST" } else { "GET" }.into();
        }
        let (scope, grants, seed) = (&Scope::default(), &self.grants, &self.seed);
        self.network
            .fetch(Permit { scope, grants, seed, idempotency_key: "key-1" }, &request, request.is_idempotent())
            .await
    }

    async fn fails(&self, request: Value, code: ErrorCode, part: &str) -> Error {
        let error = self.send(request).await.unwrap_err();
        assert!(error.code == code && error.message.contains(part), "wanted {code} with {part:?}, got {error:?}");
        error
    }
}

impl Server {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, seen) = (listener.local_addr().unwrap(), Seen::default());
        tokio::spawn(
            axum::serve(listener, axum::Router::new().fallback(respond).with_state(seen.clone())).into_future(),
        );
        Self { port: address.port(), host: address.to_string(), seen }
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.host)
    }

    fn last(&self) -> Value {
        self.seen.lock().last().unwrap().clone()
    }

    fn count(&self) -> usize {
        self.seen.lock().len()
    }
}

/// `/307?URL` redirects, and a path with no other meaning echoes the request.
async fn respond(State(seen): State<Seen>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = String::from_utf8_lossy(&axum::body::to_bytes(body, usize::MAX).await.unwrap()).into_owned();
    let headers: Value = head.headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
    let echo = json!({"method": head.method.as_str(), "uri": head.uri.to_string(), "headers": headers, "body": body});
    seen.lock().push(echo.clone());
    let query = percent_decode_str(head.uri.query().unwrap_or_default()).decode_utf8_lossy().into_owned();
    let chunk = || Ok::<_, std::io::Error>(vec![b'x'; 1 << 16]);
    match &head.uri.path()[1..] {
        status @ ("302" | "303" | "307") => {
            (status.parse::<StatusCode>().unwrap(), [("location", query)]).into_response()
        }
        "loop" => (StatusCode::FOUND, [("location", "/loop")]).into_response(),
        "silent" => std::future::pending().await,
        "stalled" => Body::from_stream(stream::iter([chunk()]).chain(stream::pending())).into_response(),
        "endless" => Body::from_stream(stream::repeat_with(chunk)).into_response(),
        _ => ([("x-echo", query)], echo.to_string()).into_response(),
    }
}
