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
        let (schema, program) = (linked.summary.contracts()[0].input_schema.clone(), linked.program.into());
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
    assert_eq!(linked.summary.contracts()[0].output_schema.as_ref().unwrap()["properties"], expected);
}

#[tokio::test]
async fn a_schema_that_clients_would_refuse_is_a_diagnostic() {
    let sources = [
        "z.union([Money, Tree])",
        "z.discriminatedUnion('by', [z.object({ by: z.literal(1) }), z.object({ by: z.literal(2) })])",
        "z.array(Money)",
        "z.object({\n  when: z.date(),\n  lines: z.array(z.object({\n    big: z.bigint().optional(),\n  })),\n})",
        "z.object({ name: z.string })",
        "z.object({ scan: z.file().max(9) }),\noutputSchema: z.file()",
        "z.object({ a: z.string().describe('a'.repeat(2 ** 18)) })",
        "z.object({ a: Array(30).fill(0).reduce((inner) => z.tuple([inner]), Money) })",
        "Array(40).fill(0).reduce((inner) => z.object({ a: inner, b: inner }), Money)",
        "Array(60).fill(0).reduce((inner) => z.object({ a: inner }), Money)",
    ];
    assert_snapshot!(diagnostics_of(&Fixture::new(), &sources.map(|zod| listed(&format!("inputSchema: {zod}")))).await);
}

/// What is advertised for the field `a` of an input.
async fn input_field(fixture: &Fixture, zod: &str) -> Value {
    let linked = fixture.linked(&listed(&format!("inputSchema: z.object({{ a: {zod} }})"))).await;
    linked.summary.contracts()[0].input_schema["properties"]["a"].clone()
}

#[tokio::test]
async fn a_pattern_that_clients_would_misread_moves_to_the_description() {
    let fixture = Fixture::new();
    for regex in [
        r"/^\d{3}\-\d{4}$/",
        r"/^[\w-.]+$/",
        "/^[a-z]+$/i",
        "/^a$/m",
        "/a{/",
        r"/\p{L}/",
        "/^.{2}$/",
        r"/\_/",
        "/(?i:a)/",
        "/(?<n>a)|(?<n>b)/",
    ] {
        let expected = json!({ "type": "string", "description": format!("Code. Must match {regex}.") });
        let zod = format!("z.string().regex({regex}).optional().describe('Code.')");
        assert_eq!(input_field(&fixture, &zod).await, expected);
    }
    for (regex, pattern) in [(r"/^[^@]+@[a-z\-.]{2}$/g", r"^[^@]+@[a-z\-.]{2}$"), (r"/^\p{L}.$/u", r"^\p{L}.$")] {
        let expected = json!({ "type": "string", "pattern": pattern });
        assert_eq!(input_field(&fixture, &format!("z.string().regex({regex})")).await, expected);
    }
}

#[tokio::test]
async fn an_input_schema_says_only_what_zod_holds_to() {
    let (fixture, string, number) = (Fixture::new(), json!({ "type": "string" }), json!({ "type": "number" }));
    let described = |kind, text| json!({ "type": kind, "description": text });
    for (zod, expected) in [
        (
            "z.string().regex(/a/i).regex(/b/)",
            json!({ "type": "string", "allOf": [{ "pattern": "b" }], "description": "Must match /a/i." }),
        ),
        (
            "z.looseRecord(z.string().regex(/a/i), z.number())",
            described("object", "A key that matches /a/i takes a value of type number."),
        ),
        ("z.number().multipleOf(0.01)", described("number", "A multiple of 0.01.")),
        ("z.url()", described("string", "Format: uri.")),
        ("z.string().default(() => crypto.randomUUID()).optional()", string.clone()),
        ("z.string().prefault(() => new Date().toISOString()).describe('Now.')", described("string", "Now.")),
        ("z.string().catch(({ input }) => String(input))", string.clone()),
        ("z.string().default('a')", json!({ "type": "string", "default": "a" })),
        ("z.coerce.date().min(new Date(0))", described("string", "A date, in ISO 8601.")),
        ("z.coerce.bigint().default(0n)", described("string", "An integer, in decimal digits.")),
        ("z.preprocess((it) => new Date(it), z.date())", json!({})),
        ("z.tuple([])", json!({ "type": "array", "items": {}, "maxItems": 0 })),
        (
            "z.tuple([z.string(), z.number()])",
            json!({ "type": "array", "prefixItems": [string, number], "items": { "anyOf": [string, number] },
                    "minItems": 2, "maxItems": 2, "description": "In order: string, number." }),
        ),
    ] {
        assert_eq!(input_field(&fixture, zod).await, expected, "{zod}");
    }
}

#[tokio::test]
async fn every_output_that_zod_gives_fits_the_advertised_schema() {
    let fixture = Fixture::new();
    for (zod, value) in [
        (r"z.string().regex(/^[\w-.]+\-$/)", "'a.b-'"),
        ("z.string().regex(/^[a-z]+$/i)", "'ABC'"),
        ("z.looseRecord(z.string().regex(/a{/), z.number())", "{ 'a{': 1 }"),
        ("z.url()", "'https://example.com/折扣'"),
        ("z.iso.duration()", "'PT1.5S'"),
        ("z.number().multipleOf(0.1)", "0.1 + 0.2"),
        ("z.object({ a: z.union([z.string(), z.undefined()]), b: z.any() })", "{ a: undefined, b: undefined }"),
        ("z.record(z.enum(['a']), z.string().optional())", "{}"),
        ("z.object({ a: Money.describe('M').and(Tree) })", "{ a: { cents: 1, name: '' } }"),
        ("z.object({ a: z.array(Chain) }).and(z.object({ a: z.array(Money) }))", "{ a: [{ cents: 1 }] }"),
        ("z.object({ a: z.string().min(2).trim(), b: z.string().min(1).default('') })", "{ a: 'a ' }"),
        ("z.object({ a: z.number().catch(null) })", "{ a: 'a' }"),
        ("Money.optional()", "undefined"),
        ("Tree.optional().describe('A tree.')", "undefined"),
        ("Tree.optional()", "{ name: '', children: [{ name: '' }] }"),
        ("z.enum(['a']).optional().readonly()", "undefined"),
    ] {
        let linked = fixture
            .linked(&listed(&format!("inputSchema: Chain, outputSchema: {zod}, execute: () => ({value})")))
            .await;
        let schema = linked.summary.contracts()[0].output_schema.clone().unwrap();
        let output = fixture.output(&linked.program.into(), json!({})).await;
        for draft in [jsonschema::Draft::Draft7, jsonschema::Draft::Draft202012] {
            let validator =
                jsonschema::options().with_draft(draft).should_validate_formats(true).build(&schema).unwrap();
            assert!(validator.is_valid(&output) && !validator.is_valid(&json!(true)), "{zod}: {schema}: {output}");
        }
    }
}
