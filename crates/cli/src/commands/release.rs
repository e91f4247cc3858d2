//! `promote`, `rollback`, `retire` and `diff`.

use std::io::IsTerminal;

use toolwright_model::{EntryId, Error, Revision};
use toolwright_runtime::RevisionDiff;
use toolwright_runtime::operations::{ApprovalDecide, Decision, DiffRevisions, Retire, Retired};
use toolwright_server::Gateway;

use super::lookup;
use crate::arguments::{Promote, Why, name_and_revision};
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{aside, diffs, plain, reports};

pub(super) async fn promote(context: &Context<'_>, given: Promote) -> Outcome {
    let (name, revision) = name_and_revision(&given.target).map_err(Failure::Usage)?;
    let promoted = context.connected(async |connection| {
        let entry = lookup::find(connection, &name).await?;
        // Named outright from here on, so that a compile in the meantime cannot change what is promoted.
        let revision = revision.unwrap_or(entry.latest_revision);
        let (subject, asks) = (format!("{} {}", entry.kind, entry.id), !given.yes && std::io::stdin().is_terminal());
        if asks
            && entry.source(Some(revision)).await?.cases.is_empty()
            && !confirm(&format!("Revision {revision} of {} has no cases. Promote it anyway?", entry.id))
        {
            return Err(Error::forbidden("nothing was promoted").into());
        }
        let mut promotion = entry.promote(revision, &given, asks).await?;
        if let Some(id) = promotion.approval_id.clone().filter(|_| asks) {
            reports::verdict(&subject, &promotion);
            if confirm("Approve it?")
                && let Decision::Promotion(decided) = connection
                    .send(ApprovalDecide { id, approved: true, reason: given.why.reason.clone(), wait_ms: None })
                    .await?
            {
                promotion = decided;
            }
        }
        Ok((subject, promotion))
    });
    let (subject, promotion) = promoted.await?;
    reports::promotion(&subject, &promotion, &context.invocation());
    context.output.result(&promotion, String::new);
    Ok(promotion.status.into())
}

pub(super) async fn rollback(
    context: &Context<'_>,
    name: &EntryId,
    to: Option<Revision>,
    Why { reason }: Why,
) -> Outcome {
    let rolled =
        context.connected(async |connection| Ok(lookup::find(connection, name).await?.roll_back(to, reason).await?));
    let rollback = rolled.await?;
    let (from, to) = (rollback.previous_revision, rollback.live_revision);
    context.output.result(&rollback, || format!("Took revision {from} of {name} back. Revision {to} is live."));
    Ok(Exit::Done)
}

pub(super) async fn retire(context: &Context<'_>, name: EntryId, Why { reason }: Why) -> Outcome {
    let describe =
        |retired: &Retired| format!("Retired {}. Promoting a revision brings it back.", plain(&retired.entry));
    context.show(Retire { name, reason }, describe).await
}

pub(super) async fn diff(context: &Context<'_>, name: EntryId, revisions: &[Revision]) -> Outcome {
    let describe = |diff: &RevisionDiff| {
        let from = diff.from.map_or("nothing".into(), |from| format!("revision {from}"));
        format!("From {from} to revision {}\n\n{}", diff.to, diffs::revisions(diff))
    };
    let mut from_last = revisions.iter().rev().copied();
    context.show(DiffRevisions { name, to: from_last.next(), from: from_last.next() }, describe).await
}

fn confirm(question: &str) -> bool {
    aside(format!("{} [y/N]", plain(question)));
    let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    matches!(answer.trim(), "y" | "Y" | "yes")
}
