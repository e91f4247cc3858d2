//! Effects for cases and dry runs: a mock answers if there is one, and otherwise a pure tool really runs.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use toolwright_machine::Effect;
use toolwright_model::case::Mock;
use toolwright_model::effect::{EffectKind, EffectRequest, Pin};
use toolwright_model::journal::RunStart;
use toolwright_model::{Result, Scope, ToolName};

use super::{EffectPort, determinants};
use crate::calls::{Call, Calls, Footing, repair};
use crate::cases::compare::is_subset;
use crate::catalog::Compiled;

/// Scripts that are not in the catalog, but stand in for the live tools of their names.
pub(crate) type Candidates = HashMap<ToolName, Arc<Compiled>>;

pub(crate) struct MockedPort {
    pub calls: Arc<Calls>,
    pub candidates: Arc<Candidates>,
    pub scope: Scope,
    pub run: RunStart,
    pub unused_mocks: Mutex<Vec<Mock>>,
    /// Each request so far, as `{kind, request}`.
    pub requests: Mutex<Vec<Value>>,
}

impl EffectPort for MockedPort {
    /// A rehearsal is never resumed, so it has nothing to keep.
    fn pin(&self, _: &EffectRequest) -> Option<Pin> {
        None
    }

    async fn perform(self: Arc<Self>, effect: Effect) -> Result<Value> {
        let determinants = determinants(&self.run, &effect);
        match effect.request {
            EffectRequest::Tool { name, input } => {
                let target = match self.candidates.get(name.as_str()) {
                    Some(candidate) => Ok(Arc::clone(candidate)),
                    None => self.calls.pick(&self.scope, &name).await,
                };
                // A case speaks of the arguments that the tool would get: `200`, where the step passed `"200"`.
                let mut repaired = input.clone();
                if let Some(contract) = target.as_ref().ok().and_then(|target| target.summary.contract()) {
                    repair::arguments(&mut repaired, &contract.input_schema);
                }
                if let Some(reply) = self.intercept(&EffectRequest::Tool { name, input: repaired }) {
                    return reply;
                }
                let (scope, run) = (&self.scope, Some(&self.run));
                let call = Call { scope, target: &*target?, input, footing: Footing::Rehearsal, run, determinants };
                Ok(self.calls.call_patiently(call).await?.output)
            }
        }
    }
}

impl MockedPort {
    /// Notes the request, and gives the reply of the first unused mock that matches it.
    fn intercept(&self, request: &EffectRequest) -> Option<Result<Value>> {
        let (kind, described) = (EffectKind::from(request), json!(request));
        let mut mocks = self.unused_mocks.lock();
        let matches =
            |mock: &Mock| mock.kind == kind && mock.request.iter().all(|part| is_subset(part, &described["request"]));
        let found = mocks.iter().position(matches);
        self.requests.lock().push(described);
        found.map(|index| if mocks[index].repeats { mocks[index].reply.clone() } else { mocks.remove(index).reply })
    }
}
