//! The dialect's rules for text. They follow .NET's invariant culture, which its files were written against.

pub(crate) fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

pub(crate) fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

pub(crate) fn uppercase(text: &str) -> String {
    map_one_to_one(text, char::to_uppercase)
}

pub(crate) fn lowercase(text: &str) -> String {
    map_one_to_one(text, char::to_lowercase)
}

/// The form in which text is compared ignoring case. Upper case, since that gives `σ` and `ς` one spelling.
pub(crate) fn fold_case(text: &str) -> String {
    uppercase(text)
}

/// `true` or `false`, in any case and with any whitespace around it.
pub(crate) fn parse_boolean(text: &str) -> Option<bool> {
    [true, false].into_iter().find(|value| text.trim().eq_ignore_ascii_case(print_boolean(*value)))
}

pub(crate) fn print_boolean(value: bool) -> &'static str {
    if value { "true" } else { "false" }
}

/// As .NET prints a boolean, which is what some annotations hold.
pub(crate) fn print_verdict(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

/// A prompt: the text, after the prefix and a blank line if there is a prefix.
pub(crate) fn with_prefix(prefix: &str, text: &str) -> String {
    if prefix.is_empty() { text.into() } else { format!("{}\n\n{text}", prefix.trim_end()) }
}

/// A character whose other case is several characters, such as `ß`, stays as it is.
fn map_one_to_one<I: ExactSizeIterator<Item = char>>(text: &str, map: impl Fn(char) -> I) -> String {
    text.chars()
        .map(|char| Some(map(char)).filter(|mapped| mapped.len() == 1).and_then(I::last).unwrap_or(char))
        .collect()
}
