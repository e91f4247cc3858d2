//! Effects for real.

use std::sync::Arc;

use serde_json::Value;
use toolwright_machine::Effect;
use toolwright_model::effect::{EffectRequest, Pin};
use toolwright_model::journal::RunStart;
use toolwright_model::{Result, Scope};

use super::{EffectPort, determinants};
use crate::calls::{Call, Calls, Footing};
use crate::catalog::{Catalog, LiveIndex};

pub(crate) struct LivePort {
    pub catalog: Arc<Catalog>,
    pub calls: Arc<Calls>,
    pub live: Arc<LiveIndex>,
    pub scope: Scope,
    pub run: RunStart,
}

impl EffectPort for LivePort {
    fn pin(&self, request: &EffectRequest) -> Option<Pin> {
        match request {
            EffectRequest::Tool { name, .. } => self.live.tool_owner(name),
        }
    }

    async fn perform(self: Arc<Self>, effect: Effect) -> Result<Value> {
        let determinants = determinants(&self.run, &effect);
        match effect.request {
            EffectRequest::Tool { name, input } => {
                let pin = effect.pin.ok_or_else(|| self.live.no_such_tool(&name))?;
                let (scope, run) = (&self.scope, Some(&self.run));
                let target = &*self.catalog.load(scope, &pin).await?;
                let call = Call { scope, target, input, footing: Footing::Live, run, determinants };
                Ok(self.calls.call_patiently(call).await?.output)
            }
        }
    }
}
