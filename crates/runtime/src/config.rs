//! `toolwright.toml`.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use strum::IntoEnumIterator;
use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::host::HostPattern;
use toolwright_model::{Diagnostic, DiagnosticCode, Limit, Limits, Location, Scope};

use crate::cluster::ClusterConfig;
use crate::connectors::ConnectorsFile;
use crate::models::ModelConfig;
use crate::notices::NotifyConfig;
use crate::quotas::{Quota, QuotaConfig};
use crate::retention::RetentionConfig;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub limits: Limits,
    pub server: ServerConfig,
    pub cluster: Option<ClusterConfig>,
    pub(crate) mcp: McpConfig,
    pub(crate) inline: InlineConfig,
    pub(crate) network: NetworkConfig,
    pub(crate) release: ReleaseConfig,
    pub(crate) retention: RetentionConfig,
    pub(crate) notify: Option<NotifyConfig>,
    pub(crate) models: BTreeMap<String, ModelConfig>,
    /// From `connectors.json`, beside this file.
    #[serde(skip)]
    pub connectors: ConnectorsFile,
    /// The absolute path of the folder given as `--project`.
    #[serde(skip)]
    pub project: Option<std::path::PathBuf>,
    /// Where these settings are read from, whether or not there is a file. No script may touch one.
    #[serde(skip)]
    pub own_files: Vec<std::path::PathBuf>,
    vars: Vars,
    quota: QuotaConfig,
    scopes: HashMap<Scope, ScopeConfig>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    /// The address that browsers use when the server is behind a proxy.
    pub public_url: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct McpConfig {
    /// Trusts an agent to pass on a person's yes or no.
    pub relay_confirmations: bool,
    /// The client that starts a run plays its Agent steps.
    pub client_agents: bool,
    /// After this long without a move, another client may take a claimed task over.
    pub claim_idle_ms: u64,
}

impl Default for McpConfig {
    fn default() -> Self {
        Self { relay_confirmations: false, client_agents: true, claim_idle_ms: 30 * 60 * 1_000 }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct InlineConfig {
    /// Those that YAML may use when it comes with a request from anyone but an operator.
    pub connectors: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NetworkConfig {
    /// The names that `fetch` may reach even though they resolve to an address that is not public.
    pub private_hosts: Vec<HostPattern>,
    /// For one `fetch`, with its redirects and its body.
    pub timeout_ms: NonZeroU32,
    /// How many may be under way at once. The rest wait their turn.
    pub connections: NonZeroU32,
}

impl Default for NetworkConfig {
    fn default() -> Self {
        let [timeout_ms, connections] = [30_000, 512].map(|number| NonZeroU32::new(number).expect("neither is 0"));
        Self { private_hosts: Vec::new(), timeout_ms, connections }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ReleaseConfig {
    pub review: Review,
    /// The shares that an author's revision climbs through on its way to live.
    #[serde(deserialize_with = "rising_shares")]
    pub rollout: Vec<u8>,
    /// How many calls must succeed at each.
    pub min_calls: NonZeroU32,
}

impl Default for ReleaseConfig {
    fn default() -> Self {
        Self { review: Review::default(), rollout: Vec::new(), min_calls: NonZeroU32::new(50).expect("it is not 0") }
    }
}

fn rising_shares<'de, D: Deserializer<'de>>(toml: D) -> Result<Vec<u8>, D::Error> {
    let share = |number: i64| u8::try_from(number).ok().filter(|share| (1..=100).contains(share));
    let shares: Option<Vec<u8>> = Vec::deserialize(toml)?.into_iter().map(share).collect();
    shares.filter(|shares| shares.is_sorted_by(|one, next| one < next)).ok_or_else(|| {
        serde::de::Error::custom("`rollout` is a rising list of percentages from 1 to 100, such as [10, 50]")
    })
}

/// Which of an author's promotions a person decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Review {
    #[default]
    Risky,
    Always,
    /// Only those with new grants.
    Never,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ScopeConfig {
    vars: Vars,
    quota: QuotaConfig,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "toml::Table")]
struct Vars(Arc<Map<String, Value>>);

impl Config {
    /// `file` is only for the diagnostic.
    pub fn parse(file: &str, text: &str) -> Result<Self, Box<Diagnostic>> {
        let at = |offset| Location::of_offset(file, text, offset);
        let mut config: Self = toml::from_str(text)
            .map_err(|error| explain(error.message(), at(error.span().unwrap_or_default().start)))?;
        if let Some(limit) = Limit::iter().find(|limit| config.limits.get(*limit) == 0) {
            let location = at(text.find(&limit.to_string()).unwrap_or_default());
            let diagnostic = Diagnostic::error(DiagnosticCode::InvalidConfig, location, format!("`{limit}` is 0"));
            return Err(diagnostic.with_hint("a limit cannot be turned off; give it a large value instead").into());
        }
        for scope in config.scopes.values_mut() {
            let overlaid =
                config.vars.0.iter().chain(&*scope.vars.0).map(|(name, value)| (name.clone(), value.clone()));
            scope.vars.0 = Arc::new(overlaid.collect());
        }
        Ok(config)
    }

    /// `[vars]`, overlaid with `[scopes.NAME.vars]`.
    pub(crate) fn vars(&self, scope: &Scope) -> &Arc<Map<String, Value>> {
        &self.scopes.get(scope).map_or(&self.vars, |scope| &scope.vars).0
    }

    /// `[scopes.NAME.quota]`, or else `[quota]`, or else the default.
    pub(crate) fn quota(&self, scope: &Scope, quota: Quota) -> u64 {
        let own = self.scopes.get(scope).and_then(|scope| scope.quota.get(quota));
        own.or(self.quota.get(quota)).unwrap_or(quota.default_limit())
    }
}

fn explain(message: &str, location: Location) -> Diagnostic {
    let Some(rest) = message.strip_prefix("unknown field ") else {
        return Diagnostic::error(
            DiagnosticCode::InvalidConfig,
            location,
            message
                .replace("nonzero u32", "whole number above 0")
                .replace("nonzero usize", "whole number above 0")
                .replace("u32", "a whole number")
                .replace("u64", "a whole number"),
        );
    };
    // Serde quotes the unknown key, and then each key that it expected.
    let mut quoted = rest.split('`').skip(1).step_by(2);
    let key = quoted.next().unwrap_or_default();
    let known: Vec<&str> = quoted.collect();
    Diagnostic::error(DiagnosticCode::UnknownKey, location, format!("unknown key `{key}`"))
        .with_hint(format!("the keys here are {}", known.join(", ")))
        .with_suggestion(did_you_mean(key, known))
}

impl From<toml::Table> for Vars {
    fn from(table: toml::Table) -> Self {
        Self(Arc::new(to_object(table)))
    }
}

fn to_object(table: toml::Table) -> Map<String, Value> {
    table.into_iter().map(|(name, value)| (name, to_json(value))).collect()
}

/// A date becomes its text. Serde alone would make it an object with a private key.
fn to_json(value: toml::Value) -> Value {
    match value {
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect(),
        toml::Value::Table(table) => to_object(table).into(),
        scalar => serde_json::to_value(scalar).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refusal(text: &str) -> String {
        Config::parse("toolwright.toml", text).unwrap_err().to_string()
    }

    #[test]
    fn a_mistake_names_its_line() {
        assert_eq!(
            refusal("[limits]\ncall_cpu = 1"),
            "toolwright.toml:2:1: error[UNKNOWN_KEY]: unknown key `call_cpu` (the keys here are call_cpu_ms, \
             call_timeout_ms, memory_mb, value_mb, host_calls, log_kb, source_mb, source_files, steps_per_run, \
             variables_mb, call_depth, hops, steps)"
        );
        assert_eq!(
            refusal("\n[limts]"),
            "toolwright.toml:2:2: error[UNKNOWN_KEY]: unknown key `limts` (did you mean `limits`?)"
        );
        assert!(
            refusal("[limits]\nmemory_mb = 0")
                .starts_with("toolwright.toml:2:1: error[INVALID_CONFIG]: `memory_mb` is 0")
        );
        assert!(refusal("[limits]\nmemory_mb = '1'").ends_with("expected a whole number"));
        assert!(refusal("[quota]\nscript = 1").ends_with("(did you mean `scripts`?)"));
        for shares in ["[50, 10]", "[0]", "[10, 10]", "[300]"] {
            assert!(refusal(&format!("[release]\nrollout = {shares}")).starts_with("toolwright.toml:2:11"), "{shares}");
        }
    }

    #[test]
    fn a_scope_overlays_the_shared_vars() {
        let text = "[vars]\na = 1\nb = 2026-01-31\n[scopes.shop.vars]\na = 'own'";
        let config = Config::parse("toolwright.toml", text).unwrap();
        assert_eq!(json!(config.vars(&Scope::default())), json!({"a": 1, "b": "2026-01-31"}));
        assert_eq!(json!(config.vars(&"shop".parse().unwrap())), json!({"a": "own", "b": "2026-01-31"}));
    }
}
