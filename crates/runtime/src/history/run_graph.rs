//! A run's journal, laid over its workflow's graph.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::graph::{DEFAULT_BRANCH, Graph, OnError, SUCCESS, Step, Target};
use toolwright_model::journal::{Cursor, Event, Part, VisitId};
use toolwright_model::{Result, RunId, Scope};

use crate::runs::Runs;

const PAGE: u32 = 1_024;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RunGraph {
    /// The run starts with the first. A script's call has none.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Node {
    pub stage: String,
    pub step: String,
    pub r#type: String,
    pub file: String,
    pub line: u32,
    pub visits: u64,
    /// Of its latest visit.
    pub state: NodeState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NodeState {
    Unvisited,
    Active,
    Succeeded,
    Failed,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Edge {
    /// An index into `nodes`.
    pub from: usize,
    /// Null for the end of the run.
    pub to: Option<usize>,
    /// The branch or outcome that takes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub on_error: bool,
    pub taken: u64,
}

#[derive(Default)]
struct Walk {
    /// The node that each stage starts with.
    stages: Vec<usize>,
    nodes: Vec<Node>,
    /// By the node that they leave.
    edges: Vec<Vec<Edge>>,
    last: Option<Visit>,
}

struct Visit {
    id: VisitId,
    node: usize,
    part: Part,
    branch: Option<String>,
}

pub(crate) async fn run_graph(runs: &Runs, scope: &Scope, run: &RunId) -> Result<RunGraph> {
    let mut state = runs.beginning(scope, run).await?;
    if state.start.call.is_some() {
        return Ok(RunGraph::default());
    }
    let (mut walk, mut position) = (Walk::over(&*runs.graph(scope, &state.start).await?), 1);
    loop {
        let records = runs.store.records(scope, run, position, PAGE).await?;
        for record in &records {
            state.fold(record);
            match &record.event {
                Event::FellBack { .. } => walk = Walk::over(&*runs.graph(scope, &state.start).await?),
                Event::DefinitionReplaced { graph, .. } => walk = Walk::over(graph),
                event => _ = walk.note(event),
            }
        }
        position += u64::from(PAGE);
        if records.len() < PAGE as usize {
            return Ok(RunGraph { nodes: walk.nodes, edges: walk.edges.into_iter().flatten().collect() });
        }
    }
}

impl Walk {
    fn over(graph: &Graph) -> Self {
        let starts =
            graph.stages.iter().scan(0, |next, stage| Some(std::mem::replace(next, *next + stage.steps.len())));
        let mut walk = Self { stages: starts.collect(), ..Self::default() };
        for (number, stage) in graph.stages.iter().enumerate() {
            for step in &stage.steps {
                walk.edges.push(walk.edges_of(step, number));
                walk.nodes.push(Node {
                    stage: stage.name.clone(),
                    step: step.id.clone(),
                    r#type: <&str>::from(&step.action).into(),
                    file: step.location.file.clone(),
                    line: step.location.line,
                    visits: 0,
                    state: NodeState::Unvisited,
                });
            }
        }
        walk
    }

    /// For the node that is added next.
    fn edges_of(&self, step: &Step, stage: usize) -> Vec<Edge> {
        let edge = |target: &Target, label: Option<&String>, on_error| {
            let to = match *target {
                Target::Step(index) => Some(self.stages[stage] + index),
                Target::Stage(other) => Some(self.stages[other]),
                Target::End => None,
            };
            Edge { from: self.nodes.len(), to, label: label.cloned(), on_error, taken: 0 }
        };
        let after_failure = match step.on_error {
            OnError::Fallback { step } => Some(Target::Step(step)),
            OnError::Route(target) => Some(target),
            OnError::Fail | OnError::Skip { .. } => None,
        };
        let branches = step.routes.branches.iter().map(|(key, target)| edge(target, Some(key), false));
        (branches.chain(step.routes.next.map(|next| edge(&next, None, false))))
            .chain(after_failure.map(|target| edge(&target, None, true)))
            .collect()
    }

    fn note(&mut self, event: &Event) -> Option<()> {
        match event {
            Event::StepStarted { visit, step, .. } => self.start(*visit, step)?,
            Event::StepFinished { visit, outcome } => {
                let last = self.last.as_mut().filter(|last| last.id == *visit)?;
                self.nodes[last.node].state =
                    if outcome.error.is_some() { NodeState::Failed } else { NodeState::Succeeded };
                if last.part == Part::Main {
                    last.branch.clone_from(&outcome.branch_key);
                }
            }
            Event::RetryScheduled { visit, .. } if *visit != self.last.as_ref()?.id => {}
            Event::RetryScheduled { .. } | Event::RunRetried { .. } => {
                self.nodes[self.last.as_ref()?.node].state = NodeState::Active;
            }
            Event::RunCompleted { .. } => self.leave_for(None)?,
            Event::RunFailed { .. } => self.nodes[self.last.as_ref()?.node].state = NodeState::Failed,
            _ => {}
        }
        Some(())
    }

    /// What comes before and after a step in a stage belongs to the same visit of its node.
    fn start(&mut self, id: VisitId, step: &Cursor) -> Option<()> {
        let node = Some(self.stages.get(step.stage)? + step.index).filter(|node| *node < self.nodes.len())?;
        let goes_on = step.part == Part::Save || self.last.as_ref().is_some_and(|last| last.part == Part::Initialize);
        if !goes_on {
            self.leave_for(Some(node));
            self.nodes[node].visits += 1;
        }
        self.nodes[node].state = NodeState::Active;
        let branch = self.last.take().and_then(|last| last.branch).filter(|_| goes_on);
        self.last = Some(Visit { id, node, part: step.part, branch });
        Some(())
    }

    /// A step that picks its own successor makes an edge that the file does not have.
    fn leave_for(&mut self, to: Option<usize>) -> Option<()> {
        let Visit { node: from, branch, .. } = self.last.as_ref()?;
        let (has_failed, edges) = (self.nodes[*from].state == NodeState::Failed, &mut self.edges[*from]);
        if edges.iter().all(|edge| edge.to != to) {
            edges.push(Edge { from: *from, to, label: None, on_error: has_failed, taken: 0 });
        }
        let likeness = |edge: &&mut Edge| {
            let label = edge.label.as_deref();
            let is_default = branch.is_some() && label == Some(DEFAULT_BRANCH);
            (edge.on_error == has_failed, label == branch.as_deref().or(Some(SUCCESS)), is_default, label.is_none())
        };
        edges.iter_mut().filter(|edge| edge.to == to).max_by_key(likeness)?.taken += 1;
        Some(())
    }
}
