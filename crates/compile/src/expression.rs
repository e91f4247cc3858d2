//! Parses the `${…}` expressions in a parameter.
//!
//! The grammar has no syntax errors: what is neither a call nor in quotes is the name of a variable. So most slips are
//! caught later, as names that nothing sets.

use strum::VariantNames;
use toolwright_model::DiagnosticCode::{InvalidExpression, LimitExceeded};
use toolwright_model::expression::{Expression, Function, Interpolation};

use crate::report::{Position, Report, listed, quoted};
use crate::yaml::Node;

/// Parsing, storing and evaluating a call all recurse, and rely on this.
const DEEPEST_CALL: usize = 24;

const VARIABLE_PREFIX: &str = "variables.";

/// An atom, and the `${` that it is in.
pub(crate) struct Mention {
    pub name: String,
    pub position: Position,
}

/// Parses `node` as the text of a parameter, and adds the atoms in it to `mentions`.
pub(crate) fn parse(node: &Node, mentions: &mut Vec<Mention>, report: &mut Report) -> Interpolation {
    let text = node.to_parameter_text();
    let mut parts = Vec::new();
    let mut rest = &*text;
    while let Some((before, opened)) = rest.split_once("${") {
        let position = node.position_of_opening(text.len() - rest.len() + before.len());
        let Some((source, after)) = opened.split_once('}') else {
            let message = "this `${` is never closed, so it stays as text";
            report.warning(InvalidExpression, position, message).hint("end the expression with `}`");
            break;
        };
        let part = match source {
            "" => Expression::Text("${}".into()),
            _ => Parser { position, mentions, report }.expression(source, 0),
        };
        append(&mut parts, Expression::Text(before.into()));
        append(&mut parts, part);
        rest = after;
    }
    append(&mut parts, Expression::Text(rest.into()));
    Interpolation(parts)
}

/// Like [`parse`], but text with no `${` in it is one expression.
pub(crate) fn parse_condition(node: &Node, mentions: &mut Vec<Mention>, report: &mut Report) -> Interpolation {
    let text = node.to_parameter_text();
    if text.contains("${") {
        return parse(node, mentions, report);
    }
    Interpolation(vec![Parser { position: node.position, mentions, report }.expression(&text, 0)])
}

/// Keeps text in one piece, so that a parameter with nothing to evaluate is seen to be a literal.
fn append(parts: &mut Vec<Expression>, part: Expression) {
    match (parts.last_mut(), part) {
        (_, Expression::Text(text)) if text.is_empty() => {}
        (Some(Expression::Text(last)), Expression::Text(text)) => last.push_str(&text),
        (_, part) => parts.push(part),
    }
}

/// Parses what is between one `${` and its `}`.
struct Parser<'p> {
    position: Position,
    mentions: &'p mut Vec<Mention>,
    report: &'p mut Report,
}

impl Parser<'_> {
    fn expression(&mut self, source: &str, depth: usize) -> Expression {
        let source = source.trim();
        if source.is_empty() {
            Expression::Text(String::new())
        } else if let Some(text) = unquote(source) {
            self.text(source, text)
        } else if let Some((name, arguments)) = split_call(source) {
            // An error has been reported, so what stands in for the call is never evaluated.
            self.call(name, &arguments, depth).unwrap_or_else(|| Expression::Atom(String::new()))
        } else {
            self.atom(source)
        }
    }

    fn text(&mut self, source: &str, text: &str) -> Expression {
        if text.contains(&source[..1]) {
            let message = format!("{} is one piece of text, from its first quote to its last", quoted(source));
            let hint = "there are no operators or escapes: use `concat(a, b)`, `eq(a, b)`, or the other kind of quote";
            self.report.warning(InvalidExpression, self.position, message).hint(hint);
        }
        Expression::Text(text.into())
    }

    fn call(&mut self, name: &str, arguments: &[&str], depth: usize) -> Option<Expression> {
        if depth == DEEPEST_CALL {
            let message = format!("calls are nested more than {DEEPEST_CALL} deep");
            self.report
                .error(LimitExceeded, self.position, message)
                .hint("work out a part in an earlier `assign` step");
            return None;
        }
        let arguments: Vec<_> = arguments.iter().map(|argument| self.expression(argument, depth + 1)).collect();
        let Ok(function) = name.parse::<Function>() else {
            self.report
                .error(InvalidExpression, self.position, format!("there is no function {}", quoted(name)))
                .hint(std::fmt::from_fn(|f| write!(f, "the functions are {}", listed(Function::VARIANTS))))
                .suggest(name, Function::VARIANTS);
            return None;
        };
        let (fewest, given) = (function.fewest_arguments(), arguments.len());
        if given < fewest {
            let message = format!("`{function}` needs {fewest} arguments, but it has {given}");
            let example = ["a", "b", "c"][..fewest].join(", ");
            self.report
                .error(InvalidExpression, self.position, message)
                .hint(format_args!("write `{function}({example})`"));
        }
        Some(Expression::Call(function, arguments))
    }

    fn atom(&mut self, source: &str) -> Expression {
        let name = match source.split_at_checked(VARIABLE_PREFIX.len()) {
            Some((prefix, name)) if prefix.eq_ignore_ascii_case(VARIABLE_PREFIX) => name,
            _ => source,
        };
        self.mentions.push(Mention { name: name.into(), position: self.position });
        Expression::Atom(name.into())
    }
}

fn unquote(source: &str) -> Option<&str> {
    ['\'', '"'].into_iter().find_map(|quote| source.strip_prefix(quote)?.strip_suffix(quote))
}

/// Splits `name(a, b)` into the name and the source of each argument. With no argument, it is not a call.
fn split_call(source: &str) -> Option<(&str, Vec<&str>)> {
    let (name, inside) = source.strip_suffix(')')?.split_once('(')?;
    let name = name.trim_end();
    let is_name = !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    if !is_name || inside.trim().is_empty() {
        return None;
    }
    let mut arguments = Vec::new();
    let (mut start, mut open_parentheses, mut open_quote) = (0, 0_usize, None);
    for (offset, byte) in inside.bytes().enumerate() {
        match (open_quote, byte) {
            (Some(quote), _) if byte == quote => open_quote = None,
            (None, b'\'' | b'"') => open_quote = Some(byte),
            (None, b'(') => open_parentheses += 1,
            (None, b')') => open_parentheses = open_parentheses.checked_sub(1)?,
            (None, b',') if open_parentheses == 0 => {
                arguments.push(&inside[start..offset]);
                start = offset + 1;
            }
            _ => {}
        }
    }
    arguments.push(&inside[start..]);
    (open_parentheses == 0 && open_quote.is_none()).then_some((name, arguments))
}
