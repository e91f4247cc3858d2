//! The operation table as an OpenAPI 3.1 document.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use toolwright_model::Error;
use toolwright_runtime::operations::{Row, TABLE};

use super::SCOPE_HEADER;

const FAILURES: [(u16, &str); 10] = [
    (400, "The request is not valid."),
    (401, "The token is missing, unknown or expired."),
    (403, "The token's role or scope does not allow it."),
    (404, "Something that it names does not exist."),
    (409, "It conflicts with what has happened meanwhile."),
    (413, "The request is too large."),
    (422, "A script or a workflow failed, or refused."),
    (429, "The server is busy, or a quota is used up."),
    (500, "Toolwright itself is at fault."),
    (503, "It is halted, or something that it needs is not available."),
];

pub(super) static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut generator =
        settings.with(|settings| settings.definitions_path = "/components/schemas".into()).into_generator();
    let path = |row: &Row| {
        (format!("/api/v1/{}", row.name), json!({"post": operation(row, row.output_schema(&mut generator))}))
    };
    let paths: Map<_, _> = TABLE.iter().map(path).collect();
    let failure =
        json!({"type": "object", "properties": {"error": generator.subschema_for::<Error>()}, "required": ["error"]});
    let failures = FAILURES.map(|(status, meaning)| (status.to_string(), response(meaning, &failure)));
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Toolwright", "version": env!("CARGO_PKG_VERSION"), "description": "Results may gain fields."},
        // Relative to this document, so that it holds behind a proxy.
        "servers": [{"url": "."}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "parameters": {"scope": {
                "name": SCOPE_HEADER,
                "in": "header",
                "description": "Lets the token in `server.json` act in another scope.",
                "schema": {"type": "string"},
            }},
            "responses": Map::from_iter(failures),
            "schemas": generator.take_definitions(true),
        },
    })
});

fn operation(row: &Row, output: schemars::Schema) -> Value {
    let failures =
        FAILURES.map(|(status, _)| (status.to_string(), json!({"$ref": format!("#/components/responses/{status}")})));
    let responses: Map<_, _> =
        [("200".into(), response("The result.", output.as_value()))].into_iter().chain(failures).collect();
    json!({
        "operationId": row.name,
        "description": row.description(),
        "tags": [row.role],
        "parameters": [{"$ref": "#/components/parameters/scope"}],
        "requestBody": {"required": true, "content": {"application/json": {"schema": row.input_schema()}}},
        "responses": responses,
    })
}

fn response(description: &str, schema: &Value) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": schema}}})
}
