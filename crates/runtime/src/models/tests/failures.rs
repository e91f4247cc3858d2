use std::time::{Duration, SystemTime};

use toolwright_model::ErrorCode::{LimitExceeded, LlmRequestFailed, LlmResponseInvalid};

use super::*;
use crate::models::failure::{Failure, retry_after};

fn said(text: &str) -> Value {
    chunk(json!({"content": text}))
}

#[tokio::test]
async fn passing_trouble_is_retried_with_the_same_request() {
    let role = || Answer::events([chunk(json!({"role": "assistant"}))]);
    let troubles = [408, 409, 429, 500, 529].map(|status| Answer::plain(status, "later")).into_iter().chain([
        Answer::plain(200, ""),
        Answer::plain(200, "data: {\"choices\": [{\"del"),
        role(),
        role().ending(Ending::Broken),
        Answer::events([json!({"error": {"type": "server_error"}})]),
    ]);
    for trouble in troubles {
        let chat = Chat::new("openai", [trouble.clone(), trouble, Answer::hello()]).await;
        assert_eq!(&*chat.ask().await.unwrap().text, "Hello");
        assert_eq!((chat.requests(), &*chat.deltas.lock()), (3, &vec![Delta::Text("Hello".into())]));
        let seen = chat.seen.lock();
        assert_eq!((&seen[0].body, &seen[0].headers), (&seen[2].body, &seen[2].headers));
    }
}

#[tokio::test]
async fn a_failed_request_names_the_table_the_url_and_the_answer() {
    let chat = Chat::new("openai", [Answer::plain(503, format!("Down\n  for {}", "é".repeat(9000)))]).await;
    let error = chat.ask().await.unwrap_err();
    let expected = format!(
        "model `default-model` of [models.default] at {}/chat/completions answered 503 Service Unavailable: \
         Down for {}... (after 4 attempts)",
        chat.address,
        "é".repeat(391),
    );
    assert_eq!((error.code, error.message, error.retryable), (LlmRequestFailed, expected, true));
}

#[tokio::test]
async fn a_refusal_is_final_and_never_shows_the_key() {
    let answers = [
        Answer::plain(401, format!("{}Bad key {KEY}", "x".repeat(382))),
        Answer::plain(429, json!({"error": {"code": "insufficient_quota"}})),
        Answer::plain(307, "").header("location", "/elsewhere"),
    ];
    for answer in answers {
        let chat = Chat::new("anthropic", [answer]).await;
        let error = chat.ask().await.unwrap_err();
        assert_eq!((&error.code, error.retryable, chat.requests()), (&LlmRequestFailed, false, 1));
        assert!(!json!(error).to_string().contains("sk-test"), "{error}");
    }
}

#[tokio::test]
async fn a_server_that_is_down_fails_after_its_retries() {
    // Bound but not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let config = table("default", "ollama", "").replace("SERVER", &format!("http://{}", socket.local_addr().unwrap()));
    let error = Chat::configured(&config, []).await.ask().await.unwrap_err();
    assert_eq!((&error.code, error.retryable), (&LlmRequestFailed, true));
    assert!(error.message.contains("could not be reached") && error.message.ends_with("(after 4 attempts)"), "{error}");
}

#[tokio::test]
async fn a_stalled_stream_times_out() {
    let answer = Answer::events([said("Hel")]).ending(Ending::Never);
    let chat = Chat::configured(&table("default", "openai", "stall_timeout_ms = 50"), [answer]).await;
    let error = chat.ask().await.unwrap_err();
    assert_eq!((&error.code, error.retryable), (&LlmRequestFailed, true));
    assert!(error.message.ends_with("sent nothing for 50 ms"), "{error}");
}

#[tokio::test]
async fn a_stream_that_breaks_after_a_delta_is_not_repeated() {
    let anthropic = json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hel"}});
    let overloaded = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let gemini = json!({"candidates": [{"content": {"parts": [{"text": "Hel"}]}}]});
    let cases = [
        ("openai", Answer::events([said("Hel")]), "before the reply was complete"),
        ("openai", Answer::events([said("Hel")]).ending(Ending::Broken), "before the reply was complete"),
        ("gemini", Answer::events([gemini]), "before the reply was complete"),
        ("ollama", Answer::plain(200, json!({"message": {"content": "Hel"}})), "before the reply was complete"),
        ("anthropic", Answer::events([anthropic, overloaded]), "Overloaded"),
    ];
    for (provider, answer, expected) in cases {
        let chat = Chat::new(provider, [answer]).await;
        let error = chat.ask().await.unwrap_err();
        assert_eq!((&error.code, error.retryable, chat.requests()), (&LlmResponseInvalid, true, 1), "{error}");
        assert!(error.message.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn what_is_not_a_reply_is_invalid() {
    let call =
        |name: &str, arguments: &str| json!({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]});
    let html = Answer::plain(200, "<html>\n\nSign in</html>").header("content-type", "text/html");
    let json = |body: Value| Answer::plain(200, body).header("content-type", "application/json");
    let cases = [
        ("openai", html.clone(), "not a reply: <html> Sign in</html>"),
        ("ollama", html, "not a reply: <html>"),
        ("openai", json(json!({"ok": true})), "not a reply: {\"ok\":true}"),
        ("openai", json(json!({"error": "No such model"})), "No such model"),
        ("openai", Answer::events([json!("{oops}")]), "not a reply: {oops}"),
        ("openai", Answer::events([json!({"error": {"message": KEY}})]), "reported an error: {\"message\":\"[key]\"}"),
        ("ollama", Answer::plain(200, json!({"error": "out of memory"})), "out of memory"),
        ("openai", Answer::deltas([call("f", "{\"a\":")], "length"), "in the middle of a call to `f`"),
        ("openai", Answer::deltas([call("f", "")], "length"), "in the middle of a call to `f`"),
        ("openai", Answer::deltas([json!({"reasoning": "Hm"})], "length"), "ran out of tokens before it replied"),
        ("openai", Answer::deltas([call("", "{}")], "tool_calls"), "without a name"),
        ("openai", Answer::deltas([], "content_filter"), "withheld its reply: content_filter"),
        (
            "gemini",
            Answer::events([json!({"promptFeedback": {"blockReason": "SAFETY"}})]),
            "withheld its reply: SAFETY",
        ),
    ];
    for (provider, answer, expected) in cases {
        let error = Chat::new(provider, [answer]).await.ask().await.unwrap_err();
        assert_eq!((&error.code, error.retryable), (&LlmResponseInvalid, false), "{error}");
        assert!(error.message.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn text_that_reaches_max_tokens_is_a_reply() {
    let chat = Chat::new("openai", [Answer::deltas([json!({"content": "Hel"})], "length")]).await;
    assert_eq!(&*chat.ask().await.unwrap().text, "Hel");
}

#[tokio::test]
async fn an_endless_reply_is_stopped_at_the_limit() {
    let piece = "x".repeat(1 << 16);
    let call = |arguments: &str| json!({"tool_calls": [{"function": {"name": "f", "arguments": arguments}}]});
    for (delta, count) in [(json!({"content": piece}), 65), (call(&piece), 65), (call("{}"), 1001)] {
        let answer = Answer::events(vec![chunk(delta); count]).ending(Ending::Never);
        assert_eq!(Chat::new("openai", [answer]).await.ask().await.unwrap_err().code, LimitExceeded);
    }
}

#[tokio::test]
async fn the_servers_delay_replaces_the_backoff() {
    let config = table("default", "openai", "").replace("retry_delay_ms = 1", "retry_delay_ms = 9000000");
    let chat = Chat::configured(&config, [Answer::plain(429, "").header("retry-after-ms", "1"), Answer::hello()]).await;
    let reply = tokio::time::timeout(Duration::from_secs(50), chat.ask()).await;
    assert_eq!(&*reply.unwrap().unwrap().text, "Hello");
}

#[test]
fn delays_double_and_are_capped() {
    let config = toml::from_str("provider = 'ollama'\nmodel = 'm'").unwrap();
    for (retries, range) in [(0, 250..=500), (1, 500..=1000), (2, 1000..=2000), (99, 60_000..=60_000)] {
        assert!(range.contains(&Failure::CutOff.retry_delay(&config, retries).unwrap().as_millis()));
    }
    let (status, retry_after) = (reqwest::StatusCode::TOO_MANY_REQUESTS, Some(Duration::MAX));
    let failure = Failure::Status { status, body: String::new(), retry_after };
    assert_eq!(failure.retry_delay(&config, 0), Some(Duration::from_secs(60)));
}

#[test]
fn retry_after_is_seconds_or_a_date() {
    let now = SystemTime::UNIX_EPOCH + Duration::from_secs(10);
    let cases = [
        ("2", Some(2000)),
        ("0.5", Some(500)),
        ("Thu, 01 Jan 1970 00:00:13 GMT", Some(3000)),
        ("Thu, 01 Jan 1970 00:00:01 GMT", Some(0)),
        ("-1", None),
        ("NaN", None),
        ("soon", None),
    ];
    for (value, expected) in cases {
        let headers = HeaderMap::from_iter([(reqwest::header::RETRY_AFTER, value.parse().unwrap())]);
        assert_eq!(retry_after(&headers, now).map(|delay| delay.as_millis()), expected, "{value}");
    }
}
