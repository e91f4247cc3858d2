//! The file map of an entry: its normal form, its limits and its names.

use std::collections::HashMap;

use toolwright_model::bundle::SourceFiles;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::{Diagnostic, DiagnosticCode, Limit, Limits, Location};

use crate::report::{MOST_OF_EACH_SEVERITY, quoted};

const LONGEST_NAME: usize = 1024;

/// Drops byte order marks and turns CRLF and CR into LF, so that a file saved on Windows is the same revision.
///
/// [`script`](crate::script()) and [`workflow`](crate::workflow()) expect this done.
pub fn normalize(files: &SourceFiles) -> SourceFiles {
    files.iter().map(|(name, text)| (name.clone(), normalize_text(text))).collect()
}

pub fn normalize_text(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Refuses a file map that is too large, or that could not be written to a folder on every system.
pub(crate) fn check(files: &SourceFiles, limits: &Limits) -> Result<(), Vec<Diagnostic>> {
    check_size(files, limits).map_err(|excess| vec![excess])?;
    let mut by_lower_case = HashMap::new();
    let flaws = files.keys().filter_map(|name| {
        if let Some(flaw) = flaw_in_name(name) {
            let hint = "use a relative path with `/` between its parts, such as `lib/rates.ts`";
            return Some(invalid(name, format!("the file name {} {flaw}", quoted(name))).with_hint(hint));
        }
        let twin = by_lower_case.insert(name.to_lowercase(), name)?;
        let message = format!("the file names {} and {} differ only in case", quoted(twin), quoted(name));
        Some(invalid(name, message).with_hint("rename one of them"))
    });
    let flaws: Vec<_> = flaws.take(MOST_OF_EACH_SEVERITY).collect();
    if flaws.is_empty() { Ok(()) } else { Err(flaws) }
}

/// Finds `name`, which ends in `.yaml`, under that spelling or as `.yml`.
pub(crate) fn find_yaml<'f>(files: &'f SourceFiles, name: &str) -> Result<Option<File<'f>>, Diagnostic> {
    match (files.get_key_value(name), files.get_key_value(&name.replace(".yaml", ".yml"))) {
        (Some(_), Some((short, _))) => {
            Err(invalid(short, format!("there is both a `{name}` and a `{short}`")).with_hint("remove one of them"))
        }
        (long, short) => Ok(long.or(short).map(File::from)),
    }
}

pub(crate) fn invalid(file: &str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(DiagnosticCode::InvalidSourceFiles, Location::start_of(excerpt(file)), message)
}

#[derive(Clone, Copy)]
pub(crate) struct File<'f> {
    pub name: &'f str,
    pub text: &'f str,
}

impl<'f> From<(&'f String, &'f String)> for File<'f> {
    fn from((name, text): (&'f String, &'f String)) -> Self {
        Self { name, text }
    }
}

fn check_size(files: &SourceFiles, limits: &Limits) -> Result<(), Diagnostic> {
    let mut bytes = 0;
    for (earlier_files, (name, text)) in files.iter().enumerate() {
        bytes += text.len();
        for (limit, amount) in [(Limit::SourceFiles, earlier_files + 1), (Limit::SourceMb, bytes)] {
            if amount > limits.get(limit) {
                return Err(limits.exceeded_at(limit, "the entry", Location::start_of(excerpt(name))));
            }
        }
    }
    Ok(())
}

fn flaw_in_name(name: &str) -> Option<&'static str> {
    let has_drive = matches!(name.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if name.len() > LONGEST_NAME {
        Some("is too long")
    } else if name.contains(char::is_control) {
        Some("has a control character")
    } else if name.contains('\\') {
        Some("has a backslash")
    } else if name.starts_with('/') || has_drive {
        Some("is not relative")
    } else if name.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
        Some("has a part that is empty, `.` or `..`")
    } else {
        None
    }
}
