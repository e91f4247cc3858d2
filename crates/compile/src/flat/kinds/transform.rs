//! `transform` applies one operation to its input.

use toolwright_model::graph::Action;
use toolwright_model::graph::{Operation, Transform};
use toolwright_model::readers::Bound;

use super::{Kind, StepSource};
use crate::template;

pub(super) const KIND: Kind = Kind {
    name: "transform",
    parameters: &[
        "op",
        "n",
        "count",
        "separator",
        "delimiter",
        "path",
        "json_path",
        "sort_by",
        "order",
        "field",
        "fields",
        "template",
    ],
    required_branches: None,
    compile,
};

fn compile(step: &mut StepSource<'_>) -> Option<Action> {
    let (op, operation) = step.choice("op");
    let path = step.text(&["path", "json_path"]);
    if operation == Some(Operation::JsonParse) && path.as_literal() == Some("") {
        step.required("path", "payload");
    }
    let template = match (step.parameters.non_blank("template"), operation) {
        (Some(written), None | Some(Operation::Template)) => template::parse(written, step.report),
        (Some(written), Some(other)) => {
            let message = format!("`template` has no effect when `op` is `{other}`");
            step.report.ignored(written.position, message).hint("write `op: template`");
            None
        }
        (None, Some(Operation::Template)) => step.required("template", "\"{{ data.name }}\"").and(None),
        (None, _) => None,
    };
    Some(Action::Transform(Box::new(Transform {
        op,
        count: step.integer(&["n", "count"], Bound::TransformCount, 5),
        separator: step.delimiter(&["separator", "delimiter"]),
        path,
        sort_by: step.text(&["sort_by"]),
        order: step.text(&["order"]),
        fields: step.text(&["field", "fields"]),
        template,
    })))
}
