//! What is to be delivered at its time: messages, the timers of instances, cron firings and notices.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_model::call::Handler;
use toolwright_model::effect::Pin;
use toolwright_model::journal::Cause;
use toolwright_model::{EntryId, Result, Scope, Timestamp};

use crate::instances::Instance;
use crate::statement::{Statement, from_json, sql, to_json};
use crate::{Commit, Store};

/// No scope has a colon in its name.
const FIRINGS: &str = "cron:";
const NOTICES: &str = "notify:";

/// Items of one kind, which are delivered one at a time in the order of their due times.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lane(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneKind {
    Parcels,
    Firings,
    Notices,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Parcel {
    /// Those that are due at one time sort by it.
    pub id: String,
    pub scope: Scope,
    pub sender: EntryId,
    /// For a signal or an event, the entry that handles it. For a call of a tool, the one that sent it.
    pub behavior: Pin,
    pub handler: Handler,
    pub input: Value,
    /// Absent if it begins a chain.
    pub cause: Option<Cause>,
}

/// The first item of a lane.
#[derive(Deserialize)]
pub struct Next {
    pub due_at: Timestamp,
    /// Read only once it is due.
    body: Option<String>,
}

impl Next {
    pub fn is_due(&self) -> bool {
        self.body.is_some()
    }

    pub fn item<T: DeserializeOwned>(&self) -> Result<T> {
        from_json(self.body.as_deref().unwrap_or_default())
    }
}

impl Lane {
    pub fn of(scope: &Scope, entry: &EntryId) -> Self {
        Self(format!("{scope} {}", entry.key()))
    }

    pub fn of_firings(scope: &Scope, entry: &EntryId) -> Self {
        Self(format!("{FIRINGS}{scope} {}", entry.key()))
    }

    pub fn of_notices(scope: &Scope) -> Self {
        Self(format!("{NOTICES}{scope}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn kind(&self) -> LaneKind {
        match &self.0 {
            name if name.starts_with(FIRINGS) => LaneKind::Firings,
            name if name.starts_with(NOTICES) => LaneKind::Notices,
            _ => LaneKind::Parcels,
        }
    }
}

impl Store {
    /// Those that hold an item, or one that was due by then. It steps from each to the next, past none of their items.
    pub async fn lanes(&self, due_by: Option<Timestamp>) -> Result<Vec<Lane>> {
        #[derive(Deserialize)]
        struct Row {
            lane: Lane,
        }
        let query = sql!(
            "WITH RECURSIVE lanes (lane) AS (
                 SELECT MIN(lane) FROM outbox
                 UNION ALL
                 SELECT (SELECT MIN(o.lane) FROM outbox o WHERE o.lane > lanes.lane) FROM lanes WHERE lane IS NOT NULL)
             SELECT lane FROM lanes WHERE (SELECT MIN(due_at) FROM outbox o WHERE o.lane = lanes.lane) <= COALESCE($1, 'Z')",
            due_by
        );
        Ok(self.all::<Row>(query).await?.into_iter().map(|row| row.lane).collect())
    }

    pub async fn next_in(&self, lane: &Lane, now: Timestamp) -> Result<Option<Next>> {
        self.first(select_next(lane, now)).await
    }

    /// From now on, `ring` is told of each lane that a commit has sent something to. Only the first call counts.
    pub fn on_mail(&self, ring: impl Fn(Lane) + Send + Sync + 'static) {
        _ = self.doorbell.set(Box::new(ring));
    }
}

impl Commit {
    /// It takes the place of any item with that id.
    pub fn send(&mut self, lane: &Lane, id: &str, item: &impl Serialize, due_at: Timestamp) {
        self.push(sql!(
            "INSERT INTO outbox (id, lane, due_at, body) VALUES ($1, $2, $3, $4)
             ON CONFLICT (id) DO UPDATE SET due_at = $3, body = $4",
            id,
            lane,
            due_at,
            to_json(item)
        ));
        self.lanes.insert(lane.clone());
    }

    /// The commit becomes conditional on the item being still due at that time.
    pub fn take(&mut self, id: &str, due_at: Timestamp) {
        self.require(
            sql!("DELETE FROM outbox WHERE id = $1 AND due_at = $2", id, due_at),
            format!("{id} has been delivered already"),
        );
    }

    /// The commit becomes conditional on nobody else having taken it. A signal's token sees to that instead, since its
    /// message may be withdrawn at any moment.
    pub fn take_parcel(&mut self, parcel: &Parcel) {
        let statement = sql!("DELETE FROM outbox WHERE id = $1", parcel.id);
        match parcel.handler {
            Handler::Signal { .. } => self.push(statement),
            _ => self.require(statement, format!("the message {} has been delivered already", parcel.id)),
        }
    }

    /// Call it once any timer of that name has been cancelled.
    pub fn set_timer(&mut self, instance: Instance<'_>, name: &str, token: &str) {
        self.push(sql!(
            "INSERT INTO timers (scope, entry, key, name, token) VALUES ($1, $2, $3, $4, $5)",
            instance.scope,
            instance.entry.key(),
            instance.key,
            name,
            token
        ));
    }

    /// Drops the timer and its message. With a token, it does so only if the timer is still that one.
    pub fn cancel_timer(&mut self, instance: Instance<'_>, name: &str, token: Option<&str>) {
        let parameters = sql!("", instance.scope, instance.entry.key(), instance.key, name, token).parameters;
        for sql in [
            "DELETE FROM outbox WHERE id = (SELECT token FROM timers
                 WHERE scope = $1 AND entry = $2 AND key = $3 AND name = $4 AND token = COALESCE($5, token))",
            "DELETE FROM timers WHERE scope = $1 AND entry = $2 AND key = $3 AND name = $4 AND token = COALESCE($5, token)",
        ] {
            self.push(Statement { sql, parameters: parameters.clone(), refusal: None, is_brief: false });
        }
    }
}

pub(crate) fn select_next(lane: &Lane, now: Timestamp) -> Statement {
    sql!(
        "SELECT due_at, CASE WHEN due_at <= $2 THEN body END AS body FROM outbox WHERE lane = $1
         ORDER BY due_at, id LIMIT 1",
        lane,
        now
    )
}
