//! All that the gates need and that takes work to find out: cases to run, and events to fold.

use std::collections::HashSet;
use std::sync::Arc;

use toolwright_model::case::Case;
use toolwright_model::{EntryId, Result, Revision};
use toolwright_store::RevisionRow;

use super::{Promotion, Reason};
use crate::cases::{CaseResult, Rehearsal, TestReport};
use crate::catalog::{Compiled, LiveIndex};

pub(super) struct Evidence {
    /// Of its own cases, and the pinned ones.
    pub own: TestReport,
    /// The live revision's cases that fail on it.
    pub regressions: Vec<CaseResult>,
    /// The cases of other live entries that pass now, and would not with it.
    pub broken_dependents: Vec<(EntryId, CaseResult)>,
    /// Why it cannot take over its entry's events, if it cannot.
    pub unfoldable: Option<String>,
    pub row: Option<RevisionRow>,
}

impl Evidence {
    /// `row` is absent for files that are only planned for, unless they have been a revision before.
    pub(super) async fn gather(
        rehearsal: &Rehearsal<'_>,
        revision: &Arc<Compiled>,
        row: Option<RevisionRow>,
    ) -> Result<Self> {
        let Rehearsal { runtime, scope, .. } = *rehearsal;
        let (own, live) = (rehearsal.test(revision).await?, runtime.catalog.live(scope).await?);
        let regressions = match live.pin(&revision.pin.entry) {
            Some(pin) => regressions(rehearsal, &*runtime.catalog.load(scope, &pin).await?, revision, &own).await?,
            None => Vec::new(),
        };
        Ok(Self {
            own,
            regressions,
            broken_dependents: broken_dependents(rehearsal, &live, revision).await?,
            unfoldable: runtime.runs.behaviors.check_stored_events(scope, revision).await?,
            row,
        })
    }

    pub(super) fn verdict(self, reasons: Vec<Reason>, revision: Revision) -> Promotion {
        let passed_cases = self.own.passed;
        Promotion { passed_cases, failed_cases: self.failed_cases(), ..Promotion::with_reasons(reasons, revision) }
    }

    /// Each is named for whose it is, unless it is the revision's own.
    fn failed_cases(self) -> Vec<CaseResult> {
        let mut failed: Vec<CaseResult> = self.own.failures().collect();
        let of = |owner: &str, case: CaseResult| CaseResult { name: format!("{owner}: {}", case.name), ..case };
        let lost: Vec<_> = self.regressions.into_iter().filter(|case| !failed.contains(case)).collect();
        failed.extend(lost.into_iter().map(|case| of("the live revision", case)));
        failed.extend(self.broken_dependents.into_iter().map(|(entry, case)| of(entry.as_str(), case)));
        failed
    }
}

/// A case that the revision has kept is not run twice.
async fn regressions(
    rehearsal: &Rehearsal<'_>,
    live: &Compiled,
    revision: &Arc<Compiled>,
    own: &TestReport,
) -> Result<Vec<CaseResult>> {
    let (mut failed, mut dropped) = (Vec::new(), Vec::new());
    // A behaviour's only command need not be named, but the new revision may have several.
    let only_command = live.summary.behavior().and(live.summary.contract(None)).and_then(|tool| tool.name());
    for case in &live.bundle.cases {
        match revision.bundle.cases.iter().zip(&own.cases).find(|(kept, _)| *kept == case) {
            Some((_, result)) => failed.extend((!result.ok).then(|| result.clone())),
            None => dropped.push(Case { command: case.command.as_ref().or(only_command).cloned(), ..case.clone() }),
        }
    }
    failed.extend(rehearsal.test_on(revision, dropped.iter().collect()).await?.failures());
    Ok(failed)
}

async fn broken_dependents(
    rehearsal: &Rehearsal<'_>,
    live: &LiveIndex,
    revision: &Arc<Compiled>,
) -> Result<Vec<(EntryId, CaseResult)>> {
    let (mut broken, mut seen) = (Vec::new(), HashSet::from([revision.pin.entry.clone()]));
    let mut pending = live.dependents(&revision.pin.entry);
    if pending.is_empty() {
        return Ok(broken);
    }
    let mut with_it = rehearsal.clone();
    with_it.add_candidate(revision);
    while let Some(pin) = pending.pop() {
        if !seen.insert(pin.entry.clone()) {
            continue;
        }
        pending.extend(live.dependents(&pin.entry));
        let dependent = rehearsal.runtime.catalog.load(rehearsal.scope, &pin).await?;
        let after = with_it.test(&dependent).await?;
        if after.failed > 0 {
            let before = rehearsal.test(&dependent).await?;
            let changed = after.cases.into_iter().zip(before.cases).filter(|(after, before)| before.ok && !after.ok);
            broken.extend(changed.map(|(after, _)| (pin.entry.clone(), after)));
        }
    }
    Ok(broken)
}
