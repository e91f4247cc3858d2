//! Calls that were made: listed, traced, or made again.

use std::fmt::Write;

use toolwright_runtime::{CallView, ReplayReport, Trace, Traced};

use super::{BAD, FAINT, HEADING, brief, count, indent, plain, table};

pub(crate) fn calls(calls: &[CallView]) -> String {
    let rows = calls.iter().map(|call| {
        let result = match (&call.error, &call.output) {
            (Some(error), _) => format!("{}: {error}", error.code),
            (None, output) => output.as_ref().map(ToString::to_string).unwrap_or_default(),
        };
        [
            call.call_id.to_string(),
            call.at.to_string(),
            call.revision.to_string(),
            call.verdict.to_string(),
            brief(&result),
        ]
    });
    table(["CALL", "WHEN", "REVISION", "VERDICT", "RESULT"], rows)
}

/// Long values are cut short. `--json` has them whole.
pub(crate) fn trace(trace: &Trace) -> String {
    let mut text = format!("{HEADING}{}, revision {}{HEADING:#}\n", plain(&trace.entry), trace.revision);
    if let earlier @ 1.. = trace.earlier_steps {
        _ = writeln!(text, "{FAINT}After {}, which `--before {earlier}` shows{FAINT:#}", count(earlier, "step"));
    }
    for step in &trace.steps {
        let attempt = if step.attempt > 1 { format!(", attempt {}", step.attempt) } else { String::new() };
        let revision =
            if step.revision == trace.revision { String::new() } else { format!(", revision {}", step.revision) };
        _ = writeln!(text, "\n{HEADING}{}{HEADING:#}{attempt}{revision}{}", plain(&step.step), time(&step.outcome));
        text += &indent(&line("in", &step.input), 2);
        for effect in &step.effects {
            let call = effect.call_id.as_ref().map(|id| format!(" {FAINT}{id}{FAINT:#}")).unwrap_or_default();
            let request = Some(&effect.request).filter(|request| !request.is_null());
            let request = request.map(|request| format!(" {}", plain(brief(&request.to_string())))).unwrap_or_default();
            _ = writeln!(text, "  {}{request}{}{call}", effect.kind, time(&effect.outcome));
            let hidden = effect.canary_error.as_ref().map(|error| line("canary", format!("{}: {error}", error.code)));
            text += &indent(&(hidden.unwrap_or_default() + &ending(&effect.outcome)), 4);
        }
        text += &indent(&ending(&step.outcome), 2);
    }
    text
}

pub(crate) fn replay(ReplayReport { same, different, skipped, diffs }: &ReplayReport) -> String {
    let skipped = if *skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
    diffs.iter().fold(format!("{same} the same, {different} different{skipped}\n"), |text, diff| {
        let values = line("in", &diff.input) + &line("live", &diff.expected) + &line("this", &diff.actual);
        format!("{text}  {}: {}\n{}", diff.call_id, plain(&diff.message), indent(&values, 4))
    })
}

fn ending(outcome: &Traced) -> String {
    let logs = outcome.logs.iter().map(|logged| line(&logged.level.to_string(), &logged.message));
    let output = outcome.output.iter().map(|output| line("out", output));
    let error = outcome
        .error
        .iter()
        .map(|error| format!("{BAD}{}{BAD:#} {}\n", plain(&error.code), plain(brief(&error.message))));
    logs.chain(output).chain(error).collect()
}

fn time(outcome: &Traced) -> String {
    format!(" {FAINT}({}){FAINT:#}", outcome.duration_ms.map_or("unfinished".into(), |ms| format!("{ms} ms")))
}

fn line(label: &str, value: impl ToString) -> String {
    format!("{FAINT}{label:<6}{FAINT:#} {}\n", plain(brief(&value.to_string())))
}
