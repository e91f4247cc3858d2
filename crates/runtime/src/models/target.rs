//! Which model a turn goes to, at what address and with what key.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use reqwest::Url;
use tokio::sync::OnceCell;
use toolwright_model::{Error, ErrorCode, Result};

use super::config::{ModelConfig, Provider};
use super::{Models, Turn};

const DEFAULT_TABLE: &str = "default";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Target<'a> {
    table: &'a Table,
    base_url: Url,
    pub model: &'a str,
    pub key: Option<String>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
}

pub(super) struct Table {
    name: String,
    config: ModelConfig,
    client: OnceCell<genai::Client>,
}

impl<'a> Target<'a> {
    pub(super) fn choose(models: &'a Models, turn: &Turn<'a>) -> Result<Self> {
        let given = |text: Option<&'a str>| text.map(str::trim).filter(|text| !text.is_empty());
        let wanted = given(turn.role.provider.as_deref()).unwrap_or(DEFAULT_TABLE);
        let model_override = given(turn.model_override);
        let (table, model) = if let Some(table) = model_override.and_then(|name| find(models, name)) {
            (table, None)
        } else if let Some(table) = find(models, wanted) {
            (table, model_override.or(given(turn.role.model.as_deref())))
        } else {
            // The role's model is one of a provider that is not configured, so this server would not know it.
            (find(models, DEFAULT_TABLE).ok_or_else(|| no_table(models, wanted))?, model_override)
        };
        let config = &table.config;
        let base_url = config.base_url().ok_or_else(|| {
            not_configured(format!(
                "[models.{}] in toolwright.toml needs an address, as in base_url = \"http://127.0.0.1:8080/v1\"",
                table.name
            ))
        })?;
        Ok(Self {
            table,
            base_url,
            model: model.unwrap_or(&config.model),
            key: config.key_variable().map(|variable| read_key(models, table, variable)).transpose()?,
            temperature: turn.role.temperature.or(config.temperature),
            max_tokens: turn.role.max_tokens.or(config.max_tokens.map(NonZeroU32::get)),
        })
    }

    pub(super) fn name(&self) -> &'a str {
        &self.table.name
    }

    pub(super) fn config(&self) -> &'a ModelConfig {
        &self.table.config
    }

    /// Tells one provider from another, among them two servers that speak the same dialect.
    pub(super) fn origin(&self) -> String {
        format!("{} {}", self.config().provider, without_query(&self.base_url).trim_end_matches('/'))
    }

    pub(super) fn url(&self, streaming: bool) -> Url {
        let provider = self.config().provider;
        let method = if streaming { "streamGenerateContent" } else { "generateContent" };
        let model_method = format!("{}:{method}", self.model.trim_start_matches("models/"));
        let (version, path): (_, &[&str]) = match provider {
            Provider::OpenaiCompatible | Provider::Openai => (None, &["chat", "completions"]),
            Provider::Anthropic => (Some("v1"), &["messages"]),
            Provider::Gemini => (Some("v1beta"), &["models", &model_method]),
            Provider::Ollama => (None, &["api", "chat"]),
        };
        let mut url = self.base_url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            // These providers' own libraries take a base URL without the version.
            segments.pop_if_empty().extend(version.filter(|_| self.base_url.path() == "/")).extend(path);
        }
        if provider == Provider::Gemini && streaming {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
        url
    }

    pub(super) async fn client(&self) -> Result<&'a genai::Client> {
        // A redirect would carry the key, in a header that `reqwest` does not know to be one, to another server.
        let mut http =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        if is_plain_loopback(&self.base_url) {
            // A proxy could not reach it, and the system's certificates are slow to load or may be missing.
            http = http.no_proxy().tls_certs_only([]);
        }
        let build = || async {
            let http =
                tokio::task::spawn_blocking(|| http.build()).await.map_err(Error::internal)?.map_err(|error| {
                    let cause = crate::transport::root_cause(&error);
                    Error::new(ErrorCode::LlmRequestFailed, format!("[models.{}] cannot use TLS: {cause}", self.name()))
                })?;
            genai::Client::builder().with_reqwest(http).build().map_err(Error::internal)
        };
        self.table.client.get_or_try_init(build).await
    }
}

impl Table {
    pub(super) fn new(name: String, config: ModelConfig) -> Self {
        Self { name, config, client: OnceCell::new() }
    }
}

/// A query may hold a gateway's credentials, so it is neither shown nor stored.
pub(super) fn without_query(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn find<'a>(models: &'a Models, name: &str) -> Option<&'a Table> {
    let exact = models.tables.iter().find(|table| table.name == name);
    exact.or_else(|| models.tables.iter().find(|table| table.name.to_lowercase() == name.to_lowercase()))
}

fn read_key(models: &Models, table: &Table, variable: &str) -> Result<String> {
    let value = (models.read_variable)(variable).unwrap_or_default();
    let problem = match value.trim() {
        "" => "is not set",
        key if key.bytes().all(|byte| matches!(byte, b' '..=b'~')) => return Ok(key.into()),
        _ => "holds a line break or another character that no key has",
    };
    let message =
        format!("[models.{}] takes its key from the environment variable {variable}, which {problem}", table.name);
    Err(not_configured(message).with_hint(format!("export {variable}=<the key>, and start Toolwright again")))
}

fn no_table(models: &Models, wanted: &str) -> Error {
    let missing = if wanted == DEFAULT_TABLE { String::new() } else { format!("[models.{wanted}] and no ") };
    let names: Vec<&str> = models.tables.iter().map(|table| table.name.as_str()).collect();
    let others = if names.is_empty() { String::new() } else { format!(", only {}", names.join(", ")) };
    not_configured(format!("a model is needed, but toolwright.toml has no {missing}[models.default]{others}"))
        .with_hint(
            "add this to toolwright.toml:\n\
             [models.default]\n\
             provider = \"openai-compatible\"  # or openai, anthropic, gemini, ollama\n\
             model = \"my-model\"\n\
             base_url = \"http://127.0.0.1:8080/v1\"  # only openai-compatible needs one",
        )
}

fn not_configured(message: String) -> Error {
    Error::new(ErrorCode::ModelNotConfigured, message)
}

fn is_plain_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    url.scheme() == "http" && (host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback()))
}
