//! W3C Trace Context's `traceparent`: the span that some work is done for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TraceParent {
    pub trace: u128,
    pub span: u64,
    pub is_sampled: bool,
}

impl TraceParent {
    /// In HTTP's headers and in MCP's `_meta`.
    pub const KEY: &str = "traceparent";

    fn read(text: &str) -> Option<Self> {
        let mut fields = text.split('-');
        let mut next = |digits: usize| {
            let is_hex = |field: &&str| field.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
            u128::from_str_radix(fields.next().filter(is_hex).filter(|field| field.len() == digits)?, 16).ok()
        };
        let (version, trace, span, flags) = (next(2)?, next(32)?, next(16)?, next(2)?);
        // A later version may add fields.
        let is_valid = version != 0xff && trace != 0 && span != 0 && (version > 0 || fields.next().is_none());
        is_valid.then_some(Self { trace, span: span as u64, is_sampled: flags & 1 == 1 })
    }
}

impl FromStr for TraceParent {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::read(text.trim()).ok_or_else(|| Error::invalid_request("that is not a `traceparent`"))
    }
}

impl fmt::Display for TraceParent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "00-{:032x}-{:016x}-{:02x}", self.trace, self.span, u8::from(self.is_sampled))
    }
}

impl TryFrom<String> for TraceParent {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<TraceParent> for String {
    fn from(parent: TraceParent) -> Self {
        parent.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VALID: &str = "00-000000000000000000000000000000ab-00000000000000cd-01";

    #[test]
    fn only_what_the_standard_allows_is_read() {
        let read = |text: String| text.parse::<TraceParent>().ok().map(|parent| parent.to_string());
        for same in [VALID.into(), VALID.replacen("00", "01", 1) + "-more", VALID.replace("-01", "-03")] {
            assert_eq!(read(same).as_deref(), Some(VALID));
        }
        for (from, to) in [
            ("00-0", "ff-0"),
            ("ab", "00"),
            ("cd", "00"),
            ("ab", "AB"),
            ("-01", "-01-x"),
            ("-01", "-+1"),
            ("0ab", "ab"),
        ] {
            assert_eq!(read(VALID.replacen(from, to, 1)), None, "{to}");
        }
    }
}
