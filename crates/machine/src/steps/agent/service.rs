//! An Agent step that the configured model plays. Each visit is a new conversation, which is read off its effects.

use serde_json::{Value, json};
use toolwright_model::conversation::{ChatMessage, ModelToolCall, ToolOffer};
use toolwright_model::effect::EffectRequest;
use toolwright_model::graph::{Agent, Graph, ModelRole};
use toolwright_model::{Limit, Result, Text, json};

use super::skills::Skills;
use super::{check_answer, package_tools, tool_request};
use crate::conversation::{Prompt, Served, is_turn, reply_to, transcript};
use crate::state::{Effect, RunState};
use crate::steps::{Progress, StepContext, step_failure};

const MOST_TURNS: usize = 64;

/// Providers take only an object as a tool's arguments, so any other input goes under this key.
const WRAPPER: &str = "input";

/// Neither the State nor the intent is in it: an Agent sees only what its Tools show it.
const KICK_OFF: &str = "Do this step now. Read and save the State only through your tools. When the work is done, \
    reply with the answer alone, as JSON.";

pub(super) fn advance(agent: &Agent, context: &StepContext<'_>) -> Result<Progress> {
    let (effects, graph) = (&context.work.effects, context.graph);
    let turn = |prompt: Option<Text>| {
        if effects.iter().filter(|effect| is_turn(effect)).count() >= MOST_TURNS {
            return Err(step_failure(format!("the Agent `{}` gave no answer in {MOST_TURNS} turns", agent.name)));
        }
        let said = messages(agent, graph, context.state, effects).iter().map(json::encoded_length).sum();
        context.evaluator.limits.check(Limit::VariablesMb, said, "the conversation")?;
        Ok(Progress::request(EffectRequest::Ai { role: agent.llm.clone(), prompt }))
    };
    let Some(last_turn) = effects.iter().rposition(is_turn) else {
        return turn(Some(KICK_OFF.into()));
    };
    let reply = reply_to(&effects[last_turn]).ok_or_else(|| step_failure("the model's reply could not be read"))?;
    if reply.tool_calls.is_empty() {
        return match context.settled() {
            Some(Err(refusal)) => {
                turn(Some(format!("That was refused: {refusal}\nReply again with the answer alone, as JSON.").into()))
            }
            _ => Ok(check_answer(agent, read_answer(&reply.text))),
        };
    }
    let mut requests = reply.tool_calls.iter().filter_map(|call| request_for(agent, graph, call));
    requests.nth(effects.len() - last_turn - 1).map_or_else(|| turn(None), |request| Ok(Progress::request(request)))
}

pub(crate) fn prompt(agent: &Agent, graph: &Graph, state: &RunState, effects: &[Effect]) -> Prompt {
    let skills = Skills::of(agent, graph);
    let schema = graph.package.as_ref().and_then(|package| package.output_schemas.get(&agent.output_schema));
    let role = ModelRole {
        system_prompt: format!(
            "{}{}\n\n# Your answer\n\nYour last reply is JSON that fits this schema, and nothing else:\n{}",
            agent.instructions,
            skills.introduction(),
            json!(schema)
        ),
        ..agent.role()
    };
    let tools = package_tools(agent, graph).map(|(_, tool)| {
        let schema = tool.input_schema.clone();
        let input_schema = if takes_an_object(&schema) { schema } else { json::wrap_schema(schema, WRAPPER) };
        ToolOffer { name: tool.id.clone(), description: tool.description.clone(), input_schema }
    });
    Prompt {
        role,
        messages: messages(agent, graph, state, effects),
        agents_tools: Some(tools.chain(skills.tools()).collect()),
    }
}

fn messages(agent: &Agent, graph: &Graph, state: &RunState, effects: &[Effect]) -> Vec<ChatMessage> {
    let skills = Skills::of(agent, graph);
    transcript(state, effects, |call| match request_for(agent, graph, call) {
        Some(_) => Served::ByEffect,
        None => skills.serve(call).map_or(Served::Never, Served::AtOnce),
    })
}

fn request_for(agent: &Agent, graph: &Graph, call: &ModelToolCall) -> Option<EffectRequest> {
    let id = call.tool.as_deref()?;
    let is_wrapped = package_tools(agent, graph).any(|(_, tool)| tool.id == id && !takes_an_object(&tool.input_schema));
    let input = call.arguments.get(WRAPPER).filter(|_| is_wrapped).unwrap_or(&call.arguments);
    tool_request(agent, graph, id, input.clone())
}

fn takes_an_object(schema: &Value) -> bool {
    schema["type"] == "object"
}

/// Models put JSON in a Markdown fence whatever they are told. What is not JSON is left for the schema to refuse.
fn read_answer(text: &str) -> Value {
    let fenced = text.trim().strip_suffix("```").and_then(|text| text.split_once("```"));
    let fenced = fenced.map(|(_, code)| code.strip_prefix("json").unwrap_or(code));
    let parsed = [text].into_iter().chain(fenced).find_map(|text| json::parse(text.as_bytes()).ok());
    parsed.filter(|answer| json::depth(answer) <= json::DEEPEST_VALUE).unwrap_or_else(|| text.into())
}
