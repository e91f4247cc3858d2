//! `.proto` files as schemas.

use insta::assert_snapshot;
use serde_json::{Value, json};
use toolwright_model::ContentHash;
use toolwright_model::bundle::Program;
use toolwright_model::call::Handler;
use toolwright_model::function::Function;

use crate::fixture::{Fixture, diagnostics_of, tool};
use crate::stage::export;

const ORDER: &str = r#"
//- order.proto
syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";

// An order, with a comment
// on two lines.
message Order {
  /** The shop's own number. */
  int64 order_id = 2;
  Tier tier = 1; // Who is buying.
  repeated Item items = 3;
  map<uint32, bool> flags = 4;
  optional float weight = 5 [deprecated = true];
  // How to pay.
  oneof payment { string card = 6; bytes gift_code = 7; }
  google.protobuf.Timestamp placed_at = 8;
  Order follows = 9;
  message Item { uint32 count = 1; }
}
enum Tier {
  STANDARD = 0;
  GOLD = 1; // Ships free.
}"#;

/// A script that imports `names` from `a.proto`, which is `proto` from its line 2.
fn importing(names: &str, proto: &str) -> String {
    tool(&format!("import {names} from './a.proto'; [{}];", names.trim_matches(['{', '}'])), "")
        + &format!("\n//- a.proto\nsyntax = \"proto3\";\n{proto}")
}

/// Each JavaScript value, and what the message `M` makes of it.
async fn parses(proto: &str, values: &[&str]) -> String {
    let body = format!(
        "return [{}].map((it) => M.safeParse(it)).map(({{ data, error }}) => \
         error?.issues.map((it) => `${{it.path.join('.')}}: ${{it.message}}`).join('; ') ?? JSON.stringify(data));",
        values.join(", ")
    );
    let fixture = Fixture::new();
    let program = fixture.program(&(tool("import { M } from './a.proto';", &body) + "\n//- a.proto\n" + proto)).await;
    let results: Vec<String> = serde_json::from_value(fixture.output(&program, json!({})).await).expect("it is text");
    values.iter().zip(results).map(|(value, result)| format!("{value}\n  => {result}\n")).collect()
}

#[tokio::test]
async fn a_message_is_advertised_as_a_plain_object_with_its_comments() {
    let script = "import { Order } from './order.proto';
        export default { id: 'a', description: 'b', inputSchema: Order, outputSchema: Order.Item, execute() {} };";
    let contract = Fixture::new().contract(&format!("{script}{ORDER}")).await;
    assert_snapshot!(format!("{:#}", json!([contract.input_schema, contract.output_schema])));
}

#[tokio::test]
async fn scalars_are_read_in_every_spelling_and_given_in_one() {
    let proto = "syntax = 'proto3'; enum E { option allow_alias = true; A = 0; B = 1; ALSO_B = 1; }
        message M { optional sint32 i = 1; optional fixed32 u = 2; optional int64 l = 3; optional uint64 ul = 4;
        optional float f = 5; optional double d = 6; optional bytes b = 7; optional string s = 8; optional bool t = 9;
        optional E e = 10; }";
    let values = [
        "{ i: '-2147483648', u: '4.294967295e9', l: '-9223372036854775808', ul: 18446744073709551615n }",
        "{ i: 2147483648, u: -1, l: '9223372036854775808', ul: '-1' }",
        "{ i: '100e-2', u: -0, l: 2 ** 53 - 1, ul: '9007199254740993.0' }",
        "{ i: 1.5, u: '', l: 2 ** 53, ul: '1e999999999' }",
        "{ i: ' 1', u: '0x10', l: '1.5', ul: true }",
        "{ f: 3.4028235e38, d: '1e-3' }",
        "{ f: NaN, d: '-Infinity' }",
        "{ f: 3.5e38, d: '1e999' }",
        "{ f: 'nan', d: '' }",
        "{ b: '-_8', s: '', t: false, e: 1 }",
        "{ b: new Uint8Array([0, 251, 255]).subarray(1), e: 'ALSO_B' }",
        "{ b: 'two words', s: '\\ud800', t: 'true', e: 2 }",
        "{ b: 'A', s: 1, t: 0, e: 'b' }",
    ];
    assert_snapshot!(parses(proto, &values).await);
}

#[tokio::test]
async fn fields_have_two_names_and_a_default_and_a_oneof_has_one_field() {
    let proto = "syntax = 'proto3'; message M { int64 order_id = 1; repeated Part all_parts = 2; Part constructor = 3;
        oneof pay { string card = 4; int32 gift_code = 5; } message Part { map<int32, string> by_id = 1;
        map<bool, int32> by_flag = 2; map<string, int32> by_name = 3; } }";
    let values = [
        "{}",
        "{ order_id: null, allParts: null, constructor: null, card: null, giftCode: 0 }",
        "{ order_id: 1, orderId: 2, card: undefined }",
        "{ card: '', giftCode: 0 }",
        "{ ordre_id: null }",
        "{ allParts: [{ byId: new Map([[-1, 'a']]), by_flag: { true: 1 }, by_name: { ['__proto__']: '2' } }] }",
        "{ allParts: [null, { byId: { '01': '', 2147483648: '' }, by_flag: { yes: 1 }, by_name: { a: null } }] }",
        "{ all_parts: {}, constructor: [] }",
        "Promise.resolve({})",
    ];
    assert_snapshot!(parses(proto, &values).await);
}

#[tokio::test]
async fn well_known_types_have_their_own_forms() {
    let imports = "any duration empty field_mask source_context struct timestamp wrappers".split(' ');
    let proto = format!(
        "syntax = 'proto3'; package google.protobuf.test; {} message M {{ Timestamp at = 1; Duration took = 2;
        FieldMask mask = 3; Struct data = 4; Value value = 5; ListValue list = 6; Int64Value count = 7; Any any = 8;
        Empty empty = 9; SourceContext source = 10; }}",
        String::from_iter(imports.map(|name| format!("import 'google/protobuf/{name}.proto';")))
    );
    let values = [
        "{ at: '2026-01-01T00:30:00.1234+01:00', took: '-0.50s', mask: 'a.bC,d' }",
        "{ at: new Date(0), took: '-0s', count: 0, empty: {}, source: {} }",
        "{ at: '2026-02-30T00:00:00Z', took: 'PT1S', mask: 'a_b' }",
        "{ at: '0001-01-01T00:00:00+00:01', took: '315576000001s', empty: { a: 1 } }",
        "{ at: new Date(NaN), count: { value: 1 } }",
        "{ data: { a: [null], b: undefined }, value: null, list: [], count: null, any: {} }",
        "{ data: { a: [new Date(0)] }, value: NaN, list: {} }",
        "{ value: (() => { const it = []; it.push(it, it); return it; })() }",
        "{ any: { '@type': 'x/google.protobuf.test.M', count: 1 } }",
        "{ any: { '@type': 'x/google.protobuf.test.M', count: 'one' } }",
        "{ any: { '@type': 'x/google.protobuf.Empty' } }",
        "{ any: { '@type': 'x/google.protobuf.Duration', seconds: 1 } }",
        "{ any: { '@type': 'x/shop.Unknown' } }",
    ];
    assert_snapshot!(parses(&proto, &values).await);
}

#[tokio::test]
async fn proto2_has_required_fields_declared_defaults_and_groups() {
    let proto = r#"syntax = "proto2"; enum E { X = 5; Y = 2; } message M { required string id = 1; optional int32 n = 2;
        optional E e = 3 [default = Y]; optional double d = 4 [default = -inf]; optional bytes b = 5 [default = "\377"];
        optional uint64 l = 6 [default = 0xFFFFFFFFFFFFFFFF]; repeated group Line = 7 { optional bool on = 8; }
        oneof o { int32 one = 9 [default = 1]; int32 two = 10; } }"#;
    assert_snapshot!(parses(proto, &["{ id: '', line: [{}] }", "{ id: null }"]).await);
}

#[tokio::test]
async fn a_message_is_a_zod_object_and_an_enum_a_zod_enum() {
    let body = "const Noted = Order.extend({ note: z.string().nullable() }).describe('Noted.');
        Order.parse({}).items.push('not shared');
        return [
          z.object({ all: z.array(Order.Item), one: Order.optional(), tier: Tier }).parse({ all: [{}], tier: 1 }),
          Noted.pick({ order_id: true, note: true }).parse({ orderId: 7, note: null }),
          Noted.safeParse({ note: '', card: '', gift_code: '' }).success,
          await Order.refine(async (it) => it.tier === Tier.enum.GOLD).transform((it) => it.items).parseAsync({ tier: 1 }),
          Order.shape.order_id.parse(1n),
          Order.parse({ follows: { follows: {} } }).follows.follows.tier,
        ];";
    let fixture = Fixture::new();
    let program = fixture.program(&(tool("import { Order, Tier } from './order.proto';", body) + ORDER)).await;
    let nested = json!({ "all": [{ "count": 0 }], "tier": "GOLD" });
    let expected = json!([nested, { "order_id": "7", "note": null }, false, [], "1", "STANDARD"]);
    assert_eq!(fixture.output(&program, json!({})).await, expected);
}

#[tokio::test]
async fn a_message_is_the_schema_of_a_packages_state_and_tool() {
    let source = "import { Order } from './order.proto'; export const schema = Order;
        export const subject = { id: 'a', description: 'b', inputSchema: Order, outputSchema: Order.Item,
          execute: (order) => ({ count: order.order_id }) };";
    let export = export("subject");
    let function = Function::Tool { export, input: json!({ "orderId": 7 }) };
    let staged = Fixture::new().staged(function, &format!("{source}{ORDER}")).await;
    assert_eq!(staged.play().await.result.unwrap(), json!({ "count": 7 }));
}

#[tokio::test]
async fn a_message_is_any_schema_of_a_behaviour_and_of_a_models_reply() {
    let source = "import { Order } from './order.proto';
        export default { stateSchema: Order, initial: {}, events: { added: Order.Item }, grants: { ai: true },
          apply: (order, { data }) => ({ order_id: BigInt(order.order_id) + 1n, items: [...order.items, data] }),
          readModel: { id: 'orders', description: 'Orders.', schema: Order.pick({ order_id: true, items: true }),
            project: ({ order_id, items }) => ({ order_id, items }) },
          commands: [{ id: 'add', description: 'Add.', inputSchema: Order, key: (order) => order.order_id,
            handle: async (_input, _order, access) =>
              [{ type: 'added', data: {} }, { type: 'added', data: await access.askAI('?', { schema: Order.Item }) }] }] };";
    let script = Fixture::new().script(&format!("{source}{ORDER}"), Handler::Tool(None), json!({ "orderId": 7 })).await;
    let played = script.play_against(|_| Ok(json!({ "status": "held", "text": r#"{"count": "3"}"# }))).await;
    assert_eq!(played.requests()[0]["request"]["key"], "7");
    assert_eq!(played.output(), json!({ "order_id": "2", "items": [{ "count": 0 }, { "count": 3 }] }));
}

#[tokio::test]
async fn an_import_starts_from_any_folder_above_its_file() {
    let imports =
        "import { Cart, Tax, default as Odd } from './api/shop/cart.proto'; import { Money } from './api/money.proto';";
    let body = "return [Cart.parse({ total: {}, tax: {} }), Tax.parse({}), Money.parse({}), Odd.parse({ parse: {} })];";
    let files = "
//- api/shop/cart.proto
syntax = 'proto3'; import 'money.proto'; import public 'tax.proto'; import 'google/protobuf/descriptor.proto';
extend google.protobuf.FieldOptions { string unit = 50000; }
message Cart { cash.Money total = 1 [(unit) = 'EUR']; Tax tax = 2; }
message default { message parse {} .default.parse Parse = 1 [json_name = 'parse']; }
service Shop { rpc Buy(Cart) returns (Cart); }
//- api/shop/tax.proto
syntax = 'proto3'; import 'api/money.proto'; message Tax { cash.Money due = 1; }
//- api/money.proto
syntax = 'proto3'; package cash; message Money { int32 cents = 1; }
//- unused.proto
not a proto";
    let fixture = Fixture::new();
    let output = fixture.output(&fixture.program(&(tool(imports, body) + files)).await, json!({})).await;
    assert_eq!(output, json!([{ "total": { "cents": 0 }, "tax": {} }, {}, { "cents": 0 }, { "Parse": {} }]));
}

#[tokio::test]
async fn a_bad_file_is_a_diagnostic_at_its_line() {
    let with = |proto| importing("{ M }", proto);
    let sources = [
        with("message M { int32 a = 1 }\nmessage N { int32 = 2; }"),
        with("message M {\n"),
        with(
            "message M { /* 折扣 */ strnig a = 1;\nint32 b = 1;\nTimestamp c = 3;\nItme d = 4;\nint e = 5; }\nmessage Item {}",
        ),
        with("message M { int32 __proto__ = 1; }"),
        with("message M { int32 a = 1; }").replace("syntax = \"proto3\";", "edition = \"2023\";"),
        with("message M { int32 a = 1; }").replace("syntax = \"proto3\";", ""),
        with("import 'mony.proto';\nimport 'google/protobuf/timestamps.proto';\nimport 'index.ts';\n//- money.proto\n"),
        with("import '../b.proto';"),
        with("import 'b.proto';\n//- b.proto\nimport 'a.proto';"),
        with("import 'b.proto';\nmessage M {}\n//- b.proto\nmessage M {}"),
        with("import 'b.proto';\nimport 'c.proto';\n//- b.proto\nimport 'c.proto';\n//- c.proto\nenum E {}"),
        importing("{ Ordre, Item, Order_Item }", "message Order { message Item {} }"),
        importing("order", "message Order {}"),
        with("message M {}").replace("./a.proto", "./a"),
        tool("import 'toolwright:proto';", ""),
    ];
    assert_snapshot!(diagnostics_of(&Fixture::new(), &sources).await);
}

#[tokio::test]
async fn a_huge_or_deep_file_is_compiled_or_refused() {
    let fixture = Fixture::new();
    let messages = |count: usize, field: &str| {
        String::from_iter((0..count).map(|n| format!("message M{n} {{ {field}{} next = 1; }}\n", (n + 1) % count)))
    };
    fixture.linked(&importing("{ M0 }", &messages(5000, "M"))).await;
    let option = format!(
        "import 'google/protobuf/descriptor.proto'; message M0 {{ M0 m = 1; }}
        extend google.protobuf.FileOptions {{ M0 deep = 50000; }}\noption (deep) = {{{}{}}};",
        "m{".repeat(200_000),
        "}".repeat(200_000)
    );
    let mut report = String::new();
    for proto in [messages(5001, "M"), messages(200, "Gone"), "message M0 {\n".repeat(50_000), option] {
        report += &format!("{}\n", fixture.link(&importing("{ M0 }", &proto)).await.diagnostics[0]);
    }
    assert_snapshot!(report);
}

/// The module stands for those that people have stored, so it is never generated again.
#[tokio::test]
async fn a_module_stored_in_format_1_still_loads() {
    let fixture = Fixture::new();
    let source = tool("import { Order } from './order.proto';", "return [Order.parse(input), Order.Item.parse({})];");
    let mut program = fixture.linked(&(source + ORDER)).await.program;
    program.modules.get_mut("order.proto").unwrap().code = include_str!("proto-format-1.txt").into();
    let program = Program { hash: ContentHash::of("stored"), ..program }.into();
    let output: Value = fixture.output(&program, json!({ "orderId": 1, "flags": { "2": true }, "card": "c" })).await;
    let order = json!({ "order_id": "1", "tier": "STANDARD", "items": [], "flags": { "2": true }, "card": "c" });
    assert_eq!(output, json!([order, { "count": 0 }]));
    assert!(fixture.call(&program, json!({ "card": "", "giftCode": "" })).await.result.is_err());
}
