//! Which calls and runs a scope's halts apply to.

use tokio::sync::watch;
use toolwright_machine::{Effect, RunState};
use toolwright_model::effect::EffectRequest;
use toolwright_model::{EntryId, Error, ErrorCode, Result};
use toolwright_store::Halt;

use super::LiveIndex;
use crate::operations::{Operation, ToolCall};

impl LiveIndex {
    pub(crate) fn halts(&self) -> watch::Receiver<Vec<Halt>> {
        self.halts.subscribe()
    }

    /// The entry's own, or its scope's.
    pub(crate) fn halt_of(&self, entry: &EntryId) -> Option<Halt> {
        find(&self.halts.borrow(), entry).cloned()
    }

    pub(crate) fn check_not_halted(&self, entry: &EntryId) -> Result<()> {
        self.halt_of(entry).map_or(Ok(()), |halt| Err(halted(&halt)))
    }

    /// Resolves once the entry is halted.
    pub(crate) async fn until_halted(&self, entry: &EntryId) -> Halt {
        let mut halts = self.halts();
        loop {
            if let Some(halt) = find(&halts.borrow_and_update(), entry) {
                return halt.clone();
            }
            _ = halts.changed().await;
        }
    }

    /// A run is held with its own entry, with those of the runs above it, and with any that it is calling or about to call.
    pub(crate) fn halt_of_run(&self, state: &RunState) -> Option<Halt> {
        if self.halts.borrow().is_empty() || state.ending.is_some() {
            return None;
        }
        let own = state.start.heritage.called_from.iter().chain([&state.start.flow_name]).cloned();
        let callees = state.outstanding_effects().filter_map(|effect| self.callee_of(effect));
        own.chain(callees).find_map(|entry| self.halt_of(&entry))
    }

    fn callee_of(&self, effect: &Effect) -> Option<EntryId> {
        let pin = match (&effect.dispatch, &effect.request) {
            (Some(dispatch), _) => dispatch.script().cloned(),
            (None, EffectRequest::Tool { name, input }) if name == ToolCall::NAME => {
                self.tool_owner(input["name"].as_str()?)
            }
            (None, EffectRequest::Tool { name, .. }) => self.tool_owner(name),
            (None, EffectRequest::Workflow { name, .. } | EffectRequest::Start { name, .. }) => {
                self.workflow(&name.parse().ok()?).ok()
            }
            (None, _) => None,
        };
        pin.map(|pin| pin.entry)
    }
}

pub(super) fn find<'a>(halts: &'a [Halt], entry: &EntryId) -> Option<&'a Halt> {
    halts.iter().find(|halt| halt.name.as_ref().is_none_or(|name| name.key() == entry.key()))
}

pub(crate) fn halted(halt: &Halt) -> Error {
    let what = halt.name.as_ref().map_or("this scope".into(), |name| format!("`{name}`"));
    let why = halt.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    Error::new(ErrorCode::Halted, format!("{what} is halted{why}")).with_hint("only an operator can `unhalt` it")
}
