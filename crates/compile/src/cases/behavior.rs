//! What a case of a behaviour adds.

use toolwright_model::behavior::BehaviorEvent;

use crate::report::Report;
use crate::yaml::{Fields, Node};

pub(super) const KEYS: &[&str] = &["command", "given", "events"];

pub(super) fn read_events(case: &Fields<'_>, key: &str, report: &mut Report) -> Option<Vec<BehaviorEvent>> {
    Some(case.list(key, report)?.iter().filter_map(|event| read_event(event, report)).collect())
}

fn read_event(node: &Node, report: &mut Report) -> Option<BehaviorEvent> {
    let fields = Fields::read(node, "an event", &["type", "data"], report)?;
    let data = fields.get("data").map(|data| data.to_json(report)).unwrap_or_default();
    Some(BehaviorEvent { kind: fields.required(&["type"], "type: earned", report)?.text.into(), data })
}
