//! A tool as a model sees it.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::bundle::{EntryKind, Summary};
use toolwright_model::contract::{Listing, ToolContract};
use toolwright_model::effect::Pin;
use toolwright_model::grants::Grants;
use toolwright_model::{EntryId, Revision, ToolName};

/// Examples double as cases, so there may be many. Only a few short ones are worth their tokens in every request.
const SHOWN_EXAMPLES: usize = 5;
const LONGEST_SHOWN_EXAMPLE: usize = 1_000;
const EXAMPLES_HEADING: &str = "\n\nExamples:";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedTool {
    pub name: ToolName,
    /// With `whenToUse` and the examples appended.
    pub description: String,
    pub input_schema: Value,
    /// `{}` if any JSON may come back.
    pub output_schema: Value,
    pub annotations: Annotations,
    /// The script or the workflow that it is the tool of.
    pub entry: EntryId,
    pub revision: Revision,
}

/// MCP's hints about a tool, under MCP's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Annotations {
    pub read_only_hint: bool,
    pub destructive_hint: bool,
    pub idempotent_hint: bool,
    pub open_world_hint: bool,
}

impl ListedTool {
    /// None for a hidden script, and for a tool that only its `callers` may call.
    pub(crate) fn of(pin: &Pin, summary: &Summary, contract: &ToolContract) -> Option<Self> {
        Self::even_if_unlisted(pin, summary, contract).filter(|_| contract.callers.is_none())
    }

    pub(super) fn even_if_unlisted(pin: &Pin, summary: &Summary, contract: &ToolContract) -> Option<Self> {
        let listing = contract.listing.as_ref()?;
        // Without these, a script can change nothing. One that calls itself destructive is taken at its word.
        let changing = Grants { ai: false, read_models: [].into(), storage: false, ..summary.grants() };
        let read_only = matches!(summary, Summary::Script(_)) && changing.is_pure() && !contract.destructive;
        let is_closed = summary.kind() == EntryKind::Script && Grants { publish: [].into(), ..changing }.is_pure();
        Some(Self {
            name: listing.name.clone(),
            description: describe(listing, contract),
            input_schema: contract.input_schema.clone(),
            output_schema: contract.output_schema.clone().unwrap_or_else(|| serde_json::json!({})),
            annotations: Annotations {
                read_only_hint: read_only,
                destructive_hint: contract.destructive,
                idempotent_hint: contract.idempotent || read_only,
                open_world_hint: !is_closed || summary.grants().ai,
            },
            entry: pin.entry.clone(),
            revision: pin.revision,
        })
    }

    /// The description without its examples.
    pub(super) fn prose(&self) -> &str {
        self.description.rsplit_once(EXAMPLES_HEADING).map_or(&self.description, |(prose, _)| prose)
    }
}

fn describe(listing: &Listing, contract: &ToolContract) -> String {
    let mut text = listing.description.clone();
    if let Some(when) = &listing.when_to_use {
        _ = write!(text, "\n\nWhen to use: {when}");
    }
    let examples = contract.examples.iter().map(|example| match &example.output {
        Some(output) => format!("\n- {} gives {output}", example.input),
        None => format!("\n- {}", example.input),
    });
    let shown: String = examples.filter(|line| line.len() <= LONGEST_SHOWN_EXAMPLE).take(SHOWN_EXAMPLES).collect();
    if !shown.is_empty() {
        _ = write!(text, "{EXAMPLES_HEADING}{shown}");
    }
    text
}
