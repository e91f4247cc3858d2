//! References such as `@tools/review:note`, and the files that they lead to.

use toolwright_model::DiagnosticCode::{InvalidReference, SourceReadFailed};
use toolwright_model::Location;
use toolwright_model::bundle::SourceFiles;
use toolwright_model::package::{Expected, Export, Reference};

use crate::files::File;
use crate::report::{Report, quoted};
use crate::yaml::{Fields, Written};

/// A file that a package's YAML refers to, whether or not it is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// From the package's root. A Skill's is that of its `SKILL.md`.
    pub file: String,
    /// Of the reference.
    pub location: Location,
}

/// Where the resources of one kind are.
pub(super) struct Directory {
    name: &'static str,
    /// What a reference may leave out of a file's name. The first is the usual one.
    suffixes: &'static [&'static str],
}

const MODULE: &[&str] = &[".ts"];
pub(super) const STAGES: Directory = Directory { name: "stages", suffixes: &[".yaml", ".yml"] };
pub(super) const AGENTS: Directory = Directory { name: "agents", suffixes: &[".md"] };
pub(super) const SKILLS: Directory = Directory { name: "skills", suffixes: &["/SKILL.md"] };

pub(super) struct Resources<'f> {
    pub files: &'f SourceFiles,
    pub mentioned: Vec<Resource>,
    /// Those whose module is there, so that the linker does not miss it a second time.
    pub references: Vec<Reference>,
}

/// A reference that is well formed.
struct Parsed<'n> {
    /// The names that its file may have.
    candidates: Vec<String>,
    export: Option<&'n str>,
}

impl<'f> Resources<'f> {
    pub(super) fn new(files: &'f SourceFiles) -> Self {
        Self { files, mentioned: Vec::new(), references: Vec::new() }
    }

    pub(super) fn file(
        &mut self,
        written: Written<'_>,
        directory: &Directory,
        report: &mut Report,
    ) -> Option<File<'f>> {
        self.find(written, directory, report).map(|(file, _)| file)
    }

    pub(super) fn export(&mut self, written: Written<'_>, expected: Expected, report: &mut Report) -> Option<Export> {
        let (file, name) = self.find(written, &Directory::of(expected), report)?;
        let export = Export::new(file.name, name.unwrap_or("default"));
        self.references.push(Reference { export: export.clone(), expected, location: report.locate(written.position) });
        Some(export)
    }

    pub(super) fn required_export(
        &mut self,
        fields: &Fields<'_>,
        key: &str,
        expected: Expected,
        report: &mut Report,
    ) -> Option<Export> {
        let example = format!("{key}: \"@{}/draft\"", Directory::of(expected).name);
        self.export(fields.required(&[key], &example, report)?, expected, report)
    }

    fn find<'n>(
        &mut self,
        written: Written<'n>,
        directory: &Directory,
        report: &mut Report,
    ) -> Option<(File<'f>, Option<&'n str>)> {
        let Parsed { candidates, export } = directory.parse(written, report)?;
        let found: Vec<_> =
            candidates.iter().filter_map(|name| self.files.get_key_value(name)).map(File::from).collect();
        let name = found.first().map_or(candidates[0].as_str(), |file| file.name);
        self.mentioned.push(Resource { file: name.into(), location: report.locate(written.position) });
        match found.as_slice() {
            [only] => return Some((*only, export)),
            [first, second, ..] => {
                let message = format!("there is both a {} and a {}", quoted(first.name), quoted(second.name));
                report.error(InvalidReference, written.position, message).hint("remove one of them");
            }
            [] => {
                let others = self.files.keys().filter_map(|other| directory.path_of(other));
                report
                    .error(SourceReadFailed, written.position, format!("there is no file {}", quoted(name)))
                    .hint("add it to the package, or refer to one that is there")
                    .suggest(directory.path_of(name).unwrap_or_default(), others);
            }
        }
        None
    }
}

impl Directory {
    fn of(expected: Expected) -> Self {
        let name = match expected {
            Expected::Code => "codes",
            Expected::Initializer => "initializers",
            Expected::StateSchema | Expected::OutputSchema => "schemas",
            Expected::Tool => "tools",
        };
        Self { name, suffixes: MODULE }
    }

    /// The `<path>` by which a file would be referred to.
    fn path_of<'f>(&self, file: &'f str) -> Option<&'f str> {
        let inside = file.strip_prefix(self.name)?.strip_prefix('/')?;
        self.suffixes.iter().find_map(|suffix| inside.strip_suffix(suffix))
    }

    fn parse<'n>(&self, written: Written<'n>, report: &mut Report) -> Option<Parsed<'n>> {
        let (name, suffix) = (self.name, self.suffixes[0]);
        let export = if self.suffixes == MODULE { ", with `:<export>` unless it is the default one" } else { "" };
        let refuse = |flaw| {
            report
                .error(InvalidReference, written.position, format!("the reference {} {flaw}", quoted(written.text)))
                .hint(format_args!("write `\"@{name}/<path>\"` for `{name}/<path>{suffix}`{export}"));
        };
        self.split(written.text).map_err(refuse).ok()
    }

    /// The error completes a sentence about the reference.
    fn split<'n>(&self, text: &'n str) -> Result<Parsed<'n>, String> {
        let (place, export) = text.split_once(':').map_or((text, None), |(place, export)| (place, Some(export)));
        let segments: Vec<_> = place.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
        let flaw = match (place.strip_prefix('@'), export) {
            (None, _) => "does not start with `@`",
            _ if place.contains('\\') => "has a backslash",
            _ if segments.contains(&"..") => "has a `..` part",
            _ if segments[0][1..] != *self.name => return Err(format!("must be to a file in `{}`", self.name)),
            (_, Some(_)) if self.suffixes != MODULE => "names an export, which only a module has",
            (_, Some(export)) if !is_identifier(export) => "has no valid name of an export after its `:`",
            _ if matches!(segments[1..], [] | ["SKILL.md"]) => "has no path",
            _ => {
                let path = &segments.join("/")[1..];
                let candidates: Vec<_> = match self.path_of(path) {
                    Some(_) => vec![path.into()],
                    None => self.suffixes.iter().map(|suffix| format!("{path}{suffix}")).collect(),
                };
                if !candidates[0].ends_with(".d.ts") {
                    return Ok(Parsed { candidates, export });
                }
                "is to a file of declarations, which has no values"
            }
        };
        Err(flaw.into())
    }
}

fn is_identifier(name: &str) -> bool {
    let is_letter = |letter: char| letter.is_ascii_alphabetic() || matches!(letter, '_' | '$');
    name.starts_with(is_letter) && name.chars().all(|letter| is_letter(letter) || letter.is_ascii_digit())
}
