//! A JavaScript value as the prelude describes it, and the rules that scripts and packages share for one.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use toolwright_model::DiagnosticCode;

/// Every client gets these with every listing, and a model reads them.
const MOST_DESCRIPTION_CHARACTERS: usize = 4096;
const MOST_SCHEMA_KIB: usize = 256;

pub(super) const HOW_TO_WRITE_A_SCHEMA: &str = "write it like `z.object({ name: z.string() })`";

pub(super) type Fields = IndexMap<String, Field>;

#[derive(Deserialize)]
pub(super) struct Field {
    /// In words: "a string".
    pub kind: String,
    pub content: Content,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Content {
    Function,
    Json(String),
    NotJson {
        path: Vec<String>,
        problem: String,
        hint: String,
    },
    Schema {
        json: String,
        exact: Option<String>,
        unrepresentable: Vec<Unrepresentable>,
    },
    BadSchema(String),
    /// A Zod schema whose JSON Schema nobody needs.
    Parser,
    /// An object or a list that is a part of a definition, and may hold functions and schemas.
    Fields(Fields),
    Items(Vec<Field>),
    /// Of a kind that is of no use where it is.
    Other,
}

#[derive(Deserialize)]
pub(super) struct Unrepresentable {
    path: Vec<String>,
    message: String,
    hint: String,
}

/// A diagnostic that has yet to be given a place.
pub(super) struct Flaw {
    pub code: DiagnosticCode,
    /// The part of the value that is at fault.
    pub path: Vec<String>,
    pub message: String,
    pub hint: String,
}

impl Field {
    /// `name` is what the messages call it, and `wrong_kind` is the code for a value that is no schema at all.
    pub(super) fn into_schema(self, name: &str, wrong_kind: DiagnosticCode) -> Result<Value, Vec<Flaw>> {
        const INVALID: DiagnosticCode = DiagnosticCode::InvalidSchema;
        let flaw = match self.content {
            Content::Schema { json, .. } if json.len() > MOST_SCHEMA_KIB << 10 => {
                let size = json.len().div_ceil(1 << 10);
                let message = format!("`{name}` is {size} KiB as JSON Schema, and the most is {MOST_SCHEMA_KIB} KiB");
                let hint = "shorten its descriptions, and check a long list of values with `.refine()`";
                Flaw::new(DiagnosticCode::LimitExceeded, message, hint)
            }
            Content::Schema { unrepresentable, .. } if !unrepresentable.is_empty() => {
                let flaws = unrepresentable.into_iter().map(|Unrepresentable { path, message, hint }| {
                    let message = format!("`{}`: {message}", prefixed(name, &path).join("."));
                    Flaw { code: INVALID, path, message, hint }
                });
                return Err(flaws.collect());
            }
            Content::Schema { json, .. } => match serde_json::from_str(&json) {
                Ok(schema) => return Ok(schema),
                Err(error) => Flaw::new(INVALID, format!("`{name}` cannot be read: {error}"), "simplify it"),
            },
            Content::BadSchema(reason) => Flaw::new(
                INVALID,
                format!("`{name}` cannot be written as JSON Schema: {reason}"),
                "simplify it, and check that each part is a schema: `z.string()`, not `z.string`",
            ),
            _ => Flaw::new(wrong_kind, format!("`{name}` is {}, not a Zod schema", self.kind), HOW_TO_WRITE_A_SCHEMA),
        };
        Err(vec![flaw])
    }
}

impl Flaw {
    pub(super) fn new(code: DiagnosticCode, message: String, hint: &str) -> Self {
        Self { code, path: Vec::new(), message, hint: hint.into() }
    }
}

pub(super) fn check_description(name: &str, text: &str) -> Option<Flaw> {
    let length = text.chars().count();
    (length > MOST_DESCRIPTION_CHARACTERS).then(|| {
        let message = format!("`{name}` has {length} characters, and the most is {MOST_DESCRIPTION_CHARACTERS}");
        let hint = "shorten it, and say what concerns one field in that field's `.describe()`";
        Flaw::new(DiagnosticCode::LimitExceeded, message, hint)
    })
}

pub(super) fn prefixed<'a>(key: &'a str, path: &'a [String]) -> Vec<&'a str> {
    [key].into_iter().chain(path.iter().map(String::as_str)).collect()
}
