//! What a case of a behaviour adds.

use toolwright_model::behavior::BehaviorEvent;
use toolwright_model::call::Handler;

use crate::report::Report;
use crate::yaml::{Fields, Node};

pub(super) const KEYS: &[&str] = &["command", "signal", "key", "subscription", "given", "events"];

/// The signal or the subscription that it calls, if it is not a command.
pub(super) fn read_handler(case: &Fields<'_>, report: &mut Report) -> Option<Handler> {
    let mut named = ["command", "signal", "subscription"].into_iter().filter_map(|key| case.entry(key));
    if let Some((first, second)) = named.next().zip(named.next()) {
        let message = format!("a case cannot have both `{}` and `{}`", first.key, second.key);
        report.invalid(second.position, message).hint("write a case for each, with the earlier events as `given`");
    }
    if let Some(key) = case.entry("key").filter(|_| case.entry("signal").is_none()) {
        report.invalid(key.position, "`key` is only for a `signal`").hint("any other handler finds it in its `input`");
    }
    let signal = case.non_blank(&["signal"], report).map(|name| {
        let key = case.non_blank(&["key"], report).map_or("key", |key| key.text);
        Handler::Signal { key: key.into(), name: name.text.into(), token: String::new() }
    });
    signal.or_else(|| Some(Handler::Event(case.non_blank(&["subscription"], report)?.text.into())))
}

pub(super) fn read_events(case: &Fields<'_>, key: &str, report: &mut Report) -> Option<Vec<BehaviorEvent>> {
    Some(case.list(key, report)?.iter().filter_map(|event| read_event(event, report)).collect())
}

fn read_event(node: &Node, report: &mut Report) -> Option<BehaviorEvent> {
    let fields = Fields::read(node, "an event", &["type", "data"], report)?;
    let data = fields.get("data").map(|data| data.to_json(report)).unwrap_or_default();
    Some(BehaviorEvent { kind: fields.required(&["type"], "type: earned", report)?.text.into(), data })
}
