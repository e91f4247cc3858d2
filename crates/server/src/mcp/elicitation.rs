//! Puts a waiting run's questions, and the approval of a call or a promotion, to the person at the client.
//!
//! A client of the `initialize` generation is sent a form while its call stays open. A stateless one gets the form as
//! the call's result, and repeats the call with the response and our [`Resumption`].

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientResult, ElicitRequest, ElicitResult, InputRequest,
    InputRequiredResult, ProtocolVersion, ServerRequest,
};
use rmcp::service::RequestContext;
use serde::{Deserialize, Serialize};
use serde_json::json;
use toolwright_model::identity::Role;
use toolwright_model::{Error, ErrorCode, Result, RunId, TraceParent};
use toolwright_runtime::operations::{AnswerAsk, ApprovalList, ApprovalSubject, Decision, GetRun, ToolList};
use toolwright_runtime::{ActionRequest, PendingAction, Promotion, RunStatus, RunView};

use super::McpServer;
use super::forms::{self, Interaction};
use super::tools::{Called, Door};
use crate::gateway::Gateway;

/// The official stateless clients fail a call that takes ten rounds, and the run's id would be lost with it.
const MOST_ROUNDS: u32 = 8;

/// The one who started this process, and so the one who sees its client's forms. Only stdio has such a person.
pub(super) struct Person<G> {
    gateway: G,
    /// The verdicts that a stateless client has been given a form for, and has not responded to.
    open_forms: Mutex<HashSet<String>>,
    /// The same for promotions, by the id of their approval, which is all the state that the client is given.
    open_promotions: Mutex<HashMap<String, Promotion>>,
}

/// It comes back from the client, so it is trusted no further than the arguments of `answer_ask` are.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resumption {
    run_id: RunId,
    action_id: String,
    rounds: u32,
}

/// One `tools/call`.
pub(super) struct Exchange<'a, G> {
    pub server: &'a McpServer<G>,
    pub context: &'a RequestContext<RoleServer>,
    pub door: Door,
}

impl<G> Person<G> {
    pub(super) fn new(gateway: G) -> Self {
        Self { gateway, open_forms: Mutex::default(), open_promotions: Mutex::default() }
    }
}

impl<G: Gateway> Exchange<'_, G> {
    pub(super) fn recognizes(&self, state: &str) -> bool {
        self.server.person.as_ref().is_some_and(|person| person.open_promotions.lock().contains_key(state))
            || serde_json::from_str::<Resumption>(state).is_ok()
    }

    /// What follows a wait is boxed: its size would be that of every request's future, which is copied several times.
    pub(super) async fn respond(&self, request: CallToolRequestParams) -> Result<CallToolResponse> {
        if let Some(state) = &request.request_state {
            return Box::pin(self.take_up(state, &request)).await;
        }
        let traced = self.span().map(|span| self.server.gateway.for_span(span));
        match self.door.call(traced.as_ref().unwrap_or(&self.server.gateway), &request.name, request.arguments).await? {
            Called::Done(result) => Ok(result.into()),
            Called::Pending(promotion) => Box::pin(self.ask_about(*promotion)).await,
            Called::Waiting { run, action_id } => Box::pin(self.converse(*run, action_id, None, 0)).await,
        }
    }

    async fn take_up(&self, state: &str, request: &CallToolRequestParams) -> Result<CallToolResponse> {
        if let Some(pending) =
            self.server.person.as_ref().and_then(|person| person.open_promotions.lock().remove(state))
        {
            return self.decide_promotion(pending, response_to(state, request)).await;
        }
        let (run, interaction, rounds) = self.resume(state, request).await?;
        self.converse(run, None, Some(interaction), rounds).await
    }

    async fn converse(
        &self,
        mut run: RunView,
        mut chosen: Option<String>,
        mut last: Option<Interaction>,
        mut rounds: u32,
    ) -> Result<CallToolResponse> {
        let may_go_on =
            |last| matches!(last, Interaction::Answered | Interaction::Superseded) && self.door != Door::Interact;
        while last.is_none_or(may_go_on)
            && rounds < MOST_ROUNDS
            && let Some(action) = self.next_to_ask(&run, chosen.take()).await
        {
            if self.is_stateless() {
                rounds += 1;
                return self.suspend(&action, &Resumption { run_id: run.run_id, action_id: action.id.clone(), rounds });
            }
            let (next, interaction) =
                self.submit(&run.run_id, &action, self.elicit(forms::form(&action)?).await).await?;
            // Otherwise an action whose time has run out, but which has not yet been closed, would be asked again.
            let is_stuck = interaction == Interaction::Superseded && next.pending_actions.contains(&action);
            (run, last) = (next, Some(interaction));
            if is_stuck {
                break;
            }
        }
        self.door.present(run, last.unwrap_or(Interaction::Unavailable)).map(Into::into)
    }

    async fn ask_about(&self, pending: Promotion) -> Result<CallToolResponse> {
        let person = self.person_if(|role| role == Role::Operator).await.filter(|_| self.has_forms());
        let Some(person) = person else { return Ok(result_of(&pending)) };
        let approval = person.gateway.send(ApprovalList { id: pending.approval_id.clone() }).await?.approvals.pop();
        let Some((id, ApprovalSubject::Promotion(proposed))) = approval.map(|found| (found.id, found.subject)) else {
            return Ok(result_of(&pending));
        };
        let form = forms::promotion_form(&id, &proposed)?;
        if self.is_stateless() {
            person.open_promotions.lock().insert(id.clone(), pending);
            return Ok(input_required(&id, form, id.clone()));
        }
        self.decide_promotion(pending, self.elicit(form).await).await
    }

    /// It stays pending unless the form was filled in.
    async fn decide_promotion(&self, pending: Promotion, response: Option<ElicitResult>) -> Result<CallToolResponse> {
        let decision = pending.approval_id.as_ref().and_then(|id| forms::decision(id, response).ok());
        if let Some((person, decision)) = self.server.person.as_ref().zip(decision)
            && let Decision::Promotion(decided) = person.gateway.send(decision).await?
        {
            return Ok(result_of(&decided));
        }
        Ok(result_of(&pending))
    }

    /// The one in `_meta` is that of the call, where HTTP's may be only that of the request which carries it.
    fn span(&self) -> Option<TraceParent> {
        let header = || {
            self.context.extensions.get::<axum::http::request::Parts>()?.headers.get(TraceParent::KEY)?.to_str().ok()
        };
        self.context.meta.get(TraceParent::KEY).and_then(|span| span.as_str()).or_else(header)?.parse().ok()
    }

    fn is_stateless(&self) -> bool {
        self.context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
    }

    fn has_forms(&self) -> bool {
        let offered = self.context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        // A client from before there were two modes names neither, and means forms.
        offered.is_some_and(|offered| offered.form.is_some() || offered.url.is_none())
    }

    async fn next_to_ask(&self, run: &RunView, chosen: Option<String>) -> Option<PendingAction> {
        if !self.has_forms() || chosen.is_none() && run.status != RunStatus::Waiting {
            return None;
        }
        for action in run.pending_actions.iter().filter(|action| chosen.as_ref().is_none_or(|id| *id == action.id)) {
            if self.answerer(action).await.is_some() {
                return Some(action.clone());
            }
        }
        None
    }

    /// Who a form's answer would be submitted as. None if the action may not go through a form.
    async fn answerer(&self, action: &PendingAction) -> Option<&G> {
        match &action.request {
            ActionRequest::UserAskQuestions(questions) => {
                questions.iter().all(|question| question.mask.is_none()).then_some(&self.server.gateway)
            }
            ActionRequest::UserAskConfirmation(confirmation) if confirmation.approvers.is_empty() => {
                // An author's token is an agent's, whoever holds it.
                Some(&self.person_if(|role| role != Role::Author).await?.gateway)
            }
            ActionRequest::Approval(_) => Some(&self.person_if(|role| role == Role::Operator).await?.gateway),
            ActionRequest::UserAskConfirmation(_) | ActionRequest::Signal(_) => None,
        }
    }

    async fn person_if(&self, is_enough: fn(Role) -> bool) -> Option<&Person<G>> {
        let person = self.server.person.as_ref()?;
        let role = person.gateway.send(ToolList { after: None, limit: Some(0) }).await.ok()?.role;
        is_enough(role).then_some(person)
    }

    async fn elicit(&self, form: ElicitRequest) -> Option<ElicitResult> {
        let asked = self.context.peer.send_request(ServerRequest::ElicitRequest(form));
        match self.server.ending.run_until_cancelled(asked).await {
            Some(Ok(ClientResult::ElicitResult(response))) => Some(response),
            _ => None,
        }
    }

    fn suspend(&self, action: &PendingAction, resumption: &Resumption) -> Result<CallToolResponse> {
        if let Some(person) = self.server.person.as_ref().filter(|_| is_verdict(action)) {
            person.open_forms.lock().insert(action.id.clone());
        }
        Ok(input_required(&action.id, forms::form(action)?, json!(resumption).to_string()))
    }

    async fn resume(&self, state: &str, request: &CallToolRequestParams) -> Result<(RunView, Interaction, u32)> {
        let Resumption { run_id, action_id, rounds } =
            serde_json::from_str(state).map_err(|_| Error::conflict("that form has been answered"))?;
        let was_shown = self.server.person.as_ref().is_some_and(|person| person.open_forms.lock().remove(&action_id));
        let run = self.look_at(&run_id).await?;
        let (run, interaction) = match run.pending_actions.iter().find(|action| action.id == action_id) {
            None => (run, Interaction::Superseded),
            Some(action) if is_verdict(action) && !was_shown => (run, Interaction::Unavailable),
            Some(action) => self.submit(&run_id, action, response_to(&action_id, request)).await?,
        };
        Ok((run, interaction, rounds))
    }

    async fn submit(
        &self,
        run_id: &RunId,
        action: &PendingAction,
        response: Option<ElicitResult>,
    ) -> Result<(RunView, Interaction)> {
        let sent = match (self.answerer(action).await, &action.request) {
            (None, _) => Err(Interaction::Unavailable),
            (Some(person), ActionRequest::Approval(_)) => match forms::decision(&action.id, response) {
                Ok(decision) => Ok(person.send(decision).await.map(drop)),
                Err(unanswered) => Err(unanswered),
            },
            (Some(answerer), _) => match forms::answer(action, response) {
                Ok(answer) => {
                    let request =
                        AnswerAsk { run_id: run_id.clone(), action_id: action.id.clone(), answer, wait_ms: None };
                    Ok(answerer.send(request).await.map(drop))
                }
                Err(unanswered) => Err(unanswered),
            },
        };
        let interaction = match sent {
            Err(unanswered) => unanswered,
            Ok(Ok(())) => Interaction::Answered,
            Ok(Err(error)) if matches!(error.code, ErrorCode::Conflict | ErrorCode::NotFound) => {
                Interaction::Superseded
            }
            Ok(Err(error)) if error.code == ErrorCode::InvalidRequest => Interaction::Dismissed,
            Ok(Err(mut error)) => {
                error.details.run_id = Some(run_id.clone());
                return Err(error);
            }
        };
        Ok((self.look_at(run_id).await?, interaction))
    }

    /// As the agent, which may be shown less of a failure than the person is.
    async fn look_at(&self, run_id: &RunId) -> Result<RunView> {
        Ok(self.server.gateway.send(GetRun { run_id: run_id.clone(), wait_ms: None }).await?.run)
    }
}

/// Whether only a person may answer it, so that a response counts only if its form was shown.
fn is_verdict(action: &PendingAction) -> bool {
    matches!(action.request, ActionRequest::UserAskConfirmation(_) | ActionRequest::Approval(_))
}

fn input_required(id: &str, form: ElicitRequest, state: String) -> CallToolResponse {
    InputRequiredResult::new(Some([(id.to_owned(), InputRequest::Elicitation(form))].into()), Some(state)).into()
}

fn response_to(id: &str, request: &CallToolRequestParams) -> Option<ElicitResult> {
    ElicitResult::deserialize(request.input_responses.as_ref()?.get(id)?).ok()
}

fn result_of(promotion: &Promotion) -> CallToolResponse {
    CallToolResult::structured(json!(promotion)).into()
}
