//! Issues, checks and revokes bearer tokens.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use toolwright_model::identity::Role;
use toolwright_model::{ContentHash, Error, ErrorCode, Result, Timestamp};
use toolwright_store::{AuditAction, Commit, Store, TokenRow};

use crate::caller::{Caller, Credential};
use crate::fresh;

const TICKET_MS: u64 = 5 * 60 * 1_000;
const SESSION_MS: u64 = 12 * 60 * 60 * 1_000;

/// What an id starts with.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE")]
enum Kind {
    Token,
    /// It is in the console's link, and is good only for one session.
    Ticket,
    Session,
}

pub(crate) struct Issued {
    pub row: TokenRow,
    /// Known only this once.
    pub secret: String,
}

/// A token is looked up by its hash, so the time that takes says nothing about any token.
pub(crate) struct Tokens {
    store: Arc<Store>,
    owner_token: String,
    owner_hash: ContentHash,
    by_hash: RwLock<HashMap<ContentHash, TokenRow>>,
}

impl Tokens {
    pub(crate) async fn load(store: Arc<Store>) -> Result<Self> {
        let owner_token = new_secret();
        let tokens = Self { store, owner_hash: ContentHash::of(&owner_token), owner_token, by_hash: RwLock::default() };
        tokens.reread().await.map(|()| tokens)
    }

    pub(crate) async fn reread(&self) -> Result<()> {
        let stored = self.store.tokens().await?;
        *self.by_hash.write() = stored.into_iter().map(|token| (token.hash.clone(), token)).collect();
        Ok(())
    }

    pub(crate) fn owner_token(&self) -> &str {
        &self.owner_token
    }

    pub(crate) fn authenticate(&self, secret: &str) -> Result<Caller> {
        let hash = ContentHash::of(secret);
        if hash == self.owner_hash {
            return Ok(Caller::owner());
        }
        let refuse = |why: String| {
            Error::new(ErrorCode::Unauthorized, why)
                .with_hint("an operator makes a new one with `toolwright token create`")
        };
        let token = self.by_hash.read().get(&hash).filter(|token| !Kind::Ticket.has(token)).cloned();
        let token = token.ok_or_else(|| refuse("the token is unknown, or has been revoked".into()))?;
        if let Some(expiry) = token.expires_at.filter(|_| has_expired(&token)) {
            return Err(refuse(format!("the token expired at {expiry}")));
        }
        Ok(holder_of(token))
    }

    pub(crate) fn authenticate_ticket(&self, secret: &str) -> Result<Caller> {
        let ticket = self.by_hash.read().get(&ContentHash::of(secret)).cloned();
        ticket.filter(|ticket| Kind::Ticket.has(ticket) && !has_expired(ticket)).map(holder_of).ok_or_else(spent_ticket)
    }

    pub(crate) async fn create(
        &self,
        caller: &Caller,
        role: Role,
        label: Option<String>,
        expires_at: Option<Timestamp>,
    ) -> Result<Issued> {
        self.issue(caller, Issued::new(Kind::Token, caller, role, label, expires_at), Commit::default()).await
    }

    /// It also clears away the tickets and sessions that have expired.
    pub(crate) async fn create_ticket(&self, caller: &Caller) -> Result<Issued> {
        let (label, expiry) = (caller.label().unwrap_or("console").into(), fresh::now().plus_millis(TICKET_MS));
        let (ticket, mut commit) =
            (Issued::new(Kind::Ticket, caller, caller.role, Some(label), Some(expiry)), Commit::default());
        for (_, litter) in self.by_hash.write().extract_if(|_, token| !Kind::Token.has(token) && has_expired(token)) {
            commit.forget_token(&litter.id);
        }
        self.store(ticket, commit).await
    }

    /// Trades the caller's ticket for a session. Of two who try at once, one gets it.
    pub(crate) async fn redeem_ticket(&self, caller: &Caller) -> Result<Issued> {
        let ticket = self.own(caller).filter(|ticket| Kind::Ticket.has(ticket)).ok_or_else(spent_ticket)?;
        let expiry = fresh::now().plus_millis(SESSION_MS);
        let session = Issued::new(Kind::Session, caller, ticket.role, ticket.label.clone(), Some(expiry));
        let mut commit = Commit::default();
        commit.revoke_token(&ticket.id, fresh::now());
        let session = self.issue(caller, session, commit).await;
        let session =
            session.map_err(|error| if error.code == ErrorCode::Conflict { spent_ticket() } else { error })?;
        self.by_hash.write().remove(&ticket.hash);
        Ok(session)
    }

    /// The one that the caller has shown, unless that is the owner's.
    pub(crate) fn own(&self, caller: &Caller) -> Option<TokenRow> {
        let Credential::Token { id, .. } = &caller.credential else { return None };
        self.by_hash.read().values().find(|token| token.id == *id).cloned()
    }

    /// Oldest first.
    pub(crate) fn visible_to(&self, caller: &Caller) -> Vec<TokenRow> {
        let mut tokens: Vec<_> = self
            .by_hash
            .read()
            .values()
            .filter(|token| caller.reaches(&token.scope) && !Kind::Ticket.has(token))
            .cloned()
            .collect();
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

    async fn issue(&self, caller: &Caller, issued: Issued, mut commit: Commit) -> Result<Issued> {
        let TokenRow { id, role, scope, .. } = &issued.row;
        commit.audit(scope, None, &caller.audit(AuditAction::TokenCreate, None, Some(format!("{id} ({role})"))));
        self.store(issued, commit).await
    }

    async fn store(&self, issued: Issued, mut commit: Commit) -> Result<Issued> {
        commit.add_token(&issued.row);
        self.store.commit(commit).await?;
        self.by_hash.write().insert(issued.row.hash.clone(), issued.row.clone());
        Ok(issued)
    }
}

impl Issued {
    fn new(kind: Kind, caller: &Caller, role: Role, label: Option<String>, expires_at: Option<Timestamp>) -> Self {
        let (id, secret, scope) = (fresh::id(kind.into()), new_secret(), caller.scope.clone());
        let hash = ContentHash::of(&secret);
        Self { row: TokenRow { id, hash, scope, role, label, created_at: fresh::now(), expires_at }, secret }
    }
}

impl Kind {
    fn has(self, token: &TokenRow) -> bool {
        token.id.starts_with(<&str>::from(self))
    }
}

fn has_expired(token: &TokenRow) -> bool {
    token.expires_at.is_some_and(|expiry| expiry <= fresh::now())
}

fn holder_of(TokenRow { id, scope, role, label, .. }: TokenRow) -> Caller {
    Caller::new(scope, role, Credential::Token { id, label })
}

fn spent_ticket() -> Error {
    Error::new(ErrorCode::Unauthorized, "the link has been used, or is too old")
        .with_hint("`toolwright console` makes another")
}

fn new_secret() -> String {
    format!("tw_{}", fresh::random_text(43))
}
