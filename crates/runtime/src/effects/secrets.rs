//! A connector call with a run's secrets in it. They go in as the request leaves, and come out of what returns.

use std::collections::HashMap;

use toolwright_model::connector::{ConnectorReply, ConnectorRequest};
use toolwright_model::{Error, ErrorCode, Limit, Result, RunId};

use super::LivePort;
use crate::redaction::{Redactor, escape_for_json};

/// The secret that HTTP connectors send as `Authorization`. No `secure_input` can take the name: it has a space at each end.
pub(crate) const AUTHORIZATION_SECRET: &str = " authorization ";

/// What a run's secret is sealed for.
pub(crate) fn secret_owner(run: &RunId, name: &str) -> String {
    format!("{run} {name}")
}

impl LivePort {
    pub(super) async fn call_connector(
        &self,
        mut request: ConnectorRequest,
        idempotency_key: &str,
    ) -> Result<ConnectorReply> {
        let mut secrets = self.secrets_of(&self.run.run_id).await?;
        if let Some(parent) = self.run.parent.as_ref().filter(|_| self.run.heritage.has_authorization) {
            secrets.extend(self.secrets_of(&parent.root).await?.remove_entry(AUTHORIZATION_SECRET));
        }
        let authorization = secrets.get(AUTHORIZATION_SECRET).map(String::as_str);
        if self.run.heritage.has_authorization && authorization.is_none() {
            return Err(missing("the authorization that it was started with", "start a new run"));
        }
        // From the end, so that the offsets before it stay true.
        for slot in std::mem::take(&mut request.secrets).into_iter().rev() {
            let absent = || {
                missing(
                    &format!("a secret `{}`", slot.name),
                    "a `secure_input` step with that `variable` must come first",
                )
            };
            let secret = secrets.get(&slot.name).ok_or_else(absent)?;
            request
                .payload
                .insert_str(slot.offset, &if slot.escaped { escape_for_json(secret) } else { secret.clone() });
            self.runs.config.limits.check(Limit::ValueMb, request.payload.len(), "the payload")?;
        }
        // All of them, since what one call sends another may fetch.
        let redactor = Redactor::new(secrets.values());
        match self.runs.connectors.call(&request, idempotency_key, authorization).await {
            Ok(reply) => Ok(ConnectorReply { output: redactor.whole(&reply.output), ..reply }),
            Err(error) => Err(Error { message: redactor.even_pieces(&error.message), ..error }),
        }
    }

    async fn secrets_of(&self, run: &RunId) -> Result<HashMap<String, String>> {
        let open = |(name, sealed): (String, String)| {
            Ok((name.clone(), self.runs.vault.open(&secret_owner(run, &name), &sealed)?))
        };
        self.runs.store.run_secrets(run).await?.into_iter().map(open).collect()
    }
}

fn missing(what: &str, remedy: &str) -> Error {
    Error::new(ErrorCode::ConnectorFailed, format!("nothing was sent, since this run does not have {what}"))
        .with_hint(format!("{remedy}; secrets end with their run, so a retried run has none"))
}
