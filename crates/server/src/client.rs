//! Calls the operations of another process, over HTTP.

use reqwest::{StatusCode, Url};
use serde::Deserialize;
use serde_json::Value;
use toolwright_model::{Error, ErrorCode, Result};

use crate::connection::Identity;
use crate::http::{ROLE_HEADER, SCOPE_HEADER, SOURCE_HEADER};

pub(crate) struct Client {
    http: reqwest::Client,
    url: Url,
    token: String,
}

pub(crate) enum Failure {
    /// The operation ran, and this is its answer.
    Answered(Error),
    /// The operation did not run: nobody was there, or not the server that the token is for.
    NotReached(Error),
    /// The operation may have run.
    Lost(Error),
}

impl Client {
    pub(crate) fn new(url: &str, token: String) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Error::invalid_request(format!("{url:?} is not the URL of a server, such as http://127.0.0.1:7411"))
        })?;
        let mut builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        if url.scheme() == "http" {
            // A proxy would see the token, and the system's certificates are slow to load or may be missing.
            builder = builder.no_proxy().tls_certs_only([]);
        }
        Ok(Self { http: builder.build().map_err(Error::internal)?, url, token })
    }

    pub(crate) async fn invoke(&self, identity: &Identity, operation: &str, input: &Value) -> Result<Value, Failure> {
        #[derive(Deserialize)]
        struct Refusal {
            error: Error,
        }
        let mut url = self.url.clone();
        _ = url.path_segments_mut().map(|mut path| _ = path.pop_if_empty().extend(["api", "v1", operation]));
        let mut request = self.http.post(url).bearer_auth(&self.token).json(input);
        request =
            request.header(ROLE_HEADER, identity.role.to_string()).header(SOURCE_HEADER, identity.source.to_string());
        if let Some(scope) = &identity.scope {
            request = request.header(SCOPE_HEADER, scope.as_str());
        }

        let response = request.send().await.map_err(|cause| self.transport_failure(&cause))?;
        let status = response.status();
        let body = response.bytes().await.map_err(|cause| self.transport_failure(&cause))?;
        let foreign = |_| {
            let message = format!("{} answered {status}, but not as a Toolwright server does", self.url);
            Failure::Lost(Error::new(ErrorCode::Unavailable, message))
        };
        if status == StatusCode::OK {
            return serde_json::from_slice(&body).map_err(foreign);
        }
        let Refusal { error } = serde_json::from_slice(&body).map_err(foreign)?;
        let is_closing = status == StatusCode::SERVICE_UNAVAILABLE && error.code == ErrorCode::Unavailable;
        Err(if is_closing || status == StatusCode::UNAUTHORIZED {
            Failure::NotReached(error)
        } else {
            Failure::Answered(error)
        })
    }

    fn transport_failure(&self, cause: &reqwest::Error) -> Failure {
        let chain = std::iter::successors(Some(cause as &dyn std::error::Error), |cause| cause.source());
        let root = chain.last().map(ToString::to_string).unwrap_or_default();
        if cause.is_connect() || cause.is_builder() {
            return Failure::NotReached(Error::new(
                ErrorCode::Unavailable,
                format!("cannot reach {}: {root}", self.url),
            ));
        }
        let error = Error::new(ErrorCode::Unavailable, format!("the connection to {} was lost: {root}", self.url));
        Failure::Lost(error.with_hint("the request may have taken effect, so look before repeating it"))
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (Failure::Answered(error) | Failure::NotReached(error) | Failure::Lost(error)) = failure;
        error
    }
}
