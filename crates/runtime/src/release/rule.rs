//! The rule of automatic rollback: a revision goes only once it is clearly worse than the one before it.

/// How many calls a new live revision is watched for.
pub(super) const PROBATION_CALLS: u64 = 200;

const FEWEST_FAILURES: u64 = 5;
const MARGIN: f64 = 0.05;

/// What is assumed of a revision that has had no calls.
const UNKNOWN_RATE: f64 = 0.25;

/// The normal quantiles of the two-sided 99% and 80% intervals.
const Z_99: f64 = 2.575_829;
const Z_80: f64 = 1.281_552;

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub successes: u64,
    pub failures: u64,
}

impl Tally {
    pub(super) fn calls(self) -> u64 {
        self.successes + self.failures
    }

    /// One end of the Wilson interval of the failure rate: the lower, if `z` is negative.
    fn bound(self, z: f64) -> f64 {
        let (calls, failures) = (self.calls() as f64, self.failures as f64);
        let spread = (failures * (calls - failures) / calls + z * z / 4.0).sqrt();
        (failures + z * z / 2.0 + z * spread) / (calls + z * z)
    }
}

/// What the revision with this tally has done, if that means that it must go.
pub(super) fn condemns(new: Tally, previous: Tally) -> Option<String> {
    let tolerated = if previous.calls() == 0 { UNKNOWN_RATE } else { previous.bound(Z_80) };
    (new.failures >= FEWEST_FAILURES && new.bound(-Z_99) >= tolerated + MARGIN).then(|| {
        let before = match previous.calls() {
            0 => "where the revision before it was never called".into(),
            calls => format!("against {} of {calls} for the revision before it", previous.failures),
        };
        format!("failed {} of {} calls, {before}", new.failures, new.calls())
    })
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    const RELEASES: usize = 5_000;

    /// How many calls the previous revision has had.
    const HISTORIES: [u64; 3] = [0, 20, 200];

    fn with_call(tally: Tally, rate: f64, dice: &mut StdRng) -> Tally {
        let failed = u64::from(dice.random_bool(rate));
        Tally { successes: tally.successes + 1 - failed, failures: tally.failures + failed }
    }

    /// For each release, the call at which it was withdrawn, if it was. The rule is asked after every call.
    fn simulate(history: u64, base_rate: f64, rate: f64) -> Vec<Option<u64>> {
        let dice = &mut StdRng::seed_from_u64(history);
        let release = |_| {
            let previous = (0..history).fold(Tally::default(), |tally, _| with_call(tally, base_rate, dice));
            let mut new = Tally::default();
            (1..=PROBATION_CALLS).find(|_| {
                new = with_call(new, rate, dice);
                condemns(new, previous).is_some()
            })
        };
        (0..RELEASES).map(release).collect()
    }

    #[test]
    fn the_bounds_are_those_of_the_wilson_interval() {
        // Newcombe (1998), table I: 81 of 263, at 95%.
        let tally = Tally { successes: 182, failures: 81 };
        assert_eq!([-1.959_964, 1.959_964].map(|z| format!("{:.4}", tally.bound(z))), ["0.2553", "0.3662"]);
    }

    /// With `--nocapture`, this and the next print the figures of `docs/rollouts.md`.
    #[test]
    fn a_healthy_revision_is_seldom_rolled_back() {
        for rate in [0.0, 0.01, 0.05, 0.2] {
            let percent =
                |history| simulate(history, rate, rate).iter().flatten().count() as f64 * 100.0 / RELEASES as f64;
            let shares = HISTORIES.map(percent);
            println!("base rate {rate}, after {HISTORIES:?} calls: {shares:?}% are rolled back");
            assert!(shares.iter().all(|share| *share <= 2.0), "{rate}: {shares:?}");
        }
    }

    #[test]
    fn a_broken_revision_is_withdrawn_within_a_few_calls() {
        for (rate, expected) in [(0.5, 9..=11), (1.0, 5..=5)] {
            let medians = HISTORIES.map(|history| {
                let mut calls = Vec::from_iter(simulate(history, 0.0, rate).iter().map(|at| at.unwrap_or(u64::MAX)));
                *calls.select_nth_unstable(RELEASES / 2).1
            });
            println!("failing {rate}, after {HISTORIES:?} calls: withdrawn at a median of {medians:?} calls");
            assert!(expected.contains(&medians[2]), "{rate}: {medians:?}");
        }
    }
}
