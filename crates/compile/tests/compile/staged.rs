use insta::assert_snapshot;
use proptest::prelude::*;
use serde_json::json;
use toolwright_compile::{UnlinkedWorkflow, assets, normalize, package_name, unlinked_workflow};
use toolwright_model::bundle::SourceFiles;
use toolwright_model::graph::{Action, Graph};
use toolwright_model::{DiagnosticCode, Limits};

use crate::{render, seeded, sources};

const WORKFLOW: &str = "workflow:
  name: review
  entry: draft
  stages:
    draft: { stage: '@stages/draft', on: { done: { end: true } } }
";
const SAVE: &str = "a: { type: code, code: '@codes/save', on: { done: { end: true } } }";

/// Puts the steps first, so that lines count from the line on which their literal opens. The entry is `a`.
fn stage(name: &str, steps: &str) -> String {
    let state = "state: { schema: '@schemas/state', initialize: '@initializers/state' }";
    format!("stage: {{ steps: {{\n{steps}\n}}, name: {name}, entry: a, {state} }}").replacen('\n', " ", 1)
}

fn agent(fields: &str) -> String {
    let required = "agent: '@agents/judge', llm: review, outputSchema: '@schemas/state', on: { done: { end: true } }";
    format!("a: {{ {fields}, type: agent, {required} }}")
}

fn markdown(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}.\n---\n{body}\n")
}

/// A package of one stage with these steps, in which `changes` add and replace files.
fn package(steps: &str, changes: &[(&str, &str)]) -> SourceFiles {
    let mut files = sources(&[
        ("workflow.yaml", WORKFLOW),
        ("stages/draft.yaml", &stage("draft", steps)),
        ("agents/judge.md", &markdown("judge", "\nBe stern.\n")),
        ("skills/style/SKILL.md", &markdown("style", "Short words.")),
    ]);
    let modules = ["codes/save.ts", "schemas/state.ts", "initializers/state.ts", "tools/notes/edit.ts"];
    files.extend(modules.map(|name| (name.into(), String::new())));
    files.extend(sources(changes));
    files
}

fn compile(files: &SourceFiles) -> UnlinkedWorkflow {
    unlinked_workflow(&normalize(files), &Limits::default())
}

fn check(steps: &str, changes: &[(&str, &str)]) -> String {
    render(&compile(&package(steps, changes)).diagnostics).replace("stages/draft.yaml:", "draft:")
}

#[track_caller]
fn graph(steps: &str, changes: &[(&str, &str)]) -> Graph {
    let compiled = compile(&package(steps, changes));
    assert_eq!(render(&compiled.diagnostics), "");
    compiled.graph.unwrap()
}

fn routes(graph: &Graph) -> String {
    let steps = graph.stages.iter().flat_map(|stage| stage.steps.iter().map(move |step| (&stage.name, step)));
    steps.map(|(stage, step)| format!("{stage}.{}: {} {:?}\n", step.id, json!(step.routes), step.on_error)).collect()
}

#[test]
fn entries_come_first_and_an_outcome_that_ends_takes_its_stages_route() {
    let workflow = "workflow:
  name: review
  entry: draft
  stages:
    file: { stage: '@stages/later/file.yml', on: { done: { end: true }, unused: { target: file } } }
    draft: { stage: '@stages/draft', on: { true: { target: file }, 1: { target: draft }, error: { end: true } } }";
    let steps =
        "z: { type: code, code: '@codes/save', on: { true: { end: true }, 1: { end: true }, error: { end: true } } },
y: { type: code, code: '@codes/save', on: { _default: { target: y } } },
a: { type: code, code: '@codes/save', on: { yes: { target: z }, no: { target: y } } }";
    let graph = graph(steps, &[("workflow.yaml", workflow), ("stages/later/file.yml", &stage("file", SAVE))]);
    assert_snapshot!(routes(&graph), @r#"
    draft.a: {"branches":{"yes":{"step":1},"no":{"step":2}},"next":null} Fail
    draft.z: {"branches":{"true":{"stage":1},"1":{"stage":0},"error":"end"},"next":null} Fail
    draft.y: {"branches":{"_default":{"step":2}},"next":null} Fail
    file.a: {"branches":{"done":"end"},"next":null} Fail
    "#);
}

#[test]
fn every_mention_of_an_export_is_a_reference_even_beside_errors() {
    let tools = agent("tools: ['@tools/notes/edit:add', Look_Up, '@tools/./notes/edit.ts'], skills: ['@skills/style']");
    let steps = format!("{tools},\nb: {{ type: code, code: '@codes/save:$b', on: {{ done: {{ target: a }} }} }}");
    assert_snapshot!(json!(graph(&steps, &[]).stages[0].steps[0].action), @r#"{"agent":{"name":"judge","instructions":"Be stern.","llm":"review","outputSchema":"schemas/state.ts:default","tools":[{"package":"tools/notes/edit.ts:add"},{"catalog":"look_up"},{"package":"tools/notes/edit.ts:default"}],"skills":[0]}}"#);
    let compiled = compile(&package(&steps.replace("target: a", "target: c"), &[("cases.yaml", "[")]));
    assert_eq!((compiled.graph, compiled.diagnostics.len()), (None, 2));
    let references = compiled.references.iter().map(|it| format!("{} {:?} {}\n", it.location, it.expected, it.export));
    assert_snapshot!(references.collect::<String>(), @"
    stages/draft.yaml:3:44 StateSchema schemas/state.ts:default
    stages/draft.yaml:3:74 Initializer initializers/state.ts:default
    stages/draft.yaml:1:184 OutputSchema schemas/state.ts:default
    stages/draft.yaml:1:32 Tool tools/notes/edit.ts:add
    stages/draft.yaml:1:66 Tool tools/notes/edit.ts:default
    stages/draft.yaml:2:24 Code codes/save.ts:$b
    ");
}

#[test]
fn a_workflow_may_describe_itself_and_ask_for_grants() {
    let tool = "tool: { id: review, description: Reviews., inputSchema: { type: object } }";
    let manifest = r#"{"name": "@shop/review", "version": "1.0.0", "type": "module", "description": "From npm.",
	"intloom": {"type": "workflow", "version": "2026-10-08"}, "files": ["dist"], "dependencies": {"a": "workspace:*"}}"#;
    let more = format!(
        "  description: Ours.\n  exclusive: true\n  grants: {{ project: true, http: [example.com] }}\n  roles: [{{ id: r }}]\n  {tool}"
    );
    let described = [tool, &more].map(|rest| {
        let graph = graph(SAVE, &[("workflow.yaml", &format!("{WORKFLOW}{rest}")), ("package.json", manifest)]);
        let (tool, grants) = (graph.tool.unwrap().listing.name, graph.grants);
        json!([graph.package_name, graph.description, tool, graph.exclusive, grants, graph.roles.len()])
    });
    assert_eq!(described[0], json!(["@shop/review", "From npm.", "review", false, {}, 0]));
    assert_eq!(
        described[1],
        json!(["@shop/review", "Ours.", "review", true, { "project": true, "http": ["example.com"] }, 1])
    );
}

#[test]
fn mistakes_in_every_file_come_at_once() {
    let workflow = "workflow:
  name: ' review'
  entry: drat
  exclusve: true
  grants: { http: [/], comands: true }
  triggers: {}
  stages:
    draft: { stage: '@stages/draft', on: { done: { end: true }, again: { target: drafts } } }
    twin: { stage: '@stages/draft.yaml', on: {} }
    file: { stage: '@stages/file' }
    constructor: { stage: '@stages/fiel', on: &none {} }
    other: { stage: '@stages/empty', on: *none }";
    let steps = "a: { type: code, code: '@codes/save', on: { doen: { end: true }, 'b ': { target: z } } },
b: { type: code, code: '@codes/save', retry: 1, on: {} },
c: { type: code, code: '@codes/save', on: { p: a, q: { end: false }, r: { target: a, end: true }, s: {} } },
d: { type: agnet }, e: { code: x },
f: { type: agent, agent: '@agents/judge', llm: reasonning, on: { done: { target: a } } }";
    let (file, judge) = (stage("filing", SAVE), "---\nname: judge\nmodel: big\n---\n");
    let changes = [
        ("workflow.yaml", workflow),
        ("stages/file.yaml", &file),
        ("stages/empty.yaml", ""),
        ("agents/judge.md", judge),
    ];
    assert_snapshot!(check(steps, &changes), @r#"
    agents/judge.md:2:1: error[INVALID_WORKFLOW]: the frontmatter needs `description` (write, for example, `description: Reviews a draft.`)
    agents/judge.md:3:1: error[INVALID_WORKFLOW]: unknown key `model` in the frontmatter (the keys are `name`, `description`)
    draft:1:63: error[INVALID_WORKFLOW]: `doen` ends the stage, and the workflow has no route for it (did you mean `done`?)
    draft:1:84: error[INVALID_WORKFLOW]: the name `b ` has whitespace at one end (remove it)
    draft:1:100: error[INVALID_WORKFLOW]: there is no step `z` (did you mean `a`?)
    draft:2:39: error[INVALID_WORKFLOW]: unknown key `retry` in a Code step (the keys are `type`, `code`, `on`)
    draft:2:49: error[INVALID_WORKFLOW]: this step has no routes (give each outcome a route, as in `on: { done: { end: true } }`)
    draft:3:45: error[INVALID_WORKFLOW]: the route of `p` must be a mapping (write `{ target: <name> }` or `{ end: true }`)
    draft:3:54: error[INVALID_WORKFLOW]: the route of `q` has `end: false`, which leads nowhere (write `{ target: <name> }` or `{ end: true }`)
    draft:3:73: error[INVALID_WORKFLOW]: the route of `r` has both `target` and `end` (write `{ target: <name> }` or `{ end: true }`)
    draft:3:102: error[INVALID_WORKFLOW]: the route of `s` has neither `target` nor `end` (write `{ target: <name> }` or `{ end: true }`)
    draft:4:12: error[INVALID_WORKFLOW]: there is no step type `agnet` (did you mean `agent`?)
    draft:4:21: error[INVALID_WORKFLOW]: the step `e` needs `type` (write `type: code`, `type: agent`, or a flat type such as `tool_call`)
    draft:5:4: error[INVALID_WORKFLOW]: an Agent step needs `outputSchema` (write, for example, `outputSchema: "@schemas/draft"`)
    draft:5:48: warning[IGNORED]: unless a model is configured as `reasonning`, the default one plays this Agent (did you mean `reasoning`?)
    stages/empty.yaml:1:1: error[INVALID_WORKFLOW]: a stage's file must be a mapping, but it is empty (write `key: value` pairs, with a space after each colon)
    stages/file.yaml:2:10: error[INVALID_WORKFLOW]: this stage is named `filing`, but the workflow calls it `file` (make its `name` and its key under `stages` the same)
    2:9: error[INVALID_WORKFLOW]: the name ` review` has whitespace at one end (remove it)
    3:10: error[INVALID_WORKFLOW]: there is no stage `drat` (did you mean `draft`?)
    4:3: error[INVALID_WORKFLOW]: unknown key `exclusve` in `workflow` (did you mean `exclusive`?)
    5:20: error[INVALID_WORKFLOW]: `/` is not a host such as `api.example.com`, `*.example.com` or `127.0.0.1:8080`, with no scheme or path
    5:24: error[INVALID_WORKFLOW]: unknown key `comands` in `grants` (did you mean `commands`?)
    6:13: error[INVALID_WORKFLOW]: `triggers` must be a list, but it is a mapping (start each item with `- `)
    8:82: error[INVALID_WORKFLOW]: there is no stage `drafts` (did you mean `draft`?)
    9:20: error[INVALID_WORKFLOW]: `stages/draft.yaml` is already the file of the stage `draft` (give each stage a file of its own, with its `name`)
    10:11: error[INVALID_WORKFLOW]: a stage needs `on` (write, for example, `on: { done: { end: true } }`)
    11:5: error[SOURCE_PARSE_FAILED]: the key `constructor` is reserved (choose another name)
    11:27: error[SOURCE_READ_FAILED]: there is no file `stages/fiel.yaml` (did you mean `file`?)
    12:42: error[SOURCE_PARSE_FAILED]: a package's YAML has no aliases (write the value out)
    "#);
}

#[test]
fn a_reference_stays_in_its_directory() {
    let tools = "tools: [
'tools/notes/edit', '@codes/save', '@tools/../codes/save', '@tools/notes\\edit', '@tools/types.d', '@tools/',
'@tools/notes/edit:1st', '@tools/notes/eddit', 'look up',
look_up, LOOK_UP, '@tools/notes/edit', '@tools/notes/edit.ts:default'
], skills: ['@skills/style:name', '@skills/stile']";
    assert_snapshot!(check(&agent(tools), &[]), @r#"
    draft:2:1: error[INVALID_REFERENCE]: the reference `tools/notes/edit` does not start with `@` (write `"@tools/<path>"` for `tools/<path>.ts`, with `:<export>` unless it is the default one)
    draft:2:21: error[INVALID_REFERENCE]: the reference `@codes/save` must be to a file in `tools` (write `"@tools/<path>"` for `tools/<path>.ts`, with `:<export>` unless it is the default one)
    draft:2:36: error[INVALID_REFERENCE]: the reference `@tools/../codes/save` has a `..` part (write `"@tools/<path>"` for `tools/<path>.ts`, with `:<export>` unless it is the default one)
    draft:2:60: error[INVALID_REFERENCE]: the reference `@tools/notes\edit` has a backslash (write `"@tools/<path>"` for `tools/<path>.ts`, with `:<export>` unless it is the default one)
    draft:2:81: error[INVALID_REFERENCE]: the reference `@tools/types.d` is to a file of declarations, which has no values (write `"@tools/<path>"` for `tools/<path>.ts`, with `:<export>` unless it is the default one)
    draft:2:99: error[INVALID_REFERENCE]: the reference `@tools/` has no path (write `"@tools/<path>"` for `tools/<path>.ts`, with `:<export>` unless it is the default one)
    draft:3:1: error[INVALID_REFERENCE]: the reference `@tools/notes/edit:1st` has no valid name of an export after its `:` (write `"@tools/<path>"` for `tools/<path>.ts`, with `:<export>` unless it is the default one)
    draft:3:26: error[SOURCE_READ_FAILED]: there is no file `tools/notes/eddit.ts` (did you mean `notes/edit`?)
    draft:3:48: error[INVALID_REFERENCE]: "look up" is not a valid tool name: use up to 40 lower-case letters, digits and `_`, starting with a letter (name a tool of the catalog, or one of the package as `"@tools/<path>:<export>"`)
    draft:4:10: error[INVALID_WORKFLOW]: `LOOK_UP` is already among this step's tools (remove one of them)
    draft:4:40: error[INVALID_WORKFLOW]: `@tools/notes/edit.ts:default` is already among this step's tools (remove one of them)
    draft:5:13: error[INVALID_REFERENCE]: the reference `@skills/style:name` names an export, which only a module has (write `"@skills/<path>"` for `skills/<path>/SKILL.md`)
    draft:5:35: error[SOURCE_READ_FAILED]: there is no file `skills/stile/SKILL.md` (did you mean `style`?)
    "#);
}

#[test]
fn assets_are_in_the_order_of_locale_compare() {
    let names =
        ["b.txt", "B/z", "a.txt", "a-b", "a/c", "_x", "10", "é", ".env.example", "cases.yaml", "node_modules/.env"];
    let mut files = package(&format!("{0}, b{0}", agent("skills: ['@skills/style/SKILL.md']")), &[]);
    files.extend(names.map(|name| (format!("skills/style/{name}"), "[".into())));
    files.extend(sources(&[("skills/style2/.env", ""), ("skills/style/text.base64", "aGk=\n")]));
    files.extend([
        assets::to_source("skills/style/logo", vec![0xff]),
        assets::to_source("skills/style/k.base64", vec![b'!']),
    ]);
    let skills = compile(&files).graph.unwrap().skills;
    assert_eq!((skills.len(), &*skills[0].content, &*skills[0].description), (1, "Short words.", "About style."));
    assert_snapshot!(skills[0].assets.iter().map(|asset| format!("{}\n", json!(asset))).collect::<String>(), @r#"
    {"name":"skills/style/_x","content":"["}
    {"name":"skills/style/.env.example","content":"["}
    {"name":"skills/style/10","content":"["}
    {"name":"skills/style/a/c","content":"["}
    {"name":"skills/style/a-b","content":"["}
    {"name":"skills/style/a.txt","content":"["}
    {"name":"skills/style/B/z","content":"["}
    {"name":"skills/style/b.txt","content":"["}
    {"name":"skills/style/cases.yaml","content":"["}
    {"name":"skills/style/é","content":"["}
    {"name":"skills/style/k.base64","content":"!"}
    {"name":"skills/style/logo","content":"/w==","isBase64":true}
    {"name":"skills/style/SKILL.md","content":"---\nname: style\ndescription: About style.\n---\nShort words.\n"}
    {"name":"skills/style/text","content":"hi"}
    "#);
}

#[test]
fn a_skill_holds_no_secret_and_no_other_skill() {
    let style = markdown("style", "");
    let changes = [
        ("skills/style/.env.local", ""),
        ("skills/style/a/.dev.vars.base64", ""),
        ("skills/style/inner/SKILL.md", &style),
        ("skills/style/inner/a.base64", "!"),
        ("skills/style/inner/b", ""),
        ("skills/style/inner/b.base64", ""),
        ("skills/bare/SKILL.md", "Prose.\n---\n---\n"),
        ("skills/open/SKILL.md", "---\nname: open\n"),
    ];
    let skills = "skills: ['@skills/style', '@skills/style/inner', '@skills/bare', '@skills/open']";
    assert_snapshot!(check(&agent(skills), &changes), @"
    skills/bare/SKILL.md:1:1: error[SOURCE_PARSE_FAILED]: the file does not open with frontmatter (start it with the lines `---`, `name: <name>`, `description: <text>` and `---`)
    skills/open/SKILL.md:1:1: error[SOURCE_PARSE_FAILED]: the frontmatter is never closed (put a line `---` after its `name` and `description`)
    skills/style/inner/a.base64:1:1: error[SOURCE_PARSE_FAILED]: the file is not padded standard base64 (encode the bytes of `skills/style/inner/a`, or send text under that name)
    draft:1:33: error[INVALID_REFERENCE]: this Skill has the private environment file `skills/style/.env.local` (an Agent can read every file of a Skill, so move it out of the folder)
    draft:1:33: error[INVALID_REFERENCE]: this Skill has the private environment file `skills/style/a/.dev.vars` (an Agent can read every file of a Skill, so move it out of the folder)
    draft:1:33: error[INVALID_WORKFLOW]: this Skill has another inside it, `skills/style/inner/SKILL.md` (move the inner one to a folder of its own under `skills`)
    draft:1:33: error[INVALID_SOURCE_FILES]: there is both a `skills/style/inner/b` and a `skills/style/inner/b.base64` (remove one of them)
    draft:1:50: error[INVALID_SOURCE_FILES]: there is both a `skills/style/inner/b` and a `skills/style/inner/b.base64` (remove one of them)
    draft:1:50: error[INVALID_WORKFLOW]: this step already has a Skill named `style` (remove one, or change the `name` in its `SKILL.md`)
    ");
}

#[test]
fn a_no_break_space_after_a_key_is_named() {
    for (key, place) in [("name:", "2:6"), ("description:", "3:13")] {
        let copied = markdown("judge", "").replace(&format!("{key} "), &format!("{key}\u{a0}"));
        let found = check(&agent("tools: []"), &[("agents/judge.md", &copied)]);
        assert!(
            found.starts_with(&format!("agents/judge.md:{place}: error[SOURCE_PARSE_FAILED]: this is a no-break")),
            "{found}"
        );
    }
}

#[test]
fn a_manifest_names_this_protocol() {
    let manifests = [
        r#"{"name": "", "version": 1, "intloom": {"type": "workflow", "version": "2026-10-08", "x": 1}}"#,
        "{\"name\": \"a\", \"version\": \"1\", \"type\": \"module\",\n\t\"intloom\": {\"type\": \"workflow\", \"version\": \"2027\"}}",
        r#"{"name": "审阅",}"#,
        "[]",
    ];
    assert_snapshot!(manifests.map(|manifest| check(SAVE, &[("package.json", manifest)])).concat(), @r#"
    package.json:1:1: error[INVALID_WORKFLOW_PACKAGE]: a package's `type` must be `module` (write `"type": "module"`)
    package.json:1:10: error[INVALID_WORKFLOW_PACKAGE]: a name cannot be blank (write, for example, `"name": "review"`)
    package.json:1:25: error[INVALID_WORKFLOW_PACKAGE]: `package.json` needs a `version` that is text (write, for example, `"version": "1.0.0"`)
    package.json:1:39: error[INVALID_WORKFLOW_PACKAGE]: `intloom` must have the `type` `workflow`, a `version`, and nothing else (write `"intloom": {"type": "workflow", "version": "2026-10-08"}`)
    package.json:2:45: error[UNSUPPORTED_WORKFLOW_PROTOCOL]: the package is for protocol `2027`, and this version runs `2026-10-08` (write `"intloom": {"type": "workflow", "version": "2026-10-08"}`)
    package.json:1:15: error[INVALID_WORKFLOW_PACKAGE]: invalid JSON: trailing comma (put keys and text in double quotes, with no comments and no comma after the last item)
    package.json:1:1: error[INVALID_WORKFLOW_PACKAGE]: `package.json` must hold an object (mend it, or remove the file)
    "#);
}

#[test]
fn a_flat_step_routes_by_its_branch_key_or_by_success_and_error() {
    let steps = "a: { type: HTTP_GET, parameters: { connector: crm, path: '/${state.id}' }, save: customer, timeout_ms: 500,
  retry: { max_attempts: 2 }, on: { success: { target: b }, error: { target: c } } },
b: { type: switch, parameters: { on: '${steps.a.json.tier}${state}' }, on: { gold: { target: c }, _default: { target: a }, error: { target: a } } },
c: { type: conditional, parameters: { condition: '${b}' }, on: { true: { end: true }, false: { target: a } } }";
    let graph = graph(steps, &[("workflow.yaml", &WORKFLOW.replace("done", "true"))]);
    assert_snapshot!(routes(&graph), @r#"
    draft.a: {"branches":{"success":{"step":1}},"next":null} Route(Step(2))
    draft.b: {"branches":{"gold":{"step":2},"_default":{"step":0}},"next":null} Route(Step(0))
    draft.c: {"branches":{"true":"end","false":{"step":0}},"next":null} Fail
    "#);
    let [fetch, switch, _] = graph.stages[0].steps.as_slice() else { panic!("three steps") };
    assert_eq!(json!([fetch.save, fetch.timeout_ms, fetch.retry.unwrap().max_attempts]), json!(["customer", 500, 2]));
    assert!(matches!(&switch.action, Action::Switch(switch) if switch.keys == ["gold", "_default"]));
}

#[test]
fn a_flat_step_needs_a_route_for_its_success() {
    let steps = "a: { type: checkpoint, on: { done: { end: true }, error: { target: a } } },
b: { type: human_approval, on: { success: { target: a } } },
c: { type: switch, on: { gold: { target: a } } },
d: { type: conditional, on: { true: { target: a }, flase: { target: a } } },
e: { type: assign, next: a, role: r, parameters: { value: '${input.id}', save: x }, on: { success: { target: a }, eror: { target: a } } },
f: { type: evaluate, parameters: { on_below: poor }, save: __proto__, on: { poor: { target: a } } }";
    assert_snapshot!(check(steps, &[]), @"
    draft:1:42: error[INVALID_WORKFLOW]: this `checkpoint` step has no route for when it succeeds (its outcomes are `success` and `error`)
    draft:2:28: error[INVALID_WORKFLOW]: this `human_approval` step has no route for when it succeeds (its outcomes are `true` and `error`; `on_reject: continue` makes a rejection `false`)
    draft:3:20: error[INVALID_WORKFLOW]: a `switch` step needs a `_default` branch (add `_default: { target: <step> }` under `on`)
    draft:4:25: error[INVALID_WORKFLOW]: a `conditional` step needs a `false` branch (add `false: { target: <step> }` under `on`)
    draft:4:52: warning[IGNORED]: this `conditional` step never has the outcome `flase` (did you mean `false`?)
    draft:5:20: error[INVALID_WORKFLOW]: unknown key `next` in a step (the keys are `type`, `parameters`, `role`, `retry`, `timeout_ms`, `save`, `on`)
    draft:5:35: error[UNKNOWN_ROLE]: there is no role `r` (declare it under `roles`)
    draft:5:60: warning[UNSET_VARIABLE]: nothing sets `input.id`, so it is empty (a field of the State is `state.id`)
    draft:5:74: warning[IGNORED]: `assign` steps have no parameter `save` (move it out of `parameters`, to the step itself)
    draft:5:115: warning[IGNORED]: this `assign` step never has the outcome `eror` (did you mean `error`?)
    draft:6:60: error[INVALID_WORKFLOW]: the name `__proto__` is reserved (choose another name)
    ");
}

#[test]
fn a_package_is_known_by_its_top_level_key_even_with_a_syntax_error() {
    let names = [&format!("\u{feff}{WORKFLOW}"), "workflow:\n  name: [", "workflow: { name: ' ' }", "name: workflow"];
    assert_eq!(
        json!(names.map(|yaml| package_name(yaml).map(|name| [name]))),
        json!([["review"], [null], [null], null])
    );
}

#[test]
fn what_thousands_of_steps_share_is_read_once() {
    let step = agent("skills: ['@skills/style']");
    let steps: String = (0..8_000).map(|n| format!(",\ns{n}{step}")).collect();
    let (steps, long) = (step + &steps, markdown("long", &"word ".repeat(100_000)));
    let graph = graph(&steps, &[("skills/style/SKILL.md", &long)]);
    assert_eq!((graph.stages[0].steps.len(), graph.skills.len()), (8_001, 1));
    let repeated = compile(&package(&steps, &[("agents/judge.md", &long)])).diagnostics;
    assert_eq!(repeated.iter().map(|found| found.code).collect::<Vec<_>>(), [DiagnosticCode::LimitExceeded]);
    assert_eq!(check(&steps.replace("end: true", "target: s1"), &[]).lines().count(), 101);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_reference_leads_to_a_module_of_its_kind_or_to_one_error(
        text in r"(@codes/|@|@tools/|é)(save|save|save|/|\.|\.\.|\\|\.d|\.ts|:|:x|é){0,4}",
    ) {
        let compiled = compile(&package(&SAVE.replace("@codes/save", &text), &[]));
        match compiled.references.get(2) {
            Some(code) => prop_assert_eq!((code.export.module(), compiled.diagnostics.len()), ("codes/save.ts", 0)),
            None => prop_assert_eq!(compiled.diagnostics.len(), 1),
        }
        prop_assert!(compiled.graph.is_none() || !text.contains('\\') && !text.contains(".."));
    }

    #[test]
    fn the_body_is_all_that_follows_the_frontmatter(body in "(---|\n|\n| |name: x|é){0,8}", is_windows: bool) {
        let file = markdown("judge", &body);
        let saved = if is_windows { format!("\u{feff}{}", file.replace('\n', "\r\n")) } else { file };
        let graph = graph(&agent("tools: []"), &[("agents/judge.md", &saved)]);
        prop_assert!(matches!(&graph.stages[0].steps[0].action, Action::Agent(agent) if &*agent.instructions == body.trim()));
    }

    #[test]
    fn a_mistake_in_frontmatter_is_placed_inside_its_file(file in r"(---\n|---\n|name: a\n|description: é\n|\n|\[|\.\.\.\n|x){0,7}") {
        for found in compile(&package(&agent("tools: []"), &[("agents/judge.md", &file)])).diagnostics {
            prop_assert_eq!(&found.location.file, "agents/judge.md");
            prop_assert!(found.location.line as usize <= file.lines().count() + 1 && found.hint.is_some());
        }
    }
}
