//! Diagnostics and failures, shown at their line of source.

use std::collections::HashMap;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use toolwright_model::bundle::SourceFiles;
use toolwright_model::{Diagnostic, Error, Location, Revision};

use super::{aside, plain};
use crate::workspace::without_bom;

/// Each names a file on disk.
pub(crate) fn diagnostics(diagnostics: &[Diagnostic]) {
    let mut sources = HashMap::new();
    for Diagnostic { severity, code, message, location, hint } in diagnostics {
        let level = if *severity == toolwright_model::Severity::Error { Level::ERROR } else { Level::WARNING };
        let source = sources.entry(&location.file).or_insert_with(|| {
            // The diagnostic may be that the file is far too large, or is a pipe.
            let is_small =
                std::fs::metadata(&location.file).is_ok_and(|metadata| metadata.is_file() && metadata.len() < 16 << 20);
            is_small.then(|| std::fs::read_to_string(&location.file).ok()).flatten()
        });
        let group = Group::with_title(level.primary_title(plain(message)).id(code.to_string()));
        let group = point_at(group, location, source.as_deref());
        aside(render(group.elements(hint.iter().map(|hint| Level::HELP.message(plain(hint))))) + "\n");
    }
}

/// An error with all of its report. `sources` are those of the revision that failed.
pub(crate) fn explain(error: &Error, sources: Option<&SourceFiles>) -> String {
    let report = &error.report;
    let mut group = Group::with_title(Level::ERROR.secondary_title(plain(&error.message)).id(plain(&error.code)));
    if let Some(frame) = report.stack.first() {
        let location = Location { file: frame.file.clone(), line: frame.line, column: frame.column };
        group = point_at(group, &location, sources.and_then(|files| files.get(&frame.file)).map(String::as_str));
    }
    let callers = report.stack.iter().skip(1).take(8).map(|frame| {
        let function = frame.function.as_ref().map(|name| format!("{name} at ")).unwrap_or_default();
        format!("called from {function}{}:{}:{}", frame.file, frame.line, frame.column)
    });
    let entry = report.entry.iter().zip(report.revision).map(|(entry, revision)| match revision {
        Revision::INLINE => format!("in `{entry}`"),
        _ => format!("in revision {revision} of `{entry}`"),
    });
    let step = report
        .step
        .iter()
        .map(|step| format!("at step `{}` of `{}`, attempt {}", step.step_name, step.flow_name, step.attempt));
    let input = report.input.iter().map(|input| format!("input: {}", shortened(&input.to_string())));
    let seen = [("State", &report.state), ("read model", &report.read_model)];
    let seen = seen
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name}: {}", shortened(&value.as_ref()?.to_string()))));
    let logs =
        report.logs.iter().flatten().map(|line| format!("logged ({}): {}", line.level, shortened(&line.message)));
    let notes = callers
        .chain(entry)
        .chain(step)
        .chain(input)
        .chain(seen)
        .chain(logs)
        .map(|note| Level::NOTE.message(plain(note)));
    render(group.elements(notes).elements(error.hint.iter().map(|hint| Level::HELP.message(plain(in_commands(hint))))))
}

/// The runtime writes its hints for those who call operations.
fn in_commands(hint: &str) -> String {
    const COMMANDS: [(&str, &str); 10] = [
        ("`call_list`", "`toolwright calls`"),
        ("`tool_search`", "`toolwright tool list`"),
        ("`list_workflows`", "`toolwright status`"),
        ("`list_runs`", "`toolwright runs list`"),
        ("`get_run` gives its `pendingActions`", "`toolwright runs show` says what it waits for"),
        ("`get_run`", "`toolwright runs show`"),
        ("`signal_run`", "`toolwright runs signal`"),
        ("`retry_run`", "`toolwright runs retry`"),
        ("by its `stepId` and its `runId`, which `pendingActions` gives", "as `toolwright runs show` does"),
        ("a `stepId`", "`--step`"),
    ];
    COMMANDS.iter().fold(hint.into(), |hint: String, (operation, command)| hint.replace(operation, command))
}

fn point_at<'a>(group: Group<'a>, location: &Location, source: Option<&'a str>) -> Group<'a> {
    let (file, number, column) = (plain(&location.file), location.line as usize, location.column as usize);
    let Some(line) = source.and_then(|source| without_bom(source).lines().nth(number.saturating_sub(1))) else {
        return group.element(Origin::path(file).line(number).char_column(column));
    };
    // A place has no length, so the word that starts there is underlined.
    let start = line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(offset, _)| offset);
    let word = line[start..].chars().take(80).take_while(|char| char.is_alphanumeric() || *char == '_');
    let span = start..start + word.map(char::len_utf8).sum::<usize>();
    group.element(Snippet::source(line).line_start(number).path(file).annotation(AnnotationKind::Primary.span(span)))
}

fn render(group: Group<'_>) -> String {
    Renderer::styled().render(&[group])
}

fn shortened(text: &str) -> String {
    const LONGEST: usize = 500;
    if text.len() <= LONGEST { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(LONGEST)]) }
}
