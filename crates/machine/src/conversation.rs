//! The model loop. A prompt, the turns and tool calls that follow from it, and the final reply make one exchange.
//!
//! Each turn and each call is an effect, so a crash loses none of them. The conversation is not kept anywhere else:
//! it is read off the attempt's effects whenever it is needed.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Value, json};
use toolwright_model::conversation::{ChatMessage, ModelReply, ModelToolCall, ToolOffer};
use toolwright_model::effect::{EffectId, EffectRequest};
use toolwright_model::graph::{Action, DEFAULT_ROLE, Graph, ModelRole};
use toolwright_model::readers::Integer;
use toolwright_model::{Error, ErrorCode, Limit, Result, Text, json};

use crate::Machine;
use crate::state::{Effect, RunState};
use crate::steps::{Progress, StepContext, agent, step_failure};

/// What to put before the model for an `Ai` effect.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    pub role: ModelRole,
    /// The role's history, and then the current exchange.
    pub messages: Vec<ChatMessage>,
    /// Present for an Agent step: what it offers besides the role's tools.
    pub agents_tools: Option<Vec<ToolOffer>>,
}

/// How a model's call of a tool gets its result.
pub(crate) enum Served {
    ByEffect,
    AtOnce(Result<Text>),
    /// The model was offered no such tool.
    Never,
}

pub(crate) enum Exchange {
    InProgress(Box<Progress>),
    Replied(Text),
}

impl Machine<'_> {
    /// None unless the effect is an outstanding `Ai` one.
    pub fn prompt(&self, state: &RunState, id: EffectId) -> Option<Prompt> {
        let EffectRequest::Ai { role, prompt } = &state.outstanding(id)?.request else { return None };
        if id.host_call.is_some() {
            // `askAI` is one question, with no history and no tools. Its role names a `[models.NAME]` table.
            let role = ModelRole { provider: Some(role.clone()), tools: Some(Vec::new()), ..ModelRole::plain(role) };
            return Some(Prompt { role, messages: vec![ChatMessage::User(prompt.clone()?)], agents_tools: None });
        }
        let (graph, effects) = (self.graph_of(state), &state.work(id.visit)?.effects);
        if let Action::Agent(agent) = self.action_of(state, state.visit(id.visit)?) {
            return Some(agent::service::prompt(agent, graph, state, effects));
        }
        let (role, exchange) = (find_role(graph, Some(role)).ok()?.into_owned(), exchanges(effects).last()?);
        let history = state.histories.get(&role.id).into_iter().flat_map(|history| history.messages.iter().cloned());
        Some(Prompt {
            role,
            messages: history.chain(transcript(state, exchange, as_offered)).collect(),
            agents_tools: None,
        })
    }
}

/// The attempt's exchange with this number, counted from 0. `prompt` is called only if it has not begun.
pub(crate) fn exchange<'a>(
    context: &StepContext<'a>,
    number: usize,
    timeout_ms: &'a Integer,
    prompt: impl FnOnce() -> Result<String>,
) -> Result<Exchange> {
    let role = find_role(context.graph, context.role)?;
    let request = |request, deadline| Ok(Exchange::InProgress(Box::new(Progress::Request { request, deadline })));
    let turn = |prompt| EffectRequest::Ai { role: role.id.clone(), prompt };
    let Some(effects) = exchanges(&context.work.effects).nth(number) else {
        let prompt = prompt()?;
        context.evaluator.limits.check(Limit::ValueMb, prompt.len(), "the prompt")?;
        return request(
            turn(Some(prompt.into())),
            Some(context.now.plus_millis(context.evaluator.integer(timeout_ms)?)),
        );
    };
    if let Some(error) = effects.last().and_then(fatal_error) {
        return Err(error.clone());
    }

    let (rounds, deadline) = (effects.iter().filter(|effect| is_turn(effect)).count(), effects[0].deadline);
    let last_turn = effects.iter().rposition(is_turn).unwrap_or_default();
    let reply = reply_to(&effects[last_turn]).ok_or_else(|| step_failure("the model's reply could not be read"))?;
    if reply.tool_calls.is_empty() {
        if context.work.remembered > number {
            return Ok(Exchange::Replied(reply.text));
        }
        let (messages, keep) = (transcript(context.state, effects, as_offered), role.max_history_messages);
        return Ok(Exchange::InProgress(Box::new(Progress::Remember { role: role.id.clone(), messages, keep })));
    }
    if rounds > role.max_tool_rounds as usize {
        let message = format!(
            "the model passed the limit of {} rounds of tool calls (`max_tool_rounds` of the role `{}`)",
            role.max_tool_rounds, role.id
        );
        return Err(Error::new(ErrorCode::LimitExceeded, message));
    }
    let said: usize = effects.iter().filter_map(|effect| effect.result.as_ref()).map(json::encoded_length).sum();
    context.evaluator.limits.check(Limit::VariablesMb, said, "the conversation")?;

    let mut calls = reply.tool_calls.into_iter().filter_map(|call| Some((call.tool?, call.arguments)));
    match calls.nth(effects.len() - last_turn - 1) {
        Some((name, input)) => request(EffectRequest::Tool { name, input }, deadline),
        None => request(turn(None), deadline),
    }
}

/// Without an id it is the default role, which need not be declared.
pub(crate) fn find_role<'a>(graph: &'a Graph, id: Option<&str>) -> Result<Cow<'a, ModelRole>> {
    let id = id.unwrap_or(DEFAULT_ROLE);
    let is_default = |id: &str| id.eq_ignore_ascii_case(DEFAULT_ROLE);
    let declared = graph.roles.iter().find(|role| role.id == id);
    match declared.or_else(|| graph.roles.iter().find(|role| is_default(id) && is_default(&role.id))) {
        Some(role) => Ok(Cow::Borrowed(role)),
        None if is_default(id) => Ok(Cow::Owned(ModelRole::plain(DEFAULT_ROLE))),
        None => Err(step_failure(format!("there is no role `{}`", toolwright_model::diagnostic::excerpt(id)))),
    }
}

fn exchanges(effects: &[Effect]) -> impl Iterator<Item = &[Effect]> {
    effects.chunk_by(|_, next| !matches!(next.request, EffectRequest::Ai { prompt: Some(_), .. }))
}

pub(crate) fn is_turn(effect: &Effect) -> bool {
    matches!(effect.request, EffectRequest::Ai { .. })
}

pub(crate) fn reply_to(turn: &Effect) -> Option<ModelReply> {
    ModelReply::deserialize(turn.result.as_ref()?.as_ref().ok()?).ok()
}

/// A tool's failure is the model's to deal with, unless time is up or the model might repeat what has already happened.
fn fatal_error(effect: &Effect) -> Option<&Error> {
    use ErrorCode::{EffectUnknown, StepTimedOut, UnmockedEffect};
    let error = effect.result.as_ref()?.as_ref().err()?;
    (is_turn(effect) || !error.report.deliberate && matches!(error.code, StepTimedOut | EffectUnknown | UnmockedEffect))
        .then_some(error)
}

fn as_offered(call: &ModelToolCall) -> Served {
    if call.tool.is_some() { Served::ByEffect } else { Served::Never }
}

pub(crate) fn transcript(
    state: &RunState,
    exchange: &[Effect],
    serve: impl Fn(&ModelToolCall) -> Served,
) -> Vec<ChatMessage> {
    let mut messages = Vec::new();
    for round in exchange.chunk_by(|_, next| !is_turn(next)) {
        if let EffectRequest::Ai { prompt: Some(prompt), .. } = &round[0].request {
            messages.push(ChatMessage::User(prompt.clone()));
        }
        let Some(reply) = reply_to(&round[0]) else { break };
        let mut results = round[1..].iter().filter_map(|effect| effect.result.as_ref());
        messages.push(ChatMessage::Assistant(reply.clone()));
        for call in reply.tool_calls {
            let content = match serve(&call) {
                Served::ByEffect => results.next().cloned().map(|result| Ok(json::to_text(&result?).into())),
                Served::AtOnce(result) => Some(result),
                Served::Never => None,
            };
            let content =
                content.unwrap_or_else(|| Err(Error::not_found(format!("you were offered no tool `{}`", call.name))));
            let content = content.unwrap_or_else(|error| describe(state, error));
            messages.push(ChatMessage::ToolResult { call_id: call.id, name: call.name, content });
        }
    }
    messages
}

/// A model sees a failure as a `user` would, unless it is there to mend code.
fn describe(state: &RunState, error: Error) -> Text {
    let shown: Value = json!({"error": if state.start.grants.evolve { error } else { error.without_report() }});
    shown.to_string().into()
}
