//! The `roles` of a workflow: who its model calls speak as.

use indexmap::IndexMap;
use toolwright_model::DiagnosticCode;
use toolwright_model::expression::parse_number;
use toolwright_model::graph::ModelRole;

use crate::report::{Report, quoted};
use crate::yaml::{Fields, Node, Written};

const KEYS: &[&str] = &[
    "id",
    "name",
    "system_prompt",
    "provider",
    "model",
    "temperature",
    "max_tokens",
    "max_tool_rounds",
    "max_history_messages",
    "connectors",
    "tools",
];

/// Aevatar's files have these. The first two name .NET plug-ins, either on the role or under its `extensions`.
pub(crate) const OLD_ROLE_KEYS: &[&str] = &["event_modules", "event_routes", "extensions", "stream_buffer_capacity"];
const PLUG_IN_KEYS: &[&str] = OLD_ROLE_KEYS.split_at(2).0;

const DEFAULT_TOOL_ROUNDS: u32 = 40;
const DEFAULT_HISTORY_MESSAGES: u32 = 100;

pub(crate) struct Roles(IndexMap<String, ModelRole>);

impl Roles {
    pub(crate) fn read(nodes: &[Node], report: &mut Report) -> Self {
        let mut roles = IndexMap::new();
        for node in nodes {
            if let Some(role) = read_role(node, report)
                && let Some(twin) = roles.insert(role.id.clone(), role)
            {
                let message = format!("there is already a role {}", quoted(&twin.id));
                report.invalid(node.position, message).hint("give each role an `id` of its own");
            }
        }
        Self(roles)
    }

    pub(super) fn is_declared(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    pub(super) fn check_declared(&self, role: Written<'_>, report: &mut Report) {
        if !self.is_declared(role.text) {
            report
                .error(DiagnosticCode::UnknownRole, role.position, format!("there is no role {}", quoted(role.text)))
                .hint("declare it under `roles`")
                .suggest(role.text, self.0.keys());
        }
    }

    pub(crate) fn into_list(self) -> Vec<ModelRole> {
        self.0.into_values().collect()
    }
}

fn read_role(node: &Node, report: &mut Report) -> Option<ModelRole> {
    let fields = Fields::read_tolerating(node, "a role", KEYS, &[OLD_ROLE_KEYS], report)?;
    warn_of_plug_ins(&fields, report);
    let owned = |written: Written<'_>| written.text.trim().to_owned();
    let id = fields.required(&["id", "name"], "id: reviewer", report);
    let id = id.inspect(|id| super::routing::check_id_length(id.text, id.position, report)).map(owned);
    let role = ModelRole {
        id: id.clone().unwrap_or_default(),
        name: fields.non_blank(&["name", "id"], report).map(owned).unwrap_or_default(),
        system_prompt: fields.text("system_prompt", report).map_or("", |prompt| prompt.text).into(),
        provider: fields.non_blank(&["provider"], report).map(owned),
        model: fields.non_blank(&["model"], report).map(owned),
        temperature: fields.parsed("temperature", "a number", parse_number, report),
        max_tokens: fields.positive_integer("max_tokens", 1..=u32::MAX, report),
        max_tool_rounds: fields
            .positive_integer("max_tool_rounds", 1..=u32::MAX, report)
            .unwrap_or(DEFAULT_TOOL_ROUNDS),
        max_history_messages: fields
            .positive_integer("max_history_messages", 1..=u32::MAX, report)
            .unwrap_or(DEFAULT_HISTORY_MESSAGES),
        connectors: fields.texts("connectors", report).unwrap_or_default(),
        tools: fields.texts("tools", report),
    };
    id.map(|_| role)
}

fn warn_of_plug_ins(role: &Fields<'_>, report: &mut Report) {
    let extensions = role.get("extensions").and_then(|node| Fields::read(node, "`extensions`", PLUG_IN_KEYS, report));
    for fields in [Some(role), extensions.as_ref()].into_iter().flatten() {
        for entry in PLUG_IN_KEYS.iter().filter_map(|key| fields.entry(key)).filter(|entry| !entry.value.is_blank()) {
            let message = format!("`{}` has no effect: there are no plug-ins, so the model answers", entry.key);
            report.ignored(entry.position, message).hint("remove it");
        }
    }
}
