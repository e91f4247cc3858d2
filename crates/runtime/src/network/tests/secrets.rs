use base64::prelude::{BASE64_STANDARD, Engine};
use toolwright_model::identity::Role;
use toolwright_store::SecretBinding;

use super::*;
use crate::caller::{Caller, Credential};

const VALUE: &str = r#"s3cr3t/+& "q""#;

impl Script {
    /// Sets `KEY`, and gives its placeholder.
    async fn secret(&self, host: &str, in_body: bool) -> String {
        let operator = Caller::new(Scope::default(), Role::Operator, Credential::Owner);
        let binding = SecretBinding { hosts: vec![host.parse().unwrap()], in_body };
        self.network.secrets.set(&operator, "KEY".into(), VALUE, binding).await.unwrap();
        placeholder(Some(&self.seed), "KEY")
    }
}

#[tokio::test]
async fn the_value_goes_out_in_the_url_and_headers_and_never_comes_back() {
    let shop = Server::start().await;
    let script = Script::new(&[&shop.host], "");
    let key = script.secret(&shop.host, false).await;
    let basic = |password: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("me:{password}")));
    let headers = json!({"x-key": format!("Bearer {key}"), "authorization": basic(&key)});
    let response = script.send(json!({"url": shop.url(&format!("/{key}?k={key}")), "headers": headers})).await.unwrap();

    let parts =
        |request: Value| json!([request["uri"], request["headers"]["x-key"], request["headers"]["authorization"]]);
    let encoded = "s3cr3t%2F%2B%26%20%22q%22";
    assert_eq!(parts(shop.last()), json!([format!("/{encoded}?k={encoded}"), format!("Bearer {VALUE}"), basic(VALUE)]));
    let echo = serde_json::from_str(&response.body).unwrap();
    assert_eq!(parts(echo), json!([format!("/{key}?k={key}"), headers["x-key"], headers["authorization"]]));
    assert!(response.headers.contains(&("x-echo".into(), format!("k={key}"))), "{response:?}");
}

#[tokio::test]
async fn it_goes_in_a_body_only_if_the_operator_allows_it() {
    let shop = Server::start().await;
    let script = Script::new(&[&shop.host], "");
    let key = script.secret(&shop.host, false).await;
    let body = json!({"key": key}).to_string();
    let request = json!({"url": shop.url("/"), "headers": {"content-type": "application/json"}, "body": body});
    script.fails(request.clone(), ErrorCode::GrantDenied, "may not go in a body").await;
    assert_eq!(shop.count(), 0);

    script.secret(&shop.host, true).await;
    assert!(!script.send(request).await.unwrap().body.contains("s3cr3t"));
    assert_eq!(shop.last()["body"], json!({"key": VALUE}).to_string());
}

#[tokio::test]
async fn it_reaches_only_its_own_hosts_even_by_a_redirect() {
    let (shop, other) = (Server::start().await, Server::start().await);
    let script = Script::new(&[&shop.host, &other.host], "");
    let (key, away) = (script.secret(&shop.host, true).await, shop.url(&format!("/307?{}", other.url("/"))));
    for request in [
        json!({"url": other.url("/"), "headers": {"authorization": key}}),
        json!({"url": away, "headers": {"x-key": key}}),
        json!({"url": away, "body": key}),
        json!({"url": format!("{away}?k={key}")}),
    ] {
        let error = script.fails(request, ErrorCode::GrantDenied, "is not bound to").await;
        assert!(!format!("{error:?}").contains("s3cr3t"));
    }
    assert_eq!(other.count(), 0);
}

#[tokio::test]
async fn a_placeholder_stands_only_for_a_secret_that_is_set_and_granted_to_its_own_function() {
    let shop = Server::start().await;
    let mut script = Script::new(&[&shop.host], "");
    let with = |key: &str| json!({"url": shop.url("/"), "headers": {"x-key": key}});
    script.fails(with(&placeholder(Some(&script.seed), "KEY")), ErrorCode::GrantDenied, "has not been set").await;

    let (key, foreign) = (script.secret(&shop.host, false).await, placeholder(Some(&ContentHash::of("other")), "KEY"));
    script.send(with(&foreign)).await.unwrap();
    assert_eq!(shop.last()["headers"]["x-key"], foreign);
    script.grants.secrets.clear();
    script.fails(with(&key), ErrorCode::GrantDenied, "not in `grants.secrets`").await;
}

#[tokio::test]
async fn no_file_holds_the_value() {
    let script = Script::new(&[], "");
    script.secret("shop.test", false).await;
    let files = script.folder.path().read_dir().unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap());
    let stored = String::from_utf8_lossy(&files.flatten().collect::<Vec<u8>>()).into_owned();
    assert!(stored.contains("shop.test") && !stored.contains("s3cr3t") && !stored.contains(&hex::encode("s3cr3t")));
}
