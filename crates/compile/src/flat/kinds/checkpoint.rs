//! `checkpoint` passes its input on. Its `name` is a label for whoever reads the file.

use toolwright_model::graph::Action;

use super::Kind;

pub(super) const KIND: Kind =
    Kind { name: "checkpoint", parameters: &["name"], required_branches: None, compile: |_| Some(Action::Checkpoint) };
