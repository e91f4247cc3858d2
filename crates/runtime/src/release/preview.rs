//! What the gates would say of an operator's promotion, for files that are not stored.

use std::sync::Arc;

use toolwright_model::identity::Role;
use toolwright_model::{Result, Revision, Severity};
use toolwright_store::RevisionRow;

use super::gates::{self, Candidate};
use super::{Evidence, Promotion, PromotionStatus};
use crate::cases::Rehearsal;
use crate::catalog::{Compiled, LiveIndex};

/// The catalog as it would be, after the promotions so far.
pub(crate) struct Preview<'a> {
    rehearsal: Rehearsal<'a>,
    pub live: LiveIndex,
}

impl<'a> Preview<'a> {
    pub(crate) fn new(rehearsal: Rehearsal<'a>, live: &LiveIndex) -> Self {
        Self { rehearsal, live: live.copy() }
    }

    /// It would be revision `number`. `known` is that revision, if it exists already.
    pub(crate) async fn promote(
        &mut self,
        revision: &Arc<Compiled>,
        (number, known): (Revision, Option<RevisionRow>),
        displaces_holder: bool,
    ) -> Result<Promotion> {
        let (live, review) = (&self.live, self.rehearsal.runtime.config.release.review);
        let evidence = Evidence::gather(&self.rehearsal, revision, known).await?;
        let mut reasons =
            gates::check(&Candidate { revision, evidence: &evidence, live, role: Role::Operator, review });
        if displaces_holder {
            gates::displace_holder(&mut reasons, revision, live);
        }
        reasons
            .iter_mut()
            .filter(|reason| reason.code.is_for_a_person())
            .for_each(|reason| reason.severity = Severity::Warning);
        let promotion = evidence.verdict(reasons, number);
        if promotion.status == PromotionStatus::Live {
            self.live.suppose(&revision.pin.entry, number, revision.summary.clone());
            self.rehearsal.add_candidate(revision);
        }
        Ok(promotion)
    }
}
