use toolwright_model::ErrorCode;

use super::*;
use crate::models::ModelConfig;

fn parse(text: &str) -> Result<ModelConfig, String> {
    toml::from_str(&format!("model = 'm'\n{text}")).map_err(|error| error.message().into())
}

#[tokio::test]
async fn the_override_beats_the_role_and_the_role_beats_the_table() {
    let config =
        table("default", "openai", "temperature = 1\nmax_tokens = 1") + &table("Fast", "openai", "max_tokens = 2");
    let mut chat = Chat::configured(&config, [Answer::hello()]).await;
    let cases = [
        (None, None, None, ("default-model", 1)),
        (Some(" "), Some(""), Some(""), ("default-model", 1)),
        (None, Some("own"), None, ("own", 1)),
        (Some("fAST"), None, None, ("Fast-model", 2)),
        (Some("fast"), Some("own"), None, ("own", 2)),
        (Some("deepseek"), Some("deepseek-chat"), None, ("default-model", 1)),
        (Some("deepseek"), Some("deepseek-chat"), Some("other"), ("other", 1)),
        (Some("fast"), Some("own"), Some("other"), ("other", 2)),
        (None, Some("own"), Some("fast"), ("Fast-model", 2)),
        (None, Some("gpt-6"), None, ("gpt-6", 1)),
        (None, Some("qwen3-max"), None, ("qwen3-max", 1)),
        (None, Some("ft:gpt:org::id"), None, ("ft:gpt:org::id", 1)),
    ];
    for (provider, model, model_override, expected) in cases {
        (chat.role.provider, chat.role.model) = (provider.map(Into::into), model.map(Into::into));
        chat.model_override = model_override;
        let body = chat.request().await.body;
        let max_tokens = body.get("max_completion_tokens").unwrap_or(&body["max_tokens"]);
        assert_eq!(json!([body["model"], max_tokens]), json!(expected));
        assert_eq!(["reasoning_effort", "prompt_cache_options", "tools"].map(|key| body.get(key)), [None; 3]);
    }
    (chat.role.temperature, chat.role.max_tokens) = (Some(0.0), Some(7));
    let body = chat.request().await.body;
    assert_eq!(json!([body["temperature"], body["max_tokens"]]), json!([0.0, 7]));
}

#[tokio::test]
async fn what_is_not_configured_says_what_to_set() {
    let cases = [
        (String::new(), "[models.default]\nprovider = \"openai-compatible\""),
        (table("fast", "ollama", ""), "has no [models.default], only fast"),
        (table("default", "gemini", "api_key_env = 'UNSET_KEY'"), "export UNSET_KEY="),
        ("[default]\nprovider = 'openai-compatible'\nmodel = 'm'".into(), "base_url = \"http://"),
    ];
    for (config, remedy) in cases {
        let chat = Chat::configured(&config, [Answer::hello()]).await;
        let error = chat.ask().await.unwrap_err();
        assert_eq!((&error.code, chat.requests()), (&ErrorCode::ModelNotConfigured, 0));
        assert!(format!("{error} {}", error.hint.clone().unwrap_or_default()).contains(remedy), "{error:?}");
    }
}

#[test]
fn a_default_key_is_for_the_providers_own_address() {
    let variable = |text| parse(text).unwrap().key_variable().map(String::from);
    assert_eq!(variable("provider = 'anthropic'").unwrap(), "ANTHROPIC_API_KEY");
    assert_eq!(variable("provider = 'openai'\nbase_url = 'https://api.openai.com/v1/'").unwrap(), "OPENAI_API_KEY");
    assert_eq!(variable("provider = 'openai'\nbase_url = 'http://api.openai.com/v1'"), None);
    assert_eq!(variable("provider = 'ollama'"), None);
    assert_eq!(variable("provider = 'gemini'\napi_key_env = 'OWN'").unwrap(), "OWN");
}

#[tokio::test]
async fn a_server_gets_no_key_unless_its_table_names_one() {
    for provider in ["openai-compatible", "openai", "anthropic", "gemini", "ollama"] {
        let chat = Chat::configured(&table("default", provider, ""), [Answer::plain(401, "")]).await;
        assert!(chat.ask().await.unwrap_err().hint.unwrap().contains("api_key_env"));
        let headers = &chat.seen.lock()[0].headers;
        assert!(["authorization", "x-api-key", "x-goog-api-key"].iter().all(|name| !headers.contains_key(*name)));
    }
}

#[tokio::test]
async fn a_base_url_keeps_its_path_and_query_and_a_model_stays_one_segment() {
    let config = table("default", "gemini", "").replace("SERVER", "SERVER/gateway/?token=hidden");
    let mut chat = Chat::configured(&config, [Answer::plain(404, "")]).await;
    chat.role.model = Some("../a?b".into());
    assert!(!chat.ask().await.unwrap_err().message.contains("hidden"));
    assert_eq!(chat.seen.lock()[0].uri, "/gateway/models/..%2Fa%3Fb:streamGenerateContent?token=hidden&alt=sse");
}

#[test]
fn a_mistaken_table_is_refused_without_quoting_a_secret() {
    let cases = [
        ("provider = 'claude'", "expected one of `openai-compatible`, `openai`, `anthropic`, `gemini`, `ollama`"),
        ("provider = 'ollama'\nbase_url = 'localhost:11434'", "must be a whole URL"),
        ("provider = 'ollama'\nbase_url = 'http://me:secret@localhost'", "must not hold credentials"),
        ("provider = 'openai'\napi_key_env = 'sk-secret'", "name of an environment variable"),
        ("provider = 'openai'\napi_key = 'sk-secret'", "unknown field `api_key`"),
    ];
    for (text, expected) in cases {
        let message = parse(text).unwrap_err();
        assert!(message.contains(expected) && !message.contains("secret"), "{message}");
    }
}
