use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpSocket};
use toolwright_model::connector::ConnectorRequest;

use super::*;

pub(super) struct Upstream {
    pub url: String,
    /// Each request's path and query.
    seen: Arc<Mutex<Vec<String>>>,
}

impl Upstream {
    pub(super) async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let upstream = Self { url: format!("http://{}", listener.local_addr().unwrap()), seen: Arc::default() };
        let router = axum::Router::new().fallback(respond).with_state(Arc::clone(&upstream.seen));
        tokio::spawn(axum::serve(listener, router).into_future());
        upstream
    }

    /// The token endpoint issues the listed tokens in turn.
    pub(super) fn auth(&self, seconds: u32, tokens: &str) -> Value {
        let url = format!("{}/token?{seconds},{tokens}", self.url);
        json!({ "type": "client_credentials", "tokenUrl": url, "clientId": "me", "clientSecret": "a&b c", "scope": "s" })
    }

    fn connector(&self, changes: Value) -> Connectors {
        let base = format!("{}/v1", self.url);
        let mut section = json!({ "baseUrl": base, "allowedMethods": ["get", "POST"], "allowedPaths": ["/"] });
        section.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        connector("http", section)
    }
}

async fn respond(State(seen): State<Arc<Mutex<Vec<String>>>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = String::from_utf8(axum::body::to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
    let header = |name| head.headers.get(name).map_or("-", |value| value.to_str().unwrap());
    let (uri, query) = (head.uri.to_string(), head.uri.query().unwrap_or_default());
    let earlier = seen.lock().iter().filter(|earlier| **earlier == uri).count();
    seen.lock().push(uri.clone());
    match head.uri.path().trim_start_matches("/v1") {
        "/token" => {
            assert_eq!(body, "grant_type=client_credentials&client_id=me&client_secret=a%26b+c&scope=s");
            let words: Vec<&str> = query.split(',').collect();
            json!({ "expires_in": words[0], "access_token": words[1 + earlier] }).to_string().into_response()
        }
        "/who" => header("authorization").to_owned().into_response(),
        "/denied" => {
            (StatusCode::UNAUTHORIZED, format!("{}{}", ".".repeat(185), header("authorization"))).into_response()
        }
        "/refused" => (StatusCode::BAD_REQUEST, body).into_response(),
        "/303" => (StatusCode::SEE_OTHER, [("location", query)]).into_response(),
        "/307" => (StatusCode::TEMPORARY_REDIRECT, [("location", query)]).into_response(),
        "/hang" => std::future::pending().await,
        "/endless" => Body::from_stream(futures::stream::repeat(Ok::<_, String>("x".repeat(9_999)))).into_response(),
        "/latin" => ([("content-type", "text/plain; charset=ISO-8859-1")], &b"caf\xe9"[..]).into_response(),
        _ => {
            let headers = ["content-type", "accept", "idempotency-key"].map(header).join(" ");
            format!("{} {uri} {headers} {body}", head.method).into_response()
        }
    }
}

#[tokio::test]
async fn a_request_has_the_defaults_that_the_step_leaves_out() {
    let shop = Upstream::start().await.connector(json!({}));
    for (request, expected) in [
        (json!({ "payload": "é" }), "POST /v1/ application/json application/json key-1 é"),
        (
            json!({ "method": "get", "operation": "a?b=c d", "payload": "x" }),
            "GET /v1/a?b=c%20d - application/json key-1 ",
        ),
        (json!({ "method": "GET", "contentType": "a/b", "payload": "x" }), "GET /v1/ a/b application/json key-1 x"),
        (json!({ "path": "/latin", "operation": "unused" }), "café"),
    ] {
        assert_eq!(output(&shop, request).await, expected);
    }
    let mut annotations = call(&shop, json!({ "timeoutMs": 60_000 })).await.unwrap().annotations;
    assert!(annotations.remove("connector.duration_ms").is_some());
    let expected =
        json!({ "connector.type": "http", "connector.timeout_ms": "60000", "connector.http.status_code": "200" });
    assert_eq!(json!(annotations), expected);
}

#[tokio::test]
async fn what_is_refused_is_never_sent() {
    let upstream = Upstream::start().await;
    for (changes, request, part) in [
        (json!({ "allowedMethods": null }), json!({}), "`allowedMethods` in connectors.json lists nothing"),
        (json!({ "allowedPaths": [] }), json!({}), "`allowedPaths` in connectors.json lists nothing"),
        (json!({}), json!({ "method": "delete" }), "method `DELETE`"),
        (json!({ "allowedPaths": ["/a/*"] }), json!({ "path": "/a/%2e%2e/b" }), "path `/b`"),
        (json!({}), json!({ "contentType": "a/b\r\nX-Admin: 1" }), "line break"),
    ] {
        fails(&upstream.connector(changes), request, ErrorCode::ConnectorFailed, part).await;
    }
    assert!(upstream.seen.lock().is_empty());
}

#[tokio::test]
async fn redirects_obey_the_allow_lists() {
    let (upstream, other) = (Upstream::start().await, Upstream::start().await);
    let shop = upstream.connector(json!({ "allowedPaths": ["/30*", "/ok"] }));
    let via = |path: &str| json!({ "path": path, "payload": "x" });
    assert_eq!(output(&shop, via("/307?ok")).await, "POST /v1/ok application/json application/json key-1 x");
    assert_eq!(output(&shop, via("/303?/v1/ok")).await, "GET /v1/ok - application/json key-1 ");
    for (path, part) in [
        ("/307?admin", "`allowedPaths`"),
        ("/307?/ok", "leaves"),
        (&format!("/307?{}/v1/ok", other.url), "another scheme, host or port"),
        ("/307", "more than 10 redirects"),
    ] {
        fails(&shop, via(path), ErrorCode::ConnectorFailed, part).await;
    }
    let only_post = upstream.connector(json!({ "allowedMethods": ["POST"] }));
    fails(&only_post, via("/303?ok"), ErrorCode::ConnectorFailed, "method `GET`").await;
    assert!(other.seen.lock().is_empty());
}

#[tokio::test]
async fn a_failure_gives_the_reason_and_no_secret() {
    let upstream = Upstream::start().await;
    let shop = upstream.connector(json!({ "defaultHeaders": { "Authorization": "Bearer hunter2-hunter2" } }));
    for (body, reason) in
        [(r#"{"error":"b","description":"a"}"#, "a"), (r#"{"error":"bad hunter2-hunter2"}"#, "bad ***")]
    {
        let request = json!({ "path": "/refused", "payload": body });
        fails(&shop, request, ErrorCode::ConnectorFailed, &format!("HTTP 400 Bad Request: {reason}")).await;
    }
    // The token straddles the place where the body is cut.
    fails(&shop, json!({ "path": "/denied" }), ErrorCode::ConnectorFailed, "...***").await;
    fails(&shop, json!({ "path": "/endless" }), ErrorCode::LimitExceeded, "value_mb").await;
}

#[tokio::test]
async fn only_an_unrepeatable_request_that_was_sent_has_an_unknown_effect() {
    let shop = Upstream::start().await.connector(json!({}));
    fails(&shop, json!({ "path": "/hang", "timeoutMs": 100 }), ErrorCode::EffectUnknown, "timed out").await;
    let get = json!({ "path": "/hang", "timeoutMs": 100, "method": "GET" });
    fails(&shop, get, ErrorCode::ConnectorFailed, "timed out").await;

    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://user:hunter2@{}/hunter2", socket.local_addr().unwrap());
    let shop = connector("http", json!({ "baseUrl": url, "allowedMethods": ["POST"], "allowedPaths": ["/"] }));
    assert!(!fails(&shop, json!({}), ErrorCode::ConnectorFailed, "cannot connect").await.contains("hunter2"));

    // It hangs up on one request. A second would wait, and fail as a timeout.
    let listener = socket.listen(8).unwrap();
    let hang_up = async { listener.accept().await.unwrap().0.read(&mut [0; 4_096]).await.unwrap() };
    tokio::join!(hang_up, fails(&shop, json!({}), ErrorCode::EffectUnknown, "connection was lost"));
}

#[tokio::test]
async fn authorization_comes_from_the_headers_then_oauth_then_the_run() {
    let upstream = Upstream::start().await;
    let request = ConnectorRequest { connector: "it".into(), path: "/who".into(), ..Default::default() };
    for (changes, expected) in [
        (json!({ "defaultHeaders": { "authorization": "fixed" }, "auth": upstream.auth(60, "") }), "fixed"),
        (json!({ "auth": upstream.auth(60, "issued") }), "Bearer issued"),
        (json!({}), "the run's"),
    ] {
        assert_eq!(upstream.connector(changes).call(&request, "k", Some("the run's")).await.unwrap().output, expected);
    }
    let error = upstream.connector(json!({})).call(&request, "k", Some("a\nX-Admin: 1")).await.unwrap_err();
    assert_eq!(error.message, "connector `it`: the authorization has a line break or control character");
}

#[tokio::test]
async fn a_token_is_shared_until_it_expires_or_is_refused() {
    let (upstream, who) = (Upstream::start().await, || json!({ "path": "/who" }));
    let shop = upstream.connector(json!({ "auth": upstream.auth(3_600, "first,second") }));
    assert_eq!(futures::future::join_all((0..8).map(|_| output(&shop, who()))).await, ["Bearer first"; 8]);
    fails(&shop, json!({ "path": "/denied" }), ErrorCode::ConnectorFailed, "***").await;
    assert_eq!(output(&shop, who()).await, "Bearer second");

    let shop = upstream.connector(json!({ "auth": upstream.auth(0, "first,second") }));
    assert_eq!([output(&shop, who()).await, output(&shop, who()).await], ["Bearer first", "Bearer second"]);
}

#[tokio::test]
async fn a_failure_to_get_a_token_has_no_effect() {
    let upstream = Upstream::start().await;
    for (path, timeout_ms, part) in [("/hang", 100, "timed out"), ("/refused", 30_000, "client_secret=***&")] {
        let mut auth = upstream.auth(0, "");
        auth["tokenUrl"] = format!("{}{path}", upstream.url).into();
        let shop = upstream.connector(json!({ "auth": auth }));
        fails(&shop, json!({ "timeoutMs": timeout_ms }), ErrorCode::ConnectorFailed, part).await;
    }
}
