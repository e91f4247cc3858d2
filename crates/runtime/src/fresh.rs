//! What differs each time it is asked for: the time, new ids and new seeds.

use std::str::FromStr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::SystemTime;

use rand::Rng;
use toolwright_model::call::Determinants;
use toolwright_model::{CallId, ContentHash, RunId, Timestamp};

/// In ASCII order, so that ids sort by their counter.
const ALPHABET: &[u8; 64] = b"-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";

pub(crate) fn now() -> Timestamp {
    #[cfg(test)]
    if let Some(world) = crate::simulation::World::current() {
        return world.now();
    }
    SystemTime::now().into()
}

/// `<prefix>-<UTC time>-<21 characters>`. Four of those count, so that ids of one millisecond sort in order too.
pub(crate) fn id<T: FromStr<Err: std::fmt::Debug>>(prefix: &str) -> T {
    // The count starts at "0000": an id that went on with dashes would be hard to read.
    static COUNTER: AtomicU32 = AtomicU32::new(0o01_01_01_01);
    let count = COUNTER.fetch_add(1, Ordering::Relaxed);
    let counted: String =
        [18, 12, 6, 0].map(|shift| char::from(ALPHABET[(count >> shift) as usize % 64])).iter().collect();
    format!("{}{counted}{}", id_prefix(prefix, now()), random_text(17)).parse().expect("a generated id is well formed")
}

/// What the ids of that millisecond start with. Earlier ones sort before it.
pub(crate) fn id_prefix(prefix: &str, at: Timestamp) -> String {
    format!("{prefix}-{}-", at.to_string().replace(['-', ':', '.'], ""))
}

/// The same shape as [`id`], for what must get the same id if it is done again after a crash.
pub(crate) fn derived_id<T: FromStr<Err: std::fmt::Debug>>(prefix: &str, at: Timestamp, from: &ContentHash) -> T {
    let digest = ContentHash::of(format!("id {}", from.as_str()));
    format!("{}{:.21}", id_prefix(prefix, at), digest.as_str()).parse().expect("a generated id is well formed")
}

/// What the record of the call that a run is goes by.
pub(crate) fn call_id_of(run: &RunId) -> CallId {
    run.as_str().replacen("RUN", "CALL", 1).parse().expect("a generated id is well formed")
}

pub(crate) fn determinants() -> Determinants {
    Determinants { now: now(), seed: seed(), idempotency_key: seed() }
}

pub(crate) fn seed() -> ContentHash {
    let mut bits = [0; 32];
    rand::rng().fill(&mut bits);
    ContentHash::from_bits(bits)
}

/// Six bits a character, from a cryptographic generator.
pub(crate) fn random_text(length: usize) -> String {
    let mut bytes = vec![0_u8; length];
    rand::rng().fill(&mut bytes[..]);
    bytes.into_iter().map(|byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()])).collect()
}
