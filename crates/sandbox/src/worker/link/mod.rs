//! From source files to a program and its contract: transpile, check what can be checked, load, read the tool.

mod advice;
mod contract;
mod examples;
mod graph;
mod loops;
mod outline;
mod transpile;
mod usage;

use std::collections::BTreeMap;
use std::rc::Rc;

use toolwright_model::bundle::SourceFiles;
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::{ContentHash, Diagnostic, DiagnosticCode, Error, Limits, Location};

use self::graph::{Environment, Graph};
use super::cpu::HardKill;
use super::shelf::Shelf;
use super::{Fallible, channel, modules};
use crate::protocol::{Cause, Event, Failure, Message, TRANSPILE_BUDGET};
use crate::{Linked, program};

pub(super) fn link(shelf: &mut Shelf, entry: &str, files: &SourceFiles, now_ms: i64) -> Fallible<Diagnosed<Linked>> {
    let mut context = shelf.take_fresh()?;
    // Asking a real context means that there is no list of names to keep true.
    let mut builtin_exports = BTreeMap::new();
    for module in [modules::SDK, modules::ZOD] {
        builtin_exports.insert(module, context.builtin_exports(module)?);
    }
    let environment = Environment { globals: context.global_names()?, builtin_exports };

    let hard_kill = HardKill::after(TRANSPILE_BUDGET);
    let Diagnosed { output: graph, mut diagnostics } = Graph::build(entry, files, &environment);
    drop(hard_kill);
    let Some(Graph { mut modules, outline }) = graph else { return Ok(Diagnosed { output: None, diagnostics }) };

    let definition = outline.definition();
    modules.entry(entry.into()).and_modify(|entry| program::record_definition(entry, &definition));
    let program = Rc::new(program::assemble(entry.into(), modules));

    channel::send(&Message::Event(Event::Loading(definition.clone())));
    context.begin(now_ms, &ContentHash::of("link"));
    let contract = match context.load(Rc::clone(&program)).and_then(|()| context.describe()) {
        Ok(described) => contract::read(&described, &outline, &mut diagnostics),
        Err(failure) => {
            diagnostics.push(load_failure(failure, &definition, &shelf.limits()));
            None
        }
    };
    if let Some(contract) = contract.as_ref().filter(|_| !diagnostics.iter().any(Diagnostic::is_error)) {
        let checked = examples::check(&contract.examples, &mut context, &outline);
        diagnostics.extend(checked.unwrap_or_else(|failure| vec![load_failure(failure, &definition, &shelf.limits())]));
    }
    if diagnostics.iter().any(Diagnostic::is_error) {
        context.use_only_once();
    }
    // The first live call will find it warm.
    shelf.put_finished(context);
    let linked = contract.map(|contract| Linked { program: Rc::unwrap_or_clone(program), contract, definition });
    Ok(Diagnosed::new(linked, diagnostics))
}

fn load_failure(Failure { cause, stack, .. }: Failure, definition: &Location, limits: &Limits) -> Diagnostic {
    const NO_THROWING: &str = "code outside `execute` runs whenever the script is loaded, and must not throw";
    let top =
        stack.into_iter().next().map(|frame| Location { file: frame.file, line: frame.line, column: frame.column });
    let location = top.unwrap_or_else(|| definition.clone());
    let (message, hint) = match cause {
        Cause::Exceeded(limit) => {
            let diagnostic = limits.exceeded_at(limit, "loading the script", location);
            return diagnostic.with_hint("code outside `execute` runs whenever the script is loaded: keep it short");
        }
        // Any other class of error is most likely a slip, which moving the code would not mend.
        Cause::Failed { message, hint: None } if message.starts_with("Error") => (message, Some(NO_THROWING.into())),
        Cause::Failed { message, hint } => (message, hint),
        Cause::Refused { message, .. } | Cause::Denied { message } => (message, Some(NO_THROWING.into())),
        Cause::InvalidInput(issues) => (Error::invalid_arguments(issues).message, None),
    };
    Diagnostic::error(DiagnosticCode::ScriptLoadFailed, location, format!("the script failed to load: {message}"))
        .with_suggestion(hint)
}

pub(super) fn link_package(
    _: &mut Shelf,
    _: &[toolwright_model::package::Reference],
    _: &SourceFiles,
    _: i64,
) -> Fallible<Diagnosed<toolwright_model::package::Package>> {
    Err("packages cannot be linked".into())
}
