//! The grammar of expressions. Runs of operators and of members are lists, so their length costs no depth.

use strum::VariantNames;
use toolwright_model::diagnostic::did_you_mean;
use toolwright_model::template::{Expression, ExpressionId, Function, Operator, parse_decimal};

use super::lexer::{Kind, Token};
use super::parser::Parser;
use super::{Mistake, Parsed};
use crate::report::{listed, quoted};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<ExpressionId> {
        self.nested(|parser| {
            let place = parser.peek().place;
            let condition = parser.chain(0)?;
            if !parser.accept("?") {
                return Ok(condition);
            }
            let then = parser.expression()?;
            parser.expect(":", "write `condition ? a : b`")?;
            let otherwise = parser.expression()?;
            Ok(parser.add(place, Expression::Conditional { condition, then, otherwise }))
        })
    }

    /// Takes the operators that bind more tightly than `outer`.
    fn chain(&mut self, outer: u8) -> Parsed<ExpressionId> {
        let place = self.peek().place;
        let first = self.unary()?;
        let mut rest = Vec::new();
        while let Some(operator) = self.peek().spelling.parse().ok().filter(|operator| precedence(*operator) > outer) {
            self.advance();
            rest.push((operator, self.nested(|parser| parser.chain(precedence(operator)))?));
        }
        Ok(if rest.is_empty() { first } else { self.add(place, Expression::Chain(first, rest)) })
    }

    fn unary(&mut self) -> Parsed<ExpressionId> {
        let operation = match self.peek().spelling {
            "!" => Expression::Not,
            "-" => Expression::Negate,
            _ => return self.path(),
        };
        let place = self.advance().place;
        let operand = self.nested(Self::unary)?;
        Ok(self.add(place, operation(operand)))
    }

    fn path(&mut self) -> Parsed<ExpressionId> {
        let place = self.peek().place;
        let root = self.primary()?;
        let mut keys = Vec::new();
        loop {
            if self.accept(".") {
                let name = self.expect_name("write `value.name`, `value['any key']` or `value[0]`")?;
                keys.push(self.add(name.place, Expression::Text(name.spelling.into())));
            } else if self.accept("[") {
                keys.push(self.expression()?);
                self.expect("]", "close the index")?;
            } else {
                return Ok(if keys.is_empty() { root } else { self.add(place, Expression::Path(root, keys)) });
            }
        }
    }

    fn primary(&mut self) -> Parsed<ExpressionId> {
        let token = self.peek();
        let expression = if self.accept("(") {
            let inner = self.expression()?;
            return self.expect(")", "close the parenthesis").map(|()| inner);
        } else if self.accept("[") {
            Expression::Array(self.list("]", Self::expression)?)
        } else if self.accept("{") {
            Expression::Object(self.list("}", Self::field)?)
        } else {
            match self.atom()? {
                Expression::Variable(_) if self.accept("(") => self.call(token)?,
                atom => atom,
            }
        };
        Ok(self.add(token.place, expression))
    }

    fn atom(&mut self) -> Parsed<Expression> {
        let token = self.peek();
        let atom = match (&token.kind, token.spelling) {
            (Kind::String(text), _) => Expression::Text(text.clone()),
            (Kind::Number, digits) => Expression::Number(parse_decimal(digits).ok_or_else(|| {
                Mistake::new(token.offset, format!("{} is too large", quoted(digits)), "a number has at most 28 digits")
            })?),
            (Kind::Name, "null") => Expression::Null,
            (Kind::Name, word @ ("true" | "false")) => Expression::Boolean(word == "true"),
            (Kind::Name, name) if !matches!(name, "if" | "else" | "for" | "end") => Expression::Variable(name.into()),
            _ => return Err(self.unexpected("a value", "write a number, a string, a variable or a call")),
        };
        self.advance();
        Ok(atom)
    }

    fn call(&mut self, name: &Token<'_>) -> Parsed<Expression> {
        let function: Function = name.spelling.parse().map_err(|_| {
            let hint = did_you_mean(name.spelling, Function::VARIANTS)
                .unwrap_or_else(|| format!("they have {}", listed(Function::VARIANTS)));
            Mistake::new(name.offset, format!("templates have no function {}", quoted(name.spelling)), hint)
        })?;
        let arguments = self.list(")", Self::expression)?;
        if arguments.len() != function.parameters().len() {
            let hint = format!("write `{function}({})`", function.parameters().join(", "));
            return Err(Mistake::new(name.offset, format!("`{function}` has the wrong number of arguments"), hint));
        }
        Ok(Expression::Call(function, arguments))
    }

    fn field(&mut self) -> Parsed<(String, ExpressionId)> {
        let hint = "write `{ name: value }` or `{ 'any key': value }`";
        let key = match &self.peek().kind {
            Kind::String(key) => {
                self.advance();
                key
            }
            _ => self.expect_name(hint)?.spelling,
        };
        self.expect(":", hint)?;
        Ok((key.into(), self.expression()?))
    }

    /// A comma may follow the last item.
    fn list<T>(&mut self, closing: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(closing) {
            items.push(item(self)?);
            if !self.accept(",") && !self.is_at(closing) {
                return Err(
                    self.unexpected(&format!("`,` or `{closing}`"), "put commas between items, and close the list")
                );
            }
        }
        Ok(items)
    }
}

fn precedence(operator: Operator) -> u8 {
    match operator {
        Operator::Or => 1,
        Operator::And => 2,
        Operator::Equal | Operator::NotEqual => 3,
        Operator::Less | Operator::LessOrEqual | Operator::Greater | Operator::GreaterOrEqual => 4,
        Operator::Add | Operator::Subtract => 5,
        Operator::Multiply | Operator::Divide => 6,
    }
}
