//! How two revisions differ.

use anstyle::{AnsiColor, Style};
use toolwright_runtime::RevisionDiff;

use super::{FAINT, HEADING, plain};

/// What matters most to an approver comes last, where a terminal leaves it on show. It is empty if they are the same.
pub(crate) fn revisions(diff: &RevisionDiff) -> String {
    let patches = diff.source.iter().chain(&diff.schemas).map(|patch| (patch.name.as_str(), &patch.diff));
    let grants = Some(("Grants", &diff.grants)).filter(|(_, lines)| !lines.is_empty());
    patches
        .chain(grants)
        .map(|(name, lines)| format!("{HEADING}{}{HEADING:#}\n{}\n", plain(name), coloured(lines)))
        .collect()
}

fn coloured(lines: &str) -> String {
    let line = |line: &str| {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            Some('@') => FAINT,
            _ => Style::new(),
        };
        format!("  {style}{}{style:#}\n", plain(line))
    };
    lines.lines().map(line).collect()
}
