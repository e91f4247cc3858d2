//! `runs answer`, `runs signal` and `runs retry`: each moves a run on, and then stays with it as `run` does.

use std::path::Path;
use std::time::SystemTime;

use serde_json::{Value, json};
use toolwright_model::{Error, ErrorCode, RunId, Timestamp};
use toolwright_runtime::operations::{GetRun, Operation, RetryRun, RunResult, SignalRun};
use toolwright_runtime::{ActionRequest, PendingAction, Question, RunStatus, RunView};
use toolwright_server::{Connection, Gateway};

use super::run::{conclude, read_text};
use crate::arguments::Answer;
use crate::attend::{Attendant, HANDOVER_MS, is_at_terminal, questions};
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{CAUTION, aside, explain, progress, waits};

pub(super) async fn answer(context: &Context<'_>, connection: &Connection, mut given: Answer) -> Outcome {
    let run = connection.send(GetRun { run_id: given.run.clone(), wait_ms: None }).await?.run;
    if is_at_terminal() {
        given.text.take_if(|text| text == "-");
    }
    let is_by_id = !given.answer.is_empty() || !given.skip.is_empty();
    let is_unspoken = given.text.is_none() && !is_by_id && !given.approve && !given.reject;
    if is_unspoken && !is_at_terminal() && choose(&run, &given).is_ok_and(questions::is_secret) {
        given.text = Some("-".into());
    } else if is_unspoken {
        if given.action.is_some() || run.status.has_ended() {
            choose(&run, &given)?;
        }
        let run = top_of(connection, run).await?;
        let run = Attendant::joining(context, connection, &run)?.carry_on(run, given.action.as_deref()).await?;
        return Ok(conclude(context, connection, RunResult { run, effects: None }).await);
    }

    let refuse = |failure| {
        if !run.pending_actions.is_empty() {
            aside(waits::all(&run, &context.invocation()));
        }
        failure
    };
    let action = choose(&run, &given).map_err(refuse)?;
    let answer = match (&action.request, &given.text) {
        (ActionRequest::UserAskQuestions(asked), None) if is_by_id => responses_by_id(context, asked, &given)?,
        (ActionRequest::UserAskQuestions(asked), Some(text)) => {
            let [asked] = asked.as_slice() else {
                let message = format!("the run asks {} questions", asked.len());
                return Err(refuse(Failure::usage(message, "give each its own `--answer`, as above")));
            };
            let answer = text_or_standard_input(context, text)?;
            if answer.is_empty() && is_unspoken {
                return Err(refuse(Failure::usage("standard input is empty", "for an empty secret, give '' as TEXT")));
            }
            json!([asked.respond(&answer)])
        }
        (ActionRequest::UserAskConfirmation(_), None) if !is_by_id => {
            questions::verdict(given.approve, given.feedback.as_deref(), given.edit.as_deref())
        }
        (ActionRequest::Approval(_), _) => {
            return Err(refuse(Failure::usage("a call is decided with `approvals`", "use a command above")));
        }
        _ => {
            return Err(refuse(Failure::usage("the run does not wait for that kind of answer", "use a command above")));
        }
    };
    send_and_carry_on(context, connection, &run, questions::request(&run.run_id, action, answer)).await
}

pub(super) async fn signal(
    context: &Context<'_>,
    connection: &Connection,
    run_id: RunId,
    signal_name: String,
    payload: Option<String>,
    step_id: Option<String>,
) -> Outcome {
    let payload = payload.map(|payload| text_or_standard_input(context, &payload).map(Value::from)).transpose()?;
    let run = connection.send(GetRun { run_id: run_id.clone(), wait_ms: None }).await?.run;
    let request = SignalRun { run_id, signal_name, payload, step_id, wait_ms: HANDOVER_MS };
    send_and_carry_on(context, connection, &run, request).await
}

pub(super) async fn retry(context: &Context<'_>, connection: &Connection, run_id: RunId) -> Outcome {
    let run = connection.send(RetryRun { run_id, wait_ms: Some(0) }).await?.run;
    progress(CAUTION, "Retrying", format!("as {}", run.run_id));
    let run = Attendant::new(context, connection, &run)?.carry_on(run, None).await?;
    Ok(conclude(context, connection, RunResult { run, effects: None }).await)
}

async fn send_and_carry_on(
    context: &Context<'_>,
    connection: &Connection,
    run: &RunView,
    request: impl Operation<Output = RunResult>,
) -> Outcome {
    let top = top_of(connection, run.clone()).await?;
    let mut attendant = Attendant::joining(context, connection, &top)?;
    let mut now = match (attendant.work(request).await, overdue(run)) {
        // The refusal has woken the run, to deal with a deadline that passed while no process was there.
        (Err(error), Some(overdue)) if error.code == ErrorCode::Conflict => {
            aside(explain(&error, None));
            let now = attendant.once_past(Some(overdue)).await?;
            let RunView { run_id, status, .. } = attendant.carry_on(now, None).await?;
            aside(format!("The run is now {status}: {}", context.invocation().runs("show", &run_id)));
            return Err(Failure::Reported(error, Exit::Failed));
        }
        (sent, _) => sent?,
    };
    if now.status == RunStatus::Waiting && now.updated_at == run.updated_at {
        let has_heard = |now: &RunView| now.updated_at != run.updated_at || now.status != RunStatus::Waiting;
        now = attendant.once(&run.run_id, has_heard).await?;
    }
    if now.run_id != top.run_id {
        // The top run hears a moment later of the wait that has ended, and until then it seems to be waiting still.
        let ended = run.pending_actions.iter().find(|action| !now.pending_actions.contains(action));
        now = attendant.once_past(ended).await?;
    }
    let run = attendant.carry_on(now, None).await?;
    Ok(conclude(context, connection, RunResult { run, effects: None }).await)
}

fn overdue(run: &RunView) -> Option<&PendingAction> {
    let now = Timestamp::from(SystemTime::now());
    run.pending_actions.iter().find(|action| action.expires_at.is_some_and(|at| at <= now))
}

/// Carrying on only a called run would leave its caller stored halfway, with nobody to advance it.
pub(super) async fn top_of(connection: &Connection, mut run: RunView) -> Outcome<RunView> {
    while let Some(run_id) = run.parent_run_id {
        run = connection.send(GetRun { run_id, wait_ms: None }).await?.run;
    }
    Ok(run)
}

/// It never guesses between two waits that the answer would fit.
fn choose<'r>(run: &'r RunView, given: &Answer) -> Outcome<&'r PendingAction> {
    let is_verdict = given.approve || given.reject;
    let fits = |action: &&PendingAction| match (&given.action, &action.request) {
        (Some(id), _) => *id == action.id,
        (None, _) if run.pending_actions.len() == 1 => true,
        (None, ActionRequest::UserAskQuestions(_)) => !is_verdict,
        (None, ActionRequest::UserAskConfirmation(_)) => is_verdict,
        (None, ActionRequest::Signal(_) | ActionRequest::Approval(_)) => false,
    };
    match run.pending_actions.iter().filter(fits).collect::<Vec<_>>().as_slice() {
        [only] => Ok(only),
        [] => Err(Error::conflict(format!("the run is {}, and is not waiting for that answer", run.status)).into()),
        several => Err(Failure::usage(
            format!("the run waits for {} such answers", several.len()),
            "choose one with `--action`",
        )),
    }
}

/// Whether they are all there, and once each, is for `answer_ask` to say.
fn responses_by_id(context: &Context<'_>, questions: &[Question], given: &Answer) -> Outcome<Value> {
    let answers = given.answer.as_chunks().0;
    if answers.iter().filter(|[_, text]| text == "-").count() > 1 {
        return Err(Failure::usage("only one answer can come from standard input", "give the others as text"));
    }
    let answered = answers.iter().map(|[id, text]| {
        let text = text_or_standard_input(context, text)?;
        let asked = questions.iter().find(|asked| asked.id == *id);
        Ok(asked.map_or_else(|| json!({"questionId": id}), |asked| asked.respond(&text)))
    });
    answered.chain(given.skip.iter().map(|id| Ok(json!({"questionId": id, "isSkipped": true})))).collect()
}

/// The line ending that `echo` adds is no part of the text.
fn text_or_standard_input(context: &Context<'_>, argument: &str) -> Outcome<String> {
    if argument != "-" {
        return Ok(argument.into());
    }
    let text = read_text(Path::new("-"), &context.config.limits)?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}
