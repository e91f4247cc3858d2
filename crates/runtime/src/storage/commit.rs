//! A commit's operations, and what they make of the items that they touch.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};
use toolwright_model::{Error, Limit, Limits, Result, Timestamp, json};
use toolwright_store::storage::Category::{self, Artifact, Record};
use toolwright_store::storage::{Change, Item, Location, MOST_INDEXED_BYTES};

use super::Field;

/// JavaScript's `Number.MAX_SAFE_INTEGER`.
const HIGHEST_REVISION: u64 = json::LARGEST_EXACT_INTEGER - 1;

/// Each `type`, with its fields.
const TYPES: [(&str, (Category, &[&str])); 5] = [
    ("create_artifact", (Artifact, &["type", "id", "payload"])),
    ("replace_artifact", (Artifact, &["type", "id", "expectedRevision", "payload"])),
    ("remove_artifact", (Artifact, &["type", "id", "expectedRevision"])),
    ("append_record", (Record, &["type", "id", "payload"])),
    ("remove_record", (Record, &["type", "id"])),
];

/// No two name the same item.
pub(super) struct Operations(Vec<Operation>);

struct Operation {
    category: Category,
    id: String,
    action: Action,
}

enum Action {
    Add(Payload),
    Replace(Payload, u64),
    Remove(Option<u64>),
}

struct Payload {
    location: Location,
    data: Value,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Committed<'a> {
    written_artifacts: Vec<&'a Item>,
    appended_records: Vec<&'a Item>,
    removed_artifact_ids: Vec<&'a str>,
    removed_record_ids: Vec<&'a str>,
}

/// What the operations so far have left for the next one.
struct View<'a> {
    items: HashMap<(Category, String), &'a Item>,
    /// The id of the Artifact at each location.
    holders: HashMap<Location, String>,
}

impl Operations {
    pub(super) fn parse(operations: &Field<'_>) -> Result<Self> {
        let mut named = HashSet::new();
        let parse = |field: Field<'_>| {
            let operation = Operation::parse(&field)?;
            if !named.insert((operation.category, operation.id.clone())) {
                let message = format!("an earlier operation names the same {}; make them one", operation.category);
                return Err(field.get("id").invalid(message));
            }
            Ok(operation)
        };
        operations.items()?.map(parse).collect::<Result<_>>().map(Self)
    }

    pub(super) fn ids(&self) -> Vec<(Category, &str)> {
        self.0.iter().map(|operation| (operation.category, operation.id.as_str())).collect()
    }

    pub(super) fn only_append(&self) -> bool {
        self.0.iter().all(|operation| matches!((operation.category, &operation.action), (Record, Action::Add(_))))
    }

    pub(super) fn check_indexable(&self) -> Result<()> {
        let is_too_long = |Operation { id, action, .. }: &Operation| {
            matches!(action, Action::Add(Payload { location, .. })
                if id.len() + location.flow_name.len() + location.stage_name.len() > MOST_INDEXED_BYTES)
        };
        self.0.iter().position(is_too_long).map_or(Ok(()), |index| {
            let message = format!(
                "in a cluster, the id, `flowName` and `stageName` may have {MOST_INDEXED_BYTES} bytes together"
            );
            Err(Error::invalid_argument(&format!("operations.{index}"), message))
        })
    }

    /// Those that gain an item.
    pub(super) fn locations(&self) -> Vec<(Category, &Location)> {
        let locations = self.0.iter().filter_map(|operation| match &operation.action {
            Action::Add(payload) => Some((operation.category, &payload.location)),
            Action::Replace(..) | Action::Remove(_) => None,
        });
        locations.collect::<HashSet<_>>().into_iter().collect()
    }

    /// `now`, unless that would leave a new Record behind an older one, or turn an Artifact's `updatedAt` back.
    ///
    /// `heads` are the items that have [`Self::ids`], and the latest at each of [`Self::locations`].
    pub(super) fn timestamp(&self, heads: &[Item], now: Timestamp) -> Timestamp {
        let locations: HashSet<_> = self.locations().into_iter().collect();
        let earliest = |head: &Item| match head.category() {
            Artifact => head.updated_at,
            Record => locations.contains(&(Record, &head.location)).then(|| head.created_at.plus_millis(1)),
        };
        heads.iter().filter_map(earliest).fold(now, Timestamp::max)
    }

    /// The commit's result, and the changes that it reports.
    pub(super) fn apply(
        self,
        heads: &[Item],
        at: Timestamp,
        mut next_revision: impl FnMut() -> u64,
        limits: &Limits,
    ) -> Result<(Value, Vec<Change>)> {
        let mut view = View::of(heads);
        let changes = self.0.into_iter().enumerate().map(|(index, operation)| {
            let change = view.apply(operation, at, &mut next_revision);
            change.map_err(|error| Error { message: format!("operations.{index}: {error}"), ..error })
        });
        let changes = changes.collect::<Result<Vec<_>>>()?;
        let committed = Committed::of(&changes);
        limits.check(Limit::ValueMb, json::encoded_length(&committed), "the result of the commit")?;
        Ok((json!(committed), changes))
    }
}

impl Operation {
    fn parse(operation: &Field<'_>) -> Result<Self> {
        operation.only(&["type", "id", "expectedRevision", "payload"])?;
        let (category, fields) = operation.get("type").choice(&TYPES)?;
        operation.only(fields)?;
        let id = operation.get("id").label()?;
        let wanted = |key| fields.contains(&key).then(|| operation.get(key));
        let revision = wanted("expectedRevision").map(|field| field.positive_integer(HIGHEST_REVISION)).transpose()?;
        let action = match (wanted("payload").as_ref().map(Payload::parse).transpose()?, revision) {
            (Some(payload), None) => Action::Add(payload),
            (Some(payload), Some(revision)) => Action::Replace(payload, revision),
            (None, revision) => Action::Remove(revision),
        };
        Ok(Self { category, id, action })
    }
}

impl Payload {
    fn parse(payload: &Field<'_>) -> Result<Self> {
        payload.only(&["flowName", "stageName", "data"])?;
        let location =
            Location { flow_name: payload.get("flowName").label()?, stage_name: payload.get("stageName").label()? };
        let data = payload.get("data");
        json::check_depth(data.any()?, data.path())?;
        Ok(Self { location, data: data.any()?.clone() })
    }
}

impl<'a> View<'a> {
    fn of(heads: &'a [Item]) -> Self {
        let artifacts = heads.iter().filter(|head| head.category() == Artifact);
        Self {
            items: heads.iter().map(|head| ((head.category(), head.id.clone()), head)).collect(),
            holders: artifacts.map(|head| (head.location.clone(), head.id.clone())).collect(),
        }
    }

    fn apply(&mut self, operation: Operation, at: Timestamp, next_revision: impl FnOnce() -> u64) -> Result<Change> {
        let Operation { category, id, action } = operation;
        let existing = self.items.get(&(category, id.clone())).copied();
        match (action, existing) {
            (Action::Add(_), Some(_)) => Err(Error::conflict(format!("the {category} `{id}` exists already"))),
            (Action::Add(Payload { location, data }), None) => {
                let mut item =
                    Item { id, location, data: Some(data), revision: None, created_at: at, updated_at: None };
                if category == Artifact {
                    if let Some(holder) = self.holders.insert(item.location.clone(), item.id.clone()) {
                        let message = format!("{} holds the Artifact `{holder}` already", shown(&item.location));
                        return Err(Error::conflict(message).with_hint("replace that one, or remove it first"));
                    }
                    (item.revision, item.updated_at) = (Some(next_revision()), Some(at));
                }
                Ok(Change::Add(item))
            }
            (_, None) => Err(Error::not_found(format!("there is no {category} `{id}`"))),
            (Action::Replace(Payload { location, data }, old_revision), Some(old)) => {
                check_revision(old, Some(old_revision))?;
                if location != old.location {
                    let message = format!("the Artifact `{id}` is at {}, and cannot move", shown(&old.location));
                    return Err(Error::conflict(message).with_hint("remove it, and create one with another id"));
                }
                let (data, revision) = (Some(data), Some(next_revision()));
                let artifact = Item { id, location, data, revision, created_at: old.created_at, updated_at: Some(at) };
                Ok(Change::Replace { artifact, old_revision })
            }
            (Action::Remove(revision), Some(old)) => {
                check_revision(old, revision)?;
                if category == Artifact {
                    self.holders.remove(&old.location);
                }
                Ok(Change::Remove { category, id, revision })
            }
        }
    }
}

impl<'a> Committed<'a> {
    fn of(changes: &'a [Change]) -> Self {
        let mut committed = Self::default();
        for change in changes {
            match change {
                Change::Add(item) if item.category() == Record => committed.appended_records.push(item),
                Change::Add(artifact) | Change::Replace { artifact, .. } => committed.written_artifacts.push(artifact),
                Change::Remove { category: Artifact, id, .. } => committed.removed_artifact_ids.push(id),
                Change::Remove { category: Record, id, .. } => committed.removed_record_ids.push(id),
            }
        }
        committed
    }
}

fn check_revision(item: &Item, expected: Option<u64>) -> Result<()> {
    match item.revision.zip(expected) {
        Some((actual, expected)) if actual != expected => {
            let message = format!("the Artifact `{}` has revision {actual}, not {expected}", item.id);
            Err(Error::conflict(message).with_hint("read it again, and pass its `revision` as `expectedRevision`"))
        }
        _ => Ok(()),
    }
}

fn shown(location: &Location) -> String {
    format!("stage `{}` of `{}`", location.stage_name, location.flow_name)
}
