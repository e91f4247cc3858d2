//! Files as people save them. Each gives the clean file's result, or an error that names the cause.

use std::os::unix::fs::symlink;

use crate::harness::Workspace;

const AGENT: &str = "workflows/changelog/agents/writer.md";
const SKILL: &str = "workflows/changelog/skills/house-style/SKILL.md";
const STAGE: &str = "workflows/changelog/stages/write.yaml";
const PACKAGE: [&str; 5] =
    [AGENT, SKILL, STAGE, "workflows/changelog/workflow.yaml", "workflows/changelog/codes/entry.ts"];

const SCRIPT: &str = "import { Order } from './order.proto';
import data from './data.json';
export default {
  id: 'q', description: 'Q.', inputSchema: Order,
  execute: ({ id }) => `${data.name} ${id}`,
};
";

const WORKFLOW: &str = "name: w
steps:
  - { id: echo, type: connector_call, parameters: { connector: echo } }
  - id: say
    type: assign
    parameters:
      value: ${vars.WHO} ${trim(input)} ${run.json.who}
";

/// With the example package, one file of each kind.
const FILES: [(&str, &str); 8] = [
    ("toolwright.toml", "[vars]\n  WHO = 'Zoë'\n"),
    (
        "connectors.json",
        "{\n  \"echo\": {\"type\": \"cli\", \"cli\": {\"command\": \"/bin/echo\", \"fixedArguments\": [\"thé\"]}}\n}\n",
    ),
    ("scripts/q/index.ts", SCRIPT),
    ("scripts/q/order.proto", "syntax = 'proto3';\nmessage Order {\n  int32 id = 1; // Its number.\n}\n"),
    ("scripts/q/data.json", "{\n  \"name\": \"café\"\n}\n"),
    ("scripts/q/cases.yaml", "- input: { id: 1 }\n  output: café 1\n"),
    ("workflows/w.yaml", WORKFLOW),
    ("input.json", "{\n  \"who\": \"René\"\n}\n"),
];

const RUN: &str = "run workflows/w.yaml --input-file input.json";

/// From a file's name and its text.
type Rewrite = fn(&str, &str) -> String;
type Save = fn(&str) -> Vec<u8>;

#[test]
fn marks_line_endings_and_blanks_change_nothing() {
    let ways: [(&str, Rewrite); 4] = [
        ("as on Windows", |_, text| format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        ("no final newline", |_, text| text.trim_end().into()),
        ("trailing blanks", |_, text| text.replace('\n', " \t\n") + "\n \n"),
        ("tabs", |file, text| if file.ends_with(".yaml") { text.replace(": ", ":\t") } else { tabbed(text) }),
    ];
    for (way, save) in ways {
        let workspace = clean();
        for file in every_file() {
            workspace.write(file, save(file, &read(&workspace, file)));
        }
        assert_works(&workspace, way);
    }
}

#[test]
fn links_odd_names_and_what_editors_leave_behind_change_nothing() {
    let workspace = clean();
    let rename = |from: &str, to: &str| std::fs::rename(workspace.path(from), workspace.path(to)).unwrap();
    rename("workflows/changelog", "workflows/my cafe\u{301} 日志");
    rename("scripts/q/cases.yaml", "scripts/q/cases.yml");
    rename("scripts/q/data.json", "scripts/q/my é.json");
    workspace.write("scripts/q/index.ts", SCRIPT.replace("data.json", "my é.json"));
    for (link, target) in [("toolwright.toml", "settings"), ("scripts", "elsewhere"), ("workflows/w.yaml", "w")] {
        rename(link, target);
        symlink(workspace.path(target), workspace.path(link)).unwrap();
    }
    for folder in ["scripts", "scripts/q", "workflows", "workflows/my cafe\u{301} 日志/agents"] {
        for name in [".DS_Store", "._a.ts", ".a.ts.swp", "a.ts~", "#a.yaml#", "a.yaml.orig", "Thumbs.db"] {
            workspace.write(format!("{folder}/{name}"), b"\xff\0");
        }
    }
    // Emacs marks a file that is being edited with a link that leads nowhere.
    for lock in ["scripts/.#a.ts", "scripts/q/.#a.ts", "workflows/.#w.yaml"] {
        symlink("me@host.1", workspace.path(lock)).unwrap();
    }
    assert_works(&workspace, "among clutter");
}

#[test]
fn a_file_that_cannot_be_used_is_named_with_the_cause() {
    let utf16: Save = |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Save = |text| text.chars().map(|character| u8::try_from(character).unwrap()).collect();
    let (tabs, empty): (Save, Save) = (|text| tabbed(text).into(), |_| Vec::new());
    let lone_cr: Save = |text| text.replace('\n', "\r").into();
    let faults = [
        ("toolwright.toml", latin1, "toolwright.toml:2:"),
        ("scripts/q/data.json", latin1, "not UTF-8"),
        ("input.json", latin1, "must be UTF-8"),
        ("toolwright.toml", lone_cr, "carriage return"),
        ("workflows/w.yaml", tabs, "never with tabs"),
        ("scripts/q/cases.yaml", tabs, "tab"),
        (STAGE, tabs, "never with tabs"),
        ("workflows/w.yaml", empty, "is empty"),
        (STAGE, empty, "is empty"),
        ("scripts/q/index.ts", empty, "no default export"),
        ("connectors.json", empty, "not JSON"),
        (AGENT, empty, "frontmatter"),
    ];
    let workspace = clean();
    for (file, save, cause) in faults.into_iter().chain(every_file().map(|file| (file, utf16, "UTF-8"))) {
        let text = read(&workspace, file);
        workspace.write(file, save(&text));
        let ran = workspace.cli(if file == "input.json" { RUN } else { "check" });
        assert!(ran.status == 2 && ran.stderr.contains(file) && ran.stderr.contains(cause), "{file}: {ran:#?}");
        workspace.write(file, text);
    }
}

#[test]
fn a_name_that_cannot_be_used_is_reported() {
    for (file, status, cause) in [
        ("scripts/discount copy.ts", 2, "not a valid script id"),
        ("scripts/größe.ts", 2, "not a valid script id"),
        ("workflows/checkout .yaml", 2, "no space at either end"),
        ("workflows/checkout.cases.yml", 2, "both a `cases.yaml` and a `cases.yml`"),
        ("workflows/chekout.cases.yaml", 0, "did you mean `checkout`?"),
    ] {
        let workspace = Workspace::shop();
        workspace.write(file, "");
        let ran = workspace.cli("check");
        assert!(ran.status == status && ran.stderr.contains(cause), "{file}: {ran:#?}");
    }
}

fn clean() -> Workspace {
    let workspace = Workspace::example("changelog");
    for (file, text) in FILES {
        workspace.write(file, text);
    }
    workspace
}

fn every_file() -> impl Iterator<Item = &'static str> {
    FILES.into_iter().map(|(file, _)| file).chain(PACKAGE)
}

fn read(workspace: &Workspace, file: &str) -> String {
    std::fs::read_to_string(workspace.path(file)).unwrap()
}

fn tabbed(text: &str) -> String {
    text.replace("\n  ", "\n\t")
}

#[track_caller]
fn assert_works(workspace: &Workspace, way: &str) {
    let tested = workspace.cli("test");
    assert!(tested.stdout.contains("4 passed, 0 failed") && tested.stderr.is_empty(), "{way}: {tested:#?}");
    let ran = workspace.cli(RUN);
    assert_eq!(ran.stdout, "Zoë thé René\n", "{way}: {ran:#?}");
}

#[test]
fn a_script_with_another_extension_is_not_passed_over_in_silence() {
    let workspace = Workspace::shop();
    workspace.write("scripts/later.mts", "export default 1;");
    assert!(workspace.cli("check").stderr.contains("a script's name ends in `.ts`"));
}
