//! The helpers that every test goes through.

use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_model::bundle::{Program, SourceFiles};
use toolwright_model::contract::ToolContract;
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::{ContentHash, Error, Limits, Location, Scope, Timestamp};
use toolwright_sandbox::{Call, Completion, Linked, Mode, Sandbox, SandboxOptions};

pub(crate) const WORKER: &str = env!("CARGO_BIN_EXE_toolwright-sandbox-worker");

/// 2026-01-01T00:00:00Z.
pub(crate) const NOW: i64 = 1_767_225_600_000;

/// A sandbox, and everything about a call but its program and its input.
#[derive(Clone)]
pub(crate) struct Fixture {
    pub sandbox: Sandbox,
    pub scope: Scope,
    pub mode: Mode,
    pub seed: &'static str,
}

impl Fixture {
    /// One worker, so that a test knows which contexts its calls can meet.
    pub(crate) fn new() -> Self {
        Self::with_limits(Limits::default())
    }

    pub(crate) fn with_limits(limits: Limits) -> Self {
        Self::with_options(SandboxOptions { executable: WORKER.into(), limits, max_workers: 1, is_lockstep: false })
    }

    pub(crate) fn with_options(options: SandboxOptions) -> Self {
        Self { sandbox: Sandbox::new(options), scope: Scope::default(), mode: Mode::Live, seed: "one" }
    }

    pub(crate) fn rehearsing(&self) -> Self {
        Self { mode: Mode::Rehearsal, ..self.clone() }
    }

    /// Links `index.ts`. A line `//- name` in `source` starts another file.
    pub(crate) async fn link(&self, source: &str) -> Diagnosed<Linked> {
        self.sandbox.link(&self.scope, "index.ts", &files(source)).await.expect("there is a worker")
    }

    pub(crate) async fn linked(&self, source: &str) -> Linked {
        let Diagnosed { output, diagnostics } = self.link(source).await;
        assert_eq!(diagnostics, []);
        output.expect("there is no error")
    }

    pub(crate) async fn contract(&self, source: &str) -> ToolContract {
        self.linked(source).await.summary.contracts()[0].clone()
    }

    pub(crate) async fn program(&self, source: &str) -> Arc<Program> {
        Arc::new(self.linked(source).await.program)
    }

    pub(crate) async fn call(&self, program: &Arc<Program>, input: Value) -> Completion {
        let vars = json!({ "REGION": "eu", "RATES": { "gold": 0.15 } });
        let call = Call {
            scope: &self.scope,
            program,
            input: &input,
            now: Timestamp::from_millis(NOW),
            seed: &ContentHash::of(self.seed),
            idempotency_key: "key-1",
            vars: vars.as_object().expect("it is an object"),
            mode: self.mode,
        };
        self.sandbox.call(call).await
    }

    pub(crate) async fn output(&self, program: &Arc<Program>, input: Value) -> Value {
        self.call(program, input).await.result.expect("the call succeeds")
    }

    /// Runs `body` as the `execute` of a [`tool`].
    pub(crate) async fn run(&self, body: &str) -> Completion {
        self.call(&self.program(&tool("", body)).await, json!({})).await
    }

    pub(crate) async fn returns(&self, body: &str) -> Value {
        self.run(body).await.result.expect("the call succeeds")
    }

    pub(crate) async fn fails(&self, body: &str) -> Error {
        self.run(body).await.result.expect_err("the call fails")
    }
}

/// A hidden tool that takes anything. `prologue` is on line 3, the definition on line 4, and `body` from line 6.
pub(crate) fn tool(prologue: &str, body: &str) -> String {
    let sleep = "const sleep = (ms: number) => new Promise((wake) => setTimeout(wake, ms));";
    format!(
        "import {{ defineTool, ToolError }} from 'toolwright'; import * as z from 'zod';\n{sleep}\n{prologue}\n\
         export default defineTool({{ inputSchema: z.any(),\nasync execute(input, access) {{\n{body}\n}} }});"
    )
}

/// A tool with these fields, which start on line 3.
pub(crate) fn tool_with(fields: &str) -> String {
    format!(
        "import {{ defineTool }} from 'toolwright'; import {{ z }} from 'zod';\n\
         export default defineTool({{\n{fields}\n}});"
    )
}

pub(crate) fn files(source: &str) -> SourceFiles {
    let named = format!("index.ts\n{source}");
    let files = named.split("\n//- ").filter_map(|file| file.split_once('\n'));
    files.map(|(name, text)| (name.into(), text.into())).collect()
}

/// An error on a line or a few, for a snapshot.
pub(crate) fn show(error: &Error) -> String {
    let hint = error.hint.iter().map(|hint| format!("\n  hint: {hint}"));
    let frames = error.report.stack.iter().map(|frame| {
        let function = frame.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        format!("\n  at {}:{}:{}{function}", frame.file, frame.line, frame.column)
    });
    format!("{}: {}{}", error.code, error.message, hint.chain(frames).collect::<String>())
}

/// Each body, and the error that running it gives.
pub(crate) async fn errors_of(fixture: &Fixture, bodies: &[&str]) -> String {
    let mut report = String::new();
    for body in bodies {
        report += &format!("{body}\n=> {}\n\n", show(&fixture.fails(body).await));
    }
    report
}

/// Each source, and the diagnostics that refuse it, each under the text that it points at.
pub(crate) async fn diagnostics_of(fixture: &Fixture, sources: &[impl AsRef<str>]) -> String {
    let mut report = String::new();
    for source in sources.iter().map(AsRef::as_ref) {
        let Diagnosed { output, diagnostics } = fixture.link(source).await;
        assert!(output.is_none(), "this links:\n{source}");
        for diagnostic in diagnostics {
            let Location { file, line, column } = &diagnostic.location;
            let text = files(source)[file].lines().nth(*line as usize - 1).unwrap_or_default().to_owned();
            report += &format!("{text}\n{:>width$} {diagnostic}\n", "^", width = *column as usize);
        }
        report += "\n";
    }
    report
}
