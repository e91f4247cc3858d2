//! How often something has happened lately. It slides in sixtieths, so its size does not depend on the rate.

use std::collections::VecDeque;

use toolwright_model::Timestamp;

pub(super) struct Window {
    span_ms: u64,
    /// Each count with the time at which it began, oldest first.
    buckets: VecDeque<(Timestamp, u64)>,
    total: u64,
}

impl Window {
    pub(super) fn new(span_ms: u64) -> Self {
        Self { span_ms, buckets: VecDeque::new(), total: 0 }
    }

    pub(super) fn total(&mut self, now: Timestamp) -> u64 {
        while self.next_relief().is_some_and(|at| at <= now) {
            self.total -= self.buckets.pop_front().map_or(0, |(_, count)| count);
        }
        self.total
    }

    pub(super) fn add(&mut self, now: Timestamp) {
        self.total += 1;
        match self.buckets.back_mut() {
            Some((began, count)) if now < began.plus_millis(self.span_ms / 60) => *count += 1,
            _ => self.buckets.push_back((now, 1)),
        }
    }

    /// When the total next falls.
    pub(super) fn next_relief(&self) -> Option<Timestamp> {
        self.buckets.front().map(|(began, _)| began.plus_millis(self.span_ms))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_older_than_the_span_stops_counting() {
        let (mut window, at) = (Window::new(60_000), Timestamp::from_millis);
        [0, 500, 30_000].into_iter().for_each(|millis| window.add(at(millis)));
        assert_eq!((window.total(at(59_999)), window.next_relief()), (3, Some(at(60_000))));
        assert_eq!((window.total(at(60_000)), window.next_relief()), (1, Some(at(90_000))));
        assert_eq!((window.total(at(90_000)), window.next_relief()), (0, None));
    }
}
