//! Ranks tools against a query, by BM25 over an inverted index.
//!
//! A term counts for more the fewer tools have it and the shorter the text that it is in, and most of all in a name.

mod terms;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use serde_json::Value;

use self::terms::terms;
use super::ListedTool;

/// A field's weight, and its usual number of terms. That is fixed so that no tool's score depends on another's length.
const NAME: (f32, f32) = (3.0, 2.5);
const DESCRIPTION: (f32, f32) = (1.0, 20.0);
const ARGUMENTS: (f32, f32) = (0.4, 12.0);

/// BM25's `k1` and `b`.
const SATURATION: f32 = 1.5;
const LENGTH_PENALTY: f32 = 0.5;

/// What a word counts for that is only the start of another, or one slip away from it.
const NEAR_MATCH: f32 = 0.5;
const MOST_NEAR_MATCHES: usize = 32;

const LONGEST_QUERY: usize = 256;
const LONGEST_FIELD: usize = 4_096;

#[derive(Default)]
pub(super) struct SearchIndex {
    /// That of the catalog when it was last brought up to date.
    pub version: Option<u32>,
    /// A tool that has gone leaves its slot empty, and its postings behind.
    slots: Vec<Option<Arc<ListedTool>>>,
    /// By term: each slot that has it, and how strongly.
    postings: BTreeMap<String, Vec<(usize, f32)>>,
}

impl SearchIndex {
    /// It reads only the tools that it has not seen.
    pub(super) fn update(&mut self, listed: Vec<Arc<ListedTool>>) {
        if self.slots.len() > 2 * listed.len() {
            *self = Self::default();
        }
        let mut unseen: HashMap<_, _> = listed.into_iter().map(|tool| (Arc::as_ptr(&tool), tool)).collect();
        for slot in &mut self.slots {
            slot.take_if(|tool| unseen.remove(&Arc::as_ptr(tool)).is_none());
        }
        unseen.into_values().for_each(|tool| self.add(tool));
    }

    /// Those that match at all, best first, and equals by name. A tool's own name always finds it first.
    pub(super) fn search(&self, query: &str, limit: usize) -> Vec<Arc<ListedTool>> {
        let query = query[..query.floor_char_boundary(LONGEST_QUERY)].trim();
        let (mut scores, mut best) = (vec![0.0_f32; self.slots.len()], Vec::new());
        let tools = self.slots.iter().flatten().count() as f32;
        for (term, weight) in BTreeMap::from_iter(terms(query)) {
            best.clear();
            best.resize(self.slots.len(), 0.0_f32);
            // A rare word that is only near it must not outrank the word itself.
            let mut most_rarity = f32::MAX;
            for (postings, nearness) in self.matches(&term) {
                let holders = postings.iter().filter(|(slot, _)| self.slots[*slot].is_some()).count() as f32;
                let rarity = ((tools - holders + 0.5) / (holders + 0.5)).ln_1p().min(most_rarity);
                most_rarity = if nearness == 1.0 { rarity } else { most_rarity };
                postings
                    .iter()
                    .for_each(|(slot, strength)| best[*slot] = best[*slot].max(strength * rarity * nearness));
            }
            scores.iter_mut().zip(&best).for_each(|(score, best)| *score += weight * best);
        }
        let scored = self.slots.iter().zip(scores).filter(|(_, score)| *score > 0.0);
        let mut found = Vec::from_iter(scored.filter_map(|(tool, score)| {
            tool.as_ref().map(|tool| (tool, if tool.name.as_str() == query { f32::MAX } else { score }))
        }));
        let order = |(one, its): &(&Arc<ListedTool>, f32), (other, others): &(&Arc<ListedTool>, f32)| {
            others.total_cmp(its).then_with(|| one.name.cmp(&other.name))
        };
        if limit < found.len() {
            found.select_nth_unstable_by(limit, order);
            found.truncate(limit);
        }
        found.sort_unstable_by(order);
        found.into_iter().map(|(tool, _)| Arc::clone(tool)).collect()
    }

    fn add(&mut self, tool: Arc<ListedTool>) {
        let mut arguments = String::new();
        describe_arguments(&tool.input_schema, &mut arguments);
        let mut frequencies: HashMap<String, f32> = HashMap::new();
        for (text, (weight, usual)) in
            [(tool.name.as_str(), NAME), (tool.prose(), DESCRIPTION), (&arguments, ARGUMENTS)]
        {
            let terms = terms(&text[..text.floor_char_boundary(LONGEST_FIELD)]);
            let length: f32 = terms.iter().map(|(_, weight)| weight).sum();
            let each = weight / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length / usual);
            terms.into_iter().for_each(|(term, _)| *frequencies.entry(term).or_default() += each);
        }
        for (term, frequency) in frequencies {
            self.postings.entry(term).or_default().push((self.slots.len(), frequency / (frequency + SATURATION)));
        }
        self.slots.push(Some(tool));
    }

    /// The term itself first. Then, for a Latin word: those that it starts or that start it and, failing all, slips.
    fn matches(&self, term: &str) -> Vec<(&[(usize, f32)], f32)> {
        let mut near = Vec::new();
        if term.len() >= 3 && term.bytes().all(|byte| byte.is_ascii_lowercase()) {
            let starting = |start: &str| {
                let (after, start) =
                    (self.postings.range::<str, _>((Bound::Excluded(start), Bound::Unbounded)), start.to_owned());
                after.take_while(move |(other, _)| other.starts_with(&start))
            };
            near.extend(starting(term).take(MOST_NEAR_MATCHES));
            near.extend((4..term.len()).filter_map(|length| self.postings.get_key_value(&term[..length])));
            if near.is_empty() && term.len() >= 5 && !self.postings.contains_key(term) {
                let is_slip =
                    |other: &str| other.len().abs_diff(term.len()) <= 1 && strsim::osa_distance(other, term) == 1;
                near.extend(starting(&term[..1]).filter(|(other, _)| is_slip(other)).take(MOST_NEAR_MATCHES));
            }
        }
        let exact = self.postings.get(term).map(|postings| (&postings[..], 1.0));
        exact.into_iter().chain(near.into_iter().map(|(_, postings)| (&postings[..], NEAR_MATCH))).collect()
    }
}

/// The names, descriptions and choices in a schema.
fn describe_arguments(schema: &Value, text: &mut String) {
    let (properties, choices) = (schema["properties"].as_object(), schema["enum"].as_array());
    let said = [&schema["description"]].into_iter().chain(choices.into_iter().flatten()).filter_map(Value::as_str);
    text.extend(
        said.chain(properties.into_iter().flat_map(|all| all.keys().map(String::as_str)))
            .flat_map(|words| [words, " "]),
    );
    let inner = properties.into_iter().flat_map(|all| all.values()).chain(schema.get("items"));
    inner.for_each(|schema| describe_arguments(schema, text));
}
