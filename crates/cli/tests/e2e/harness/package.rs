//! A staged package of one stage, built step by step.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Workspace;

const SCHEMA: &str = "import * as z from 'zod';
export default z.looseObject({ notes: z.array(z.json()), text: z.string().optional() });
export const answer = z.object({ outcome: z.string() });";

/// What the body of every function may use, besides `access` and its members.
const KIT: &str = "const { state, storage, interaction, project } = access;
const note = (value) => state.update({ ...state.value, notes: [...state.value.notes, value] });
const commit = (id, data = null) => storage.commit([{ type: 'append_record', id, payload: { flowName: 'f', stageName: 's', data } }]);
const codeOf = async (work) => { try { await work(); return 'ok'; } catch (error) { return error.code; } };";

/// Its State begins as `{notes: []}`, and its steps run in the order that they are added.
#[derive(Clone)]
pub(crate) struct Package {
    name: String,
    keys: String,
    steps: Vec<(String, String)>,
    tools: Vec<String>,
    files: BTreeMap<String, String>,
}

impl Package {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.into(), keys: String::new(), steps: Vec::new(), tools: Vec::new(), files: BTreeMap::new() }
            .file("schemas/state.ts", SCHEMA)
            .file("initializers/state.ts", "export default () => ({ notes: [] });")
    }

    /// More keys of `workflow`.
    pub(crate) fn with(self, keys: &str) -> Self {
        Self { keys: keys.into(), ..self }
    }

    pub(crate) fn file(mut self, name: &str, text: &str) -> Self {
        self.files.insert(name.into(), text.into());
        self
    }

    /// In `keys`, `NEXT` is the route to the step that is added next, or else out of the stage.
    pub(crate) fn step(mut self, id: &str, keys: &str) -> Self {
        self.steps.push((id.into(), keys.into()));
        self
    }

    /// Unless `body` returns, the outcome is `done`. `again` repeats the step.
    pub(crate) fn code(self, id: &str, body: &str) -> Self {
        let source = format!(
            "import {{ LoomError }} from '@intloom/utils';\n\
             export default async (input, access) => {{\n{KIT}\n{body};\nreturn {{ outcome: 'done' }};\n}};"
        );
        let keys = format!("type: code, code: '@codes/{id}', on: {{ done: NEXT, again: {{ target: {id} }} }}");
        self.file(&format!("codes/{id}.ts"), &source).step(id, &keys)
    }

    /// For the Agents that are added after it.
    pub(crate) fn tool(mut self, id: &str, input_schema: &str, body: &str) -> Self {
        let name = format!("tools/t{}", self.tools.len());
        let source = format!(
            "import * as z from 'zod';\nexport default {{ id: '{id}', description: 'A Tool.', inputSchema: {input_schema}, \
             outputSchema: z.json().default(null),\nasync execute(input, access) {{\n{KIT}\n{body};\n}} }};"
        );
        self.tools.push(format!("@{name}"));
        self.file(&format!("{name}.ts"), &source)
    }

    pub(crate) fn catalog_tool(mut self, name: &str) -> Self {
        self.tools.push(name.into());
        self
    }

    /// It has every Tool and Skill so far, and the routes of [`Self::code`].
    pub(crate) fn agent(self, id: &str) -> Self {
        let skills = self.files.keys().filter_map(|file| Some(format!("@{}", file.strip_suffix("/SKILL.md")?)));
        let keys = format!(
            "type: agent, agent: '@agents/clerk', llm: review, outputSchema: '@schemas/state:answer', tools: {}, \
             skills: {}, on: {{ done: NEXT, again: {{ target: {id} }} }}",
            json!(self.tools),
            Value::from_iter(skills)
        );
        self.file("agents/clerk.md", "---\nname: clerk\ndescription: A clerk.\n---\nBe thorough.\n").step(id, &keys)
    }

    pub(crate) fn sources(&self) -> BTreeMap<String, String> {
        let Self { name, keys, steps, .. } = self;
        let routes = steps.iter().skip(1).map(|(id, _)| format!("{{ target: {id} }}")).chain(["{ end: true }".into()]);
        let listed =
            steps.iter().zip(routes).map(|((id, keys), next)| format!("{id}: {{ {} }}", keys.replace("NEXT", &next)));
        let stage = format!(
            "stage: {{ name: main, state: {{ schema: '@schemas/state', initialize: '@initializers/state' }}, entry: {}, \
             steps: {{ {} }} }}",
            steps[0].0,
            listed.collect::<Vec<_>>().join(", ")
        );
        let stages = "{ main: { stage: '@stages/main', on: { done: { end: true }, success: { end: true } } } }";
        let workflow = format!("workflow: {{ name: {name}, entry: main, stages: {stages}, {keys} }}");
        [("workflow.yaml".into(), workflow), ("stages/main.yaml".into(), stage)]
            .into_iter()
            .chain(self.files.clone())
            .collect()
    }

    pub(crate) fn write(&self, workspace: &Workspace) {
        self.sources().iter().for_each(|(file, text)| workspace.write(format!("workflows/{}/{file}", self.name), text));
    }

    /// A new workspace that has only this package, and an empty folder `project`.
    pub(crate) fn workspace(&self) -> Workspace {
        let workspace = Workspace::new();
        std::fs::create_dir(workspace.path("project")).unwrap();
        self.write(&workspace);
        workspace
    }
}

/// The last State of a run, which must have completed.
#[track_caller]
pub(crate) fn state_of(run: &Value) -> Value {
    serde_json::from_str(run["output"].as_str().unwrap_or_else(|| panic!("{run:#}"))).unwrap()
}

#[track_caller]
pub(crate) fn notes(run: &Value) -> Value {
    state_of(run)["notes"].take()
}

/// Expects a run to have failed with `code`, and with `cause` somewhere in its message.
#[track_caller]
pub(crate) fn assert_failed(run: &Value, code: &str, cause: &str) {
    let error = &run["lastError"];
    assert!(error["code"] == code && error["message"].as_str().unwrap().contains(cause), "{code}, {cause}: {run:#}");
}
