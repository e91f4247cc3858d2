//! Turns the parser's account of a syntax error into one that says what to write instead.

use granit_parser::{ErrorKind, ScanError};
use toolwright_model::DiagnosticCode::SourceParseFailed;

use super::reader::refuse_nesting;
use crate::report::{Position, Report};

pub(super) fn explain(error: &ScanError, source: &str, report: &mut Report) {
    let position = Position::from(*error.marker());
    let (before, after) = error.marker().byte_offset().and_then(|at| source.split_at_checked(at)).unwrap_or_default();
    if *error.kind() == ErrorKind::RecursionLimitExceeded {
        refuse_nesting(position, report);
    } else if before.ends_with('$') && after.starts_with('{') {
        let dollar = Position { column: position.column - 1, ..position };
        report
            .error(SourceParseFailed, dollar, "inside `{ }` or `[ ]`, YAML takes the brace of `${` for its own")
            .hint("put the whole value in quotes, as in `{ value: \"${input}\" }`");
    } else if let Some(space) = find_no_break_space(source, position) {
        report
            .error(SourceParseFailed, space, "this is a no-break space, which YAML does not take for a space")
            .hint("type an ordinary space in its place");
    } else {
        report.error(SourceParseFailed, position, format!("invalid YAML: {}", error.info())).hint(remedy(error.kind()));
    }
}

/// Text copied from a web page has them. One after a colon fails the parser on that line or on the next.
fn find_no_break_space(source: &str, error: Position) -> Option<Position> {
    let mut nearby = source.lines().zip(1..=error.line).skip(error.line.saturating_sub(2) as usize);
    nearby.find_map(|(text, line)| {
        let colon = text.find(':').filter(|colon| text[colon + 1..].starts_with('\u{a0}'))?;
        Some(Position { line, column: u32::try_from(text[..colon].chars().count() + 2).ok()? })
    })
}

fn remedy(kind: &ErrorKind) -> &'static str {
    use ErrorKind::*;
    match kind {
        TabNotAllowed | TabInBlockIndentation | TabAtBlockScalarStart | TabInIndentation | TabInPlainScalar => {
            "indent with spaces, never with tabs"
        }
        MappingValueNotAllowed | InvalidColonPlacement => {
            "put a value that contains `: ` in quotes, and indent the keys of one mapping alike"
        }
        UnknownAnchor | MissingAnchorOrAliasName => {
            "define `&name` before `*name`, and put text that starts with `*` or `&` in quotes"
        }
        UnknownQuotedScalarEscape | InvalidQuotedScalarHexEscape => {
            "double the backslash, or use single quotes, in which it is an ordinary character"
        }
        UnclosedQuotedScalar
        | InvalidQuotedScalarIndent
        | InvalidTrailingSingleQuotedScalar
        | InvalidTrailingDoubleQuotedScalar => {
            "close the quotes at the end of the value; inside them, write `\\\"` for `\"` or `''` for `'`"
        }
        UnclosedFlowCollection { .. }
        | MismatchedFlowCollectionEnd { .. }
        | MisplacedFlowCollectionEnd
        | ExpectedFlowMappingSeparator
        | ExpectedFlowSequenceSeparator => {
            "close each `{` and `[`, put commas between the items, and put any value with `${...}` in quotes"
        }
        UnexpectedCharacter { .. } => "put text that starts with punctuation in quotes",
        _ => "check the indentation here, and put text that contains punctuation in quotes",
    }
}
