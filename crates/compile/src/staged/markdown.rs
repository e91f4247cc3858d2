//! The file of an Agent or a Skill: frontmatter between two `---` lines, and then prose.

use toolwright_model::{DiagnosticCode, Text};

use super::names;
use crate::files::File;
use crate::report::{Position, Report};
use crate::yaml::{self, Fields};

const FENCE: &str = "---";

#[derive(Clone)]
pub(super) struct Markdown {
    pub name: String,
    pub description: Text,
    /// Trimmed.
    pub body: Text,
}

pub(super) fn read(file: File<'_>, report: &mut Report) -> Option<Markdown> {
    report.in_file(file.name, |report| {
        let (frontmatter, body) = split(file.text, report)?;
        let document = yaml::read_strictly(frontmatter, report)?;
        let fields = Fields::read(&document, "the frontmatter", &["name", "description"], report)?;
        let name = names::required(&fields, "name", "name: reviewer", report);
        let description = fields.required_node("description", "description: Reviews a draft.", report)?;
        let description = description.expect_text("`description`", report)?.text.into();
        Some(Markdown { name: name?.text.into(), description, body: body.trim().into() })
    })
}

/// The frontmatter keeps its opening line, which is YAML too, so that its positions are those of the file.
fn split<'t>(text: &'t str, report: &mut Report) -> Option<(&'t str, &'t str)> {
    let lines = text.split_inclusive('\n').scan(0, |end, line| {
        let start = std::mem::replace(end, *end + line.len());
        Some((start..*end, line))
    });
    let mut fences = lines.filter(|(_, line)| line.trim_end() == FENCE).map(|(range, _)| range);
    let (message, hint) = match (fences.next().filter(|opening| opening.start == 0), fences.next()) {
        (Some(_), Some(closing)) => return Some((&text[..closing.start], &text[closing.end..])),
        (Some(_), None) => ("the frontmatter is never closed", "put a line `---` after its `name` and `description`"),
        (None, _) => (
            "the file does not open with frontmatter",
            "start it with the lines `---`, `name: <name>`, `description: <text>` and `---`",
        ),
    };
    report.error(DiagnosticCode::SourceParseFailed, Position::START, message).hint(hint);
    None
}
