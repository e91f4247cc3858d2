//! Gives every loop a line of its own in a stack trace.
//!
//! QuickJS checks for an interrupt after it has jumped back to the top of a loop, and then reports the instruction
//! before that one. Unaided, it blames an endless loop on whichever statement precedes it.

use oxc::allocator::{Allocator, Vec};
use oxc::ast::ast::{Expression, Program, Statement};
use oxc::ast::builder::AstBuilder;
use oxc::ast_visit::{VisitMut, walk_mut};
use oxc::span::GetSpan;

/// Puts a statement that does nothing before each loop, and maps it to that loop's place.
pub(super) fn mark<'a>(program: &mut Program<'a>, allocator: &'a Allocator) {
    Marker(AstBuilder::new(allocator)).visit_program(program);
}

struct Marker<'a>(AstBuilder<'a>);

impl<'a> VisitMut<'a> for Marker<'a> {
    fn visit_statements(&mut self, statements: &mut Vec<'a, Statement<'a>>) {
        walk_mut::walk_statements(self, statements);
        if !statements.iter().any(is_loop) {
            return;
        }
        for statement in statements.drain(..).collect::<std::vec::Vec<_>>() {
            if is_loop(&statement) {
                // The engine would optimise a literal away, but it does read a variable.
                let nothing = Expression::new_identifier(statement.span(), "NaN", &self.0);
                statements.push(Statement::new_expression_statement(statement.span(), nothing, &self.0));
            }
            statements.push(statement);
        }
    }
}

fn is_loop(statement: &Statement) -> bool {
    match statement {
        Statement::LabeledStatement(labeled) => is_loop(&labeled.body),
        other => other.is_iteration_statement(),
    }
}
