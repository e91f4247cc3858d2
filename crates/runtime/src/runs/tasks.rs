//! The claim protocol, by which an MCP client plays an Agent step.
//!
//! Each request looks at the run as it is stored, and either answers from that or makes one move. Of two moves made
//! from the same position only one is stored, and the other request looks again. So nothing here is held in memory.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use toolwright_machine::{Machine, Receipt, RunState, Task};
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::graph::{Action, Agent, Asset, Skill};
use toolwright_model::journal::Message;
use toolwright_model::package::PackageTool;
use toolwright_model::task::{Move, MoveKind};
use toolwright_model::wait::Subject;
use toolwright_model::{ContentHash, Error, ErrorCode, Result, RunId, Scope};
use toolwright_store::Commit;

use super::{RunView, Runs};
use crate::effects::Offers;
use crate::fresh;

const MOST_RECEIPTS: usize = 256;

/// Names a task. `run` may be any run above the one whose step it is.
#[derive(Clone, Copy)]
pub(crate) struct TaskRef<'a> {
    pub runs: &'a Runs,
    pub scope: &'a Scope,
    pub run: &'a RunId,
    pub call_id: &'a str,
    pub patience: Duration,
}

/// What a task's client is shown.
pub(crate) struct Brief {
    pub agent: Agent,
    pub skills: Vec<Skill>,
    pub tools: Vec<PackageTool>,
    pub output_schema: Value,
}

enum Next<T> {
    Reply(T),
    Make(Move),
    /// For the run to get further with a move that has been made.
    Wait,
}

impl TaskRef<'_> {
    /// The state of the run whose task it is, or was until it was closed.
    pub(crate) async fn holder(self) -> Result<RunState> {
        let mut pending = vec![self.run.clone()];
        while let Some(run) = pending.pop() {
            let (state, _) = self.runs.restore(self.scope, &run).await?;
            if self.open_in(&state).is_ok() || self.closing_in(&state).is_some() {
                return Ok(state);
            }
            pending.extend(state.children().map(|(_, child)| child.clone()));
        }
        Err(self.stale())
    }

    pub(crate) fn open_in(self, state: &RunState) -> Result<Task<'_>> {
        state.task().filter(|task| task.view().id == self.call_id).ok_or_else(|| self.stale())
    }

    pub(crate) async fn brief(self, state: &RunState) -> Result<Brief> {
        let (runs, graph) = (self.runs, self.runs.graph(self.scope, &state.start).await?);
        let machine = Machine { graph: &graph, limits: &runs.config.limits, vars: runs.config.vars(self.scope) };
        let visit = self.open_in(state).map(|_| state.current_step().and_then(|visit| state.visit(visit)))?;
        let (Some(Action::Agent(agent)), Some(package)) =
            (visit.map(|visit| machine.action_of(state, visit)), &graph.package)
        else {
            return Err(self.stale());
        };
        let (live, mut offers) = (runs.catalog.live(self.scope).await?, Offers::default());
        offers.add_role(&agent.role(), &state.start, &live, &runs.connectors).await?;
        let from_catalog = offers.tools.into_iter().map(|offer| {
            let id = offers.targets.get(&offer.name).cloned().unwrap_or(offer.name);
            let output_schema = live.describe_tool(&id).map_or_else(|| json!({}), |tool| tool.output_schema);
            PackageTool { id, description: offer.description, input_schema: offer.input_schema, output_schema }
        });
        Ok(Brief {
            agent: (**agent).clone(),
            skills: graph.skills_of(agent).cloned().collect(),
            tools: agent
                .package_tools()
                .filter_map(|export| package.tools.get(export).cloned())
                .chain(from_catalog)
                .collect(),
            output_schema: package.output_schemas.get(&agent.output_schema).cloned().unwrap_or_default(),
        })
    }

    /// Gives the owner's token.
    pub(crate) async fn claim(self, holder: RunState, claim_id: &str) -> Result<String> {
        let allowed = Duration::from_millis(self.runs.config.mcp.claim_idle_ms);
        self.play(holder, |state, _| {
            let task = self.open_in(state)?;
            let has_lapsed = task.idle_since().is_some_and(|since| fresh::now().since(since) >= allowed);
            match task.last_move() {
                Some(last) if last.claim_id == claim_id => Ok(Next::Reply(self.token(state, claim_id))),
                Some(_) if !has_lapsed => {
                    Err(Error::conflict("another client has claimed this task").with_hint(format!(
                        "it can be taken over once it has been idle for {} minutes",
                        allowed.as_secs().div_ceil(60)
                    )))
                }
                _ => Ok(Next::Make(Move { claim_id: claim_id.into(), kind: MoveKind::Claim })),
            }
        })
        .await
    }

    pub(crate) async fn read_asset(self, token: &str, id: &str) -> Result<Asset> {
        let state = self.holder().await?;
        self.owner(&state, self.open_in(&state)?.last_move().as_ref(), token)?;
        let assets = self.brief(&state).await?.skills.into_iter().flat_map(|skill| skill.assets);
        assets.enumerate().find_map(|(index, asset)| (asset_id(index) == id).then_some(asset)).ok_or_else(|| {
            Error::not_found(format!("the task has no asset `{}`", excerpt(id))).with_hint("its `skills` give the ids")
        })
    }

    pub(crate) async fn call_tool(
        self,
        token: &str,
        tool_call_id: &str,
        tool_id: &str,
        input: &Value,
    ) -> Result<Value> {
        let holder = self.holder().await?;
        let (tools, mut has_begun) = (self.brief(&holder).await?.tools, false);
        self.play(holder, |state, made| {
            // Its last failure ends the run, and with that the task.
            if let Some(Err(error)) = &state.ending
                && (has_begun || made.is_some())
                && error.code != ErrorCode::RunStopped
            {
                return Err(error.clone());
            }
            let task = self.open_in(state)?;
            let claim_id = self.owner(state, task.last_move().as_ref(), token)?;
            let receipts: Vec<Receipt<'_>> = task.receipts().collect();
            if let Some(receipt) = receipts.iter().find(|receipt| receipt.tool_call_id == tool_call_id) {
                if receipt.tool_id != tool_id || receipt.input != *input {
                    return Err(
                        Error::conflict("that `toolCallId` was used for another call").with_hint("send a new one")
                    );
                }
                has_begun = true;
                return receipt.result.cloned().map_or(Ok(Next::Wait), |result| result.map(Next::Reply));
            }
            if tools.iter().all(|tool| tool.id != tool_id) {
                return Err(Error::invalid_request(format!("the task has no Tool `{}`", excerpt(tool_id)))
                    .with_suggestion(did_you_mean(tool_id, tools.iter().map(|tool| &tool.id))));
            }
            check_not_busy(&task)?;
            if receipts.len() >= MOST_RECEIPTS {
                return Err(busy(format!("the task has made its {MOST_RECEIPTS} Tool calls"))
                    .with_hint("complete it, or fail it"));
            }
            let kind =
                MoveKind::CallTool { tool_call_id: tool_call_id.into(), tool_id: tool_id.into(), input: input.clone() };
            Ok(Next::Make(Move { claim_id, kind }))
        })
        .await
    }

    /// Completes the task or fails it. A result that its schema refuses is an error, and leaves the task open.
    pub(crate) async fn close(self, token: &str, kind: MoveKind) -> Result<RunView> {
        self.play(self.holder().await?, |state, made| match (self.closing_in(state), self.open_in(state), made) {
            (_, Ok(task), Some(made)) => match task.result_after(made) {
                Some(Err(refusal)) if task.is_open() => Err(refusal.clone()),
                _ => Ok(Next::Wait),
            },
            (_, Err(_), Some(_)) => Ok(Next::Reply(())),
            (Some(closing), task, None) => match self.owner(state, Some(closing), token)? {
                _ if closing.kind != kind => Err(Error::conflict("the task has been ended in another way")),
                _ => Ok(if task.is_ok() { Next::Wait } else { Next::Reply(()) }),
            },
            (None, task, None) => {
                let claim_id = self.owner(state, task.clone()?.last_move().as_ref(), token)?;
                check_not_busy(&task?).map(|()| Next::Make(Move { claim_id, kind: kind.clone() }))
            }
        })
        .await?;
        let watch = self.runs.watchers.watch(self.scope, self.run);
        let view = RunView::of(&self.runs.restore(self.scope, self.run).await?.0);
        let has_gone_on =
            |view: &RunView| view.is_at_rest() && view.pending_agent_call.iter().all(|task| task.id != self.call_id);
        Ok(self.runs.until(watch, view, self.patience, has_gone_on).await)
    }

    /// `decide` is also told the sequence number of the wait that this request has settled, once the run has heard.
    async fn play<T>(
        self,
        mut state: RunState,
        mut decide: impl FnMut(&RunState, Option<u32>) -> Result<Next<T>>,
    ) -> Result<T> {
        let (runs, holder, deadline) = (self.runs, state.start.run_id.clone(), Instant::now() + self.patience);
        let (mut watch, mut made) = (runs.watchers.watch(self.scope, &holder), None);
        // The run may have moved since `state` was read, before anyone was watching.
        watch.news.mark_changed();
        loop {
            let wait = state
                .open_waits()
                .into_iter()
                .find(|open| open.run_id == holder && matches!(open.wait.subject, Subject::AgentTask(_)));
            let is_unheard = wait.as_ref().is_some_and(|wait| Some(wait.effect) == made);
            let next = if is_unheard { Next::Wait } else { decide(&state, made.map(|made| made.sequence))? };
            match (next, wait) {
                (Next::Reply(reply), _) => return Ok(reply),
                (Next::Make(next), Some(wait)) => {
                    let mut commit = Commit::default();
                    commit.claim_wait(&holder, &wait.id());
                    let message = Message::Settle { effect: wait.effect, result: Ok(json!(next)) };
                    match runs.post(self.scope, &holder, message, commit).await {
                        Err(error) if error.code == ErrorCode::Conflict => runs.nudge(self.scope, &holder),
                        posted => made = posted.map(|()| Some(wait.effect))?,
                    }
                }
                (Next::Make(_) | Next::Wait, _) => runs.nudge(self.scope, &holder),
            }
            let news = runs.parked.run_until_cancelled(watch.news.changed());
            timeout_at(deadline, news).await.ok().flatten().and_then(Result::ok).ok_or_else(|| {
                busy("that is still being carried out").with_hint("send the same request again to go on waiting")
            })?;
            state = runs.restore(self.scope, &holder).await?.0;
        }
    }

    fn closing_in(self, state: &RunState) -> Option<&Move> {
        state.closed_task.as_ref().filter(|(task, _)| task.id == self.call_id).map(|(_, closing)| closing)
    }

    /// The id of the claim that holds, if `token` is its.
    fn owner(self, state: &RunState, last: Option<&Move>, token: &str) -> Result<String> {
        // Digests are compared, so that the time taken says nothing about the token.
        let owns = |last: &&Move| ContentHash::of(self.token(state, &last.claim_id)) == ContentHash::of(token);
        last.filter(owns).map(|last| last.claim_id.clone()).ok_or_else(|| {
            Error::conflict("that `ownerToken` does not own the task")
                .with_hint("`claim_agent_call` gives the one that does")
        })
    }

    /// It follows from the run's seed, which nobody is shown, and so need not be stored.
    fn token(self, state: &RunState, claim_id: &str) -> String {
        ContentHash::of(format!("owner {} {} {claim_id}", state.start.seed.as_str(), self.call_id)).as_str().into()
    }

    fn stale(self) -> Error {
        Error::conflict(format!("{} is not waiting for the Agent call `{}`", self.run, excerpt(self.call_id)))
            .with_hint("`get_run` gives its `pendingAgentCall`, if it has one")
    }
}

/// Assets are numbered across all of a task's Skills.
pub(crate) fn asset_id(index: usize) -> String {
    format!("asset_{index}")
}

fn check_not_busy(task: &Task<'_>) -> Result<()> {
    match task.receipts().find(|receipt| receipt.result.is_none()) {
        Some(running) => Err(busy(format!("the Tool call `{}` is still running", excerpt(&running.tool_call_id)))),
        None => Ok(()),
    }
}

fn busy(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Busy, message)
}
