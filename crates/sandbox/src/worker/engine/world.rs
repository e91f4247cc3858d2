//! All that a call sees of time, chance and the host. The same start and the same answers always give the same view.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use toolwright_model::ContentHash;
use toolwright_model::function::Answer;

use crate::protocol::{Command, HostCallId, StateWrite};

/// After any other kind of host call, a module may have cached what it learned, and a replay would ask again.
const KINDS_THAT_KEEP_A_CONTEXT: [&str; 5] = ["timer", "storage", "publish", "approval", "instance"];

#[derive(Default)]
pub(super) struct World(RefCell<State>);

#[derive(Default)]
struct State {
    now_ms: i64,
    /// Has taken in the seed, and nothing else.
    seeded: Sha256,
    random_blocks: u64,
    unused_random_bytes: Vec<u8>,
    was_observed: bool,
    allows_host_calls: bool,
    host_calls: HostCallId,
    unanswered: BTreeSet<HostCallId>,
    commands: Vec<Command>,
    command_bytes: usize,
    state_write: Option<StateWrite>,
    is_retired: bool,
    /// Why the code that is running may see none of this.
    seal: Option<String>,
}

impl World {
    pub(super) fn reset(&self, now_ms: i64, seed: &ContentHash) {
        self.0.replace(State { now_ms, seeded: Sha256::new_with_prefix(seed.as_str()), ..State::default() });
    }

    pub(super) fn set_seal(&self, reason: Option<String>) {
        self.0.borrow_mut().seal = reason;
    }

    pub(super) fn seal(&self) -> Option<String> {
        self.0.borrow().seal.clone()
    }

    pub(super) fn now_ms(&self) -> i64 {
        let mut state = self.0.borrow_mut();
        state.was_observed = true;
        state.now_ms
    }

    /// SHA-256 in counter mode. Stored runs are replayed against this stream, so it must never change.
    pub(super) fn fill_random(&self, bytes: &mut [u8]) {
        let state = &mut *self.0.borrow_mut();
        state.was_observed = true;
        for byte in bytes {
            if state.unused_random_bytes.is_empty() {
                let block = state.seeded.clone().chain_update(state.random_blocks.to_le_bytes()).finalize();
                state.unused_random_bytes.extend(block.iter().rev());
                state.random_blocks += 1;
            }
            *byte = state.unused_random_bytes.pop().unwrap_or_default();
        }
    }

    /// Uniform over the multiples of 2^-53 in [0, 1).
    pub(super) fn random_fraction(&self) -> f64 {
        let mut bytes = [0; 8];
        self.fill_random(&mut bytes);
        (u64::from_le_bytes(bytes) >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Whether the clock or the seed has been read.
    pub(super) fn was_observed(&self) -> bool {
        self.0.borrow().was_observed
    }

    /// Loading comes before this. It happens in some calls and not in others, so it cannot be part of a history.
    pub(super) fn open_for_host_calls(&self) {
        self.0.borrow_mut().allows_host_calls = true;
    }

    pub(super) fn begin_host_call(&self, kind: String, request: Box<RawValue>) -> Option<HostCallId> {
        let mut state = self.0.borrow_mut();
        let id = state.allows_host_calls.then_some(state.host_calls)?;
        state.host_calls += 1;
        state.unanswered.insert(id);
        state.is_retired |= !KINDS_THAT_KEEP_A_CONTEXT.contains(&kind.as_str());
        state.command_bytes += request.get().len();
        state.commands.push(Command::Begin { id, kind, request });
        Some(id)
    }

    pub(super) fn cancel_host_call(&self, id: HostCallId) {
        let mut state = self.0.borrow_mut();
        if state.unanswered.remove(&id) {
            state.commands.push(Command::Cancel { id });
        }
    }

    pub(super) fn receive(&self, answer: &Answer) {
        let mut state = self.0.borrow_mut();
        state.now_ms = answer.at.as_millis();
        state.unanswered.remove(&answer.call);
    }

    pub(super) fn is_waiting(&self) -> bool {
        !self.0.borrow().unanswered.is_empty()
    }

    pub(super) fn take_commands(&self) -> Vec<Command> {
        let mut state = self.0.borrow_mut();
        state.command_bytes = 0;
        std::mem::take(&mut state.commands)
    }

    /// The size of the requests that have not been taken yet.
    pub(super) fn command_bytes(&self) -> usize {
        self.0.borrow().command_bytes
    }

    pub(super) fn write_state(&self, write: StateWrite) {
        self.0.borrow_mut().state_write = Some(write);
    }

    pub(super) fn take_state_write(&self) -> Option<StateWrite> {
        self.0.borrow_mut().state_write.take()
    }

    pub(super) fn retire(&self) {
        self.0.borrow_mut().is_retired = true;
    }

    pub(super) fn is_retired(&self) -> bool {
        self.0.borrow().is_retired
    }
}
