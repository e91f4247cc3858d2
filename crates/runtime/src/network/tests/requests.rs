use tokio::net::TcpSocket;

use super::*;

#[tokio::test]
async fn a_request_carries_an_idempotency_key_unless_it_has_its_own() {
    let shop = Server::start().await;
    let script = Script::new(&[&shop.host], "");
    for (headers, sent) in [(json!({}), "key-1"), (json!({"idempotency-key": "mine"}), "mine")] {
        script.send(json!({"url": shop.url("/307?/"), "headers": headers, "body": "x"})).await.unwrap();
        assert_eq!(shop.last()["headers"]["idempotency-key"], sent);
    }
}

#[tokio::test]
async fn a_redirect_changes_a_request_as_the_fetch_standard_says() {
    let (shop, other) = (Server::start().await, Server::start().await);
    let script = Script::new(&[&shop.host, &other.host], "");
    for (status, to, expected) in [
        (307, &shop, json!(["POST", "x", "mine"])),
        (303, &shop, json!(["GET", "", "mine"])),
        (307, &other, json!(["POST", "x", null])),
    ] {
        let url = shop.url(&format!("/{status}?{}", to.url("/end")));
        let response =
            script.send(json!({"url": url, "body": "x", "headers": {"authorization": "mine"}})).await.unwrap();
        assert_eq!(response.redirected_to, Some(to.url("/end")));
        assert_eq!(json!([to.last()["method"], to.last()["body"], to.last()["headers"]["authorization"]]), expected);
    }
}

#[tokio::test]
async fn redirects_can_be_kept_or_refused_and_do_not_go_on_for_ever() {
    let shop = Server::start().await;
    let (script, url) = (Script::new(&[&shop.host], ""), shop.url("/loop"));
    assert_eq!(script.send(json!({"url": url, "redirect": "manual"})).await.unwrap().status, 302);
    script.fails(json!({"url": url, "redirect": "error"}), ErrorCode::HttpFailed, "302").await;
    script.fails(json!({"url": url}), ErrorCode::HttpFailed, "more than 20 redirects").await;
    assert_eq!(shop.count(), 23);
}

#[tokio::test]
async fn a_response_is_read_only_up_to_the_limit() {
    let shop = Server::start().await;
    Script::new(&[&shop.host], "")
        .fails(json!({"url": shop.url("/endless")}), ErrorCode::LimitExceeded, "value_mb")
        .await;
}

#[tokio::test]
async fn a_request_that_is_not_answered_in_time_is_retryable_only_if_repeating_it_is_safe() {
    let shop = Server::start().await;
    let script = Script::new(&[&shop.host], "timeout_ms = 400");
    for url in [shop.url("/silent"), shop.url("/stalled")] {
        let (get, post) = tokio::join!(
            script.fails(json!({"url": url}), ErrorCode::HttpFailed, "`timeout_ms`"),
            script.fails(json!({"url": url, "body": "x"}), ErrorCode::EffectUnknown, "`timeout_ms`"),
        );
        assert_eq!((get.retryable, post.retryable), (true, false));
    }
}

#[tokio::test]
async fn a_request_that_never_left_is_retryable() {
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (shop, host) = (Server::start().await, closed.local_addr().unwrap().to_string());
    let (script, url) = (Script::new(&[&host, &shop.host], ""), format!("http://{host}/"));
    assert!(script.fails(json!({"url": url, "body": "x"}), ErrorCode::HttpFailed, "cannot be reached").await.retryable);
    script
        .fails(json!({"url": shop.url(&format!("/303?{url}")), "body": "x"}), ErrorCode::EffectUnknown, "redirected")
        .await;
}
