//! The `node:` modules, held to what Node itself does.

use insta::assert_snapshot;
use serde_json::json;

use crate::fixture::{Fixture, diagnostics_of, errors_of, tool};

const IMPORTS: &str = "import { isDeepStrictEqual as same } from 'node:util';
    import { createHash, randomUUID } from 'node:crypto';
    Object.assign(globalThis, { same, createHash, randomUUID, z });";

/// In `record`, each expression is followed by a line with Node's result.
pub(crate) async fn assert_as_in_node(prologue: &str, record: &str) {
    let lines: Vec<_> = record.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).collect();
    let fixture = Fixture::new();
    let body =
        "try { return JSON.stringify(await (0, eval)(input)); } catch (error) { return `throws ${error.name}`; }";
    let evaluate = fixture.program(&tool(prologue, body)).await;

    let mut differences = Vec::new();
    for [expression, expected] in lines.as_chunks().0 {
        let actual =
            format!("  => {}", fixture.output(&evaluate, json!(expression)).await.as_str().expect("it is text"));
        if actual != *expected {
            differences.push(format!("{expression}\n{expected}\n{actual}"));
        }
    }
    assert!(differences.is_empty(), "Node's result, then ours:\n{}", differences.join("\n\n"));
}

#[tokio::test]
async fn the_modules_behave_as_in_node() {
    assert_as_in_node(IMPORTS, include_str!("modules-as-in-node.txt")).await;
}

#[tokio::test]
async fn each_module_is_the_same_under_every_name() {
    let imports = "import util from 'util'; import { isDeepStrictEqual } from 'node:util';
        import fallback from 'node:crypto'; import * as all from 'crypto';";
    let body = "return [util.isDeepStrictEqual === isDeepStrictEqual, fallback.createHash === all.createHash];";
    let fixture = Fixture::new();
    assert_eq!(fixture.output(&fixture.program(&tool(imports, body)).await, json!({})).await, json!([true, true]));
}

#[tokio::test]
async fn the_rest_of_a_module_is_refused_when_linking() {
    let imports = "import { promisify } from 'node:util'; promisify;
import crypto from 'crypto'; crypto.randomBytes(8);
import { createHas } from 'node:crypto'; createHas;";
    assert_snapshot!(diagnostics_of(&Fixture::new(), &[tool(imports, "")]).await);
}

#[tokio::test]
async fn a_hash_that_cannot_be_made_says_which_can() {
    let bodies = ["('md5')", "('sha256').digest('latin1')", "('sha256').update({})", "('sha256').update('xy', 'hex')"]
        .map(|call| format!("(await import('node:crypto')).createHash{call};"));
    assert_snapshot!(errors_of(&Fixture::new(), &bodies.each_ref().map(String::as_str)).await);
}
