//! Links a staged package, behind a generated entry that gathers the exports which its YAML refers to.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};
use toolwright_model::bundle::{Module, Program, SourceFiles, WORKFLOW_FILE};
use toolwright_model::diagnostic::{Diagnosed, excerpt};
use toolwright_model::package::{Export, Package, Reference};
use toolwright_model::{Diagnostic, DiagnosticCode, Location};

use super::graph::{Graph, source_file};
use super::transpile::MOST_DIAGNOSTICS;
use super::{advice, exports, load, load_failure, shelve};
use crate::program::{self, Subject};
use crate::worker::Fallible;
use crate::worker::shelf::Shelf;

/// No file can have this name, and it stands in the root, where the paths of its imports start.
const ENTRY: &str = ".";

pub(in crate::worker) fn link_package(
    shelf: &mut Shelf,
    references: &[Reference],
    files: &SourceFiles,
    now_ms: i64,
) -> Fallible<Diagnosed<Package>> {
    let mut context = shelf.take_fresh()?;
    let roots = references.iter().filter_map(|reference| source_file(files, reference.export.module())).collect();
    let (graph, mut diagnostics) = Graph::build(Subject::Package, roots, files, &context)?;
    let can_load = !diagnostics.iter().any(Diagnostic::is_error);
    // A missing export does not keep the others from being judged.
    let found = find_exports(&graph, references, files, &mut diagnostics);
    if !can_load {
        return Ok(Diagnosed::new(None, diagnostics));
    }

    let whole = start_of_workflow(files);
    let program = Rc::new(assemble(graph, &found, files, &whole));
    let wanted = exports::wanted(&found);
    let described = load(&mut context, &program, &whole, now_ms)
        .and_then(|()| context.describe_package(&json!(wanted.keys().collect::<Vec<_>>())));
    let mut package =
        Package { program: Program::clone(&program).into(), tools: BTreeMap::new(), output_schemas: BTreeMap::new() };
    match described {
        Ok(described) => diagnostics.extend(exports::read(&described, wanted, &whole, &mut package)),
        Err(failure) => diagnostics.push(load_failure(Subject::Package, failure, &whole, &shelf.limits())),
    }
    shelve(shelf, context, &diagnostics);
    Ok(Diagnosed::new(Some(package), diagnostics))
}

/// The references whose exports exist.
fn find_exports<'r>(
    graph: &Graph,
    references: &'r [Reference],
    files: &SourceFiles,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<&'r Reference> {
    let mut exports = BTreeMap::new();
    for module in references.iter().map(|reference| reference.export.module()) {
        exports.entry(module).or_insert_with(|| graph.exports_of(module));
    }
    let (found, missing): (Vec<_>, Vec<_>) = references.iter().partition(|Reference { export, .. }| {
        exports[export.module()].as_ref().is_some_and(|names| names.contains(export.name()))
    });
    let refusals = missing.into_iter().filter_map(|Reference { export, location, .. }| {
        let (module, name) = (export.module(), export.name());
        if source_file(files, module).is_none() {
            let message = format!("the package has no TypeScript file `{}`", excerpt(module));
            return Some(Diagnostic::error(DiagnosticCode::SourceReadFailed, location.clone(), message));
        }
        let names = exports[module].as_ref()?;
        let hint = if graph.is_a_type(module, name) {
            "it is only a type: refer to a value".into()
        } else if let Some(other) = names.first().filter(|_| name == "default") {
            format!("add one, or end the reference with the name of an export, such as `:{other}`")
        } else {
            advice::instead_of_export(module, name, names)
        };
        let message = format!("`{module}` has no export `{}`", excerpt(name));
        Some(Diagnostic::error(DiagnosticCode::InvalidOutput, location.clone(), message).with_hint(hint))
    });
    diagnostics.extend(refusals.take(MOST_DIAGNOSTICS));
    found
}

fn assemble(graph: Graph, references: &[&Reference], files: &SourceFiles, whole: &Location) -> Program {
    let locate = |export: &Export| {
        let offset = graph.transpiled(export.module())?.usage.exports.get(export.name())?;
        Some(source_file(files, export.module())?.locate(*offset))
    };
    let mut definitions = BTreeMap::new();
    for Reference { export, .. } in references {
        definitions.entry(export).or_insert_with(|| locate(export).unwrap_or(Location::start_of(export.module())));
    }

    let (mut imports, mut properties) = (String::new(), String::new());
    for (index, export) in definitions.keys().enumerate() {
        let [key, name, specifier] =
            [export.as_str(), export.name(), &format!("./{}", export.module())].map(Value::from);
        imports += &format!("import {{ {name} as value{index} }} from {specifier};\n");
        properties += &format!("{key}: value{index},\n");
    }
    // With no mappings, it is left out of every stack.
    let mut entry = Module { code: format!("{imports}export default {{\n{properties}}};\n"), source_map: None };
    program::record_definition(&mut entry, whole);
    program::record_exports(&mut entry, &definitions);

    let mut modules = graph.into_modules();
    modules.insert(ENTRY.into(), entry);
    program::assemble(ENTRY.into(), modules)
}

/// The place of a failure that cannot be traced to one module.
fn start_of_workflow(files: &SourceFiles) -> Location {
    let short = WORKFLOW_FILE.replace(".yaml", ".yml");
    Location::start_of(if files.contains_key(&short) { &short } else { WORKFLOW_FILE })
}
