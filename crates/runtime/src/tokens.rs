//! Issues, checks and revokes bearer tokens.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use toolwright_model::identity::Role;
use toolwright_model::{ContentHash, Error, ErrorCode, Result, Scope, Timestamp};
use toolwright_store::{AuditAction, Commit, Store, TokenRow};

use crate::caller::{Caller, Credential};
use crate::fresh;

/// A token is looked up by its hash, so the time that takes says nothing about any token.
pub(crate) struct Tokens {
    store: Arc<Store>,
    owner_token: String,
    owner_hash: ContentHash,
    by_hash: RwLock<HashMap<ContentHash, TokenRow>>,
}

impl Tokens {
    pub(crate) async fn load(store: Arc<Store>) -> Result<Self> {
        let by_hash = store.tokens().await?.into_iter().map(|token| (token.hash.clone(), token)).collect();
        let owner_token = new_secret();
        Ok(Self { store, owner_hash: ContentHash::of(&owner_token), owner_token, by_hash: RwLock::new(by_hash) })
    }

    pub(crate) fn owner_token(&self) -> &str {
        &self.owner_token
    }

    pub(crate) fn authenticate(&self, secret: &str) -> Result<Caller> {
        let hash = ContentHash::of(secret);
        if hash == self.owner_hash {
            return Ok(Caller::new(Scope::default(), Role::Operator, Credential::Owner));
        }
        let refuse = |why: String| {
            Error::new(ErrorCode::Unauthorized, why)
                .with_hint("an operator makes a new one with `toolwright token create`")
        };
        let token = self.by_hash.read().get(&hash).cloned();
        let token = token.ok_or_else(|| refuse("the token is unknown, or has been revoked".into()))?;
        if let Some(expiry) = token.expires_at.filter(|expiry| *expiry <= fresh::now()) {
            return Err(refuse(format!("the token expired at {expiry}")));
        }
        let credential = Credential::Token { id: token.id, label: token.label };
        Ok(Caller::new(token.scope, token.role, credential))
    }

    /// Gives the token's id and, this once, the token itself.
    pub(crate) async fn create(
        &self,
        caller: &Caller,
        role: Role,
        label: Option<String>,
        expires_at: Option<Timestamp>,
    ) -> Result<(String, String)> {
        let (id, secret) = (fresh::id::<String>("TOKEN"), new_secret());
        let (hash, scope) = (ContentHash::of(&secret), caller.scope.clone());
        let token = TokenRow { id: id.clone(), hash, scope, role, label, created_at: fresh::now(), expires_at };
        let mut commit = Commit::default();
        commit.add_token(&token);
        commit.audit(&token.scope, None, &caller.audit(AuditAction::TokenCreate, None, Some(format!("{id} ({role})"))));
        self.store.commit(commit).await?;
        self.by_hash.write().insert(token.hash.clone(), token);
        Ok((id, secret))
    }

    /// Oldest first.
    pub(crate) fn visible_to(&self, caller: &Caller) -> Vec<TokenRow> {
        let mut tokens: Vec<_> =
            self.by_hash.read().values().filter(|token| caller.reaches(&token.scope)).cloned().collect();
        tokens.sort_by(|a, b| a.id.cmp(&b.id));
        tokens
    }

    pub(crate) async fn revoke(&self, caller: &Caller, id: &str) -> Result<()> {
        let token = self.visible_to(caller).into_iter().find(|token| token.id == id);
        let token =
            token.ok_or_else(|| Error::not_found("no token has that id").with_hint("`token_list` gives the ids"))?;
        let mut commit = Commit::default();
        commit.revoke_token(id, fresh::now());
        commit.audit(&token.scope, None, &caller.audit(AuditAction::TokenRevoke, None, Some(id.into())));
        self.store.commit(commit).await?;
        self.by_hash.write().remove(&token.hash);
        Ok(())
    }
}

fn new_secret() -> String {
    format!("tw_{}", fresh::random_text(43))
}
