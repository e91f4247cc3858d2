//! Pinning: a recorded call becomes a case that every later revision of its entry must pass.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::bundle::EntryKind;
use toolwright_model::case::{Case, Mock};
use toolwright_model::{CallId, EntryId, Error, Result, json};
use toolwright_store::{AuditAction, CallRecord, Commit};

use super::recording::{Recording, Recordings};
use crate::cases::{CaseResult, Rehearsal};
use crate::catalog::Compiled;
use crate::{Caller, Runtime};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PinnedCase {
    pub entry: EntryId,
    pub call_id: CallId,
    /// How the live revision does on it, if there is one. `case_unpin` leaves it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live: Option<CaseResult>,
}

/// With no `output`, it must come out as it did or, if that was a failure, succeed. `mocks` go before the recorded ones.
pub(crate) async fn pin(
    runtime: &Runtime,
    caller: &Caller,
    id: &CallId,
    output: Option<Value>,
    mocks: Vec<Mock>,
) -> Result<PinnedCase> {
    let (scope, catalog) = (&caller.scope, &runtime.catalog);
    let record = runtime.recorded_call(scope, id).await?;
    let entry = catalog.named(scope, &record.entry).await?;
    let Recording { mut case, outcome } = Recordings::new(runtime, scope).of(&record).await?;
    case.name = format!("pinned {}", record.call_id);
    case.mocks.splice(..0, mocks);
    let is_as_recorded = output.is_none() && !outcome.result.as_ref().is_err_and(Error::is_fault);
    match output.map_or(outcome.result, Ok) {
        Ok(output) => {
            case.output = Some(if entry.kind == EntryKind::Workflow { as_run_output(output) } else { output });
        }
        Err(error) => case.error = Some(error.code).filter(|_| is_as_recorded),
    }

    let try_on = async |revision: Arc<Compiled>, case: &Case| {
        Ok::<_, Error>(Rehearsal::new(runtime, scope).test_on(&revision, vec![case]).await?.cases.pop())
    };
    // A case that its own revision fails would refuse every later one.
    if is_as_recorded
        && let Some(why) = try_on(catalog.load(scope, &record.pin()).await?, &case).await?.and_then(|own| own.message)
    {
        return Err(Error::conflict(format!("{id} does not come out the same when it is made again: {why}"))
            .with_hint("give the `output` that it must have, and `mocks` for what was not recorded"));
    }
    let live = match entry.live_revision {
        Some(live) => try_on(catalog.revision(scope, &entry, Some(live)).await?, &case).await?,
        None => None,
    };
    let mut commit = audited(caller, &record, AuditAction::CasePin);
    // So that a promotion which has run its cases already does not go through without this one.
    commit.count_release(scope, &entry);
    commit.pin_case(scope, &entry.id, &record.call_id, &case);
    runtime.store.commit(commit).await?;
    Ok(PinnedCase { entry: entry.id, call_id: record.call_id, live })
}

pub(crate) async fn unpin(runtime: &Runtime, caller: &Caller, id: &CallId) -> Result<PinnedCase> {
    let record = runtime.recorded_call(&caller.scope, id).await?;
    if !runtime.store.pinned_calls(&caller.scope, &record.entry).await?.contains(&record.call_id) {
        return Err(
            Error::not_found(format!("{id} is not pinned")).with_hint("an entry's status lists its `pinnedCalls`")
        );
    }
    let mut commit = audited(caller, &record, AuditAction::CaseUnpin);
    commit.unpin_case(&caller.scope, &record.entry, &record.call_id);
    runtime.store.commit(commit).await?;
    Ok(PinnedCase { entry: record.entry, call_id: record.call_id, live: None })
}

fn audited(caller: &Caller, record: &CallRecord, action: AuditAction) -> Commit {
    let (mut commit, call) = (Commit::default(), Some(record.call_id.to_string()));
    commit.audit(&caller.scope, Some(&record.entry), &caller.audit(action, Some(record.revision), call));
    commit
}

/// A run's output is text. If that is a mapping or a list it is compared by value, so that spacing does not matter.
fn as_run_output(output: Value) -> Value {
    let text = json::to_text(&output);
    serde_json::from_str(&text)
        .ok()
        .filter(|value: &Value| value.is_object() || value.is_array())
        .unwrap_or_else(|| text.into())
}
