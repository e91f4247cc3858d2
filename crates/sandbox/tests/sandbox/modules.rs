//! Imports, exports and globals, as linking checks them.

use insta::assert_snapshot;
use serde_json::json;

use crate::fixture::{Fixture, diagnostics_of, show, tool};

#[tokio::test]
async fn a_script_imports_its_own_files_however_it_spells_them() {
    let imports = "import { a } from './a'; import { b } from './lib/b.js'; import * as all from './lib'; \
                   import data from './data.json' with { type: 'json' }; import { Shape } from './types';";
    let source =
        tool(imports, "return [a(), b, all.b, all.Tier.Gold, data as Shape, (await import('./late.ts')).default];")
            + "
//- a.ts
import { b } from './lib/b';
export function a() { return `a${b}`; }
//- lib/b.ts
import { a } from '../a.ts';
export const b: string = typeof a;
//- lib/index.ts
export * from './b';
export * from './tier.mjs';
//- lib/tier.mts
export enum Tier { Standard, Gold }
//- data.json
{ \"__proto__\": 1 }
//- late.ts
export default await Promise.resolve('late');
//- types.d.ts
export interface Shape {}
//- unreached.ts
not ( even TypeScript";
    let fixture = Fixture::new();
    let program = fixture.program(&source).await;
    assert_eq!(program.modules.len(), 7);
    let expected = json!(["afunction", "function", "function", 1, { "__proto__": 1 }, "late"]);
    assert_eq!(fixture.output(&program, json!({})).await, expected);
}

#[tokio::test]
async fn there_is_one_zod_under_every_name() {
    let imports = "import { z as named, string } from 'zod'; import fallback from 'zod'; import * as v4 from 'zod/v4';
        import { defineAgentTool } from 'toolwright'; import type { AgentTool } from '@intloom/workflow-sdk';";
    let body = "return [named.string, string, fallback.string, v4.string].every((it) => it === z.string) \
                && defineAgentTool === defineTool;";
    let fixture = Fixture::new();
    assert_eq!(fixture.output(&fixture.program(&tool(imports, body)).await, json!({})).await, true);
}

#[tokio::test]
async fn typescript_that_is_more_than_types_runs() {
    let prologue = "const enum Unit { Cent = 1, Euro = Cent * 100 } namespace Rates { export const gold = 2; }
        class Money { constructor(private readonly cents: number) {}
            get euros() { return this.cents / Unit.Euro; } }";
    let fixture = Fixture::new();
    let program =
        fixture.program(&tool(prologue, "return new Money(<number>300).euros * Rates.gold satisfies number;")).await;
    assert_eq!(fixture.output(&program, json!({})).await, 6);
}

#[tokio::test]
async fn a_stack_crosses_files_with_awkward_names() {
    let source = tool("import { check } from './my (old) lib/a:1.ts';", "check();")
        + "\n//- my (old) lib/a:1.ts\ninterface Unused {\n}\nexport function check(): void {\n    null!.x;\n}";
    let fixture = Fixture::new();
    assert_snapshot!(show(&fixture.call(&fixture.program(&source).await, json!({})).await.result.unwrap_err()));
}

#[tokio::test]
async fn the_hash_follows_the_code_that_is_reached() {
    let fixture = Fixture::new();
    let hash = async |source: String| fixture.linked(&source).await.program.hash;
    let original = hash(tool("", "return 1;")).await;
    assert_eq!(hash(tool("", "return 1;") + "\n//- notes.md\nHello").await, original);
    assert_ne!(hash(tool("", "return 2;")).await, original);
}

#[tokio::test]
async fn a_global_may_be_probed_with_typeof() {
    let body = "if (typeof Buffer !== 'undefined' && input) Buffer.from('');
        const count = function () { return arguments.length; };
        return [typeof process, typeof window === 'object' ? window.name : 0, count()];";
    assert_eq!(Fixture::new().returns(body).await, json!(["undefined", 0, 0]));
}

#[tokio::test]
async fn syntax_errors_point_at_their_place() {
    let sources = [
        tool("", "return (input.n +;"),
        tool("const é = 1; let é = 2;", ""),
        tool("import './a'; import './b.json';", "") + "\n//- a.ts\nconst x: = 1;\n//- b.json\n{\n  \"é\": 1,,\n}",
        tool("", "return /(/.test('');"),
        tool("function log(it: any) { return it; } @log class A {}", ""),
    ];
    assert_snapshot!(diagnostics_of(&Fixture::new(), &sources).await);
}

#[tokio::test]
async fn every_bad_import_is_reported_at_once() {
    let imports = "import unused from 'node:fs';
import 'node:url';
import _ from 'lodash';
import 'toolwrite';
import 'toolwright:host';
import 'zod/v3';
import 'helpers';
import './helprs';
import '../outside';
import './notes.md';
import { Kernel } from '@intloom/kernel';
await import('node:fs');
await import(`./${1}`);";
    let source = tool(imports, "") + "\n//- helpers.ts\n\n//- notes.md\n";
    assert_snapshot!(diagnostics_of(&Fixture::new(), &[source]).await);
}

#[tokio::test]
async fn every_missing_export_is_reported_at_once() {
    let imports = "import { definTool } from 'toolwright'; definTool;
import { defineBehaviour } from 'toolwright'; defineBehaviour;
z.strng();
import { totl } from './lib'; totl;
import whole from './lib'; whole;
export { Order } from './sums';
import { rate } from './rates.json'; rate;";
    let source = tool(imports, "")
        + "\n//- lib.ts\nexport * from './sums';
//- sums.ts\nexport * from './lib'; export const total = 1; export type Order = {}; export default 1;
//- rates.json\n{ \"rate\": 1 }";
    assert_snapshot!(diagnostics_of(&Fixture::new(), &[source]).await);
}

#[tokio::test]
async fn every_unknown_global_is_reported_at_once() {
    let body = "typeof process;
process.env.HOME;
new XMLHttpRequest();
require('fs');
new Intl.NumberFormat('de');
new WeakRef({});
structuredClon(1);
const total = 1; totl;
Deno.exit();";
    assert_snapshot!(diagnostics_of(&Fixture::new(), &[tool("declare const Deno: any;", body)]).await);
}

#[tokio::test]
async fn a_failure_to_load_points_at_its_line() {
    let sources = [
        tool("throw new Error('not today');", ""),
        tool("import './a';", "") + "\n//- a.ts\ntype T = 1;\nJSON.parse('{');",
        tool("await new Promise(() => {});", ""),
        tool("setTimeout(() => {}, 1);", ""),
        tool("z.object({ to: z.string().emial() });", ""),
    ];
    assert_snapshot!(diagnostics_of(&Fixture::new(), &sources).await);
}

#[tokio::test]
async fn typescript_that_cannot_be_translated_is_unsupported() {
    let prologues = [
        "namespace C { export let n = 0; export function inc() { n++; } }",
        "class A { accessor n = 1; }",
        "import a = require('./a'); a;",
    ];
    assert_snapshot!(diagnostics_of(&Fixture::new(), &prologues.map(|prologue| tool(prologue, ""))).await);
}

#[tokio::test]
async fn an_integer_that_a_json_import_would_round_is_refused() {
    let data = r#"{ "é\"90071992547409930\\": [9007199254740992, 1e30, 0.12345678901234567890, true],
"id": -9007199254740993, "more": 123456789012345678901234567890 }"#;
    let source = tool("import './data.json';", "") + "\n//- data.json\n" + data;
    assert_snapshot!(diagnostics_of(&Fixture::new(), &[source]).await);
}
