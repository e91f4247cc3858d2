//! A script or a package of one file, and a host that answers it as a test says.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_model::bundle::Program;
use toolwright_model::call::Handler;
use toolwright_model::effect::EffectRequest;
use toolwright_model::function::{Answer, Function, HostCall, Turn};
use toolwright_model::grants::Grants;
use toolwright_model::package::{Expected, Export, Reference};
use toolwright_model::{ContentHash, Error, Location, Result, Timestamp};
use toolwright_sandbox::{Invocation, Mode, StageContext, Subject};

use crate::fixture::{Fixture, NOW, files, show, tool};

/// `codeOf` gives the code that something throws or rejects with.
const PRELUDE: &str = "import * as z from 'zod'; import { ToolError } from 'toolwright'; \
    import * as sdk from '@intloom/workflow-sdk'; import * as utils from '@intloom/utils'; const { LoomError } = utils; \
    const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms)); const done = { outcome: 'done' }; \
    const codeOf = async (work) => { try { await work(); return 'none'; } catch (error) { return error.code; } };";

/// One function, ready to run.
#[derive(Clone)]
pub(crate) struct Staged {
    pub fixture: Fixture,
    pub invocation: Invocation,
    pub answers_newest_first: bool,
}

pub(crate) struct Played {
    pub result: Result<Value>,
    /// What each slice wrote, if it did. A cleared State is `null`.
    pub writes: Vec<Option<Value>>,
    pub history: Vec<Turn>,
    pub logs: Vec<String>,
}

pub(crate) fn export(name: &str) -> Export {
    Export::new("index.ts", name)
}

pub(crate) fn stage(state: Option<&str>) -> StageContext {
    StageContext {
        schema: export("schema"),
        state: state.map(Into::into),
        run_id: "RUN-1".parse().expect("it is an id"),
        flow_name: "triage".parse().expect("it is an id"),
        stage_name: "sort".into(),
        intent: " Sort it ".into(),
    }
}

impl Fixture {
    /// `source` starts on line 2. It exports the function as `subject`, and may export the State's `schema`.
    pub(crate) async fn staged(&self, function: Function, source: &str) -> Staged {
        let schema = if source.contains("const schema") { "" } else { "export const schema = z.any();" };
        let subject = match &function {
            Function::Initializer(_) => Some(Expected::Initializer),
            Function::Code(_) => Some(Expected::Code),
            Function::Tool { .. } => Some(Expected::Tool),
            Function::Answer { .. } => Some(Expected::OutputSchema),
            Function::Save { .. } | Function::Write(_) => None,
        };
        let mention =
            |(name, expected)| Reference { export: export(name), expected, location: Location::start_of("stage.yaml") };
        let wanted =
            subject.map(|expected| ("subject", expected)).into_iter().chain([("schema", Expected::StateSchema)]);
        let references: Vec<_> = wanted.map(mention).collect();
        let files = files(&format!("{PRELUDE}\n{source}\n{schema}"));
        let linked = self.sandbox.link_package(&self.scope, &references, &files).await.expect("there is a worker");
        assert_eq!(linked.diagnostics, []);

        let state = (!matches!(function, Function::Initializer(_))).then_some(r#"{"n":0}"#);
        let mut staged = self.ready(linked.output.expect("there is no error").program, Subject::Function(function));
        staged.invocation.stage = Some(stage(state));
        staged
    }

    /// A script's handler, holding the grants that it declares. A secret's placeholder is its name in brackets.
    pub(crate) async fn script(&self, source: &str, handler: Handler, input: Value) -> Staged {
        let linked = self.linked(source).await;
        let mut staged = self.ready(linked.program.into(), Subject::Script { handler, input, approval: None });
        let grants = linked.summary.grants();
        staged.invocation.secrets = grants.secrets.iter().map(|name| (name.clone(), format!("[{name}]"))).collect();
        staged.invocation.grants = grants;
        staged
    }

    /// A [`tool`] with these `grants`, in which `codeOf` is as in a package.
    pub(crate) async fn granted(&self, grants: &str, body: &str) -> Staged {
        let code_of = &PRELUDE[PRELUDE.find("const codeOf").expect("it is defined there")..];
        let source = tool(code_of, body).replacen("inputSchema", &format!("grants: {{ {grants} }}, inputSchema"), 1);
        self.script(&source, Handler::Tool(None), json!({})).await
    }

    fn ready(&self, program: Arc<Program>, subject: Subject) -> Staged {
        let invocation = Invocation {
            scope: self.scope.clone(),
            program,
            subject,
            stage: None,
            now: Timestamp::from_millis(NOW),
            seed: ContentHash::of(self.seed),
            idempotency_key: "key-1".into(),
            vars: Arc::new([("REGION".into(), json!("eu"))].into_iter().collect()),
            has_project: true,
            mode: self.mode,
            grants: Grants::default(),
            secrets: BTreeMap::new(),
        };
        Staged { fixture: self.clone(), invocation, answers_newest_first: false }
    }

    /// `prologue` is on line 2, the definition on line 3, and `body` from line 4.
    pub(crate) async fn code(&self, prologue: &str, body: &str) -> Staged {
        let source = format!(
            "{prologue}\nexport async function subject(input, access) {{ \
             const {{ state, storage, interaction, project }} = access;\n{body}\n}}"
        );
        self.staged(Function::Code(export("subject")), &source).await
    }

    /// Code whose outcome is what `body` returns, as JSON. [`Played::seen`] reads it.
    pub(crate) async fn probe(&self, prologue: &str, body: &str) -> Staged {
        self.code(prologue, &format!("return {{ outcome: JSON.stringify(await (async () => {{ {body} }})()) }};")).await
    }

    /// A Tool that takes and gives anything, unless `fields` says otherwise. They are on line 3.
    pub(crate) async fn package_tool(&self, fields: &str, input: Value) -> Staged {
        let source = format!(
            "export const subject = sdk.defineAgentTool({{ ...{{ id: 'tool', description: 'A tool', \
             inputSchema: z.any(), outputSchema: z.any() }},\n{fields} }});"
        );
        self.staged(Function::Tool { export: export("subject"), input }, &source).await
    }
}

impl Staged {
    pub(crate) async fn play(&self) -> Played {
        self.play_against(|_| Ok(Value::Null)).await
    }

    /// Runs to the end, a second passing with each answer. Each later slice is also reached by a replay in a fresh
    /// context, from a history that has been through JSON, and must come out the same.
    pub(crate) async fn play_against(&self, mut host: impl FnMut(&Value) -> Result<Value>) -> Played {
        let sandbox = &self.fixture.sandbox;
        let mut execution = sandbox.execution(self.invocation.clone(), Vec::new());
        let (mut writes, mut history) = (Vec::new(), Vec::<Turn>::new());
        let (mut open, mut numbers) = (VecDeque::new(), 0..);
        loop {
            let slice = execution.next().await;
            if !history.is_empty() {
                let fresh = Invocation { mode: Mode::Rehearsal, ..self.invocation.clone() };
                let mut replayed = sandbox.execution(fresh, history.clone());
                assert_eq!((&replayed.next().await, replayed.logs()), (&slice, execution.logs()));
            }
            let parse = |state: Option<_>| serde_json::from_str(Option::as_deref(&state).unwrap_or("null"));
            writes.push(slice.state.map(parse).transpose().expect("a State is JSON"));
            if let Some(result) = slice.result {
                let logs = execution.logs().iter().map(|line| format!("{}: {}", line.level, line.message)).collect();
                return Played { result, writes, history, logs };
            }

            open.extend(slice.asked.calls.iter().map(request_of).zip(&mut numbers));
            open.retain(|(_, number)| !slice.asked.dropped.contains(number));
            let next = if self.answers_newest_first { open.pop_back() } else { open.pop_front() };
            let (request, call) = next.expect("a slice that blocks waits for something");
            let at = Timestamp::from_millis(NOW).plus_millis(1_000 * (history.len() as u64 + 1));
            let answer = Answer { call, result: host(&request), at };
            execution.answer(answer.clone());
            let asked = serde_json::from_str(&json!(slice.asked).to_string()).expect("it can be read back");
            history.push(Turn { asked, answer });
        }
    }
}

impl Played {
    pub(crate) fn output(&self) -> Value {
        self.result.clone().expect("the function succeeds")
    }

    pub(crate) fn failure(&self) -> &Error {
        self.result.as_ref().expect_err("the function fails")
    }

    pub(crate) fn seen(&self) -> Value {
        let outcome = self.result.as_ref().expect("the Code succeeds").as_str().expect("an outcome is text");
        serde_json::from_str(outcome).expect("a probe gives JSON")
    }

    pub(crate) fn error(&self) -> String {
        show(self.failure())
    }

    pub(crate) fn code(&self) -> String {
        self.failure().code.to_string()
    }

    pub(crate) fn requests(&self) -> Value {
        self.history.iter().flat_map(|turn| &turn.asked.calls).map(request_of).collect()
    }
}

fn request_of(call: &HostCall) -> Value {
    match &call.request {
        EffectRequest::Storage(request) | EffectRequest::Project(request) => request.clone(),
        EffectRequest::Answer(wait) => json!(wait),
        _ => json!(call),
    }
}
