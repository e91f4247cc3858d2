//! `cache`: a sub-step's result, kept under a key for the rest of the run or until it expires.

use toolwright_model::diagnostic::excerpt;
use toolwright_model::graph::Cache;
use toolwright_model::journal::{Outcome, SubStepPlan};
use toolwright_model::{ContentHash, Result};

use super::{Progress, StepContext};
use crate::text::is_blank;

pub(super) fn advance<'a>(step: &'a Cache, context: &StepContext<'a>) -> Result<Progress> {
    let written = context.text(&step.key)?;
    let key = if is_blank(&written) { context.input } else { &written };
    let done = |outcome, is_hit: bool| {
        Ok(Progress::annotated(outcome, [("cache.hit", &is_hit), ("cache.key", &excerpt(key))]))
    };

    if let Some((_, result)) = context.latest_sub_step() {
        let until = context.now.plus_millis(1_000 * context.evaluator.integer(&step.ttl_seconds)?);
        return done(Outcome { cached_until: result.error.is_none().then_some(until), ..context.adopt(result) }, false);
    }
    let hash = context.work.cache_claim.clone().unwrap_or_else(|| ContentHash::of(key));
    if let Some(cached) = context.state.variables.cached(&hash, context.now) {
        return done(context.output(cached), true);
    }
    // With a claim, this step is not asked again while another is working out the same key.
    if context.work.cache_claim.is_none() {
        return Ok(Progress::Claim(hash));
    }
    let unique = context.state.top().map_or(0, |top| top.id.0);
    Ok(Progress::run_one(SubStepPlan {
        role: context.role_for(&step.child)?,
        ..context.plan(format_args!("cached_{unique}"))
    }))
}
