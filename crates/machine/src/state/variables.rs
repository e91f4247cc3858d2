//! What a run keeps of its steps: their results, what they assigned, and what they cached.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolwright_model::journal::Outcome;
use toolwright_model::{ContentHash, Error, Text, Timestamp, json};

/// In bytes. A text this long is held once, however many steps pass it on.
const SHARED_FROM: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Variables {
    /// The latest result of each step, by its id. The outcome's own `output` is taken out.
    results: BTreeMap<String, (Held, Outcome)>,
    /// These hide a step of the same name, until it finishes again.
    assigned: BTreeMap<String, Held>,
    cache: BTreeMap<ContentHash, (Held, Timestamp)>,
    /// Each with the number of its holders.
    shared: BTreeMap<ContentHash, (Text, u32)>,
    /// The next large text is usually this one again, which saves hashing it.
    latest_shared: Option<ContentHash>,
    bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Held {
    Own(Text),
    Shared(ContentHash),
}

#[derive(Clone, Copy)]
pub(crate) struct StepResult<'a> {
    pub output: &'a Text,
    pub error: Option<&'a Error>,
    pub outcome: &'a Outcome,
}

impl Variables {
    pub(crate) fn result(&self, step: &str) -> Option<StepResult<'_>> {
        let (output, outcome) = self.results.get(step)?;
        Some(StepResult { output: self.text(output), error: outcome.error.as_ref(), outcome })
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Text> {
        self.assigned.get(name).or(self.results.get(name).map(|(output, _)| output)).map(|held| self.text(held))
    }

    pub(crate) fn cached(&self, key: &ContentHash, now: Timestamp) -> Option<&Text> {
        self.cache.get(key).filter(|(_, until)| *until > now).map(|(held, _)| self.text(held))
    }

    pub(super) fn size(&self) -> usize {
        self.bytes
    }

    pub(super) fn record(&mut self, step: &str, input: &Text, outcome: &Outcome, cache_key: Option<&ContentHash>) {
        let output = outcome.output.as_ref().unwrap_or(input);
        let rest = Outcome { output: None, ..outcome.clone() };
        self.bytes += json::encoded_length(&rest);
        let held = self.hold(output);
        if let Some((output, rest)) = self.results.insert(step.to_owned(), (held, rest)) {
            self.bytes -= json::encoded_length(&rest);
            self.release(Some(output));
        }
        self.assign(step, None);
        if let Some(name) = &outcome.assigned_variable {
            self.assign(name, Some(output));
        }
        if let Some((key, until)) = cache_key.zip(outcome.cached_until) {
            let held = self.hold(output);
            let replaced = self.cache.insert(key.clone(), (held, until));
            self.release(replaced.map(|(held, _)| held));
        }
    }

    fn assign(&mut self, name: &str, value: Option<&Text>) {
        let replaced = match value.map(|value| self.hold(value)) {
            Some(held) => self.assigned.insert(name.to_owned(), held),
            None => self.assigned.remove(name),
        };
        // A name may be interpolated, and so be as large as any value.
        self.bytes =
            self.bytes + name.len() * usize::from(value.is_some()) - name.len() * usize::from(replaced.is_some());
        self.release(replaced);
    }

    fn text<'a>(&'a self, held: &'a Held) -> &'a Text {
        match held {
            Held::Own(text) => text,
            Held::Shared(hash) => &self.shared[hash].0,
        }
    }

    fn hold(&mut self, text: &Text) -> Held {
        if text.len() < SHARED_FROM {
            self.bytes += text.len();
            return Held::Own(text.clone());
        }
        let latest =
            self.latest_shared.take().filter(|hash| self.shared.get(hash).is_some_and(|(known, _)| known == text));
        let hash = latest.unwrap_or_else(|| ContentHash::of(text.as_bytes()));
        let (_, holders) = self.shared.entry(hash.clone()).or_insert_with(|| {
            self.bytes += text.len();
            (text.clone(), 0)
        });
        *holders += 1;
        self.latest_shared = Some(hash.clone());
        Held::Shared(hash)
    }

    fn release(&mut self, held: Option<Held>) {
        match held {
            None => {}
            Some(Held::Own(text)) => self.bytes -= text.len(),
            Some(Held::Shared(hash)) => {
                if let Some((text, holders)) = self.shared.get_mut(&hash) {
                    *holders -= 1;
                    if *holders == 0 {
                        self.bytes -= text.len();
                        self.shared.remove(&hash);
                    }
                }
            }
        }
    }
}
