//! The hosts that a grant, a secret or a setting names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::{Host, Url};

use crate::diagnostic::excerpt;
use crate::{Error, Result, http, json};

/// `api.example.com`, `*.example.com`, `127.0.0.1:8080` or `[::1]:8080`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HostPattern {
    /// It stands for the names below `host`, at any depth, and not for `host` itself.
    is_wildcard: bool,
    /// A name is in ASCII and lower case, with no dot at its end.
    host: Host,
    port: Option<u16>,
}

impl HostPattern {
    /// An item of `grants.http`, with each `${vars.NAME}` filled in. A var cannot supply a wildcard.
    pub fn of_grant(grant: &str, vars: &Map<String, Value>) -> Result<Self> {
        Self::filled(grant, |name, _| {
            let value = vars.get(name).filter(|value| value.is_string() || value.is_u64()).map(json::to_text);
            value.filter(|value| !value.is_empty() && !value.contains('*')).map(String::from).ok_or_else(|| {
                Error::invalid_request(format!("`{}` under `[vars]` is not set to a host", excerpt(name)))
            })
        })
    }

    /// Whether an item of `grants.http` is a host, or could be one with the right vars.
    pub fn check_grant(grant: &str) -> Result<()> {
        Self::filled(grant, |_, before| Ok(if before.ends_with(':') { "1" } else { "a" }.into())).map(drop)
    }

    /// `value_of` takes a var's name, and the text before it.
    fn filled(grant: &str, value_of: impl Fn(&str, &str) -> Result<String>) -> Result<Self> {
        let mut pieces = grant.split("${vars.");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_once('}').ok_or_else(|| not_a_host(grant))?;
            filled.extend([&*value_of(name, &filled)?, rest]);
        }
        // What a var holds is not for every caller to read.
        filled.parse().map_err(|_| not_a_host(grant))
    }

    /// With no port, it matches only the default port of the URL's scheme.
    pub fn matches(&self, url: &Url) -> bool {
        self.matches_host(url) && self.port.map_or(url.port().is_none(), |port| is_on_port(url, port))
    }

    /// With no port, it matches every port.
    pub fn covers(&self, url: &Url) -> bool {
        self.matches_host(url) && self.port.is_none_or(|port| is_on_port(url, port))
    }

    fn matches_host(&self, url: &Url) -> bool {
        match (&self.host, url.host().filter(|_| http::is_http(url))) {
            (Host::Domain(own), Some(Host::Domain(name))) => match without_final_dot(name).strip_suffix(own.as_str()) {
                Some(labels) if self.is_wildcard => labels.strip_suffix('.').is_some_and(is_name),
                labels => labels == Some(""),
            },
            (own, host) => host.is_some_and(|host| *own == host),
        }
    }
}

impl FromStr for HostPattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).ok_or_else(|| not_a_host(text))
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_wildcard { "*." } else { "" }, self.host)?;
        self.port.iter().try_for_each(|port| write!(f, ":{port}"))
    }
}

impl TryFrom<String> for HostPattern {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<HostPattern> for String {
    fn from(pattern: HostPattern) -> Self {
        pattern.to_string()
    }
}

/// A person approves what is written, so a spelling that hides its meaning (`0x7f.1`, `%61.com`) is not taken.
fn parse(text: &str) -> Option<HostPattern> {
    let (is_wildcard, rest) = text.strip_prefix("*.").map_or((false, text), |rest| (true, rest));
    let (written, port) = match rest.rsplit_once(':').filter(|_| !rest.ends_with(']')) {
        Some((host, port)) => (host, Some(port.parse().ok().filter(|number| *number > 0 && !port.starts_with('+'))?)),
        None => (rest, None),
    };
    let host = match Host::parse(written).ok().filter(|_| !written.contains('%'))? {
        Host::Domain(name) => Host::Domain(Some(without_final_dot(&name)).filter(|name| is_name(name))?.into()),
        Host::Ipv4(address) if address.to_string() != written => return None,
        _ if is_wildcard => return None,
        address => address,
    };
    Some(HostPattern { is_wildcard, host, port })
}

fn is_on_port(url: &Url, port: u16) -> bool {
    url.port_or_known_default() == Some(port)
}

fn without_final_dot(name: &str) -> &str {
    name.strip_suffix('.').unwrap_or(name)
}

fn is_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    name.split('.').all(|label| !label.is_empty() && label.bytes().all(is_allowed))
}

fn not_a_host(text: &str) -> Error {
    Error::invalid_request(format!(
        "`{}` is not a host such as `api.example.com`, `*.example.com` or `127.0.0.1:8080`, with no scheme or path",
        excerpt(text)
    ))
}
