//! `connectors.json`: the shapes of the file, and what all its entries have in common.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::{Diagnostic, DiagnosticCode, Location};

use super::fields::{Fields, Reading};
use super::{AllowList, cli, http, mcp};

const TYPES: [&str; 3] = ["http", "cli", "mcp"];

#[derive(Clone, Default)]
pub struct ConnectorsFile {
    pub(super) entries: Vec<(Entry, Kind)>,
    /// In lower case.
    pub(super) disabled: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub name: String,
    pub type_name: String,
    pub timeout_ms: u64,
    pub idempotent: bool,
    pub allowed_input_keys: AllowList,
    /// What no message may show: header values, credentials, and whatever came from the environment.
    pub secrets: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Http(http::Settings),
    Cli(cli::Cli),
    Mcp(mcp::Settings),
}

impl ConnectorsFile {
    /// `${NAME}` comes from `environment`, and programs run in `folder` unless their entry says otherwise. A bad entry
    /// is reported and left out. `file` is only for the diagnostics.
    pub fn parse(
        file: &str,
        text: &str,
        folder: &Path,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> (Self, Vec<Diagnostic>) {
        let text = text.trim_start_matches('\u{feff}');
        let mut parsed = Self::default();
        let written = match find_entries(file, text) {
            Ok(written) => written,
            Err(diagnostic) => return (parsed, vec![*diagnostic]),
        };
        let (mut diagnostics, mut names) = (Vec::new(), HashSet::new());
        for (mut name, json) in written {
            let reading = Reading::new(folder, environment);
            let location = || Location::of_offset(file, text, json.get().as_ptr().addr() - text.as_ptr().addr());
            let outcome = read_entry(&mut name, json, &reading);
            let subject =
                if name.is_empty() { "a connector".into() } else { format!("connector `{}`", excerpt(&name)) };
            let invalid = |problem: &str| {
                Diagnostic::error(DiagnosticCode::InvalidConfig, location(), format!("{subject}: {problem}"))
            };
            match outcome {
                Ok(None) => parsed.disabled.push(name.to_lowercase()),
                Ok(Some(entry)) if names.insert(name.to_lowercase()) => parsed.entries.push(entry),
                Ok(Some(_)) => diagnostics.push(invalid("an earlier entry has the same name")),
                Err(problem) => diagnostics.push(invalid(&problem)),
            }
            diagnostics.extend(reading.unknown_keys.take().into_iter().map(|(key, hint)| {
                Diagnostic::warning(DiagnosticCode::UnknownKey, location(), format!("{subject}: unknown key `{key}`"))
                    .with_hint(hint)
            }));
        }
        (parsed, diagnostics)
    }
}

/// Names only, since almost any other field can hold a secret.
impl fmt::Debug for ConnectorsFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.entries.iter().map(|(entry, _)| &entry.name)).finish()
    }
}

/// Each entry as a slice of `text`, with its key if it has one.
fn find_entries<'a>(file: &str, text: &'a str) -> Result<Vec<(String, &'a RawValue)>, Box<Diagnostic>> {
    let mut list: &RawValue = serde_json::from_str(text).map_err(|error| {
        let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let location = Location::of_offset(file, text, line_start + error.column().saturating_sub(1));
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        Diagnostic::error(DiagnosticCode::SourceParseFailed, location, format!("this is not JSON: {cause}"))
    })?;
    for wrapper in ["connectors", "definitions"] {
        let inner = members(list).into_iter().flatten().find(|(key, _)| key.eq_ignore_ascii_case(wrapper));
        list = inner.map_or(list, |(_, value)| value);
    }
    let items = || serde_json::from_str::<Vec<&RawValue>>(list.get()).ok();
    members(list).or_else(|| Some(items()?.into_iter().map(|item| (String::new(), item)).collect())).ok_or_else(|| {
        let message = "the connectors must be an array of entries, or an object that maps names to entries";
        Diagnostic::error(DiagnosticCode::InvalidConfig, Location::start_of(file), message).into()
    })
}

/// The members of an object. A map would lose one of two with the same key.
fn members(json: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    struct Members;

    impl<'a> Visitor<'a> for Members {
        type Value = Vec<(String, &'a RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    json.deserialize_map(Members).ok()
}

/// Nothing, for a disabled entry. `name` starts as the entry's key, and is set even if the entry is bad.
fn read_entry(name: &mut String, json: &RawValue, reading: &Reading) -> Result<Option<(Entry, Kind)>, String> {
    let mut fields = Fields::of_entry(json.get(), reading)?;
    *name = fields.text("name")?.unwrap_or_else(|| name.trim().into());
    if name.is_empty() {
        return Err("`name` is missing".into());
    }
    if !fields.flag("enabled")?.unwrap_or(true) {
        return Ok(None);
    }
    let written = fields.required("type")?;
    let type_name = TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(&written)).ok_or_else(|| {
        let suggestion = did_you_mean(&written, TYPES).map(|text| format!(" ({text})")).unwrap_or_default();
        format!("`type` must be `http`, `cli` or `mcp`, not `{}`{suggestion}", excerpt(&written))
    })?;
    let timeout_ms = fields.number("timeoutMs", 100..=300_000)?.unwrap_or(30_000);
    let idempotent = fields.flag("idempotent")?.unwrap_or(false);
    let allowed_input_keys = fields.allow_list("allowedInputKeys")?;
    let section = fields.object(type_name)?;
    fields.ignore(&["retry", "http", "cli", "mcp"]);
    fields.finish();

    let mut section = section.ok_or_else(|| format!("an entry of this type needs an object `{type_name}`"))?;
    // It is honoured on the entry too, since a misplaced restriction must not vanish.
    let inner_keys = section.allow_list("allowedInputKeys")?;
    let allowed_input_keys = if inner_keys.is_empty() { allowed_input_keys } else { inner_keys };
    let kind = match type_name {
        "http" => Kind::Http(http::Settings::read(&mut section)?),
        "cli" => Kind::Cli(cli::Cli::read(&mut section)?),
        _ => Kind::Mcp(mcp::Settings::read(&mut section)?),
    };
    section.finish();
    let (name, type_name, secrets) = (name.clone(), type_name.into(), reading.secrets.take());
    Ok(Some((Entry { name, type_name, timeout_ms, idempotent, allowed_input_keys, secrets }, kind)))
}
