//! A handler's requests of its instance, for real.

use serde_json::json;
use toolwright_model::Result;
use toolwright_model::behavior::InstanceRequest;

use super::{Admission, Job, LivePort, Performed};
use crate::behaviors::Holder;
use crate::fresh;

impl LivePort {
    pub(super) async fn open_instance(&self, job: &Job, key: &str) -> Result<Performed> {
        let holder = Holder {
            scope: &self.scope,
            run: &self.run,
            callee: job.function()?.handler()?,
            key,
            held_keys: &job.held_keys,
        };
        let (opened, key_guard) = self.runs.behaviors.open(holder).await?;
        Ok(Performed { result: json!(opened), key_guard })
    }

    pub(super) async fn commit_to_instance(&self, job: &Job, request: &InstanceRequest) -> Result<Admission> {
        let function = job.function()?;
        let (key, version) = function.open_instance()?;
        let holder =
            Holder { scope: &self.scope, run: &self.run, callee: function.handler()?, key, held_keys: &job.held_keys };
        self.runs.behaviors.commit(holder, *version, request, fresh::now()).await.map(Admission::Served)
    }
}
