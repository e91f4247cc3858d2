//! Agent steps that the configured model plays.

use serde_json::{Value, json};

use crate::harness::{Package, Upstream, Workspace, assert_failed, each, hang, notes, tool, turn, until};

const DONE: &str = r#"{"outcome": "done"}"#;
const NOTHING: &str = "z.object({})";

fn played(workspace: &Workspace, replies: &[Value]) -> (Value, Upstream) {
    let model = workspace.model(replies);
    let ran = workspace.cli("run . --workflow p --input the-intent --project project --json");
    (serde_json::from_str::<Value>(&ran.stdout).unwrap()["run"].take(), model)
}

/// What the model was told last in each request after the first.
fn told(model: &Upstream) -> Vec<String> {
    let last = |messages: &Value| messages.as_array().unwrap().last().unwrap()["content"].as_str().unwrap().to_owned();
    model.seen()[1..].iter().map(|request| last(&request.json()["messages"])).collect()
}

fn offered(model: &Upstream) -> Value {
    each(&model.seen()[0].json()["tools"], "function")
}

#[test]
fn a_skill_is_met_by_name_and_loaded_when_it_is_needed() {
    let package = Package::new("p")
        .file("skills/style/SKILL.md", "---\nname: style\ndescription: Our manner.\n---\nPrefer short words.")
        .file("skills/style/lists/banned.txt", "leverage");
    let workspace = package.agent("judge").workspace();
    workspace.write("workflows/p/skills/style/logo.png", [0xff]);
    let read = |name: &str| json!(["read_skill_asset", {"name": name}]);
    let load = json!(["load_skill", {"name": "style"}]);
    let (run, model) = played(
        &workspace,
        &[load, read("lists/banned.txt"), read("logo.png"), read("../../workflow.yaml"), json!(DONE)],
    );
    assert_eq!(run["status"], "completed");
    let first = &model.seen()[0].body;
    assert!(["Be thorough.", "style: Our manner."].iter().all(|part| first.contains(part)), "{first}");
    assert!(!["Prefer short", "leverage", "the-intent"].iter().any(|part| first.contains(part)), "{first}");
    let told = told(&model);
    assert!(told[0].starts_with("Prefer short words.") && told[0].contains("skills/style/lists/banned.txt"));
    assert_eq!(told[1..3], ["leverage", r#"{"encoding":"base64","content":"/w=="}"#]);
    assert!(told[3].contains("NOT_FOUND"), "{told:?}");
}

#[test]
fn a_tool_may_have_any_id_and_any_input() {
    let package = Package::new("p")
        .tool("记录", "z.string().transform((text) => text.length)", "await note(input)")
        .tool("读取", "z.array(z.number())", "await note(input); return '好'");
    let replies = [json!(["__", {"input": "four"}]), json!(["___2", {"input": ["1", 2]}]), json!(DONE)];
    let (run, model) = played(&package.agent("judge").workspace(), &replies);
    assert_eq!((notes(&run), told(&model)), (json!([4, [1, 2]]), vec!["null".into(), "好".into()]));
    assert_eq!(each(&offered(&model), "name"), json!(["__", "___2"]));
    assert_eq!(offered(&model)[0]["parameters"]["properties"]["input"]["type"], "string");
}

#[test]
fn a_tool_reads_and_proposes_but_neither_commits_nor_asks() {
    let looking = "await project.write('a.txt', 'draft');
        await note([typeof storage.commit, typeof interaction, (await storage.getRecordById('r')).data, await project.read('a.txt')])";
    let package = Package::new("p").code("first", "await commit('r', 7)").tool("look", NOTHING, looking);
    let (run, _) = played(&package.agent("judge").workspace(), &[json!(["look", {}]), json!(DONE)]);
    assert_eq!(notes(&run), json!([["undefined", "undefined", 7, "draft"]]));
}

#[test]
fn an_agent_has_the_catalog_tools_that_it_names_and_no_others() {
    let workspace = Package::new("p").catalog_tool("twice").agent("judge").workspace();
    workspace.write("scripts/twice.ts", tool("twice", "n * 2", ""));
    workspace.write("scripts/other.ts", tool("other", "1", ""));
    let (run, model) = played(&workspace, &[json!(["twice", {"n": 21}]), json!(["other", {}]), json!(DONE)]);
    assert_eq!((&run["status"], each(&offered(&model), "name")), (&json!("completed"), json!(["twice"])));
    assert!(told(&model)[0] == "42" && told(&model)[1].contains("offered no tool"));
}

#[test]
fn failures_go_back_to_the_agent_until_the_third() {
    let package = Package::new("p")
        .tool("throw", NOTHING, "throw new Error('no such file')")
        .tool("spoil", NOTHING, "await state.update({ notes: 1 }).catch(() => {})")
        .catalog_tool("refuse");
    let workspace = package.agent("judge").workspace();
    workspace.write("scripts/refuse.ts", tool("refuse", "Promise.reject(new ToolError('NO', 'Not today.'))", ""));
    let (throw, spoil, prose) = (json!(["throw", {}]), json!(["spoil", {}]), json!("All done!"));
    let uncounted = [json!(["throw", 1]), json!(["refuse", {}]), json!(["refuse", {"n": true}])];

    let mended =
        [&uncounted[..], &[throw.clone(), prose.clone(), json!(format!("Here:\n```json\n{DONE}\n```"))]].concat();
    let (run, model) = played(&workspace, &mended);
    assert_eq!(run["status"], "completed", "{run:#}");
    let causes = ["INVALID_REQUEST", "Not today.", "INVALID_REQUEST", "no such file", "does not fit"];
    assert!(told(&model).iter().zip(causes).all(|(told, cause)| told.contains(cause)), "{:#?}", told(&model));

    for (third, code, cause) in [
        (&throw, "TOOL_EXECUTION_FAILED", "no such file"),
        (&spoil, "STAGE_STATE_INVALID", "notes"),
        (&prose, "AGENT_OUTPUT_INVALID", "does not fit"),
    ] {
        let (run, model) = played(&workspace, &[throw.clone(), prose.clone(), third.clone(), json!(DONE)]);
        assert_failed(&run, code, cause);
        assert_eq!(model.seen().len(), 3);
    }
}

#[test]
fn an_answer_is_what_its_schema_makes_of_it() {
    let schemas = "import * as z from 'zod';\nexport default z.json();
        export const answer = z.object({ score: z.number() }).transform(({ score }) => score ? { outcome: score > 5 ? 'done' : 'redo' } : {});";
    let workspace = Package::new("p").file("schemas/state.ts", schemas).agent("judge").workspace();
    let scoring = |score: u32| played(&workspace, &[json!(json!({"score": score}).to_string())]).0;
    assert_eq!(scoring(9)["status"], "completed");
    assert_failed(&scoring(1), "STEP_OUTCOME_NOT_HANDLED", "redo");
    assert_failed(&scoring(0), "STEP_RESULT_INVALID", "outputSchema");
}

#[test]
fn each_visit_is_a_new_conversation_of_at_most_64_turns() {
    let workspace = Package::new("p").tool("idle", NOTHING, "").agent("judge").workspace();
    let (run, model) = played(&workspace, &[json!(r#"{"outcome": "again"}"#), json!(["idle", {}])]);
    assert_failed(&run, "STEP_EXECUTION_FAILED", "64 turns");
    assert_eq!((model.seen().len(), &model.seen()[0].body), (65, &model.seen()[1].body));
}

#[test]
fn a_reply_that_was_cut_short_fails_the_step() {
    let workspace = Package::new("p").agent("judge").workspace();
    workspace.model_with(|_| (200, turn(&json!(DONE)).1.replace("stop", "length")));
    assert_failed(&workspace.json("run . --input go", 1)["run"], "STEP_EXECUTION_FAILED", "tokens");
}

#[test]
fn a_run_is_refused_for_want_of_a_model_only_if_it_cannot_end_without_one() {
    let workspace = Package::new("p").code("first", "await commit('r')").agent("judge").workspace();
    let fork = "type: code, code: '@codes/fork', on: { done: { end: true }, ask: NEXT }";
    let optional =
        Package::new("optional").file("initializers/state.ts", "export default ({ intent }) => ({ notes: [intent] });");
    let optional =
        optional.file("codes/fork.ts", "export default (_, { state }) => ({ outcome: state.value.notes[0] });");
    optional.step("fork", fork).agent("judge").write(&workspace);
    let (_server, api) = workspace.serve();
    let (status, refusal) = api.post("flow", json!({"flowName": "p", "intent": "go"}));
    assert!(status == 400 && refusal.to_string().contains("[models."), "{refusal:#}");
    assert_eq!((api.ok("list_runs", json!({}))["runs"].take(), api.records()), (json!([]), json!([])));
    assert_eq!(api.flow("optional", "done")["status"], "completed");
    assert_failed(&api.flow("optional", "ask"), "MODEL_NOT_CONFIGURED", "");
}

#[test]
fn an_agent_is_played_by_the_model_of_its_llm() {
    let workspace = Package::new("p").agent("judge").workspace();
    let own = Upstream::new(|_| turn(&json!(DONE)));
    let table = format!("[models.review]\nprovider = 'openai-compatible'\nmodel = 'stern'\nbase_url = '{}'", own.url);
    workspace.write("toolwright.toml", table);
    let (run, default) = played(&workspace, &[json!("Not me.")]);
    assert_eq!((&run["status"], own.seen().len(), default.seen().len()), (&json!("completed"), 1, 0));
}

#[test]
fn a_crash_repeats_only_the_turn_in_flight() {
    let workspace = Package::new("p")
        .tool("roll", NOTHING, "await note(Math.random()); return state.value")
        .agent("judge")
        .workspace();
    let model = workspace.model_with(|request| match request.number {
        0 => turn(&json!(["roll", {}])),
        1 => hang(),
        _ => turn(&json!(DONE)),
    });
    let (mut server, api) = workspace.serve();
    let run = api.launch("p", "go");
    until("the second turn", || (model.seen().len() == 2).then_some(()));
    server.crash();

    let output = workspace.serve().1.ended(&run)["output"].take();
    assert_eq!(json!(told(&model)), json!([output, output]));
}
