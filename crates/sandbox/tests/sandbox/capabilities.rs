//! The `access` of a package's functions, while they run and after.

use serde_json::{Value, json};
use toolwright_model::wait::Reply;
use toolwright_model::{Error, ErrorCode, Result};

use crate::fixture::Fixture;

const KEYS: &str = "[Object.keys(access).sort().join(), 'commit' in access.storage, Object.isFrozen(access)]";

fn confirm(_: &Value) -> Result<Value> {
    Ok(json!(Reply { answer: Some(json!({ "isConfirmed": true })), ..Reply::default() }))
}

#[tokio::test]
async fn a_function_has_only_the_keys_that_are_its_own() {
    let fixture = Fixture::new();
    let code = fixture.probe("", &format!("return [{KEYS}, access.vars, access.idempotencyKey];")).await;
    let keys = json!(["idempotencyKey,interaction,project,signal,state,storage,vars", true, true]);
    assert_eq!(code.play().await.seen(), json!([keys, { "REGION": "eu" }, "key-1"]));

    let mut tool = fixture.package_tool(&format!("execute: (_, access) => {KEYS}"), Value::Null).await;
    tool.invocation.has_project = false;
    assert_eq!(tool.play().await.result, Ok(json!(["idempotencyKey,signal,state,storage,vars", false, true])));
}

#[tokio::test]
async fn state_writes_copy_at_the_call_and_are_parsed_once_in_call_order() {
    let schema = "export const schema = z.object({ n: z.number() })
        .transform(async ({ n }) => (await sleep(10 - n), console.log(n), { n: n * 10 }));";
    let body = "const { update } = state, value = { n: 1 }, restored = state.value;
        const writes = [update(value), (value.n = 2, update(value))];
        value.n = 3;
        state.value.n = 4;
        const meanwhile = state.value;
        await Promise.all(writes);
        return [restored, meanwhile, state.value];";
    let mut probe = Fixture::new().probe(schema, body).await;
    probe.answers_newest_first = true;
    probe.invocation.stage.as_mut().unwrap().state = Some("{\n\"n\": 7}".into());
    let played = probe.play().await;
    assert_eq!(played.seen(), json!([{ "n": 7 }, { "n": 7 }, { "n": 20 }]));
    assert_eq!(played.logs, ["info: 1", "info: 2"]);
}

#[tokio::test]
async fn a_state_write_that_fails_leaves_the_old_value() {
    let schema = "export const schema = z.looseObject({ n: z.number() })
        .transform((it) => (it.n === 1 ? new Date() : it.n === 2 ? null.field : it));";
    let body = "const codes = [await codeOf(() => state.create({ n: 5 }))];
        for (const value of [{ n: 'one' }, { n: 5, absent: undefined }, { n: 1 }, { n: 2 }, { get n() { throw 1; } }]) {
            codes.push(await state.update(value).catch((error) => LoomError.is(error) && error.code));
        }
        const kept = state.value;
        await state.clear(); await state.clear();
        return [[...new Set(codes)], kept, state.value === undefined, await codeOf(() => state.update({ n: 5 }))];";
    let expected = json!([["STAGE_STATE_EXISTS", "STAGE_STATE_INVALID"], { "n": 0 }, true, "STAGE_STATE_NOT_FOUND"]);
    assert_eq!(Fixture::new().probe(schema, body).await.play().await.seen(), expected);
}

#[tokio::test]
async fn storage_arguments_go_out_as_they_are_if_they_are_json() {
    let body = "const { getArtifact, getArtifactById, getRecordById, getLatestRecord, commit } = storage;
        const found = [await getArtifact('f', 's'), await getArtifactById(7), await getRecordById('r'),
            await getLatestRecord('f', 's')];
        await storage.listArtifacts({ limit: 1, cursor: undefined }); await storage.listRecords({}); await commit([]);
        const wrong = [() => commit([{ payload: { data: { a: undefined } } }]), () => getRecordById(),
            () => storage.listRecords(), () => storage.listRecords({ createdAfter: new Date() })];
        return [found.every((it) => it === undefined), await Promise.all(wrong.map((it) => it().catch((e) => e.code)))];";
    let played = Fixture::new().probe("", body).await.play().await;
    assert_eq!(played.seen(), json!([true, vec!["INVALID_REQUEST"; 4]]));
    let requests = json!([
        { "operation": "getArtifact", "flowName": "f", "stageName": "s" },
        { "operation": "getArtifactById", "id": 7 },
        { "operation": "getRecordById", "id": "r" },
        { "operation": "getLatestRecord", "flowName": "f", "stageName": "s" },
        { "operation": "listArtifacts", "query": { "limit": 1 } },
        { "operation": "listRecords", "query": {} },
        { "operation": "commit", "operations": [] },
    ]);
    assert_eq!(played.requests(), requests);
}

#[tokio::test]
async fn a_result_is_an_ordinary_object_with_its_keys_in_order() {
    let body = "const it = await storage.getRecordById('r');
        return [Object.keys(it), Object.getPrototypeOf(it) === Object.prototype];";
    let probe = Fixture::new().probe("", body).await;
    let played = probe.play_against(|_| Ok(json!({ "z": 1, "__proto__": {}, "a": 2 }))).await;
    assert_eq!(played.seen(), json!([["z", "__proto__", "a"], true]));
}

#[tokio::test]
async fn storage_fails_with_loom_errors_and_the_project_with_plain_ones() {
    let body =
        "const tell = (error) => [error instanceof LoomError, error.name, error.code, error.message, error.retryable];
        return [await storage.commit([]).catch(tell), await project.read('a').catch(tell)];";
    let probe = Fixture::new().probe("", body).await;
    let played = probe.play_against(|_| Err(Error::new(ErrorCode::Busy, "later"))).await;
    assert_eq!(
        played.seen(),
        json!([[true, "LoomError", "BUSY", "later", true], [false, "Error", "BUSY", "later", null]])
    );
}

#[tokio::test]
async fn a_commands_result_holds_the_request_as_it_was_given() {
    let body = "const request = { command: 'ls', args: [], cwd: undefined, note: 'mine' };
        const result = await project.run(request, access.signal);
        const nothing = [await project.write('a', 'text'), await project.remove('a')];
        return [result.command === request, Object.keys(result), nothing.every((it) => it === undefined)];";
    let played = Fixture::new().probe("", body).await.play_against(|_| Ok(json!({ "exitCode": 0 }))).await;
    assert_eq!(played.seen(), json!([true, ["command", "exitCode"], true]));
    let requests = json!([
        { "operation": "run", "command": "ls", "args": [] },
        { "operation": "write", "path": "a", "content": "text" },
        { "operation": "remove", "path": "a" },
    ]);
    assert_eq!(played.requests(), requests);
}

#[tokio::test]
async fn questions_become_waits_and_give_their_replys_answer() {
    let body = "const question = { id: 'a', question: 'Why?', isSkippable: true, description: undefined };
        await interaction.askQuestions([{ ...question, options: [{ id: 'a', label: 'A' }] }]);
        return interaction.confirm('Sure?');";
    let played = Fixture::new().probe("", body).await.play_against(confirm).await;
    assert_eq!(played.seen(), json!({ "isConfirmed": true }));
    let question =
        json!({ "id": "a", "question": "Why?", "isSkippable": true, "options": [{ "id": "a", "label": "A" }] });
    let waits = json!([
        { "for": "questions", "questions": [question], "prompt": "", "timeoutMs": null },
        { "for": "confirmation", "prompt": "Sure?", "timeoutMs": null },
    ]);
    assert_eq!(played.requests(), waits);
}

#[tokio::test]
async fn a_bad_question_throws_at_once() {
    let body = "const good = { id: 'a', question: 'Why?', isSkippable: true }, option = { id: 'x', label: 'X' };
        const lists = [[], [good, good], [{ ...good, mask: '*' }], [{ ...good, options: [option, option] }], undefined];
        const asks = [...lists.map((list) => () => interaction.askQuestions(list)), () => interaction.confirm('')];
        return Promise.all(asks.map((ask) => codeOf(() => void ask())));";
    assert_eq!(Fixture::new().probe("", body).await.play().await.seen(), json!(vec!["STEP_INTERACTION_INVALID"; 6]));
}

#[tokio::test]
async fn while_a_question_is_open_code_may_read_but_not_write() {
    let body = "const answer = interaction.confirm('Sure?'), codes = [];
        for (const work of [() => state.update({}), state.clear, () => storage.commit([]),
            () => void interaction.confirm('Again?'), () => state.value, () => storage.listRecords({}),
            () => project.write('a', ''), () => access.signal.throwIfAborted()]) codes.push(await codeOf(work));
        await answer;
        return [codes.join(' '), await codeOf(state.clear)];";
    let mut probe = Fixture::new().probe("", body).await;
    probe.answers_newest_first = true;
    let codes = "STAGE_STATE_INACTIVE STAGE_STATE_INACTIVE EXECUTION_OWNERSHIP_LOST STEP_INTERACTION_INVALID \
        none none none none";
    assert_eq!(probe.play_against(confirm).await.seen(), json!([codes, "none"]));
}

#[tokio::test]
async fn returning_with_a_question_open_fails_and_asks_nobody() {
    let played = Fixture::new().code("", "interaction.confirm('Sure?'); return done;").await.play().await;
    assert_eq!((played.code(), played.requests()), ("STEP_INTERACTION_INVALID".into(), json!([])));
}

#[tokio::test]
async fn an_access_that_is_kept_for_a_later_call_is_dead() {
    let body = "if (!old) return (old = access, old.signal.onabort = () => console.log('aborted'), old.signal.aborted);
        const uses = [() => old.state.value, old.state.clear, () => old.storage.listRecords({}), old.project.snapshot,
            () => old.interaction.confirm('Sure?')];
        return [old.signal.aborted, access.signal.aborted, await Promise.all(uses.map(codeOf))];";
    let probe = Fixture::new().probe("let old;", body).await;
    let first = probe.play().await;
    assert_eq!((first.seen(), first.logs), (json!(false), vec!["info: aborted".into()]));
    assert_eq!(probe.play().await.seen(), json!([true, false, vec!["EXECUTION_OWNERSHIP_LOST"; 5]]));
}

#[tokio::test]
async fn writes_that_have_begun_are_finished_however_the_function_ends_and_the_rest_is_dropped() {
    let fixture = Fixture::new();
    let begin = "setTimeout(() => console.log('timer'), 9); project.run({ command: 'ls', args: [] });
        storage.commit([]).then(() => codeOf(state.clear)).then(console.log);
        project.write('a', ''); project.remove('b'); state.update({ n: 1 });";
    for (ending, is_ok) in [
        ("return done;", true),
        ("throw new Error('thrown');", false),
        ("queueMicrotask(() => { throw new Error('uncaught'); }); await new Promise(() => {});", false),
    ] {
        let played = fixture.code("", &format!("{begin}\n{ending}")).await.play().await;
        let answered: Vec<_> = played.history.iter().map(|turn| turn.answer.call).collect();
        assert_eq!((played.result.is_ok(), answered), (is_ok, vec![2, 3, 4]), "{ending}");
        assert_eq!(played.history[0].asked.dropped, [1, 0]);
        assert_eq!((&played.writes[0], &*played.logs[0]), (&Some(json!({ "n": 1 })), "info: EXECUTION_OWNERSHIP_LOST"));
    }
}

#[tokio::test]
async fn a_throw_in_a_timer_still_lets_a_write_finish() {
    let body = "setTimeout(() => { storage.commit([]); throw new Error('uncaught'); }); await sleep(9);";
    let played = Fixture::new().code("", body).await.play().await;
    assert!(played.error().starts_with("STEP_EXECUTION_FAILED: Error: uncaught\n  at index.ts:4:"));
    assert_eq!(played.history.last().unwrap().answer.call, 2);
}

#[tokio::test]
async fn a_write_that_nothing_awaits_may_be_slow_and_fails_the_function_if_it_fails() {
    let fixture = Fixture::new();
    let schema = "export const schema = z.number().refine(async (n) => (await sleep(1), n > 0));";
    let slow = fixture.code(schema, "state.update(1); return done;").await.play().await;
    assert_eq!((slow.result, slow.writes), (Ok(json!("done")), vec![None, Some(json!(1))]));
    for body in ["state.update(0);", "state.create(1);"] {
        let played = fixture.code(schema, &format!("{body} return done;")).await.play().await;
        assert!(played.code().starts_with("STAGE_STATE_"), "{body}");
    }
    let commit = fixture.code("", "storage.commit([]); return done;").await;
    let played = commit.play_against(|_| Err(Error::conflict("taken"))).await;
    assert!(played.error().starts_with("STEP_EXECUTION_FAILED: CONFLICT: taken\n  at index.ts:4:"));
}

#[tokio::test]
async fn a_write_that_begins_just_after_the_function_has_returned_is_not_lost_in_silence() {
    let body = "(async () => { await null; await null; await null; await state.update({ n: 1 }); })(); return done;";
    let played = Fixture::new().code("", body).await.play().await;
    assert!(played.error().contains("belongs to a function that has ended"), "{:?}", played.result);
}
