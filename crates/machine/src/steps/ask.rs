//! What the steps that wait share: opening the wait, and reading its reply.

use serde::Deserialize;
use toolwright_model::effect::EffectRequest;
use toolwright_model::graph::{Ask, TimeLimit};
use toolwright_model::journal::Outcome;
use toolwright_model::wait::{Reply, Subject, Wait};
use toolwright_model::{Error, ErrorCode, Result};

use super::{Progress, StepContext, step_failure};

impl<'a> StepContext<'a> {
    /// Without a limit in the file, `reported_seconds` is passed on to the client and never enforced.
    pub(super) fn ask(&self, ask: &'a Ask, subject: Subject, reported_seconds: u64) -> Result<Progress> {
        let limit_ms = self.time_limit(ask.limit.as_ref())?.map(|millis| millis.next_multiple_of(1_000));
        let wait = Wait {
            subject,
            prompt: self.text(&ask.prompt)?.into(),
            timeout_ms: limit_ms.or(Some(1_000 * reported_seconds)),
            delivery_target_id: self.trimmed(&ask.delivery_target_id)?,
        };
        Ok(self.wait(wait, limit_ms))
    }

    pub(super) fn wait(&self, wait: Wait, limit_ms: Option<u64>) -> Progress {
        let deadline = limit_ms.map(|millis| self.now.plus_millis(millis));
        Progress::Request { request: EffectRequest::Answer(Box::new(wait)), deadline }
    }

    /// In milliseconds.
    pub(super) fn time_limit(&self, limit: Option<&'a TimeLimit>) -> Result<Option<u64>> {
        let millis = match limit {
            None => 0,
            Some(TimeLimit::Seconds(seconds)) => 1_000 * self.evaluator.integer(seconds)?,
            Some(TimeLimit::Millis(millis)) => self.evaluator.integer(millis)?,
        };
        Ok(Some(millis).filter(|millis| *millis > 0))
    }

    /// None if nothing has been asked yet.
    pub(super) fn reply(&self) -> Result<Option<Reply>> {
        let read =
            |result: Result<_, &Error>| Reply::deserialize(result.map_err(Error::clone)?).map_err(Error::internal);
        self.settled().map(read).transpose()
    }

    /// As [`Self::reply`], but a person who lets the time run out has said no, and nothing more.
    pub(super) fn persons_reply(&self) -> Result<Option<Reply>> {
        self.reply().or_else(|error| {
            if error.code == ErrorCode::StepTimedOut { Ok(Some(Reply::default())) } else { Err(error) }
        })
    }

    /// A question that got no answer passes the input on, as a failure if `on_timeout` is `fail`.
    pub(super) fn unanswered(&self, on_timeout: &'a toolwright_model::expression::Interpolation) -> Result<Progress> {
        let error =
            self.says(on_timeout, "fail")?.then(|| step_failure(format!("step `{}` got no answer", self.visit.name)));
        Ok(Progress::Done(Outcome { error, ..Outcome::default() }))
    }
}
