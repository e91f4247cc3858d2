//! `runs`: looking at runs, and cancelling one.

use toolwright_runtime::operations::{CancelRun, GetRun, ListRuns, ListedRuns};
use toolwright_runtime::{RunStatus, RunView};
use toolwright_server::Gateway;

use super::status::or_dash;
use super::{answer, lookup};
use crate::arguments::Runs;
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{explain, fields, plain, table, waits};

pub(super) async fn runs(context: &Context<'_>, command: Runs) -> Outcome {
    let shown = context.connected(async |connection| {
        let result = match command {
            Runs::List { workflow, status, limit, before } => {
                let listed = connection
                    .send(ListRuns { flow_name: workflow, status, limit: Some(limit), cursor: before })
                    .await?;
                context.output.result(&listed, || list(&listed, status));
                return Ok(Exit::Done);
            }
            Runs::Show { run } => connection.send(GetRun { run_id: run, wait_ms: None }).await?,
            Runs::Cancel { run, reason } => connection.send(CancelRun { run_id: run, reason }).await?,
            Runs::Answer(given) => return answer::answer(context, connection, given).await,
            Runs::Signal { run, name, payload, step } => {
                return answer::signal(context, connection, run, name, payload, step).await;
            }
            Runs::Retry { run } => return answer::retry(context, connection, run).await,
        };
        let ending = match &result.run.last_error {
            Some(error) => explain(error, lookup::sources_of(connection, error).await.as_ref()),
            None => result.run.output.as_deref().map_or_else(|| waits::all(&result.run, &context.invocation()), plain),
        };
        context.output.result(&result, || format!("{}\n{ending}", describe(&result.run)));
        Ok(Exit::Done)
    });
    shown.await
}

fn list(listed: &ListedRuns, status: Option<RunStatus>) -> String {
    if listed.runs.is_empty() {
        return status.map_or("No runs. `toolwright run` starts one.".into(), |status| format!("No {status} runs."));
    }
    let rows = listed.runs.iter().map(|run| {
        let step = or_dash(run.cursor.as_ref().map(|cursor| &cursor.step_name));
        [run.run_id.to_string(), format!("{}@{}", run.flow_name, run.revision), run.status.to_string(), step]
    });
    let more = listed.next_cursor.iter().map(|last| format!("\nOlder runs: add `--before {last}`"));
    table(["RUN", "WORKFLOW", "STATUS", "STEP"], rows) + &more.collect::<String>()
}

fn describe(run: &RunView) -> String {
    fields([
        ("Run", run.run_id.to_string()),
        ("Workflow", format!("{}, revision {}", run.flow_name, run.revision)),
        ("Status", format!("{}{}", run.status, if run.halted { ", and held by a halt" } else { "" })),
        ("Started", run.created_at.to_string()),
        ("Updated", run.updated_at.to_string()),
        ("Path", run.path.join(" → ")),
    ])
}
