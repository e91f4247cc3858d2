//! What linking gives, and what both halves of the crate need to know about a [`Program`].

use std::collections::BTreeMap;
use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toolwright_model::bundle::{Module, Program, Summary};
use toolwright_model::package::Export;
use toolwright_model::{ContentHash, DiagnosticCode, Location};

/// A script that loads and defines a tool or a behaviour.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linked {
    pub program: Program,
    /// A [`Summary::Script`] or a [`Summary::Behavior`].
    pub summary: Summary,
    /// Where the default export is.
    pub definition: Location,
}

/// What is being linked, as a diagnostic calls it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Script,
    Package,
}

/// Extension fields of the entry's source map. They are stored with the program, so that a failure with no stack,
/// such as a hard kill, can still point somewhere.
const DEFINITION_FIELD: &str = "x_toolwright_definition";
const EXPORTS_FIELD: &str = "x_toolwright_exports";

impl Subject {
    pub(crate) fn load_failed(self) -> DiagnosticCode {
        match self {
            Self::Script => DiagnosticCode::ScriptLoadFailed,
            Self::Package => DiagnosticCode::WorkflowLoadFailed,
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Script => "script",
            Self::Package => "package",
        })
    }
}

pub(crate) fn assemble(entry: String, modules: BTreeMap<String, Module>) -> Program {
    Program { hash: ContentHash::of(json!([entry, modules]).to_string()), entry, modules }
}

pub(crate) fn record_definition(entry: &mut Module, definition: &Location) {
    record(entry, DEFINITION_FIELD, json!(definition));
}

pub(crate) fn record_exports(entry: &mut Module, definitions: &BTreeMap<&Export, Location>) {
    record(entry, EXPORTS_FIELD, json!(definitions));
}

pub(crate) fn definition(program: &Program) -> Location {
    recorded(program, DEFINITION_FIELD).unwrap_or_else(|| Location::start_of(&program.entry))
}

/// Where a package defines one of the exports that it was linked for.
pub fn definition_of(program: &Program, export: &Export) -> Location {
    let definitions: Option<BTreeMap<Export, Location>> = recorded(program, EXPORTS_FIELD);
    definitions.and_then(|mut all| all.remove(export)).unwrap_or_else(|| Location::start_of(export.module()))
}

fn record(entry: &mut Module, field: &str, value: Value) {
    let mut source_map = source_map_fields(entry).unwrap_or_default();
    source_map.insert(field.into(), value);
    entry.source_map = Some(Value::from(source_map).to_string());
}

fn recorded<T: DeserializeOwned>(program: &Program, field: &str) -> Option<T> {
    serde_json::from_value(source_map_fields(program.modules.get(&program.entry)?)?.remove(field)?).ok()
}

fn source_map_fields(module: &Module) -> Option<Map<String, Value>> {
    serde_json::from_str(module.source_map.as_deref()?).ok()
}
