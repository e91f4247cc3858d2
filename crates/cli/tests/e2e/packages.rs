//! Staged packages, as they are on disk.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::harness::{Workspace, each, saying};

const STAGE: &str = "stage:
  name: draft
  state: { schema: '@schemas/state', initialize: '@initializers/state' }
  entry: judge
  steps:
    judge:
      type: agent
      agent: '@agents/judge'
      llm: review
      outputSchema: '@schemas/state'
      skills: ['@skills/style']
      on: { done: { target: save } }
    save: { type: code, code: '@codes/test/build', on: { done: { end: true } } }
";

/// Writes the package `review`.
fn package(workspace: &Workspace, folder: &str) {
    let stages = "{ draft: { stage: '@stages/draft', on: { done: { end: true } } } }";
    for (file, text) in [
        ("workflow.yaml", &*format!("workflow: {{ name: review, entry: draft, stages: {stages} }}")),
        ("stages/draft.yaml", STAGE),
        ("schemas/state.ts", "import * as z from 'zod';\nexport default z.object({ outcome: z.string() });"),
        ("initializers/state.ts", "export default () => ({ outcome: 'none' });"),
        ("codes/test/build.ts", "export default () => ({ outcome: 'done' });"),
        ("agents/judge.md", "---\nname: judge\ndescription: Judges.\n---\nBe stern.\n"),
        ("skills/style/SKILL.md", "---\nname: style\ndescription: Our style.\n---\nShort words.\n"),
    ] {
        workspace.write(format!("{folder}/{file}"), text);
    }
}

fn pushed_sources(workspace: &Workspace, path: &str) -> Value {
    workspace.json(&format!("push {path}"), 0);
    workspace.json(r#"api workflow_source {"flowName":"review"}"#, 0)["sourceFiles"].take()
}

fn findings(workspace: &Workspace, line: &str) -> Vec<String> {
    let text = |found: &Value, key: &str| found[key].as_str().unwrap().to_owned();
    let describe = |found: &Value| {
        format!("{}:{} {} {}", text(found, "file"), found["line"], text(found, "code"), text(found, "message"))
    };
    workspace.json(line, 2)["diagnostics"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn only_sources_are_sent_and_count_against_the_limits() {
    let workspace = Workspace::new();
    package(&workspace, ".");
    workspace.write("toolwright.toml", "[limits]\nsource_files = 12");
    workspace.write("connectors.json", "[]");
    let others = "node_modules/zod/index.js dist/a.js test/a.ts .git/a.json build.ts tsconfig.build.json codes/a.spec.ts \
        codes/a.intg.ts package-lock.json pnpm-lock.yaml README.md agents/README.md .env src/.env.local \
        skills/style/.DS_Store skills/style/node_modules/a.js skills/unused/.env";
    others.split(' ').for_each(|file| workspace.write(file, [0xff]));
    workspace.write("skills/style/test/logo.png", [0xff]);
    workspace.write("skills/style/.key.base64", "hi");
    workspace.write("src/rates.json", "{}");
    let sources = pushed_sources(&workspace, ".");
    let names = "agents/judge.md codes/test/build.ts initializers/state.ts schemas/state.ts skills/style/.key.base64.base64 \
        skills/style/SKILL.md skills/style/test/logo.png.base64 src/rates.json stages/draft.yaml workflow.yaml";
    assert_eq!(Vec::from_iter(sources.as_object().unwrap().keys()), Vec::from_iter(names.split(' ')));
    assert_eq!(sources["skills/style/test/logo.png.base64"], "/w==");
    // The data folder is there by now.
    assert_eq!(pushed_sources(&workspace, "."), sources);
    for _ in 0..2 {
        assert_eq!(workspace.json("push . --data state", 0)["entries"][0]["revision"], 1);
        workspace.write("state/server.json", "{}");
    }
}

#[test]
fn a_package_is_named_by_its_folder_or_a_part_and_its_id_is_its_name() {
    let workspace = Workspace::new();
    package(&workspace, "workflows/第一.v1");
    for part in ["", "/workflow.yaml", "/stages", "/codes/test/build.ts"] {
        assert_eq!(
            each(&workspace.json(&format!("push workflows/第一.v1{part}"), 0)["entries"], "id"),
            json!(["review"])
        );
    }
    package(&workspace, "workflows/第二");
    let duplicate = "workflows/第二:1 WORKFLOW_CONFLICT the id `review` is already that of workflows/第一.v1";
    assert_eq!(findings(&workspace, "check"), [duplicate]);
}

#[test]
fn a_package_in_no_workspace_is_its_own() {
    let workspace = Workspace::new();
    std::fs::remove_file(workspace.path("toolwright.toml")).unwrap();
    package(&workspace, "review");
    workspace.write("review/scripts/Release.ts", "console.log(1);");
    let mut push = workspace.command("push .");
    assert!(push.current_dir(workspace.path("review")).output().unwrap().status.success());
    assert!(workspace.path("review/.toolwright").is_dir());
    assert_eq!(workspace.cli("check review").stdout, "Checked 1 entry: 0 errors, 0 warnings\n");
}

#[test]
fn secrets_and_links_are_refused_at_the_reference_and_never_read() {
    let workspace = Workspace::new();
    package(&workspace, "p");
    for file in ["outside/build.ts", "p/.env", "p/skills/style/deep/.env.local"] {
        workspace.write(file, "KEY=hunter2");
    }
    std::fs::remove_file(workspace.path("p/agents/judge.md")).unwrap();
    std::fs::remove_dir_all(workspace.path("p/codes/test")).unwrap();
    for (link, target) in [
        ("agents/judge.md", "../.env"),
        ("codes/test", "../../outside"),
        ("skills/style/broken", "nowhere"),
        ("skills/style/same", "SKILL.md"),
    ] {
        symlink(target, workspace.path("p").join(link)).unwrap();
    }
    workspace.write("p/stages/draft.yaml", STAGE.replace("target: save", "target: safe"));
    let leaves = "is a symbolic link that does not lead to one of the package's sources";
    let expected = [
        &format!("8 INVALID_REFERENCE `agents/judge.md` {leaves}"),
        "11 INVALID_REFERENCE this Skill has the symbolic link `skills/style/broken`",
        "11 INVALID_REFERENCE this Skill has the private environment file `skills/style/deep/.env.local`",
        "11 INVALID_REFERENCE this Skill has the symbolic link `skills/style/same`",
        "12 INVALID_WORKFLOW there is no step `safe`",
        &format!("13 INVALID_REFERENCE `codes/test` {leaves}"),
    ];
    assert_eq!(findings(&workspace, "check p"), expected.map(|found| format!("p/stages/draft.yaml:{found}")));
    for line in ["check p", "push p", "test p", "run p"] {
        let ran = workspace.cli(line);
        assert!(ran.status == 2 && ran.stderr.contains("skills: ['@skills/style']"), "{ran:#?}");
        assert!(!ran.stderr.contains("hunter2"));
    }
    symlink("../outside/build.ts", workspace.path("p/cases.yaml")).unwrap();
    assert_eq!(findings(&workspace, "check p"), [format!("p:1 INVALID_REFERENCE `cases.yaml` {leaves}")]);
}

#[test]
fn a_link_is_followed_only_inside_the_package() {
    let workspace = Workspace::new();
    package(&workspace, "p");
    workspace.write("outside/a.ts", "");
    std::fs::rename(workspace.path("p/agents"), workspace.path("p/prompts")).unwrap();
    for (link, target) in
        [("agents", "prompts"), ("lib", "../outside"), ("b.ts", "../outside/a.ts"), ("codes/up", "..")]
    {
        symlink(target, workspace.path("p").join(link)).unwrap();
    }
    let sources = pushed_sources(&workspace, "p");
    assert!(sources["agents/judge.md"].is_string() && sources.as_object().unwrap().len() == 7, "{sources}");
}

#[test]
fn a_lone_package_brings_the_workflows_that_it_calls() {
    let workspace = Workspace::new();
    package(&workspace, "workflows/p");
    let call = "    call: { type: workflow_call, parameters: { workflow: say }, on: { success: { target: save } } }";
    workspace.write("workflows/p/stages/draft.yaml", format!("\u{feff}{STAGE}{call}").replace('\n', "\r\n"));
    workspace.write("workflows/say.yaml", saying("hi"));
    workspace.write("workflows/other.yaml", "name: other");
    assert_eq!(workspace.cli("check workflows/p").stdout, "Checked 2 entries: 0 errors, 0 warnings\n");
}
