//! The regular expressions of `guard`, which are written in .NET's syntax.

use fancy_regex::{Assertion, CompileError, Expr, Regex, RegexBuilder};

const LONGEST_PATTERN: usize = 4096;
const MOST_INSTRUCTIONS: usize = 20_000;
const AUTOMATA_BYTES: usize = 32 << 20;
const MOST_BACKTRACKS: usize = 1_000_000;

/// A repetition may read the whole input between two backtracks, so a longer input is allowed fewer of them.
const MOST_BYTES_READ: usize = 1 << 31;

/// .NET's `$` also matches before a final newline. A look-ahead would say so too, but would force backtracking.
const END_OF_LAST_LINE: &str = r"(?:\n?\z)";

/// Compiles `pattern` for an input of this many bytes. The error is a whole message.
pub fn compile(pattern: &str, input_length: usize) -> Result<Regex, String> {
    if pattern.len() > LONGEST_PATTERN {
        return Err(format!("`pattern` passed the limit of {LONGEST_PATTERN} bytes"));
    }
    let translated = translate(pattern);
    // The size limit holds for each automaton of a pattern, and it takes a counted repetition to make a large one.
    let automata = if is_one_automaton(&translated) { 1 } else { pattern.matches('{').count() + 1 };
    let backtracks = if pattern.contains(['*', '+', '{']) {
        MOST_BACKTRACKS.min(MOST_BYTES_READ / input_length.max(1))
    } else {
        // Moving on to the next start counts as a backtrack.
        MOST_BACKTRACKS + input_length
    };
    RegexBuilder::new(&translated)
        .delegate_size_limit(AUTOMATA_BYTES / automata)
        .max_prog_size(MOST_INSTRUCTIONS)
        .backtrack_limit(backtracks)
        .build()
        .map_err(|cause| format!("`pattern` is not a usable regular expression: {}", explain(&cause)))
}

/// Whether it has nothing that takes backtracking.
fn is_one_automaton(pattern: &str) -> bool {
    let is_regular = |part: &Expr| {
        matches!(
            part,
            Expr::Empty
                | Expr::Any { .. }
                | Expr::Literal { .. }
                | Expr::Delegate { .. }
                | Expr::Concat(_)
                | Expr::Alt(_)
                | Expr::Group(_)
                | Expr::Repeat { .. }
                | Expr::Assertion(Assertion::StartText | Assertion::EndText)
        )
    };
    Expr::parse_tree(pattern).is_ok_and(|tree| !tree.expr.has_descendant_or_self(|part| !is_regular(part)))
}

fn explain(error: &fancy_regex::Error) -> String {
    let fancy_regex::Error::CompileError(cause) = error else { return error.to_string() };
    match &**cause {
        CompileError::InnerError(cause) if cause.size_limit().is_some() => {
            "it repeats too much. Count an ASCII class such as `[A-Za-z0-9_]`, since `\\w` has every script's letters, \
              or check the length with `max_length`"
                .into()
        }
        // The lines before the last quote the translation, which the author never saw.
        CompileError::InnerError(cause) if let Some(syntax) = cause.syntax_error() => {
            syntax.to_string().rsplit("error: ").next().unwrap_or_default().into()
        }
        _ => error.to_string(),
    }
}

/// Respells what both syntaxes accept and read differently.
fn translate(pattern: &str) -> String {
    let is_multiline = pattern
        .split("(?")
        .skip(1)
        .any(|group| group.chars().take_while(char::is_ascii_lowercase).any(|flag| flag == 'm'));
    let (mut translated, mut open_classes, mut is_after_class) = (String::new(), 0, false);
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        let follows_class = std::mem::take(&mut is_after_class);
        match character {
            '\\' => match characters.next() {
                Some(class @ ('d' | 'D' | 's' | 'S' | 'w' | 'W' | 'p' | 'P')) => {
                    translated.extend([character, class]);
                    if matches!(class, 'p' | 'P') && characters.peek() == Some(&'{') {
                        translated.extend(characters.by_ref().take_while(|next| *next != '}').chain(['}']));
                    }
                    is_after_class = true;
                }
                Some('Z') if open_classes == 0 => translated.push_str(END_OF_LAST_LINE),
                Some(literal @ ('<' | '>')) => translated.push(literal),
                escaped => translated.extend([character].into_iter().chain(escaped)),
            },
            '$' if open_classes == 0 && !is_multiline => translated.push_str(END_OF_LAST_LINE),
            '[' if open_classes == 0 => {
                open_classes += 1;
                translated.push('[');
                translated.extend(characters.next_if_eq(&'^'));
                translated.extend(characters.next_if_eq(&']'));
            }
            // Subtraction, as in `[a-z-[aeiou]]`.
            '-' if open_classes > 0 && !translated.ends_with('[') && characters.next_if_eq(&'[').is_some() => {
                open_classes += 1;
                translated.push_str("--[");
            }
            // A class such as `\w` starts no range.
            '-' if open_classes > 0 && follows_class => translated.push_str(r"\-"),
            '[' | '&' | '~' if open_classes > 0 => translated.extend(['\\', character]),
            ']' if open_classes > 0 => {
                open_classes -= 1;
                translated.push(']');
            }
            _ => translated.push(character),
        }
    }
    translated
}
