//! Quoted strings and their escapes.

use std::str::Chars;

use super::{Mistake, Parsed};

/// The value of the string whose opening quote is at `start` in `source`, and the length of its spelling.
pub(super) fn read(source: &str, start: usize) -> Parsed<(String, usize)> {
    let mut characters = source[start..].chars();
    let quote = characters.next();
    // A character beyond the basic plane is written as two `\u` escapes.
    let mut units = Vec::new();
    loop {
        let offset = source.len() - characters.as_str().len();
        match characters.next() {
            None => return Err(Mistake::new(start, "this string is never closed", "end it with the same quote")),
            closing if closing == quote => return Ok((String::from_utf16_lossy(&units), offset + 1 - start)),
            Some('\\') if characters.as_str().starts_with('\n') => _ = characters.next(),
            Some('\\') => units.push(read_escape(&mut characters).ok_or_else(|| {
                let hint = r#"write `\\` for a backslash; the others are \' \" \n \r \t \b \f \v \0 \xHH and \uHHHH"#;
                Mistake::new(offset, "this is not an escape", hint)
            })?),
            Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
        }
    }
}

fn read_escape(characters: &mut Chars<'_>) -> Option<u16> {
    let escaped = characters.next()?;
    let mut hexadecimal =
        |digits| (0..digits).try_fold(0, |unit, _| Some(unit * 16 + characters.next()?.to_digit(16)?));
    let unit = match escaped {
        '\\' | '\'' | '"' => escaped.into(),
        'n' => '\n'.into(),
        'r' => '\r'.into(),
        't' => '\t'.into(),
        'b' => 0x08,
        'v' => 0x0B,
        'f' => 0x0C,
        '0' => 0,
        'x' => hexadecimal(2)?,
        'u' => hexadecimal(4)?,
        _ => return None,
    };
    unit.try_into().ok()
}
