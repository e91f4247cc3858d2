//! The JSON Schemas that a tool advertises.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::fixture::{Fixture, diagnostics_of};

const SHARED: &str = "import z from 'zod';
const Money = z.strictObject({ cents: z.int().min(0).max(99) }).meta({ id: 'Money' });
const Tree = z.object({ name: z.string(), get children() { return z.array(Tree).optional(); } }).meta({ id: 'Tree' });
const Chain = z.lazy(() => z.object({ next: Chain.optional() }));";

fn listed(fields: &str) -> String {
    format!("{SHARED}\nexport default {{ id: 'a', description: 'b', execute() {{}},\n{fields} }};")
}

/// A Zod schema, a value that it takes, and one that it refuses.
fn cases() -> Vec<(&'static str, Value, Value)> {
    let (cents, tree) = (json!({ "cents": 1 }), json!({ "name": "a", "children": [{ "name": "b" }] }));
    let bad_tree = json!({ "name": "a", "children": [{}] });
    vec![
        ("Money", cents.clone(), json!({ "cents": 1, "more": 1 })),
        (
            "z.object({ a: Money, b: Money.describe('B').optional() })",
            json!({ "a": cents }),
            json!({ "a": cents, "b": 1 }),
        ),
        ("Tree", tree.clone(), bad_tree.clone()),
        ("Tree.describe('A tree.')", tree.clone(), bad_tree.clone()),
        ("z.object({ tree: Tree.describe('A tree.') })", json!({ "tree": tree }), json!({ "tree": bad_tree })),
        ("Chain", json!({ "next": { "next": {} } }), json!({ "next": { "next": 1 } })),
        ("Money.refine(() => true).transform((it) => it.cents)", cents.clone(), json!({})),
        ("Money.and(z.strictObject({ b: z.string() }))", json!({ "cents": 1, "b": "" }), cents.clone()),
        ("Money.describe('M').and(Tree)", json!({ "cents": 1, "name": "a" }), tree),
        ("z.record(z.string(), Money)", json!({ "a": cents }), json!({ "a": 1 })),
        ("z.object({ at: z.tuple([z.number(), z.number()]) })", json!({ "at": [1, 2] }), json!({ "at": [1, 2, 3] })),
        (
            "z.object({ row: z.tuple([z.string(), Money], z.null()) })",
            json!({ "row": ["", cents, null] }),
            json!({ "row": ["", 1] }),
        ),
        (
            "z.object({ pay: z.discriminatedUnion('by', [z.object({ by: z.literal('card') }), \
             Money.extend({ by: z.literal('cash') })]) })",
            json!({ "pay": { "by": "card" } }),
            json!({ "pay": { "by": "cash" } }),
        ),
        ("z.object({ any: z.json(), n: z.number().default(1) })", json!({ "any": [{ "a": null }] }), json!({ "n": 1 })),
        (
            "z.object({ oneOf: z.string(), $schema: z.literal(1), $ref: z.null() })",
            json!({ "oneOf": "", "$schema": 1, "$ref": null }),
            json!({ "oneOf": "" }),
        ),
    ]
}

#[tokio::test]
async fn an_input_schema_is_an_object_that_both_drafts_read_as_zod_does() {
    let (fixture, mut report) = (Fixture::new(), String::new());
    for (zod, good, bad) in cases() {
        let linked = fixture.linked(&listed(&format!("inputSchema: {zod}"))).await;
        let (schema, program) = (linked.contract.input_schema, linked.program.into());
        assert!(schema["type"] == "object" && schema["properties"].is_object(), "{zod}: {schema}");
        let drafts = [jsonschema::draft7::new(&schema).unwrap(), jsonschema::draft202012::new(&schema).unwrap()];
        for (value, is_valid) in [(good, true), (bad, false)] {
            assert_eq!(
                drafts.each_ref().map(|draft| draft.is_valid(&value)),
                [is_valid; 2],
                "{zod}: {schema}: {value}"
            );
            assert_eq!(fixture.call(&program, value).await.result.is_ok(), is_valid, "{zod}");
        }
        report += &format!("{zod}\n=> {schema}\n\n");
    }
    assert_snapshot!(report);
}

#[tokio::test]
async fn an_output_schema_describes_what_comes_out_of_the_parser() {
    let output = "z.object({ a: z.string().transform(Number), b: z.string().transform(Number).pipe(z.number()),
        c: z.boolean().default(true) })";
    let linked = Fixture::new().linked(&listed(&format!("inputSchema: Money, outputSchema: {output}"))).await;
    let expected = json!({ "a": {}, "b": { "type": "number" }, "c": { "type": "boolean", "default": true } });
    assert_eq!(linked.contract.output_schema.unwrap()["properties"], expected);
}

#[tokio::test]
async fn a_schema_that_clients_would_refuse_is_a_diagnostic() {
    let sources = [
        "z.union([Money, Tree])",
        "z.discriminatedUnion('by', [z.object({ by: z.literal(1) }), z.object({ by: z.literal(2) })])",
        "z.array(Money)",
        "z.object({\n  when: z.date(),\n  lines: z.array(z.object({\n    big: z.bigint().optional(),\n  })),\n})",
        "z.object({ name: z.string })",
        "Array(40).fill(0).reduce((inner) => z.object({ a: inner, b: inner }), Money)",
        "Array(60).fill(0).reduce((inner) => z.object({ a: inner }), Money)",
    ];
    assert_snapshot!(diagnostics_of(&Fixture::new(), &sources.map(|zod| listed(&format!("inputSchema: {zod}")))).await);
}
