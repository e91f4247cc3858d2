//! What is wrong with a `.proto` file, and where.

use std::iter;

use miette::Diagnostic as Report;
use prost_reflect::prost_types::FileDescriptorProto;
use prost_reflect::{DescriptorError, DescriptorPool, FileDescriptor};
use toolwright_model::bundle::SourceFiles;
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::{Diagnostic, DiagnosticCode, Location};

use super::MOST_DEFINITIONS;
use crate::worker::link::transpile::{MOST_DIAGNOSTICS, SourceFile};
use crate::worker::modules;

const SCALARS: &str =
    "double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string bytes";

pub(super) fn of_syntax(file: SourceFile, error: &protox::Error) -> Vec<Diagnostic> {
    let diagnostics = each_in(error).map(|report| {
        // Only an error at the end of the file has no label.
        let offset = offset_of(report).unwrap_or(file.text.trim_end().len());
        let found = diagnostic(DiagnosticCode::SourceParseFailed, locate(file, offset), report);
        if found.message.ends_with("found 'edition'") {
            Diagnostic::error(DiagnosticCode::Unsupported, found.location, "protobuf editions are not supported")
                .with_hint("write `syntax = \"proto3\";`, and `optional` on each field that may be absent")
        } else if found.message.starts_with("fields must have a label") {
            found.with_hint("start the file with `syntax = \"proto3\";`, or give the field a label")
        } else if found.hint.as_ref().is_some_and(|hint| hint.starts_with("imports may not")) {
            // The parser calls this an invalid group name.
            Diagnostic { message: "an import cannot have `.`, `..` or `\\` in its path".into(), ..found }
                .with_hint("give the path from this file's folder, or from a folder above it: \"common/money.proto\"")
        } else {
            found
        }
    });
    let mut diagnostics: Vec<_> = diagnostics.collect();
    // The rest of such a file would be read as proto2, and be full of errors that are not there.
    if let Some(at) = diagnostics.iter().position(|it| it.code == DiagnosticCode::Unsupported) {
        return vec![diagnostics.swap_remove(at)];
    }
    diagnostics
}

pub(super) fn of_meaning(file: SourceFile, error: DescriptorError, pool: &DescriptorPool) -> Vec<Diagnostic> {
    let first = locate(file, offset_at(file, error.line().unwrap_or(0), error.column().unwrap_or(0)));
    // Placing an error takes a pass over the file.
    if error.related().is_some_and(|others| others.count() >= MOST_DIAGNOSTICS) {
        return vec![explain(diagnostic(DiagnosticCode::InvalidSchema, first, &error), file, pool)];
    }
    // The parser counts columns in bytes, and this takes them for characters. In ASCII the two agree.
    let ascii: String = file.text.bytes().map(|byte| if byte.is_ascii() { char::from(byte) } else { '?' }).collect();
    let error = error.with_source_code(&ascii);
    let diagnostics = each_in(&error).map(|report| {
        let location = offset_of(report).map_or_else(|| first.clone(), |offset| locate(file, offset));
        explain(diagnostic(DiagnosticCode::InvalidSchema, location, report), file, pool)
    });
    diagnostics.collect()
}

pub(super) fn missing_import(import: &str, location: Location, files: &SourceFiles) -> Diagnostic {
    let own = files.keys().filter(|name| modules::is_proto(name));
    let spellings = own.flat_map(|name| iter::successors(Some(&**name), |path| Some(path.split_once('/')?.1)));
    let suggestion = if import.starts_with("google/protobuf/") {
        did_you_mean(import, DescriptorPool::global().files().map(|file| file.name().to_owned()))
    } else {
        did_you_mean(import, spellings.filter(|path| *path != import && !location.file.ends_with(path)))
    };
    let message = format!("there is no file `{}` to import", excerpt(import));
    Diagnostic::error(DiagnosticCode::UnresolvedImport, location, message)
        .with_hint("add the file; its path starts from the folder of this one, or from a folder above it")
        .with_suggestion(suggestion)
}

pub(super) fn cycle(files: &[&str], location: Location) -> Diagnostic {
    let message = format!("these files import each other: {} -> {}", files.join(" -> "), files[0]);
    Diagnostic::error(DiagnosticCode::ForbiddenImport, location, message)
        .with_hint("put messages that refer to each other in one file")
}

pub(super) fn clash_with_well_known(error: &DescriptorError, location: Location) -> Diagnostic {
    Diagnostic::error(DiagnosticCode::InvalidSchema, location, error.to_string())
        .with_hint("the files in `google/protobuf` are built in: import those, and remove your own definition")
}

pub(super) fn too_large(file: SourceFile, definitions: usize) -> Diagnostic {
    let message =
        format!("this file has {definitions} messages, fields, enums and values, and the most is {MOST_DEFINITIONS}");
    Diagnostic::error(DiagnosticCode::LimitExceeded, file.locate(0), message).with_hint("split it into several files")
}

/// Zod would silently drop a field with this name.
pub(super) fn unusable_field(file: SourceFile, compiled: &FileDescriptor) -> Option<Diagnostic> {
    let mut pending: Vec<_> = compiled.messages().collect();
    while let Some(message) = pending.pop() {
        if let Some(field) = message.get_field_by_name("__proto__") {
            let location = place_of(file, compiled.file_descriptor_proto(), field.path());
            let refusal =
                Diagnostic::error(DiagnosticCode::Unsupported, location, "a field cannot be named `__proto__`");
            return Some(refusal.with_hint("JavaScript reserves that name: choose another"));
        }
        pending.extend(message.child_messages());
    }
    None
}

/// Where the part of `parsed` that is at `path` is written.
pub(super) fn place_of(file: SourceFile, parsed: &FileDescriptorProto, path: &[i32]) -> Location {
    let mut locations = parsed.source_code_info.iter().flat_map(|info| &info.location);
    match locations.find(|location| location.path == path).map(|location| &*location.span) {
        Some([line, column, ..]) => locate(file, offset_at(file, *line as usize, *column as usize)),
        _ => file.locate(0),
    }
}

/// Adds a hint to the errors that are most often made.
fn explain(found: Diagnostic, file: SourceFile, pool: &DescriptorPool) -> Diagnostic {
    if found.message.contains("is already defined in file") {
        return found.with_hint("rename one of them, or give each file a `package` of its own");
    }
    let undefined = found.message.strip_prefix("name '").and_then(|rest| rest.strip_suffix("' is not defined"));
    let Some(name) = undefined.filter(|_| found.hint.is_none()) else { return found };
    let short_name = name.rsplit('.').next().unwrap_or(name);
    let hint = match DescriptorPool::global().get_message_by_name(&format!("google.protobuf.{short_name}")) {
        Some(known) => format!("write `{}`, and add `import \"{}\";`", known.full_name(), known.parent_file().name()),
        None => {
            let words = || file.text.split(|it: char| it.is_whitespace() || it == '{');
            let own = words().zip(words().skip(1)).filter(|(before, _)| ["message", "enum"].contains(before));
            let imported = (pool.all_messages().map(|it| it.full_name().to_owned()))
                .chain(pool.all_enums().map(|it| it.full_name().to_owned()));
            let known = own.map(|(_, name)| name).chain(SCALARS.split(' ')).map(String::from).chain(imported);
            did_you_mean(name, known.filter(|known| known != name)).unwrap_or_else(|| {
                format!("define it, import the file that does, or use one of: {}", SCALARS.replace(' ', ", "))
            })
        }
    };
    found.with_hint(hint)
}

fn each_in(report: &dyn Report) -> impl Iterator<Item = &dyn Report> {
    iter::once(report).chain(report.related().into_iter().flatten()).take(MOST_DIAGNOSTICS)
}

fn diagnostic(code: DiagnosticCode, location: Location, report: &dyn Report) -> Diagnostic {
    // A message quotes the token that it is about, however long.
    let message = report.to_string().split('\'').map(excerpt).collect::<Vec<_>>().join("'");
    Diagnostic::error(code, location, message).with_suggestion(report.help().map(|help| help.to_string()))
}

/// Where two things conflict, the last label is on the one to change.
fn offset_of(report: &dyn Report) -> Option<usize> {
    Some(report.labels()?.last()?.offset())
}

/// Both count from 0, and the column counts bytes.
fn offset_at(file: SourceFile, line: usize, column: usize) -> usize {
    file.text.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
}

fn locate(file: SourceFile, offset: usize) -> Location {
    Location::of_offset(file.name, file.text, offset)
}
