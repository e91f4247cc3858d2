//! `backup`, `restore` and `prune`.

use std::path::Path;

use serde_json::json;
use toolwright_model::Scope;
use toolwright_runtime::operations::{PruneRuns, Pruned};

use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::count;

pub(super) fn backup(context: &Context<'_>, file: &Path, force: bool) -> Outcome {
    if context.config.cluster.is_some() {
        return Err(Failure::usage(
            "the settings have `[cluster]`, whose store is in PostgreSQL",
            "back that up with `pg_dump`; to move a data folder's store there, run `backup` before you add `[cluster]`",
        ));
    }
    let bytes = context.data_folder()?.back_up(file, force)?;
    context.output.result(&json!({"file": file.to_string_lossy(), "bytes": bytes}), || {
        format!(
            "Wrote {} ({} KiB).\nIt leaves out the keys: keep secret.key and notify.key, if the data folder has them, somewhere else.",
            file.display(),
            bytes.div_ceil(1024)
        )
    });
    Ok(Exit::Done)
}

pub(super) async fn restore(context: &Context<'_>, file: &Path, force: bool) -> Outcome {
    let (restored, replaced) = match &context.config.cluster {
        Some(cluster) => (context.data_folder()?.restore_into(cluster, file).await?, None),
        None => context.data_folder()?.restore(file, force).await?,
    };
    let replaced = replaced.as_deref().map(Path::to_string_lossy);
    context.output.result(&json!({"haltedScopes": restored.halted_scopes, "replaced": replaced}), || {
        let unhalt = |scope: &Scope| format!("\n  toolwright unhalt --scope {scope}");
        format!(
            "Restored {}.{}\nStored secrets need the secret.key that they were stored with.\n\
             It is halted, since its runs may repeat what they have done since the backup. \
             Look at `toolwright runs list`, and then:{}",
            file.display(),
            replaced.iter().map(|folder| format!(" The store that it replaces is in {folder}.")).collect::<String>(),
            restored.halted_scopes.iter().map(unhalt).collect::<String>()
        )
    });
    Ok(Exit::Done)
}

pub(super) async fn prune(context: &Context<'_>, older_than_days: Option<u32>) -> Outcome {
    let describe = |Pruned { runs, calls }: &Pruned| {
        format!("Removed {} and {}.", count(*runs, "run"), count(*calls, "call record"))
    };
    context.show(PruneRuns { older_than_days }, describe).await
}
