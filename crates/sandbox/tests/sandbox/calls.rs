//! One call, from its input to its output or its error.

use insta::assert_snapshot;
use serde_json::{Value, json};
use toolwright_model::ErrorCode;
use toolwright_model::json::{DEEPEST_VALUE, depth};

use crate::fixture::{Fixture, NOW, errors_of, show, tool, tool_with};

#[tokio::test]
async fn each_parser_runs_once_and_may_be_asynchronous() {
    let fixture = Fixture::new();
    let fields = "
        inputSchema: z.object({ n: z.number().default(2) }).transform(async ({ n }) => (console.log('in'), n * 10)),
        outputSchema: z.string().refine(async () => (console.log('out'), true)).transform(Number),
        execute: (n) => `${n + 1}`,";
    let completion = fixture.call(&fixture.program(&tool_with(fields)).await, json!({})).await;
    assert_eq!(completion.result, Ok(json!(21)));
    assert_eq!(completion.logs.iter().map(|line| &line.message).collect::<Vec<_>>(), ["in", "out"]);
}

#[tokio::test]
async fn bad_input_names_each_path_and_runs_nothing() {
    let fixture = Fixture::new();
    let fields = "inputSchema: z.object({ url: z.url(), ip: z.ipv6(), items: z.array(z.object({ n: z.int() })) }),
        execute() { console.log('ran'); },";
    let program = fixture.program(&tool_with(fields)).await;
    let issues_with = async |url, items: Value| {
        let completion = fixture.call(&program, json!({ "url": url, "ip": "::1", "items": items })).await;
        let error = completion.result.unwrap_err();
        assert_eq!((error.code, completion.logs, error.report.stack), (ErrorCode::InvalidRequest, vec![], vec![]));
        error.details.issues
    };
    let issues = issues_with("nope", json!([{ "n": 1 }, { "n": 1.5 }])).await;
    assert_eq!(issues.iter().map(|issue| &issue.path).collect::<Vec<_>>(), ["url", "items.1.n"]);
    let issues = issues_with("https://example.com", json!(vec![0; 500])).await;
    assert_eq!((issues.len(), issues[20].message.as_str()), (21, "and 480 more"));
}

#[tokio::test]
async fn json_goes_in_and_comes_out_unchanged() {
    let fixture = Fixture::new();
    let echo = fixture.program(&tool("", "return input;")).await;
    let deepest = (0..DEEPEST_VALUE).fold(json!(1), |inner, _| json!([inner]));
    assert_eq!(depth(&deepest), DEEPEST_VALUE);
    let awkward =
        json!({ "z": 0.1, "__proto__": { "a": "\0\n\"😀\u{2028}" }, "n": [9007199254740992_u64, -1e-300, {}] });
    for value in [deepest, awkward, json!(""), json!(null), json!("x".repeat(1 << 20))] {
        assert_eq!(fixture.output(&echo, value.clone()).await.to_string(), value.to_string());
    }
}

#[tokio::test]
async fn undefined_is_dropped_and_no_result_is_null() {
    let fixture = Fixture::new();
    assert_eq!(fixture.returns("return { a: undefined, b: 1, c: undefined };").await, json!({ "b": 1 }));
    assert_eq!(fixture.returns("").await, Value::Null);
    for schema in ["z.null()", "z.string().nullable()", "z.void()", "z.string().optional()"] {
        let source = tool_with(&format!("inputSchema: z.any(), outputSchema: {schema}, execute() {{}}"));
        assert_eq!(fixture.output(&fixture.program(&source).await, json!(1)).await, Value::Null, "{schema}");
    }
}

#[tokio::test]
async fn an_output_that_is_not_json_is_refused_with_its_path() {
    let bodies = [
        "return { total: 0 / 0 };",
        "return [1, { n: 1n }];",
        "return { when: new Date() };",
        "return new Map();",
        "return { f() {} };",
        "return [undefined];",
        "return [1].map(async (n) => n);",
        "return new (class Money { cents = 1 })();",
        "const a: any = { b: {} }; a.b.c = a; return a;",
        "return { cut: '😀'.slice(0, 1) };",
        "let a: any = 1; for (let i = 0; i < 101; i++) a = [a]; return a;",
    ];
    assert_snapshot!(errors_of(&Fixture::new(), &bodies).await);
}

#[tokio::test]
async fn an_output_is_written_as_json_stringify_would_write_it() {
    let fixture = Fixture::new();
    let body = r#"let reads = 0;
        const value = { 2: -0, 1: 1e-7, "a\"\n\0": "é😀\u2028" + "x".repeat(600) + "\\", gone: undefined, half: 0.1 + 0.2,
            bare: Object.create(null), seen: new Proxy({ list: new Proxy([1, [null, true]], {}) }, {}), get once() { return ++reads; } };
        const expected = JSON.stringify({ ...value, once: 2 });
        return [value, expected, 2 ** 53, 2 ** 70];"#;
    let output = fixture.returns(body).await;
    assert_eq!(output[0].to_string(), output[1].as_str().unwrap());
    assert_eq!((output[2].as_u64(), output[3].as_f64()), (Some(1 << 53), Some(2_f64.powi(70))));

    let shared = fixture.fails("let a: any = []; for (let i = 0; i < 60; i++) a = [a, a]; return a;").await;
    assert!(shared.message.contains("value_mb"), "{}", shared.message);
    assert_eq!(fixture.fails("return { get a() { throw new Error('no'); } };").await.message, "Error: no");
}

#[tokio::test]
async fn an_output_that_does_not_fit_its_schema_is_the_scripts_fault() {
    let fixture = Fixture::new();
    let source =
        tool_with("inputSchema: z.any(), outputSchema: z.object({ n: z.number() }), execute: () => ({ n: '1' })");
    let error = fixture.call(&fixture.program(&source).await, json!({})).await.result.unwrap_err();
    assert_snapshot!(show(&error));
}

#[tokio::test]
async fn a_throw_says_what_and_where() {
    let bodies = [
        "type T = string;\nconst é = '折扣', e = new Error('no' as T);\nthrow e;",
        "await sleep(1);\nreturn input.a.b;",
        "function inner() { throw new TypeError('deep', { cause: new Error('root') }); }\n[1].forEach(() => inner());",
        "class Late extends Error {}\nclass Later extends Late { constructor() { super('m'); } }\nthrow new Later();",
        "z.object({ a: z.string() }).parse({});",
        "throw 'a string';",
        "throw Object.setPrototypeOf(new Error(), new Proxy({}, { getPrototypeOf() { throw 1; } }));",
        "throw { get stack() { throw 1; }, get message() { throw 2; } };",
        "setTimeout(() => { throw new Error('in a timer'); });\nawait sleep(5);",
        "await new Promise(() => {});",
        "throw new ToolError('no message');",
        "await access.askAI('hello');",
        "access.readModels.get('a', 'b');",
        "return await eval('import(\"toolwright:host\")');",
    ];
    assert_snapshot!(errors_of(&Fixture::new(), &bodies).await);
}

#[tokio::test]
async fn a_tool_error_keeps_its_code_and_is_never_retried() {
    let fixture = Fixture::new();
    for (written, code) in [("SOLD_OUT", ErrorCode::Custom("SOLD_OUT".into())), ("BUSY", ErrorCode::Busy)] {
        let error = fixture.fails(&format!("throw new ToolError('{written}', 'None left.');")).await;
        assert_eq!((error.code, &*error.message), (code, "None left."));
        assert_eq!((error.report.deliberate, error.retryable, error.report.stack[0].line), (true, false, 6));
    }
    assert!(!fixture.fails("throw Object.assign(new Error('x'), { code: 'SOLD_OUT' });").await.report.deliberate);
}

#[tokio::test]
async fn access_is_frozen_and_holds_what_is_always_there() {
    let body = "const { signal, vars, idempotencyKey } = access;
        return [signal instanceof AbortSignal, signal.aborted, vars, idempotencyKey, Object.keys(access),
                [access, vars, vars.RATES].every(Object.isFrozen)];";
    let vars = json!({ "REGION": "eu", "RATES": { "gold": 0.15 } });
    let expected = json!([true, false, vars, "key-1", ["signal", "vars", "idempotencyKey"], true]);
    assert_eq!(Fixture::new().returns(body).await, expected);
}

#[tokio::test]
async fn a_live_call_finds_a_warm_context_and_a_rehearsal_neither_finds_nor_leaves_one() {
    let fixture = Fixture::new();
    let counter = fixture.program(&tool("let calls = 0;", "return ++calls;")).await;
    let mut counts = Vec::new();
    for fixture in [&fixture, &fixture, &fixture.rehearsing(), &fixture.rehearsing(), &fixture] {
        counts.push(fixture.output(&counter, json!({})).await);
    }
    assert_eq!(counts, [1, 2, 1, 1, 3]);
}

#[tokio::test]
async fn a_stored_program_runs_in_a_sandbox_that_never_linked_it() {
    let stored = serde_json::to_string(&Fixture::new().program(&tool("", "return input;")).await).unwrap();
    assert_eq!(Fixture::new().output(&serde_json::from_str(&stored).unwrap(), json!(7)).await, 7);
}

#[tokio::test]
async fn a_timer_left_by_one_call_never_fires_in_the_next() {
    let fixture = Fixture::new();
    let body = "if (input) setTimeout(() => { throw new Error('stale'); }, 1); else await sleep(5); return 'fine';";
    let program = fixture.program(&tool("", body)).await;
    for input in [true, false] {
        assert_eq!(fixture.output(&program, json!(input)).await, "fine");
    }
}

#[tokio::test]
async fn a_module_that_reads_the_clock_or_the_seed_as_it_loads_sees_those_of_each_call() {
    let fixture = Fixture::new();
    let program = fixture.program(&tool("const loaded = [Date.now(), Math.random()];", "return loaded;")).await;
    let first = fixture.output(&program, json!({})).await;
    assert_eq!(first[0], NOW);
    assert_ne!(Fixture { seed: "two", ..fixture.clone() }.output(&program, json!({})).await, first);
    assert_eq!(fixture.output(&program, json!({})).await, first);
}

#[tokio::test]
async fn a_number_beyond_2_to_the_53_is_not_passed_off_as_an_integer() {
    let fixture = Fixture::new();
    let output = fixture.returns("return [2 ** 53, 2 ** 60, -(2 ** 53) - 2];").await;
    assert_eq!(output, json!([1_u64 << 53, 2_f64.powi(60), -(2_f64.powi(53)) - 2.0]));
    let source = tool_with("inputSchema: z.any(), execute() {}, examples: [{ input: 2 ** 60 }]");
    assert_eq!(fixture.contract(&source).await.examples[0].input, output[1]);
}

#[tokio::test]
async fn a_dom_exception_has_its_stack() {
    let fixture = Fixture::new();
    for body in ["atob('*');", "btoa('中');", "structuredClone(() => 1);", "throw new DOMException('no');"] {
        assert_eq!(fixture.fails(body).await.report.stack[0].line, 6, "{body}");
    }
}

#[tokio::test]
async fn what_is_not_a_function_is_named() {
    let fixture = Fixture::new();
    for (body, callee) in [
        ("z.string().min(1).emial();", "`z.string().min(1).emial`"),
        ("const é = '折扣', f: any = é; f(é, 1 + input.n);", "`f`"),
        ("[1].map((n) => input.go(n));", "`input.go`"),
        ("input.go((n) => n.trim());", "`input.go`"),
        ("input['a b']({ a: 1, b: [] });", "`input[\"a b\"]`"),
        ("input.go(String(input));", "`String` or `input.go`"),
    ] {
        assert_eq!(fixture.fails(body).await.message, format!("TypeError: {callee} is not a function"));
    }
    assert_eq!(fixture.fails("[1].map(3);").await.message, "TypeError: not a function");
}

#[tokio::test]
async fn a_failed_union_lists_its_options_closest_first() {
    let bodies = [
        "z.object({ a: z.union([z.string(), z.object({ n: z.number() })]) }).parse({ a: { n: '1' } });",
        "z.union([z.object({ by: z.literal('card') }), z.object({ by: z.literal('cash'), n: z.int(), m: z.int() })])\
         .parse({ by: 'cash' });",
        "z.union([z.string(), z.number()], 'Give a name or an id').parse(true);",
        "z.record(z.string().min(2), z.any()).parse({ a: 1 });",
    ];
    assert_snapshot!(errors_of(&Fixture::new(), &bodies).await);
}
