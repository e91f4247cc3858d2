//! Walks a template's statements and expressions. The compiler has bounded how deep that goes.

use std::collections::HashMap;
use std::mem;

use toolwright_model::Result;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::template::{
    BlockId, Expression, ExpressionId, INPUT_VARIABLE, Operator, Place, Statement, Template,
};

use super::budget::Work;
use super::heap::{Fields, Heap, Value};
use super::number::Number;
use super::{functions, members, operators, printing};
use crate::bounded_text::BoundedText;
use crate::steps::step_failure;

pub(super) struct Interpreter<'a> {
    template: &'a Template,
    heap: Heap<'a>,
    variables: HashMap<&'a str, Value<'a>>,
    output: BoundedText<'a>,
    /// Of the innermost thing that has started and not finished, which after an error is the thing that failed.
    place: Place,
}

impl<'a> Interpreter<'a> {
    pub(super) fn new(template: &'a Template, heap: Heap<'a>, data: Value<'a>) -> Self {
        let output = BoundedText::new(heap.budget.limits, "the output");
        Self { template, heap, variables: HashMap::from([(INPUT_VARIABLE, data)]), output, place: Place::START }
    }

    pub(super) fn run(mut self) -> Result<String> {
        if let Err(mut error) = self.block(self.template.body) {
            let Place { line, column } = self.place;
            error.message = format!("template line {line}, column {column}: {}", error.message);
            return Err(error);
        }
        Ok(self.output.finish())
    }

    fn block(&mut self, block: BlockId) -> Result<()> {
        let outer = self.place;
        for (place, statement) in &self.template.blocks[block.0] {
            self.place = *place;
            self.heap.budget.spend(Work::Visit(1))?;
            self.execute(statement)?;
        }
        self.place = outer;
        Ok(())
    }

    fn execute(&mut self, statement: &'a Statement) -> Result<()> {
        match statement {
            Statement::Text(text) => self.output.push(text),
            Statement::Print(value) => {
                let value = self.evaluate(*value)?;
                self.output.push(&printing::to_text(&self.heap, &value)?)
            }
            Statement::Assign { variable, value } => {
                let value = self.evaluate(*value)?;
                self.assign(variable, value).map(drop)
            }
            Statement::AssignMember { target, key, value } => {
                let (value, target, key) = (self.evaluate(*value)?, self.evaluate(*target)?, self.evaluate(*key)?);
                members::write(&mut self.heap, &target, &key, value)
            }
            Statement::If { arms, otherwise } => {
                for (condition, body) in arms {
                    if self.evaluate(*condition)?.is_true() {
                        return self.block(*body);
                    }
                }
                otherwise.map_or(Ok(()), |body| self.block(body))
            }
            Statement::For { variable, items, body } => self.for_loop(variable, *items, *body),
        }
    }

    /// Items that the body appends are not visited, and the variable lasts only as long as the loop.
    fn for_loop(&mut self, variable: &'a str, items: ExpressionId, body: BlockId) -> Result<()> {
        let array = match self.evaluate(items)? {
            Value::Array(array) => array,
            Value::Null => return Ok(()),
            other => {
                let error = step_failure(format!("`for` needs an array, not {}", other.describe()));
                return Err(error.with_hint("go through an object with `for key in keys(object)`"));
            }
        };
        let hidden = self.assign(variable, Value::Null)?;
        for index in 0..self.heap.items(array).len() {
            self.heap.budget.count_loop_pass()?;
            self.assign(variable, self.heap.items(array)[index].clone())?;
            self.block(body)?;
        }
        self.variables.remove(variable);
        self.variables.extend(hidden.map(|value| (variable, value)));
        Ok(())
    }

    /// Returns what the variable held.
    fn assign(&mut self, variable: &'a str, value: Value<'a>) -> Result<Option<Value<'a>>> {
        self.heap.budget.spend(Work::Scan(variable.len()))?;
        Ok(self.variables.insert(variable, value))
    }

    fn evaluate(&mut self, expression: ExpressionId) -> Result<Value<'a>> {
        let (place, expression) = &self.template.expressions[expression.0];
        let outer = mem::replace(&mut self.place, *place);
        self.heap.budget.spend(Work::Visit(1))?;
        let value = self.compute(expression)?;
        self.place = outer;
        Ok(value)
    }

    fn compute(&mut self, expression: &'a Expression) -> Result<Value<'a>> {
        match expression {
            Expression::Null => Ok(Value::Null),
            Expression::Boolean(value) => Ok(Value::Boolean(*value)),
            Expression::Number(value) => Ok(Value::Number(Number::plain(*value))),
            Expression::Text(text) => self.heap.new_text(text.as_str()),
            Expression::Variable(name) => self.variable(name),
            Expression::Array(items) => self.evaluate_all(items).and_then(|items| self.heap.new_array(items)),
            Expression::Object(fields) => self.object(fields),
            Expression::Path(root, keys) => keys.iter().try_fold(self.evaluate(*root)?, |target, key| {
                self.evaluate(*key).and_then(|key| members::read(&self.heap, &target, &key))
            }),
            Expression::Call(function, arguments) => self
                .evaluate_all(arguments)
                .and_then(|arguments| functions::call(&mut self.heap, *function, &arguments)),
            Expression::Not(operand) => Ok(Value::Boolean(!self.evaluate(*operand)?.is_true())),
            Expression::Negate(operand) => operators::negate(&self.evaluate(*operand)?),
            Expression::Chain(first, rest) => rest
                .iter()
                .try_fold(self.evaluate(*first)?, |left, (operator, right)| self.operate(&left, *operator, *right)),
            Expression::Conditional { condition, then, otherwise } => {
                let holds = self.evaluate(*condition)?.is_true();
                self.evaluate(if holds { *then } else { *otherwise })
            }
        }
    }

    fn evaluate_all(&mut self, expressions: &[ExpressionId]) -> Result<Vec<Value<'a>>> {
        expressions.iter().map(|expression| self.evaluate(*expression)).collect()
    }

    fn variable(&self, name: &str) -> Result<Value<'a>> {
        self.heap.budget.spend(Work::Scan(name.len()))?;
        self.variables.get(name).cloned().ok_or_else(|| {
            step_failure(format!("there is no variable `{}`", excerpt(name)))
                .with_hint("a template sees only `data`, which is the step's input, and what it has assigned")
                .with_suggestion(did_you_mean(name, self.variables.keys()))
        })
    }

    fn object(&mut self, written: &[(String, ExpressionId)]) -> Result<Value<'a>> {
        let mut fields = Fields::with_capacity(written.len());
        for (key, value) in written {
            self.heap.budget.spend(Work::Scan(key.len()))?;
            fields.insert(key.clone(), self.evaluate(*value)?);
        }
        self.heap.new_object(fields)
    }

    fn operate(&mut self, left: &Value<'a>, operator: Operator, right: ExpressionId) -> Result<Value<'a>> {
        match (operator, left.is_true()) {
            (Operator::And, decided @ false) | (Operator::Or, decided @ true) => {
                self.heap.budget.spend(Work::Visit(1)).map(|()| Value::Boolean(decided))
            }
            _ => self.evaluate(right).and_then(|right| operators::apply(&self.heap, left, operator, &right)),
        }
    }
}
