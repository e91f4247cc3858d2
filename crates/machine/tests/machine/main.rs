//! YAML in, an ending out. The world is a function, and time jumps to each timer.

#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod composites;
mod connectors;
mod data;
mod expressions;
mod models;
mod resuming;
mod routing;
mod staged;
mod waits;

use serde_json::{Value, json};
use toolwright_machine::{Effect, Input, Machine, RunState};
use toolwright_model::conversation::ChatMessage;
use toolwright_model::effect::EffectRequest;
use toolwright_model::graph::Graph;
use toolwright_model::journal::{Event, Record, RunStart};
use toolwright_model::{ContentHash, Error, ErrorCode, Limits, Result, Timestamp};

pub fn run(yaml: &str, input: &str) -> Result<String> {
    Run::new(yaml, input).finish()
}

/// As [`run`], for a workflow that is given by its steps alone.
pub fn run_steps(steps: &str, input: &str) -> Result<String> {
    Run::of_steps(steps, input).finish()
}

/// Nothing means that the effect stays outstanding.
type World = fn(&EffectRequest, &[ChatMessage]) -> Option<Result<Value>>;

pub struct Run {
    pub graph: Graph,
    pub limits: Limits,
    pub world: World,
    pub state: RunState,
    pub journal: Vec<Record>,
    pub now: Timestamp,
    /// What the world has answered, each under its lasting name.
    pub performed: Vec<(String, EffectRequest)>,
}

impl Run {
    pub fn new(yaml: &str, input: &str) -> Self {
        let compiled = toolwright_compile::definition(yaml, &Limits::default());
        let graph = compiled.output.unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics));
        let start: RunStart = serde_json::from_value(json!({
            "runId": "RUN-1", "flowName": "test", "revision": 1, "released": true, "seed": ContentHash::of(""), "input": input,
        }))
        .expect("a start");
        let now = Timestamp::default();
        let journal = vec![Record { at: now, event: Event::RunStarted(Box::new(start.clone())) }];
        Self {
            graph,
            limits: Limits::default(),
            world: obliging,
            state: RunState::started(start, now),
            journal,
            now,
            performed: Vec::new(),
        }
    }

    pub fn of_steps(steps: &str, input: &str) -> Self {
        Self::new(&format!("name: test\nroles: [{{ id: a }}, {{ id: b }}]\nsteps:\n{steps}"), input)
    }

    pub fn in_world(self, world: World) -> Self {
        Self { world, ..self }
    }

    /// Whether the input led to an event.
    pub fn feed(&mut self, input: Input) -> bool {
        let vars = [("region".to_owned(), json!("eu"))].into_iter().collect();
        let event =
            Machine { graph: &self.graph, limits: &self.limits, vars: &vars }.decide(&self.state, input, self.now);
        let record = event.map(|event| Record { at: self.now, event });
        record.inspect(|record| self.state.fold(record)).map(|record| self.journal.push(record)).is_some()
    }

    /// Makes every move that needs neither the world nor time.
    pub fn proceed(&mut self) -> &mut Self {
        while self.feed(Input::Proceed) {}
        self
    }

    pub fn outstanding(&self) -> Vec<Effect> {
        self.state.outstanding_effects().cloned().collect()
    }

    pub fn finish(&mut self) -> Result<String> {
        self.finish_choosing(|_| 0)
    }

    /// `choose` picks which of so many answers the world gives next.
    pub fn finish_choosing(&mut self, mut choose: impl FnMut(usize) -> usize) -> Result<String> {
        while self.proceed().state.ending.is_none() {
            let mut answers: Vec<_> =
                self.outstanding().into_iter().filter_map(|effect| Some((self.answer(&effect)?, effect))).collect();
            if answers.is_empty() {
                self.now = self.state.next_timer().expect("the run waits for nothing");
                continue;
            }
            let (result, effect) = answers.swap_remove(choose(answers.len()));
            self.performed.push((self.state.lasting_name(&effect), effect.request));
            assert!(self.feed(Input::Settled(effect.id, result)));
        }
        self.state.ending.clone().expect("an ending").map(|output| output.to_string())
    }

    pub fn path(&self) -> String {
        Vec::from(self.state.path.clone()).join(" ")
    }

    fn answer(&self, effect: &Effect) -> Option<Result<Value>> {
        let machine = Machine { graph: &self.graph, limits: &self.limits, vars: &serde_json::Map::new() };
        (self.world)(
            &effect.request,
            &machine.prompt(&self.state, effect.id).map(|prompt| prompt.messages).unwrap_or_default(),
        )
    }
}

/// Echoes whatever it is sent, and fails whatever mentions `boom`. A tool named `slow` never answers.
pub fn obliging(request: &EffectRequest, messages: &[ChatMessage]) -> Option<Result<Value>> {
    if json!(request).to_string().contains("boom") {
        let code = if matches!(request, EffectRequest::Connector(_)) {
            ErrorCode::ConnectorFailed
        } else {
            ErrorCode::ToolExecutionFailed
        };
        return Some(Err(Error::new(code, "it went boom")));
    }
    Some(Ok(match (request, messages.last()) {
        (EffectRequest::Tool { name, .. }, _) if name == "slow" => return None,
        (EffectRequest::Tool { input, .. }, _) => input.clone(),
        (EffectRequest::Ai { prompt: Some(prompt), .. }, _) if &**prompt == "use a tool" => {
            json!({"toolCalls": [{"id": "1", "name": "echo", "tool": "echo", "arguments": {"n": 1}}]})
        }
        (EffectRequest::Ai { .. }, Some(ChatMessage::ToolResult { content, .. })) => {
            json!({"text": format!("it said {content}")})
        }
        (EffectRequest::Ai { role, prompt }, _) => {
            json!({"text": format!("{role}({})", prompt.as_deref().unwrap_or_default())})
        }
        (EffectRequest::Connector(call), _) => json!({"output": call.payload}),
        (EffectRequest::Publish(_), _) => json!({}),
        (EffectRequest::Workflow { name, input, .. }, _) => json!(format!("{name}({input})")),
        (EffectRequest::Answer(_), _) => json!({"approved": true, "text": "yes", "isWithheld": true, "by": "a test"}),
        _ => return None,
    }))
}

#[track_caller]
pub fn failure(ending: Result<String>) -> String {
    let error = ending.expect_err("a failure");
    format!("{}: {error}", error.code)
}
