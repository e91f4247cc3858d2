//! `.proto` files on disk, and their messages as arguments.

use serde_json::json;

use crate::harness::Workspace;

const SCRIPT: &str = "import { Order } from './order.proto';
export default { id: 'echo', description: 'Echo.', inputSchema: Order, outputSchema: Order, execute: (it) => it };";

const ORDER: &str = "syntax = 'proto3';
import 'google/protobuf/struct.proto';
message Order {
  // The shop's own number.
  int64 id = 1;
  bool gift = 2; string note = 3; double weight = 4; repeated int32 sizes = 5; map<int32, Order> parts = 6;
  google.protobuf.Value extra = 7; google.protobuf.Value nothing = 8; Order next = 9;
}";

#[test]
fn arguments_are_repaired_only_where_protojson_would_refuse_them() {
    let workspace = Workspace::new();
    workspace.write("scripts/echo/index.ts", SCRIPT);
    workspace.write("scripts/echo/order.proto", format!("\u{feff}{}", ORDER.replace('\n', "\r\n")));
    workspace.json("push --promote", 0);
    let input = json!({
        "id": "9007199254740993", "gift": "true", "note": "[1]", "weight": "1.5", "sizes": "[1,\"2\"]",
        "parts": { "1": "{\"gift\":\"true\"}" }, "extra": "3", "nothing": null, "next": null,
    });
    let part = json!({ "id": "0", "gift": true, "note": "", "weight": 0, "sizes": [], "parts": {} });
    let expected = json!({
        "id": "9007199254740993", "gift": true, "note": "[1]", "weight": 1.5, "sizes": [1, 2],
        "parts": { "1": part }, "extra": "3", "nothing": null,
    });
    let call = format!("api tool_call {}", json!({ "name": "echo", "input": input }));
    assert_eq!(workspace.json(&call, 0)["output"], expected);
}

#[test]
fn a_script_in_one_file_is_told_to_use_a_folder() {
    let workspace = Workspace::new();
    workspace.write("scripts/echo.ts", SCRIPT);
    workspace.write("scripts/order.proto", ORDER);
    let hint = workspace.json("check", 2)["diagnostics"][0]["hint"].take();
    assert!(hint.as_str().unwrap().contains("move this one to `scripts/echo/index.ts`"), "{hint}");
}

#[test]
fn a_package_sends_its_proto_files() {
    let workspace = Workspace::new();
    let stages = "{ draft: { stage: '@stages/draft', on: { done: { end: true } } } }";
    let stage = "stage: { name: draft, state: { schema: '@schemas/state', initialize: '@initializers/state' }, \
        entry: save, steps: { save: { type: code, code: '@codes/save', on: { done: { end: true } } } } }";
    let save = "export default async (_, { state }) => {
        await state.update({ ...state.value, gift: true });
        return { outcome: state.value.id === '7' && state.value.gift ? 'done' : 'wrong' };
    };";
    for (file, text) in [
        ("workflow.yaml", &*format!("workflow: {{ name: shop, entry: draft, stages: {stages} }}")),
        ("stages/draft.yaml", stage),
        ("schemas/order.proto", ORDER),
        ("schemas/state.ts", "export { Order as default } from './order.proto';"),
        ("initializers/state.ts", "export default () => ({ id: 7 });"),
        ("codes/save.ts", save),
    ] {
        workspace.write(format!("workflows/shop/{file}"), text);
    }
    assert_eq!(workspace.json("run workflows/shop --input go", 0)["run"]["status"], "completed");
}
