//! The grammar of statements.

use toolwright_model::template::{BlockId, Expression, ExpressionId, INPUT_VARIABLE, Statement, Template};

use super::lexer::{Kind, Token};
use super::parser::Parser;
use super::{Mistake, Parsed};

/// The statements that Scriban has and this subset has not. Most would otherwise be read as a variable.
const UNSUPPORTED: &[&str] = &[
    "break", "capture", "case", "continue", "func", "import", "readonly", "ret", "tablerow", "when", "while", "with",
    "wrap",
];

impl Parser<'_> {
    pub(super) fn template(mut self) -> Parsed<Template> {
        self.output.body = self.block()?;
        match self.peek() {
            Token { kind: Kind::EndOfTemplate, .. } => Ok(self.output),
            Token { offset, spelling, .. } => {
                Err(Mistake::new(*offset, format!("this `{spelling}` belongs to no `if` or `for`"), "remove it"))
            }
        }
    }

    /// The statements up to an `else`, an `end` or the end of the template.
    fn block(&mut self) -> Parsed<BlockId> {
        let mut statements = Vec::new();
        while self.peek().kind != Kind::EndOfTemplate && !self.is_at("else") && !self.is_at("end") {
            let first = self.peek();
            match first.kind {
                Kind::Terminator => _ = self.advance(),
                Kind::Text => statements.push((first.place, Statement::Text(self.advance().spelling.into()))),
                _ => {
                    statements.push((first.place, self.statement()?));
                    self.expect_terminator()?;
                }
            }
        }
        self.output.blocks.push(statements);
        Ok(BlockId(self.output.blocks.len() - 1))
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let first = self.peek();
        if UNSUPPORTED.contains(&first.spelling) {
            let message = format!("templates have no `{}`", first.spelling);
            return Err(Mistake::new(first.offset, message, "the statements are `x = value`, `if` and `for`"));
        }
        let statement = if self.accept("if") {
            self.conditional()?
        } else if self.accept("for") {
            self.for_loop()?
        } else {
            let expression = self.expression()?;
            return if self.accept("=") {
                self.assignment(first, expression)
            } else {
                Ok(Statement::Print(expression))
            };
        };
        if self.peek().kind == Kind::EndOfTemplate {
            return Err(Mistake::new(
                first.offset,
                format!("this `{}` is never closed", first.spelling),
                "add its `end`",
            ));
        }
        self.expect("end", "only an `if` has an `else`, and only as its last part")?;
        Ok(statement)
    }

    fn conditional(&mut self) -> Parsed<Statement> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.expression()?, self.body()?));
            if !self.accept("else") {
                return Ok(Statement::If { arms, otherwise: None });
            }
            if !self.accept("if") {
                return Ok(Statement::If { arms, otherwise: Some(self.body()?) });
            }
        }
    }

    fn for_loop(&mut self) -> Parsed<Statement> {
        let hint = "write `for item in data.items`";
        let name = self.expect_name(hint)?;
        let variable = writable(name.spelling, name)?;
        self.expect("in", hint)?;
        Ok(Statement::For { variable, items: self.expression()?, body: self.body()? })
    }

    fn body(&mut self) -> Parsed<BlockId> {
        self.expect_terminator()?;
        self.nested(Self::block)
    }

    fn assignment(&mut self, first: &Token<'_>, target: ExpressionId) -> Parsed<Statement> {
        let value = self.expression()?;
        match &mut self.output.expressions[target.0].1 {
            Expression::Variable(name) => Ok(Statement::Assign { variable: writable(name, first)?, value }),
            // What is left of the path leads to the array or object.
            Expression::Path(_, keys) => {
                Ok(Statement::AssignMember { target, key: keys.remove(keys.len() - 1), value })
            }
            _ => Err(Mistake::new(first.offset, "only a variable or a member can be assigned to", "compare with `==`")),
        }
    }

    fn expect_terminator(&self) -> Parsed<()> {
        let hint = "put `;` between statements, write a call as `f(a, b)`, and compare with `==`";
        if self.peek().kind == Kind::Terminator { Ok(()) } else { Err(self.unexpected("the end of a statement", hint)) }
    }
}

fn writable(variable: &str, at: &Token<'_>) -> Parsed<String> {
    if variable == INPUT_VARIABLE {
        return Err(Mistake::new(at.offset, format!("`{INPUT_VARIABLE}` is read-only"), "use another name"));
    }
    Ok(variable.into())
}
