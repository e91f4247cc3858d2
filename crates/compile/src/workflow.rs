//! Finds a workflow's files and compiles them.

use toolwright_model::bundle::{CASES_FILE, EntryKind, SourceFiles, WORKFLOW_FILE};
use toolwright_model::case::Case;
use toolwright_model::diagnostic::{Diagnosed, did_you_mean};
use toolwright_model::graph::Graph;
use toolwright_model::{Diagnostic, DiagnosticCode, Limits, Location};

use crate::files::{self, File};
use crate::report::Report;
use crate::{cases, flat, yaml};

#[derive(Clone, Debug, PartialEq)]
pub struct Workflow {
    pub graph: Graph,
    pub cases: Vec<Case>,
}

/// Compiles a workflow and its cases. Whether the tools that it names exist is not checked.
pub fn workflow(files: &SourceFiles, limits: &Limits) -> Diagnosed<Workflow> {
    if let Err(diagnostics) = files::check(files, limits) {
        return Diagnosed::new(None, diagnostics);
    }
    let graph = find_definition(files).map_or_else(Diagnosed::failed, |definition| compile_graph(definition, files));
    let cases = cases::compile(files, EntryKind::Workflow);
    let workflow = graph.output.zip(cases.output).map(|(graph, cases)| Workflow { graph, cases });
    Diagnosed::new(workflow, [graph.diagnostics, cases.diagnostics].concat())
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

fn compile_graph(definition: File<'_>, files: &SourceFiles) -> Diagnosed<Graph> {
    let mut report = Report::new(definition.name, DiagnosticCode::InvalidWorkflow);
    let graph = yaml::read(definition.text, &mut report).and_then(|document| flat::compile(&document, &mut report));
    let mut diagnostics = report.finish();
    // What is not a flat workflow may have a use for other files.
    if graph.is_some() {
        diagnostics.extend(yaml_besides_cases(files).filter(|file| file.name != definition.name).map(warn_of_stray));
    }
    Diagnosed::new(graph, diagnostics)
}

fn yaml_besides_cases(files: &SourceFiles) -> impl Iterator<Item = File<'_>> {
    files.iter().map(File::from).filter(|file| match file.name.rsplit_once('.') {
        Some((stem, "yaml" | "yml")) => stem != "cases",
        _ => false,
    })
}

fn warn_of_stray(file: File<'_>) -> Diagnostic {
    Diagnostic::warning(DiagnosticCode::Ignored, Location::start_of(file.name), "this file is not read")
        .with_hint(format!("a workflow's files are `{WORKFLOW_FILE}` and `{CASES_FILE}`"))
        .with_suggestion(did_you_mean(file.name, [CASES_FILE]))
}
