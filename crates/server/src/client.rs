//! Calls the operations of another process, over HTTP.

use futures::{Stream, StreamExt, stream};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use serde::Deserialize;
use serde_json::Value;
use sse_stream::SseStream;
use toolwright_model::{Error, ErrorCode, Result, RunId, TraceParent};
use toolwright_runtime::RunEvent;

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

    pub(crate) fn url(&self) -> String {
        self.url.to_string()
    }

    pub(crate) async fn invoke(&self, identity: &Identity, operation: &str, input: &Value) -> Result<Value, Failure> {
        #[derive(Deserialize)]
        struct Refusal {
            error: Error,
        }
        let request = self.request(Method::POST, &[operation], identity).json(input);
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

    /// A run's events, for as long as the connection lasts. None if the server does not give them.
    pub(crate) async fn events(
        &self,
        identity: &Identity,
        run: &RunId,
        after: Option<u64>,
    ) -> Option<impl Stream<Item = RunEvent> + use<>> {
        let mut request = self.request(Method::GET, &["runs", run.as_str(), "events"], identity);
        if let Some(position) = after {
            request = request.header("Last-Event-ID", position);
        }
        let response = request.send().await.and_then(Response::error_for_status).ok()?;
        let chunks = stream::try_unfold(response, async |mut response| {
            response.chunk().await.map(|chunk| Some((chunk?, response)))
        });
        let frames = SseStream::from_bytes_stream(chunks).take_while(|frame| std::future::ready(frame.is_ok()));
        // A newer server may tell of things that this client does not know.
        Some(frames.filter_map(async |frame| serde_json::from_str(&frame.ok()?.data?).ok()))
    }

    fn request(&self, method: Method, route: &[&str], identity: &Identity) -> RequestBuilder {
        let mut url = self.url.clone();
        _ = url.path_segments_mut().map(|mut path| _ = path.pop_if_empty().extend(["api", "v1"]).extend(route));
        let headers = [
            (ROLE_HEADER, Some(identity.role.to_string())),
            (SOURCE_HEADER, Some(identity.source.to_string())),
            (SCOPE_HEADER, identity.scope.as_ref().map(ToString::to_string)),
            (TraceParent::KEY, identity.trace_parent.map(String::from)),
        ];
        let given = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        given.fold(self.http.request(method, url).bearer_auth(&self.token), |request, (name, value)| {
            request.header(name, value)
        })
    }

    fn transport_failure(&self, cause: &reqwest::Error) -> Failure {
        let root = toolwright_model::error::root_cause(cause);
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
