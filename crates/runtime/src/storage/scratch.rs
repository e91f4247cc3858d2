//! Storage in memory, for cases and dry runs.

use std::collections::{BTreeSet, HashMap};
use std::ops::Bound::{Excluded, Unbounded};

use serde_json::Value;
use toolwright_model::{Limit, Limits, Result, Timestamp, json};
use toolwright_store::storage::{Category, Change, Item, Location, Position, Selection};

use super::commit::Operations;
use super::read::Plan;
use super::request::Request;

/// Empty at first. It may hold as much as a run's variables may.
#[derive(Default)]
pub(crate) struct Scratch {
    items: HashMap<(Category, String), Item>,
    /// The order of each category's items: of them all, and of those at each location.
    orders: HashMap<(Category, Option<Location>), BTreeSet<Position>>,
    last_revision: u64,
    bytes: usize,
}

impl Scratch {
    pub(crate) fn serve(&mut self, request: &Value, now: Timestamp, limits: &Limits) -> Result<Value> {
        match Request::parse(request, limits)? {
            Request::Read(read) => {
                let plan = read.plan("scratch", limits)?;
                let items = self.fetch(&plan);
                Ok(plan.answer(items))
            }
            Request::Commit(operations) => self.commit(operations, now, limits),
        }
    }

    fn fetch(&self, Plan { selection, count, .. }: &Plan) -> Vec<Item> {
        let Selection { category, flow_name, stage_name, ids, after, before, is_oldest_first } = selection;
        let named: Option<BTreeSet<Position>> =
            ids.as_ref().map(|ids| ids.iter().filter_map(|id| self.get(*category, id)).map(Item::position).collect());
        let location = flow_name.clone().zip(stage_name.clone());
        let location = location.map(|(flow_name, stage_name)| Location { flow_name, stage_name });
        let is_empty = after.as_ref().zip(before.as_ref()).is_some_and(|(after, before)| after >= before);
        let order = named.as_ref().or_else(|| self.orders.get(&(*category, location))).filter(|_| !is_empty);
        let bounds = (after.as_ref().map_or(Unbounded, Excluded), before.as_ref().map_or(Unbounded, Excluded));
        let positions = order.into_iter().flat_map(|order| order.range::<Position, _>(bounds));
        let items = positions.filter_map(|(_, id)| self.get(*category, id)).filter(|item| {
            flow_name.as_ref().is_none_or(|name| *name == item.location.flow_name)
                && stage_name.as_ref().is_none_or(|name| *name == item.location.stage_name)
        });
        if *is_oldest_first {
            items.take(*count).cloned().collect()
        } else {
            items.rev().take(*count).cloned().collect()
        }
    }

    fn commit(&mut self, operations: Operations, now: Timestamp, limits: &Limits) -> Result<Value> {
        let named = operations.ids().into_iter().filter_map(|(category, id)| self.get(category, id));
        let latest = operations.locations().into_iter().filter_map(|(category, location)| {
            self.get(category, &self.orders.get(&(category, Some(location.clone())))?.last()?.1)
        });
        let heads: Vec<Item> = named.chain(latest).cloned().collect();
        let at = operations.timestamp(&heads, now);
        let next_revision = || {
            self.last_revision += 1;
            self.last_revision
        };
        let (result, changes) = operations.apply(&heads, at, next_revision, limits)?;

        let size = |item: Option<&Item>| item.map_or(0, json::encoded_length);
        let bytes = changes.iter().fold(self.bytes, |bytes, change| match change {
            Change::Add(item) | Change::Replace { artifact: item, .. } => {
                bytes + size(Some(item)) - size(self.get(item.category(), &item.id))
            }
            Change::Remove { category, id, .. } => bytes - size(self.get(*category, id)),
        });
        limits.check(Limit::VariablesMb, bytes, "the Storage of a case or a dry run")?;
        self.bytes = bytes;
        for change in changes {
            match change {
                Change::Add(item) | Change::Replace { artifact: item, .. } => self.put(item),
                Change::Remove { category, id, .. } => self.remove(category, id),
            }
        }
        Ok(result)
    }

    fn get(&self, category: Category, id: &str) -> Option<&Item> {
        self.items.get(&(category, id.to_owned()))
    }

    fn put(&mut self, item: Item) {
        for location in [None, Some(item.location.clone())] {
            self.orders.entry((item.category(), location)).or_default().insert(item.position());
        }
        self.items.insert((item.category(), item.id.clone()), item);
    }

    fn remove(&mut self, category: Category, id: String) {
        let Some(item) = self.items.remove(&(category, id)) else { return };
        for location in [None, Some(item.location.clone())] {
            self.orders.entry((category, location)).or_default().remove(&item.position());
        }
    }
}
