//! The `mcp` connector: which tools may be called, and keeping a session open for them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use reqwest::header::{AUTHORIZATION, HeaderMap};
use serde_json::Value;
use tokio::sync::Mutex;
use toolwright_model::connector::ConnectorRequest;
use toolwright_model::conversation::ToolOffer;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::json::check_depth;
use url::Url;

use super::attempt::{Attempt, Failure, Output, with_detail};
use super::endpoint::Endpoint;
use super::fields::Fields;
use super::mcp_session::{Server, Session};
use super::oauth::{Credentials, OAuth};
use super::process::Program;
use super::{AllowList, first_non_blank, parse_object};

const LISTING_LIFETIME: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct Settings {
    address: Address,
    default_tool: String,
    allowed_tools: AllowList,
}

#[derive(Clone)]
enum Address {
    Stdio(Program),
    Http { url: Url, headers: Box<HeaderMap>, credentials: Option<Credentials> },
}

pub(super) struct Mcp {
    server: Arc<Server>,
    default_tool: String,
    allowed_tools: AllowList,
    /// Held while a session opens or lists, so that concurrent calls share the work.
    open: Mutex<Option<Open>>,
}

struct Open {
    session: Arc<Session>,
    listing: Option<Arc<Listing>>,
}

struct Listing {
    fetched: Instant,
    /// Of the allowed tools. A step needs no schema, so it can call one that a model is not offered.
    names: Vec<String>,
    offers: Vec<ToolOffer>,
}

impl Settings {
    pub(super) fn read(fields: &mut Fields) -> Result<Self, String> {
        let (program, url) = (Program::read(fields, "arguments")?, fields.url("url")?);
        let (headers, credentials) = (Box::new(fields.headers("additionalHeaders")?), Credentials::read(fields)?);
        let address = match (program, url) {
            (Some(program), None) => Address::Stdio(program),
            (None, Some(url)) => Address::Http { url, headers, credentials },
            _ => return Err("`mcp` needs either `command` or `url`, and not both".into()),
        };
        fields.ignore(&["serverName"]);
        let default_tool = fields.text("defaultTool")?.unwrap_or_default();
        Ok(Self { address, default_tool, allowed_tools: fields.allow_list("allowedTools")? })
    }
}

impl Mcp {
    pub(super) fn new(Settings { address, default_tool, allowed_tools }: Settings) -> Self {
        let server = match address {
            Address::Stdio(program) => Server::Stdio(program),
            Address::Http { url, headers, credentials } => {
                let oauth = credentials.filter(|_| !headers.contains_key(AUTHORIZATION)).map(OAuth::new).map(Box::new);
                Server::Http { endpoint: Endpoint::new(url), headers, oauth }
            }
        };
        Self { server: Arc::new(server), default_tool, allowed_tools, open: Mutex::default() }
    }

    pub(super) async fn call(&self, request: &ConnectorRequest, attempt: &Attempt<'_>) -> Result<Output, Failure> {
        let wanted = first_non_blank([&request.operation, &request.tool, &self.default_tool]).ok_or_else(|| {
            Failure::Failed("no tool is named: give the step a `tool`, or the connector a `defaultTool`".into())
        })?;
        if !self.allowed_tools.is_empty() {
            self.allowed_tools.check("tool", wanted)?;
        }
        let arguments = parse_object(&request.payload)?;
        let (session, listing) = self.list(Some(wanted), attempt).await?;
        let tool = listing.find(wanted).ok_or_else(|| {
            let suggestion = did_you_mean(wanted, &listing.names).unwrap_or_default();
            Failure::Failed(with_detail(format!("the server offers no tool `{}`", excerpt(wanted)), &suggestion))
        })?;
        let text = session.call(tool, arguments, attempt).await?;
        Ok(Output { text, annotation: ("connector.mcp.tool", tool.into()) })
    }

    pub(super) async fn tools(&self, attempt: &Attempt<'_>) -> Result<Vec<ToolOffer>, Failure> {
        Ok(self.list(None, attempt).await?.1.offers.clone())
    }

    pub(super) async fn close(&self) {
        let open = self.open.lock().await.take();
        if let Some(open) = open {
            open.session.close().await;
        }
    }

    /// A live session and its tools. They are listed afresh if `wanted` is not among them, since it may be new.
    async fn list(&self, wanted: Option<&str>, attempt: &Attempt<'_>) -> Result<(Arc<Session>, Arc<Listing>), Failure> {
        let mut slot = self.open.lock().await;
        slot.take_if(|open| !open.session.is_alive());
        let open = match &mut *slot {
            Some(open) => open,
            None => {
                let session = Arc::new(Session::open(Arc::clone(&self.server), attempt).await?);
                slot.insert(Open { session, listing: None })
            }
        };
        let serves = |listing: &Arc<Listing>| {
            listing.fetched.elapsed() < LISTING_LIFETIME && wanted.is_none_or(|name| listing.find(name).is_some())
        };
        let listing = match open.listing.clone().filter(serves) {
            Some(listing) => listing,
            None => Arc::new(self.sift(&open.session.list_tools(attempt).await?, &attempt.entry.name)),
        };
        open.listing = Some(Arc::clone(&listing));
        Ok((Arc::clone(&open.session), listing))
    }

    fn sift(&self, tools: &[Value], connector: &str) -> Listing {
        let mut listing = Listing { fetched: Instant::now(), names: Vec::new(), offers: Vec::new() };
        let mut seen = HashSet::new();
        for tool in tools {
            let Some(name) = tool["name"].as_str() else { continue };
            if !seen.insert(name) || !(self.allowed_tools.is_empty() || self.allowed_tools.contains(name)) {
                continue;
            }
            listing.names.push(name.into());
            match check_schema(&tool["inputSchema"]) {
                Ok(()) => listing.offers.push(ToolOffer {
                    name: name.into(),
                    description: tool["description"].as_str().unwrap_or_default().into(),
                    input_schema: tool["inputSchema"].clone(),
                }),
                Err(problem) => tracing::warn!(connector, tool = name, "not offered to models: {problem}"),
            }
        }
        listing
    }
}

impl Listing {
    /// The server's own spelling of a name.
    fn find(&self, wanted: &str) -> Option<&str> {
        let (names, lower) = (|| self.names.iter().map(String::as_str), wanted.to_lowercase());
        names().find(|name| *name == wanted).or_else(|| names().find(|name| name.to_lowercase() == lower))
    }
}

/// A provider refuses a whole request for one tool's bad schema.
fn check_schema(schema: &Value) -> Result<(), String> {
    if schema["type"] != "object" {
        return Err("its input schema is not of type `object`".into());
    }
    check_depth(schema, "its input schema").map_err(|error| error.message)?;
    jsonschema::meta::validate(schema)
        .map_err(|error| format!("its input schema is malformed at `{}`", error.instance_path()))
}
