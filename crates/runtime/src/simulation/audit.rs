//! The guarantees, each held against what is on the disk at that moment.

use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_model::RunId;
use toolwright_model::effect::EffectId;
use toolwright_model::journal::{Event, Record};

use super::clients::{Client, Errand};
use super::world::World;

fn column(world: &World, sql: &'static str, parameters: Vec<Value>) -> Vec<Value> {
    world.disk.query(sql, parameters).unwrap().into_iter().map(|mut row| row["it"].take()).collect()
}

/// No request leaves before its intent is stored, or after its result is.
pub(super) fn a_request(world: &World, run: &RunId, sent: EffectId) {
    let (mut is_intended, mut is_settled) = (false, false);
    for body in column(world, "SELECT body AS it FROM events WHERE run = $1", vec![json!(run)]) {
        match serde_json::from_str::<Record>(body.as_str().unwrap()).unwrap().event {
            Event::EffectDispatched { effect, .. } => is_intended |= effect == sent,
            Event::EffectSettled { effect, .. } => is_settled |= effect == sent,
            _ => {}
        }
    }
    world.expect(is_intended, || format!("{sent} of {run} left before it was stored"));
    world.expect(!is_settled, || format!("{sent} of {run} was repeated after its result was stored"));
}

/// No reply precedes its flush.
pub(super) fn a_reply(world: &World, reply: &Value) {
    let stored = match reply.get("run") {
        Some(run) => column(
            world,
            "SELECT id AS it FROM runs WHERE id = $1 AND updated_at >= $2 AND (status = $3 OR $3 IN ('running', 'waiting'))",
            ["runId", "updatedAt", "status"].map(|field| run[field].clone()).into(),
        ),
        None => column(
            world,
            "SELECT key AS it FROM instances WHERE entry = 'counter' AND version >= $1",
            vec![reply["stateVersion"].clone()],
        ),
    };
    world.expect(!stored.is_empty(), || format!("this was not stored when it was said: {reply}"));
}

/// The Records and the counter's events that bear a client's name, and the lengths of its own runs' journals.
pub(super) fn written_by(world: &World, client: &Client) -> Value {
    let marked = |sql| column(world, sql, vec![json!(client.name)]);
    json!({
        "records": marked("SELECT stage_name AS it FROM storage WHERE flow_name = $1 ORDER BY created_at"),
        "counted": marked("SELECT version AS it FROM instance_events WHERE entry = 'counter' AND instr(body, $1)").len(),
        "journals": marked(
            "SELECT journal_length AS it FROM idempotency_keys JOIN runs ON runs.id = idempotency_keys.run
             JOIN events ON events.run = runs.id AND position = 0 WHERE instr(body, $1)"
        ),
    })
}

pub(super) fn unfinished(world: &World) -> Vec<Value> {
    let sql = "SELECT 'the run ' || id AS it FROM runs WHERE status IN ('running', 'waiting')
               UNION ALL SELECT 'a letter to ' || recipient FROM inbox UNION ALL SELECT 'the message ' || id FROM outbox
               UNION ALL SELECT 'the wait ' || id FROM waits UNION ALL SELECT 'the held key ' || key FROM held_keys";
    column(world, sql, Vec::new())
}

/// Nothing acknowledged is lost, nothing is done twice, and nothing is written after an ending, a cancellation included.
pub(super) fn at_the_end(world: &World, clients: &[Arc<Client>]) {
    for client in clients {
        let (name, knows, written) = (&client.name, client.knows.lock(), written_by(world, client));
        let Some((reply, written_then)) = &knows.ending else { continue };
        a_reply(world, reply);
        world.expect(written == *written_then, || format!("{name} ended with {written_then}, and now has {written}"));

        let (records, counted) = match client.errand {
            Errand::Order => (vec!["opened", "closed"], 1),
            Errand::Race => (vec![], 0),
            Errand::Ledger => (vec!["opened", "closed"], 0),
            Errand::Count => (vec![], 1),
        };
        let found: Vec<&str> = written["records"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        let is_right = match reply["run"]["lastError"]["code"].as_str() {
            None => found == records && written["counted"] == counted,
            Some("RUN_STOPPED") => {
                knows.has_cancelled && records.starts_with(&found) && written["counted"].as_u64() <= Some(counted)
            }
            Some(_) => false,
        };
        world.expect(is_right, || format!("{name} was told {reply}, and has {written}"));
    }
    let started = column(world, "SELECT id AS it FROM runs WHERE root IS NULL", Vec::new()).len();
    let asked = clients.iter().filter(|client| client.errand != Errand::Count).count();
    world.expect(started == asked, || format!("{asked} runs were asked for, and {started} started"));

    let events = |entry: &str| {
        let sql = "SELECT body ->> 'data' AS it FROM instance_events WHERE entry = $1 ORDER BY 1";
        column(world, sql, vec![entry.into()])
    };
    let (sent, delivered) = (events("counter"), events("mirror"));
    world.expect(sent == delivered, || format!("the messages {sent:?} were sent, and {delivered:?} delivered"));
}
