//! A run can be stopped after any event, and taken up from what is stored.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantNames;
use toolwright_machine::RunState;
use toolwright_model::graph::Action;
use toolwright_model::journal::{Event, Record};

use crate::Run;

const EVERY_KIND: &str = include_str!("every_kind.yaml");

pub(crate) fn through_json<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).expect("JSON")).expect("the same type")
}

fn resumed(prefix: &[Record]) -> Run {
    let state = RunState::restore(None, prefix.iter().map(through_json)).expect("a state");
    Run { now: state.updated_at, state, journal: prefix.to_vec(), ..Run::new(EVERY_KIND, "go") }
}

#[test]
fn the_fixture_runs_every_kind_of_step() {
    let mut run = Run::new(EVERY_KIND, "go");
    run.finish().unwrap();
    let kinds: BTreeSet<&str> = run
        .graph
        .actions()
        .filter(|(_, step)| run.state.path.contains(&step.id))
        .map(|(action, _)| action.kind())
        .collect();
    let is_flat = |kind: &&str| !["agent", "call", "code"].contains(kind);
    assert_eq!(kinds, Action::VARIANTS.iter().copied().filter(is_flat).collect());
}

#[test]
fn a_journal_cut_after_any_event_resumes_to_the_same_result_and_effects() {
    let mut whole = Run::new(EVERY_KIND, "go");
    let ending = whole.finish();
    for cut in 1..=whole.journal.len() {
        let prefix = &whole.journal[..cut];
        let mut rest = resumed(prefix);
        assert_eq!(through_json(&rest.state), rest.state, "a snapshot after event {cut}");
        assert_eq!(rest.finish(), ending, "after event {cut}");
        assert_eq!(rest.journal, whole.journal, "after event {cut}");
        let is_the_worlds =
            |record: &&Record| matches!(&record.event, Event::EffectSettled { result, .. } if *result != Ok(().into()));
        assert_eq!(rest.performed, whole.performed[prefix.iter().filter(is_the_worlds).count()..], "after event {cut}");
    }
}

/// The file is never regenerated: it stands for the runs that people have stored.
#[test]
fn a_journal_of_format_1_still_resumes_after_any_event() {
    let journal: Vec<Record> =
        include_str!("format_1.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let ending = Run::new(EVERY_KIND, "go").finish();
    for cut in 1..=journal.len() {
        assert_eq!(resumed(&journal[..cut]).finish(), ending, "after event {cut}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn the_order_in_which_effects_settle_changes_neither_the_result_nor_what_is_done(choices in prop::collection::vec(any::<usize>(), 64), cut: prop::sample::Index) {
        let names = |run: &Run| run.performed.iter().map(|(name, _)| name.clone()).collect::<BTreeSet<_>>();
        let (mut plain, mut shuffled) = (Run::new(EVERY_KIND, "go"), Run::new(EVERY_KIND, "go"));
        let mut choices = choices.into_iter().cycle();
        let ending = shuffled.finish_choosing(|count| choices.next().unwrap() % count);
        prop_assert_eq!(&ending, &plain.finish());
        prop_assert_eq!(names(&shuffled), names(&plain));
        prop_assert_eq!(resumed(&shuffled.journal[..=cut.index(shuffled.journal.len())]).finish(), ending);
    }
}
