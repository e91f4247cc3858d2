//! The cursor over a template's tokens, which the grammars of statements and expressions share.

use toolwright_model::DiagnosticCode;
use toolwright_model::template::{DEEPEST_NESTING, Expression, ExpressionId, Place, Template};

use super::lexer::{Kind, Token};
use super::{Mistake, Parsed};
use crate::report::quoted;

pub(super) struct Parser<'t> {
    /// Never empty: the end of the template is not consumed.
    tokens: &'t [Token<'t>],
    depth: usize,
    pub output: Template,
}

impl<'t> Parser<'t> {
    pub(super) fn new(tokens: &'t [Token<'t>]) -> Self {
        Self { tokens, depth: 0, output: Template::default() }
    }

    pub(super) fn peek(&self) -> &'t Token<'t> {
        &self.tokens[0]
    }

    pub(super) fn advance(&mut self) -> &'t Token<'t> {
        let token = self.peek();
        self.tokens = &self.tokens[usize::from(token.kind != Kind::EndOfTemplate)..];
        token
    }

    /// Whether this symbol or keyword is next.
    pub(super) fn is_at(&self, spelling: &str) -> bool {
        matches!(self.peek().kind, Kind::Symbol | Kind::Name) && self.peek().spelling == spelling
    }

    pub(super) fn accept(&mut self, spelling: &str) -> bool {
        self.is_at(spelling).then(|| self.advance()).is_some()
    }

    pub(super) fn expect(&mut self, spelling: &str, hint: &str) -> Parsed<()> {
        if self.accept(spelling) { Ok(()) } else { Err(self.unexpected(&quoted(spelling), hint)) }
    }

    pub(super) fn expect_name(&mut self, hint: &str) -> Parsed<&'t Token<'t>> {
        if self.peek().kind == Kind::Name { Ok(self.advance()) } else { Err(self.unexpected("a name", hint)) }
    }

    pub(super) fn unexpected(&self, expected: &str, hint: &str) -> Mistake {
        let (offset, found) = match self.peek() {
            Token { spelling: "\n", offset, .. } => (*offset, "the end of the line".into()),
            token => (token.offset, quoted(token.spelling)),
        };
        Mistake::new(offset, format!("the template needs {expected} here, but has {found}"), hint)
    }

    /// Every recursion of the grammar goes through here.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST_NESTING {
            let message = format!("the template is nested more than {DEEPEST_NESTING} levels deep");
            let mistake = Mistake::new(self.peek().offset, message, "assign the inner parts to variables");
            return Err(Mistake { code: DiagnosticCode::LimitExceeded, ..mistake });
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub(super) fn add(&mut self, place: Place, expression: Expression) -> ExpressionId {
        self.output.expressions.push((place, expression));
        ExpressionId(self.output.expressions.len() - 1)
    }
}
