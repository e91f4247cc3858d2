//! An Agent step that an MCP client plays. Each of the client's moves ends a stored wait, so none is lost in a crash.

use toolwright_model::diagnostic::excerpt;
use toolwright_model::graph::Agent;
use toolwright_model::task::{MoveKind, OpenTask, TaskPhase};
use toolwright_model::wait::{Subject, Wait};
use toolwright_model::{ContentHash, Limit, Result, json};

use super::{check_answer, tool_request};
use crate::state::Effect;
use crate::steps::{Progress, StepContext, step_failure};

pub(super) fn advance(agent: &Agent, context: &StepContext<'_>) -> Result<Progress> {
    let effects = &context.work.effects;
    match effects.last().and_then(Effect::clients_move).map(|made| made.kind) {
        Some(MoveKind::CallTool { tool_id, input, .. }) => {
            let held = effects.iter().filter_map(|effect| effect.result.as_ref()).map(json::encoded_length).sum();
            context.evaluator.limits.check(Limit::VariablesMb, held, "the Agent's Tool calls")?;
            let request = tool_request(agent, context.graph, &tool_id, input);
            request
                .map(Progress::request)
                .ok_or_else(|| step_failure(format!("there is no Tool `{}`", excerpt(&tool_id))))
        }
        Some(MoveKind::Complete { result }) => Ok(check_answer(agent, result)),
        Some(MoveKind::Fail { message }) => Err(step_failure(format!("the Agent gave up: {message}"))),
        Some(MoveKind::Claim) | None => {
            let task = context.state.task().map_or_else(|| new_task(context), |task| task.view());
            Ok(context.wait(Wait::of(Subject::AgentTask(task)), None))
        }
    }
}

fn new_task(context: &StepContext<'_>) -> OpenTask {
    let (run, visit) = (&context.state.start, context.visit);
    let id = |prefix: &str, of: String| format!("{prefix}-{}", &ContentHash::of(of).as_str()[..24]);
    OpenTask {
        id: id("CALL", format!("{} {} {}", run.run_id, visit.id.0, visit.attempt)),
        agent_id: id("AGENT", serde_json::json!([run.flow_name, visit.step.stage_name, visit.name]).to_string()),
        phase: TaskPhase::Available,
        created_at: context.now,
        run_id: run.run_id.clone(),
    }
}
