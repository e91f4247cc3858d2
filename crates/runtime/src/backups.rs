//! Makes a backup fit to be the store again.

use std::path::Path;

use serde::Serialize;
use toolwright_model::identity::Role;
use toolwright_model::{Result, Scope};
use toolwright_store::{AuditAction, Commit, Halt, Store, copy_store};

use crate::caller::{Caller, Credential};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    pub halted_scopes: Vec<Scope>,
}

/// Copies a backup to `database`, brings it up to date, and halts every scope in it.
///
/// The world has moved on since the backup, so its runs would repeat whatever they have done in the meantime.
pub async fn prepare_restore(backup: &Path, database: &Path) -> Result<Restored> {
    copy_store(backup, database)?;
    let (store, mut commit) = (Store::open(database)?, Commit::default());
    let reason = Some("restored from a backup, so runs may repeat effects".to_owned());
    let halted_scopes = store.scopes().await?;
    for scope in &halted_scopes {
        let audit = Caller::new(scope.clone(), Role::Operator, Credential::Owner).audit(
            AuditAction::Halt,
            None,
            reason.clone(),
        );
        commit.halt(scope, &Halt { name: None, reason: reason.clone(), by: audit.actor.clone(), at: audit.at });
        commit.audit(scope, None, &audit);
    }
    store.commit(commit).await.map(|()| Restored { halted_scopes })
}
