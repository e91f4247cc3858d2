//! Links a script, whose entry exports one tool or behaviour.

use std::rc::Rc;

use serde::Deserialize;
use toolwright_model::bundle::{SourceFiles, Summary};
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::{Diagnostic, DiagnosticCode, Location};

use super::field::Fields;
use super::graph::{Graph, source_file};
use super::outline::Outline;
use super::reader::Reader;
use super::transpile::SourceFile;
use super::{advice, behavior, contract, examples, load, load_failure, shelve};
use crate::Linked;
use crate::program::{self, Subject};
use crate::worker::Fallible;
use crate::worker::shelf::Shelf;

/// What `js/src/prelude/definition.ts` makes of the default export.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Described {
    Tool { fields: Fields },
    Behavior { fields: Fields, initial_flaw: Option<String> },
    NotATool(String),
}

pub(in crate::worker) fn link(
    shelf: &mut Shelf,
    entry: &str,
    files: &SourceFiles,
    now_ms: i64,
) -> Fallible<Diagnosed<Linked>> {
    let Some(entry) = source_file(files, entry) else {
        let (location, message) = (Location::start_of(entry), format!("the script has no TypeScript file `{entry}`"));
        return Ok(Diagnosed::failed(Diagnostic::error(DiagnosticCode::InvalidSourceFiles, location, message)));
    };
    let mut context = shelf.take_fresh()?;
    let (graph, mut diagnostics) = Graph::build(Subject::Script, vec![entry], files, &context)?;
    if graph.exports_of(entry.name).is_some_and(|exports| !exports.contains("default")) {
        diagnostics.push(no_default_export(&graph, entry));
    }
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Ok(Diagnosed::new(None, diagnostics));
    }

    let outline = outline_of_tool(&graph, entry);
    let definition = outline.definition();
    let mut modules = graph.into_modules();
    modules.entry(entry.name.into()).and_modify(|entry| program::record_definition(entry, &definition));
    let program = Rc::new(program::assemble(entry.name.into(), modules));

    let failed = |failure| load_failure(Subject::Script, failure, &definition, &shelf.limits());
    let summary = match load(&mut context, &program, &definition, now_ms).and_then(|()| context.describe()) {
        Ok(described) => summarize(&described, &outline, &mut diagnostics),
        Err(failure) => {
            diagnostics.push(failed(failure));
            None
        }
    };
    if let Some(summary) = summary.as_ref().filter(|_| !diagnostics.iter().any(Diagnostic::is_error)) {
        let checked = examples::check(summary, &mut context, &outline);
        diagnostics.extend(checked.unwrap_or_else(|failure| vec![failed(failure)]));
    }
    shelve(shelf, context, &diagnostics);
    let linked = summary.map(|summary| Linked { program: Rc::unwrap_or_clone(program), summary, definition });
    Ok(Diagnosed::new(linked, diagnostics))
}

/// The summary means nothing if this adds an error to `diagnostics`.
fn summarize(described: &str, outline: &Outline, diagnostics: &mut Vec<Diagnostic>) -> Option<Summary> {
    let message = match serde_json::from_str(described) {
        Ok(Described::Tool { fields }) => {
            return Some(Summary::Script(
                contract::read_tool(Reader::new("tool", fields, outline, diagnostics))?.into(),
            ));
        }
        Ok(Described::Behavior { fields, initial_flaw }) => {
            let reader = Reader::new("behaviour", fields, outline, diagnostics);
            return Some(Summary::Behavior(behavior::read(reader, initial_flaw).into()));
        }
        Ok(Described::NotATool(kind)) => format!("the default export is {kind}, not a tool"),
        Err(error) => format!("the default export cannot be read as a tool: {error}"),
    };
    let diagnostic = Diagnostic::error(DiagnosticCode::InvalidTool, outline.definition(), message);
    diagnostics.push(diagnostic.with_hint(advice::HOW_TO_DEFINE_A_TOOL));
    None
}

fn no_default_export(graph: &Graph, entry: SourceFile) -> Diagnostic {
    let outline = graph.transpiled(entry.name).and_then(|transpiled| transpiled.outline.as_ref());
    let location = outline.map_or_else(|| entry.locate(0), Outline::definition);
    Diagnostic::error(DiagnosticCode::InvalidTool, location, "the script has no default export")
        .with_hint(advice::HOW_TO_DEFINE_A_TOOL)
}

/// The entry may only pass on a tool that another file defines.
fn outline_of_tool<'a>(graph: &Graph<'a>, entry: SourceFile<'a>) -> Outline<'a> {
    let outlines = graph.modules().filter_map(|(file, it)| Some((it.outline.as_ref()?, file.name == entry.name)));
    let relevant = outlines.filter(|(outline, is_entry)| outline.has_fields() || *is_entry);
    let best = relevant.max_by_key(|(outline, is_entry)| (outline.has_fields(), *is_entry));
    best.map_or_else(|| Outline::bare(entry, 0), |(outline, _)| outline.clone())
}
