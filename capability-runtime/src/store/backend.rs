//! What differs between a store in memory and one in a database.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use jiff::Timestamp;

use super::StoreError;
use super::operations::{Known, Lookup};
use super::rules::{Answer, Write};
use crate::Digest;
use crate::approval::{Approval, ApprovalId, ApprovalQuery};
use crate::audit::{AuditQuery, Entry, Position, Pruned, Record, Verification};

/// How many hash chains a store has, and so how many replicas can commit at the same instant. A block's id,
/// modulo this, is its chain.
pub(crate) const CHAINS: i64 = 64;

pub(crate) type Pending<'a, T> = BoxFuture<'a, Result<T, StoreError>>;

/// The last block of each chain. Blocks commit in order within a chain but not across chains, so this, and no
/// single position, says what a reader has seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Heads(BTreeMap<i64, i64>);

impl Heads {
    pub(crate) fn of(&self, chain: i64) -> i64 {
        self.0.get(&chain).copied().unwrap_or(0)
    }

    pub(crate) fn advance(&mut self, block: i64) {
        self.0.insert(block % CHAINS, block);
    }

    pub(crate) fn covers(&self, position: Position) -> bool {
        position.block <= self.of(position.block % CHAINS)
    }
}

/// A definition to keep by its hash. It is written out only when that is needed, so that starting up stays cheap.
#[derive(Clone)]
pub(crate) struct Defined {
    pub(crate) hash: Digest,
    pub(crate) body: Arc<dyn Fn() -> Vec<u8> + Send + Sync>,
}

/// Keeps the [`Tables`](super::tables::Tables) and the audit. What a write means is in
/// [`rules`](super::rules), for all backends.
pub(crate) trait Backend: Send + Sync {
    fn has_room(&self) -> bool;
    fn room(&self) -> Pending<'_, ()>;
    /// Takes a record, whether or not there is room.
    fn push(&self, record: Box<Record>);
    /// Takes a write at once. The future gives its answer when it is durable.
    fn write(&self, write: Write) -> Pending<'_, Answer>;
    fn flush(&self) -> Pending<'_, ()>;

    /// Takes definitions, which are durable no later than the next record.
    fn define(&self, definitions: Vec<Defined>);
    fn definition(&self, hash: Digest) -> Pending<'_, Option<Vec<u8>>>;

    fn look_up(&self, lookup: Lookup) -> Pending<'_, Known>;
    fn approval<'a>(&'a self, id: &'a ApprovalId) -> Pending<'a, Option<Approval>>;
    fn approvals(&self, query: ApprovalQuery, now: Timestamp) -> Pending<'_, Vec<Approval>>;
    fn open_calls(&self) -> Pending<'_, Vec<Record>>;

    /// The first `count` entries that match, in the query's order.
    fn entries<'a>(&'a self, query: &'a AuditQuery, count: usize) -> Pending<'a, Vec<Entry>>;
    fn heads(&self) -> Pending<'_, Heads>;
    /// Some of the entries that `seen` does not cover, and the heads that cover those too.
    fn entries_past<'a>(&'a self, seen: &'a Heads) -> Pending<'a, (Vec<Entry>, Heads)>;
    fn verify(&self) -> Pending<'_, Verification>;
    /// Finds the first fault, if any, among the records that [`prune`](Self::prune) would remove.
    fn verify_before(&self, before: Timestamp) -> Pending<'_, Verification>;
    fn prune(&self, before: Timestamp, now: Timestamp) -> Pending<'_, Pruned>;
}
