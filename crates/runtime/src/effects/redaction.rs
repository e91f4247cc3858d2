//! Takes secrets back out of what a connector answers, before any of it is journaled.

use serde_json::Value;

const REDACTED: &str = "[redacted]";

/// A shorter text could be a part of almost anything, so it counts only where it stands alone.
const SHORTEST_DISTINCTIVE: usize = 6;

pub(super) struct Redactor {
    /// Each secret as it is and as JSON may spell it, longest first.
    spellings: Vec<String>,
}

impl Redactor {
    pub(super) fn new<'a>(secrets: impl Iterator<Item = &'a String>) -> Self {
        let mut spellings = Vec::new();
        for secret in secrets.filter(|secret| !secret.is_empty()) {
            let escaped = escape_for_json(secret);
            let in_ascii = |unit: fn(u16) -> String| -> String {
                escaped
                    .encode_utf16()
                    .map(|code| if code < 0x80 { char::from(code as u8).into() } else { unit(code) })
                    .collect()
            };
            spellings.extend([in_ascii(|code| format!("\\u{code:04x}")), in_ascii(|code| format!("\\u{code:04X}"))]);
            spellings.extend([escaped.replace('/', "\\/"), escaped, secret.clone()]);
        }
        spellings.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        spellings.dedup();
        Self { spellings }
    }

    pub(super) fn whole(&self, text: String) -> String {
        self.spellings.iter().fold(text, |text, secret| {
            let (mut redacted, mut copied) = (String::new(), 0);
            for (start, _) in text.match_indices(secret) {
                let end = start + secret.len();
                let is_inside_a_word =
                    text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
                if secret.len() >= SHORTEST_DISTINCTIVE || !is_inside_a_word {
                    redacted.extend([&text[copied..start], REDACTED]);
                    copied = end;
                }
            }
            redacted + &text[copied..]
        })
    }

    /// For an error, which quotes only the start of a reply and so may have a part of a secret.
    pub(super) fn even_pieces(&self, message: String) -> String {
        let letters: Vec<char> = self.whole(message).chars().collect();
        let mut is_secret = vec![false; letters.len()];
        for (start, piece) in letters.windows(SHORTEST_DISTINCTIVE).map(String::from_iter).enumerate() {
            if self.spellings.iter().any(|secret| secret.contains(&piece)) {
                is_secret[start..start + SHORTEST_DISTINCTIVE].fill(true);
            }
        }
        letters.into_iter().zip(is_secret).map(|(letter, is_secret)| if is_secret { '*' } else { letter }).collect()
    }
}

/// As the inside of a JSON string.
pub(super) fn escape_for_json(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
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
        assert_eq!(hiding("pä\"ss/word").whole(echoes.into()), [REDACTED; 5].join(" "));
    }

    #[test]
    fn a_short_secret_is_not_seen_inside_other_values() {
        assert_eq!(
            hiding("1234").whole(r#"{"pin": "1234", "total": 1234567}"#.into()),
            r#"{"pin": "[redacted]", "total": 1234567}"#
        );
    }

    #[test]
    fn a_secret_that_an_error_cut_short_is_still_taken_out() {
        assert_eq!(hiding("sk-live-0123456789").even_pieces("401: sk-live-01…".into()), "401: **********…");
    }
}
