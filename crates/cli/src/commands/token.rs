//! `token create`, `token list` and `token revoke`.

use toolwright_runtime::operations::{ListedTokens, TokenCreate, TokenList, TokenRevoke};
use toolwright_server::Gateway;

use super::status::or_dash;
use crate::arguments::Token;
use crate::context::Context;
use crate::exit::{Exit, Outcome};
use crate::output::{GOOD, progress, table};

pub(super) async fn token(context: &Context<'_>, command: Token) -> Outcome {
    let output = context.output;
    let done = context.connected(async |connection| {
        match command {
            Token::Create { role, label, expires_at } => {
                let created = connection.send(TokenCreate { role, scope: None, label, expires_at }).await?;
                progress(GOOD, "Created", format!("{}, which is not shown again", created.id));
                output.verbatim(&created, &created.token);
            }
            Token::List => {
                let listed = connection.send(TokenList {}).await?;
                output.result(&listed, || list(&listed));
            }
            Token::Revoke { id } => {
                let revoked = connection.send(TokenRevoke { id }).await?;
                output.result(&revoked, || format!("Revoked {}", revoked.id));
            }
        }
        Ok(Exit::Done)
    });
    done.await
}

fn list(listed: &ListedTokens) -> String {
    if listed.tokens.is_empty() {
        return "No tokens. `toolwright token create --role user` makes one.".into();
    }
    let rows = listed.tokens.iter().map(|token| {
        [
            token.id.clone(),
            token.role.to_string(),
            token.scope.to_string(),
            or_dash(token.label.as_ref()),
            or_dash(token.expires_at),
        ]
    });
    table(["ID", "ROLE", "SCOPE", "LABEL", "EXPIRES"], rows)
}
