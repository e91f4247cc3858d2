//! From source files to a program: transpile, check what can be checked, load, and read what it exports.

mod advice;
mod behavior;
mod contract;
mod examples;
mod exports;
mod field;
mod grants;
mod graph;
mod loops;
mod manifest;
mod outline;
mod package;
mod proto;
mod reader;
mod script;
mod transpile;
mod usage;

use std::rc::Rc;

use toolwright_model::bundle::Program;
use toolwright_model::{ContentHash, Diagnostic, Error, Limits, Location};

pub(super) use self::package::link_package;
pub(super) use self::script::link;
use super::channel;
use super::engine::Context;
use super::shelf::Shelf;
use crate::program::Subject;
use crate::protocol::{Cause, Event, Failure, Message};

/// A failure with no stack, the worker's death included, is blamed on `definition`.
fn load(context: &mut Context, program: &Rc<Program>, definition: &Location, now_ms: i64) -> Result<(), Failure> {
    channel::send(&Message::Event(Event::Loading(definition.clone())));
    context.begin(now_ms, &ContentHash::of("link"));
    context.load(Rc::clone(program))
}

/// The first live call will find the context warm.
fn shelve(shelf: &mut Shelf, mut context: Context, diagnostics: &[Diagnostic]) {
    if diagnostics.iter().any(Diagnostic::is_error) {
        context.use_only_once();
    }
    shelf.put_finished(context);
}

fn load_failure(
    subject: Subject,
    Failure { cause, stack, .. }: Failure,
    definition: &Location,
    limits: &Limits,
) -> Diagnostic {
    let runs = match subject {
        Subject::Script => "code outside `execute` runs whenever the script is loaded",
        Subject::Package => "code at the top level of a module runs whenever the package is loaded",
    };
    let no_throwing = Some(format!("{runs}, and must not throw"));
    let top =
        stack.into_iter().next().map(|frame| Location { file: frame.file, line: frame.line, column: frame.column });
    let location = top.unwrap_or_else(|| definition.clone());
    let (message, hint) = match cause {
        Cause::Exceeded(limit) => {
            let diagnostic = limits.exceeded_at(limit, &format!("loading the {subject}"), location);
            return diagnostic.with_hint(format!("{runs}: keep it short"));
        }
        // Any other class of error is most likely a slip, which moving the code would not mend.
        Cause::Failed { message, hint: None } if message.starts_with("Error") => (message, no_throwing),
        Cause::Failed { message, hint } => (message, hint),
        Cause::Refused { message, .. } | Cause::Denied { message } => (message, no_throwing),
        Cause::Missing { message } => (message, None),
        Cause::Unapproved => ("it asked for approval".into(), None),
        Cause::InvalidInput(issues) => (Error::invalid_arguments(issues).message, None),
    };
    Diagnostic::error(subject.load_failed(), location, format!("the {subject} failed to load: {message}"))
        .with_suggestion(hint)
}
