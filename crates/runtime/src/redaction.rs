//! Takes secrets back out of what another server answers, before any of it is journaled.

use std::fmt::Write;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value;

const REDACTED: &str = "[redacted]";

/// A shorter text could be a part of almost anything, so it counts only where it stands alone, and is not encoded.
const SHORTEST_DISTINCTIVE: usize = 6;
/// From this length a text is the secret in any case, as when it comes back as the name of a host or of a header.
const SHORTEST_UNMISTAKABLE: usize = 12;

#[derive(Default)]
pub(crate) struct Redactor {
    hidden: Vec<Hidden>,
}

struct Hidden {
    secret: String,
    spellings: Regex,
    stand_in: String,
}

impl Redactor {
    pub(crate) fn new<'a>(secrets: impl Iterator<Item = &'a String>) -> Self {
        let mut redactor = Self::default();
        secrets.for_each(|secret| redactor.hide(secret, REDACTED));
        redactor
    }

    /// Where two secrets match the same text, the one that was added first stands.
    pub(crate) fn hide(&mut self, secret: &str, stand_in: &str) {
        if !secret.is_empty() && self.hidden.iter().all(|hidden| hidden.secret != secret) {
            self.hidden.push(Hidden { secret: secret.into(), spellings: spellings(secret), stand_in: stand_in.into() });
        }
    }

    /// Whether the text has, in any spelling, a secret that this would replace with `stand_in`.
    pub(crate) fn finds(&self, stand_in: &str, text: &[u8]) -> bool {
        self.hidden.iter().any(|hidden| hidden.stand_in == stand_in && hidden.echoes(text).next().is_some())
    }

    /// Gives up, with what it has so far, once that is longer than `most`.
    pub(crate) fn bytes(&self, text: &[u8], most: usize) -> Vec<u8> {
        // In one pass, so that a stand-in is never searched, and secrets that overlap both go.
        let mut searches: Vec<_> = self.hidden.iter().map(|hidden| (hidden, hidden.echoes(text).peekable())).collect();
        let (mut redacted, mut copied) = (Vec::new(), 0);
        while redacted.len() <= most {
            let candidates = searches.iter_mut().enumerate();
            let next = candidates.filter_map(|(index, (_, echoes))| Some((index, echoes.peek()?.clone())));
            let Some((index, echo)) = next.min_by_key(|(_, echo)| (echo.start, usize::MAX - echo.end)) else {
                redacted.extend(&text[copied..]);
                break;
            };
            let (hidden, echoes) = &mut searches[index];
            echoes.next();
            if echo.end > copied {
                redacted.extend(&text[copied..echo.start.max(copied)]);
                redacted.extend(hidden.stand_in.as_bytes());
                copied = echo.end;
            }
        }
        redacted
    }

    pub(crate) fn whole(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes(), usize::MAX)).into()
    }

    /// For an error, which quotes only the start of a reply and so may have a part of a secret.
    pub(crate) fn even_pieces(&self, message: &str) -> String {
        let letters: Vec<char> = self.whole(message).chars().collect();
        let secrets: Vec<_> =
            self.hidden.iter().flat_map(|hidden| [hidden.secret.clone(), escape_for_json(&hidden.secret)]).collect();
        let mut is_secret = vec![false; letters.len()];
        for (start, piece) in letters.windows(SHORTEST_DISTINCTIVE).map(String::from_iter).enumerate() {
            if secrets.iter().any(|secret| secret.contains(&piece)) {
                is_secret[start..start + SHORTEST_DISTINCTIVE].fill(true);
            }
        }
        letters.into_iter().zip(is_secret).map(|(letter, is_secret)| if is_secret { '*' } else { letter }).collect()
    }
}

impl Hidden {
    fn echoes(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        self.spellings.find_iter(text).map(|found| found.range()).filter(|echo| {
            let neighbours = [text[..echo.start].last(), text.get(echo.end)];
            self.secret.len() >= SHORTEST_DISTINCTIVE
                || !neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric)
        })
    }
}

/// As the inside of a JSON string.
pub(crate) fn escape_for_json(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// One character for each byte, which is how a header is read.
pub(crate) fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// Matches the secret as it is, in base64 and in hexadecimal, with any of its characters escaped.
fn spellings(secret: &str) -> Regex {
    let mut texts = vec![secret.to_owned()];
    if secret.len() >= SHORTEST_DISTINCTIVE {
        let base64 = BASE64_STANDARD.encode(secret);
        let unpadded = base64.trim_end_matches('=').to_owned();
        texts.extend([latin1(secret.as_bytes()), hex::encode(secret), hex::encode_upper(secret), base64, unpadded]);
        // Within longer base64 it may start at any of three offsets. These are the letters that it alone decides.
        texts.extend((0..3).map(|offset| {
            let shifted = BASE64_STANDARD.encode([&[0; 2][..offset], secret.as_bytes()].concat());
            shifted[(offset * 4).div_ceil(3)..(offset + secret.len()) * 4 / 3].to_owned()
        }));
        let for_urls: Vec<_> = texts[4..].iter().map(|text| text.replace('+', "-").replace('/', "_")).collect();
        texts.extend(for_urls);
    }
    // The first that matches is taken.
    texts.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    texts.dedup();
    let patterns: Vec<String> = texts.iter().map(|text| text.chars().map(escapes).collect()).collect();
    let mut builder = RegexBuilder::new(&patterns.join("|"));
    builder.unicode(false).case_insensitive(secret.len() >= SHORTEST_UNMISTAKABLE).size_limit(usize::MAX);
    builder.build().expect("every character has been escaped")
}

/// Matches a character as URLs, forms, JSON and HTML write it, and as the first three do within themselves.
fn escapes(letter: char) -> String {
    if letter.is_ascii_alphanumeric() {
        return letter.into();
    }
    let (mut raw, mut in_url, mut in_json) = (String::new(), String::new(), String::new());
    for byte in letter.to_string().bytes() {
        _ = write!(raw, r"\x{byte:02x}").and(write!(in_url, "%(?:25)*{byte:02x}"));
    }
    for unit in letter.encode_utf16(&mut [0; 2]) {
        _ = write!(in_json, r"\\+u{unit:04x}");
    }
    let short = match letter {
        ' ' => r"\+|%2b|",
        '"' => r#"\\+"|&quot;|"#,
        '\\' => r"\\+|",
        '/' => r"\\+/|",
        '\n' => r"\\+n|",
        '\r' => r"\\+r|",
        '\t' => r"\\+t|",
        '\u{8}' => r"\\+b|",
        '\u{c}' => r"\\+f|",
        '\'' => "&apos;|",
        '&' => "&amp;|",
        '<' => "&lt;|",
        '>' => "&gt;|",
        _ => "",
    };
    let code = u32::from(letter);
    format!("(?i:{in_url}|{in_json}|&#0*{code};|&#x0*{code:x};|{short}{raw})")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hiding(secret: &str) -> Redactor {
        Redactor::new([secret.to_owned()].iter())
    }

    #[test]
    fn a_secret_is_found_however_json_spells_it() {
        let echoes = r#"pä"ss/word pä\"ss/word p\u00e4\"ss/word p\u00E4\"ss/word pä\"ss\/word"#;
        assert_eq!(hiding("pä\"ss/word").whole(echoes), [REDACTED; 5].join(" "));
    }

    #[test]
    fn a_short_secret_is_not_seen_inside_other_values() {
        assert_eq!(
            hiding("1234").whole(r#"{"pin": "1234", "total": 1234567}"#),
            r#"{"pin": "[redacted]", "total": 1234567}"#
        );
    }

    #[test]
    fn a_secret_that_an_error_cut_short_is_still_taken_out() {
        assert_eq!(hiding("sk-live-0123456789").even_pieces("401: sk-live-01…"), "401: **********…");
    }
}
