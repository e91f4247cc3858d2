//! Puts a waiting run's questions to the person at the client.
//!
//! A client of the `initialize` generation is sent a form while its call stays open. A stateless one gets the form as
//! the call's result, and repeats the call with the response and our [`Resumption`].

use std::collections::HashSet;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientResult, ElicitResult, InputRequest, InputRequiredResult,
    ProtocolVersion, ServerRequest,
};
use rmcp::service::RequestContext;
use serde::{Deserialize, Serialize};
use serde_json::json;
use toolwright_model::identity::Role;
use toolwright_model::{Error, ErrorCode, Result, RunId};
use toolwright_runtime::operations::{AnswerAsk, GetRun, ToolList};
use toolwright_runtime::{ActionRequest, PendingAction, RunStatus, RunView};

use super::McpServer;
use super::forms::{self, Interaction};
use super::tools::{Called, Door};
use crate::gateway::Gateway;

/// The official stateless clients fail a call that takes ten rounds, and the run's id would be lost with it.
const MOST_ROUNDS: u32 = 8;

/// The one who started this process, and so the one who sees its client's forms. Only stdio has such a person.
pub(super) struct Person<G> {
    gateway: G,
    /// The confirmations that a stateless client has been given a form for, and has not responded to.
    open_forms: Mutex<HashSet<String>>,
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
        Self { gateway, open_forms: Mutex::default() }
    }
}

impl<G: Gateway> Exchange<'_, G> {
    pub(super) async fn respond(&self, request: CallToolRequestParams) -> Result<CallToolResponse> {
        let (mut run, mut chosen, mut last, mut rounds) = match &request.request_state {
            Some(state) => {
                let (run, interaction, rounds) = self.resume(state, &request).await?;
                (run, None, Some(interaction), rounds)
            }
            None => match self.door.call(&self.server.gateway, &request.name, request.arguments).await? {
                Called::Done(result) => return Ok(result.into()),
                Called::Waiting { run, action_id } => (*run, action_id, None, 0),
            },
        };
        let may_go_on =
            |last| matches!(last, Interaction::Answered | Interaction::Superseded) && self.door != Door::Interact;
        while last.is_none_or(may_go_on)
            && rounds < MOST_ROUNDS
            && let Some(action) = self.next_to_ask(&run, chosen.take()).await
        {
            if self.context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28) {
                rounds += 1;
                return self.suspend(&action, &Resumption { run_id: run.run_id, action_id: action.id.clone(), rounds });
            }
            let (next, interaction) = self.submit(&run.run_id, &action, self.elicit(&action).await?).await?;
            // Otherwise an action whose time has run out, but which has not yet been closed, would be asked again.
            let is_stuck = interaction == Interaction::Superseded && next.pending_actions.contains(&action);
            (run, last) = (next, Some(interaction));
            if is_stuck {
                break;
            }
        }
        self.door.present(run, last.unwrap_or(Interaction::Unavailable)).map(Into::into)
    }

    async fn next_to_ask(&self, run: &RunView, chosen: Option<String>) -> Option<PendingAction> {
        let offered = self.context.client_capabilities()?.elicitation?;
        // A client from before there were two modes names neither, and means forms.
        if offered.form.is_none() && offered.url.is_some() || chosen.is_none() && run.status != RunStatus::Waiting {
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
                let person = &self.server.person.as_ref()?.gateway;
                // An author's token is an agent's, whoever holds it.
                let role = person.send(ToolList { after: None, limit: Some(0) }).await.ok()?.role;
                (role != Role::Author).then_some(person)
            }
            ActionRequest::UserAskConfirmation(_) | ActionRequest::Signal(_) | ActionRequest::Approval(_) => None,
        }
    }

    async fn elicit(&self, action: &PendingAction) -> Result<Option<ElicitResult>> {
        let asked = self.context.peer.send_request(ServerRequest::ElicitRequest(forms::form(action)?));
        Ok(match self.server.ending.run_until_cancelled(asked).await {
            Some(Ok(ClientResult::ElicitResult(response))) => Some(response),
            _ => None,
        })
    }

    fn suspend(&self, action: &PendingAction, resumption: &Resumption) -> Result<CallToolResponse> {
        if let (Some(person), ActionRequest::UserAskConfirmation(_)) = (&self.server.person, &action.request) {
            person.open_forms.lock().insert(action.id.clone());
        }
        let requests = [(action.id.clone(), InputRequest::Elicitation(forms::form(action)?))];
        Ok(InputRequiredResult::new(Some(requests.into()), Some(json!(resumption).to_string())).into())
    }

    async fn resume(&self, state: &str, request: &CallToolRequestParams) -> Result<(RunView, Interaction, u32)> {
        let Resumption { run_id, action_id, rounds } = serde_json::from_str(state)
            .map_err(|_| Error::invalid_request("`requestState` is not one that this server gave"))?;
        let was_shown = self.server.person.as_ref().is_some_and(|person| person.open_forms.lock().remove(&action_id));
        let run = self.look_at(&run_id).await?;
        let (run, interaction) = match run.pending_actions.iter().find(|action| action.id == action_id) {
            None => (run, Interaction::Superseded),
            Some(PendingAction { request: ActionRequest::UserAskConfirmation(_), .. }) if !was_shown => {
                (run, Interaction::Unavailable)
            }
            Some(action) => {
                let response = request.input_responses.as_ref().and_then(|responses| responses.get(&action_id));
                self.submit(&run_id, action, response.and_then(|response| ElicitResult::deserialize(response).ok()))
                    .await?
            }
        };
        Ok((run, interaction, rounds))
    }

    async fn submit(
        &self,
        run_id: &RunId,
        action: &PendingAction,
        response: Option<ElicitResult>,
    ) -> Result<(RunView, Interaction)> {
        let interaction = match (self.answerer(action).await, forms::answer(action, response)) {
            (None, _) => Interaction::Unavailable,
            (_, Err(unanswered)) => unanswered,
            (Some(answerer), Ok(answer)) => {
                let request = AnswerAsk { run_id: run_id.clone(), action_id: action.id.clone(), answer, wait_ms: None };
                match answerer.send(request).await {
                    Ok(_) => Interaction::Answered,
                    Err(error) if error.code == ErrorCode::Conflict => Interaction::Superseded,
                    Err(error) if error.code == ErrorCode::InvalidRequest => Interaction::Dismissed,
                    Err(mut error) => {
                        error.details.run_id = Some(run_id.clone());
                        return Err(error);
                    }
                }
            }
        };
        Ok((self.look_at(run_id).await?, interaction))
    }

    /// As the agent, which may be shown less of a failure than the person is.
    async fn look_at(&self, run_id: &RunId) -> Result<RunView> {
        Ok(self.server.gateway.send(GetRun { run_id: run_id.clone(), wait_ms: None }).await?.run)
    }
}
