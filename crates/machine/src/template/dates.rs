//! What `date` reads.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::heap::Value;

pub(super) fn read(value: &Value<'_>) -> Option<Date> {
    let date = match value {
        Value::Number(number) => from_milliseconds(number.to_integer()?),
        Value::Text(text) => text.trim().parse().map_or_else(|_| from_text(text.trim()), from_milliseconds),
        _ => None,
    };
    date.filter(|date| date.year() > 0)
}

fn from_milliseconds(milliseconds: i64) -> Option<Date> {
    Timestamp::from_millisecond(milliseconds).ok().map(|time| Offset::UTC.to_datetime(time).date())
}

fn from_text(text: &str) -> Option<Date> {
    let separator = if text.contains('-') { '-' } else { '/' };
    let [first, month, last] = text.splitn(3, separator).collect::<Vec<_>>().try_into().ok()?;
    if !text.chars().all(|character| character.is_ascii_digit() || character == separator) {
        return None;
    }
    let (century, year, day) = match (separator, first.len(), month.len(), last.len()) {
        ('-', 4, 2, 2) | ('/', 4, 1..=2, 1..=2) => (0, first, last),
        ('/', 1..=2, 1..=2, 4) => (0, last, first),
        ('/', 1..=2, 1..=2, 2) => (2000, last, first),
        _ => return None,
    };
    Date::new(century + year.parse::<i16>().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}
