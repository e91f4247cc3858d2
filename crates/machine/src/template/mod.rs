//! Renders a template. Where its language is silent, it behaves as Scriban does.
//!
//! Templates are untrusted: their work, their memory, their loop passes and the size of each text are all bounded.

mod budget;
mod dates;
mod functions;
mod heap;
mod interpreter;
mod members;
mod number;
mod operators;
mod printing;

use toolwright_model::template::Template;
use toolwright_model::{Limit, Limits, Result};

use self::budget::Budget;
use self::heap::Heap;
use self::interpreter::Interpreter;
use crate::json_tree;

pub(crate) fn render(template: &Template, input: &str, limits: &Limits) -> Result<String> {
    const SUBJECT: &str = "the template's input";
    limits.check(Limit::ValueMb, input.len(), SUBJECT)?;
    let budget = Budget::new(limits);
    let (heap, data) = Heap::with_input(json_tree::parse(input, SUBJECT)?, &budget)?;
    Interpreter::new(template, heap, data).run()
}
