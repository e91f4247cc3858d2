//! What a run waits for, and the commands that give it.

use std::fmt::Write;

use toolwright_model::RunId;
use toolwright_runtime::{ActionRequest, PendingAction, RunView};

use super::{CAUTION, FAINT, HEADING, indent, plain, quoted};

/// What goes around a command that is printed for someone to run.
pub(crate) struct Invocation {
    pub change_of_folder: String,
    pub options: String,
}

impl Invocation {
    pub(crate) fn runs(&self, verb: &str, run: &RunId) -> String {
        format!("{}toolwright runs {verb} {run}{}", self.change_of_folder, self.options)
    }
}

/// Each of a run's waits, with its commands.
pub(crate) fn all(run: &RunView, invocation: &Invocation) -> String {
    const MOST: usize = 20;
    let shown = run.pending_actions.iter().take(MOST);
    let mut blocks: Vec<String> = shown.map(|action| subject(action) + &commands(run, action, invocation)).collect();
    if run.pending_actions.len() > MOST {
        let more = run.pending_actions.len() - MOST;
        blocks.push(format!("And {more} more, which `{} --json` lists.\n", invocation.runs("show", &run.run_id)));
    }
    blocks.join("\n")
}

/// Who asks, what about, and the question itself. Content is never cut short: a person approves what they see.
pub(crate) fn subject(action: &PendingAction) -> String {
    let (wanted, prompt, content) = match &action.request {
        ActionRequest::UserAskQuestions(questions) => match questions.first() {
            Some(asked) if asked.mask.is_some() => ("a secret".into(), &*asked.question, ""),
            Some(asked) => ("an answer".into(), &*asked.question, asked.description.as_deref().unwrap_or_default()),
            None => ("an answer".into(), "", ""),
        },
        ActionRequest::UserAskConfirmation(asked) => ("approval".into(), &*asked.context, &*asked.content),
        ActionRequest::Signal(signal) => (format!("the signal `{}`", signal.signal_name), &*signal.prompt, ""),
    };
    let deadline = action.expires_at.map(|deadline| format!(", until {deadline}")).unwrap_or_default();
    let place = format!("for {wanted} at {} in {}{deadline}", action.cursor.step_name, action.flow_name);
    let mut text = format!("{CAUTION}{:>11}{CAUTION:#} {}\n", "Waiting", plain(place));
    for line in plain(content).lines() {
        _ = writeln!(text, "{:12}{FAINT}│{FAINT:#} {line}", "");
    }
    for line in plain(prompt).lines() {
        _ = writeln!(text, "{:12}{HEADING}{line}{HEADING:#}", "");
    }
    text
}

pub(crate) fn commands(run: &RunView, action: &PendingAction, invocation: &Invocation) -> String {
    let has_rivals = run.pending_actions.len() > 1;
    let choice = if has_rivals { format!(" --action {}", action.id) } else { String::new() };
    let answer = invocation.runs("answer", &run.run_id) + &choice;
    let lines = match &action.request {
        ActionRequest::UserAskQuestions(questions) if questions.iter().any(|asked| asked.mask.is_some()) => {
            format!("Answer at a terminal, or on standard input, with:\n  {answer} -")
        }
        ActionRequest::UserAskQuestions(_) => format!("Answer with:\n  {answer} TEXT"),
        ActionRequest::UserAskConfirmation(asked) => {
            let who = match asked.approvers.as_slice() {
                [] => String::new(),
                labels => format!(", by `--server` and a token labelled {},", labels.join(" or ")),
            };
            format!("Answer{who} with one of:\n  {answer} --approve\n  {answer} --reject --feedback TEXT")
        }
        ActionRequest::Signal(signal) => {
            let (run, step) = if has_rivals {
                (&action.run_id, format!(" --step {}", quoted(&action.cursor.step_name)))
            } else {
                (&run.run_id, String::new())
            };
            let (command, name) = (invocation.runs("signal", run), quoted(&signal.signal_name));
            format!("Send it, with any payload after its name, with:\n  {command} {name}{step}")
        }
    };
    indent(&plain(lines), 12)
}
