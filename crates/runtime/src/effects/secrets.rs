//! A connector call with a run's secrets in it. They go in as the request leaves, and come out of what returns.

use serde_json::Value;
use toolwright_model::connector::{ConnectorReply, ConnectorRequest};
use toolwright_model::{Error, ErrorCode, Limit, Result, RunId};

use super::LivePort;

/// The secret that HTTP connectors send as `Authorization`. No `secure_input` can take the name: it has a space at each end.
pub(crate) const AUTHORIZATION_SECRET: &str = " authorization ";

const REDACTED: &str = "[redacted]";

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
        let root = self.run.parent.as_ref().map_or(&self.run.run_id, |parent| &parent.root);
        let authorization = self.secret(root, AUTHORIZATION_SECRET).await?;
        let mut sent: Vec<String> = authorization.iter().cloned().collect();
        // From the end, so that the offsets before it stay true.
        for slot in std::mem::take(&mut request.secrets).into_iter().rev() {
            let secret = self.secret(&self.run.run_id, &slot.name).await?.ok_or_else(|| {
                Error::new(ErrorCode::ConnectorFailed, format!("this run has no secret `{}`", slot.name))
                    .with_hint("a `secure_input` step with that `variable` must come first")
            })?;
            let quoted = Value::from(secret.as_str()).to_string();
            let escaped = quoted[1..quoted.len() - 1].to_owned();
            request.payload.insert_str(slot.offset, if slot.escaped { &escaped } else { &secret });
            self.runs.config.limits.check(Limit::ValueMb, request.payload.len(), "the payload")?;
            sent.extend([escaped, secret]);
        }
        sent.retain(|secret| !secret.is_empty());
        sent.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        sent.dedup();
        let redact = |text: String| sent.iter().fold(text, |text, secret| text.replace(secret, REDACTED));
        match self.runs.connectors.call(&request, idempotency_key, authorization.as_deref()).await {
            Ok(reply) => Ok(ConnectorReply { output: redact(reply.output), ..reply }),
            // An error quotes only the start of a response, and half a secret would not be recognised.
            Err(error) => Err(Error { message: redact_pieces(&error.message, &sent), ..error }),
        }
    }

    async fn secret(&self, run: &RunId, name: &str) -> Result<Option<String>> {
        let sealed = self.runs.store.run_secret(run, name).await?;
        sealed.map(|sealed| self.runs.vault.open(&secret_owner(run, name), &sealed)).transpose()
    }
}

/// Takes out each secret, and every stretch of six or more characters that is a part of one.
fn redact_pieces(message: &str, secrets: &[String]) -> String {
    const SHORTEST_PIECE: usize = 6;
    let letters: Vec<char> =
        secrets.iter().fold(message.to_owned(), |text, secret| text.replace(secret, REDACTED)).chars().collect();
    let mut is_secret = vec![false; letters.len()];
    for (start, piece) in letters.windows(SHORTEST_PIECE).map(String::from_iter).enumerate() {
        if secrets.iter().any(|secret| secret.contains(&piece)) {
            is_secret[start..start + SHORTEST_PIECE].fill(true);
        }
    }
    letters.into_iter().zip(is_secret).map(|(letter, is_secret)| if is_secret { '*' } else { letter }).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_secret_that_an_error_cut_short_is_still_taken_out() {
        let secrets = ["sk-live-0123456789".to_owned()];
        assert_eq!(
            super::redact_pieces("401: sk-live-0123456789 or sk-live-01…", &secrets),
            "401: [redacted] or **********…"
        );
    }
}
