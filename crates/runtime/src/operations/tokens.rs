//! Bearer tokens.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::identity::Role;
use toolwright_model::{Error, Result, Scope, Timestamp};

use super::{Nature, Operation};
use crate::{Caller, Runtime, fresh};

/// Make a token. It is shown this once, and only its hash is stored.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TokenCreate {
    pub role: Role,
    /// By default, the caller's. Only the token in `server.json` may name another.
    pub scope: Option<Scope>,
    /// Names the holder in the audit log.
    pub label: Option<String>,
    pub expires_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CreatedToken {
    pub id: String,
    pub token: String,
}

impl Operation for TokenCreate {
    const NAME: &'static str = "token_create";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = CreatedToken;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<CreatedToken> {
        let caller = caller.clone().in_scope(self.scope.unwrap_or_else(|| caller.scope.clone()))?;
        if let Some(expiry) = self.expires_at.filter(|expiry| *expiry <= fresh::now()) {
            return Err(Error::invalid_request(format!("`expiresAt` is in the past: {expiry}")));
        }
        if self.label.as_ref().is_some_and(|label| label.len() > 255 || label.contains(char::is_control)) {
            return Err(Error::invalid_request("a `label` is one line of at most 255 bytes"));
        }
        let issued = runtime.tokens.create(&caller, self.role, self.label, self.expires_at).await?;
        Ok(CreatedToken { id: issued.row.id, token: issued.secret })
    }
}

/// List the tokens that have not been revoked.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TokenList {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedTokens {
    pub tokens: Vec<ListedToken>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedToken {
    pub id: String,
    pub role: Role,
    pub scope: Scope,
    pub label: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Operation for TokenList {
    const NAME: &'static str = "token_list";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Reads;
    type Output = ListedTokens;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<ListedTokens> {
        let tokens = runtime.tokens.visible_to(caller).into_iter().map(|token| ListedToken {
            id: token.id,
            role: token.role,
            scope: token.scope,
            label: token.label,
            created_at: token.created_at,
            expires_at: token.expires_at,
        });
        Ok(ListedTokens { tokens: tokens.collect() })
    }
}

/// Revoke a token, at once and for good.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TokenRevoke {
    pub id: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RevokedToken {
    pub id: String,
    pub revoked: bool,
}

impl Operation for TokenRevoke {
    const NAME: &'static str = "token_revoke";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = RevokedToken;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RevokedToken> {
        runtime.tokens.revoke(caller, &self.id).await?;
        Ok(RevokedToken { id: self.id, revoked: true })
    }
}
