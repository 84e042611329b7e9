//! Choosing records, and naming them.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::ser::SerializeStruct as _;
use serde::{Serialize, Serializer};

use super::{Event, Record};
use crate::CallId;

/// A record's place in the audit, written `BLOCK.INDEX`. A record sorts after all that had been
/// committed when it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub(crate) block: i64,
    pub(crate) index: u32,
}

/// Text that is not a [`Position`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("a position is two numbers joined by a dot, as the audit lists them")]
pub struct InvalidPosition;

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}", self.block, self.index))
    }
}

impl FromStr for Position {
    type Err = InvalidPosition;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (block, index) = text.split_once('.').ok_or(InvalidPosition)?;
        Ok(Self {
            block: block.parse().map_err(|_| InvalidPosition)?,
            index: index.parse().map_err(|_| InvalidPosition)?,
        })
    }
}

impl Serialize for Position {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A record and its place. It serializes as one flat object.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Where it is.
    pub position: Position,
    /// What it says.
    #[serde(flatten)]
    pub record: Record,
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Record", 20)?;
        object.serialize_field("at", &self.at)?;
        object.serialize_field("event", &self.event)?;
        object.serialize_field("call_id", &self.call_id)?;
        object.serialize_field("actor", self.actor.id())?;
        object.serialize_field("actor_kind", &self.actor.kind())?;
        object.serialize_field("as_operator", &self.as_operator)?;
        object.serialize_field("surface", &self.surface)?;
        object.serialize_field("route", &self.route)?;
        object.serialize_field("capability", &self.capability)?;
        object.serialize_field("definition", &self.definition)?;
        object.serialize_field("selector", &self.selector)?;
        object.serialize_field("run", &self.run)?;
        object.serialize_field("policies", &self.policies)?;
        object.serialize_field("approval_id", &self.approval_id)?;
        object.serialize_field("approver", &self.approver)?;
        object.serialize_field("summary", &self.summary)?;
        object.serialize_field("input_digest", &self.input_digest)?;
        object.serialize_field("code", &self.code)?;
        object.serialize_field("stage", &self.stage)?;
        object.serialize_field("started_at", &self.started_at)?;
        object.end()
    }
}

/// The direction in which pages run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// From the latest record back.
    #[default]
    NewestFirst,
    /// From the earliest record on.
    OldestFirst,
}

/// Which records to read. A record must meet every filter that is set, and each is indexed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuditQuery {
    /// The actor's id.
    pub actor: Option<String>,
    /// The capability's id.
    pub capability: Option<String>,
    /// The call.
    pub call_id: Option<CallId>,
    /// What happened.
    pub event: Option<Event>,
    /// The run of calls.
    pub run: Option<String>,
    /// At or after this time.
    pub since: Option<Timestamp>,
    /// Before this time.
    pub until: Option<Timestamp>,
    /// The direction.
    pub order: Order,
    /// Only records past this one, in that direction: the previous page's [`Page::next`].
    pub after: Option<Position>,
    /// The size of a page: 100 by default, at least 1 and never more than [`AuditQuery::MAX_LIMIT`].
    pub limit: usize,
}

impl Default for AuditQuery {
    fn default() -> Self {
        Self {
            actor: None,
            capability: None,
            call_id: None,
            event: None,
            run: None,
            since: None,
            until: None,
            order: Order::NewestFirst,
            after: None,
            limit: 100,
        }
    }
}

impl AuditQuery {
    /// The largest page.
    pub const MAX_LIMIT: usize = 10_000;

    pub(crate) fn matches(&self, position: Position, record: &Record) -> bool {
        self.after.is_none_or(|after| match self.order {
            Order::NewestFirst => position < after,
            Order::OldestFirst => position > after,
        }) && self.actor.as_ref().is_none_or(|id| id == record.actor.id())
            && self.capability.as_ref().is_none_or(|id| **id == *record.capability)
            && self.call_id.is_none_or(|id| id == record.call_id)
            && self.event.is_none_or(|event| event == record.event)
            && self.run.as_deref().is_none_or(|run| Some(run) == record.run.as_deref())
            && self.since.is_none_or(|since| record.at >= since)
            && self.until.is_none_or(|until| record.at < until)
    }
}

/// One page of records.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Page {
    /// The records, in the order asked for.
    pub entries: Vec<Entry>,
    /// The [`AuditQuery::after`] of the next page, if there is one.
    pub next: Option<Position>,
}
