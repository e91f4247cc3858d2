//! A run's events, as lines on standard error.

use std::collections::HashMap;
use std::io::{IsTerminal, Write};
use std::time::Duration;

use anstyle::Style;
use toolwright_model::{Error, Timestamp};
use toolwright_runtime::{RunEvent, RunEventKind};

use super::attempts::Attempt;
use crate::output::{BAD, CAUTION, FAINT, GOOD, aside, brief, count, plain, progress};

pub(super) const TICK: Duration = Duration::from_millis(250);

/// How many lines may come at once. After those, there is one for every so many ticks.
const BURST: u32 = 60;
const TICKS_PER_LINE: u32 = 8;

pub(super) struct Progress {
    /// The title and the start of each step in progress.
    steps: HashMap<String, (String, Timestamp)>,
    tools: HashMap<String, (String, Option<Attempt>)>,
    /// The step that started last. If it finishes before anything else happens, one line will do for both.
    unannounced: Option<String>,
    /// In ticks.
    allowance: u32,
    left_out: usize,
    /// The turns that have yet to say anything, and the one being shown. Two at once would be unreadable.
    silent_turns: Vec<String>,
    speaking_turn: Option<String>,
    is_mid_line: bool,
    shows_text: bool,
}

impl Progress {
    pub(super) fn new() -> Self {
        Self {
            steps: HashMap::new(),
            tools: HashMap::new(),
            unannounced: None,
            allowance: BURST * TICKS_PER_LINE,
            left_out: 0,
            silent_turns: Vec::new(),
            speaking_turn: None,
            is_mid_line: false,
            shows_text: std::io::stderr().is_terminal(),
        }
    }

    pub(super) fn show(&mut self, RunEvent { at, kind, .. }: RunEvent) {
        match kind {
            RunEventKind::StepStarted { stage, step, step_type, role, attempt, .. } => {
                self.announce();
                let title = title(stage, &step, &step_type, role);
                if attempt > 1 {
                    self.line(CAUTION, "Retrying", &format!("{title}, attempt {attempt}"));
                } else {
                    self.unannounced = Some(step.clone());
                }
                self.steps.insert(step, (title, at));
            }
            RunEventKind::StepFinished { step, error, branch_key, .. } => self.finish(step, error, branch_key, at),
            RunEventKind::ModelStarted { id, .. } if self.shows_text => self.silent_turns.push(id),
            RunEventKind::TextDelta { id, text } => self.speak(id, &text),
            RunEventKind::ModelFinished { id, .. } => {
                self.silent_turns.retain(|turn| *turn != id);
                if self.speaking_turn.take_if(|turn| *turn == id).is_some() {
                    self.end_line();
                }
            }
            RunEventKind::ToolStarted { id, tool, input, .. } => {
                self.announce();
                let attempt = Attempt::of(&tool, &input);
                if attempt.is_none() {
                    self.line(FAINT, "Calling", &format!("{tool} {}", brief(&input.to_string())));
                }
                self.tools.insert(id, (tool, attempt));
            }
            RunEventKind::ToolFinished { id, output, error, .. } => match (self.tools.remove(&id), output, error) {
                (Some((tool, _)), _, Some(error)) => {
                    self.line(CAUTION, "Error", &format!("from {tool}: {}", brief(&error.message)));
                }
                (Some((_, Some(attempt))), Some(output), _) => {
                    self.end_line();
                    attempt.finding(&output).iter().for_each(|finding| attempt.show(finding));
                }
                _ => {}
            },
            RunEventKind::FellBack { revision } => {
                self.line(CAUTION, "Restarting", &format!("on the live revision {revision}, since the canary failed"));
            }
            // The wait is about to be shown in full.
            RunEventKind::Waiting { action } => _ = self.unannounced.take_if(|step| *step == action.cursor.step_name),
            _ => {}
        }
    }

    /// Takes in an event of the past, so that a step which is still open can be named when it finishes.
    pub(super) fn recall(&mut self, RunEvent { at, kind, .. }: RunEvent) {
        match kind {
            RunEventKind::StepStarted { stage, step, step_type, role, .. } => {
                self.steps.insert(step.clone(), (title(stage, &step, &step_type, role), at));
            }
            RunEventKind::StepFinished { step, .. } => _ = self.steps.remove(&step),
            _ => {}
        }
    }

    pub(super) fn tick(&mut self) {
        self.allowance = (self.allowance + 1).min(BURST * TICKS_PER_LINE);
        self.announce();
    }

    /// Makes way for a question or a result.
    pub(super) fn pause(&mut self) {
        (self.unannounced, self.allowance) = (None, BURST * TICKS_PER_LINE);
        self.end_line();
        if self.left_out > 0 {
            progress(FAINT, "…", count(std::mem::take(&mut self.left_out), "more line"));
        }
    }

    fn announce(&mut self) {
        if let Some((title, _)) = self.unannounced.take().and_then(|step| self.steps.get(&step).cloned()) {
            self.line(GOOD, "Running", &title);
        }
    }

    fn finish(&mut self, step: String, error: Option<Error>, outcome: Option<String>, at: Timestamp) {
        self.unannounced.take_if(|started| *started == step);
        self.announce();
        let (title, started_at) = self.steps.remove(&step).unwrap_or((step, at));
        let outcome = outcome.map(|outcome| format!(": {}", brief(&outcome))).unwrap_or_default();
        match (error, at.since(started_at).as_secs_f64()) {
            (Some(error), _) => self.line(BAD, "Failed", &format!("{title}: {}", brief(&error.message))),
            (None, seconds @ 1.0..) => self.line(GOOD, "Finished", &format!("{title} in {seconds:.1}s{outcome}")),
            (None, _) => self.line(GOOD, "Finished", &format!("{title}{outcome}")),
        }
    }

    fn speak(&mut self, turn: String, text: &str) {
        if let Some(position) = self.silent_turns.iter().position(|silent| *silent == turn) {
            self.silent_turns.swap_remove(position);
            self.announce();
            if self.speaking_turn.is_none() && self.spend_line() {
                self.speaking_turn = Some(turn.clone());
            }
        }
        if self.speaking_turn == Some(turn) {
            for piece in plain(text).split_inclusive('\n') {
                let margin = if self.is_mid_line { 0 } else { 12 };
                _ = write!(anstream::stderr(), "{:margin$}{FAINT}{piece}{FAINT:#}", "");
                self.is_mid_line = !piece.ends_with('\n');
            }
        }
    }

    fn line(&mut self, style: Style, verb: &str, what: &str) {
        if !self.spend_line() {
            self.left_out += 1;
            return;
        }
        self.end_line();
        match std::mem::take(&mut self.left_out) {
            0 => progress(style, verb, what),
            left_out => progress(style, verb, format!("{what}, after {}", count(left_out, "more line"))),
        }
    }

    fn spend_line(&mut self) -> bool {
        self.allowance.checked_sub(TICKS_PER_LINE).map(|left| self.allowance = left).is_some()
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            aside("");
        }
    }
}

fn title(stage: Option<String>, step: &str, step_type: &str, role: Option<String>) -> String {
    let stage = stage.map(|stage| stage + "/").unwrap_or_default();
    format!("{stage}{step} ({step_type}{})", role.map(|role| format!(" as {role}")).unwrap_or_default())
}
