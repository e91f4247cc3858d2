//! Checks that a call which is run again asks for what it asked for the first time.

use serde_json::json;
use toolwright_model::effect::EffectRequest;
use toolwright_model::function::{Asked, HostCall, Turn};
use toolwright_model::{Error, ErrorCode, Timestamp};

/// One part of an [`Asked`].
#[derive(PartialEq)]
enum Move<'a> {
    Call(usize, &'a HostCall),
    Drop(u32),
}

/// Fails at the first difference between a turn and its replay, which is `None` if that did not block.
pub(super) fn check(history: &[Turn], turn: usize, replayed: Option<&Asked>, clock: Timestamp) -> Result<(), Error> {
    let recorded = &history[turn].asked;
    if replayed == Some(recorded) {
        return Ok(());
    }
    let first_id = history[..turn].iter().map(|earlier| earlier.asked.calls.len()).sum();
    let then = moves(recorded, first_id);
    let Some(replayed) = replayed else { return Err(diverged(&describe(then.first(), clock), "finished")) };
    let now = moves(replayed, first_id);
    let shared = then.iter().zip(&now).take_while(|(then, now)| then == now).count();
    Err(diverged(&describe(then.get(shared), clock), &describe(now.get(shared), clock)))
}

fn moves(asked: &Asked, first_id: usize) -> Vec<Move<'_>> {
    let calls = (first_id..).zip(&asked.calls).map(|(id, call)| Move::Call(id, call));
    calls.chain(asked.dropped.iter().copied().map(Move::Drop)).collect()
}

fn describe(what: Option<&Move>, clock: Timestamp) -> String {
    match what {
        Some(Move::Call(id, HostCall { request: EffectRequest::Timer, deadline: Some(due) })) => {
            let request = json!({ "delayMs": due.since(clock).as_millis() });
            format!("made host call {id}, {}", json!({ "kind": "timer", "request": request }))
        }
        Some(Move::Call(id, call)) => format!("made host call {id}, {}", json!(call)),
        Some(Move::Drop(id)) => format!("cancelled host call {id}"),
        None => "waited".into(),
    }
}

/// Keeps the start of a long description, and what is around byte `difference`.
fn abridge(text: &str, difference: usize) -> String {
    const CONTEXT: usize = 80;
    let [head, from, to] =
        [CONTEXT, difference.saturating_sub(CONTEXT), difference + 2 * CONTEXT].map(|at| text.floor_char_boundary(at));
    let kept = if from > head { format!("{}…{}", &text[..head], &text[from..to]) } else { text[..to].into() };
    if to < text.len() { kept + "…" } else { kept }
}

fn diverged(then: &str, now: &str) -> Error {
    let difference = then.bytes().zip(now.bytes()).take_while(|(then, now)| then == now).count();
    let [then, now] = [then, now].map(|text| abridge(text, difference));
    let message = format!("the script was run again to resume it, and where at first it {then}, this time it {now}");
    Error::new(ErrorCode::ReplayDiverged, message)
        .with_hint("do not let module-level variables, which may or may not survive a call, decide what a call does")
}
