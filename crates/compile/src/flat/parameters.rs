//! Gathers a step's parameters, from `parameters` and from the step itself.

use toolwright_model::DiagnosticCode;
use toolwright_model::diagnostic::did_you_mean;

use super::kinds::{self, Kind};
use super::step;
use crate::report::{Position, Report, quoted};
use crate::yaml::{Entry, Fields, Node};

/// The parameters that may also be written as keys of the step, whatever its type.
pub(super) const HOISTED: &[&str] = &[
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

pub(super) struct Parameters<'n> {
    /// Of the key `parameters`, or of the step if it has none.
    pub position: Position,
    entries: Vec<&'n Entry>,
    /// `parameters` has been reported as misspelt or unreadable, and may hold any that seems to be missing.
    pub incomplete: bool,
}

impl<'n> Parameters<'n> {
    pub(super) fn read(step: &Fields<'n>, kind: Option<&Kind>, report: &mut Report) -> Self {
        let written = step.map("parameters", report);
        let mut parameters = Self {
            position: step.entry("parameters").map_or(step.position, |entry| entry.position),
            entries: written.unwrap_or_default().iter().collect(),
            incomplete: written.is_none() && (step.get("parameters").is_some() || step.has_misspelt(&["parameters"])),
        };
        if let Some(kind) = kind {
            parameters.iter().for_each(|entry| warn_if_meant_to_be_read(entry, kind, report));
            parameters.adopt_misplaced(step, kind, report);
        }
        for entry in HOISTED.iter().filter_map(|name| step.entry(name)).filter(|entry| !entry.value.is_blank()) {
            if parameters.get(&entry.key).is_none() {
                parameters.entries.push(entry);
            }
        }
        parameters.iter().for_each(|entry| check_reserved(entry, report));
        parameters
    }

    /// The value, even if it is null or blank.
    pub(super) fn get(&self, name: &str) -> Option<&'n Node> {
        self.iter().find(|entry| entry.key == name).map(|entry| &entry.value)
    }

    pub(super) fn non_blank(&self, name: &str) -> Option<&'n Node> {
        self.get(name).filter(|value| !value.is_blank())
    }

    /// In file order, with the hoisted ones last.
    pub(super) fn iter(&self) -> impl Iterator<Item = &'n Entry> {
        self.entries.iter().copied()
    }

    /// Reports the parameters that are on the step and may not be, and takes them in, so that they are not missed too.
    fn adopt_misplaced(&mut self, step: &Fields<'n>, kind: &Kind, report: &mut Report) {
        let names = kind.parameters.iter().filter(|name| !HOISTED.contains(name) && !step::KEYS.contains(name));
        for entry in names.filter_map(|name| step.entry(name)) {
            let message = format!("`{}` is a parameter, not a key of the step", entry.key);
            report.error(DiagnosticCode::UnknownKey, entry.position, message).hint("move it under `parameters`");
            self.entries.push(entry);
        }
    }
}

/// Unknown parameters are allowed, so only those that look like a slip get a warning.
fn warn_if_meant_to_be_read(Entry { key, position, .. }: &Entry, kind: &Kind, report: &mut Report) {
    if kind.parameters.contains(&key.as_str()) {
        return;
    }
    let is_step_key = step::KEYS.contains(&key.as_str());
    let hint = is_step_key.then(|| "move it out of `parameters`, to the step itself".to_owned());
    if let Some(hint) = hint.or_else(|| did_you_mean(key, kind.parameters)) {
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
            kinds::check_known(&value.to_parameter_text(), value.position, report);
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
