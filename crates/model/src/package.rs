//! The JavaScript of a staged package: what its YAML refers to, and what linking finds there.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Location;
use crate::bundle::Program;

/// A value that one of a package's modules exports, written `codes/finish.ts:default`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Export(Arc<str>);

/// One mention of an export in a package's YAML.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub export: Export,
    pub expected: Expected,
    pub location: Location,
}

/// What a mention needs its export to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Expected {
    Code,
    Initializer,
    StateSchema,
    /// An Agent is shown it, so JSON Schema must be able to express its input.
    OutputSchema,
    Tool,
}

/// A package's modules, once they are known to load and to export what was expected of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Package {
    /// Its entry is generated, and exports by default an object that has each referenced value under its [`Export`].
    pub program: Arc<Program>,
    pub tools: BTreeMap<Export, PackageTool>,
    /// As JSON Schema.
    pub output_schemas: BTreeMap<Export, Value>,
}

/// A Tool as an Agent is shown it. Its input need not be an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PackageTool {
    pub id: String,
    pub description: String,
    pub input_schema: Value,
    pub output_schema: Value,
}

impl Export {
    pub fn new(module: &str, name: &str) -> Self {
        Self(format!("{module}:{name}").into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name of the source file.
    pub fn module(&self) -> &str {
        self.0.rsplit_once(':').map_or(&self.0, |(module, _)| module)
    }

    pub fn name(&self) -> &str {
        self.0.rsplit_once(':').map_or("default", |(_, name)| name)
    }
}

impl fmt::Display for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
