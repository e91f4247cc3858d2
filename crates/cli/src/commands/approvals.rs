//! `approvals`: looking at what waits for a person, and deciding it.

use std::fmt::Write;

use toolwright_model::Result;
use toolwright_runtime::operations::{
    Approval, ApprovalDecide, ApprovalList, ApprovalSubject, Decision, DiffRevisions, GetRun, ListedApprovals,
    RunResult,
};
use toolwright_runtime::{Goal, ProposedPromotion, WaitingCall};
use toolwright_server::{Connection, Gateway};

use super::answer::top_of;
use super::lookup;
use super::run::conclude;
use super::status::or_dash;
use crate::arguments::{Approvals, Decide};
use crate::attend::Attendant;
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{
    CAUTION, GOOD, HEADING, diffs, fields, history, indent, plain, pretty, progress, reports, section, table,
};

pub(super) async fn approvals(context: &Context<'_>, command: Approvals) -> Outcome {
    let done = context.connected(async |connection| match command {
        Approvals::List => {
            let listed = connection.send(ApprovalList::default()).await?;
            context.output.result(&listed, || list(&listed));
            Ok(Exit::Done)
        }
        Approvals::Show { id } => {
            let approval = find(connection, &id).await?.ok_or_else(|| Approval::not_waiting(&id))?;
            let details = match &approval.subject {
                ApprovalSubject::Promotion(proposed) => describe_promotion(connection, proposed).await?,
                ApprovalSubject::Call(waiting) => describe_call(waiting),
            };
            context.output.result(&approval, || details + &plain(context.invocation().ways_to_decide(&id)));
            Ok(Exit::Done)
        }
        Approvals::Approve(given) => decide(context, connection, given, true).await,
        Approvals::Reject(given) => decide(context, connection, given, false).await,
    });
    done.await
}

async fn decide(context: &Context<'_>, connection: &Connection, given: Decide, approved: bool) -> Outcome {
    let subject = find(connection, &given.id).await?.map(|approval| approval.subject);
    let request = ApprovalDecide { id: given.id, approved, reason: given.reason, wait_ms: Some(0) };
    if let Some(ApprovalSubject::Call(waiting)) = subject {
        return decide_call(context, connection, waiting, request).await;
    }
    let decision = connection.send(request).await?;
    if let (Decision::Promotion(promotion), Some(ApprovalSubject::Promotion(proposed))) = (&decision, subject) {
        reports::promotion(proposed.entry.as_str(), promotion, &context.invocation());
    }
    context.output.result(&decision, String::new);
    Ok(Exit::Done)
}

/// Then stays with the run, since there may be no server to carry it on.
async fn decide_call(
    context: &Context<'_>,
    connection: &Connection,
    waiting: WaitingCall,
    request: ApprovalDecide,
) -> Outcome {
    let run = connection.send(GetRun { run_id: waiting.run_id, wait_ms: None }).await?.run;
    let action = run.pending_actions.iter().find(|action| action.id == request.id).cloned();
    let mut attendant = Attendant::joining(context, connection, &top_of(connection, run).await?)?;
    let approved = request.approved;
    connection.send(request).await?;
    let (style, verb) = if approved { (GOOD, "Approved") } else { (CAUTION, "Rejected") };
    progress(style, verb, format!("a call of {}@{}", waiting.call.entry, waiting.call.revision));
    let run = attendant.once_past(action.as_ref()).await?;
    let run = attendant.carry_on(run, None).await?;
    match conclude(context, connection, RunResult { run, effects: None }).await {
        Exit::Failed if !approved => Ok(Exit::Done),
        exit => Ok(exit),
    }
}

async fn find(connection: &Connection, id: &str) -> Result<Option<Approval>> {
    Ok(connection.send(ApprovalList { id: Some(id.into()) }).await?.approvals.pop())
}

fn list(listed: &ListedApprovals) -> String {
    if listed.approvals.is_empty() {
        return "Nothing is waiting for approval.".into();
    }
    let rows = listed.approvals.iter().map(|Approval { id, subject }| match subject {
        ApprovalSubject::Promotion(ProposedPromotion { entry, revision, reasons, .. }) => {
            let codes: Vec<_> = reasons.iter().map(|reason| reason.code.to_string()).collect();
            [id.clone(), "promotion".into(), format!("{entry}@{revision}"), codes.join(", ")]
        }
        ApprovalSubject::Call(WaitingCall { call, .. }) => {
            [id.clone(), "call".into(), format!("{}@{}", call.entry, call.revision), call.reasons.join("; ")]
        }
    });
    let more = if listed.has_more { "\nMore are listed once these have been decided." } else { "" };
    table(["ID", "KIND", "OF", "WHY"], rows) + more
}

async fn describe_promotion(connection: &Connection, proposed: &ProposedPromotion) -> Result<String> {
    let entry = lookup::find(connection, &proposed.entry).await?;
    let (name, from, to) = (entry.id.clone(), proposed.live_revision, Some(proposed.revision));
    let diff = connection.send(DiffRevisions { name, from, to }).await?;
    let shadow = entry.status().await?.shadow.filter(|shadow| shadow.revision == proposed.revision);
    let goal = match proposed.goal {
        Goal::Live => "live".into(),
        Goal::Shadow => "a shadow".into(),
        Goal::Canary { percent } => format!("a canary at {percent}%, from which it may go live"),
        Goal::Rollout => "live, by way of a canary".into(),
    };
    let facts = fields([
        ("Promote", format!("{} {}, revision {}", entry.kind, entry.id, proposed.revision)),
        ("To", goal),
        ("Replaces", or_dash(proposed.live_revision.map(|live| format!("revision {live}")))),
        ("Cases", format!("{} passed", proposed.passed_cases)),
        ("Asked", format!("at {} by {}", proposed.created_at, proposed.requested_by)),
        // On one line, so that it cannot pose as anything below.
        ("Note", or_dash(proposed.note.as_ref().map(|note| format!("{note:?}")))),
    ]);
    let reasons: String =
        proposed.reasons.iter().map(|reason| format!("{}: {}\n", reason.code, reason.message)).collect();
    let mut text = format!("{facts}\n{}", diffs::revisions(&diff));
    if !proposed.failed_cases.is_empty() {
        let cases: String = proposed.failed_cases.iter().map(reports::case).collect();
        _ = writeln!(text, "{HEADING}Cases that fail on it{HEADING:#}\n{}", indent(&cases, 2));
    }
    if let Some(shadow) = shadow {
        _ = writeln!(text, "{HEADING}As a shadow{HEADING:#}\n{}", indent(&history::replay(&shadow.report), 2));
    }
    Ok(text + &section("Reasons", &reasons))
}

fn describe_call(WaitingCall { call, run_id, flow_name, created_at }: &WaitingCall) -> String {
    let facts = fields([
        ("Call", or_dash(call.tool.as_ref())),
        ("Script", format!("{}, revision {}", call.entry, call.revision)),
        ("Run", format!("{run_id}, of {flow_name}")),
        ("Asked", format!("at {created_at}")),
    ]);
    format!("{facts}\n{}{}", section("Arguments", &pretty(&call.input)), section("Reasons", &call.reasons.join("\n")))
}
