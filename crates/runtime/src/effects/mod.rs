//! The effect port: the one way in which a run reaches anything outside itself.

mod live;
mod mocked;

use std::sync::Arc;

use serde_json::Value;
use toolwright_machine::Effect;
use toolwright_model::effect::{EffectId, EffectRequest, Pin};
use toolwright_model::journal::RunStart;
use toolwright_model::{ContentHash, Result};

pub(crate) use self::live::LivePort;
pub(crate) use self::mocked::{Candidates, MockedPort};
use crate::calls::Determinants;

pub(crate) trait EffectPort: Send + Sync + 'static {
    /// The revision that a request resolves to now, if it resolves to one. The run journals it before performing.
    fn pin(&self, request: &EffectRequest) -> Option<Pin>;

    /// Dropping the future abandons the effect.
    fn perform(self: Arc<Self>, effect: Effect) -> impl Future<Output = Result<Value>> + Send + 'static;
}

/// Derived from the journal alone, so that an effect which is repeated after a crash sees what it saw before.
fn determinants(run: &RunStart, effect: &Effect) -> Determinants {
    let (seed, EffectId { visit, attempt, sequence }) = (run.seed.as_str(), effect.id);
    Determinants {
        now: effect.requested_at,
        seed: ContentHash::of(format!("seed {seed} {} {attempt} {sequence}", visit.0)),
        // Without the attempt: a retry is the same request as far as the other side is concerned.
        idempotency_key: ContentHash::of(format!("key {seed} {} {sequence}", visit.0)),
    }
}
