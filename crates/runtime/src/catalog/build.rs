//! Source files to a bundle: compiled in this process, then linked in a worker. Nothing is stored.

use std::path::PathBuf;
use std::sync::Arc;

use toolwright_compile::UnlinkedWorkflow;
use toolwright_model::bundle::{Body, Bundle, EntryKind, SourceFiles, Summary};
use toolwright_model::case::Case;
use toolwright_model::contract::ToolContract;
use toolwright_model::diagnostic::{Diagnosed, did_you_mean, excerpt};
use toolwright_model::graph::Graph;
use toolwright_model::{ContentHash, Diagnostic, DiagnosticCode, Error, Limits, Location, Result, Scope, ToolName};
use toolwright_sandbox::{Linked, Sandbox, SandboxOptions};

use super::workflow;
use crate::operations;

pub struct Builder {
    sandbox: Sandbox,
    limits: Limits,
}

pub(crate) struct Built {
    pub summary: Summary,
    pub bundle: Bundle,
}

/// Whose files they are. It matters only for a package: an operator's holds the project without declaring it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Provenance {
    Author,
    Operator,
}

impl Provenance {
    pub(crate) fn of(summary: &Summary) -> Self {
        if summary.is_operators_package() { Self::Operator } else { Self::Author }
    }
}

/// What makes two sets of files the same revision. A byte-order mark or CRLF makes no difference.
pub(crate) fn source_hash(files: &SourceFiles, provenance: Provenance) -> ContentHash {
    let mark = if provenance == Provenance::Operator { "operator " } else { "" };
    ContentHash::of(format!("{mark}{}", serde_json::json!(toolwright_compile::normalize(files))))
}

impl Builder {
    /// Workers are this same executable, whose `main` must hand [`crate::WORKER_ARGUMENT`] to [`crate::run_worker`].
    pub fn new(limits: Limits) -> Result<Self> {
        // This name still leads to the running binary after an upgrade has replaced the file.
        let executable = if cfg!(target_os = "linux") {
            PathBuf::from("/proc/self/exe")
        } else {
            std::env::current_exe().map_err(Error::internal)?
        };
        // More workers than cores, so that a few runaway scripts cannot keep the others waiting.
        let max_workers = std::thread::available_parallelism().map_or(1, usize::from).saturating_mul(2).clamp(4, 32);
        Ok(Self::with_workers(SandboxOptions { executable, limits, max_workers, is_lockstep: false }))
    }

    pub(crate) fn with_workers(options: SandboxOptions) -> Self {
        Self { limits: options.limits, sandbox: Sandbox::new(options) }
    }

    pub(crate) fn limits(&self) -> Limits {
        self.limits
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// A workflow that names a tool outside `known_tools` gets a warning, since the tool may yet be written.
    pub(crate) async fn build(
        &self,
        scope: &Scope,
        kind: EntryKind,
        files: &SourceFiles,
        provenance: Provenance,
        known_tools: impl FnOnce() -> Vec<ToolName>,
    ) -> Result<Diagnosed<Built>> {
        let files = toolwright_compile::normalize(files);
        match kind {
            EntryKind::Script => self.build_script(scope, files).await,
            EntryKind::Workflow => self.build_workflow(scope, files, provenance, known_tools).await,
        }
    }

    async fn build_workflow(
        &self,
        scope: &Scope,
        files: SourceFiles,
        provenance: Provenance,
        known_tools: impl FnOnce() -> Vec<ToolName>,
    ) -> Result<Diagnosed<Built>> {
        let limits = self.limits;
        let (unlinked, files) =
            off_thread(move || (toolwright_compile::unlinked_workflow(&files, &limits), files)).await?;
        let UnlinkedWorkflow { graph, cases, references, mut diagnostics, .. } = unlinked;
        let mut package = None;
        if !references.is_empty() {
            let linked = self.sandbox.link_package(scope, &references, &files).await?;
            diagnostics.extend(linked.diagnostics);
            package = linked.output.map(Arc::new);
        }
        let built = graph.map(|graph| {
            let graph = Graph { package, ..graph };
            diagnostics.extend(workflow::clashing_tools(&graph));
            diagnostics.extend(unknown_tools(&graph, &known_tools()));
            diagnostics.extend(workflow::invalid_schema(&graph));
            let tool = graph.tool.as_ref();
            diagnostics.extend(tool.and_then(|tool| reserved_name(Some(&tool.listing.name), tool.location.clone())));
            let summary = workflow::summarize(&graph, provenance);
            Built { summary, bundle: Bundle { body: Body::Workflow(Arc::new(graph)), cases } }
        });
        Ok(Diagnosed::new(built, diagnostics))
    }

    async fn build_script(&self, scope: &Scope, files: SourceFiles) -> Result<Diagnosed<Built>> {
        let limits = self.limits;
        let (unlinked, files) = off_thread(move || (toolwright_compile::script(&files, &limits), files)).await?;
        let mut diagnostics = unlinked.diagnostics;
        let Some(entry) = unlinked.entry else {
            return Ok(Diagnosed::new(None, diagnostics));
        };
        let linked = self.sandbox.link(scope, &entry, &files).await?;
        diagnostics.extend(linked.diagnostics);
        let built = linked.output.map(|Linked { program, summary, definition }| {
            diagnostics.extend(summary.tool_names().filter_map(|name| reserved_name(Some(name), definition.clone())));
            let is_command = summary.behavior().is_some();
            let examples = summary.contracts().iter().flat_map(|contract| example_cases(contract, is_command));
            let cases = examples.chain(unlinked.cases).collect();
            Built { summary, bundle: Bundle { body: Body::Script(Arc::new(program)), cases } }
        });
        Ok(Diagnosed::new(built, diagnostics))
    }
}

/// Two mebibytes of YAML take long enough to hold up other requests.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)
}

fn example_cases(contract: &ToolContract, is_command: bool) -> impl Iterator<Item = Case> {
    let command = contract.name().filter(|_| is_command);
    let examples = contract.examples.iter().zip(1..).filter(|(example, _)| example.output.is_some());
    examples.map(move |(example, number)| Case {
        name: command.map_or_else(|| format!("example {number}"), |name| format!("example {number} of {name}")),
        command: command.cloned(),
        input: example.input.clone(),
        output: example.output.clone(),
        ..Case::default()
    })
}

fn reserved_name(name: Option<&ToolName>, definition: Location) -> Option<Diagnostic> {
    let name = name.filter(|name| operations::is_reserved(name.as_str()))?;
    let message = format!("`{name}` is reserved for one of Toolwright's own operations");
    Some(Diagnostic::error(DiagnosticCode::InvalidTool, definition, message).with_hint("give the tool another `id`"))
}

fn unknown_tools(graph: &Graph, known: &[ToolName]) -> Vec<Diagnostic> {
    const MOST: usize = 20;
    let is_known = |name: &str| {
        operations::find(name).is_some_and(operations::Row::is_tool)
            || known.iter().any(|known| known.as_str().eq_ignore_ascii_case(name))
    };
    let warn = |(name, location): (&str, &Location)| {
        Diagnostic::warning(
            DiagnosticCode::UnknownTool,
            location.clone(),
            format!("there is no tool `{}`", excerpt(name)),
        )
        .with_hint("this step fails unless a tool with that `id` is promoted first")
        .with_suggestion(did_you_mean(name, known.iter().map(ToolName::as_str)))
    };
    graph.named_tools().filter(|(name, _)| !is_known(name)).take(MOST).map(warn).collect()
}
