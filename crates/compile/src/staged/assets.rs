//! The files in a Skill's folder: which of them count, and how one that is not text travels among the sources.

use base64::prelude::{BASE64_STANDARD, Engine};
use icu_collator::Collator;
use toolwright_model::DiagnosticCode::{InvalidReference, InvalidSourceFiles, SourceParseFailed};
use toolwright_model::bundle::SourceFiles;
use toolwright_model::graph::Asset;

use crate::files::File;
use crate::report::{Position, Report, quoted};

/// The file that makes a folder a Skill.
pub const SKILL_FILE: &str = "SKILL.md";

/// What to do about a file that [`is_private`].
pub const PRIVATE_FILE_HINT: &str = "an Agent can read every file of a Skill, so move it out of the folder";

const BASE64_SUFFIX: &str = ".base64";

/// Whether a file or folder with this name is no part of a Skill.
pub fn is_skipped(name: &str) -> bool {
    matches!(name, ".git" | "node_modules" | ".DS_Store")
}

/// Whether a file or folder with this name is likely to hold secrets.
pub fn is_private(name: &str) -> bool {
    name.starts_with(".dev.vars") || name.starts_with(".env") && !matches!(name, ".env.example" | ".env.encrypted")
}

/// A Skill's file as a name and a text among the sources.
pub fn to_source(name: &str, bytes: Vec<u8>) -> (String, String) {
    let encoded = |bytes: &[u8]| (format!("{name}{BASE64_SUFFIX}"), BASE64_STANDARD.encode(bytes));
    match String::from_utf8(bytes) {
        Ok(text) if name.ends_with(BASE64_SUFFIX) => encoded(text.as_bytes()),
        Ok(text) => (name.into(), text),
        Err(not_text) => encoded(not_text.as_bytes()),
    }
}

/// The reverse of [`to_source`], for any file of a package.
pub fn from_source<'f>(name: &'f str, text: &str) -> (&'f str, Vec<u8>) {
    let encoded = name.strip_suffix(BASE64_SUFFIX).filter(|_| name.starts_with("skills/"));
    let decoded = |name| Some((name, BASE64_STANDARD.decode(String::from_iter(text.split_ascii_whitespace())).ok()?));
    encoded.and_then(decoded).unwrap_or_else(|| (name, text.into()))
}

/// What may not be in the folder is reported at the Skill's `reference`, so that no snippet shows a secret.
pub(super) fn collect(skill_file: &str, files: &SourceFiles, reference: Position, report: &mut Report) -> Vec<Asset> {
    let folder = skill_file.strip_suffix(SKILL_FILE).unwrap_or(skill_file);
    let inside = files.range(folder.to_owned()..).map(File::from).take_while(|file| file.name.starts_with(folder));
    let (mut found, mut has_nested_skill) = (Vec::new(), false);
    for file in inside {
        let name = file.name.strip_suffix(BASE64_SUFFIX).filter(|name| !name.ends_with('/')).unwrap_or(file.name);
        let parts = || name[folder.len()..].split('/');
        if parts().any(is_skipped) {
            continue;
        }
        if parts().any(is_private) {
            let message = format!("this Skill has the private environment file {}", quoted(name));
            report.error(InvalidReference, reference, message).hint(PRIVATE_FILE_HINT);
        } else if name != file.name && files.contains_key(name) {
            let message = format!("there is both a {} and a {}", quoted(name), quoted(file.name));
            report.error(InvalidSourceFiles, reference, message).hint("remove one of them");
        } else if name != skill_file && parts().next_back() == Some(SKILL_FILE) {
            let message = format!("this Skill has another inside it, {}", quoted(name));
            report.invalid(reference, message).hint("move the inner one to a folder of its own under `skills`");
            has_nested_skill = true;
        } else {
            found.push((name, file));
        }
    }
    // Each of a chain of nested Skills would copy all that is below it.
    if has_nested_skill {
        return Vec::new();
    }
    sort(&mut found);
    found.into_iter().filter_map(|(name, file)| read(name, file, report)).collect()
}

/// Depth first, with siblings in the order of JavaScript's `localeCompare`.
fn sort(files: &mut [(&str, File<'_>)]) {
    // Its data is compiled in, so there is nothing for it to fail to load.
    let Ok(collator) = Collator::try_new(Default::default(), Default::default()) else { return };
    files.sort_by(|(left, _), (right, _)| {
        let first_difference = left.split('/').zip(right.split('/')).find(|(left, right)| left != right);
        first_difference.map_or(left.cmp(right), |(left, right)| collator.compare(left, right).then(left.cmp(right)))
    });
}

fn read(name: &str, file: File<'_>, report: &mut Report) -> Option<Asset> {
    let asset = |content: &str, is_base64| Some(Asset { name: name.into(), content: content.into(), is_base64 });
    if name == file.name {
        return asset(file.text, false);
    }
    // The `base64` command wraps its lines.
    let encoded: String = file.text.split_ascii_whitespace().collect();
    match BASE64_STANDARD.decode(&encoded).map(String::from_utf8) {
        Ok(Ok(text)) => asset(&text, false),
        Ok(Err(_)) => asset(&encoded, true),
        Err(_) => report.in_file(file.name, |report| {
            report
                .error(SourceParseFailed, Position::START, "the file is not padded standard base64")
                .hint(format_args!("encode the bytes of {}, or send text under that name", quoted(name)));
            None
        }),
    }
}
