//! The secrets that scripts send without seeing. No operation reads one back.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use toolwright_model::http::check_secret_name;
use toolwright_model::identity::Role;
use toolwright_model::{Error, Result, Timestamp};
use toolwright_store::{SecretBinding, SecretRow};

use super::{Nature, Operation};
use crate::{Caller, Runtime};

const MOST_HOSTS: usize = 100;

/// Store a secret for the scope's scripts, or replace one.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SecretSet {
    pub name: String,
    pub value: SecretValue,
    /// The only hosts that it may be sent to, written as in `grants.http`.
    pub hosts: Vec<String>,
    /// Whether it may go in a request's body, besides its URL and headers.
    #[serde(default)]
    pub in_body: bool,
}

/// Text of up to 8 KiB.
#[derive(Serialize, JsonSchema)]
pub struct SecretValue(pub String);

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedSecret {
    pub name: String,
    pub hosts: Vec<String>,
    pub in_body: bool,
    pub updated_at: Timestamp,
}

impl Operation for SecretSet {
    const NAME: &'static str = "secret_set";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = ListedSecret;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedSecret> {
        check_secret_name(&self.name)?;
        if !(1..=SecretValue::LONGEST).contains(&self.value.0.len()) {
            return Err(Error::invalid_request(format!("a secret's `value` is 1 to {} bytes", SecretValue::LONGEST)));
        }
        if self.hosts.len() > MOST_HOSTS {
            return Err(Error::invalid_request(format!("`hosts` may list {MOST_HOSTS} hosts")));
        }
        let hosts = self.hosts.iter().map(|host| host.parse()).collect::<Result<_>>()?;
        let binding = SecretBinding { hosts, in_body: self.in_body };
        Ok(runtime.runs.network.secrets.set(caller, self.name, &self.value.0, binding).await?.into())
    }
}

/// List the scope's secrets, without their values.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SecretList {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedSecrets {
    pub secrets: Vec<ListedSecret>,
}

impl Operation for SecretList {
    const NAME: &'static str = "secret_list";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Reads;
    type Output = ListedSecrets;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedSecrets> {
        Ok(ListedSecrets { secrets: runtime.store.secrets(&caller.scope).await?.into_iter().map(Into::into).collect() })
    }
}

/// Remove a secret. From now on, a request that needs it is refused.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SecretRemove {
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RemovedSecret {
    pub name: String,
    pub removed: bool,
}

impl Operation for SecretRemove {
    const NAME: &'static str = "secret_remove";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = RemovedSecret;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RemovedSecret> {
        runtime.runs.network.secrets.remove(caller, &self.name).await?;
        Ok(RemovedSecret { name: self.name, removed: true })
    }
}

impl SecretValue {
    pub const LONGEST: usize = 8 * 1024;
}

impl<'de> Deserialize<'de> for SecretValue {
    /// Serde's own message would quote a number.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self).map_err(|_| serde::de::Error::custom("expected a string"))
    }
}

impl fmt::Debug for SecretValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SecretValue").finish_non_exhaustive()
    }
}

impl From<SecretRow> for ListedSecret {
    fn from(SecretRow { name, binding, updated_at, .. }: SecretRow) -> Self {
        Self { name, hosts: binding.hosts.into_iter().map(Into::into).collect(), in_body: binding.in_body, updated_at }
    }
}
