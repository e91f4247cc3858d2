//! Reading what behaviours have projected. There is no other way to see their data.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolwright_model::behavior::ReadModelContract;
use toolwright_model::identity::Role;
use toolwright_model::{EntryId, Result};

use super::{Concern, Nature, Operation};
pub use crate::behaviors::{OrderBy, Rows};
use crate::behaviors::{Query, read_models};
use crate::{Caller, Runtime};

/// List the read models, which hold the data of scripts with state, each with the JSON Schema of its rows.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadmodelList {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedReadModels {
    pub read_models: Vec<ListedReadModel>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedReadModel {
    #[serde(flatten)]
    pub contract: ReadModelContract,
    pub script_id: EntryId,
}

impl Operation for ReadmodelList {
    const NAME: &'static str = "readmodel_list";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const CONCERN: Concern = Concern::ReadModels;
    type Output = ListedReadModels;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedReadModels> {
        let mut found = read_models(&*runtime.catalog.live(&caller.scope).await?);
        found.sort_by(|(_, one), (_, other)| one.id.cmp(&other.id));
        let listed = found.into_iter().map(|(script_id, contract)| ListedReadModel { contract, script_id });
        Ok(ListedReadModels { read_models: listed.collect() })
    }
}

/// Read the rows of a read model: the one with a `key`, or a page of those that match `where`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReadmodelQuery {
    /// From `readmodel_list`.
    pub id: String,
    pub key: Option<String>,
    /// The values that fields must equal, such as {"status": "open", "address.city": "Oslo"}.
    #[serde(rename = "where")]
    pub conditions: Option<Map<String, Value>>,
    /// A field, or "-field" for descending order. By default rows are in the order of their keys.
    #[schemars(with = "Option<String>")]
    pub order_by: Option<OrderBy>,
    /// 50 by default, and at most 1000.
    pub limit: Option<u32>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<String>,
}

impl Operation for ReadmodelQuery {
    const NAME: &'static str = "readmodel_query";
    const ROLE: Role = Role::User;
    const NATURE: Nature = Nature::Reads;
    const CONCERN: Concern = Concern::ReadModels;
    type Output = Rows;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Rows> {
        let Self { id, key, conditions, order_by, limit, cursor } = self;
        runtime.runs.behaviors.query(&caller.scope, Query { id, key, conditions, order_by, limit, cursor }).await
    }
}
