//! Gathers a step's parameters, from `parameters` and from the step itself.

use toolwright_model::DiagnosticCode;
use toolwright_model::diagnostic::did_you_mean;

use super::kinds::{self, Kind};
use super::step;
use crate::report::{Position, Report, quoted};
use crate::yaml::{Entry, Fields, Node};

/// The parameters that may also be written as keys of the step, whatever its type.
pub(crate) const HOISTED: &[&str] = &[
    "count",
    "delimiter",
    "duration_ms",
    "facts",
    "lifecycle",
    "map_step_type",
    "map_target_role",
    "on_reject",
    "on_timeout",
    "op",
    "parallel_count",
    "prompt",
    "query",
    "reduce_prompt_prefix",
    "reduce_step_type",
    "reduce_target_role",
    "signal_name",
    "sub_step_type",
    "sub_target_role",
    "template",
    "timeout",
    "timeout_seconds",
    "top_k",
    "variable",
    "vote_step_type",
    "workers",
    "workflow",
];

/// The parameters that an alias of a type stands for, where the step does not give them.
const ALIAS_DEFAULTS: &[(&str, &str, &str)] = &[
    ("foreach_llm", "sub_step_type", "llm_call"),
    ("http_delete", "method", "DELETE"),
    ("http_get", "method", "GET"),
    ("http_post", "method", "POST"),
    ("http_put", "method", "PUT"),
    ("map_reduce_llm", "map_step_type", "llm_call"),
    ("map_reduce_llm", "reduce_step_type", "llm_call"),
];

/// What starts the name of a parameter that is meant for a sub-step.
pub(super) const SUB_PREFIX: &str = "sub_param_";
pub(super) const VOTE_PREFIX: &str = "vote_param_";

pub(super) struct Parameters {
    /// Of the key `parameters`, or of the step if it has none.
    pub position: Position,
    entries: Vec<Entry>,
    /// `parameters` has been reported as misspelt or unreadable, and may hold any that seems to be missing.
    pub incomplete: bool,
}

impl Parameters {
    /// `keys` are those of the step itself.
    pub(super) fn read(step: &Fields<'_>, keys: &[&str], kind: Option<&Kind>, report: &mut Report) -> Self {
        let written = step.map("parameters", report);
        let mut parameters = Self {
            position: step.entry("parameters").map_or(step.position, |entry| entry.position),
            entries: written.unwrap_or_default().to_vec(),
            incomplete: written.is_none() && (step.get("parameters").is_some() || step.has_misspelt(&["parameters"])),
        };
        if let Some(kind) = kind {
            parameters.iter().for_each(|entry| warn_if_meant_to_be_read(entry, keys, kind, report));
            parameters.adopt_misplaced(step, keys, kind, report);
        }
        for entry in HOISTED.iter().filter_map(|name| step.entry(name)).filter(|entry| !entry.value.is_blank()) {
            parameters.supply(&entry.key, entry.value.clone());
        }
        if let Some(alias) = step.get("type") {
            parameters.supply_defaults_of(alias);
        }
        parameters.iter().for_each(|entry| check_reserved(entry, report));
        parameters
    }

    /// What a sub-step gets: those that start with `prefix`, without it. `position` is of the sub-step's type.
    pub(super) fn passed_on(&self, prefix: Option<&str>, kind: &Kind, position: Position, report: &mut Report) -> Self {
        let strip = |entry: &Entry| {
            let key = entry.key.strip_prefix(prefix?)?.into();
            Some(Entry { key, position: entry.position, value: entry.value.clone() })
        };
        let parameters = Self { position, entries: self.iter().filter_map(strip).collect(), incomplete: false };
        parameters.iter().for_each(|entry| warn_if_meant_to_be_read(entry, step::KEYS, kind, report));
        parameters
    }

    /// The value, even if it is null or blank.
    pub(super) fn get(&self, name: &str) -> Option<&Node> {
        self.entry(name).map(|entry| &entry.value)
    }

    pub(super) fn non_blank(&self, name: &str) -> Option<&Node> {
        self.first(&[name]).map(|entry| &entry.value)
    }

    /// Of a parameter's alternative names, the first that is not blank.
    pub(super) fn first(&self, names: &[&str]) -> Option<&Entry> {
        names.iter().filter_map(|name| self.entry(name)).find(|entry| !entry.value.is_blank())
    }

    /// In file order, with the hoisted ones last.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter()
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.iter().find(|entry| entry.key == name)
    }

    fn supply(&mut self, name: &str, value: Node) {
        if self.get(name).is_none() {
            self.entries.push(Entry { key: name.into(), position: value.position, value });
        }
    }

    fn supply_defaults_of(&mut self, written_type: &Node) {
        let alias = written_type.to_parameter_text().trim().to_lowercase();
        for (_, name, text) in ALIAS_DEFAULTS.iter().filter(|(known, ..)| *known == alias) {
            let mut value = Node::from_json(&(*text).into());
            value.position = written_type.position;
            self.supply(name, value);
        }
        if alias == "mcp_call"
            && self.get("action").is_none()
            && let Some(tool) = self.get("tool").cloned()
        {
            self.supply("operation", tool);
        }
    }

    /// Reports the parameters that are on the step and may not be, and takes them in, so that they are not missed too.
    fn adopt_misplaced(&mut self, step: &Fields<'_>, keys: &[&str], kind: &Kind, report: &mut Report) {
        let names = kind.parameters.iter().filter(|name| !HOISTED.contains(name) && !keys.contains(name));
        for entry in names.filter_map(|name| step.entry(name)) {
            let message = format!("`{}` is a parameter, not a key of the step", entry.key);
            report.error(DiagnosticCode::UnknownKey, entry.position, message).hint("move it under `parameters`");
            self.entries.push(entry.clone());
        }
    }
}

/// Unknown parameters are allowed, so only those that look like a slip get a warning.
fn warn_if_meant_to_be_read(Entry { key, position, .. }: &Entry, keys: &[&str], kind: &Kind, report: &mut Report) {
    let prefix = [SUB_PREFIX, VOTE_PREFIX].into_iter().find(|prefix| key.starts_with(prefix));
    if kind.parameters.contains(&prefix.unwrap_or(key)) {
        return;
    }
    let hint = match prefix {
        Some(_) => Some("only `foreach`, `parallel`, `race` and `while` pass parameters to a sub-step".into()),
        None if keys.contains(&key.as_str()) => Some("move it out of `parameters`, to the step itself".into()),
        None => did_you_mean(key, kind.parameters),
    };
    if let Some(hint) = hint {
        report.ignored(*position, format!("`{}` steps have no parameter {}", kind.name, quoted(key))).hint(hint);
    }
}

/// Some names mean the same on a step of any type.
fn check_reserved(Entry { key, value, .. }: &Entry, report: &mut Report) {
    match key.as_str() {
        "agent_type" if !is_dotnet_type_name(&value.to_parameter_text()) => {
            report.invalid(value.position, "`agent_type` must be the name of a .NET type").hint("remove it");
        }
        "agent_id" if value.is_blank() => {
            report.invalid(value.position, "`agent_id` is blank").hint("remove it");
        }
        _ if (key == "step" || key.ends_with("_step_type")) && !value.is_blank() => {
            kinds::named(&value.to_parameter_text(), value.position, report);
        }
        _ => {}
    }
}

/// A dotted name, which an assembly may follow after a comma.
fn is_dotnet_type_name(text: &str) -> bool {
    let name = text.split_once(',').map_or(text, |(name, _assembly)| name).trim();
    name.split(['.', '+']).all(|part| {
        part.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && part.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '`'))
    })
}
