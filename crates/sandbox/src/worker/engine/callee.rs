//! Names what was called, where the engine says only "not a function".

use oxc::allocator::Allocator;
use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::parser::Parser;
use oxc::span::{GetSpan, SourceType};

use crate::worker::modules;

pub(super) const NAMELESS: &str = "TypeError: not a function";

const MOST_SUSPECTS: usize = 3;
const LONGEST_NAME: usize = 60;

/// `offset` is where the engine last was: at the callee's name, or anywhere in its arguments, even in another call.
pub(super) fn name(code: &str, offset: u32) -> Option<String> {
    let allocator = Allocator::default();
    let program = Parser::new(&allocator, code, SourceType::mjs()).parse().program;
    let mut search = Search { offset, checked: Vec::new(), suspects: Vec::new() };
    search.visit_program(&program);
    let names = search.suspects.iter().rev().take(MOST_SUSPECTS).map(|span| shorten(span.source_text(code)));
    let names: Vec<_> = names.collect();
    (!names.is_empty()).then(|| format!("TypeError: {} is not a function", names.join(" or ")))
}

struct Search<'a> {
    offset: u32,
    /// Names from the built-in packages. Linking has seen to it that they and their members exist.
    checked: Vec<&'a str>,
    /// Callees, outermost first.
    suspects: Vec<Span>,
}

impl<'a> Visit<'a> for Search<'a> {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        if !modules::is_relative(&import.source.value) {
            self.checked.extend(import.specifiers.iter().flatten().map(|specifier| specifier.local().name.as_str()));
        }
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let (owner, last_part) = match &call.callee {
            Expression::StaticMemberExpression(member) => (&member.object, member.property.span),
            callee => (callee, callee.span()),
        };
        let is_checked = matches!(owner, Expression::Identifier(it) if self.checked.contains(&it.name.as_str()));
        if (last_part.start..call.span.end).contains(&self.offset) && !is_checked {
            self.suspects.push(call.callee.span());
        }
        walk::walk_call_expression(self, call);
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: oxc::semantic::ScopeFlags) {
        self.enter_function(function.params.span.end, function.span.end);
        walk::walk_function(self, function, flags);
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.enter_function(arrow.params.span.end, arrow.span.end);
        walk::walk_arrow_function_expression(self, arrow);
    }
}

impl Search<'_> {
    /// The calls around a function belong to another frame.
    fn enter_function(&mut self, start: u32, end: u32) {
        if (start..end).contains(&self.offset) {
            self.suspects.clear();
        }
    }
}

/// The end of a long chain is the part that failed.
fn shorten(callee: &str) -> String {
    let callee = callee.replace('\n', " ");
    match callee.char_indices().nth_back(LONGEST_NAME) {
        Some((start, _)) => format!("`…{}`", &callee[start..]),
        None => format!("`{callee}`"),
    }
}
