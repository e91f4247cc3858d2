//! Which entry of a workspace is loaded next.

use std::collections::{BTreeMap, VecDeque};

use super::{EntryFiles, LoadOutcome, LoadedEntry};
use crate::release::ReasonCode;

pub(super) struct Agenda<'a> {
    entries: &'a [EntryFiles],
    queue: VecDeque<usize>,
    results: BTreeMap<usize, LoadedEntry>,
}

impl<'a> Agenda<'a> {
    pub(super) fn new(entries: &'a [EntryFiles], order: Vec<usize>) -> Self {
        Self { entries, queue: order.into(), results: BTreeMap::new() }
    }

    pub(super) fn next(&mut self) -> Option<(usize, &'a EntryFiles)> {
        self.queue.pop_front().map(|position| (position, &self.entries[position]))
    }

    /// One whose name was taken gets a second turn, since an entry that comes later may give that name up.
    pub(super) fn note(&mut self, position: usize, result: LoadedEntry) {
        let wants_name = matches!(&result.outcome, LoadOutcome::Promotion(promotion)
            if promotion.reasons.iter().any(|reason| reason.code == ReasonCode::NameTaken && reason.is_blocking()));
        if self.results.insert(position, result).is_none() && wants_name {
            self.queue.push_back(position);
        }
    }

    /// In the order given.
    pub(super) fn results(self) -> Vec<LoadedEntry> {
        self.results.into_values().collect()
    }
}
