//! `retrieve_facts` outputs the facts that contain the most words of a query.

use toolwright_model::graph::Action;
use toolwright_model::graph::RetrieveFacts;
use toolwright_model::readers::Bound;

use super::{Kind, StepSource};

pub(super) const KIND: Kind = Kind {
    name: "retrieve_facts",
    parameters: &["query", "keywords", "top_k", "k", "delimiter", "separator", "facts"],
    required_branches: None,
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    Some(Action::RetrieveFacts(RetrieveFacts {
        query: step.text(&["query", "keywords"]),
        top_k: step.integer(&["top_k", "k"], Bound::TopK, 5),
        delimiter: step.delimiter(&["delimiter", "separator"]),
        facts: step.text(&["facts"]),
    }))
}
