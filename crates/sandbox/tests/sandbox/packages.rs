//! The JavaScript of a staged package, as linking checks it.

use insta::assert_snapshot;
use serde_json::{Value, json};
use toolwright_model::diagnostic::Diagnosed;
use toolwright_model::package::Expected::{self, Code, Initializer, OutputSchema, StateSchema, Tool};
use toolwright_model::package::{Export, Package, Reference};
use toolwright_model::{Limits, Location};
use toolwright_sandbox::definition_of;

use crate::fixture::{Fixture, files};

const ZOD: &str = "import * as z from 'zod';";

/// The first reference is on line 1 of a Stage, the second on line 2, and so on. A line `//- name` starts each file.
async fn link(fixture: &Fixture, references: &[(&str, Expected)], source: &str) -> Diagnosed<Package> {
    let references = references.iter().zip(1..).map(|(&(name, expected), line)| Reference {
        export: export(name),
        expected,
        location: Location { line, ..Location::start_of("stages/sort.yaml") },
    });
    let (references, files) = (references.collect::<Vec<_>>(), files(&format!("\n{source}")));
    fixture.sandbox.link_package(&fixture.scope, &references, &files).await.expect("there is a worker")
}

async fn linked(references: &[(&str, Expected)], source: &str) -> Package {
    let Diagnosed { output, diagnostics } = link(&Fixture::new(), references, source).await;
    assert_eq!(diagnostics, []);
    output.expect("there is no error")
}

async fn refused(fixture: &Fixture, references: &[(&str, Expected)], source: &str) -> String {
    let Diagnosed { output, diagnostics } = link(fixture, references, source).await;
    assert_eq!(output, None);
    diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect()
}

fn export(name: &str) -> Export {
    let (module, name) = name.split_once(':').unwrap_or((name, "default"));
    Export::new(module, name)
}

async fn advertised(schema: &str) -> Value {
    let source = format!("//- schemas/a.ts\n{ZOD} export default {schema};");
    linked(&[("schemas/a.ts", OutputSchema)], &source).await.output_schemas[&export("schemas/a.ts")].clone()
}

#[tokio::test]
async fn a_package_loads_and_none_of_its_functions_is_called() {
    let source = r#"//- package.json
{ "dependencies": { "zod": "^4", "@intloom/utils": "workspace:*" }, "peerDependencies": { "@intloom/workflow-sdk": "*" } }
//- codes/file.ts
import { ExecutableCode } from '@intloom/workflow-sdk';
import { LoomError } from '@intloom/utils';
import { type Agent } from '@mastra/core';
import { Model } from 'ai';
import { createHash } from 'crypto';
import { Label, Ticket } from '../src/labels.ts';
export const beside = new URL('../marker', import.meta.url);
export default ((ticket: Ticket, by: Agent | Model) => { throw new LoomError(Label.Bug, createHash.name); }) satisfies ExecutableCode;
//- initializers/ticket.ts
export { start as default } from '../src/labels.ts';
//- schemas/ticket.ts
import * as z from 'zod/v4';
export const state = z.object({ at: z.date() });
//- tools/ticket.ts
import * as z from 'zod';
import { defineAgentTool } from '@intloom/workflow-sdk';
import { isDeepStrictEqual } from 'node:util';
const shared = { description: '', inputSchema: z.string(), outputSchema: z.null(), execute: isDeepStrictEqual };
export const defined = defineAgentTool({ ...shared, id: 'set-Label!' });
export const plain = { ...shared, id: 'plain', extra: new Map() };
//- src/labels.ts
export enum Label { Bug = 'bug' }
export interface Ticket {}
export function start() { throw new Error('called'); }
//- build.ts
import 'node:fs'; not ( even TypeScript"#;
    let references = [
        ("codes/file.ts", Code),
        ("codes/file.ts", Code),
        ("initializers/ticket.ts", Initializer),
        ("schemas/ticket.ts:state", StateSchema),
        ("tools/ticket.ts:defined", Tool),
        ("tools/ticket.ts:plain", Tool),
    ];
    let package = linked(&references, source).await;
    assert_eq!(package.tools.values().map(|tool| &tool.id).collect::<Vec<_>>(), ["set-Label!", "plain"]);
    assert!(package.output_schemas.is_empty());
    assert!(!package.program.modules.contains_key("build.ts"));
}

#[tokio::test]
async fn a_tool_is_advertised_by_what_it_takes_and_what_it_gives() {
    let tool = "export default { id: 'count', description: 'Counts.', execute() {},
        inputSchema: z.object({ pair: z.tuple([z.string()]), n: z.number().default(1), id: z.string().default(() => 'x') }),
        outputSchema: z.object({ bare: z.string().transform(Number), piped: z.string().transform(Number).pipe(z.number()) }),
    };";
    let package = linked(&[("tools/a.ts", Tool)], &format!("//- tools/a.ts\n{ZOD} {tool}")).await;
    assert_snapshot!(format!("{:#}", json!(package.tools)));
}

#[tokio::test]
async fn a_recursive_schema_resolves_from_its_own_root() {
    let tree = "(() => { const Tree = z.object({ get kids() { return z.array(Tree); } }).meta({ id: 'Tree' }); \
                return Tree; })()";
    let cases = [
        ("z.json()", json!([{ "a": [null] }]), None),
        ("z.object({ data: z.json().describe('Any.') })", json!({ "data": [{ "a": 1 }] }), Some(json!({}))),
        (tree, json!({ "kids": [{ "kids": [] }] }), Some(json!({ "kids": [{ "kids": [1] }] }))),
    ];
    for (schema, good, bad) in cases {
        let validator = jsonschema::draft7::new(&advertised(schema).await).unwrap();
        assert!(validator.is_valid(&good) && !bad.is_some_and(|bad| validator.is_valid(&bad)), "{schema}");
    }
}

#[tokio::test]
async fn every_bad_reference_is_reported_where_the_yaml_has_it() {
    let source = "//- a.ts
import * as z from 'zod';
export type Shape = {};
export const finish = () => {}, count = 1, schema = z.object({ at: z.date() }), empty = {};
export const broken = { id: '', description: 1, inputSchema: schema, outputSchema: z.string, execute: 'no' };";
    let references = [
        ("a.ts:finsh", Code),
        ("a.ts:Shape", StateSchema),
        ("a.ts", Code),
        ("absent.ts", Code),
        ("a.ts:count", Code),
        ("a.ts:count", Code),
        ("a.ts:schema", Initializer),
        ("a.ts:finish", StateSchema),
        ("a.ts:empty", OutputSchema),
        ("a.ts:schema", OutputSchema),
        ("a.ts:finish", Tool),
        ("a.ts:broken", Tool),
    ];
    assert_snapshot!(refused(&Fixture::new(), &references, source).await);
}

#[tokio::test]
async fn what_a_package_cannot_have_is_reported_with_what_to_use() {
    let source = r#"//- package.json
{ "dependencies": { "lodash": "4" }, "devDependencies": { "zod": "4" } }
//- codes/a.ts
import { writeFileSync } from 'node:fs'; writeFileSync;
import 'fs/promises';
import '../../outside.ts';
import './b.ts';
import 'lodash';
import 'dayjs';
import 'zod/v4';
import '@intloom/utils';
import 'toolwright'; import 'util'; import 'node:crypto';
process.cwd();"#;
    assert_snapshot!(refused(&Fixture::new(), &[("codes/a.ts", Code)], source).await);
}

#[tokio::test]
async fn a_failure_to_load_is_placed_in_the_authors_files() {
    let fixture = Fixture::with_limits(Limits { call_cpu_ms: 200, ..Limits::default() });
    let mut report = String::new();
    for line in ["throw new Error('not today');", "throw 1;", "await new Promise(() => {});", "for (;;) {}"] {
        let source = format!("//- codes/a.ts\nexport default () => {{}};\n{line}");
        report += &refused(&fixture, &[("codes/a.ts", Code)], &source).await;
    }
    let nested = format!("//- codes/a.ts\nexport default {}", "[".repeat(500_000));
    report += &refused(&fixture, &[("codes/a.ts", Code)], &nested).await;
    assert_snapshot!(report);
}

#[tokio::test]
async fn what_an_agent_is_shown_is_bounded() {
    let source = "//- a.ts
import * as z from 'zod';
export let doubled: any = z.string();
for (let level = 0; level < 40; level++) doubled = z.object({ a: doubled, b: doubled });
export const wordy = { id: 'a', description: 'é'.repeat(4097), execute() {},
    inputSchema: z.string().describe('a'.repeat(300_000)), outputSchema: z.any() };";
    assert_snapshot!(refused(&Fixture::new(), &[("a.ts:doubled", OutputSchema), ("a.ts:wordy", Tool)], source).await);
}

#[tokio::test]
async fn an_export_is_traced_to_its_definition() {
    let source = "//- a.ts
type Unused = 1;
export const first = () => {};
function second() {}
const third = () => {};
export { second as renamed };
export default third;
export * from './b.ts';
//- b.ts

export function starred() {}";
    let names = ["a.ts:first", "a.ts:renamed", "a.ts", "a.ts:starred"];
    let package = linked(&names.map(|name| (name, Code)), source).await;
    let places = names.map(|name| definition_of(&package.program, &export(name)).to_string());
    assert_eq!(places, ["a.ts:2:14", "a.ts:3:10", "a.ts:4:7", "a.ts:1:1"]);
}
