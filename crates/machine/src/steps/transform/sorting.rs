//! The `sort_by` of `json_extract`.

use std::cmp::Ordering;

use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use rust_decimal::Decimal;
use toolwright_model::Result;
use toolwright_model::expression::parse_number;
use toolwright_model::template::parse_decimal;

use crate::expression::Evaluator;
use crate::json_tree::{self, Json, segments};
use crate::text::fold_case;

/// Stable, in either direction.
pub(super) fn sorted<'j, 'a>(
    items: &'j [Json<'a>],
    path: &str,
    descending: bool,
    evaluator: &Evaluator<'_>,
) -> Result<Vec<&'j Json<'a>>> {
    evaluator.spend(items.len().saturating_mul(path.len()))?;
    let segments = segments(path);
    let keys = items.iter().map(|item| item.at(&segments).map(|value| Key::of(value, evaluator)).transpose());
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let before = if descending { Ordering::Greater } else { Ordering::Less };
    let mut order: Vec<_> = (0..items.len()).collect();
    merge_sort(&mut order, &|a, b| match (&keys[a], &keys[b]) {
        (Some(a), Some(b)) => a.compare(b) == before,
        (a, b) => a.is_some().cmp(&b.is_some()) == before,
    });
    Ok(order.into_iter().map(|index| &items[index]).collect())
}

/// Every way in which a value can be compared, worked out once.
struct Key {
    /// The float has the range, and the decimal tells long ids apart.
    number: Option<(f64, Option<Decimal>)>,
    time: Option<Timestamp>,
    boolean: Option<bool>,
    text: String,
}

impl Key {
    fn of(value: &Json<'_>, evaluator: &Evaluator<'_>) -> Result<Box<Self>> {
        let text = match value {
            Json::Null => String::new(),
            Json::Text(text) => text.to_string(),
            _ => json_tree::print(value, evaluator.limits)?,
        };
        evaluator.spend(text.len())?;
        Ok(Box::new(Self {
            number: parse_number(&text).map(|number| (number, parse_decimal(text.trim()))),
            time: if matches!(value, Json::Text(_)) { parse_time(text.trim()) } else { None },
            boolean: if let Json::Boolean(boolean) = value { Some(*boolean) } else { None },
            text: fold_case(&text),
        }))
    }

    fn compare(&self, other: &Self) -> Ordering {
        if let (Some(a), Some(b)) = (self.number, other.number) {
            a.partial_cmp(&b).unwrap_or(Ordering::Equal)
        } else if let (Some(a), Some(b)) = (self.time, other.time) {
            a.cmp(&b)
        } else if self.boolean.or(other.boolean).is_some() {
            (self.boolean == Some(true)).cmp(&(other.boolean == Some(true)))
        } else {
            self.text.cmp(&other.text)
        }
    }
}

/// ISO 8601, in UTC unless it has an offset.
fn parse_time(text: &str) -> Option<Timestamp> {
    let pieces = Pieces::parse(text).ok()?;
    let time = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    pieces.to_numeric_offset().unwrap_or(Offset::UTC).to_timestamp(time).ok()
}

/// The comparison of mixed values goes round in circles (`9` < `10` < `"1a"` < `9`), at which `slice::sort` may panic.
fn merge_sort(items: &mut [usize], is_before: &impl Fn(usize, usize) -> bool) {
    if items.len() < 2 {
        return;
    }
    let mut halves = items.to_vec();
    let (left, right) = halves.split_at_mut(items.len() / 2);
    merge_sort(left, is_before);
    merge_sort(right, is_before);
    let (mut from_left, mut from_right) = (0, 0);
    for slot in items {
        if from_left == left.len() || right.get(from_right).is_some_and(|next| is_before(*next, left[from_left])) {
            *slot = right[from_right];
            from_right += 1;
        } else {
            *slot = left[from_left];
            from_left += 1;
        }
    }
}
