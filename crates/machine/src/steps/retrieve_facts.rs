//! `retrieve_facts`: outputs the facts that contain the most words of a query.

use std::cmp::Reverse;
use std::collections::HashSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use indexmap::IndexMap;
use toolwright_model::graph::RetrieveFacts;
use toolwright_model::{Error, Result, readers};

use super::{Progress, StepContext};
use crate::bounded_text::join;
use crate::expression::Evaluator;
use crate::text::fold_case;

/// The fuel for one occurrence of a word, in a fact or inside another word.
const COST_OF_A_MATCH: usize = 16;

pub(super) fn advance<'a>(step: &'a RetrieveFacts, context: &StepContext<'a>) -> Result<Progress> {
    let evaluator = &context.evaluator;
    let top_k = evaluator.integer(&step.top_k)? as usize;
    let mut facts = readers::items(context.input, &readers::delimiter(&evaluator.interpolate(&step.delimiter)?, "\n"));
    if facts.is_empty() {
        facts = readers::list(&evaluator.interpolate(&step.facts)?);
    }
    let scores = score(&facts, &fold_case(&evaluator.interpolate(&step.query)?), evaluator)?;
    let mut ranked: Vec<_> = facts.iter().zip(scores).collect();
    ranked.sort_by_key(|(_, score)| Reverse(*score));
    let best = ranked.iter().take(top_k).map(|(fact, _)| fact);
    Ok(Progress::Done(context.output(&join(best, "\n", evaluator.limits)?)))
}

/// Looks for all the words at once, so that each fact is read once however long the query is.
fn score(facts: &[String], query: &str, evaluator: &Evaluator<'_>) -> Result<Vec<usize>> {
    let mut repeats = IndexMap::<&str, usize>::new();
    for word in query.split([' ', ',', '\t', '\r', '\n']).filter(|word| !word.is_empty()) {
        *repeats.entry(word).or_default() += 1;
    }
    // At each byte of a word, the automaton may note one word of each length that ends there.
    let lengths: HashSet<_> = repeats.keys().map(|word| word.len()).collect();
    evaluator.spend(repeats.keys().map(|word| word.len() * word.len().min(lengths.len()) * COST_OF_A_MATCH).sum())?;
    // The other kinds of automaton are many times the size of the query.
    let words = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(repeats.keys());
    let words = words.map_err(Error::internal)?;

    let mut last_fact_with = vec![None; repeats.len()];
    let scores = facts.iter().enumerate().map(|(index, fact)| {
        words.find_overlapping_iter(&fold_case(fact)).try_fold(0, |score, found| {
            evaluator.spend(COST_OF_A_MATCH)?;
            let word = found.pattern().as_usize();
            Ok(if last_fact_with[word].replace(index) == Some(index) { score } else { score + repeats[word] })
        })
    });
    scores.collect()
}
