//! Which of a set of entries call which, as far as their files say. A name that is interpolated says nothing.

use std::cell::OnceCell;
use std::collections::HashMap;

use toolwright_model::bundle::{CASES_FILE, Callees, EntryKind, Summary};
use toolwright_model::grants::Grants;
use toolwright_model::graph::Graph;
use toolwright_model::names::key_of;
use toolwright_model::{Error, Limits, Result};

use super::EntryFiles;

/// The positions of `roots` and of all the workflows that they reach, each after those that it calls.
///
/// A workflow is called by its id or else by its `name`, or as a tool. Case is ignored.
pub fn callees_first(entries: &[EntryFiles], roots: impl IntoIterator<Item = usize>, limits: &Limits) -> Vec<usize> {
    order_of(&CallGraph::new(entries, Vec::new(), limits), roots)
}

/// The positions of all of them, each after those that its cases may call.
///
/// Scripts otherwise go first, for the workflow that calls one by an interpolated name. What a script calls shows only
/// in its summary, so `scripts` has those that are known, by position.
pub(super) async fn loading_order(
    entries: &[EntryFiles],
    scripts: Vec<Option<Summary>>,
    limits: Limits,
) -> Result<Vec<usize>> {
    let scripts = Vec::from_iter(scripts.into_iter().map(|summary| summary.as_ref().map(Outline::of_script)));
    let mut roots = Vec::from_iter(0..entries.len());
    let calls_any =
        |position: usize| scripts.get(position).and_then(Option::as_ref).is_some_and(|own| !own.calls.is_empty());
    roots.sort_by_key(|position| (entries[*position].kind, calls_any(*position)));
    let workflows = entries.iter().filter(|entry| entry.kind == EntryKind::Workflow).count();
    if workflows <= 1 && !roots.iter().copied().any(calls_any) {
        return Ok(roots);
    }
    let entries = entries.to_vec();
    let ordering = tokio::task::spawn_blocking(move || order_of(&CallGraph::new(&entries, scripts, &limits), roots));
    ordering.await.map_err(Error::internal)
}

fn order_of(graph: &CallGraph<'_>, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; graph.entries.len()]);
    for root in roots {
        // An entry goes back on the stack under its callees, and is in its place when it next comes off.
        let mut stack = vec![(root, false)];
        while let Some((position, is_ready)) = stack.pop() {
            if is_ready {
                order.push(position);
            } else if !std::mem::replace(&mut is_seen[position], true) {
                stack.push((position, true));
                stack.extend(graph.callees(position).map(|callee| (callee, false)));
            }
        }
    }
    order
}

/// It compiles a file only once it has to look inside.
struct CallGraph<'a> {
    entries: &'a [EntryFiles],
    limits: &'a Limits,
    outlines: Vec<OnceCell<Outline>>,
    by_id: HashMap<Name, usize>,
    by_declared_name: OnceCell<HashMap<Name, usize>>,
}

/// As it is compared.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Name {
    Workflow(String),
    Tool(String),
    ReadModel(String),
}

#[derive(Default)]
struct Outline {
    declares: Vec<Name>,
    calls: Vec<Name>,
}

impl<'a> CallGraph<'a> {
    fn new(entries: &'a [EntryFiles], mut known: Vec<Option<Outline>>, limits: &'a Limits) -> Self {
        // Reversed, so that the first of two with one name is the one that stays.
        let workflows = entries.iter().enumerate().rev().filter(|(_, entry)| entry.kind == EntryKind::Workflow);
        let by_id = workflows.map(|(position, entry)| (Name::workflow(entry.id.as_str()), position)).collect();
        known.resize_with(entries.len(), || None);
        let outlines = known.into_iter().map(|known| known.map_or_else(OnceCell::new, OnceCell::from)).collect();
        Self { entries, limits, outlines, by_id, by_declared_name: OnceCell::new() }
    }

    fn callees(&self, caller: usize) -> impl Iterator<Item = usize> {
        let find = |name| self.by_id.get(name).or_else(|| self.by_declared_name().get(name)).copied();
        self.outline(caller).calls.iter().filter_map(find)
    }

    fn by_declared_name(&self) -> &HashMap<Name, usize> {
        let names = |position| self.outline(position).declares.iter().map(move |name| (name.clone(), position));
        self.by_declared_name.get_or_init(|| (0..self.entries.len()).rev().flat_map(names).collect())
    }

    fn outline(&self, position: usize) -> &Outline {
        self.outlines[position].get_or_init(|| {
            let entry = &self.entries[position];
            if entry.kind != EntryKind::Workflow {
                return Outline::default();
            }
            // A mistake in its cases does not change what it calls.
            let mut files = toolwright_compile::normalize(&entry.source_files);
            files.retain(|name, _| name != CASES_FILE && name != "cases.yml");
            let workflow = toolwright_compile::workflow(&files, self.limits).output;
            workflow.map(|workflow| Outline::of(&workflow.graph)).unwrap_or_default()
        })
    }
}

impl Outline {
    fn of(graph: &Graph) -> Self {
        let own_tool = graph.tool.iter().map(|tool| Name::tool(tool.listing.name.as_str()));
        let Callees { tools, workflows } = graph.callees();
        Self {
            declares: own_tool.chain([Name::workflow(&graph.name)]).collect(),
            calls: workflows.into_iter().map(Name::Workflow).chain(tools.into_iter().map(Name::Tool)).collect(),
        }
    }

    fn of_script(summary: &Summary) -> Self {
        let read_model = summary.behavior().and_then(|behavior| behavior.read_model.as_ref());
        let own_tools = summary.tool_names().map(|name| Name::tool(name.as_str()));
        // A case only notes that a workflow would be started, so that one need not be live.
        let Grants { tools, read_models, .. } = summary.declared_grants();
        Self {
            declares: own_tools.chain(read_model.map(|own| Name::ReadModel(own.id.clone()))).collect(),
            calls: tools.into_iter().map(Name::Tool).chain(read_models.into_iter().map(Name::ReadModel)).collect(),
        }
    }
}

impl Name {
    fn workflow(name: &str) -> Self {
        Self::Workflow(key_of(name.trim()))
    }

    fn tool(name: &str) -> Self {
        Self::Tool(name.to_lowercase())
    }
}
