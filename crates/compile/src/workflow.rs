//! Finds a workflow's files and compiles them.

use toolwright_model::bundle::{CASES_FILE, EntryKind, SourceFiles, WORKFLOW_FILE};
use toolwright_model::case::Case;
use toolwright_model::diagnostic::{Diagnosed, did_you_mean};
use toolwright_model::graph::Graph;
use toolwright_model::package::Reference;
use toolwright_model::{Diagnostic, DiagnosticCode, Limit, Limits, Location};

use crate::files::{self, File};
use crate::report::Report;
use crate::{cases, flat, yaml};

#[derive(Clone, Debug, PartialEq)]
pub struct Workflow {
    pub graph: Graph,
    pub cases: Vec<Case>,
    /// What linking must find in a package's modules. A flat workflow has none.
    pub references: Vec<Reference>,
}

/// Compiles a workflow and its cases. Whether the tools that it names exist is not checked.
pub fn workflow(files: &SourceFiles, limits: &Limits) -> Diagnosed<Workflow> {
    if let Err(diagnostics) = files::check(files, limits) {
        return Diagnosed::new(None, diagnostics);
    }
    let graph =
        find_definition(files).map_or_else(Diagnosed::failed, |definition| compile_among(definition, files, limits));
    let cases = cases::compile(files, EntryKind::Workflow);
    let workflow =
        graph.output.zip(cases.output).map(|(graph, cases)| Workflow { graph, cases, references: Vec::new() });
    Diagnosed::new(workflow, [graph.diagnostics, cases.diagnostics].concat())
}

/// Compiles the text of one workflow as it was sent, with no cases. Diagnostics call it `workflow.yaml`.
pub fn definition(yaml: &str, limits: &Limits) -> Diagnosed<Graph> {
    let text = files::normalize_text(yaml);
    if text.len() > limits.get(Limit::SourceMb) {
        let location = Location::start_of(WORKFLOW_FILE);
        return Diagnosed::failed(limits.exceeded_at(Limit::SourceMb, "the workflow", location));
    }
    let (graph, diagnostics) = compile_graph(File { name: WORKFLOW_FILE, text: &text }, limits);
    Diagnosed::new(graph, diagnostics)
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

fn compile_graph(definition: File<'_>, limits: &Limits) -> (Option<Graph>, Vec<Diagnostic>) {
    let mut report = Report::new(definition.name, DiagnosticCode::InvalidWorkflow);
    let document = yaml::read(definition.text, &mut report);
    (document.and_then(|document| flat::compile(&document, limits, &mut report)), report.finish())
}

fn compile_among(definition: File<'_>, files: &SourceFiles, limits: &Limits) -> Diagnosed<Graph> {
    let (graph, mut diagnostics) = compile_graph(definition, limits);
    // What is not a flat workflow may have a use for other files.
    if graph.is_some() {
        diagnostics.extend(yaml_besides_cases(files).filter(|file| file.name != definition.name).map(warn_of_stray));
    }
    Diagnosed::new(graph, diagnostics)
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
