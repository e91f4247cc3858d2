//! `tool_call` calls a catalog tool.

use serde_json::Value;
use toolwright_model::graph::{Action, ArgumentTree, Arguments, ToolCall};
use toolwright_model::{DiagnosticCode, json};

use super::{Kind, StepSource};
use crate::yaml::{Content, Node};

/// Bounds the recursion of whatever stores, reads back or evaluates the tree.
const DEEPEST_EXPRESSION: usize = 16;

pub(super) const KIND: Kind =
    Kind { name: "tool_call", parameters: &["tool", "arguments"], required_branches: None, compile };

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let tool = step.required("tool", "calculate_discount");
    let arguments = match step.parameters.non_blank("arguments") {
        None => Arguments::Input,
        Some(text) if text.as_scalar().is_some() => compile_text(text, step),
        Some(tree) => Arguments::Tree(compile_tree(tree, 0, step)),
    };
    Some(Action::ToolCall(ToolCall { tool: tool?, arguments }))
}

fn compile_text(node: &Node, step: &mut StepSource<'_>) -> Arguments {
    let text = step.interpolate(node);
    if let Some(Err(error)) = text.as_literal().map(|literal| json::parse(literal.as_bytes())) {
        step.report
            .invalid(node.position, format!("the text of `arguments` is not JSON: {error}"))
            .hint("write a mapping, such as `arguments: { total: 200 }`, or leave it out to pass the step's input");
    }
    Arguments::Text(text)
}

/// A part with no expression anywhere in it becomes one constant.
fn compile_tree(node: &Node, depth: usize, step: &mut StepSource<'_>) -> ArgumentTree {
    let tree = match node.content() {
        Content::Scalar(scalar) => {
            return scalar.to_json_constant().map_or_else(|| compile_leaf(node, depth, step), ArgumentTree::Constant);
        }
        Content::List(items) => {
            ArgumentTree::List(items.iter().map(|item| compile_tree(item, depth + 1, step)).collect())
        }
        Content::Map(entries) => ArgumentTree::Map(
            entries.iter().map(|entry| (entry.key.clone(), compile_tree(&entry.value, depth + 1, step))).collect(),
        ),
    };
    fold(&tree).map_or(tree, ArgumentTree::Constant)
}

fn compile_leaf(node: &Node, depth: usize, step: &mut StepSource<'_>) -> ArgumentTree {
    let text = step.interpolate(node);
    if let Some(literal) = text.as_literal() {
        return ArgumentTree::Constant(literal.into());
    }
    if depth > DEEPEST_EXPRESSION {
        let message = format!("this expression is more than {DEEPEST_EXPRESSION} levels deep in `arguments`");
        step.report.error(DiagnosticCode::LimitExceeded, node.position, message).hint("write `arguments` as JSON text");
    }
    ArgumentTree::Text(text)
}

/// The value of a collection whose members are all constants.
fn fold(collection: &ArgumentTree) -> Option<Value> {
    let constant = |member: &ArgumentTree| match member {
        ArgumentTree::Constant(value) => Some(value.clone()),
        _ => None,
    };
    match collection {
        ArgumentTree::List(items) => items.iter().map(constant).collect(),
        ArgumentTree::Map(entries) => entries.iter().map(|(key, member)| Some((key, constant(member)?))).collect(),
        leaf => constant(leaf),
    }
}
