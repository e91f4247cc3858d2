//! `reflect`: has the model criticise a draft and rewrite it, until it passes or the rounds run out.

use toolwright_model::graph::Reflect;
use toolwright_model::{Result, Text};

use super::{Progress, StepContext};
use crate::conversation::{Exchange, exchange};
use crate::text::print_verdict;

pub(super) fn advance<'a>(step: &'a Reflect, context: &StepContext<'a>) -> Result<Progress> {
    let (criteria, max_rounds) = (context.text(&step.criteria)?, context.evaluator.integer(&step.max_rounds)?);
    let (mut draft, mut rounds) = (Text::from(context.input), 0);
    loop {
        let ask = |number, prompt: std::fmt::Arguments<'_>| {
            exchange(context, number, &step.timeout_ms, || Ok(prompt.to_string()))
        };
        let critique = match ask(
            2 * rounds,
            format_args!(
                "Check the text below for: {criteria}\nIf it is good enough, reply with just PASS.\n\
                 If not, say what should change.\n\nText:\n{draft}"
            ),
        )? {
            Exchange::InProgress(progress) => return Ok(*progress),
            Exchange::Replied(critique) => critique,
        };
        rounds += 1;
        let passed = begins_with_pass(&critique);
        if passed || rounds as u64 >= max_rounds {
            let annotations = [("reflect.rounds", &rounds as _), ("reflect.passed", &print_verdict(passed) as _)];
            return Ok(Progress::annotated(context.output(&draft), annotations));
        }
        let rewritten = ask(
            2 * rounds - 1,
            format_args!(
                "Rewrite the text so that it answers the critique.\n\nCritique:\n{critique}\n\nText:\n{draft}"
            ),
        );
        match rewritten? {
            Exchange::InProgress(progress) => return Ok(*progress),
            Exchange::Replied(rewritten) => draft = rewritten,
        }
    }
}

/// `**PASS**` does, but neither "does not pass" nor "Passive voice" does.
fn begins_with_pass(critique: &str) -> bool {
    let mut words = critique.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty());
    words.next().is_some_and(|word| word.eq_ignore_ascii_case("pass"))
}
