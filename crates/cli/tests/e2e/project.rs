//! `--project`, and the questions that a package's Code asks.

use serde_json::{Value, json};

use crate::harness::Workspace;
use crate::terminal::Terminal;

const ORDER: &str = r#"[
    await interaction.askQuestions([
        { id: 'size', question: 'Size?\x1b[2J', isSkippable: false, options: [{ id: 's', label: 'Small' }, { id: 'l', label: 'Large' }] },
        { id: 'note', question: 'A note?', isSkippable: true },
    ]),
    await interaction.confirm('Ship it?'),
]"#;

/// Its package has one step, which writes the value of `expression` to `app/result.json`.
fn computing(expression: &str) -> Workspace {
    let (workspace, end) = (Workspace::new(), "on: { done: { end: true } }");
    let state = "state: { schema: '@schemas/state', initialize: '@initializers/state' }";
    let code = format!(
        "export default async (_input, {{ interaction, project }}) => {{
            await project.write('result.json', JSON.stringify({expression}));
            return {{ outcome: 'done' }};
        }};"
    );
    for (file, text) in [
        (
            "workflow.yaml",
            format!("workflow: {{ name: w, entry: s, stages: {{ s: {{ stage: '@stages/s', {end} }} }} }}"),
        ),
        (
            "stages/s.yaml",
            format!(
                "stage: {{ name: s, {state}, entry: go, steps: {{ go: {{ type: code, code: '@codes/go', {end} }} }} }}"
            ),
        ),
        ("schemas/state.ts", "import * as z from 'zod';\nexport default z.object({});".into()),
        ("initializers/state.ts", "export default () => ({});".into()),
        ("codes/go.ts", code),
    ] {
        workspace.write(format!("workflows/w/{file}"), text);
    }
    workspace.write("app/menu.txt", "abc");
    workspace
}

fn result(workspace: &Workspace) -> Value {
    serde_json::from_slice(&std::fs::read(workspace.path("app/result.json")).unwrap()).unwrap()
}

fn large_and(verdict: Value) -> Value {
    json!([[{"questionId": "size", "isSkipped": false, "answer": "Large"}, {"questionId": "note", "isSkipped": true}], verdict])
}

fn start(workspace: &Workspace) -> String {
    workspace.json("run --project app", 3)["run"]["runId"].as_str().unwrap().into()
}

#[test]
fn code_reaches_the_project_but_not_our_data_or_our_secrets() {
    let workspace = computing(
        "[await project.read('menu.txt'), Object.keys(await project.snapshot()),
          await project.read('data/server.json').catch((error) => error.message),
          await project.run({ command: '/bin/sh', args: ['-c', 'echo $TOOLWRIGHT_ANY$OTHER'] })]",
    );
    let mut command = workspace.command("run --project app --data app/data");
    let ran = command.envs([("TOOLWRIGHT_ANY", "ours"), ("OTHER", "theirs")]).output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    let echoed = json!({
        "command": {"command": "/bin/sh", "args": ["-c", "echo $TOOLWRIGHT_ANY$OTHER"]},
        "exitCode": 0, "stdout": "theirs\n", "stderr": "", "timedOut": false, "truncated": false,
    });
    let refusal = "`data` is excluded from the project, as Toolwright's own";
    assert_eq!(result(&workspace), json!(["abc", ["menu.txt"], refusal, echoed]));
}

#[test]
fn later_commands_answer_by_id_and_find_the_project_by_themselves() {
    let workspace = computing(ORDER);
    let answer = format!("runs answer {}", start(&workspace));
    let refused = workspace.cli(&format!("{answer} Large"));
    assert!(refused.status == 2 && refused.stderr.contains("--answer size TEXT --answer note TEXT"), "{refused:?}");
    for invalid in ["--answer size 2", "--skip size --skip note", "--answer size 2 --skip note --answer other x"] {
        assert_eq!(workspace.json(&format!("{answer} {invalid}"), 1)["error"]["code"], "INVALID_REQUEST");
    }
    workspace.json(&format!("{answer} --answer size 2 --skip note"), 3);
    assert_eq!(workspace.json(&format!("{answer} --approve --edit x"), 1)["error"]["code"], "INVALID_REQUEST");
    workspace.json(&format!("{answer} --reject --feedback="), 0);
    assert_eq!(result(&workspace), large_and(json!({"isConfirmed": false, "feedback": ""})));
}

#[test]
fn a_terminal_asks_each_question_in_turn() {
    let workspace = computing(ORDER);
    let mut terminal = Terminal::open(&workspace, "run --project app");
    terminal.shows(r"Size?\u{1b}[2J").shows("2. Large").shows("> ").types("\n").shows("> ").types("2\n");
    terminal.shows("A note?").shows("skip) > ").types("\n").shows("Ship it?").shows("Approve?").types("y\n").exits(0);
    assert_eq!(result(&workspace), large_and(json!({"isConfirmed": true})));
}

#[test]
fn a_resume_gives_a_confirmation_but_not_several_answers() {
    let workspace = computing(ORDER);
    let run = start(&workspace);
    let resume = json!({"runId": run, "stepId": "go", "approved": true, "userInput": "fine"});
    let resume = format!("api resume_run {resume} --project app");
    assert!(workspace.cli(&resume).stderr.contains("the step asks 2 questions"));
    workspace.json(&format!("runs answer {run} --answer size Large --skip note"), 3);
    workspace.json(&resume, 0);
    assert_eq!(result(&workspace), large_and(json!({"isConfirmed": true, "feedback": "fine"})));
}

#[test]
fn the_project_is_a_folder_and_the_owners_own() {
    let workspace = Workspace::new();
    workspace.write("app/file", "");
    workspace.workflow("w", "- { id: name, type: human_input }");
    let waiting = workspace.cli("run --project app");
    let hint = format!("--project {} TEXT", workspace.path("app").canonicalize().unwrap().display());
    assert!(waiting.status == 3 && waiting.stderr.contains(&hint), "{waiting:?}");
    for unusable in ["missing", "app/file", ".toolwright"] {
        assert_eq!(workspace.json(&format!("run --project {unusable}"), 2)["error"]["code"], "INVALID_REQUEST");
    }

    let _owner = workspace.mcp("mcp --project app");
    assert_eq!(workspace.json("run --project .", 2)["error"]["code"], "CONFLICT");
    workspace.json("run --project ./app/", 3);
    workspace.json("run", 3);
}
