//! What a handler may open and commit. A worker is not trusted, and a case is held to the same rules as a real call.

use serde_json::Value;
use toolwright_model::behavior::{BehaviorEvent, InstanceRequest, Outgoing};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::{Error, Limit, Limits, Result, json};

/// In bytes. PostgreSQL indexes no row of much more than twice this.
const LONGEST_KEY: usize = 1_024;

const LONGEST_DELAY_YEARS: u64 = 100;
const YEAR_MS: u64 = 365 * 24 * 60 * 60 * 1_000;

pub(super) struct Changes<'a> {
    pub events: &'a [BehaviorEvent],
    pub state: &'a Value,
    pub read_model: &'a Value,
    pub outgoing: &'a [Outgoing],
}

impl<'a> Changes<'a> {
    pub(super) fn check(request: &'a InstanceRequest, limits: &Limits) -> Result<Self> {
        let InstanceRequest::Commit { events, state, read_model, outgoing } = request else {
            return Err(Error::internal("an instance was opened twice"));
        };
        limits.check(Limit::ValueMb, json::encoded_length(events), "the handler's events")?;
        events.iter().try_for_each(|event| json::check_depth(&event.data, "an event"))?;
        check_value(state, "the state", limits)?;
        check_value(read_model, "the read model", limits)?;
        limits.check(Limit::HostCalls, outgoing.len(), "the handler's messages")?;
        outgoing.iter().try_for_each(|outgoing| check_outgoing(outgoing, limits))?;
        Ok(Self { events, state, read_model, outgoing })
    }
}

/// PostgreSQL could not index a longer one beside its key.
pub(super) fn check_timer_names(outgoing: &[Outgoing]) -> Result<()> {
    if outgoing.iter().any(|one| matches!(one, Outgoing::Schedule { name, .. } if name.len() > LONGEST_KEY)) {
        return Err(Error::invalid_request(format!("in a cluster, a timer's name may have {LONGEST_KEY} bytes")));
    }
    Ok(())
}

pub(super) fn check_key(key: &str) -> Result<()> {
    let fault = if key.is_empty() {
        "is empty".into()
    } else if key.len() > LONGEST_KEY {
        format!("is longer than {LONGEST_KEY} bytes")
    } else if key.contains('\0') {
        "holds a NUL character".into()
    } else {
        return Ok(());
    };
    Err(Error::invalid_request(format!("the instance's key {:?} {fault}", excerpt(key)))
        .with_hint("a key is a short text that names one instance, such as a customer's id"))
}

pub(super) fn check_value(value: &Value, subject: &str, limits: &Limits) -> Result<()> {
    limits.check(Limit::ValueMb, json::encoded_length(value), subject)?;
    json::check_depth(value, subject)
}

fn check_outgoing(outgoing: &Outgoing, limits: &Limits) -> Result<()> {
    match outgoing {
        Outgoing::Send { input, .. } => check_value(input, "a message's input", limits),
        Outgoing::Publish(event) => check_value(&event.payload, "the event's payload", limits),
        Outgoing::Schedule { name, delay_ms, .. } if *delay_ms > LONGEST_DELAY_YEARS * YEAR_MS => {
            Err(Error::invalid_request(format!(
                "the delay of the signal `{}` is over {LONGEST_DELAY_YEARS} years",
                excerpt(name)
            )))
        }
        Outgoing::Schedule { payload, .. } => check_value(payload, "a signal's payload", limits),
        Outgoing::Cancel { .. } => Ok(()),
    }
}
