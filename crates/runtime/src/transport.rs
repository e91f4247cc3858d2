//! What connectors and `fetch` both need of an HTTP client.

use std::error::Error;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Method, StatusCode, redirect, retry};
use url::Url;

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Less than any common server keeps a connection. One that it closes as we write would leave the outcome unknown.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

/// For URLs of this one's scheme. It never follows a redirect or sends a request again.
pub(crate) fn client_for(url: &Url) -> ClientBuilder {
    let builder = Client::builder()
        .user_agent(concat!("toolwright/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT);
    if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

pub(crate) fn is_redirect(status: StatusCode) -> bool {
    matches!(status.as_u16(), 301..=303 | 307 | 308)
}

/// Whether a redirect is followed with a GET and no body, as the Fetch standard has it.
pub(crate) fn becomes_get(status: StatusCode, method: &Method) -> bool {
    match status {
        StatusCode::SEE_OTHER => method != Method::HEAD,
        StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => method == Method::POST,
        _ => false,
    }
}

pub(crate) fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(error.source(), |&cause| cause.source())
}

/// The error's own text would show the URL.
pub(crate) fn root_cause(error: &reqwest::Error) -> String {
    causes(error).last().map_or_else(|| "no cause was given".into(), ToString::to_string)
}
