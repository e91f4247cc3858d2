//! What linking gives, and what both halves of the crate need to know about a [`Program`].

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toolwright_model::bundle::{Module, Program};
use toolwright_model::contract::ToolContract;
use toolwright_model::{ContentHash, Location};

/// A script that loads and defines a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linked {
    pub program: Program,
    pub contract: ToolContract,
    /// Where the default export is.
    pub definition: Location,
}

/// An extension field of the entry's source map. It is stored with the program, so that a failure with no stack,
/// such as a hard kill, can still point somewhere.
const DEFINITION_FIELD: &str = "x_toolwright_definition";

pub(crate) fn assemble(entry: String, modules: BTreeMap<String, Module>) -> Program {
    Program { hash: ContentHash::of(json!([entry, modules]).to_string()), entry, modules }
}

pub(crate) fn record_definition(entry: &mut Module, definition: &Location) {
    let mut source_map = source_map_fields(entry).unwrap_or_default();
    source_map.insert(DEFINITION_FIELD.into(), json!(definition));
    entry.source_map = Some(Value::from(source_map).to_string());
}

pub(crate) fn definition(program: &Program) -> Location {
    let recorded =
        program.modules.get(&program.entry).and_then(|entry| source_map_fields(entry)?.remove(DEFINITION_FIELD));
    recorded.and_then(|location| serde_json::from_value(location).ok()).unwrap_or(Location::start_of(&program.entry))
}

fn source_map_fields(module: &Module) -> Option<Map<String, Value>> {
    serde_json::from_str(module.source_map.as_deref()?).ok()
}
