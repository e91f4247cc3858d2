//! A `[models.NAME]` table of `toolwright.toml`.

use std::num::{NonZeroU32, NonZeroU64};

use reqwest::Url;
use serde::{Deserialize, Deserializer, de};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelConfig {
    pub(super) provider: Provider,
    pub(super) model: String,
    #[serde(default, deserialize_with = "web_address")]
    base_url: Option<Url>,
    #[serde(default, deserialize_with = "variable_name")]
    api_key_env: Option<String>,
    pub(super) temperature: Option<f64>,
    pub(super) max_tokens: Option<NonZeroU32>,
    pub(super) reasoning_effort: Option<Effort>,
    #[serde(default = "default_max_retries")]
    pub(super) max_retries: u32,
    #[serde(default = "default_retry_delay_ms")]
    pub(super) retry_delay_ms: u64,
    #[serde(default = "default_stall_timeout_ms")]
    pub(super) stall_timeout_ms: NonZeroU64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Provider {
    OpenaiCompatible,
    Openai,
    Anthropic,
    Gemini,
    Ollama,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Effort {
    None,
    Low,
    Medium,
    High,
}

impl ModelConfig {
    /// The environment variable that holds the key. A provider's usual variable is for its own servers alone.
    pub(crate) fn key_variable(&self) -> Option<&str> {
        let own_origin = self.provider.default_url().map(|url| url.origin());
        let is_own = self.base_url.as_ref().is_none_or(|url| Some(url.origin()) == own_origin);
        self.api_key_env.as_deref().or(self.provider.default_key_variable().filter(|_| is_own))
    }

    pub(super) fn base_url(&self) -> Option<Url> {
        self.base_url.clone().or_else(|| self.provider.default_url())
    }
}

impl Provider {
    fn default_url(self) -> Option<Url> {
        let url = match self {
            Self::OpenaiCompatible => return None,
            Self::Openai => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com/v1",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta",
            Self::Ollama => "http://localhost:11434",
        };
        url.parse().ok()
    }

    fn default_key_variable(self) -> Option<&'static str> {
        match self {
            Self::OpenaiCompatible | Self::Ollama => None,
            Self::Openai => Some("OPENAI_API_KEY"),
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::Gemini => Some("GEMINI_API_KEY"),
        }
    }
}

fn default_max_retries() -> u32 {
    3
}

fn default_retry_delay_ms() -> u64 {
    500
}

/// A reasoning model, or a local one reading a long prompt, may be silent for minutes.
fn default_stall_timeout_ms() -> NonZeroU64 {
    const { NonZeroU64::new(300_000).expect("not zero") }
}

fn web_address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    let url = Url::parse(&String::deserialize(deserializer)?)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| de::Error::custom("`base_url` must be a whole URL, such as \"http://127.0.0.1:8080/v1\""))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(de::Error::custom("`base_url` must not hold credentials; name a variable in `api_key_env`"));
    }
    Ok(Some(url))
}

/// The refusal does not quote the value, which is most likely the key itself.
fn variable_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let name = String::deserialize(deserializer)?;
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(de::Error::custom(
            "`api_key_env` must be the name of an environment variable, such as \"MY_KEY\", and not the key",
        ));
    }
    Ok(Some(name))
}
