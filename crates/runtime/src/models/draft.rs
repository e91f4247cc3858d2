//! A reply while it is being received.

use toolwright_model::conversation::{Delta, ModelReply, Usage};

use super::Turn;
use super::calls::{Calls, Fragment};
use super::failure::Failure;
use super::opaque::Opaque;

pub(super) const LARGEST_REPLY_MIB: usize = 4;

pub(super) struct Draft<'a> {
    on_delta: &'a (dyn Fn(Delta) + Send + Sync),
    has_reported: bool,
    size: usize,
    text: String,
    calls: Calls,
    pub opaque: Opaque,
    pub usage: Usage,
    /// Absent until the provider has said that the reply is over.
    pub stop: Option<Stop>,
}

#[derive(PartialEq)]
pub(super) enum Stop {
    Finished,
    OutOfTokens,
    /// By a content filter or a fault, with the provider's word for it.
    Withheld(String),
}

impl<'a> Draft<'a> {
    pub(super) fn new(on_delta: &'a (dyn Fn(Delta) + Send + Sync)) -> Self {
        Self {
            on_delta,
            has_reported: false,
            size: 0,
            text: String::new(),
            calls: Calls::default(),
            opaque: Opaque::default(),
            usage: Usage::default(),
            stop: None,
        }
    }

    pub(super) fn has_reported(&self) -> bool {
        self.has_reported
    }

    pub(super) fn is_blank(&self) -> bool {
        self.text.is_empty() && self.calls.is_empty()
    }

    pub(super) fn add_text(&mut self, text: &str) -> Result<(), Failure> {
        self.report(text, Delta::Text)?;
        self.text.push_str(text);
        Ok(())
    }

    pub(super) fn add_reasoning(&mut self, text: &str) -> Result<(), Failure> {
        self.report(text, Delta::Reasoning)
    }

    pub(super) fn add_call(&mut self, fragment: &Fragment<'_>) -> Result<(), Failure> {
        let added = self.calls.add(fragment)?;
        self.grow(added)
    }

    /// Counts bytes against the reply's limit.
    pub(super) fn grow(&mut self, bytes: usize) -> Result<(), Failure> {
        self.size += bytes;
        if self.size > LARGEST_REPLY_MIB << 20 { Err(Failure::TooLarge) } else { Ok(()) }
    }

    pub(super) fn finish(mut self, origin: String, turn: &Turn<'_>) -> Result<ModelReply, Failure> {
        match &self.stop {
            None => return Err(Failure::CutOff),
            Some(Stop::Withheld(reason)) => return Err(Failure::Withheld(reason.clone())),
            Some(Stop::OutOfTokens) if self.is_blank() || turn.must_be_whole => {
                return Err(Failure::OutOfTokens { call: None });
            }
            Some(Stop::OutOfTokens) => {
                if let Some(name) = self.calls.unfinished() {
                    return Err(Failure::OutOfTokens { call: Some(name.into()) });
                }
            }
            Some(Stop::Finished) => {}
        }
        let tool_calls = self.calls.finish(turn.messages, &mut self.opaque)?;
        Ok(ModelReply { text: self.text.into(), tool_calls, usage: self.usage, opaque: self.opaque.into_value(origin) })
    }

    fn report(&mut self, text: &str, delta: fn(String) -> Delta) -> Result<(), Failure> {
        if !text.is_empty() {
            self.grow(text.len())?;
            self.has_reported = true;
            (self.on_delta)(delta(text.into()));
        }
        Ok(())
    }
}
