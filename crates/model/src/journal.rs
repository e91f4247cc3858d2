//! A run's events. They record what was decided, never how, so an old run means the same under a newer machine.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::call::{CallStart, Callee};
use crate::conversation::ChatMessage;
use crate::effect::{EffectId, EffectRequest, Pin};
use crate::function::SliceRecord;
use crate::grants::Grants;
use crate::graph::Graph;
use crate::identity::{AgentExecutor, Source};
use crate::names::key_of;
use crate::wait::{OpenWait, Reply};
use crate::{ContentHash, EntryId, Error, Revision, RunId, Text, Timestamp, TraceParent, is_default};

/// The version of the stored form of an [`Event`].
pub const JOURNAL_FORMAT: u32 = 1;

/// An event, and when it happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Event {
    RunStarted(Box<RunStart>),
    /// The events before this are a copy of a failed run's. From here it is another run, back at the failed step.
    RunRetried {
        run_id: RunId,
        deadline: Option<Timestamp>,
    },
    /// The run was on a canary, which failed before it had acted. It starts over on its [`RunStart::fallback`].
    FellBack {
        error: Error,
    },
    /// The run starts over on another graph, with no variables and no conversations.
    DefinitionReplaced {
        graph: Arc<Graph>,
        input: Text,
    },
    StepStarted {
        visit: VisitId,
        step: Cursor,
        /// Absent when it is the State or else the output of the step before, as it nearly always is.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        input: Option<Text>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        deadline: Option<Timestamp>,
    },
    SubStepsQueued {
        visit: VisitId,
        #[serde(flatten)]
        batch: Batch,
    },
    /// Starts the first in the parent's queue.
    SubStepStarted {
        visit: VisitId,
        parent: VisitId,
    },
    /// The step will fill this key of the run's cache, unless another step does so first.
    CacheClaimed {
        visit: VisitId,
        key: ContentHash,
    },
    /// Adds to a role's history, of which only whole exchanges within the last `keep` messages stay.
    ExchangeRemembered {
        visit: VisitId,
        role: String,
        messages: Vec<ChatMessage>,
        keep: u32,
    },
    EffectRequested {
        effect: EffectId,
        request: EffectRequest,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        deadline: Option<Timestamp>,
    },
    EffectDispatched {
        effect: EffectId,
        dispatch: Dispatch,
    },
    /// The revision that the effect was dispatched to has not acted, and another is to be picked in its place.
    EffectRestarted {
        effect: EffectId,
        /// Present if it was a canary that failed. Otherwise it has been replaced.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<Error>,
    },
    ChildReported {
        effect: EffectId,
        report: ChildReport,
    },
    EffectSettled {
        effect: EffectId,
        result: Result<Value, Error>,
    },
    /// One slice of the function that serves this effect. It is one event, so that a journal never holds half of one.
    FunctionRan {
        effect: EffectId,
        #[serde(flatten)]
        slice: SliceRecord,
    },
    /// A signal came before its step was waiting for it.
    SignalHeld(HeldSignal),
    /// A held signal is for a step of a run that this one has called. It is posted in the same commit as this event.
    SignalForwarded {
        effect: EffectId,
        to: RunId,
        signal: HeldSignal,
    },
    /// Ends an attempt. Its sub-steps and effects that are still in progress are abandoned.
    StepFinished {
        visit: VisitId,
        outcome: Outcome,
    },
    RetryScheduled {
        visit: VisitId,
        due: Timestamp,
    },
    StepRetried {
        visit: VisitId,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        deadline: Option<Timestamp>,
    },
    RunCompleted {
        /// Absent when it is the State, or else the output of the last step.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        output: Option<Text>,
    },
    RunFailed {
        error: Error,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunStart {
    pub run_id: RunId,
    pub flow_name: EntryId,
    /// [`Revision::INLINE`] for a workflow that came with its request.
    pub revision: Revision,
    /// Whether the revision was live or a canary at the start. A draft may not call what only its released revisions may.
    pub released: bool,
    /// All of the run's randomness, and its idempotency keys, derive from it.
    pub seed: ContentHash,
    pub input: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    pub variables: BTreeMap<String, Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub grants: Grants,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Parent>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<CallStart>,
    /// Present if the revision is a workflow's canary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Fallback>,
    #[serde(flatten)]
    pub heritage: Heritage,
}

/// The revision that was live when a run was given to a canary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fallback {
    pub revision: Revision,
    pub grants: Grants,
}

/// What a run hands on to the runs that it calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Heritage {
    pub source: Source,
    /// The workflows that came with the request. They are found before those in the catalog.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inline: Vec<Arc<Graph>>,
    /// A workflow above this one promised that nothing it calls reaches outside.
    #[serde(skip_serializing_if = "is_default")]
    pub closed_world: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_override: Option<String>,
    /// The top-level run was given a secret for HTTP connectors to send as `Authorization`.
    #[serde(skip_serializing_if = "is_default")]
    pub has_authorization: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub agent_executor: AgentExecutor,
    /// There was a `--project` folder at the start. Code can tell, so a replay must be told the same.
    #[serde(skip_serializing_if = "is_default")]
    pub has_project: bool,
    /// Present if a message, an event or a script set the run off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The instances, by entry and key, that handlers above this run hold while they wait for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub held_keys: Vec<(EntryId, String)>,
    /// The entries of the runs above this one. Halting any of them holds it too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub called_from: Vec<EntryId>,
    /// It is a rehearsal on the seed of something that was recorded.
    #[serde(skip_serializing_if = "is_default")]
    pub is_replay: bool,
    /// The span that the top-level run was started for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_parent: Option<TraceParent>,
}

/// How a run came of another without being called by it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// The run that began the chain.
    pub root: RunId,
    pub hops: u32,
}

impl RunStart {
    /// A top-level run of a released revision.
    pub fn new(run_id: RunId, pin: Pin, grants: Grants, seed: ContentHash, input: Text) -> Self {
        let (Pin { entry: flow_name, revision }, released) = (pin, true);
        let (variables, parent, call, fallback, heritage) = Default::default();
        Self { run_id, flow_name, revision, released, seed, input, variables, grants, parent, call, fallback, heritage }
    }

    pub fn pin(&self) -> Pin {
        Pin { entry: self.flow_name.clone(), revision: self.revision }
    }

    /// The cause of whatever this run sets off.
    pub fn next_hop(&self) -> Cause {
        match &self.heritage.cause {
            Some(Cause { root, hops }) => Cause { root: root.clone(), hops: hops + 1 },
            None => Cause { root: self.parent.as_ref().map_or(&self.run_id, |parent| &parent.root).clone(), hops: 1 },
        }
    }
}

impl Heritage {
    pub fn inline_workflow(&self, name: &EntryId) -> Option<&Arc<Graph>> {
        self.inline.iter().find(|graph| key_of(graph.name.trim()) == name.key())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Parent {
    pub run_id: RunId,
    /// What this run's ending settles.
    pub effect: EffectId,
    /// The run at the top, and how many levels below it this one is.
    pub root: RunId,
    pub depth: u32,
}

/// Counts a run's visits to steps and sub-steps, from 1. A retry is a further attempt of the same visit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct VisitId(pub u32);

/// A step of the graph: by index for the machine, and by name for whoever reads the journal without the graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cursor {
    pub stage: usize,
    pub index: usize,
    pub stage_name: String,
    pub step_name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub part: Part,
}

/// What goes before and after a step in a stage is visited on its own, so that retrying it repeats nothing else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Enters the stage that the step is the entry of. All that the stage before had is dropped.
    Initialize,
    #[default]
    Main,
    /// Stores the step's output in the State.
    Save,
}

/// Sub-steps to run. Their parent goes on once they are done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Batch {
    pub sub_steps: Vec<SubStepPlan>,
    pub concurrency: u64,
    /// The first to succeed ends the others.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_race: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SubStepPlan {
    pub name: String,
    /// Which of its parent's [`crate::graph::Action::sub_actions`] it does.
    #[serde(skip_serializing_if = "is_default")]
    pub slot: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub input: SubStepInput,
    /// Absent means its parent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Variables that only it and its own sub-steps see.
    #[serde(skip_serializing_if = "is_default")]
    pub locals: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubStepInput {
    /// Its parent's.
    #[default]
    Same,
    /// The output of the sub-step before it.
    Previous,
    Text(Text),
}

/// How an effect is being carried out. It is decided once, and holds across a wait or a crash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Dispatch {
    /// By this revision of a script, which touches nothing outside the process.
    Script(Pin),
    /// By a script that runs slice by slice, with its host calls in this journal.
    Frame(Box<Callee>),
    /// By the run's own package, for a host call that writes the State.
    Package,
    /// By a run that is created in the same commit as this event.
    Child(RunId),
    /// By something that the world can see. It is on disk before it leaves.
    Outside { repeatable: bool },
}

impl Dispatch {
    pub fn script(&self) -> Option<&Pin> {
        match self {
            Self::Script(pin) => Some(pin),
            Self::Frame(callee) => Some(&callee.pin),
            Self::Package | Self::Child(_) | Self::Outside { .. } => None,
        }
    }

    pub fn leaves_the_run(&self) -> bool {
        matches!(self, Self::Child(_) | Self::Outside { .. })
    }
}

/// How the run that serves an effect stands, the runs below it included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ChildReport {
    pub waits: Vec<OpenWait>,
    /// Nothing will happen in it until it is told something, or for some time.
    pub is_idle: bool,
    /// At some point one of its effects may have happened unseen, so running it again might double that.
    pub had_unknown_effect: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldSignal {
    pub step: String,
    pub name: String,
    pub reply: Reply,
    pub until: Timestamp,
}

/// What one attempt of a step came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Outcome {
    /// Absent when the step passed its input on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch_key: Option<String>,
    /// Where the run goes next, whatever the step's routes say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_step_id: Option<String>,
    /// A variable that takes the output, besides the one named after the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assigned_variable: Option<String>,
    /// The output fills the cache key that the step claimed, until then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached_until: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: BTreeMap<String, String>,
}

/// What reaches a run from outside, through its stored inbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    Cancel {
        reason: String,
    },
    /// A person's answer, or the ending of a child run.
    Settle {
        effect: EffectId,
        result: Result<Value, Error>,
    },
    /// A signal for a step that may not be waiting yet.
    Signal {
        step: String,
        name: String,
        reply: Reply,
    },
    Report {
        effect: EffectId,
        report: ChildReport,
    },
}
