//! The fields of `defineTool`.

use insta::assert_snapshot;
use serde_json::json;
use toolwright_sandbox::{THIRD_PARTY_NOTICES, TYPE_DECLARATIONS};

use crate::fixture::{Fixture, diagnostics_of, tool, tool_with};

#[tokio::test]
async fn every_field_reaches_the_contract() {
    let fields = "id: 'refund', description: 'Refund an order.', whenToUse: 'A parcel is lost.',
        inputSchema: z.strictObject({ order: z.string().describe('Its number.') }),
        outputSchema: z.object({ ok: z.boolean() }).nullable(),
        examples: [{ input: { order: 'a' }, output: null }, { input: { order: 'b' }, output: undefined }],
        approval: { live: 'always' }, destructive: true, idempotent: true, callers: ['returns'], grants: { http: [] },
        execute: () => null,";
    let linked = Fixture::new().linked(&tool_with(fields)).await;
    assert_eq!(linked.definition.to_string(), "index.ts:2:1");
    assert_snapshot!(format!("{:#}", json!(linked.summary.contracts()[0])));
}

#[tokio::test]
async fn a_script_without_id_and_description_is_hidden_and_may_take_any_input() {
    let contract = Fixture::new().contract(&tool_with("inputSchema: z.string(), execute() {}")).await;
    assert_eq!(
        (contract.listing, contract.input_schema, contract.output_schema),
        (None, json!({ "type": "string" }), None)
    );
}

#[tokio::test]
async fn any_object_with_the_fields_is_a_tool() {
    let source = "import z from 'zod';
        class Twice { inputSchema = z.number(); #factor = 2; execute(n: number) { return n * this.#factor; } }
        export default new Twice();";
    let fixture = Fixture::new();
    assert_eq!(fixture.output(&fixture.program(source).await, json!(4)).await, 8);
}

#[tokio::test]
async fn every_bad_field_is_reported_at_its_own_line() {
    let fields = "id: 'Bad-Name',
description: ' ',
whenToUse: 3,
inputSchema: { n: z.number() },
outputSchema: z.string,
destructve: true,
idempotent: 'yes',
callers: 'returns',
approval: {
  live: 'allways',
  draft: 'never',
},
examples: [
  { input: {}, ouput: 1 },
  { output: 1 },
  7,
],
execute: 'later',";
    assert_snapshot!(diagnostics_of(&Fixture::new(), &[tool_with(fields)]).await);
}

#[tokio::test]
async fn what_is_missing_is_named() {
    let sources = [
        tool_with("id: 'a', inputSchema: z.object({}), execute() {}"),
        tool_with("description: 'a', inputSchema: z.object({}), execute() {}"),
        tool_with("run() {}"),
        tool_with("inputSchema: z.any(), execute() {},\nexamples: [{ input: { when: new Date(0) } }]"),
        "export default function execute() {}".into(),
        tool("", "").replace("export default", "export const tool ="),
        String::new(),
    ];
    assert_snapshot!(diagnostics_of(&Fixture::new(), &sources).await);
}

#[tokio::test]
async fn a_field_is_found_behind_constants_and_in_other_files() {
    let sources = [
        "import z from 'zod';\nconst approval = { live: 1 } as const;\n\
         const tool = { inputSchema: z.any(), approval, execute() {} } satisfies object;\nexport default tool;",
        "export { tool as default } from './tool';\n//- tool.ts\nimport { defineTool } from 'toolwright';\n\
         export const tool = defineTool({\n  inputSchema: 1,\n  execute() {},\n});",
    ];
    assert_snapshot!(diagnostics_of(&Fixture::new(), &sources).await);
}

#[tokio::test]
async fn the_type_declarations_cover_every_export() {
    let fixture = Fixture::new();
    let exports = fixture.returns("return Object.keys(await import('toolwright'));").await;
    let declared = TYPE_DECLARATIONS.lines().filter_map(|line| {
        let mut words = line.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
        (words.next()? == "export" && matches!(words.next()?, "function" | "const" | "class")).then(|| words.next())?
    });
    let mut declared: Vec<_> = declared.collect();
    declared.sort_unstable();
    assert_eq!(exports, json!(declared));
}

#[test]
fn the_notices_cover_what_is_bundled_and_not_the_bundler() {
    assert!(THIRD_PARTY_NOTICES.contains("zod 4") && THIRD_PARTY_NOTICES.contains("object-inspect 1"));
    assert_eq!(THIRD_PARTY_NOTICES.matches("Permission is hereby granted").count(), 2);
}

#[tokio::test]
async fn an_example_that_the_tool_would_refuse_is_a_warning_if_it_is_a_case_and_otherwise_an_error() {
    let fixture = Fixture::new();
    for (output, severity, links) in [("", "error", false), (", output: 1", "warning", true)] {
        let fields = format!(
            "inputSchema: z.object({{ n: z.number().refine(async (n) => n > 0, 'too small') }}), execute() {{}},\n\
             examples: [{{ input: {{ n: 1 }} }},\n{{ input: {{ n: 0 }}{output} }}]"
        );
        let linked = fixture.link(&tool_with(&fields)).await;
        let expected = format!(
            "index.ts:5:12: {severity}[INVALID_TOOL]: `examples.1.input` does not fit `inputSchema`: n: too small \
             (correct the example or the schema: models copy examples)"
        );
        assert_eq!(linked.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>(), [expected]);
        assert_eq!(linked.output.is_some(), links);
    }
}

#[tokio::test]
async fn descriptions_are_bounded_in_characters() {
    let of_length = |length: usize| {
        tool_with(&format!(
            "id: 'a', inputSchema: z.object({{}}), execute() {{}},\n\
             description: '😀'.repeat({length}),\nwhenToUse: 'a'.repeat({length})"
        ))
    };
    let fixture = Fixture::new();
    fixture.linked(&of_length(4096)).await;
    assert_snapshot!(diagnostics_of(&fixture, &[of_length(4097)]).await);
}
