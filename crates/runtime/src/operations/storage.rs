//! Reading the Artifacts and Records that workflows have stored.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolwright_model::identity::Role;
use toolwright_model::{Error, Result};
use toolwright_store::storage::{Category, Item};

use super::{Concern, Nature, Operation};
use crate::storage::{Field, Read};
use crate::{Caller, Runtime};

/// Get an Artifact that a workflow has stored, by `artifactId` or else by `flowName` and `stageName`. Null if absent.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetArtifact {
    pub artifact_id: Option<String>,
    pub flow_name: Option<String>,
    pub stage_name: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundArtifact {
    pub artifact: Option<Item>,
}

impl Operation for GetArtifact {
    const NAME: &'static str = "get_artifact";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const CONCERN: Concern = Concern::Packages;
    type Output = FoundArtifact;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<FoundArtifact> {
        let artifact =
            read(runtime, caller, &self, |input| match (&self.artifact_id, &self.flow_name, &self.stage_name) {
                (Some(_), None, None) => Read::by_id(Category::Artifact, &input.get("artifactId")),
                (None, Some(_), Some(_)) => Read::latest(Category::Artifact, input),
                _ => Err(Error::invalid_request("give either `artifactId`, or both `flowName` and `stageName`")),
            });
        Ok(FoundArtifact { artifact: artifact.await? })
    }
}

/// Get a Record that a workflow has stored. Null if absent.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GetRecord {
    pub record_id: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundRecord {
    pub record: Option<Item>,
}

impl Operation for GetRecord {
    const NAME: &'static str = "get_record";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const CONCERN: Concern = Concern::Packages;
    type Output = FoundRecord;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<FoundRecord> {
        let record = read(runtime, caller, &self, |input| Read::by_id(Category::Record, &input.get("recordId")));
        Ok(FoundRecord { record: record.await? })
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StorageQuery {
    pub flow_name: Option<String>,
    pub stage_name: Option<String>,
    /// 50 by default, and at most 200.
    pub limit: Option<u32>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoragePage {
    pub data: Vec<Item>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// List the Artifacts that workflows have stored, newest first. `get_artifact` gives one's data.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListArtifacts(pub StorageQuery);

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedArtifacts {
    pub artifacts: StoragePage,
}

impl Operation for ListArtifacts {
    const NAME: &'static str = "list_artifacts";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const CONCERN: Concern = Concern::Packages;
    type Output = ListedArtifacts;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedArtifacts> {
        Ok(ListedArtifacts { artifacts: list(runtime, caller, Category::Artifact, &self.0).await? })
    }
}

/// List the Records that workflows have stored, newest first. `get_record` gives one's data.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListRecords(pub StorageQuery);

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedRecords {
    pub records: StoragePage,
}

impl Operation for ListRecords {
    const NAME: &'static str = "list_records";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const CONCERN: Concern = Concern::Packages;
    type Output = ListedRecords;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedRecords> {
        Ok(ListedRecords { records: list(runtime, caller, Category::Record, &self.0).await? })
    }
}

async fn list(runtime: &Runtime, caller: &Caller, category: Category, query: &StorageQuery) -> Result<StoragePage> {
    read(runtime, caller, query, |query| Read::page(category, query).map(Read::without_data)).await
}

/// An operation's input is held to the same rules as a function's arguments.
async fn read<T: DeserializeOwned>(
    runtime: &Runtime,
    caller: &Caller,
    input: &(impl Serialize + Sync),
    parse: impl FnOnce(&Field<'_>) -> Result<Read>,
) -> Result<T> {
    let mut input = json!(input);
    if let Value::Object(fields) = &mut input {
        fields.retain(|_, value| !value.is_null());
    }
    let read = parse(&Field::root(&input))?;
    serde_json::from_value(runtime.runs.storage.read(&caller.scope, read).await?).map_err(Error::internal)
}
