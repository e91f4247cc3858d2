//! A run with a person at a terminal, which `script` provides.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::harness::{Upstream, Workspace, tool, until};

const NAME: &str = "- { id: name, type: human_input, parameters: { prompt: 'Your name?' } }\n";
const GATE: &str = "- { id: gate, type: human_approval, parameters: { prompt: 'Ship it?', on_reject: go } }\n";
const PAID: &str = "- { id: paid, type: wait_signal, parameters: { signal_name: paid } }\n";
const CTRL_C: &str = "\x03";

pub(crate) struct Terminal {
    process: Child,
    screen: Arc<Mutex<Vec<u8>>>,
    /// How much of the screen has been read.
    read: usize,
}

impl Terminal {
    pub(crate) fn open(workspace: &Workspace, line: &str) -> Self {
        let line = format!("exec '{}' {line}", env!("CARGO_BIN_EXE_toolwright"));
        let mut command = Command::new("script");
        if cfg!(target_os = "linux") {
            command.args(["-qec", &line, "/dev/null"]);
        } else {
            command.args(["-q", "/dev/null", "/bin/sh", "-c", &line]);
        }
        command
            .current_dir(workspace.path("."))
            .env("NO_COLOR", "1")
            .envs(workspace.variables())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let (screen, mut output) = (Arc::<Mutex<Vec<u8>>>::default(), process.stdout.take().unwrap());
        let written = Arc::clone(&screen);
        std::thread::spawn(move || {
            let mut buffer = [0; 4_096];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                written.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self { process, screen, read: 0 }
    }

    fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).replace('\r', "")
    }

    #[track_caller]
    pub(crate) fn shows(&mut self, text: &str) -> &mut Self {
        self.read += until(text, || self.screen()[self.read..].find(text)) + text.len();
        self
    }

    pub(crate) fn types(&mut self, keys: &str) -> &mut Self {
        self.process.stdin.as_ref().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub(crate) fn exits(&mut self, status: i32) {
        assert_eq!(until("the exit", || self.process.try_wait().unwrap()).code(), Some(status), "{}", self.screen());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
        println!("{}", self.screen());
    }
}

fn latest(workspace: &Workspace) -> (String, Value) {
    let run = workspace.json("runs list", 0)["runs"][0].take();
    (run["runId"].as_str().unwrap().into(), run)
}

#[test]
fn questions_and_confirmations_are_asked_until_they_are_answered() {
    let workspace = Workspace::new();
    workspace.workflow("w", &format!("{NAME}{GATE}"));
    let mut terminal = Terminal::open(&workspace, "run");
    terminal.shows("Your name?").shows("Answer >").types(" \n").shows("Answer >").types("Zoë\n");
    terminal.shows("│ Zoë").shows("Ship it?").shows("Approve?").types("\n").shows("Approve?").types("n too soon\n");
    terminal.shows("[User feedback]\ntoo soon").exits(0);
}

#[test]
fn a_secret_reaches_its_connector_and_never_the_screen() {
    let (workspace, shop) = (Workspace::new(), Upstream::new(|_| (200, "welcome".into())));
    workspace.connect(&shop);
    let send =
        "{ id: send, type: secure_connector_call, parameters: { connector: shop, stdin_template: '[[secure:pin]]' } }";
    workspace.workflow(
        "w",
        &format!("- {{ id: ask, type: secure_input, parameters: {{ variable: pin }} }}\n- {send}\n{NAME}"),
    );
    let mut terminal = Terminal::open(&workspace, "run");
    terminal
        .shows("(not shown)")
        .types("hunter2\n")
        .shows("Answer >")
        .types("Ada\n")
        .shows("Ada\n")
        .shows("Ada\n")
        .exits(0);
    assert_eq!(shop.seen()[0].body, "hunter2");
    assert!(!terminal.screen().contains("hunter2"));
}

#[test]
fn several_waits_are_asked_in_turn() {
    let workspace = Workspace::new();
    workspace.workflow(
        "top",
        "- { id: each, type: foreach, parameters: { sub_step_type: workflow_call, sub_param_workflow: ask } }",
    );
    workspace.workflow("ask", NAME);
    let mut terminal = Terminal::open(&workspace, "run workflows/top.yaml --input 'a --- b'");
    terminal.shows("Answer >").types("x\n").shows("Answer >").types("x\n").shows("x\n---\nx").exits(0);
}

#[test]
fn it_moves_on_when_somebody_else_answers_or_the_time_runs_out() {
    let workspace = Workspace::new();
    let hurry = "- { id: hurry, type: human_input, parameters: { timeout: 1, on_timeout: skip } }\n";
    workspace.workflow("w", &format!("{NAME}{hurry}{PAID}{GATE}"));
    let mut terminal = Terminal::open(&workspace, "run");
    terminal.shows("Answer >").types("half typed");
    let (run, _) = latest(&workspace);
    workspace.json(&format!("runs answer {run} Ada"), 3);
    terminal.shows("Moving on").shows(&format!("toolwright runs signal {run} paid"));
    workspace.json(&format!("runs signal {run} paid 42"), 3);
    terminal.shows("Approve?").types("y\n").shows("\n42\n").exits(0);
}

#[test]
fn an_interrupt_leaves_a_waiting_run_and_cancels_a_working_one() {
    let workspace = Workspace::new();
    workspace.workflow("w", &format!("{NAME}- {{ id: nap, type: delay, parameters: {{ duration_ms: 300000 }} }}"));
    let mut terminal = Terminal::open(&workspace, "run");
    terminal.shows("Answer >").types(CTRL_C).shows("toolwright runs answer RUN-").exits(3);
    let mut terminal = Terminal::open(&workspace, &format!("runs answer {}", latest(&workspace).0));
    terminal.shows("Answer >").types("Ada\n").shows("Running nap").types(CTRL_C).exits(1);
    assert_eq!(latest(&workspace).1["lastError"]["code"], "RUN_STOPPED");
}

#[test]
fn progress_goes_on_across_a_takeover() {
    let workspace = Workspace::new();
    workspace.workflow("w", &format!("- {{ id: first, type: checkpoint }}\n{NAME}- {{ id: last, type: checkpoint }}"));
    let (mut server, _) = workspace.serve();
    let mut terminal = Terminal::open(&workspace, "run");
    terminal.shows("Finished first").shows("Answer >");
    server.terminate();
    terminal.types("Ada\n").shows("Finished last").shows("Ada").exits(0);
    assert_eq!(terminal.screen().matches("Finished first").count(), 1);
}

#[test]
fn a_models_text_is_shown_only_at_a_terminal() {
    let workspace = Workspace::new();
    let _model = workspace.model(&[json!(["roll", {"n": 6}]), json!("A \u{1b}[31m six.")]);
    workspace.write("scripts/roll.ts", tool("roll", "n", ""));
    workspace.workflow("w", "- { id: ask }\n- { id: end, type: assign, parameters: { value: Over } }");
    Terminal::open(&workspace, "run --input go").shows(r#"Calling roll {"n":6}"#).shows(r"A \u{1b}[31m six.").exits(0);
    let piped = workspace.cli("run --input go");
    assert!(
        piped.stdout == "Over\n" && piped.stderr.contains("Finished ask") && !piped.stderr.contains("six"),
        "{piped:?}"
    );
}

#[test]
fn an_operator_sees_the_reasons_before_promoting() {
    let workspace = Workspace::new();
    workspace.write("scripts/wipe.ts", tool("wipe", "1", "destructive: true, examples: [{ input: {}, output: 1 }]"));
    workspace.json("push", 0);
    Terminal::open(&workspace, "promote wipe").shows("SENSITIVE_CHANGE").shows("Approve it?").types("n\n").exits(3);
    Terminal::open(&workspace, "promote wipe").shows("Approve it?").types("y\n").shows("Promoted").exits(0);
    assert_eq!(workspace.json("approvals list", 0)["approvals"], json!([]));
}

#[test]
fn a_call_is_approved_where_it_is_made() {
    let workspace = Workspace::new();
    workspace.write("scripts/wipe.ts", tool("wipe", "`wiped ${n}`", "destructive: true"));
    workspace.json("push --promote", 0);
    let mut terminal = Terminal::open(&workspace, r#"tool call wipe '{"n": 7}'"#);
    terminal.shows(r#""n": 7"#).shows("Approve?").types("y\n").shows("wiped 7").exits(0);
}
