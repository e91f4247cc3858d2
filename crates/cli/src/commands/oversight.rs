//! `halt`, `unhalt`, `audit` and `usage`.

use toolwright_runtime::operations::{AuditList, AuditLog, HaltEntry, QuotaUse, ScopeUsage, Unhalt, Usage};
use toolwright_runtime::{AuditRow, Halt};

use super::status::or_dash;
use crate::arguments::{Audit, Stop};
use crate::context::Context;
use crate::exit::Outcome;
use crate::output::{reports, table};

pub(super) async fn halt(context: &Context<'_>, Stop { name, why }: Stop) -> Outcome {
    context.show(HaltEntry { name, reason: why.reason }, |left| in_force(&left.halts)).await
}

pub(super) async fn unhalt(context: &Context<'_>, Stop { name, why }: Stop) -> Outcome {
    context.show(Unhalt { name, reason: why.reason }, |left| in_force(&left.halts)).await
}

pub(super) async fn audit(context: &Context<'_>, Audit { name, limit, before }: Audit) -> Outcome {
    let describe = |AuditLog { entries, next_cursor }: &AuditLog| {
        if entries.is_empty() {
            return "Nothing has been changed.".into();
        }
        let rows = entries.iter().map(|AuditRow { entry, what }| {
            let subject =
                entry.as_ref().map(|entry| what.revision.map_or(entry.clone(), |number| format!("{entry}@{number}")));
            [
                what.at.to_string(),
                what.action.to_string(),
                or_dash(subject),
                what.actor.clone(),
                or_dash(what.reason.as_ref()),
            ]
        });
        let more = next_cursor.as_ref().map(|last| format!("\nOlder changes: add `--before {last}`"));
        table(["WHEN", "WHAT", "OF", "WHO", "WHY"], rows) + &more.unwrap_or_default()
    };
    context.show(AuditList { name, limit: Some(limit), cursor: before }, describe).await
}

pub(super) async fn usage(context: &Context<'_>) -> Outcome {
    let describe = |usage: &ScopeUsage| {
        let rows = usage.quotas.iter().map(|(quota, QuotaUse { used, limit })| {
            [quota.to_string(), ((used * 100.0).round() / 100.0).to_string(), limit.to_string()]
        });
        format!("{}\n{}", table(["QUOTA", "USED", "LIMIT"], rows), in_force(&usage.halts))
    };
    context.show(Usage {}, describe).await
}

fn in_force(halts: &[Halt]) -> String {
    if halts.is_empty() { "Nothing is halted.".into() } else { halts.iter().map(reports::halt).collect() }
}
