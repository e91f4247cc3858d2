//! Signing in to the console, and out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright_model::identity::Role;
use toolwright_model::{Error, Result, Timestamp};

use super::{Nature, Operation, RevokedToken};
use crate::{Caller, Runtime};

/// Make the ticket for a link to the console. It works once, within five minutes.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConsoleLink {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ticket {
    pub ticket: String,
    pub expires_at: Option<Timestamp>,
}

impl Operation for ConsoleLink {
    const NAME: &'static str = "console_link";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = Ticket;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Ticket> {
        let issued = runtime.tokens.create_ticket(caller).await?;
        Ok(Ticket { ticket: issued.secret, expires_at: issued.row.expires_at })
    }
}

/// Trade a ticket, sent as this request's bearer token, for an operator's token that lasts twelve hours.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConsoleSignIn {}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub token: String,
    pub expires_at: Option<Timestamp>,
}

impl Operation for ConsoleSignIn {
    const NAME: &'static str = "console_sign_in";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = Session;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<Session> {
        let issued = runtime.tokens.redeem_ticket(caller).await?;
        Ok(Session { token: issued.secret, expires_at: issued.row.expires_at })
    }
}

/// Revoke the token that this request is sent with.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignOut {}

impl Operation for SignOut {
    const NAME: &'static str = "sign_out";
    const ROLE: Role = Role::Operator;
    const NATURE: Nature = Nature::Changes;
    type Output = RevokedToken;

    async fn run(self, runtime: &Runtime, caller: &Caller) -> Result<RevokedToken> {
        let own = runtime.tokens.own(caller).ok_or_else(|| {
            Error::invalid_request("the token in `server.json` cannot be revoked").with_hint("it ends with the server")
        })?;
        runtime.tokens.revoke(caller, &own.id).await?;
        Ok(RevokedToken { id: own.id, revoked: true })
    }
}
