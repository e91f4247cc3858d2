//! Finds a workflow's files and compiles them.

use toolwright_model::bundle::{CASES_FILE, EntryKind, SourceFiles, WORKFLOW_FILE};
use toolwright_model::case::Case;
use toolwright_model::diagnostic::{Diagnosed, did_you_mean};
use toolwright_model::graph::Graph;
use toolwright_model::package::Reference;
use toolwright_model::{Diagnostic, DiagnosticCode, Limit, Limits, Location};

use crate::files::{self, File};
use crate::report::Report;
use crate::staged::{self, Resource};
use crate::{cases, flat, yaml};

#[derive(Clone, Debug, PartialEq)]
pub struct Workflow {
    pub graph: Graph,
    pub cases: Vec<Case>,
    /// What linking must find in a package's modules. A flat workflow has none.
    pub references: Vec<Reference>,
}

/// All that could be read of a workflow, even one with errors, so that the linker can add its own to them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UnlinkedWorkflow {
    /// Present exactly when no diagnostic is an error.
    pub graph: Option<Graph>,
    /// Empty if the cases have errors.
    pub cases: Vec<Case>,
    /// Each mention of an export whose module is among the files.
    pub references: Vec<Reference>,
    /// Each mention of a file of the package.
    pub resources: Vec<Resource>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Compiles a workflow of either dialect, and its cases. Whether the tools that it names exist is not checked.
pub fn workflow(files: &SourceFiles, limits: &Limits) -> Diagnosed<Workflow> {
    let UnlinkedWorkflow { graph, cases, references, diagnostics, .. } = unlinked_workflow(files, limits);
    Diagnosed { output: graph.map(|graph| Workflow { graph, cases, references }), diagnostics }
}

/// As [`workflow`], but errors leave it with something to link.
pub fn unlinked_workflow(files: &SourceFiles, limits: &Limits) -> UnlinkedWorkflow {
    if let Err(diagnostics) = files::check(files, limits) {
        return UnlinkedWorkflow { diagnostics, ..UnlinkedWorkflow::default() };
    }
    let (compiled, is_package) = match find_definition(files) {
        Ok(definition) => compile_among(definition, files, limits),
        Err(missing) => (UnlinkedWorkflow { diagnostics: vec![missing], ..UnlinkedWorkflow::default() }, false),
    };
    let may_hold_cases = files.iter().filter(|(name, _)| !(is_package && staged::is_resource(name)));
    let cases = cases::compile(may_hold_cases.map(File::from), EntryKind::Workflow);
    let Diagnosed { output: graph, diagnostics } =
        Diagnosed::new(compiled.graph, [compiled.diagnostics, cases.diagnostics].concat());
    UnlinkedWorkflow { graph, cases: cases.output.unwrap_or_default(), diagnostics, ..compiled }
}

/// Compiles the text of one flat workflow as it was sent, with no cases. Diagnostics call it `workflow.yaml`.
pub fn definition(yaml: &str, limits: &Limits) -> Diagnosed<Graph> {
    let text = files::normalize_text(yaml);
    if text.len() > limits.get(Limit::SourceMb) {
        let location = Location::start_of(WORKFLOW_FILE);
        return Diagnosed::failed(limits.exceeded_at(Limit::SourceMb, "the workflow", location));
    }
    let mut report = Report::new(WORKFLOW_FILE, DiagnosticCode::InvalidWorkflow);
    let graph = yaml::read(&text, &mut report).and_then(|document| flat::compile(&document, limits, &mut report));
    Diagnosed::new(graph, report.finish())
}

fn find_definition(files: &SourceFiles) -> Result<File<'_>, Diagnostic> {
    if let Some(definition) = files::find_yaml(files, WORKFLOW_FILE)? {
        return Ok(definition);
    }
    match yaml_besides_cases(files).collect::<Vec<_>>().as_slice() {
        [only] => Ok(*only),
        _ => Err(files::invalid(WORKFLOW_FILE, format!("there is no `{WORKFLOW_FILE}`"))
            .with_hint(format!("name the workflow's file `{WORKFLOW_FILE}`, and its cases `{CASES_FILE}`"))),
    }
}

/// All but the cases, and whether it is a package.
fn compile_among(definition: File<'_>, files: &SourceFiles, limits: &Limits) -> (UnlinkedWorkflow, bool) {
    let mut report = Report::new(definition.name, DiagnosticCode::InvalidWorkflow);
    let document = yaml::read(definition.text, &mut report);
    // A package's YAML is read again, by stricter rules.
    if staged::is_package(definition.text, document.as_ref()) {
        return (staged::compile(definition, files, limits), true);
    }
    let graph = document.and_then(|document| flat::compile(&document, limits, &mut report));
    let mut diagnostics = report.finish();
    // What is not a flat workflow may have a use for other files.
    if graph.is_some() {
        diagnostics.extend(yaml_besides_cases(files).filter(|file| file.name != definition.name).map(warn_of_stray));
    }
    (UnlinkedWorkflow { graph, diagnostics, ..UnlinkedWorkflow::default() }, false)
}

fn yaml_besides_cases(files: &SourceFiles) -> impl Iterator<Item = File<'_>> {
    let is_yaml = |name: &str| name.ends_with(".yaml") || name.ends_with(".yml");
    files.iter().map(File::from).filter(move |file| is_yaml(file.name) && !cases::is_cases_file(file.name))
}

fn warn_of_stray(file: File<'_>) -> Diagnostic {
    Diagnostic::warning(DiagnosticCode::Ignored, Location::start_of(file.name), "this file is not read")
        .with_hint(format!("a workflow's files are `{WORKFLOW_FILE}` and `{CASES_FILE}`"))
        .with_suggestion(did_you_mean(file.name, [CASES_FILE]))
}
