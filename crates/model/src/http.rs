//! A script's `fetch`. Neither side of it ever holds a secret, only that secret's placeholder.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HttpRequest {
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
}
