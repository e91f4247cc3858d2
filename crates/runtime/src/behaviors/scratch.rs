//! Instances in memory, for cases and dry runs. No message leaves them, and no timer fires.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde_json::Value;
use toolwright_model::behavior::{BehaviorEvent, Folded, Folding, InstanceRequest, Opened, ReadModelContract};
use toolwright_model::{EntryId, Limits, Result, Scope, json};
use toolwright_sandbox::Sandbox;
use toolwright_store::instances::Page;
use toolwright_store::read_models::{ReadModelRow, RowPosition};

use super::changes::{Changes, check_key};
use super::fields::value_at;
use super::query::{Plan, Query, read_models};
use super::refold::fold;
use crate::catalog::{Compiled, LiveIndex};

#[derive(Default)]
pub(crate) struct ScratchInstances(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    given: Vec<BehaviorEvent>,
    committed: Vec<BehaviorEvent>,
    instances: BTreeMap<(EntryId, String), (u64, Folded)>,
    /// Of the revisions that have been opened, which need not be live.
    read_models: BTreeMap<EntryId, ReadModelContract>,
}

impl ScratchInstances {
    /// The first key that is opened has these events already.
    pub(crate) fn given(events: Vec<BehaviorEvent>) -> Self {
        Self(Mutex::new(Contents { given: events, ..Contents::default() }))
    }

    /// Those that have been committed, to any instance.
    pub(crate) fn events(&self) -> Vec<BehaviorEvent> {
        self.0.lock().committed.clone()
    }

    pub(crate) async fn open(
        &self,
        sandbox: &Sandbox,
        scope: &Scope,
        behavior: &Compiled,
        key: &str,
    ) -> Result<Opened> {
        check_key(key)?;
        let id = (behavior.pin.entry.clone(), key.to_owned());
        let events = std::mem::take(&mut self.0.lock().given);
        if !events.is_empty() {
            let version = events.len() as u64;
            let folded = fold(sandbox, scope, behavior, &[Folding { key: key.into(), state: None, events }]).await?;
            self.0.lock().instances.extend(folded.into_iter().map(|folded| (id.clone(), (version, folded))));
        }
        let mut contents = self.0.lock();
        let read_model = behavior.summary.behavior().and_then(|contract| contract.read_model.clone());
        contents.read_models.extend(read_model.map(|read_model| (id.0.clone(), read_model)));
        let (version, state) =
            contents.instances.get(&id).map(|(version, folded)| (*version, folded.state.clone())).unzip();
        Ok(Opened::Held { state, version: version.unwrap_or(0) })
    }

    /// The result is the new count of events.
    pub(crate) fn commit(
        &self,
        entry: &EntryId,
        key: &str,
        request: &InstanceRequest,
        limits: &Limits,
    ) -> Result<Value> {
        let Changes { events, state, read_model, .. } = Changes::check(request, limits)?;
        let (id, mut contents) = ((entry.clone(), key.to_owned()), self.0.lock());
        let version = contents.instances.get(&id).map_or(0, |(version, _)| *version) + events.len() as u64;
        if !events.is_empty() {
            contents.committed.extend_from_slice(events);
            contents.instances.insert(id, (version, Folded { state: state.clone(), read_model: read_model.clone() }));
        }
        Ok(version.into())
    }

    /// A live behaviour's read model is there too, and has only the rows that were committed here.
    pub(crate) fn read(&self, live: &LiveIndex, request: &Value) -> Result<Value> {
        let ((query, reply), contents) = (Query::from_script(request)?, self.0.lock());
        let known: Vec<_> = contents.read_models.clone().into_iter().chain(read_models(live)).collect();
        let plan = query.plan(&known)?;
        let instances = contents.instances.iter().filter(|((entry, _), _)| *entry == plan.entry);
        let rows = instances.map(|((_, key), (version, folded))| ReadModelRow {
            key: key.clone(),
            state_version: *version,
            data: folded.read_model.clone(),
        });
        Ok(reply(plan.answer(select(&plan, rows))))
    }
}

/// What the store would give if it held these rows.
fn select(plan: &Plan, rows: impl Iterator<Item = ReadModelRow>) -> Page<ReadModelRow> {
    let selection = &plan.selection;
    let mut rows: Vec<_> = rows
        .filter(|row| selection.key.as_ref().is_none_or(|key| *key == row.key))
        .filter(|row| selection.equal.iter().all(|(path, value)| value_at(&row.data, path) == value))
        .filter(|row| plan.after.as_ref().is_none_or(|after| compare(plan, &plan.position(row), after).is_gt()))
        .collect();
    rows.sort_by(|one, other| compare(plan, &plan.position(one), &plan.position(other)));
    let (count, mut bytes) = (rows.len(), 0);
    let fits = |row: &ReadModelRow| {
        let before = bytes;
        bytes += json::encoded_length(&row.data);
        before < plan.size.bytes
    };
    let rows: Vec<_> = rows.into_iter().take(plan.size.rows).take_while(fits).collect();
    Page { has_more: rows.len() < count, rows }
}

fn compare(plan: &Plan, one: &RowPosition, other: &RowPosition) -> Ordering {
    let is_decimal_text = plan.selection.order.as_ref().is_some_and(|field| field.is_decimal_text);
    let rank = |(value, key): &RowPosition| match value {
        Value::Null => (f64::NEG_INFINITY, String::new(), key.clone()),
        Value::Bool(flag) => (f64::from(*flag), String::new(), key.clone()),
        Value::Number(number) => (number.as_f64().unwrap_or_default(), String::new(), key.clone()),
        Value::String(text) if is_decimal_text => (text.parse().unwrap_or_default(), String::new(), key.clone()),
        text => (f64::INFINITY, json::to_text(text).into_owned(), key.clone()),
    };
    let order = rank(one).partial_cmp(&rank(other)).unwrap_or(Ordering::Equal);
    if plan.selection.is_descending { order.reverse() } else { order }
}
