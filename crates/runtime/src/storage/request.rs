//! A function's call of `access.storage`, from JSON.

use serde_json::Value;
use toolwright_model::{Limit, Limits, Result, json};
use toolwright_store::storage::Category::{Artifact, Record};

use super::{Field, Operations, Read};

pub(super) enum Request {
    Read(Read),
    Commit(Operations),
}

type Parser = fn(&Field<'_>) -> Result<Request>;

const METHODS: [(&str, Parser); 7] = [
    ("getArtifact", |call| Read::latest(Artifact, call).map(Request::Read)),
    ("getLatestRecord", |call| Read::latest(Record, call).map(Request::Read)),
    ("getArtifactById", |call| Read::by_id(Artifact, &call.get("id")).map(Request::Read)),
    ("getRecordById", |call| Read::by_id(Record, &call.get("id")).map(Request::Read)),
    ("listArtifacts", |call| Read::page(Artifact, &call.get("query")).map(Request::Read)),
    ("listRecords", |call| Read::page(Record, &call.get("query")).map(Request::Read)),
    ("commit", |call| Operations::parse(&call.get("operations")).map(Request::Commit)),
];

impl Request {
    pub(super) fn parse(request: &Value, limits: &Limits) -> Result<Self> {
        limits.check(Limit::ValueMb, json::encoded_length(request), "the call of Storage")?;
        let call = Field::root(request);
        call.get("operation").choice(&METHODS)?(&call)
    }
}
