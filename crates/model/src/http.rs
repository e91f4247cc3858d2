//! A script's `fetch`. Neither side of it ever holds a secret, only that secret's placeholder.

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::{Error, Result, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HttpRequest {
    /// In upper case.
    pub method: String,
    pub url: String,
    /// By their names in lower case.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub headers: IndexMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// The body is not UTF-8, and is in base64.
    #[serde(skip_serializing_if = "is_default")]
    pub is_base64: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub redirect: Redirect,
}

/// What to do with a response that points elsewhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Redirect {
    #[default]
    Follow,
    /// Hand it to the script.
    Manual,
    Error,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HttpResponse {
    pub status: u16,
    #[serde(skip_serializing_if = "is_default")]
    pub status_text: String,
    /// Names are in lower case, and may repeat. A value has one character for each byte.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: Vec<(String, String)>,
    /// Where the redirects led, if any were followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirected_to: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub body: String,
    /// The body is not UTF-8, and is in base64.
    #[serde(skip_serializing_if = "is_default")]
    pub is_base64: bool,
}

impl HttpRequest {
    /// Whether HTTP promises that sending it twice does no more than sending it once.
    pub fn is_idempotent(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "PUT" | "DELETE" | "OPTIONS")
    }

    pub fn body_bytes(&self) -> Result<Option<Vec<u8>>> {
        let decode =
            |body: &String| if self.is_base64 { BASE64_STANDARD.decode(body) } else { Ok(body.clone().into()) };
        self.body.as_ref().map(decode).transpose().map_err(|_| Error::invalid_request("the body is not in base64"))
    }

    /// The `request` that a case sees. A body that is JSON is also there as `json`, to be matched in part.
    pub fn described(&self) -> Value {
        let mut described = json!(self);
        described["url"] = normalize_url(&self.url).unwrap_or_else(|| self.url.clone()).into();
        let text = self.body.as_ref().filter(|_| !self.is_base64);
        if let Some(body) = text.and_then(|text| serde_json::from_str(text).ok()) {
            described["json"] = body;
        }
        described
    }
}

impl HttpResponse {
    #[must_use]
    pub fn with_body(self, bytes: Vec<u8>) -> Self {
        match String::from_utf8(bytes) {
            Ok(body) => Self { body, is_base64: false, ..self },
            Err(binary) => Self { body: BASE64_STANDARD.encode(binary.as_bytes()), is_base64: true, ..self },
        }
    }
}

/// As it would be sent, so that two spellings of one URL compare equal. None if it is not an absolute HTTP URL.
pub fn normalize_url(text: &str) -> Option<String> {
    let mut url = Url::parse(text).ok().filter(is_http)?;
    url.set_fragment(None);
    Some(url.into())
}

pub fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The name is not quoted, since a mistaken one may well be the value.
pub fn check_secret_name(name: &str) -> Result<()> {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_word && (1..=64).contains(&name.len()) {
        return Ok(());
    }
    Err(Error::invalid_request("a secret's name is 1 to 64 letters, digits and `_`, such as SHOP_KEY"))
}
