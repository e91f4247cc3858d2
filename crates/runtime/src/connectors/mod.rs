//! The ways out that an operator has set up in `connectors.json`: HTTP services, programs and MCP servers.

mod attempt;
mod cli;
mod endpoint;
mod fields;
mod file;
mod http;
mod mcp;
mod mcp_session;
mod oauth;
mod paths;
mod process;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::Value;
use toolwright_model::connector::{ConnectorReply, ConnectorRequest};
use toolwright_model::conversation::ToolOffer;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::{Error, Limits, Result};

use self::attempt::{Attempt, Failure, Output};
pub use self::file::ConnectorsFile;
use self::file::{Entry, Kind};

pub(crate) struct Connectors {
    /// By name, in lower case.
    connectors: BTreeMap<String, Connector>,
    disabled: Vec<String>,
    limits: Limits,
    hidden_variables: Vec<String>,
}

struct Connector {
    entry: Entry,
    service: Service,
}

enum Service {
    Http(Box<http::Http>),
    Cli(cli::Cli),
    Mcp(mcp::Mcp),
}

impl Connectors {
    /// Nothing connects, spawns or loads certificates until a call needs it. Child processes inherit our environment
    /// less `hidden_variables`, plus their entry's `environment`.
    pub(crate) fn new(file: ConnectorsFile, limits: Limits, hidden_variables: Vec<String>) -> Self {
        let connectors = file.entries.into_iter().map(|(entry, kind)| {
            let service = match kind {
                Kind::Http(settings) => Service::Http(Box::new(http::Http::new(settings))),
                Kind::Cli(cli) => Service::Cli(cli),
                Kind::Mcp(settings) => Service::Mcp(mcp::Mcp::new(settings)),
            };
            (entry.name.to_lowercase(), Connector { entry, service })
        });
        Self { connectors: connectors.collect(), disabled: file.disabled, limits, hidden_variables }
    }

    /// Whether it is safe to send the request again when nobody knows what came of it.
    pub(crate) fn is_repeatable(&self, request: &ConnectorRequest) -> bool {
        self.find(&request.connector).is_ok_and(|Connector { entry, service }| {
            entry.idempotent || matches!(service, Service::Http(_)) && http::is_repeatable(request)
        })
    }

    pub(crate) fn check_exists(&self, name: &str) -> Result<()> {
        self.find(name).map(drop)
    }

    /// `request.payload` has its secrets filled in. Dropping the future abandons the call, and kills a CLI's processes.
    pub(crate) async fn call(
        &self,
        request: &ConnectorRequest,
        idempotency_key: &str,
        run_authorization: Option<&str>,
    ) -> Result<ConnectorReply> {
        let Connector { entry, service } = self.find(&request.connector)?;
        let (started, timeout_ms) = (Instant::now(), request.timeout_ms.unwrap_or(entry.timeout_ms));
        let attempt = Attempt::new(entry, self.limits, &self.hidden_variables);
        let work = async {
            check_input_keys(&entry.allowed_input_keys, &request.payload)?;
            let output = match service {
                Service::Http(http) => http.call(request, idempotency_key, run_authorization, &attempt).await,
                Service::Cli(cli) => cli.call(request, &attempt).await,
                Service::Mcp(mcp) => mcp.call(request, &attempt).await,
            }?;
            // Decoding can make text longer than the bytes that were counted.
            attempt.check_size(output.text.len()).map(|()| output)
        };
        let Output { text, annotation } = attempt.run(timeout_ms, self.is_repeatable(request), Box::pin(work)).await?;
        let annotations = [
            ("connector.type", entry.type_name.clone()),
            ("connector.timeout_ms", timeout_ms.to_string()),
            ("connector.duration_ms", started.elapsed().as_millis().to_string()),
            annotation,
        ];
        Ok(ConnectorReply { output: text, annotations: annotations.map(|(key, value)| (key.into(), value)).into() })
    }

    /// An MCP connector's allowed tools, under their own names. One with a malformed schema is left out.
    pub(crate) async fn tools(&self, connector: &str) -> Result<Vec<ToolOffer>> {
        let Connector { entry, service } = self.find(connector)?;
        let attempt = Attempt::new(entry, self.limits, &self.hidden_variables);
        let work = async {
            match service {
                Service::Mcp(mcp) => mcp.tools(&attempt).await,
                _ => Err(Failure::Failed(format!("its type is `{}`, and only `mcp` offers tools", entry.type_name))),
            }
        };
        attempt.run(entry.timeout_ms, true, Box::pin(work)).await
    }

    /// Ends MCP sessions and their processes.
    pub(crate) async fn close(&self) {
        let closings = self.connectors.values().filter_map(|connector| match &connector.service {
            Service::Mcp(mcp) => Some(mcp.close()),
            _ => None,
        });
        futures::future::join_all(closings).await;
    }

    fn find(&self, name: &str) -> Result<&Connector> {
        let key = name.trim().to_lowercase();
        self.connectors.get(&key).ok_or_else(|| {
            let shown = excerpt(name);
            if self.disabled.contains(&key) {
                return Error::not_found(format!("the connector `{shown}` is disabled in connectors.json"))
                    .with_hint("an operator can set its `enabled` to true and restart Toolwright");
            }
            let names = self.connectors.values().map(|connector| &connector.entry.name);
            Error::not_found(format!("there is no connector `{shown}` in connectors.json"))
                .with_hint("an operator can add it and restart Toolwright")
                .with_suggestion(did_you_mean(name, names))
        })
    }
}

fn check_input_keys(allowed: &AllowList, payload: &str) -> Result<(), Failure> {
    if allowed.is_empty() || payload.trim().is_empty() {
        return Ok(());
    }
    parse_object(payload)?.keys().try_for_each(|key| allowed.check("key", key))
}

/// A blank payload is an empty object.
fn parse_object(payload: &str) -> Result<serde_json::Map<String, Value>, Failure> {
    let payload = payload.trim_start_matches('\u{feff}').trim();
    match serde_json::from_str(if payload.is_empty() { "{}" } else { payload }) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(_) => Err(Failure::Failed("the payload must be a JSON object".into())),
        Err(error) => Err(Failure::Failed(format!("the payload must be a JSON object: {error}"))),
    }
}

fn first_non_blank<const N: usize>(texts: [&str; N]) -> Option<&str> {
    texts.into_iter().map(str::trim).find(|text| !text.is_empty())
}

/// One of an entry's `allowed…` fields. What an empty one means is up to its user.
#[derive(Clone)]
struct AllowList {
    field: &'static str,
    items: Vec<String>,
}

impl AllowList {
    fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    fn contains(&self, item: &str) -> bool {
        let item = item.to_lowercase();
        self.items.iter().any(|allowed| allowed.to_lowercase() == item)
    }

    fn check(&self, noun: &str, item: &str) -> Result<(), Failure> {
        if self.contains(item) { Ok(()) } else { Err(Failure::Failed(self.refusal(noun, item))) }
    }

    fn refusal(&self, noun: &str, item: &str) -> String {
        let listed = if self.is_empty() { "nothing".into() } else { self.items.join(", ") };
        format!("the {noun} `{}` is not allowed: `{}` in connectors.json lists {listed}", excerpt(item), self.field)
    }
}
