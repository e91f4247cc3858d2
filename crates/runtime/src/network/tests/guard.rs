use super::*;

#[tokio::test]
async fn only_a_granted_host_and_port_is_reached() {
    let (shop, other) = (Server::start().await, Server::start().await);
    let script = Script::new(&[&shop.host, "127.0.0.1"], "");
    assert_eq!(script.send(json!({"url": shop.url("/")})).await.unwrap().status, 200);
    for url in [other.url("/"), format!("http://{}@{}/", shop.host, other.host), format!("ftp://{}/", other.host)] {
        script.fails(json!({"url": url}), ErrorCode::GrantDenied, "").await;
    }
    assert_eq!(other.count(), 0);
}

#[tokio::test]
async fn a_name_that_leads_to_this_machine_is_refused_unless_the_operator_lists_it() {
    let shop = Server::start().await;
    let at = |name: &str| json!({"url": format!("http://{name}.shop.test:{}/", shop.port)});
    let script = Script::new(&[&format!("*.shop.test:{}", shop.port)], "private_hosts = ['listed.shop.test']");
    assert_eq!(script.send(at("listed")).await.unwrap().status, 200);
    for name in ["api", "api.listed"] {
        script.fails(at(name), ErrorCode::GrantDenied, "is not in `private_hosts`").await;
    }
    assert_eq!(shop.count(), 1);
}

#[tokio::test]
async fn every_redirect_is_checked_as_the_first_request_was() {
    let (shop, other) = (Server::start().await, Server::start().await);
    let by_name = format!("other.test:{}", other.port);
    let script = Script::new(&[&shop.host, &by_name], "");
    for (target, why) in
        [(other.url("/"), "is not in `grants.http`"), (format!("http://{by_name}/"), "`private_hosts`")]
    {
        let error =
            script.fails(json!({"url": shop.url(&format!("/302?/307?{target}"))}), ErrorCode::GrantDenied, why).await;
        assert!(error.message.starts_with("the request was sent"), "{error}");
    }
    assert_eq!((shop.count(), other.count()), (4, 0));
}

#[tokio::test]
async fn a_script_cannot_speak_for_the_connection() {
    let shop = Server::start().await;
    let script = Script::new(&[&shop.host], "");
    for headers in [json!({"Host": "other.test"}), json!({"transfer-encoding": "chunked"}), json!({"a": "b\r\nc: d"})] {
        script.fails(json!({"url": shop.url("/"), "headers": headers}), ErrorCode::InvalidRequest, "header").await;
    }
    script.fails(json!({"url": shop.url("/"), "method": "connect"}), ErrorCode::InvalidRequest, "method").await;
    assert_eq!(shop.count(), 0);
}
