//! `vote` outputs the longest of the results in its input.

use toolwright_model::graph::Action;

use super::Kind;

pub(super) const KIND: Kind =
    Kind { name: "vote", parameters: &[], required_branches: None, compile: |_| Some(Action::Vote) };
