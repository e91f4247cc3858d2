//! Names and ids. Those that people choose are checked on construction, and so on deserialization too.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

macro_rules! name {
    ($(#[$doc:meta])* $name:ident, $is_valid:expr, $what:literal, $rule:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                if $is_valid(text) {
                    return Ok(Self(text.into()));
                }
                let shown = crate::diagnostic::excerpt(text);
                Err(Error::invalid_request(format!("{shown:?} is not a valid {}: {}", $what, $rule)))
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self> {
                text.parse()
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }
    };
}

name!(
    /// A tenant. Nothing in one scope can see another.
    Scope,
    is_slug,
    "scope",
    "use up to 64 lower-case letters, digits, `_` and `-`, starting with a letter"
);

name!(
    /// The name under which a model sees a tool. Forty characters leave room for the prefix that MCP clients add.
    ToolName,
    |text: &str| is_slug(text) && text.len() <= 40 && !text.contains('-'),
    "tool name",
    "use up to 40 lower-case letters, digits and `_`, starting with a letter"
);

name!(
    /// A script or a workflow. The two share one namespace, in which case does not matter: see [`EntryId::key`].
    EntryId,
    is_label,
    "id",
    "use 1 to 255 characters, with no control characters and no space at either end"
);

name!(
    /// `RUN-<UTC time>-<21 random characters>`.
    RunId,
    is_label,
    "run id",
    "copy it from the `runId` of a run"
);

name!(
    /// `CALL-<UTC time>-<21 random characters>`.
    CallId,
    is_label,
    "call id",
    "copy it from the `callId` of a result"
);

impl Default for Scope {
    fn default() -> Self {
        Self("default".into())
    }
}

impl EntryId {
    /// What ids are compared by.
    pub fn key(&self) -> String {
        key_of(&self.0)
    }

    /// A workflow's id may be any text, but a script's is held to a narrower rule.
    pub fn check_for_script(&self) -> Result<()> {
        if is_slug(&self.0) {
            return Ok(());
        }
        Err(Error::invalid_request(format!("{:?} is not a valid script id", self.as_str()))
            .with_hint("use up to 64 lower-case letters, digits, `_` and `-`, starting with a letter"))
    }
}

/// What the ids and the names of entries are compared by. Some file systems spell `é` as two characters.
pub fn key_of(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_lowercase().nfc().collect() }
}

fn is_slug(text: &str) -> bool {
    text.len() <= 64
        && text.starts_with(|first: char| first.is_ascii_lowercase())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
}

pub(crate) fn is_label(text: &str) -> bool {
    (1..=255).contains(&text.chars().take(256).count()) && text.trim() == text && !text.contains(char::is_control)
}

/// One immutable version of an entry, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Revision(pub u32);

impl Revision {
    /// Of a workflow that is not in the catalog.
    pub const INLINE: Self = Self(0);
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A SHA-256 digest, in lower-case hex.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ContentHash(String);

impl ContentHash {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::from_bits(Sha256::digest(bytes).into())
    }

    /// For bits that are as random as a digest's already.
    pub fn from_bits(bits: [u8; 32]) -> Self {
        Self(hex::encode(bits))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The ways to read what follows `steps.` as a step's id and a field of its result.
///
/// An id may have dots in it. Allowing only so many keeps the work linear in the length of a name.
pub fn step_references(path: &str) -> impl Iterator<Item = (&str, &str)> {
    const MOST_DOTS_IN_ID: usize = 64;
    path.match_indices('.').take(MOST_DOTS_IN_ID + 1).map(|(dot, _)| (&path[..dot], &path[dot + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tool_names_are_short_and_plain() {
        for good in ["a", "calculate_discount", &"a".repeat(40)] {
            assert!(good.parse::<ToolName>().is_ok(), "{good}");
        }
        for bad in ["", "1a", "Ab", "a-b", "a b", "é", &"a".repeat(41)] {
            assert!(bad.parse::<ToolName>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_workflow_id_may_be_any_text_but_a_script_id_may_not() {
        let id: EntryId = "结账 Flow".parse().unwrap();
        assert_eq!(id.key(), "结账 flow");
        assert!(id.check_for_script().is_err());
        assert!("gold-discount".parse::<EntryId>().unwrap().check_for_script().is_ok());
        assert!(serde_json::from_str::<EntryId>(r#""a\nb""#).is_err());
    }
}
