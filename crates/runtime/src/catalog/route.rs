//! Which revision takes a call or a run: the live one or, by chance, its canary.

use std::sync::Arc;

use serde_json::Value;
use toolwright_model::effect::Pin;
use toolwright_model::journal::{Fallback, RunStart};
use toolwright_model::{Limits, Result, Scope, Text};

use super::{Catalog, Compiled, tool_input};
use crate::fresh;

pub(crate) struct Route {
    pub target: Arc<Compiled>,
    /// The live revision, if the target is its canary.
    pub fallback: Option<Arc<Compiled>>,
}

impl Catalog {
    pub(crate) async fn route(&self, scope: &Scope, live: &Pin) -> Result<Route> {
        self.route_to(scope, live, self.live(scope).await?.draw_canary(&live.entry)).await
    }

    pub(crate) async fn route_to(&self, scope: &Scope, live: &Pin, canary: Option<Pin>) -> Result<Route> {
        let live = self.load(scope, live).await?;
        Ok(match canary {
            Some(canary) => Route { target: self.load(scope, &canary).await?, fallback: Some(live) },
            None => live.into(),
        })
    }
}

impl Route {
    /// The one whose contract the caller has been shown.
    pub(crate) fn listed(&self) -> &Arc<Compiled> {
        self.fallback.as_ref().unwrap_or(&self.target)
    }

    /// Of a new top-level run of a workflow.
    pub(crate) fn run_start(&self, input: Text) -> RunStart {
        let (pin, grants) = (self.target.pin.clone(), self.target.summary.grants());
        RunStart { fallback: self.run_fallback(), ..RunStart::new(fresh::id("RUN"), pin, grants, fresh::seed(), input) }
    }

    /// For the start of a workflow's run.
    pub(crate) fn run_fallback(&self) -> Option<Fallback> {
        self.fallback.as_ref().map(|live| Fallback { revision: live.pin.revision, grants: live.summary.grants() })
    }

    /// For a workflow's tool: the run's input. Arguments that only the live revision takes go to that.
    pub(crate) fn with_tool_input(self, input: Value, limits: &Limits) -> Result<(Self, Text)> {
        let for_canary = self.fallback.as_ref().map(|_| input.clone());
        let text = tool_input(self.listed().contract(None)?, input, limits)?;
        let is_refused = |input| self.target.contract(None).and_then(|own| tool_input(own, input, limits)).is_err();
        Ok((if for_canary.is_some_and(is_refused) { Arc::clone(self.listed()).into() } else { self }, text))
    }
}

impl From<Arc<Compiled>> for Route {
    fn from(target: Arc<Compiled>) -> Self {
        Self { target, fallback: None }
    }
}
