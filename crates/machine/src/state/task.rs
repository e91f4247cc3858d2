//! The current step as an MCP client's task. Its claim and its receipts are read off the step's effects.

use serde::Deserialize;
use serde_json::Value;
use toolwright_model::effect::EffectRequest;
use toolwright_model::task::{Move, MoveKind, OpenTask, TaskPhase};
use toolwright_model::wait::Subject;
use toolwright_model::{Result, Timestamp};

use super::{Effect, RunState};

#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// Each wait for a move is followed by what that move asked for, if it asked for anything.
    effects: &'a [Effect],
    first: &'a OpenTask,
}

pub struct Receipt<'a> {
    pub tool_call_id: String,
    pub tool_id: String,
    pub input: Value,
    /// Absent while the Tool runs.
    pub result: Option<&'a Result<Value>>,
}

impl RunState {
    pub fn task(&self) -> Option<Task<'_>> {
        let effects = &self.open_visits().next()?.work()?.effects;
        Some(Task { effects, first: effects.first()?.awaited_task()? })
    }
}

impl<'a> Task<'a> {
    pub fn view(&self) -> OpenTask {
        let phase = if self.effects[0].result.is_some() { TaskPhase::Claimed } else { TaskPhase::Available };
        OpenTask { phase, ..self.first.clone() }
    }

    /// Its claim is the one that holds.
    pub fn last_move(&self) -> Option<Move> {
        self.effects.iter().rev().find_map(Effect::clients_move)
    }

    /// It stays open while a Tool runs, but not while a result is being checked.
    pub fn is_open(&self) -> bool {
        self.idle_since().is_some() || self.last_move().is_some_and(|made| !made.kind.ends_the_task())
    }

    /// Since when it has been the client's turn, if it is.
    pub fn idle_since(&self) -> Option<Timestamp> {
        let last = self.effects.last()?;
        (last.awaited_task().is_some() && last.result.is_none()).then_some(last.requested_at)
    }

    pub fn receipts(&self) -> impl Iterator<Item = Receipt<'a>> {
        let effects = self.effects;
        effects.iter().enumerate().filter_map(move |(index, effect)| {
            let MoveKind::CallTool { tool_call_id, tool_id, input } = effect.clients_move()?.kind else { return None };
            let result = effects.get(index + 1).and_then(|call| call.result.as_ref());
            Some(Receipt { tool_call_id, tool_id, input, result })
        })
    }

    /// What came of the move that settled the wait with this sequence number, once that is known.
    pub fn result_after(&self, sequence: u32) -> Option<&'a Result<Value>> {
        self.effects.get(sequence as usize + 1)?.result.as_ref()
    }
}

impl Effect {
    pub(crate) fn awaited_task(&self) -> Option<&OpenTask> {
        match &self.request {
            EffectRequest::Answer(wait) if let Subject::AgentTask(task) = &wait.subject => Some(task),
            _ => None,
        }
    }

    pub(crate) fn clients_move(&self) -> Option<Move> {
        self.awaited_task()?;
        Move::deserialize(self.result.as_ref()?.as_ref().ok()?).ok()
    }
}
