//! OAuth 2 client credentials.

use std::time::{Duration, Instant};

use reqwest::header::{ACCEPT, CONTENT_TYPE};
use serde_json::Value;
use tokio::sync::Mutex;
use toolwright_model::json::to_text;
use url::{Url, form_urlencoded};

use super::attempt::{Attempt, Failure};
use super::endpoint::{Endpoint, describe_refusal, read_text, transport_failure};
use super::fields::Fields;

const UNSTATED_LIFETIME: Duration = Duration::from_secs(300);
/// A token is given up a little early, so that it does not expire on its way.
const LONGEST_MARGIN: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct Credentials {
    token_url: Url,
    form: String,
}

pub(super) struct OAuth {
    endpoint: Endpoint,
    form: String,
    /// Held during a fetch, so that concurrent calls share it.
    token: Mutex<Option<Token>>,
}

struct Token {
    text: String,
    requested: Instant,
    lifetime: Duration,
}

impl Credentials {
    pub(super) fn read(section: &mut Fields) -> Result<Option<Self>, String> {
        let Some(mut fields) = section.object("auth")? else { return Ok(None) };
        let (kind, token_url) = (fields.text("type")?, fields.url("tokenUrl")?);
        if kind.is_none() && token_url.is_none() {
            return Ok(None);
        }
        if !kind.is_some_and(|kind| kind.eq_ignore_ascii_case("client_credentials")) {
            return Err(fields.problem("type", "must be `client_credentials`; put a fixed token in a header"));
        }
        let token_url = token_url.ok_or_else(|| fields.problem("tokenUrl", "is missing"))?;
        let (id, secret) = (fields.required("clientId")?, fields.required("clientSecret")?);
        fields.reading.keep_secret(&secret);
        fields.reading.keep_secret(&form_urlencoded::byte_serialize(secret.as_bytes()).collect::<String>());
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("grant_type", "client_credentials"), ("client_id", &id), ("client_secret", &secret)])
            .extend_pairs(fields.text("scope")?.map(|scope| ("scope", scope)))
            .finish();
        fields.finish();
        Ok(Some(Self { token_url, form }))
    }
}

impl OAuth {
    pub(super) fn new(credentials: Credentials) -> Self {
        Self { endpoint: Endpoint::new(credentials.token_url), form: credentials.form, token: Mutex::default() }
    }

    pub(super) async fn token(&self, attempt: &Attempt<'_>) -> Result<String, Failure> {
        let mut cached = self.token.lock().await;
        let token = match cached.take().filter(|token| token.requested.elapsed() < token.lifetime) {
            Some(token) => token,
            None => self.fetch(attempt).await.map_err(|failure| match failure {
                Failure::Failed(cause) => Failure::Failed(format!("no token from `auth.tokenUrl`: {cause}")),
                Failure::Unreachable(cause) | Failure::Lost(cause) => {
                    Failure::Unreachable(format!("no token from `auth.tokenUrl`: {cause}"))
                }
                Failure::TooLarge => failure,
            })?,
        };
        attempt.keep_secret(&token.text);
        Ok(cached.insert(token).text.clone())
    }

    /// After a 401. A newer token, which another call has fetched meanwhile, stays.
    pub(super) async fn forget(&self, refused: &str) {
        self.token.lock().await.take_if(|token| token.text == refused);
    }

    async fn fetch(&self, attempt: &Attempt<'_>) -> Result<Token, Failure> {
        let requested = Instant::now();
        let request = self.endpoint.client().await?.post(self.endpoint.url.clone()).body(self.form.clone());
        let request =
            request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").header(ACCEPT, "application/json");
        let response = request.send().await.map_err(|error| transport_failure(&error))?;
        if !response.status().is_success() {
            return Err(Failure::Failed(describe_refusal(response, attempt).await));
        }
        let reply: Value = serde_json::from_str(&read_text(response, attempt).await?).unwrap_or_default();
        let text = reply["access_token"].as_str().filter(|text| !text.is_empty());
        let text = text.ok_or_else(|| Failure::Failed("the reply is not JSON with an `access_token`".into()))?;
        // Some providers write the number as a string.
        let seconds = to_text(&reply["expires_in"]).parse().ok();
        let lifetime =
            seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(UNSTATED_LIFETIME);
        Ok(Token { text: text.into(), requested, lifetime: lifetime - LONGEST_MARGIN.min(lifetime / 10) })
    }
}
