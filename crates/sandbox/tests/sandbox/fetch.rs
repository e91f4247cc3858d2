//! The global `fetch`. Every test here is also a test of its replay.

use insta::assert_snapshot;
use serde_json::{Value, json};
use toolwright_model::{Error, ErrorCode};

use crate::fixture::{Fixture, diagnostics_of, tool};
use crate::stage::{Played, Staged};

async fn fetching(body: &str) -> Staged {
    Fixture::new().granted("http: ['example.com']", &format!("const url = 'https://example.com/';\n{body}")).await
}

async fn answered_with(response: Value, body: &str) -> Played {
    fetching(body).await.play_against(|_| Ok(response.clone())).await
}

#[tokio::test]
async fn a_request_is_made_as_the_standard_says() {
    let body = "await fetch('HTTPS://Example.com:443/a b?q=é#part');
        await fetch(new URL('/a', url), { method: 'post', body: 'é\\ud800', redirect: 'manual' });
        await fetch(url, { method: 'PUT', body: new URLSearchParams({ a: 'b c' }), headers: [['A', '1'], ['a', ' 2 ']] });
        await fetch(url, { method: 'PATCH', body: '{}', headers: new Headers({ 'Content-Type': 'application/json' }) });
        await fetch(url, { method: 'POST', body: new Uint8Array([9, 255, 0, 9]).subarray(1, 3) });
        await fetch(url, { method: 'POST', body: new TextEncoder().encode('plain').buffer, signal: null });
        await fetch(url, null);";
    let requests = answered_with(json!({ "status": 200 }), body).await.requests();
    let lines: Vec<_> = requests.as_array().unwrap().iter().map(|call| call["request"].to_string()).collect();
    assert_snapshot!(lines.join("\n"));
}

#[tokio::test]
async fn a_response_has_its_head_and_a_body_that_is_read_once() {
    let response = json!({
        "status": 404, "statusText": "Not Found", "redirectedTo": "https://example.com/b", "body": "\u{feff}{\"é\":1}",
        "headers": [["x-b", "1"], ["set-cookie", "a=1"], ["x-b", "2"], ["set-cookie", "b=2"]],
    });
    let body = "const response = await fetch(url), copy = response.clone(), other = copy.clone();
        const { ok, status, statusText, redirected, bodyUsed } = response;
        return [response instanceof Response, ok, status, statusText, redirected, copy.url, [...copy.headers], bodyUsed,
            await response.json(), response.bodyUsed, await response.text().catch((error) => error.name),
            await copy.text(), (await other.arrayBuffer()).byteLength];";
    let headers = json!([["set-cookie", "a=1"], ["set-cookie", "b=2"], ["x-b", "1, 2"]]);
    assert_eq!(
        answered_with(response, body).await.output(),
        json!([
            true, false, 404, "Not Found", true, "https://example.com/b", headers, false, { "é": 1 }, true, "TypeError",
            "{\"é\":1}", 11,
        ])
    );
}

#[tokio::test]
async fn a_response_may_be_binary_or_empty_and_have_any_status() {
    let body = "const response = await fetch(`${url}a#b`), bytes = await response.clone().bytes();
        bytes.reverse();
        return [response.status, response.url, response.redirected, [...bytes], await response.text(), response.bodyUsed];";
    let url = "https://example.com/a";
    let binary = answered_with(json!({ "status": 999, "body": "/0E=", "isBase64": true }), body).await;
    assert_eq!(binary.output(), json!([999, url, false, [65, 255], "\u{fffd}A", true]));
    assert_eq!(answered_with(json!({ "status": 204 }), body).await.output(), json!([204, url, false, [], "", false]));
}

#[tokio::test]
async fn a_mistake_rejects_with_what_to_write() {
    let mut shown = Vec::new();
    for body in [
        "await fetch('/orders');",
        "await fetch(url, { body: 'a' });",
        "await fetch(url, { method: 'POST', body: { a: 1 } });",
        "await fetch(url, { headers: { 'a b': 'c' } });",
        "await fetch(url, { redirect: 'never' });",
        "await fetch(url, { signal: new AbortController() });",
        "await (await fetch(url)).json();",
    ] {
        let played = answered_with(json!({ "status": 502, "body": "<html>" }), body).await;
        shown.push(format!("{body}\n=> {}\n", played.error()));
    }
    shown.push(diagnostics_of(&Fixture::new(), &[tool("await fetch('https://example.com');", "")]).await);
    assert_snapshot!(shown.join("\n"));
}

#[tokio::test]
async fn a_failure_of_the_network_is_a_type_error_that_keeps_its_code() {
    let body =
        "await fetch(url).catch((error) => console.log(error instanceof TypeError, error.code, error.retryable));
        await fetch(url);";
    let unreachable = Error { retryable: true, ..Error::new(ErrorCode::HttpFailed, "`example.com` cannot be reached") };
    let played = fetching(body).await.play_against(|_| Err(unreachable.clone())).await;
    assert_eq!(played.logs, ["info: true HTTP_FAILED true"]);
    assert_eq!(played.failure().clone().without_report(), unreachable);
    assert_eq!(played.failure().report.stack[0].line, 8);
}

#[tokio::test]
async fn a_signal_drops_the_request_and_rejects_with_its_reason() {
    let body =
        "return fetch(url, { signal: AbortSignal.timeout(500) }).then((it) => it.status, (error) => error.name);";
    let mut script = fetching(body).await;
    assert_eq!(script.play().await.output(), "TimeoutError");
    script.answers_newest_first = true;
    assert_eq!(script.play_against(|_| Ok(json!({ "status": 200 }))).await.output(), 200);

    let body = "const controller = new AbortController(), { signal } = controller;
        const outcomes = [fetch(url, { signal }).catch((reason) => reason)];
        await sleep(1);
        controller.abort('enough');
        outcomes.push(fetch(url, { signal }).catch((reason) => reason));
        await sleep(1);
        return Promise.all(outcomes);";
    let played = Staged { answers_newest_first: true, ..fetching(body).await }.play().await;
    assert_eq!((played.output(), &played.history[1].asked.dropped), (json!(["enough", "enough"]), &vec![0]));
    assert_eq!(played.requests().as_array().map(Vec::len), Some(3));
}

#[tokio::test]
async fn what_a_module_has_cached_from_the_network_is_not_there_for_the_next_call() {
    let script = fetching("return (globalThis.token ??= await (await fetch(url)).text());").await;
    for token in ["one", "two"] {
        assert_eq!(script.play_against(|_| Ok(json!({ "status": 200, "body": token }))).await.output(), token);
    }
}
