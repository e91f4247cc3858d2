//! A stage's State, and how a write to it is journaled.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use toolwright_model::Text;
use toolwright_model::function::{Piece, StateWrite};

/// In bytes. A shorter run of text is not worth referring to.
const BLOCK: usize = 32;

/// A smaller State is journaled whole.
const SMALLEST_COMPARED: usize = 512;

/// As JSON, exactly as its schema gave it. The machine never parses it, so it keeps its key order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StageState {
    pub value: Option<Text>,
    /// What a retry of the current step starts from.
    before_step: Option<Text>,
}

impl StageState {
    /// A State that has been cleared reads as `null`.
    pub(crate) fn text(&self) -> Text {
        self.value.clone().unwrap_or_else(|| "null".into())
    }

    pub(crate) fn describe_write(&self, new: Option<Text>) -> StateWrite {
        StateWrite::Pieces(match (&self.value, new) {
            (_, None) => return StateWrite::Cleared,
            (Some(old), Some(new)) if new.len() >= SMALLEST_COMPARED => pieces(old, &new),
            (_, Some(new)) => vec![Piece::New(new)],
        })
    }

    pub(super) fn write(&mut self, write: &StateWrite) {
        let old = self.value.take().unwrap_or_default();
        self.value = match write {
            StateWrite::Cleared => None,
            StateWrite::Pieces(pieces) => {
                let texts = pieces.iter().map(|piece| match piece {
                    Piece::New(text) => text,
                    Piece::Kept(start, end) => old.get(*start..*end).unwrap_or_default(),
                });
                Some(texts.collect::<String>().into())
            }
        };
    }

    pub(super) fn begin_step(&mut self) {
        self.before_step.clone_from(&self.value);
    }

    pub(super) fn undo_step(&mut self) {
        self.value.clone_from(&self.before_step);
    }
}

/// Looks for each block of `old` in `new`, and keeps as much as matches from there on.
fn pieces(old: &str, new: &str) -> Vec<Piece> {
    let (old_bytes, new_bytes) = (old.as_bytes(), new.as_bytes());
    let blocks: HashMap<&[u8], usize> =
        old_bytes.chunks_exact(BLOCK).enumerate().rev().map(|(index, block)| (block, index * BLOCK)).collect();
    let (mut pieces, mut written, mut at) = (Vec::new(), 0, 0);
    while let Some(window) = new_bytes.get(at..at + BLOCK) {
        let Some(&from) = blocks.get(window) else {
            at += 1;
            continue;
        };
        let length = old_bytes[from..].iter().zip(&new_bytes[at..]).take_while(|(old, new)| old == new).count();
        let (start, end) = (new.ceil_char_boundary(at), new.floor_char_boundary(at + length));
        pieces.extend((written < start).then(|| Piece::New(new[written..start].into())));
        pieces.push(Piece::Kept(from + start - at, from + end - at));
        (written, at) = (end, end);
    }
    pieces.extend((written < new.len()).then(|| Piece::New(new[written..].into())));
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use toolwright_model::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_write_is_exact_and_as_small_as_its_changes(
            parts in prop::collection::vec(("[a-cé折😀]{300,600}", "[a-cé折😀]{0,3}", "[a-cé折😀]{0,3}"), 1..6),
        ) {
            let old: String = parts.iter().flat_map(|(same, old, _)| [same.as_str(), old]).collect();
            let new: String = parts.iter().flat_map(|(same, _, new)| [same.as_str(), new]).collect();
            let mut state = StageState { value: Some(old.into()), before_step: None };
            let write = state.describe_write(Some(new.as_str().into()));
            state.write(&write);
            prop_assert_eq!(state.value.as_deref(), Some(new.as_str()));
            prop_assert!(json::encoded_length(&write) < SMALLEST_COMPARED + 20 + 100 * parts.len());
        }
    }
}
