//! `defineBehavior`: its contract, its handlers and its fold.

use std::sync::Arc;

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use toolwright_model::Result;
use toolwright_model::behavior::Folded;
use toolwright_model::bundle::Program;
use toolwright_model::call::Handler;
use toolwright_model::function::Answer;

use crate::fixture::{Fixture, diagnostics_of, show};
use crate::stage::{Played, Staged};

const IMPORTS: &str = "import { defineBehavior, ToolError } from 'toolwright'; import * as z from 'zod';";

/// The command `spend` runs `body`, which is on line 2. `changes` replaces fields of the behaviour.
fn points(body: &str, changes: &str) -> String {
    format!(
        "{IMPORTS}
async function handle(input, state, access) {{ {body} }}
const Points = z.object({{ points: z.int() }});
const command = {{ description: 'Moves points.', inputSchema: Points.extend({{ who: z.any() }}), key: (it) => it.who }};
export default defineBehavior({{ ...{{
  stateSchema: z.object({{ balance: z.int().min(0) }}),
  initial: {{ balance: 0 }},
  events: {{ earned: z.object({{ points: z.int().transform((n) => n * 10) }}), spent: Points }},
  apply: (state, {{ type, data }}) => ({{ balance: state.balance + (type === 'earned' ? data.points : -data.points) }}),
  readModel: {{ id: 'accounts', description: 'Points held.', schema: z.object({{ who: z.string(), balance: z.int() }}),
    project: (state, who) => ({{ who, ...state }}) }},
  grants: {{ tools: ['notify'], publish: ['points.low'] }},
  signals: {{ expire: (payload, state, access) => [{{ type: 'spent', data: {{ points: payload.points }} }}] }},
  subscriptions: {{ 'order.paid': {{ key: (order) => order.buyer, handle: (order) => [{{ type: 'earned', data: order }}] }} }},
  commands: [
    {{ ...command, id: 'earn', handle: ({{ points }}) => [{{ type: 'earned', data: {{ points }} }}] }},
    {{ ...command, id: 'spend', handle, outputSchema: z.object({{ left: z.int() }}), respond: (it) => ({{ left: it.balance }}) }},
  ],
}}, {changes} }});"
    )
}

async fn command(name: &str, body: &str, changes: &str) -> Staged {
    let handler = Handler::Tool(Some(name.parse().unwrap()));
    Fixture::new().script(&points(body, changes), handler, json!({ "who": "ann", "points": 2 })).await
}

/// Against an instance whose balance is 5.
async fn play(script: &Staged) -> Played {
    let held = json!({ "status": "held", "state": { "balance": 5 }, "version": 1 });
    script.play_against(|call| Ok(if call["request"]["operation"] == "open" { held.clone() } else { json!(2) })).await
}

fn commit_of(played: &Played) -> Option<Value> {
    let requests = played.requests();
    requests.as_array()?.iter().map(|call| call["request"].clone()).find(|request| request["operation"] == "commit")
}

async fn fold(fixture: &Fixture, program: &Arc<Program>, batch: Value) -> Result<Vec<Folded>> {
    fixture.sandbox.fold(&fixture.scope, program, &serde_json::from_value::<Vec<_>>(batch).unwrap()).await
}

#[tokio::test]
async fn a_behaviour_is_summarized_and_a_command_without_respond_gives_the_read_model() {
    let summary = Fixture::new().linked(&points("", "")).await.summary;
    let behavior = summary.behavior().unwrap();
    let names: Vec<_> = summary.tool_names().collect();
    assert_eq!(
        json!([names, behavior.events, behavior.signals, behavior.subscriptions, behavior.grants]),
        json!([["earn", "spend"], ["earned", "spent"], ["expire"], ["order.paid"], { "tools": ["notify"], "publish": ["points.low"] }])
    );
    let read_model = behavior.read_model.as_ref().unwrap();
    assert_eq!((read_model.id.as_str(), &read_model.schema["required"]), ("accounts", &json!(["who", "balance"])));
    assert_eq!(behavior.commands[0].output_schema.as_ref(), Some(&read_model.schema));
    assert_eq!(behavior.commands[1].output_schema.as_ref().unwrap()["required"], json!(["left"]));
}

#[tokio::test]
async fn every_bad_field_of_a_behaviour_is_reported_at_its_own_line() {
    let with = |fields| format!("{IMPORTS}\nexport default defineBehavior({{\n{fields}\n}});");
    let sound = "stateSchema: z.any(), initial: 0, events: {}, apply() {}";
    let sources = [
        with("stateSchema: z.object({ n: z.int() }),
initial: { n: 'none' },
events: { earned: { points: z.int() } },
apply: {},
signal: {},
signals: { tick: 1 },
subscriptions: { 'a.b': { handle() {} },
  'a.*': () => [] },
readModel: { id: '', description: ' ',
  schema: 1, project() {} },
commands: [
  { id: 'a', description: 'A.', inputSchema: z.object({}), key() {}, handle() {} },
  { id: 'a', description: 'A.', inputSchema: z.object({}), key: 'who',
    grants: { ai: true },
    execute() {} },
  { inputSchema: z.string(), key() {}, handle() {}, respond: 1 },
  7,
],".to_owned()),
        with("commands: {}".into()),
        with(sound.into()),
        with(format!(
            "{sound},\ncommands: [{{ id: 'a', description: 'A.', inputSchema: z.object({{}}), key() {{}}, handle() {{}} }},
{{ id: 'b', description: 'B.', inputSchema: z.object({{ n: z.int() }}), key() {{}}, handle() {{}},
  examples: [{{ input: {{ n: 'one' }} }}] }}]"
        )),
    ];
    assert_snapshot!(diagnostics_of(&Fixture::new(), &sources).await);
}

#[tokio::test]
async fn a_command_opens_its_instance_and_commits_everything_at_once() {
    let body = "access.sendTo('notify', { to: access.key }); access.publish('points.low');
        await access.scheduleSelf('expire', 0.5, { points: 1 }); await access.cancelSelf('expire');
        state.balance = 100;
        return [{ type: 'spent', data: input }];";
    let played = play(&command("spend", body, "").await).await;
    let commit = json!({
        "operation": "commit",
        "events": [{ "type": "spent", "data": { "points": 2, "who": "ann" } }],
        "state": { "balance": 3 },
        "readModel": { "who": "ann", "balance": 3 },
        "outgoing": [
            { "kind": "send", "name": "notify", "input": { "to": "ann" } },
            { "kind": "publish", "type": "points.low", "payload": null },
            { "kind": "schedule", "name": "expire", "delayMs": 1, "payload": { "points": 1 } },
            { "kind": "cancel", "name": "expire" },
        ],
    });
    let requests = [json!({ "operation": "open", "key": "ann" }), commit];
    assert_eq!(played.requests(), json!(requests.map(|request| json!({ "kind": "instance", "request": request }))));
    assert_eq!(played.output(), json!({ "left": 3 }));
}

#[tokio::test]
async fn a_new_instance_starts_from_initial_and_an_event_is_stored_before_its_transform() {
    let script = command("earn", "", "").await;
    let played = script.play_against(|_| Ok(json!({ "status": "held", "version": 0 }))).await;
    assert_eq!(played.output(), json!({ "who": "ann", "balance": 20 }));
    assert_eq!(commit_of(&played).unwrap()["events"], json!([{ "type": "earned", "data": { "points": 2 } }]));
}

#[tokio::test]
async fn signals_and_subscriptions_commit_as_commands_do() {
    let (fixture, source) = (Fixture::new(), points("", ""));
    let signal = |name: &str| Handler::Signal { key: "bo".into(), name: name.into(), token: "t".into() };
    let expiry = fixture.script(&source, signal("expire"), json!({ "points": 4 })).await;
    let order = fixture.script(&source, Handler::Event("order.paid".into()), json!({ "buyer": 7, "points": 1 })).await;
    for (script, read_model) in
        [(&expiry, json!({ "who": "bo", "balance": 1 })), (&order, json!({ "who": "7", "balance": 15 }))]
    {
        let played = play(script).await;
        assert_eq!((played.output(), &commit_of(&played).unwrap()["readModel"]), (Value::Null, &read_model));
    }
    let cancelled = expiry.play_against(|_| Ok(json!({ "status": "cancelled" }))).await;
    assert_eq!((cancelled.output(), commit_of(&cancelled)), (Value::Null, None));

    for handler in [signal("toString"), Handler::Event("order.lost".into()), Handler::Tool(None)] {
        assert_eq!(fixture.script(&source, handler, json!({})).await.play().await.code(), "NOT_FOUND");
    }
}

#[tokio::test]
async fn a_handler_that_fails_commits_nothing_and_shows_the_instance() {
    let spend = "return [{ type: 'spent', data: { points: 1 } }];";
    let mut shown = Vec::new();
    for (body, changes) in [
        ("access.sendTo('notify'); throw new ToolError('NOT_ENOUGH', 'Too few.');", ""),
        ("return { type: 'spent' };", ""),
        ("return [{ type: 'spent', points: 1 }];", ""),
        ("return [{ type: 'spend', data: {} }];", ""),
        ("return [{ type: 'spent', data: {} }];", ""),
        ("return [{ type: 'spent', data: { points: 6 } }];", ""),
        ("access.sendTo('other');", ""),
        ("access.scheduleSelf('expir', 1);", ""),
        ("access.scheduleSelf('expire', -1);", ""),
        (spend, "apply(state) { state.balance--; }"),
        (spend, "apply: async (state) => state"),
        (spend, "apply: () => ({ balance: Date.now() })"),
        (spend, "apply: () => ({ balance: Math.random() })"),
        (spend, "apply: (state) => (setTimeout(() => {}), state)"),
    ] {
        let played = play(&command("spend", body, changes).await).await;
        let report = &played.failure().report;
        assert_eq!(
            json!([commit_of(&played), report.state, report.read_model]),
            json!([null, { "balance": 5 }, { "who": "ann", "balance": 5 }])
        );
        let error = played.error();
        shown.push(format!("{body} {changes}\n=> {}\n", error.split("\n  at").next().unwrap()));
    }
    assert_snapshot!(shown.join("\n"));
}

#[tokio::test]
async fn a_key_that_cannot_name_an_instance_opens_none() {
    let (fixture, source) = (Fixture::new(), points("", ""));
    for who in [json!(""), json!(null), json!("a\nb"), json!("é".repeat(1025))] {
        let input = json!({ "who": who, "points": 1 });
        let played = fixture.script(&source, Handler::Tool("earn".parse().ok()), input).await.play().await;
        assert!(played.error().contains("`key` returned") && played.history.is_empty(), "{}", played.error());
    }
}

#[tokio::test]
async fn commands_share_a_warm_context() {
    let body = "return [{ type: 'spent', data: { points: (globalThis.calls = (globalThis.calls ?? 0) + 1) } }];";
    let script = command("spend", body, "").await;
    let sandbox = &script.fixture.sandbox;
    for left in [4, 3] {
        let mut execution = sandbox.execution(script.invocation.clone(), Vec::new());
        for (call, result) in (0..).zip([json!({ "status": "held", "state": { "balance": 5 } }), json!(1)]) {
            execution.next().await;
            execution.answer(Answer { call, result: Ok(result), at: script.invocation.now });
        }
        assert_eq!(execution.next().await.result, Some(Ok(json!({ "left": left }))));
    }
}

#[tokio::test]
async fn a_fold_names_the_key_and_the_event_that_it_cannot_apply() {
    let fixture = Fixture::new();
    let program = fixture.program(&points("", "")).await;
    let mut shown = Vec::new();
    for event in [json!({ "type": "lost", "data": null }), json!({ "type": "earned", "data": { "points": "1" } })] {
        let batch = json!([{ "key": "ann", "events": [] }, { "key": "bo", "events": [event] }]);
        shown.push(show(&fold(&fixture, &program, batch).await.unwrap_err()));
    }
    assert_snapshot!(shown.join("\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_fold_is_the_same_wherever_its_events_are_split(earned in prop::collection::vec(0..100_u32, 0..20), at: prop::sample::Index) {
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let fixture = Fixture::new();
            let program = fixture.program(&points("", "")).await;
            let events: Vec<_> = earned.iter().map(|points| json!({ "type": "earned", "data": { "points": points } })).collect();
            let (early, late) = events.split_at(at.index(events.len() + 1));
            let batch = json!([{ "key": "ann", "events": events }, { "key": "ann", "events": early }]);
            let folded = fold(&fixture, &program, batch).await.unwrap();
            let rest = json!([{ "key": "ann", "state": folded[1].state, "events": late }]);
            assert_eq!(fold(&fixture, &program, rest).await.unwrap(), folded[..1]);
            assert_eq!(folded[0].read_model, json!({ "who": "ann", "balance": 10 * earned.iter().sum::<u32>() }));
        });
    }
}
