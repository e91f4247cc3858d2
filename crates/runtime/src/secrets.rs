//! An operator's secrets, on their way into the store and out of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use toolwright_model::{Error, Result, Scope};
use toolwright_store::{AuditAction, Commit, SecretBinding, SecretRow, Store};

use crate::caller::Caller;
use crate::fresh;
use crate::vault::Vault;

pub(crate) struct Secrets {
    store: Arc<Store>,
    vault: Arc<Vault>,
}

pub(crate) struct Secret {
    pub name: String,
    pub value: String,
    pub binding: SecretBinding,
}

impl Secrets {
    pub(crate) fn new(store: Arc<Store>, vault: Arc<Vault>) -> Self {
        Self { store, vault }
    }

    pub(crate) async fn set(
        &self,
        caller: &Caller,
        name: String,
        value: &str,
        binding: SecretBinding,
    ) -> Result<SecretRow> {
        let hosts: Vec<_> = binding.hosts.iter().map(ToString::to_string).collect();
        let reason =
            format!("{name} (for {}{})", hosts.join(", "), if binding.in_body { "; in bodies too" } else { "" });
        let sealed = self.vault.seal(&owner(&caller.scope, &name), value)?;
        let row = SecretRow { name, binding, sealed, updated_at: fresh::now() };
        let mut commit = Commit::default();
        commit.set_secret(&caller.scope, &row);
        commit.audit(&caller.scope, None, &caller.audit(AuditAction::SecretSet, None, Some(reason)));
        self.store.commit(commit).await?;
        Ok(row)
    }

    pub(crate) async fn remove(&self, caller: &Caller, name: &str) -> Result<()> {
        if self.store.secret(&caller.scope, name).await?.is_none() {
            return Err(Error::not_found("no secret has that name").with_hint("`secret_list` gives the names"));
        }
        let mut commit = Commit::default();
        commit.remove_secret(&caller.scope, name);
        commit.audit(&caller.scope, None, &caller.audit(AuditAction::SecretRemove, None, Some(name.into())));
        self.store.commit(commit).await
    }

    /// Those of the names that have been set.
    pub(crate) async fn open(&self, scope: &Scope, names: &BTreeSet<String>) -> Result<Vec<Secret>> {
        let mut secrets = Vec::new();
        for name in names {
            if let Some(SecretRow { name, binding, sealed, .. }) = self.store.secret(scope, name).await? {
                secrets.push(Secret { value: self.vault.open(&owner(scope, &name), &sealed)?, name, binding });
            }
        }
        Ok(secrets)
    }
}

/// What a secret is sealed for, so that it is of no use in another row.
fn owner(scope: &Scope, name: &str) -> String {
    format!("scope {scope} {name}")
}
