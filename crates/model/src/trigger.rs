//! What starts a workflow when nobody asks.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Text;

/// A triggered run has the variable `trigger.<fact>` for each of these that applies to it.
pub const FACTS: [&str; 4] = ["type", "time", "id", "event"];
const PREFIX: &str = "trigger.";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Trigger {
    Cron(Cron),
    Webhook(Webhook),
    Event { event: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cron {
    /// Five fields, with one space between each two.
    pub cron: String,
    pub timezone: String,
    pub input: Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Webhook {
    /// The last part of its URL.
    pub webhook: String,
    pub verify: Scheme,
    /// The name of one of the scope's secrets.
    pub secret: String,
}

/// How a webhook's sender signs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Scheme {
    Github,
    Stripe,
    /// Standard Webhooks.
    Standard,
}

/// The variables that tell a run of these [`FACTS`].
pub fn variables<K: fmt::Display, V: Into<Text>>(facts: impl IntoIterator<Item = (K, V)>) -> BTreeMap<String, Text> {
    facts.into_iter().map(|(fact, value)| (format!("{PREFIX}{fact}"), value.into())).collect()
}

/// The reverse. A run that no trigger started has none.
pub fn facts(variables: &BTreeMap<String, Text>) -> BTreeMap<String, Text> {
    variables.iter().filter_map(|(name, value)| Some((name.strip_prefix(PREFIX)?.into(), value.clone()))).collect()
}

/// All that a person approves of it. A cron's input is no part of that, since the workflow's steps could say the same.
impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cron(Cron { cron, timezone, .. }) => write!(f, "the schedule `{cron}` in {timezone}"),
            Self::Webhook(Webhook { webhook, verify, secret }) => {
                write!(f, "the {verify} webhook `{webhook}`, signed with the secret `{secret}`")
            }
            Self::Event { event } => write!(f, "the event `{event}`"),
        }
    }
}
