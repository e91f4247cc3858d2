//! The way in for the fuzzer: all that the host does with what a worker says of a script's call.

use toolwright_model::{Limits, Timestamp};

use super::ending::read_value;
use super::requests::Ledger;
use super::script;
use crate::protocol::{Message, Outcome, Reply};

pub fn hear_from_a_worker(lines: &[u8]) {
    let (limits, mut ledger) = (Limits::default(), Ledger::default());
    for line in lines.split(|byte| *byte == b'\n') {
        let Ok(Message::Reply(Reply::Ran { outcome, .. })) = serde_json::from_slice(line) else { continue };
        match outcome {
            Outcome::Returned(output) => drop(read_value(output.get(), "an output", &limits)),
            Outcome::Failed(failure) => drop(script::judge(failure, &[], &limits)),
            Outcome::Blocked(commands) => drop(ledger.enter(commands, Timestamp::default(), None, &limits)),
        }
    }
}
