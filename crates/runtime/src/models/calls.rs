//! Puts tool calls together from streamed fragments, whichever of their ids and indexes a server leaves out or repeats.

use std::borrow::Cow;
use std::collections::HashSet;

use rand::distr::{Alphanumeric, SampleString};
use serde::de::IgnoredAny;
use serde_json::Value;
use toolwright_model::conversation::{ChatMessage, ModelToolCall};
use toolwright_model::json;

use super::failure::Failure;
use super::opaque::Opaque;

pub(super) const MOST_CALLS: usize = 1_000;

#[derive(Default)]
pub(super) struct Calls(Vec<Call>);

/// An empty string is a field that was left out.
#[derive(Default)]
pub(super) struct Fragment<'a> {
    pub id: &'a str,
    pub index: Option<u64>,
    /// How many later fragments of the same frame have no name, and so continue later calls.
    pub followers: usize,
    pub name: &'a str,
    pub arguments: Cow<'a, str>,
    pub signature: &'a str,
    /// The dialect leaves no doubt that this is the start of a call.
    pub is_start: bool,
}

#[derive(Default)]
struct Call {
    id: String,
    index: Option<u64>,
    name: String,
    arguments: String,
    signature: String,
}

impl Calls {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns how many bytes the calls have grown by.
    pub(super) fn add(&mut self, fragment: &Fragment<'_>) -> Result<usize, Failure> {
        let position = match self.continued_by(fragment) {
            Some(position) => position,
            None if fragment.id.is_empty() && fragment.name.is_empty() && fragment.arguments.is_empty() => {
                return Ok(0);
            }
            None if self.0.len() == MOST_CALLS => return Err(Failure::TooManyCalls),
            None => {
                self.0.push(Call { index: fragment.index, ..Call::default() });
                self.0.len() - 1
            }
        };
        let call = &mut self.0[position];
        let mut added = fragment.arguments.len();
        call.arguments.push_str(&fragment.arguments);
        let fields =
            [(&mut call.id, fragment.id), (&mut call.name, fragment.name), (&mut call.signature, fragment.signature)];
        for (field, value) in fields.into_iter().filter(|(field, _)| field.is_empty()) {
            field.push_str(value);
            added += value.len();
        }
        Ok(added)
    }

    /// The name of the last call, if its arguments stop short.
    pub(super) fn unfinished(&self) -> Option<&str> {
        self.0.last().filter(|call| !call.is_complete()).map(|call| call.name.as_str())
    }

    pub(super) fn finish(self, history: &[ChatMessage], opaque: &mut Opaque) -> Result<Vec<ModelToolCall>, Failure> {
        let earlier = history.iter().flat_map(|message| match message {
            ChatMessage::Assistant(reply) => reply.tool_calls.as_slice(),
            _ => &[],
        });
        let mut taken: HashSet<String> = earlier.map(|call| call.id.clone()).collect();
        let finish = |Call { mut id, name, arguments, signature, .. }| {
            if name.is_empty() {
                return Err(Failure::NamelessCall);
            }
            while id.is_empty() || !taken.insert(id.clone()) {
                // Mistral accepts nine letters and digits and nothing else, and the others accept those too.
                id = Alphanumeric.sample_string(&mut rand::rng(), 9);
            }
            if !signature.is_empty() {
                opaque.call_signatures.insert(id.clone(), signature);
            }
            Ok(ModelToolCall { id, name, arguments: parse_arguments(arguments), tool: None })
        };
        self.0.into_iter().map(finish).collect()
    }

    fn continued_by(&self, fragment: &Fragment<'_>) -> Option<usize> {
        if fragment.is_start {
            return None;
        }
        let index_fits = |call: &Call| call.index.zip(fragment.index).is_none_or(|(own, other)| own == other);
        let by_id = self.0.iter().rposition(|call| !call.id.is_empty() && call.id == fragment.id && index_fits(call));
        let position = by_id.or_else(|| match fragment.index {
            Some(_) => self.0.iter().rposition(|call| call.index == fragment.index),
            None => self.0.len().checked_sub(fragment.followers + 1),
        })?;
        (!self.0[position].is_followed_by(fragment)).then_some(position)
    }
}

impl Call {
    /// Whether `fragment`, which points at this call, starts another. Some servers give every call the same id or
    /// index, and some repeat the name in every fragment.
    fn is_followed_by(&self, fragment: &Fragment<'_>) -> bool {
        if fragment.name.is_empty() || self.name.is_empty() {
            return false;
        }
        let is_unlabelled = fragment.id.is_empty() && fragment.index.is_none();
        fragment.name != self.name
            || (!fragment.id.is_empty() && !self.id.is_empty() && fragment.id != self.id)
            || ((is_unlabelled || fragment.arguments.trim_start().starts_with('{')) && self.is_complete())
    }

    fn is_complete(&self) -> bool {
        self.arguments.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }
}

fn parse_arguments(text: String) -> Value {
    if matches!(text.trim(), "" | "null") {
        return Value::Object(serde_json::Map::new());
    }
    // A value nested any deeper could be journaled but not read back.
    let parsed = json::parse(text.as_bytes()).ok().filter(|value| json::depth(value) <= json::DEEPEST_VALUE);
    parsed.unwrap_or(Value::String(text))
}
