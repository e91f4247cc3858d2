//! When a cron expression fires.
//!
//! One that names its hours goes by the wall clock: a time that a change of the clocks skips fires as the change ends,
//! and a time that comes twice fires the first time. One whose hour is `*` keeps its rhythm in real time instead.

use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::tz::{TimeZone, TimeZoneDatabase};

use crate::diagnostic::{did_you_mean, excerpt};
use crate::{Error, Result, Timestamp};

const LONGEST_EXPRESSION: usize = 512;

pub struct Schedule {
    pattern: croner::Cron,
    zone: TimeZone,
}

impl Schedule {
    pub fn new(expression: &str, zone: TimeZone) -> Result<Self> {
        let invalid = |why: &dyn std::fmt::Display| {
            Error::invalid_request(format!("`{}` is not a valid cron expression: {why}", excerpt(expression)))
                .with_hint("write minute, hour, day, month and weekday, such as `30 9 * * mon-fri`")
        };
        if expression.len() > LONGEST_EXPRESSION {
            return Err(invalid(&format_args!("it is longer than {LONGEST_EXPRESSION} bytes")));
        }
        let fields: Vec<&str> = expression.split_whitespace().collect();
        let [_, hour, _, _, _] = fields[..] else {
            return Err(invalid(&format_args!("it needs 5 fields, and has {}", fields.len())));
        };
        let is_hourly = matches!(hour, "*" | "*/1" | "0-23");
        let rule = if is_hourly { FixedTimeRule::NoWildcard } else { FixedTimeRule::All };
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).fixed_time_rule(rule);
        let schedule = Self { pattern: parser.build().parse(expression).map_err(|cause| invalid(&cause))?, zone };
        schedule.next_after(Timestamp::default()).ok_or_else(|| invalid(&"there is no such day"))?;
        Ok(schedule)
    }

    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let second = jiff::Timestamp::from_second(time.as_millis().div_euclid(1_000)).ok()?;
        let next = self.pattern.find_next_occurrence(&second.to_zoned_datetime(self.zone.clone()), false).ok()?;
        Some(Timestamp::from_millis(next.timestamp().as_millisecond()))
    }
}

/// By its IANA name, in any case. The rules are those built into the binary, so that every machine agrees.
pub fn zone(name: &str) -> Result<TimeZone> {
    let zones = TimeZoneDatabase::bundled();
    zones.get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        Error::invalid_request(format!("there is no time zone `{}`", excerpt(name)))
            .with_hint("write an IANA name, such as `Europe/Berlin` or `Asia/Shanghai`")
            .with_suggestion(did_you_mean(name, zones.available().map(|known| known.to_string())))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const DAY_MS: u64 = 86_400_000;

    fn firings(expression: &str, place: &str, from: &str) -> impl Iterator<Item = Timestamp> + use<> {
        let schedule = Schedule::new(expression, zone(place).unwrap()).unwrap();
        std::iter::successors(from.parse().ok(), move |time| schedule.next_after(*time)).skip(1)
    }

    /// As days and times in UTC.
    fn first(count: usize, expression: &str, place: &str, from: &str) -> String {
        Vec::from_iter(firings(expression, place, from).take(count).map(|time| time.to_string()[8..16].to_owned()))
            .join(" ")
    }

    #[test]
    fn a_skipped_time_fires_as_the_gap_ends() {
        let from = "2027-03-27T00:00:00Z";
        assert_eq!(first(3, "30 2 * * *", "Europe/Berlin", from), "27T01:30 28T01:00 29T00:30");
        assert_eq!(first(4, "*/30 2 * * *", "Europe/Berlin", from), "27T01:00 27T01:30 28T01:00 29T00:00");
    }

    #[test]
    fn a_repeated_time_fires_once_wherever_the_search_begins() {
        assert_eq!(first(2, "30 2 * * *", "Europe/Berlin", "2027-10-31T00:00:00Z"), "31T00:30 01T01:30");
        assert_eq!(first(1, "30 2 * * *", "Europe/Berlin", "2027-10-31T01:10:00Z"), "01T01:30");
    }

    #[test]
    fn an_hourly_schedule_keeps_its_rhythm() {
        assert_eq!(first(3, "15 * * * *", "Europe/Berlin", "2027-10-31T00:00:00Z"), "31T00:15 31T01:15 31T02:15");
        assert_eq!(first(3, "15 * * * *", "Europe/Berlin", "2027-03-28T00:00:00Z"), "28T00:15 28T01:15 28T02:15");
    }

    #[test]
    fn a_day_and_a_weekday_each_fire() {
        assert_eq!(first(3, "0 0 13 * FRI", "utc", "2027-01-07T00:00:00.500Z"), "08T00:00 13T00:00 15T00:00");
    }

    #[test]
    fn what_can_never_fire_is_refused() {
        for expression in ["", "@daily", "* * * *", "0 * * * * *", "60 * * * *", "0 0 30 2 *", "*/0 * * * *"] {
            assert!(Schedule::new(expression, TimeZone::UTC).is_err(), "{expression}");
        }
        assert_eq!(zone("Europe/Berln").unwrap_err().hint.unwrap(), "did you mean `Europe/Berlin`?");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_daily_time_fires_once_on_each_day_of_a_year(
            minute in 0..60,
            hour in prop::sample::select(&[0, 1, 2, 3, 23]),
            place in prop::sample::select(&["America/New_York", "Australia/Lord_Howe", "America/Santiago", "Africa/Cairo"]),
        ) {
            let times: Vec<_> = firings(&format!("{minute} {hour} * * *"), place, "2027-01-01T00:00:00Z").take(366).collect();
            for pair in times.windows(2) {
                prop_assert!((pair[1].since(pair[0]).as_millis() as u64).abs_diff(DAY_MS) <= DAY_MS / 24);
            }
            prop_assert_eq!(times[365], times[0].plus_millis(365 * DAY_MS));
        }

        #[test]
        fn any_text_is_read_or_refused(expression in "([0-9*,/#LW?é-]{1,6} ){4}[0-9*,/#L+a-z-]{1,7}") {
            if let Ok(schedule) = Schedule::new(&expression, TimeZone::UTC) {
                let now = Timestamp::from_millis(1_800_000_000_000);
                prop_assert!(schedule.next_after(now) > Some(now));
            }
        }
    }
}
