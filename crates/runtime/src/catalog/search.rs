//! Ranks tools against a query. A term counts for more the fewer tools have it, and most of all in a tool's name.

use std::collections::BTreeSet;

const NAME_WEIGHT: f64 = 3.0;
const LONGEST_QUERY: usize = 256;

/// A tool's words, in lower case and each after a space, so that `" disc"` finds the words that start that way.
pub(super) struct Document {
    name: String,
    description: String,
}

impl Document {
    pub(super) fn new(name: &str, description: &str) -> Self {
        let spaced = |text| words(text).iter().flat_map(|word| [" ", word]).collect();
        Self { name: spaced(name), description: spaced(description) }
    }

    fn weight(&self, term: &str) -> f64 {
        NAME_WEIGHT * f64::from(self.name.contains(term)) + f64::from(self.description.contains(term))
    }
}

/// The indexes of the documents that match at all, best first. Equals stay in the order given.
pub(super) fn rank(query: &str, documents: &[&Document]) -> Vec<usize> {
    let query = &query[..query.floor_char_boundary(LONGEST_QUERY)];
    let mut scores = vec![0.0; documents.len()];
    for term in words(query).iter().flat_map(|word| terms(word)).collect::<BTreeSet<_>>() {
        let weights: Vec<f64> = documents.iter().map(|document| document.weight(&term)).collect();
        let matches = weights.iter().filter(|weight| **weight > 0.0).count().max(1);
        let rarity = (documents.len() as f64 / matches as f64).ln_1p();
        scores.iter_mut().zip(weights).for_each(|(score, weight)| *score += weight * rarity);
    }
    // Among the tools whose names have all the terms, the shortest name is the closest.
    let mut found: Vec<usize> = (0..documents.len()).filter(|index| scores[*index] > 0.0).collect();
    found.sort_by(|a, b| {
        scores[*b].total_cmp(&scores[*a]).then(documents[*a].name.len().cmp(&documents[*b].name.len()))
    });
    found
}

fn words(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.to_lowercase().chars().collect();
    let runs =
        letters.chunk_by(|a, b| a.is_alphanumeric() && b.is_alphanumeric() && is_unspaced(*a) == is_unspaced(*b));
    runs.filter(|run| run[0].is_alphanumeric()).map(String::from_iter).collect()
}

/// Text that is written without spaces is matched by its overlapping pairs of characters, anywhere.
fn terms(word: &str) -> Vec<String> {
    let letters: Vec<char> = word.chars().collect();
    if is_unspaced(letters[0]) {
        return letters.windows(letters.len().min(2)).map(String::from_iter).collect();
    }
    let stems = ["ing", "ed", "es", "s"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    vec![format!(" {}", stems.into_iter().find(|stem| stem.len() >= 3).unwrap_or(word))]
}

/// Thai, Japanese kana and Chinese characters.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{0E00}'..='\u{0E7F}' | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{3FFFF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOOLS: [(&str, &str); 5] = [
        ("calculate_discount_rate", "Work out the rate."),
        ("calculate_discount", "Work out the discount on an order."),
        ("refund_order", "Pay an order back, less any discount."),
        ("rebate", "根据VIP等级计算订单折扣"),
        ("weather", "查询城市的天气"),
    ];

    fn search(query: &str) -> Vec<&'static str> {
        let documents = TOOLS.map(|(name, description)| Document::new(name, description));
        rank(query, &documents.each_ref()).into_iter().map(|index| TOOLS[index].0).collect()
    }

    #[test]
    fn a_name_outranks_a_description() {
        assert_eq!(search("Discounts"), ["calculate_discount", "calculate_discount_rate", "refund_order"]);
        assert_eq!(search("refunding an order")[0], "refund_order");
    }

    #[test]
    fn chinese_needs_no_spaces() {
        assert_eq!(search("帮我算一下折扣"), ["rebate"]);
        assert_eq!(search("天"), ["weather"]);
        assert_eq!(search("vip"), ["rebate"]);
    }

    #[test]
    fn nothing_matches_an_unrelated_query() {
        assert!(search("count ???").is_empty());
    }
}
