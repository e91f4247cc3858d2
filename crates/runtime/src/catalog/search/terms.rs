//! What a text is searched by: the stems of its words, or where there are no spaces, its characters and their pairs.

use rust_stemmers::{Algorithm, Stemmer};

/// One character says much less than a pair, which is often a whole word.
const LONE_CHARACTER: f32 = 0.3;

/// What a request is wrapped in. These count for so little that they only matter where nothing else matches.
const FILLER: f32 = 0.02;
const FILLER_WORDS: &str = "a an and any are as at be by can could do does for from how i in into is it its me my need \
    of on or our please should some something that the their this to tool use want we what when which with you your";
const FILLER_CHARACTERS: &str = "的了吗呢吧啊我你帮请把给想要个些这那是在和与或么";

/// Each with how much it counts.
pub(super) fn terms(text: &str) -> Vec<(String, f32)> {
    let (letters, stemmer) = (Vec::from_iter(text.chars().map(narrow)), Stemmer::create(Algorithm::English));
    let mut terms = Vec::new();
    for run in letters.chunk_by(|one, next| is_same_word(*one, *next)).filter(|run| run[0].is_alphanumeric()) {
        if is_unspaced(run[0]) {
            let weigh = |letters: &[char], weight| {
                let is_filler = letters.iter().any(|letter| FILLER_CHARACTERS.contains(*letter));
                (String::from_iter(letters), if is_filler { FILLER } else { weight })
            };
            terms.extend(
                run.windows(1).map(|one| weigh(one, LONE_CHARACTER)).chain(run.windows(2).map(|pair| weigh(pair, 1.0))),
            );
        } else {
            let word = String::from_iter(run).to_lowercase();
            let is_filler = FILLER_WORDS.split(' ').any(|filler| filler == word);
            terms.push((stemmer.stem(&word).into(), if is_filler { FILLER } else { 1.0 }));
        }
    }
    terms
}

/// `orderId` is two words, as `order_id` is.
fn is_same_word(one: char, next: char) -> bool {
    let is_hump = one.is_lowercase() && next.is_uppercase();
    one.is_alphanumeric() && next.is_alphanumeric() && is_unspaced(one) == is_unspaced(next) && !is_hump
}

/// A Chinese keyboard may give Latin letters and digits in their full-width forms.
fn narrow(letter: char) -> char {
    let is_wide = ('\u{FF01}'..='\u{FF5E}').contains(&letter);
    if is_wide { char::from_u32(letter as u32 - 0xFEE0).unwrap_or(letter) } else { letter }
}

/// Thai, Japanese kana and Chinese characters.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{0E00}'..='\u{0E7F}' | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{3FFFF}')
}
