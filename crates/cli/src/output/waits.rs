//! What a run waits for, and the commands that give it.

use toolwright_model::RunId;
use toolwright_runtime::{ActionRequest, PendingAction, Question, RunView};

use super::{CAUTION, FAINT, HEADING, indent, plain, pretty, quoted};

/// What goes around a command that is printed for someone to run.
pub(crate) struct Invocation {
    pub change_of_folder: String,
    pub options: String,
}

impl Invocation {
    pub(crate) fn runs(&self, verb: &str, run: &RunId) -> String {
        format!("{}toolwright runs {verb} {run}{}", self.change_of_folder, self.options)
    }

    pub(crate) fn ways_to_decide(&self, approval: &str) -> String {
        let command = |verb| format!("{}toolwright approvals {verb} {approval}{}", self.change_of_folder, self.options);
        format!("Decide with one of:\n  {}\n  {} --reason TEXT", command("approve"), command("reject"))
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
    blocks.extend(agent_call(run));
    blocks.join("\n")
}

/// No command ends this wait.
pub(crate) fn agent_call(run: &RunView) -> Option<String> {
    let id = &run.pending_agent_call.as_ref()?.id;
    Some(format!("{CAUTION}{:>11}{CAUTION:#} for an MCP client to play an Agent: the call {id}\n", "Waiting"))
}

/// Who asks, what about, and the question itself. Content is never cut short: a person approves what they see.
pub(crate) fn subject(action: &PendingAction) -> String {
    let body = match &action.request {
        ActionRequest::UserAskQuestions(questions) => match questions.as_slice() {
            [only] => question(only),
            // The commands that answer them go by id.
            several => several
                .iter()
                .map(|asked| format!("{:12}{FAINT}{}:{FAINT:#}\n{}", "", plain(quoted(&asked.id)), question(asked)))
                .collect(),
        },
        ActionRequest::UserAskConfirmation(asked) => quotation(&asked.content) + &prompt(&asked.context),
        ActionRequest::Approval(call) => quotation(&pretty(&call.input)) + &prompt(&call.question()),
        ActionRequest::Signal(signal) => prompt(&signal.prompt),
    };
    heading(action) + &body
}

pub(crate) fn heading(action: &PendingAction) -> String {
    let wanted = match &action.request {
        ActionRequest::UserAskQuestions(questions) => match questions.as_slice() {
            [only] if only.mask.is_some() => "a secret".into(),
            [_] => "an answer".into(),
            several => format!("{} answers", several.len()),
        },
        ActionRequest::UserAskConfirmation(_) => "approval".into(),
        ActionRequest::Approval(_) => "an operator's approval".into(),
        ActionRequest::Signal(signal) => format!("the signal `{}`", signal.signal_name),
    };
    let deadline = action.expires_at.map(|deadline| format!(", until {deadline}")).unwrap_or_default();
    let place = format!("for {wanted} at {} in {}{deadline}", action.cursor.step_name, action.flow_name);
    format!("{CAUTION}{:>11}{CAUTION:#} {}\n", "Waiting", plain(place))
}

pub(crate) fn question(asked: &Question) -> String {
    let options = indent(&plain(asked.option_lines().join("\n")), 14);
    quotation(asked.description.as_deref().unwrap_or_default()) + &prompt(&asked.question) + &options
}

pub(crate) fn commands(run: &RunView, action: &PendingAction, invocation: &Invocation) -> String {
    let has_rivals = run.pending_actions.len() > 1;
    let choice = if has_rivals { format!(" --action {}", action.id) } else { String::new() };
    let answer = invocation.runs("answer", &run.run_id) + &choice;
    let lines = match &action.request {
        ActionRequest::UserAskQuestions(questions) if questions.iter().any(|asked| asked.mask.is_some()) => {
            format!("Answer at a terminal, or on standard input, with:\n  {answer} -")
        }
        ActionRequest::UserAskQuestions(questions) => {
            let each = questions.iter().map(|asked| format!(" --answer {} TEXT", quoted(&asked.id)));
            let given = if questions.len() == 1 { " TEXT".into() } else { each.collect::<String>() };
            let skips = questions.iter().filter(|asked| asked.is_skippable);
            let skips: String = skips.map(|asked| format!(" --skip {}", quoted(&asked.id))).collect();
            let otherwise = if skips.is_empty() { "" } else { "\nIn place of an answer, you may give:" };
            format!("Answer with:\n  {answer}{given}{otherwise}{skips}")
        }
        ActionRequest::UserAskConfirmation(asked) => {
            let who = match asked.approvers.as_slice() {
                [] => String::new(),
                labels => format!(", by `--server` and a token labelled {},", labels.join(" or ")),
            };
            format!("Answer{who} with one of:\n  {answer} --approve\n  {answer} --reject --feedback TEXT")
        }
        ActionRequest::Approval(_) => invocation.ways_to_decide(&action.id),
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

fn quotation(text: &str) -> String {
    plain(text).lines().map(|line| format!("{:12}{FAINT}│{FAINT:#} {line}\n", "")).collect()
}

fn prompt(text: &str) -> String {
    plain(text).lines().map(|line| format!("{:12}{HEADING}{line}{HEADING:#}\n", "")).collect()
}
