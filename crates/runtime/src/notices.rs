//! `[notify]`: tells a URL of what needs a person's attention, as Standard Webhooks has it.
//!
//! A notice is stored in the same commit as what it tells of, and is sent until it is accepted.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::CONTENT_TYPE;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use toolwright_model::effect::Pin;
use toolwright_model::{EntryId, Error, Result, Revision, RunId, Scope, Text, Timestamp, json, trigger};
use toolwright_store::outbox::Lane;
use toolwright_store::{Commit, Halt, Store};
use url::Url;

use crate::models::retry_after;
use crate::triggers::{sign, standard_key};
use crate::{ActionRequest, PendingAction, ProposedPromotion, fresh, transport, vault};

const KEY_FILE: &str = "notify.key";
const TIMEOUT: Duration = Duration::from_secs(15);

/// Each pause is twice the one before, so the last attempt is about three days after the first.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60 * 60);
const MOST_ATTEMPTS: u32 = 84;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NotifyConfig {
    #[serde(deserialize_with = "web_url")]
    url: Url,
    /// The variable that holds the key. Without it, the key is [`KEY_FILE`] in the data folder.
    pub secret_env: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "data", rename_all_fields = "camelCase")]
pub(crate) enum News {
    #[serde(rename = "run.waiting")]
    Waiting(Box<PendingAction>),
    #[serde(rename = "approval.requested")]
    Approval(Value),
    #[serde(rename = "release.rolled_back")]
    RolledBack {
        entry: EntryId,
        revision: Revision,
        live_revision: Revision,
        is_automatic: bool,
        by: String,
        reason: Option<String>,
    },
    #[serde(rename = "halt.started")]
    Halted(Halt),
    #[serde(rename = "run.failed")]
    Failed {
        run_id: Option<RunId>,
        flow_name: EntryId,
        revision: Revision,
        trigger: BTreeMap<String, Text>,
        error: Box<Error>,
    },
}

/// As it is stored.
#[derive(Serialize, Deserialize)]
pub(crate) struct Notice {
    id: String,
    body: String,
    attempts: u32,
}

pub(crate) struct Notifier(Option<Endpoint>);

struct Endpoint {
    url: Url,
    /// Only a process that delivers needs the key.
    key: Result<Vec<u8>>,
    client: std::sync::OnceLock<reqwest::Result<reqwest::Client>>,
}

impl Notifier {
    pub(crate) fn new(config: Option<&NotifyConfig>, data_folder: &Path) -> Result<Self> {
        let Some(NotifyConfig { url, secret_env }) = config else { return Ok(Self(None)) };
        let new_key = || format!("whsec_{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()));
        let (place, secret) = match secret_env {
            Some(name) => (name.as_str(), std::env::var(name).unwrap_or_default()),
            None => (KEY_FILE, vault::key_file(&data_folder.join(KEY_FILE), new_key)?),
        };
        let key = standard_key(secret.trim()).ok_or_else(|| {
            Error::invalid_request(format!("`[notify]` needs a key in {place}: `whsec_` followed by base64"))
        });
        Ok(Self(Some(Endpoint { url: url.clone(), key, client: Default::default() })))
    }

    pub(crate) fn check_key(&self) -> Result<()> {
        self.0.iter().try_for_each(|endpoint| endpoint.key.clone().map(drop))
    }

    /// It does nothing unless `[notify]` is set.
    pub(crate) fn add(&self, commit: &mut Commit, scope: &Scope, news: impl FnOnce() -> News) {
        if self.0.is_none() {
            return;
        }
        let (mut body, now) = (json!(news()), fresh::now());
        for value in body["data"].as_object_mut().into_iter().flat_map(|data| data.values_mut()) {
            *value = json::clipped(value.take());
        }
        (body["timestamp"], body["data"]["scope"]) = (json!(now), json!(scope));
        let notice = Notice { id: fresh::id("NOTICE"), body: body.to_string(), attempts: 0 };
        commit.send(&Lane::of_notices(scope), &notice.id, &notice, now);
    }

    /// One attempt. A notice that is left from when `[notify]` was set is dropped, unless another node may send it.
    pub(crate) async fn deliver(
        &self,
        store: &Store,
        lane: &Lane,
        mut notice: Notice,
        due_at: Timestamp,
    ) -> Result<()> {
        let mut commit = Commit::default();
        commit.take(&notice.id, due_at);
        let posted = match &self.0 {
            Some(endpoint) => endpoint.post(&notice).await,
            None if store.is_shared() => {
                Err(Refusal { why: "it is not in this node's settings".into(), asked_pause: None })
            }
            None => Ok(()),
        };
        if let Err(Refusal { why, asked_pause }) = posted {
            let backoff = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(notice.attempts));
            let pause = backoff.max(asked_pause.unwrap_or_default()).min(LONGEST_PAUSE);
            notice.attempts += 1;
            if notice.attempts < MOST_ATTEMPTS {
                tracing::warn!("{} will be sent to `[notify]` again in {} s: {why}", notice.id, pause.as_secs());
                commit.send(lane, &notice.id, &notice, fresh::now().plus_millis(pause.as_millis() as u64));
            } else {
                tracing::warn!("{} is given up after {MOST_ATTEMPTS} attempts: {why}", notice.id);
            }
        }
        store.commit(commit).await
    }
}

struct Refusal {
    why: String,
    asked_pause: Option<Duration>,
}

impl Endpoint {
    async fn post(&self, Notice { id, body, .. }: &Notice) -> Result<(), Refusal> {
        let failed = |why| Refusal { why, asked_pause: None };
        let client = self.client.get_or_init(|| transport::client_for(&self.url).timeout(TIMEOUT).build());
        let client = client.as_ref().map_err(|cause| failed(transport::root_cause(cause)))?;
        let key = self.key.as_ref().map_err(|error| failed(error.message.clone()))?;
        let seconds = (fresh::now().as_millis() / 1_000).to_string();
        let request = (client.post(self.url.clone()).header(CONTENT_TYPE, "application/json").body(body.clone()))
            .header("webhook-signature", sign(key, id, &seconds, body.as_bytes()))
            .header("webhook-timestamp", seconds)
            .header("webhook-id", id);
        let response = request.send().await.map_err(|cause| failed(transport::root_cause(&cause)))?;
        if response.status().is_success() {
            return Ok(());
        }
        let asked_pause = retry_after(response.headers(), SystemTime::now());
        Err(Refusal { why: format!("it answered {}", response.status()), asked_pause })
    }
}

impl News {
    pub(crate) fn wait(action: PendingAction) -> Self {
        let ActionRequest::Approval(call) = &action.request else { return Self::Waiting(Box::new(action)) };
        let mut approval = json!(call);
        (approval["id"], approval["kind"], approval["runId"]) = (json!(action.id), json!("call"), json!(action.run_id));
        Self::Approval(approval)
    }

    pub(crate) fn proposal(id: &str, proposed: &ProposedPromotion) -> Self {
        let mut approval = json!(proposed);
        (approval["id"], approval["kind"]) = (json!(id), json!("promotion"));
        Self::Approval(approval)
    }

    pub(crate) fn failure(run: Option<&RunId>, pin: &Pin, variables: &BTreeMap<String, Text>, error: &Error) -> Self {
        let (run_id, Pin { entry: flow_name, revision }) = (run.cloned(), pin.clone());
        let (trigger, error) = (trigger::facts(variables), Box::new(error.clone().without_report()));
        Self::Failed { run_id, flow_name, revision, trigger, error }
    }
}

fn web_url<'de, D: Deserializer<'de>>(toml: D) -> Result<Url, D::Error> {
    let url = Url::parse(&String::deserialize(toml)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| serde::de::Error::custom("`url` is a whole URL, such as https://ops.example.com/toolwright"))
}
