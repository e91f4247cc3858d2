//! Code steps: how they fail, how they are resumed, and what they may do when.

use serde_json::{Value, json};

use crate::harness::{Package, Workspace, assert_failed, notes, until};

/// Leaves a mark, says which process it is, and stays until it is killed.
const STALL: &str = "project.run({ command: 'sh', args: ['-c', 'echo $$ >> started; exec sleep 60'] })";

/// Notes what it saw before a question, commits it, and notes after the question what it believes that it saw.
const REMEMBERING: &str = "
    const sleep = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));
    const began = Date.now();
    const winner = await Promise.race([sleep(3_600_000, 'hour'), sleep(5, 'moment')]);
    const order = [];
    await Promise.all([sleep(1), storage.listRecords({}), commit('first')].map((call, n) => call.then(() => order.push(n))));
    const seen = [winner, order, Date.now() - began >= 6, Date.now(), Math.random(), crypto.randomUUID()];
    await note('once');
    await commit('seen', seen);
    await interaction.confirm('One?');
    await commit('between');
    await interaction.confirm('Two?');
    await note(seen)";

fn run_code(body: &str, status: i32) -> (Workspace, Value) {
    let workspace = Package::new("p").code("work", body).workspace();
    let run = workspace.json("run . --input go --project project", status)["run"].take();
    (workspace, run)
}

fn started_commands(workspace: &Workspace) -> Vec<String> {
    until("the command", || {
        let text =
            std::fs::read_to_string(workspace.path("project/started")).ok().filter(|text| text.ends_with('\n'))?;
        Some(text.lines().map(String::from).collect())
    })
}

#[test]
fn each_failure_has_its_code_and_its_cause_and_leaves_the_old_state() {
    let failures = [
        ("throw new Error('no stock')", "STEP_EXECUTION_FAILED", "no stock"),
        ("throw new LoomError('OUR_OWN', 'no stock')", "STEP_EXECUTION_FAILED", "no stock"),
        ("throw new LoomError('AGENT_OUTPUT_INVALID', 'kept')", "AGENT_OUTPUT_INVALID", "kept"),
        ("return 'done'", "STEP_RESULT_INVALID", "done"),
        ("return { outcome: 'done', extra: 1 }", "STEP_RESULT_INVALID", "extra"),
        ("return { outcome: 'Done' }", "STEP_OUTCOME_NOT_HANDLED", "Done"),
        ("await state.update({ notes: 1 })", "STAGE_STATE_INVALID", "notes"),
        ("await note(new Date())", "STAGE_STATE_INVALID", "Date"),
        ("state.update({ notes: 1 })", "STAGE_STATE_INVALID", "notes"),
        ("(async () => { await note(NaN) })(); await storage.listRecords({})", "STAGE_STATE_INVALID", "NaN"),
        ("commit(' '); await storage.listRecords({})", "STEP_EXECUTION_FAILED", "operations.0.id"),
        ("await state.create({ notes: [] })", "STAGE_STATE_EXISTS", "state.update"),
        ("interaction.confirm('Sure?'); await note(1)", "STAGE_STATE_INACTIVE", "question"),
        ("interaction.confirm('Sure?'); await commit('r')", "EXECUTION_OWNERSHIP_LOST", "question"),
        ("interaction.confirm('Sure?'); interaction.confirm('Really?')", "STEP_INTERACTION_INVALID", "another"),
        ("interaction.confirm('Sure?')", "STEP_INTERACTION_INVALID", "returned"),
        ("await interaction.askQuestions([])", "STEP_INTERACTION_INVALID", "cannot be asked"),
        ("await commit(' ')", "STEP_EXECUTION_FAILED", "operations.0.id"),
        ("await storage.commit([{ type: 'remove_record', id: 'gone' }])", "STEP_EXECUTION_FAILED", "gone"),
        ("for (;;);", "LIMIT_EXCEEDED", "call_cpu_ms"),
    ];
    let workspace = Workspace::new();
    workspace.write("toolwright.toml", "[limits]\ncall_cpu_ms = 1000");
    for (number, (body, ..)) in failures.iter().enumerate() {
        Package::new(&format!("p{number}")).code("first", "await note('old')").code("work", body).write(&workspace);
    }
    let (_server, api) = workspace.serve();
    for (number, (body, code, cause)) in failures.into_iter().enumerate() {
        let run = api.flow(&format!("p{number}"), "go");
        assert_failed(&run, code, cause);
        let left = json!([run["lastError"]["state"], run["cursor"]["stepName"], run["pendingActions"]]);
        assert_eq!(left, json!([{"notes": ["old"]}, "work", []]), "{body}");
    }
    assert_eq!(api.records(), json!([]));
}

#[test]
fn code_may_catch_a_refusal_and_carry_on() {
    let body = "await commit('r');
        const repeated = commit('r');
        await storage.listRecords({});
        const conflict = await codeOf(() => repeated);
        await state.clear();
        const missing = await codeOf(() => state.update({ notes: [] }));
        await state.create({ notes: [conflict, missing, input, state.value === undefined] })";
    assert_eq!(notes(&run_code(body, 0).1), json!(["CONFLICT", "STAGE_STATE_NOT_FOUND", null, true]));
}

#[test]
fn a_function_is_resumed_across_crashes_with_all_that_it_saw_and_commits_nothing_twice() {
    let workspace = Package::new("p").code("work", REMEMBERING).workspace();
    let (mut server, mut api) = workspace.serve();
    let mut run = api.flow("p", "go");
    for _ in 0..2 {
        server.crash();
        (server, api) = workspace.serve();
        run = api.confirm(&run);
    }
    let seen = api.ok("get_record", json!({"recordId": "seen"}))["record"]["data"].take();
    assert_eq!((&seen[0], &seen[2]), (&json!("moment"), &json!(true)));
    assert_eq!(notes(&run), json!(["once", seen]));
    assert_eq!(api.records(), json!(["between", "seen", "first"]));
}

#[test]
fn a_function_is_resumed_by_the_next_command_on_the_revision_that_it_began_on() {
    let (workspace, run) = run_code(REMEMBERING, 3);
    Package::new("p").code("work", "throw 1").write(&workspace);
    workspace.json("push --promote", 0);
    let answer = format!("runs answer {} --approve", run["runId"].as_str().unwrap());
    assert_eq!(workspace.json(&answer, 3)["run"]["pendingAction"]["request"]["context"], "Two?");
    let noted = notes(&workspace.json(&answer, 0)["run"]);
    assert_eq!(noted, json!(["once", workspace.json("storage record seen", 0)["record"]["data"]]));
}

#[test]
fn a_command_in_flight_at_a_crash_is_unknown_and_is_not_run_again() {
    let workspace = Package::new("p").code("work", &format!("await {STALL}")).workspace();
    let (mut server, api) = workspace.serve_project();
    let run = api.launch("p", "go");
    started_commands(&workspace);
    server.crash();

    let (_server, api) = workspace.serve_project();
    assert_failed(&api.ended(&run), "EFFECT_UNKNOWN", "may or may not");
    assert_eq!(started_commands(&workspace).len(), 1);
    let user = api.with_token(json!({"role": "user"}));
    assert_eq!(user.refusal("retry_run", json!({"runId": run["runId"]})), "403 FORBIDDEN");
}

#[test]
fn a_replay_that_asks_for_something_else_names_the_difference() {
    let counting = "globalThis.visits = (globalThis.visits ?? 0) + 1";
    let asking = format!("{counting}; await interaction.confirm(`Visit ${{globalThis.visits}}?`)");
    let workspace = Package::new("p").code("warm", counting).code("work", &asking).workspace();
    let run = workspace.json("run . --input go", 3)["run"].take();
    let run = workspace.json(&format!("runs answer {} --approve", run["runId"].as_str().unwrap()), 1)["run"].take();
    assert_failed(&run, "REPLAY_DIVERGED", "Visit 2?");
    assert_failed(&run, "REPLAY_DIVERGED", "Visit 1?");
}

#[test]
fn a_cancellation_kills_the_command_and_nothing_is_written_after_it() {
    let body = format!("await commit('early'); await codeOf(() => {STALL}); await commit('late')");
    let workspace = Package::new("p").code("work", &body).workspace();
    let (mut server, api) = workspace.serve_project();
    let run = api.launch("p", "go");
    let status = format!("/proc/{}/status", started_commands(&workspace)[0]);
    assert_failed(&api.ok("cancel_run", json!({"runId": run["runId"]}))["run"], "RUN_STOPPED", "");
    let is_alive = || std::fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie"));
    until("the command's end", || (!is_alive()).then_some(()));
    server.terminate();
    assert_eq!(workspace.serve().1.records(), json!(["early"]));
}

#[test]
fn access_ends_with_its_function_but_a_write_that_has_begun_is_seen_through() {
    let leaking = "commit('begun'); note('begun');
        setTimeout(() => commit('timer'), 1);
        access.signal.addEventListener('abort', () => commit('aborted').catch(() => {}))";
    assert_eq!(notes(&run_code(leaking, 0).1), json!(["begun"]));
    let using = "const [write, commitLate] = globalThis.kept;
        await note([await codeOf(() => write({ notes: ['late'] })), await codeOf(() => commitLate('late'))])";
    let package = Package::new("p").code("keep", "globalThis.kept = [state.update, commit]").code("use", using);
    let workspace = package.code("leak", leaking).workspace();
    let (_server, api) = workspace.serve();
    assert_eq!(notes(&api.flow("p", "go")), json!([["EXECUTION_OWNERSHIP_LOST", "EXECUTION_OWNERSHIP_LOST"], "begun"]));
    assert_eq!(api.records(), json!(["begun"]));
}

#[test]
fn reads_work_while_a_question_is_open() {
    let body = "const answer = interaction.askQuestions([{ id: 'size', question: 'Which?', isSkippable: false }]);
        await project.write('a.txt', 'text');
        const seen = [state.value, await storage.listRecords({}), await project.read('a.txt'), access.signal.aborted];
        await note([await answer, seen].flat())";
    let (workspace, run) = run_code(body, 3);
    let run = workspace.json(&format!("runs answer {} large", run["runId"].as_str().unwrap()), 0)["run"].take();
    let answer = json!({"questionId": "size", "isSkipped": false, "answer": "large"});
    assert_eq!(notes(&run), json!([[answer, {"notes": []}, {"data": []}, "text", false]]));
}

#[test]
fn a_retry_begins_the_step_again_on_its_first_state_and_keeps_its_commits() {
    let body =
        "await note('tried'); if (!await storage.getRecordById('r')) { await commit('r'); throw new Error('flaky'); }";
    let workspace = Package::new("p").code("first", "await note('first')").code("work", body).workspace();
    let (_server, api) = workspace.serve();
    let failed = api.flow("p", "go");
    assert_failed(&failed, "STEP_EXECUTION_FAILED", "flaky");
    assert_eq!(failed["lastError"]["stack"][0]["file"], "codes/work.ts");
    assert_eq!(notes(&api.ok("retry_run", json!({"runId": failed["runId"]}))["run"]), json!(["first", "tried"]));
}

#[test]
fn a_state_that_grows_gives_a_journal_that_grows_linearly() {
    let stored_after = |steps: usize| {
        let body = format!(
            "await note(crypto.randomUUID()); if (state.value.notes.length < {steps}) return {{ outcome: 'again' }}"
        );
        let (workspace, run) = run_code(&body, 0);
        assert_eq!(notes(&run).as_array().unwrap().len(), steps);
        let tables = "SELECT body FROM events UNION ALL SELECT body FROM blobs UNION ALL SELECT body FROM snapshots";
        let database = workspace.store();
        database
            .query_row(&format!("SELECT sum(length(body)) FROM ({tables})"), [], |row| row.get::<_, i64>(0))
            .unwrap()
    };
    let (short, long) = (stored_after(250), stored_after(1_000));
    assert!(long < short * 5, "{short} bytes, then {long}");
}

#[test]
fn appends_that_share_a_flush_are_seen_by_the_run_in_order_and_still_conflict() {
    let body = "for (const id of ['c', 'b', 'a']) await commit(id);
                await note(await codeOf(() => commit('b')));
                await Promise.all([commit('e'), commit('d')]);
                await note((await storage.listRecords({ order: 'created_asc' })).data.map((record) => record.id));
                await commit('f');
                await storage.commit([{ type: 'remove_record', id: 'f' }]);
                await commit('0');
                throw new Error(JSON.stringify(state.value.notes))";
    let (_server, api) = Package::new("p").code("a", body).workspace().into_server();
    assert_failed(&api.flow("p", "x"), "STEP_EXECUTION_FAILED", r#"["CONFLICT",["c","b","a","e","d"]]"#);
    assert_eq!(api.records(), json!(["0", "d", "e", "a", "b", "c"]));
}
