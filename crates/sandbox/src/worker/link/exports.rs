//! Judges each export of a loaded package by what its YAML expects of it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::package::{Expected, Export, Package, PackageTool, Reference};
use toolwright_model::{Diagnostic, DiagnosticCode, Location};

use super::field::{Content, Field, Flaw, HOW_TO_WRITE_A_SCHEMA, check_description};
use super::transpile::MOST_DIAGNOSTICS;

const WRONG_KIND: DiagnosticCode = DiagnosticCode::InvalidWorkflow;

const HOW_TO_WRITE_A_TOOL: &str = "a Tool is `{ id, description, inputSchema, outputSchema, execute(input, access) }`";

/// The places that expect each thing of each export. An export is judged once, however often it is mentioned.
pub(super) type Wanted<'r> = BTreeMap<(&'r Export, Expected), Vec<&'r Location>>;

pub(super) fn wanted<'r>(references: &[&'r Reference]) -> Wanted<'r> {
    let mut wanted = Wanted::new();
    for Reference { export, expected, location } in references {
        wanted.entry((export, *expected)).or_default().push(location);
    }
    wanted
}

/// Adds to `package` what an Agent is shown.
pub(super) fn read(described: &str, wanted: Wanted, whole: &Location, package: &mut Package) -> Vec<Diagnostic> {
    let described = serde_json::from_str::<Vec<Described>>(described).ok().filter(|all| all.len() == wanted.len());
    let Some(described) = described else {
        let message = "the package's exports cannot be read";
        let diagnostic = Diagnostic::error(DiagnosticCode::WorkflowLoadFailed, whole.clone(), message);
        return vec![diagnostic.with_hint("do not change built-in objects, such as `JSON` or `Array.prototype`")];
    };
    let mut diagnostics = Vec::new();
    for (((export, expected), locations), described) in wanted.into_iter().zip(described) {
        let mut judge = Judge { export, flaws: Vec::new() };
        judge.judge(expected, described, package);
        let placed = judge.flaws.iter().flat_map(|Flaw { code, message, hint, .. }| {
            locations.iter().map(move |&location| Diagnostic::error(*code, location.clone(), message).with_hint(hint))
        });
        diagnostics.extend(placed.take(MOST_DIAGNOSTICS - diagnostics.len()));
    }
    diagnostics
}

/// What `js/src/prelude/package.ts` makes of an export.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Described {
    Value(Field),
    Tool(Box<ToolFields>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolFields {
    id: Field,
    description: Field,
    input_schema: Field,
    output_schema: Field,
    execute: Field,
}

struct Judge<'a> {
    export: &'a Export,
    flaws: Vec<Flaw>,
}

impl Judge<'_> {
    fn judge(&mut self, expected: Expected, described: Described, package: &mut Package) {
        let export = self.export;
        let value = match described {
            Described::Tool(fields) => return package.tools.extend(self.tool(*fields).map(|it| (export.clone(), it))),
            Described::Value(value) => value,
        };
        let (what, hint) = match (expected, &value.content) {
            (Expected::Code | Expected::Initializer, Content::Function) | (Expected::StateSchema, Content::Parser) => {
                return;
            }
            (Expected::OutputSchema, _) => {
                let schema = self.schema(export.as_str(), value);
                return package.output_schemas.extend(schema.map(|schema| (export.clone(), schema)));
            }
            (Expected::Code, _) => ("a function", "a Code is `(input, access) => ({ outcome })`"),
            (Expected::Initializer, _) => ("a function", "an initializer is `({ runId, intent }) => state`"),
            (Expected::StateSchema, _) => ("a Zod schema", HOW_TO_WRITE_A_SCHEMA),
            (Expected::Tool, _) => ("a Tool", HOW_TO_WRITE_A_TOOL),
        };
        self.refuse(export.as_str(), &value.kind, what, hint);
    }

    fn tool(&mut self, fields: ToolFields) -> Option<PackageTool> {
        let export = self.export;
        let name = |key: &str| format!("{export}.{key}");
        let id = self.text(&name("id"), fields.id);
        if id.as_deref() == Some("") {
            self.flaws.push(Flaw::new(WRONG_KIND, format!("`{}` is empty", name("id")), "an Agent calls it by its id"));
        }
        let description = self.text(&name("description"), fields.description);
        self.flaws.extend(description.as_ref().and_then(|text| check_description(&name("description"), text)));
        let input_schema = self.schema(&name("inputSchema"), fields.input_schema);
        let output_schema = self.schema(&name("outputSchema"), fields.output_schema);
        if !matches!(fields.execute.content, Content::Function) {
            self.refuse(&name("execute"), &fields.execute.kind, "a function", HOW_TO_WRITE_A_TOOL);
        }
        Some(PackageTool {
            id: id?,
            description: description?,
            input_schema: input_schema?,
            output_schema: output_schema?,
        })
    }

    fn text(&mut self, name: &str, Field { kind, content }: Field) -> Option<String> {
        let text = if let Content::Json(json) = content { serde_json::from_str(&json).ok() } else { None };
        if text.is_none() {
            self.refuse(name, &kind, "a string", HOW_TO_WRITE_A_TOOL);
        }
        text
    }

    fn schema(&mut self, name: &str, field: Field) -> Option<Value> {
        field.into_schema(name, WRONG_KIND).map_err(|flaws| self.flaws.extend(flaws)).ok()
    }

    fn refuse(&mut self, name: &str, kind: &str, expected: &str, hint: &str) {
        self.flaws.push(Flaw::new(WRONG_KIND, format!("`{name}` is {}, not {expected}", excerpt(kind)), hint));
    }
}
