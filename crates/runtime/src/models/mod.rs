//! One turn of a language model.
//!
//! `genai` writes each provider's request, sends it and splits the answer into frames. The frames are read here,
//! because `genai` drops tool calls that have no index, rounds long integers, and takes some cut-off streams for whole.

mod calls;
mod config;
mod dialects;
mod draft;
mod exchange;
mod failure;
mod opaque;
mod request;
mod schema;
mod target;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use toolwright_model::conversation::{ChatMessage, Delta, ModelReply, ToolOffer};
use toolwright_model::graph::ModelRole;
use toolwright_model::{Error, ErrorCode, Result};

pub(crate) use self::config::ModelConfig;
use self::config::Provider;
use self::draft::Draft;
use self::failure::Failure;
pub(crate) use self::failure::retry_after;
use self::request::Request;
use self::target::{Table, Target};

pub(crate) struct Models {
    tables: Vec<Table>,
    read_variable: fn(&str) -> Option<String>,
}

pub(crate) struct Turn<'a> {
    pub role: &'a ModelRole,
    /// The name of a `[models.NAME]` table, or else a model's id.
    pub model_override: Option<&'a str>,
    /// Without the system prompt, which is the role's.
    pub messages: &'a [ChatMessage],
    pub tools: &'a [ToolOffer],
    pub idempotency_key: &'a str,
    /// Half of an answer is of no use, so running out of tokens fails the step.
    pub must_be_whole: bool,
}

impl<'a> Turn<'a> {
    fn empty(role: &'a ModelRole, model_override: Option<&'a str>) -> Self {
        Self { role, model_override, messages: &[], tools: &[], idempotency_key: "", must_be_whole: false }
    }
}

impl Models {
    pub(crate) fn new(configs: BTreeMap<String, ModelConfig>) -> Self {
        let tables = configs.into_iter().map(|(name, config)| Table::new(name, config)).collect();
        Self { tables, read_variable: |name| std::env::var(name).ok() }
    }

    /// Fails as a turn in this role would, if it has no model or no key.
    pub(crate) fn check(&self, role: &ModelRole, model_override: Option<&str>) -> Result<()> {
        Target::choose(self, &Turn::empty(role, model_override)).map(drop)
    }

    /// The provider, as OpenTelemetry names it, and the model that a turn in this role would go to.
    pub(crate) fn choice(&self, role: &ModelRole, model_override: Option<&str>) -> Option<(&'static str, String)> {
        let target = Target::choose(self, &Turn::empty(role, model_override)).ok()?;
        let provider = match target.config().provider {
            Provider::OpenaiCompatible | Provider::Openai => "openai",
            Provider::Anthropic => "anthropic",
            Provider::Gemini => "gcp.gemini",
            Provider::Ollama => "ollama",
        };
        Some((provider, target.model.into()))
    }

    /// Dropping the future abandons the request. The overall deadline is the caller's.
    pub(crate) async fn reply(&self, turn: Turn<'_>, on_delta: &(dyn Fn(Delta) + Send + Sync)) -> Result<ModelReply> {
        let target = Target::choose(self, &turn)?;
        let client = target.client().await?;
        let request = Request::new(&target, &turn);
        let config = target.config();
        let mut retries = 0;
        loop {
            let mut draft = Draft::new(on_delta);
            let outcome = exchange::run(client, &request, config, &mut draft).await;
            // A listener cannot take back what it has been told, so a second attempt would repeat it.
            let may_retry = retries < config.max_retries && !draft.has_reported();
            let failure = match outcome.and_then(|()| draft.finish(target.origin(), &turn)) {
                Ok(reply) => return Ok(reply),
                Err(failure @ Failure::OutOfTokens { .. }) if turn.must_be_whole => {
                    return Err(Error { code: ErrorCode::StepExecutionFailed, ..failure.into_error(&target, retries) });
                }
                Err(failure) => failure,
            };
            let Some(delay) = failure.retry_delay(config, retries).filter(|_| may_retry) else {
                return Err(failure.into_error(&target, retries));
            };
            tracing::debug!(model = target.name(), ?delay, "retrying a model request");
            tokio::time::sleep(delay).await;
            retries += 1;
        }
    }
}
