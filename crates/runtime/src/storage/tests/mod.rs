//! Storage, on a real database.

mod agreement;
mod commits;
mod listings;
mod races;

use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_model::{Limits, Result, Scope, Timestamp};
use toolwright_store::Store;

use super::{Backlog, Served, Storage, Writes};

/// Its clock stands still.
struct Fixture {
    storage: Storage,
    scope: Scope,
    now: Timestamp,
    folder: tempfile::TempDir,
}

impl Fixture {
    async fn new() -> Self {
        Self::open(tempfile::tempdir().unwrap()).await
    }

    async fn open(folder: tempfile::TempDir) -> Self {
        let store = Arc::new(Store::for_test(folder.path()).await.unwrap());
        let storage = Storage::new(store, Limits { value_mb: 1, ..Limits::default() });
        Self { storage, scope: Scope::default(), now: time(0).parse().unwrap(), folder }
    }

    async fn restart(self) -> Self {
        drop(self.storage);
        Self::open(self.folder).await
    }

    async fn serve(&self, request: Value) -> Result<Served> {
        self.storage.serve(&self.scope, &request, self.now, &Backlog::default()).await.map(Option::unwrap)
    }

    async fn call(&self, request: Value) -> Result<Value> {
        let Served { result, writes } = self.serve(request).await?;
        if let Some(Writes { commit, reservation, .. }) = writes {
            self.storage.store.commit(commit).await.expect("what was reserved has not changed");
            drop(reservation);
        }
        Ok(result)
    }

    async fn commit(&self, operations: impl Into<Vec<Value>>) -> Value {
        self.call(commit(operations)).await.unwrap()
    }

    async fn refusal(&self, request: Value) -> String {
        let error = self.call(request).await.unwrap_err();
        format!("{} {error}", error.code)
    }

    async fn by_id(&self, operation: &str, id: &str) -> Value {
        self.call(json!({"operation": operation, "id": id})).await.unwrap()
    }

    async fn at(&self, operation: &str, stage: &str) -> Value {
        self.call(json!({"operation": operation, "flowName": "f", "stageName": stage})).await.unwrap()
    }

    /// The ids on each page of Records.
    async fn pages(&self, mut query: Value) -> Value {
        let mut pages = Vec::new();
        loop {
            let page = self.call(list(&query)).await.unwrap();
            assert!(page.to_string().len() <= 1 << 20);
            pages.push(page["data"].as_array().unwrap().iter().map(|item| item["id"].clone()).collect::<Value>());
            let Some(cursor) = page.get("nextCursor") else { return pages.into() };
            query["cursor"] = cursor.clone();
        }
    }
}

fn time(millis: u32) -> String {
    format!("2026-01-01T00:00:00.{millis:03}Z")
}

fn list(query: &Value) -> Value {
    json!({"operation": "listRecords", "query": query})
}

fn commit(operations: impl Into<Vec<Value>>) -> Value {
    json!({"operation": "commit", "operations": operations.into()})
}

fn payload(stage: &str, data: impl Into<Value>) -> Value {
    json!({"flowName": "f", "stageName": stage, "data": data.into()})
}

fn create(id: &str, stage: &str, data: impl Into<Value>) -> Value {
    json!({"type": "create_artifact", "id": id, "payload": payload(stage, data)})
}

fn replace(id: &str, revision: u64, stage: &str, data: impl Into<Value>) -> Value {
    json!({"type": "replace_artifact", "id": id, "expectedRevision": revision, "payload": payload(stage, data)})
}

fn remove(id: &str, revision: u64) -> Value {
    json!({"type": "remove_artifact", "id": id, "expectedRevision": revision})
}

fn append(id: &str, stage: &str, data: impl Into<Value>) -> Value {
    json!({"type": "append_record", "id": id, "payload": payload(stage, data)})
}

fn remove_record(id: &str) -> Value {
    json!({"type": "remove_record", "id": id})
}
