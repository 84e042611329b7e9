//! What checking and tending the audit finds.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::{Position, Record};
use crate::words::words;

/// The result of checking the hash chains.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// How many records were found sound.
    pub records: u64,
    /// Whether they were checked against a key held outside the store.
    pub keyed: bool,
    /// The first fault, if there is one.
    pub broken: Option<Break>,
}

impl Verification {
    /// Whether no fault was found.
    pub fn is_intact(&self) -> bool {
        self.broken.is_none()
    }
}

words! {
    /// How a chain is broken.
    #[non_exhaustive]
    pub enum Damage {
        /// The record is not the one that was written there.
        Altered = "altered",
        /// Records that came just before this one are gone.
        Gap = "gap",
        /// The chain should end with this record's block, and does not.
        Truncated = "truncated",
        /// The note of where this record's chain starts or ends was changed or removed.
        Anchor = "anchor",
        /// The index would hide the record from a filtered query.
        Unindexed = "unindexed",
    }
}

/// The place where a chain is broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Break {
    /// The record.
    pub position: Position,
    /// What is wrong with it.
    pub fault: Damage,
}

impl fmt::Display for Break {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = self.position;
        match self.fault {
            Damage::Altered => write!(f, "record {position} is not the one that was written there"),
            Damage::Gap => write!(f, "records are missing before record {position}"),
            Damage::Truncated => {
                write!(f, "record {position} is missing from the end of its chain")
            }
            Damage::Anchor => {
                write!(f, "the start or end of the chain of record {position} was changed")
            }
            Damage::Unindexed => write!(f, "record {position} is missing from the index"),
        }
    }
}

/// What pruning removed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Pruned {
    /// Audit records.
    pub records: u64,
    /// Finished approvals whose inputs and results were erased.
    pub approvals: u64,
    /// Expired idempotency keys, with their results.
    pub keys: u64,
    /// A fault in the records that were removed. The record of the pruning names it too.
    pub broken: Option<Break>,
}

/// A call that started and has no outcome: it is still running, or its process died.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Unresolved {
    /// Its `started` record.
    pub record: Record,
    /// How long ago it started.
    pub age: Duration,
}

words! {
    /// What an operator found out about an unresolved call.
    #[non_exhaustive]
    pub enum Finding {
        /// It took effect. Its budget stays spent, and a repeat with its key is told so and does not run.
        Happened = "happened",
        /// It changed nothing. Its key and budget are given back, and its approval is void.
        NotHappened = "not_happened",
    }
}
