//! Stages and their State, flat steps inside them, and packages in the catalog.

use serde_json::{Value, json};

use crate::events::Events;
use crate::harness::{Api, Package, Workspace, assert_failed, each, notes, saying, state_of, tool};

const PROBE: &str = "await note([await codeOf(() => project.snapshot()), await codeOf(() => project.run({ command: 'true', args: [] }))])";
const PROBE_CASE: &str =
    "- { input: go, path: [work], mocks: { effects: [{ kind: project, result: {} }, { kind: project, result: {} }] } }";

fn flat(package: Package, id: &str, keys: &str) -> Package {
    package.step(id, &format!("{keys}, on: {{ success: NEXT }}"))
}

#[track_caller]
fn compile(api: &Api, package: &Package) {
    let compiled = api.ok("workflow_compile", json!({"flowName": "p", "sourceFiles": package.sources()}));
    assert_eq!(compiled["diagnostics"], json!([]));
}

#[test]
fn an_outcome_leaves_a_stage_by_its_routes_and_each_entry_begins_afresh() {
    let state = "state: { schema: '@schemas/state', initialize: '@initializers/state' }";
    let stages = "main: { stage: '@stages/main', on: { done: { target: last }, redo: { target: main } } },
        last: { stage: '@stages/last', on: { done: { end: true } } }";
    let count = "const { data } = await storage.listRecords({});
        await note(data.length);
        await commit(`visit ${data.length}`, state.value.notes.slice(1));
        return { outcome: ['again', 'redo', 'done', 'done'][data.length] }";
    let stage = |name: &str, routes: &str| {
        let step = format!("{{ type: code, code: '@codes/count', on: {{ done: {{ end: true }}, {routes} }} }}");
        format!("stage: {{ name: {name}, {state}, entry: count, steps: {{ count: {step} }} }}")
    };
    let package = Package::new("p")
        .code("count", count)
        .file("initializers/state.ts", "export default async (...all) => ({ notes: [all] });")
        .file("workflow.yaml", &format!("workflow: {{ name: p, entry: main, stages: {{ {stages} }} }}"))
        .file("stages/main.yaml", &stage("main", "again: { target: count }, redo: { end: true }"))
        .file("stages/last.yaml", &stage("last", ""));
    let workspace = package.workspace();
    let (_server, api) = workspace.serve();
    let run = api.flow("p", " as typed ");
    let context = json!({"runId": run["runId"], "flowName": "p", "stageName": "last", "intent": " as typed "});
    assert_eq!(notes(&run), json!([[context], 3]));
    assert_eq!((&run["cursor"]["stageName"], &run["path"]), (&json!("last"), &json!(vec!["count"; 4])));
    let seen =
        |visit: u32| api.ok("get_record", json!({"recordId": format!("visit {visit}")}))["record"]["data"].take();
    assert_eq!([seen(1), seen(2)], [json!([0, 1]), json!([2])]);
    assert_eq!(api.refusal("flow", json!({"flowName": "p", "intent": " "})), "400 INVALID_REQUEST");
}

#[test]
fn an_initializer_that_throws_or_gives_what_does_not_fit_fails_the_run() {
    for (source, cause) in [("{ throw new Error('no plan'); }", "no plan"), ("({ notes: 1 })", "notes")] {
        let package = Package::new("p").file("initializers/state.ts", &format!("export default () => {source};"));
        let run = package.code("work", "").workspace().json("run . --input go", 1)["run"].take();
        assert_failed(&run, "RUN_INITIALIZATION_FAILED", cause);
        assert_eq!(run["cursor"], json!({"stageName": "main", "stepName": "work"}));
    }
}

#[test]
fn a_state_goes_through_its_schema_once_for_each_write() {
    let schema = "import * as z from 'zod';
        export default z.object({ notes: z.array(z.json()).transform((notes) => [...notes, 'parsed']) });";
    let package = Package::new("p").file("schemas/state.ts", schema).code("ask", "await interaction.confirm('Go?')");
    let workspace = package.code("work", "await note(1)").workspace();
    let run = workspace.json("run . --input go", 3)["run"].take();
    let run = workspace.json(&format!("runs answer {} --approve", run["runId"].as_str().unwrap()), 0)["run"].take();
    assert_eq!(notes(&run), json!(["parsed", 1, "parsed"]));
}

#[test]
fn an_exclusive_run_neither_joins_another_nor_is_joined() {
    let workspace =
        Package::new("p").with("exclusive: true").code("ask", "await interaction.confirm('Go?')").workspace();
    workspace.workflow("gate", "- { id: gate, type: human_approval }");
    let (mut server, mut api) = workspace.serve();
    for (first, refused) in [("p", "p"), ("p", "gate"), ("gate", "p")] {
        let run = api.flow(first, "go");
        server.crash();
        (server, api) = workspace.serve();
        assert_eq!(api.refusal("flow", json!({"flowName": refused, "intent": "go"})), "429 BUSY");
        assert_eq!(api.confirm(&run)["status"], "completed");
    }
    assert_eq!(each(&api.ok("list_runs", json!({}))["runs"], "flowName"), json!(["gate", "p", "p"]));
}

#[test]
fn a_flat_step_reads_the_state_and_saves_to_it() {
    let mut package = Package::new("p").code("first", "await note({ n: 21 })");
    package = flat(
        package,
        "double",
        "type: tool_call, save: total, parameters: { tool: twice, arguments: { n: '${state.notes.0.n}' } }",
    );
    package = flat(package, "spell", "type: assign, save: text, parameters: { value: '${state.total}' }");
    package = flat(package, "copy", "type: checkpoint, save: copy");
    let on = "on: { true: NEXT, false: { target: first } }";
    let package = package
        .step("fork", &format!("type: conditional, parameters: {{ condition: '${{gt(state.total, 40)}}' }}, {on}"));
    let workspace = package.code("last", "").workspace();
    workspace.write("scripts/twice.ts", tool("twice", "n * 2", ""));
    let run = workspace.json("run . --input go", 0)["run"].take();
    let before = json!({"notes": [{"n": 21}], "total": 42, "text": "42"});
    assert_eq!(state_of(&run), json!({"notes": [{"n": 21}], "total": 42, "text": "42", "copy": before}));
    assert_eq!(run["path"], json!(["first", "double", "spell", "copy", "fork", "last"]));
}

#[test]
fn a_flat_steps_failure_takes_its_error_route_or_else_fails_the_run() {
    let (call, workspace) = ("type: tool_call, parameters: { tool: refuse, arguments: {} }", Workspace::new());
    workspace.write("scripts/refuse.ts", tool("refuse", "Promise.reject(new ToolError('NO', 'Not today.'))", ""));
    let routed = Package::new("routed")
        .step("call", &format!("{call}, save: text, on: {{ success: {{ end: true }}, error: NEXT }}"));
    flat(routed, "explain", "type: assign, save: text, parameters: { value: '${steps.call.error}' }").write(&workspace);
    flat(Package::new("unrouted"), "call", call).write(&workspace);
    flat(Package::new("unfit"), "set", "type: assign, save: notes, parameters: { value: 7 }").write(&workspace);
    let stripping =
        Package::new("stripping").file("schemas/state.ts", "import * as z from 'zod'; export default z.object({});");
    flat(stripping, "set", "type: assign, save: text, parameters: { value: hi }").write(&workspace);
    let (_server, api) = workspace.serve();
    assert_failed(&api.flow("stripping", "go"), "STAGE_STATE_INVALID", "drops that field");
    assert_eq!(state_of(&api.flow("routed", "go"))["text"], "Not today.");
    assert_failed(&api.flow("unrouted", "go"), "NO", "Not today.");
    assert_failed(&api.flow("unfit", "go"), "STAGE_STATE_INVALID", "cannot be saved in `notes`");
}

#[test]
fn saving_one_field_transforms_no_other_and_is_still_refined() {
    let schema = "import * as z from 'zod'; export default z.object({ cents: z.number().transform((n) => n * 100),
        tags: z.string().transform((text) => text.split(',')), text: z.string().toUpperCase().optional() })
        .refine(({ cents, text }) => text !== `N${cents}`, 'too alike');";
    let package = Package::new("p")
        .file("schemas/state.ts", schema)
        .file("initializers/state.ts", "export default () => ({ cents: 5, tags: 'a,b' });");
    let package = flat(package, "set", "type: assign, save: text, parameters: { value: '${run.input}' }");
    let (_server, api) = package.workspace().into_server();
    assert_eq!(state_of(&api.flow("p", "hi")), json!({"cents": 500, "tags": ["a", "b"], "text": "HI"}));
    assert_failed(&api.flow("p", "n500"), "STAGE_STATE_INVALID", "too alike");
}

#[test]
fn each_dialect_calls_the_other() {
    let package =
        Package::new("p").file("initializers/state.ts", "export default ({ intent }) => ({ notes: [intent] });");
    let package = package.code("ask", "await note(await interaction.confirm('Go?'))");
    let workspace = flat(package, "call", "type: workflow_call, save: text, parameters: { workflow: say }").workspace();
    workspace.write("workflows/say.yaml", saying("${run.json.notes.0} there"));
    workspace.workflow("outer", "- { id: call, type: workflow_call, parameters: { workflow: p } }");
    let (_server, api) = workspace.serve();
    let run = api.confirm(&api.flow("outer", "hi"));
    assert_eq!(state_of(&run), json!({"notes": ["hi", {"isConfirmed": true}], "text": "hi there"}));
}

#[test]
fn an_author_ships_a_package_whose_cases_touch_nothing() {
    let cases = "
- name: all is mocked
  input: go
  mocks:
    ai: [{ tool: look }, { outcome: done }]
    answers: [{ isConfirmed: true }]
    effects: [{ kind: project, request: { operation: read, path: a.txt }, result: mocked }]
  output: { notes: [mocked, [true, 1]] }
  path: [judge, work]
- { name: its Storage is its own, input: go, mocks: { ai: [{ outcome: done }], answers: [{ isConfirmed: false }] }, output: { notes: [[false, 1]] } }
- { name: no answer, input: go, mocks: { ai: [{ outcome: done }] }, error: UNMOCKED_EFFECT }";
    let work = "const { isConfirmed } = await interaction.confirm('Go?');
        await commit('r');
        await note([isConfirmed, (await storage.listRecords({})).data.length])";
    let package = Package::new("p").with("grants: { project: true }").file("cases.yaml", cases);
    let package = package.tool("look", "z.object({})", "await note(await project.read('a.txt'))").agent("judge");
    let workspace = Workspace::new();
    let (_server, operator) = workspace.serve();
    let (author, p) = (operator.with_token(json!({"role": "author"})), json!({"flowName": "p"}));
    compile(&author, &package.code("work", work));
    let report = author.ok("workflow_test", p.clone());
    assert_eq!(each(&report["cases"], "ok"), json!([true, true, true]), "{report:#}");
    assert_eq!(each(&author.ok("workflow_promote", p.clone())["reasons"], "code"), json!(["NEW_GRANTS"]));
    assert_eq!((operator.ok("workflow_promote", p)["status"].take(), operator.records()), (json!("live"), json!([])));
}

#[test]
fn an_authors_revision_does_not_inherit_the_project_from_an_operators() {
    let package = Package::new("p").file("cases.yaml", PROBE_CASE).code("work", PROBE);
    let workspace = package.workspace();
    let (_server, operator) = workspace.serve_project();
    let (author, p) = (operator.with_token(json!({"role": "author"})), json!({"flowName": "p"}));
    assert_eq!(notes(&author.flow("p", "go")), json!([["ok", "ok"]]));

    let draft = || notes(&author.ok("workflow_execute", json!({"flowName": "p", "intent": "go"}))["run"]);
    compile(&author, &package.clone().with("grants: { project: true }"));
    assert_eq!(draft(), json!([["GRANT_DENIED", "GRANT_DENIED"]]));
    assert_eq!(each(&author.ok("workflow_promote", p.clone())["reasons"], "code"), json!(["NEW_GRANTS"]));
    operator.ok("workflow_promote", p.clone());
    assert_eq!(notes(&author.flow("p", "go")), json!([["ok", "GRANT_DENIED"]]));

    compile(&author, &package);
    assert_eq!(author.ok("workflow_promote", p)["status"], "live");
    assert_eq!(notes(&author.flow("p", "go")), json!([["GRANT_DENIED", "GRANT_DENIED"]]));
}

#[test]
fn a_package_that_mcp_loads_has_the_project_only_if_a_person_loaded_it_before() {
    let package = Package::new("p").file("cases.yaml", PROBE_CASE).code("work", PROBE);
    let workspace = package.workspace();
    let probe = || {
        notes(&workspace.mcp("mcp . --project project").call("flow", json!({"flowName": "p", "intent": "go"}))["run"])
    };
    assert_eq!(probe(), json!([["GRANT_DENIED", "GRANT_DENIED"]]));
    workspace.json("push --promote", 0);
    assert_eq!(probe(), json!([["ok", "ok"]]));
    package.file("initializers/state.ts", "export default () => ({ notes: ['edited'] });").write(&workspace);
    assert_eq!(probe(), json!(["edited", ["ok", "ok"]]));
}

#[test]
fn a_staged_run_is_told_as_events() {
    let package = Package::new("p").tool("look", "z.object({})", "return 7").agent("judge");
    let package = package.code("ask", "await commit('r'); await interaction.confirm('Go?')");
    let workspace = flat(package, "say", "type: assign, save: text, parameters: { value: hi }").workspace();
    workspace.model(&[json!(["look", {}]), json!(r#"{"outcome":"done"}"#)]);
    let (_server, api) = workspace.serve();
    let run = api.confirm(&api.flow("p", "go"));
    let path = format!("/api/v1/runs/{}/events", run["runId"].as_str().unwrap());
    let describe = |event: Value| {
        let fields = ["type", "stage", "step", "stepType", "tool", "branchKey"].map(|field| event[field].as_str());
        fields.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let expected = "run_started, step_started main judge agent, model_started judge, model_finished judge, \
        tool_started judge look, tool_finished judge, model_started judge, text_delta, model_finished judge, \
        step_finished judge done, step_started main ask code, waiting, answered ask, step_finished ask done, \
        step_started main say assign, step_finished say, run_ended";
    assert_eq!(Events::open(api.request("GET", &path)).map(describe).collect::<Vec<_>>().join(", "), expected);
    let progress = workspace.cli("run p --input go").stderr;
    assert!(progress.contains("Finished main/judge (agent): done"), "{progress}");
}
