//! Judges a script's default export, field by field, and makes a contract of it.

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use toolwright_model::contract::{Approval, ApprovalMode, Example, Listing, ToolContract};
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::{Diagnostic, DiagnosticCode, ToolName, json};

use super::advice;
use super::field::{Content, Field, Flaw, check_description, prefixed};
use super::outline::Outline;

const FIELDS: [&str; 12] = [
    "id",
    "description",
    "whenToUse",
    "inputSchema",
    "outputSchema",
    "examples",
    "approval",
    "destructive",
    "idempotent",
    "callers",
    "grants",
    "execute",
];

/// The contract means nothing if this adds an error to `diagnostics`.
pub(super) fn read(described: &str, outline: &Outline, diagnostics: &mut Vec<Diagnostic>) -> Option<ToolContract> {
    let message = match serde_json::from_str(described) {
        Ok(Described::Fields(fields)) => return Reader { fields, outline, diagnostics }.contract(),
        Ok(Described::NotATool(kind)) => format!("the default export is {kind}, not a tool"),
        Err(error) => format!("the default export cannot be read as a tool: {error}"),
    };
    let diagnostic = Diagnostic::error(DiagnosticCode::InvalidTool, outline.definition(), message);
    diagnostics.push(diagnostic.with_hint(advice::HOW_TO_DEFINE_A_TOOL));
    None
}

/// What `js/src/prelude/definition.ts` makes of the default export.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Described {
    Fields(IndexMap<String, Field>),
    NotATool(String),
}

struct Reader<'a> {
    fields: IndexMap<String, Field>,
    outline: &'a Outline<'a>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Reader<'_> {
    fn contract(mut self) -> Option<ToolContract> {
        let keys: Vec<String> = self.fields.keys().cloned().collect();
        self.refuse_unknown_keys(&[], &keys, &FIELDS);
        self.check_execute();
        self.check_grants();
        let is_listed = self.fields.contains_key("id") || self.fields.contains_key("description");
        let listing = self.listing();
        let input_schema = self.input_schema(is_listed);
        let output_schema = self.schema("outputSchema");
        let examples = self.examples();
        let approval = self.approval();
        let destructive = self.take("destructive", "true or false").unwrap_or_default();
        let idempotent = self.take("idempotent", "true or false").unwrap_or_default();
        let callers = self.take("callers", "a list of the ids of scripts and workflows");
        let input_schema = input_schema?;
        Some(ToolContract {
            listing,
            input_schema,
            output_schema,
            examples,
            approval,
            destructive,
            idempotent,
            callers,
            grants: Default::default(),
        })
    }

    fn check_execute(&mut self) {
        let message = match self.fields.get("execute") {
            Some(Field { content: Content::Function, .. }) => return,
            Some(Field { kind, .. }) => format!("`execute` is {kind}, not a function"),
            None => "the tool has no `execute`".into(),
        };
        self.refuse(&["execute"], message, "write `execute(input, access) { return ...; }`");
    }

    fn check_grants(&mut self) {
        let grants: Map<String, Value> = self.take("grants", "an object").unwrap_or_default();
        if grants.values().any(|grant| *grant != json!(false) && *grant != json!([])) {
            let instead = "remove `grants`: take the data as input, and return the result";
            self.diagnostics.push(advice::unsupported("grants", self.outline.locate(&["grants"]), instead));
        }
    }

    fn listing(&mut self) -> Option<Listing> {
        let written = ["id", "description"].map(|key| self.fields.contains_key(key));
        let [id, description, when_to_use] =
            ["id", "description", "whenToUse"].map(|key| self.take::<String>(key, "a string"));
        let both_or_neither = "give both to list the tool, or neither to keep the script hidden";
        match written {
            [true, false] => self.refuse(&["id"], "the tool has an `id` but no `description`", both_or_neither),
            [false, true] => self.refuse(&["description"], "the tool has a `description` but no `id`", both_or_neither),
            _ => {}
        }
        if description.as_ref().is_some_and(|text| text.trim().is_empty()) {
            self.refuse(&["description"], "`description` is empty", "say what the tool does: a model chooses by it");
        }
        for (key, text) in [("description", &description), ("whenToUse", &when_to_use)] {
            if let Some(flaw) = text.as_ref().and_then(|text| check_description(key, text)) {
                self.report_flaw(key, flaw);
            }
        }
        let name = id?.parse::<ToolName>();
        let name = name.map_err(|error| self.refuse(&["id"], error.message, "write it like `calculate_discount`"));
        Some(Listing { name: name.ok()?, description: description?, when_to_use })
    }

    fn input_schema(&mut self, is_listed: bool) -> Option<Value> {
        const KEY: &str = "inputSchema";
        if !self.fields.contains_key(KEY) {
            self.refuse(&[], "the tool has no `inputSchema`", "for no input, write `inputSchema: z.object({})`");
        }
        let mut schema = self.schema(KEY)?;
        if schema["type"] == "object" {
            schema.as_object_mut()?.entry("properties").or_insert_with(|| json!({}));
        } else if is_listed && (schema["anyOf"].is_array() || schema["type"].is_array()) {
            let hint = "wrap it in an object: `z.object({ request: z.union([...]) })`";
            self.refuse_schema(&[KEY], "`inputSchema` is a union at its root, which many clients refuse", hint);
        } else if is_listed {
            let hint = "wrap it in an object: `z.object({ value: ... })`";
            self.refuse_schema(&[KEY], "a listed tool's `inputSchema` must be an object at its root", hint);
        }
        Some(schema)
    }

    fn schema(&mut self, key: &str) -> Option<Value> {
        let schema = self.fields.swap_remove(key)?.into_schema(key, DiagnosticCode::InvalidSchema);
        schema.map_err(|flaws| flaws.into_iter().for_each(|flaw| self.report_flaw(key, flaw))).ok()
    }

    fn examples(&mut self) -> Vec<Example> {
        const SHAPE: &str = "write `{ input: { ... }, output: ... }`, with `output` if it is to be a test too";
        let written: Vec<Value> = self.take("examples", "a list of `{ input, output }`").unwrap_or_default();
        let mut examples = Vec::new();
        for (index, example) in written.iter().enumerate() {
            let path = ["examples", &index.to_string()];
            let Some(fields) = example.as_object() else {
                self.refuse(&path, format!("`examples.{index}` is not an object"), SHAPE);
                continue;
            };
            match fields.get("input") {
                Some(input) => examples.push(Example { input: input.clone(), output: fields.get("output").cloned() }),
                None => self.refuse(&path, format!("`examples.{index}` has no `input`"), SHAPE),
            }
            self.refuse_unknown_keys(&path, fields.keys(), &["input", "output"]);
        }
        examples
    }

    fn approval(&mut self) -> Approval {
        let modes: Map<String, Value> =
            self.take("approval", "an object like `{ live: \"always\" }`").unwrap_or_default();
        self.refuse_unknown_keys(&["approval"], modes.keys(), &["sandbox", "live"]);
        let [sandbox, live] = ["sandbox", "live"].map(|key| {
            let Some(written) = modes.get(key) else { return ApprovalMode::default() };
            ApprovalMode::deserialize(written).unwrap_or_else(|_| {
                let hint = did_you_mean(&json::to_text(written), ["never", "auto", "always"]);
                let message = format!("`approval.{key}` cannot be {}", excerpt(&written.to_string()));
                self.refuse(&["approval", key], message, hint.as_deref().unwrap_or("use `never`, `auto` or `always`"));
                ApprovalMode::default()
            })
        });
        Approval { sandbox, live }
    }

    /// The value of an optional field, if it is there and is what is `expected`.
    fn take<T: DeserializeOwned>(&mut self, key: &str, expected: &str) -> Option<T> {
        let Field { kind, content } = self.fields.swap_remove(key)?;
        let shown = match content {
            Content::Json(json) => match serde_json::from_str(&json) {
                Ok(value) => return Some(value),
                Err(_) => excerpt(&json).into_owned(),
            },
            Content::NotJson { path, problem, hint } => {
                let path = prefixed(key, &path);
                self.refuse(&path, format!("`{}` {problem}, which is not JSON", excerpt(&path.join("."))), &hint);
                return None;
            }
            _ => kind,
        };
        self.refuse(&[key], format!("`{key}` cannot be {shown}"), &format!("make it {expected}"));
        None
    }

    fn refuse_unknown_keys<'k>(&mut self, parent: &[&str], keys: impl IntoIterator<Item = &'k String>, known: &[&str]) {
        for key in keys.into_iter().filter(|key| !known.contains(&key.as_str())) {
            let path = [parent, &[key]].concat();
            let message = format!("`{}` is not a field of a tool", excerpt(&path.join(".")));
            let hint = did_you_mean(key, known).unwrap_or_else(|| format!("the fields are {}", known.join(", ")));
            self.report(DiagnosticCode::UnknownKey, &path, message, &hint);
        }
    }

    fn refuse(&mut self, path: &[&str], message: impl Into<String>, hint: &str) {
        self.report(DiagnosticCode::InvalidTool, path, message, hint);
    }

    fn refuse_schema(&mut self, path: &[&str], message: impl Into<String>, hint: &str) {
        self.report(DiagnosticCode::InvalidSchema, path, message, hint);
    }

    fn report_flaw(&mut self, key: &str, Flaw { code, path, message, hint }: Flaw) {
        self.report(code, &prefixed(key, &path), message, &hint);
    }

    fn report(&mut self, code: DiagnosticCode, path: &[&str], message: impl Into<String>, hint: &str) {
        if self.diagnostics.len() < super::transpile::MOST_DIAGNOSTICS {
            self.diagnostics.push(Diagnostic::error(code, self.outline.locate(path), message).with_hint(hint));
        }
    }
}
