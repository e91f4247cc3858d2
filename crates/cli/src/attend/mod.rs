//! Stays with a run: shows its progress, asks its questions at a terminal, and has it go on until it ends or is left.

pub(crate) mod attempts;
mod keyboard;
mod progress;
pub(crate) mod questions;

use std::collections::HashSet;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use serde_json::Value;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{Interval, MissedTickBehavior, sleep, timeout};
use toolwright_model::{Error, ErrorCode, Result, RunId, Timestamp};
use toolwright_runtime::operations::{ApprovalDecide, CancelRun, GetRun, Operation, RunResult};
use toolwright_runtime::{ActionRequest, PendingAction, RunEvent, RunEventKind, RunStatus, RunView};
use toolwright_server::{Connection, Gateway};

pub(crate) use self::keyboard::{is_at_terminal, read_line};
use self::progress::Progress;
use crate::context::Context;
use crate::output::{CAUTION, FAINT, aside, explain, progress as say, waits};

/// How long an answer or a signal waits for the run to take it in. From then on `get_run` does the waiting.
pub(crate) const HANDOVER_MS: Option<u32> = Some(2_000);
/// In a cluster, the run may first have to be taken from a node that has died.
const LONGEST_HANDOVER: Duration = Duration::from_secs(30);

/// How often a waiting run is looked at, and how long its progress may hold up its result.
const GLANCE: Duration = Duration::from_millis(300);
const LONGEST_CATCH_UP: Duration = Duration::from_millis(500);

pub(crate) struct Attendant<'a> {
    context: &'a Context<'a>,
    connection: &'a Connection,
    run_id: RunId,
    events: BoxStream<'static, RunEvent>,
    /// Events up to this time happened before this command, and are not shown.
    joined_at: Option<Timestamp>,
    /// The time of the last event, and the waits that events have told of.
    heard_until: Timestamp,
    heard_of: HashSet<String>,
    /// The waits that have been shown, and that cannot be answered here.
    left_to_others: HashSet<String>,
    progress: Progress,
    ticks: Interval,
    interrupts: Signal,
}

impl<'a> Attendant<'a> {
    /// For a run that this command has started, all of whose progress is news.
    pub(crate) fn new(context: &'a Context<'a>, connection: &'a Connection, run: &RunView) -> Result<Self> {
        let mut ticks = tokio::time::interval(progress::TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self {
            context,
            connection,
            run_id: run.run_id.clone(),
            events: connection.follow(run.run_id.clone()),
            joined_at: None,
            heard_until: Timestamp::default(),
            heard_of: HashSet::new(),
            left_to_others: HashSet::new(),
            progress: Progress::new(),
            ticks,
            interrupts: signal(SignalKind::interrupt()).map_err(Error::internal)?,
        })
    }

    /// For a run that has a past.
    pub(crate) fn joining(context: &'a Context<'a>, connection: &'a Connection, run: &RunView) -> Result<Self> {
        Ok(Self { joined_at: Some(run.updated_at), ..Self::new(context, connection, run)? })
    }

    /// Gives the run once it has ended, is held by a halt, or is waiting and has been left.
    pub(crate) async fn carry_on(mut self, mut run: RunView, mut first: Option<&str>) -> Result<RunView> {
        loop {
            if run.status == RunStatus::Running && !run.halted && first.is_none() {
                // Waiting is also what makes a short command advance the run, and take over from an owner that left.
                run = self.work(GetRun { run_id: self.run_id.clone(), wait_ms: Some(30_000) }).await?;
                continue;
            }
            self.catch_up(&run).await;
            if run.status.has_ended() || run.halted || !is_at_terminal() {
                return Ok(run);
            }
            match self.wait_with(&run, first.take()).await? {
                Some(next) => run = next,
                None => return Ok(run),
            }
        }
    }

    /// Shows progress while a request waits for the run.
    ///
    /// An interrupt cancels the run. Otherwise it would go on unseen, whenever a server next opened the folder.
    pub(crate) async fn work(&mut self, request: impl Operation<Output = RunResult>) -> Result<RunView> {
        let mut answer = std::pin::pin!(self.connection.send(request));
        loop {
            tokio::select! {
                result = &mut answer => return Ok(result?.run),
                Some(event) = self.events.next() => self.hear(event),
                _ = self.ticks.tick() => self.progress.tick(),
                _ = self.interrupts.recv() => break,
            }
        }
        self.progress.pause();
        aside("");
        say(CAUTION, "Cancelling", &self.run_id);
        let cancel = self.connection.send(CancelRun { run_id: self.run_id.clone(), reason: None });
        // The request goes on too, since it may be in the middle of a takeover that the cancellation has to wait for.
        Ok(tokio::join!(cancel, answer).0?.run)
    }

    /// The run once it no longer lists `ended`.
    pub(crate) async fn once_past(&mut self, ended: Option<&PendingAction>) -> Result<RunView> {
        self.once(&self.run_id.clone(), |run| ended.is_none_or(|ended| !run.pending_actions.contains(ended))).await
    }

    /// The run, or one that it has called, once it has taken in what it has been sent or, if that takes too long, as it is.
    pub(crate) async fn once(&mut self, run_id: &RunId, has_heard: impl Fn(&RunView) -> bool) -> Result<RunView> {
        match timeout(LONGEST_HANDOVER, watch(self.connection, run_id, |run| run.halted || has_heard(run))).await {
            Ok(run) => run,
            Err(_) => self.work(GetRun { run_id: run_id.clone(), wait_ms: None }).await,
        }
    }

    /// Asks one question, or waits for others to answer. None if the person leaves.
    async fn wait_with(&mut self, run: &RunView, chosen: Option<&str>) -> Result<Option<RunView>> {
        let action = self.choose(run, chosen);
        let asked = async {
            let Some(action) = action else { return std::future::pending().await };
            questions::ask(&run.run_id, action).await
        };
        let is_out_of_date = |now: &RunView| match action {
            Some(action) => !now.pending_actions.contains(action),
            None => now.status != RunStatus::Waiting || now.pending_actions != run.pending_actions,
        };
        let answer = tokio::select! {
            answer = asked => answer?,
            _ = self.interrupts.recv() => None,
            now = watch(self.connection, &run.run_id, is_out_of_date) => {
                if action.is_some() {
                    keyboard::abandon_line();
                    say(FAINT, "Moving on", "that was settled elsewhere, or its time ran out");
                }
                return now.map(Some);
            }
        };
        let Some(answer) = answer else {
            keyboard::abandon_line();
            return Ok(None);
        };
        let action_id = answer.action_id.clone();
        let answered = match action {
            Some(call @ PendingAction { request: ActionRequest::Approval(_), .. }) => {
                self.decide(call, &answer.answer).await
            }
            _ => match self.work(answer).await {
                Ok(now) if now.pending_actions.iter().any(|open| open.id == action_id) => self.once_past(action).await,
                answered => answered,
            },
        };
        match answered {
            Err(error) if matches!(error.code, ErrorCode::Conflict | ErrorCode::Forbidden | ErrorCode::NotFound) => {
                aside(explain(&error, None));
                self.left_to_others.insert(action_id);
                self.work(GetRun { run_id: self.run_id.clone(), wait_ms: HANDOVER_MS }).await.map(Some)
            }
            answered => answered.map(Some),
        }
    }

    async fn decide(&mut self, call: &PendingAction, verdict: &Value) -> Result<RunView> {
        let (approved, reason) = (verdict["isConfirmed"] == true, verdict["feedback"].as_str().map(String::from));
        self.connection.send(ApprovalDecide { id: call.id.clone(), approved, reason, wait_ms: Some(0) }).await?;
        self.once_past(Some(call)).await
    }

    /// The next wait to ask about. If there is none, it says how the others can be ended.
    fn choose<'r>(&mut self, run: &'r RunView, chosen: Option<&str>) -> Option<&'r PendingAction> {
        let can_answer = |action: &&PendingAction| match &action.request {
            _ if self.left_to_others.contains(&action.id) => false,
            ActionRequest::UserAskQuestions(_) | ActionRequest::Approval(_) => true,
            ActionRequest::UserAskConfirmation(asked) => asked.approvers.is_empty() || self.context.has_token(),
            ActionRequest::Signal(_) => false,
        };
        let askable = run.pending_actions.iter().filter(can_answer);
        let next = askable.min_by_key(|action| Some(action.id.as_str()) != chosen);
        if next.is_none() {
            waits::agent_call(run).iter().for_each(|line| aside(line.trim_end()));
            for action in run.pending_actions.iter().filter(|action| self.left_to_others.insert(action.id.clone())) {
                aside((waits::subject(action) + &waits::commands(run, action, &self.context.invocation())).trim_end());
            }
        }
        next
    }

    /// Events travel apart from results, and may be a little behind.
    async fn catch_up(&mut self, run: &RunView) {
        let is_behind = |attendant: &Self| {
            run.status.has_ended()
                || attendant.heard_until < run.updated_at
                || run.pending_actions.iter().any(|action| !attendant.heard_of.contains(&action.id))
        };
        if self.joined_at != Some(run.updated_at) {
            let hearing = async {
                while is_behind(self)
                    && let Some(event) = self.events.next().await
                {
                    self.hear(event);
                }
            };
            _ = timeout(LONGEST_CATCH_UP, hearing).await;
        }
        self.progress.pause();
    }

    fn hear(&mut self, event: RunEvent) {
        self.heard_until = event.at;
        if let RunEventKind::Waiting { action } = &event.kind {
            self.heard_of.insert(action.id.clone());
        }
        if Some(event.at) > self.joined_at {
            self.progress.show(event);
        } else {
            self.progress.recall(event);
        }
    }
}

/// `get_run` does not wait for a run that is waiting already, so this has to ask again and again.
async fn watch(connection: &Connection, run_id: &RunId, is_wanted: impl Fn(&RunView) -> bool) -> Result<RunView> {
    loop {
        sleep(GLANCE).await;
        // In a task, so that a takeover that has begun is not dropped when the person answers.
        let (connection, request) = (connection.clone(), GetRun { run_id: run_id.clone(), wait_ms: Some(1) });
        let run = tokio::spawn(async move { connection.send(request).await }).await.map_err(Error::internal)??.run;
        if is_wanted(&run) {
            return Ok(run);
        }
    }
}
