//! `api`: any operation, raw.

use std::io::Read;

use serde_json::{Value, json};
use toolwright_model::identity::{Role, Source};
use toolwright_runtime::operations::TABLE;
use toolwright_server::Gateway;

use crate::arguments::Global;
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{Output, table};
use crate::workspace::without_bom;

pub(super) async fn api(global: &Global, operation: Option<&str>, input: Option<&str>) -> Outcome {
    let Some(operation) = operation else {
        list(Output { json: global.json });
        return Ok(Exit::Done);
    };
    let (context, input) = (Context::here(global)?, read_json(input)?);
    let invoked = context.connected(async |connection| {
        Ok(connection.acting_as(Role::Operator, Source::Studio).invoke(operation, input).await?)
    });
    Output { json: true }.result(&invoked.await?, String::new);
    Ok(Exit::Done)
}

/// An argument that holds JSON, or is `-` for standard input. Without it, the input is `{}`.
pub(super) fn read_json(argument: Option<&str>) -> Outcome<Value> {
    const LARGEST: u64 = 64 << 20;
    let invalid = |cause: &dyn std::error::Error| {
        Failure::usage(format!("the input is not valid JSON: {cause}"), r#"quote it for the shell, as in '{"n": 1}'"#)
    };
    let text = match argument {
        Some("-") => std::io::read_to_string(std::io::stdin().take(LARGEST + 1)).map_err(|cause| invalid(&cause))?,
        other => other.unwrap_or("{}").into(),
    };
    if text.len() as u64 > LARGEST {
        return Err(Failure::usage(format!("the input passed the limit of {} MiB", LARGEST >> 20), "send it in parts"));
    }
    toolwright_model::json::check_node_count(text.as_bytes())?;
    toolwright_model::json::parse(without_bom(&text).as_bytes()).map_err(|cause| invalid(&cause))
}

fn list(output: Output) {
    let described = TABLE.iter().map(|row| {
        json!({"name": row.name, "role": row.role, "description": row.description(), "inputSchema": row.input_schema()})
    });
    let first_sentence =
        |text: &str| text.replace('\n', " ").split_inclusive(". ").next().unwrap_or_default().to_owned();
    let rows = TABLE.iter().map(|row| [row.name.into(), row.role.to_string(), first_sentence(row.description())]);
    output.result(&json!({"operations": described.collect::<Vec<_>>()}), || table(["OPERATION", "ROLE", "DOES"], rows));
}
