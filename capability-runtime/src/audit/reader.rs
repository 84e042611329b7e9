//! Reading a store's audit.

use std::time::Duration;

use jiff::Timestamp;

use super::{AuditQuery, Entry, Order, Page, Unresolved, Verification};
use crate::store::backend::Heads;
use crate::{Store, StoreError};

/// How often a [`Tail`] looks for new records.
const POLL: Duration = Duration::from_millis(200);

/// A store's audit, to read. [`Store::operator`] prunes it and resolves calls.
///
/// A read first writes the records that this process has queued, so a call is visible once it has returned.
#[derive(Clone, Debug)]
pub struct Audit {
    pub(crate) store: Store,
}

impl Audit {
    /// One page of the records that match.
    pub async fn query(&self, query: AuditQuery) -> Result<Page, StoreError> {
        self.catch_up().await;
        let size = query.limit.clamp(1, AuditQuery::MAX_LIMIT);
        let mut entries = self.store.backend().entries(&query, size + 1).await?;
        let more = entries.len() > size;
        entries.truncate(size);
        let next = entries.last().filter(|_| more).map(|entry| entry.position);
        Ok(Page { entries, next })
    }

    /// Follows the records that match, starting with the newest `query.limit` that are already there.
    /// The query's order and cursor are not used.
    pub async fn tail(&self, query: AuditQuery) -> Result<Tail, StoreError> {
        self.catch_up().await;
        let query = AuditQuery { order: Order::NewestFirst, after: None, ..query };
        let backend = self.store.backend();
        let seen = backend.heads().await?;
        let mut backlog = backend.entries(&query, query.limit.min(AuditQuery::MAX_LIMIT)).await?;
        // Whatever committed between the two reads will be found by following.
        backlog.retain(|entry| seen.covers(entry.position));
        backlog.reverse();
        Ok(Tail { store: self.store.clone(), query, seen, backlog })
    }

    /// Checks every record against its hash chain. The memory store has no chain, and only counts.
    pub async fn verify(&self) -> Result<Verification, StoreError> {
        self.catch_up().await;
        self.store.backend().verify().await
    }

    /// The calls that started and have no outcome, oldest first. Calls that are still running are among them.
    pub async fn unresolved(&self) -> Result<Vec<Unresolved>, StoreError> {
        self.catch_up().await;
        let mut records = self.store.backend().open_calls().await?;
        records.sort_by_key(|record| (record.at, record.call_id));
        let now = Timestamp::now();
        let age = |at| now.duration_since(at).try_into().unwrap_or_default();
        Ok(records.into_iter().map(|record| Unresolved { age: age(record.at), record }).collect())
    }

    async fn catch_up(&self) {
        // A store that cannot be written, such as on a full disk, can still be read.
        _ = self.store.flush().await;
    }
}

/// Records as they commit, from every replica, each once.
#[derive(Debug)]
pub struct Tail {
    store: Store,
    query: AuditQuery,
    seen: Heads,
    backlog: Vec<Entry>,
}

impl Tail {
    /// Waits for more records, and gives them oldest first. After an error or a cancellation it can be called
    /// again, and misses nothing.
    pub async fn next(&mut self) -> Result<Vec<Entry>, StoreError> {
        while self.backlog.is_empty() {
            let (entries, seen) = self.store.backend().entries_past(&self.seen).await?;
            if seen == self.seen {
                tokio::time::sleep(POLL).await;
            }
            self.seen = seen;
            self.backlog = entries;
            self.backlog.retain(|entry| self.query.matches(entry.position, &entry.record));
        }
        Ok(std::mem::take(&mut self.backlog))
    }
}
