//! Every parameter of a step is text. These read it as a number, a list or a delimiter.
//!
//! The compiler applies them to a literal and the machine to an interpolated value, so the two always agree.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::diagnostic::excerpt;
use crate::expression::Interpolation;

/// What separates the results of sub-steps.
pub const SEPARATOR: &str = "\n---\n";

/// A parameter that is a whole number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Integer {
    Literal(u64),
    /// `default` stands in if the text comes out blank.
    Interpolated {
        parameter: String,
        text: Interpolation,
        bound: Bound,
        default: u64,
    },
}

macro_rules! bounds {
    ($($(#[$doc:meta])* $variant:ident, $setting:ident: $least:literal ..= $most:literal;)*) => {
        /// The range of an integer parameter. Its upper end is one of the [`StepBounds`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum Bound {
            $($(#[$doc])* $variant,)*
        }

        /// The `[limits.steps]` table of `toolwright.toml`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct StepBounds {
            $(pub $setting: u32,)*
        }

        impl Default for StepBounds {
            fn default() -> Self {
                Self { $($setting: $most,)* }
            }
        }

        impl StepBounds {
            pub fn range(&self, bound: Bound) -> std::ops::RangeInclusive<u64> {
                match bound {
                    $(Bound::$variant => $least..=self.$setting.into(),)*
                }
            }
        }
    };
}

bounds! {
    MaxAttempts, max_attempts: 1..=10;
    TimeoutMs, timeout_ms: 100..=600_000;
    DelayMs, delay_ms: 0..=300_000;
    /// `n` of a `transform`.
    TransformCount, transform_count: 1..=10_000;
    TopK, top_k: 1..=100;
    LlmTimeoutMs, llm_timeout_ms: 1..=86_400_000;
    ReflectRounds, reflect_rounds: 1..=10;
    ParallelCount, parallel_count: 1..=10_000;
    RaceCount, race_count: 1..=10;
    ConcurrentWorkers, concurrent_workers: 1..=20;
    MaxIterations, max_iterations: 1..=1_000_000;
    CacheTtlSeconds, cache_ttl_seconds: 1..=86_400;
    HumanTimeoutSeconds, human_timeout_seconds: 1..=86_400;
    /// Zero means no deadline.
    SignalTimeoutSeconds, signal_timeout_seconds: 0..=3_600;
    /// Zero means no deadline.
    SignalTimeoutMs, signal_timeout_ms: 0..=3_600_000;
    ConnectorTimeoutMs, connector_timeout_ms: 100..=300_000;
    ConnectorRetries, connector_retries: 0..=5;
}

impl StepBounds {
    /// The error is a whole message.
    pub fn read(&self, parameter: &str, text: &str, bound: Bound) -> Result<u64, String> {
        let range = self.range(bound);
        let (least, most, shown) = (range.start(), range.end(), excerpt(text));
        match text.trim().parse::<u64>() {
            Ok(number) if range.contains(&number) => Ok(number),
            Ok(number) if number > *most => Err(format!(
                "`{parameter}` is {number}, past the limit of {most} (`{bound}` under `[limits.steps]` in toolwright.toml)"
            )),
            _ => Err(format!("`{parameter}` must be a whole number from {least} to {most}, not {shown:?}")),
        }
    }
}

/// A JSON array, or else text split on `,`, `;` and newlines.
pub fn list(text: &str) -> Vec<String> {
    json_array(text).unwrap_or_else(|| {
        let pieces =
            text.split([',', ';', '\n']).map(|piece| piece.trim().trim_start_matches('[').trim_end_matches(']'));
        pieces.map(|piece| unquoted(piece.trim()).to_owned()).filter(|piece| !piece.is_empty()).collect()
    })
}

/// A JSON array, or else text split on `delimiter`.
pub fn items(text: &str, delimiter: &str) -> Vec<String> {
    let is_empty_array = || serde_json::from_str::<[(); 0]>(text).is_ok();
    json_array(text).filter(|items| !items.is_empty() || is_empty_array()).unwrap_or_else(|| {
        text.split(delimiter).map(str::trim).filter(|piece| !piece.is_empty()).map(String::from).collect()
    })
}

/// Never empty, as long as `default` is not.
pub fn delimiter(text: &str, default: &str) -> String {
    if !text.is_empty() && text.chars().all(|char| matches!(char, '\n' | '\r' | '\t')) {
        return text.into();
    }
    let unescaped = unquoted(text.trim()).replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t");
    if unescaped.is_empty() { default.into() } else { unescaped }
}

/// `true`, `1` or `yes`.
pub fn flag(text: &str) -> bool {
    ["true", "1", "yes"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
}

/// Strings as they are and anything else as it is written, without the nulls and the blanks.
fn json_array(text: &str) -> Option<Vec<String>> {
    let elements: Vec<&RawValue> = serde_json::from_str(text).ok()?;
    let texts = elements.iter().filter_map(|raw| serde_json::from_str(raw.get()).unwrap_or(Some(raw.get().to_owned())));
    Some(texts.map(|text: String| text.trim().to_owned()).filter(|text| !text.is_empty()).collect())
}

fn unquoted(text: &str) -> &str {
    ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_json_or_loose_text() {
        assert_eq!(list(r#"[" a,b ", 1.50, null, "", {"k": 1}, "[x]"]"#), ["a,b", "1.50", r#"{"k": 1}"#, "[x]"]);
        assert_eq!(list("[a, 'b'; \"c\"\n,d]"), ["a", "b", "c", "d"]);
    }

    #[test]
    fn items_are_json_or_split_and_trimmed() {
        assert_eq!(items("a\n---\n b ---", "---"), ["a", "b"]);
        assert_eq!(items(r#"["a---b"]"#, "---"), ["a---b"]);
        assert!(items("[]", "---").is_empty() && items(" ", "---").is_empty());
        assert_eq!(items("[null]", "---"), ["[null]"]);
    }

    #[test]
    fn a_delimiter_is_trimmed_unless_it_is_only_line_breaks() {
        let read = |text| delimiter(text, "default");
        assert_eq!(
            [" ; ", "\n---\n", "\n", "\\n", "' '", " ", "''"].map(read),
            [";", "---", "\n", "\n", " ", "default", "default"]
        );
    }

    #[test]
    fn an_integer_past_its_bound_names_the_setting() {
        let read = |text| StepBounds::default().read("k", text, Bound::TopK);
        assert_eq!(read(" 7 "), Ok(7));
        assert_eq!(read("0").unwrap_err(), r#"`k` must be a whole number from 1 to 100, not "0""#);
        assert!(read("101").unwrap_err().contains("`top_k` under `[limits.steps]`"));
    }
}
