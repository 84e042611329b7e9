//! Where approvals, keys, budgets and the audit are kept.

pub(crate) mod backend;
#[cfg(test)]
mod contract;
mod error;
mod memory;
mod open;
pub(crate) mod operations;
mod operator;
mod rules;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
mod tables;

use std::fmt;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use self::backend::Backend;
pub use self::error::StoreError;
pub use self::open::Options;
use self::operations::{Begun, Intent, Known, Lookup, Outcome, Requested, Resolution};
pub use self::operator::{Operator, OperatorError};
use self::rules::{Answer, Write};
use crate::Digest;
use crate::approval::{Approval, ApprovalId, ApprovalQuery};
use crate::audit::{Audit, Record};

/// Where approvals, idempotency keys, budgets and the audit are kept. Clones share one store.
///
/// Dropping the last clone blocks until the records that are still queued have been written, or for a few seconds
/// if the store is down.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    backend: Box<dyn Backend>,
    digest_key: [u8; 32],
    url: Option<String>,
    /// Why it takes no new calls, once it does not.
    refusal: OnceLock<StoreError>,
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("url", &self.url()).finish_non_exhaustive()
    }
}

impl Store {
    /// Opens the store at `url`, and creates it or brings its tables up to date if need be.
    ///
    /// | URL | Store | Feature |
    /// |---|---|---|
    /// | `local:NAME` | SQLite in the user's data directory | `sqlite` |
    /// | `sqlite:PATH` | SQLite in that file | `sqlite` |
    /// | `postgres://…` | Postgres, for any number of replicas | `postgres` |
    /// | `memory:` | [`Store::memory`] | |
    pub async fn open(url: &str) -> Result<Self, StoreError> {
        Self::options().open(url).await
    }

    /// Opens the store in the database of the application's own pool.
    ///
    /// Reads use the pool. Writes use one more connection with the pool's options, role and search path, so that
    /// an outcome can be recorded while handlers hold every pooled connection.
    #[cfg(feature = "postgres")]
    pub async fn postgres(pool: sqlx::PgPool) -> Result<Self, StoreError> {
        Self::options().postgres(pool).await
    }

    /// Starts to open a store with a key, or one that must exist.
    pub fn options() -> Options {
        Options::default()
    }

    /// A store that ends with the process, for tests. It keeps the newest 10,000 audit records.
    pub fn memory() -> Self {
        Self::new(Box::new(memory::Memory::default()), random_secret(), None)
    }

    fn new(backend: Box<dyn Backend>, digest_key: [u8; 32], url: Option<String>) -> Self {
        Self(Arc::new(Shared { backend, digest_key, url, refusal: OnceLock::new() }))
    }

    /// A URL, with no password, by which another process opens this store from any directory. A memory store and
    /// one made from a pool have none.
    pub fn url(&self) -> Option<&str> {
        self.0.url.as_deref()
    }

    /// The audit, to read and verify.
    pub fn audit(&self) -> Audit {
        Audit { store: self.clone() }
    }

    /// The authority of the store's owner, which `cargo capability approvals` and `audit` act with.
    pub fn operator(&self) -> Operator {
        Operator { store: self.clone() }
    }

    /// Waits until every record queued so far is durable. After an error they stay queued.
    pub async fn flush(&self) -> Result<(), StoreError> {
        self.backend().flush().await
    }

    /// Refuses new calls and decisions, on all clones, and flushes. Calls that are running still record their
    /// outcomes, and the store can still be read.
    pub async fn close(&self) -> Result<(), StoreError> {
        self.refuse(StoreError::Closed);
        self.flush().await
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// A keyed digest that is the same on every replica.
    pub(crate) fn digest(&self, parts: &[&[u8]]) -> Digest {
        Digest::keyed(&self.0.digest_key, parts)
    }

    pub(crate) fn has_room(&self) -> bool {
        self.0.refusal.get().is_none() && self.backend().has_room()
    }

    /// Waits, with no timeout of its own, until the queue of records has room.
    pub(crate) async fn room(&self) -> Result<(), StoreError> {
        self.check_writable()?;
        self.backend().room().await
    }

    /// Queues the record of a call that was admitted while there was room.
    pub(crate) fn force_record(&self, record: impl Into<Box<Record>>) {
        self.backend().push(record.into());
    }

    pub(crate) async fn look_up(&self, lookup: Lookup) -> Result<Known, StoreError> {
        let now = lookup.now;
        let known = self.backend().look_up(lookup).await?;
        Ok(Known { approval: known.approval.map(|approval| approval.seen_at(now)), ..known })
    }

    /// If this fails or is dropped, the call must not run. Should the intent commit all the same, the store undoes
    /// it and records the call as refused.
    pub(crate) async fn begin(&self, intent: Intent) -> Result<Begun, StoreError> {
        let answer = self.write(Write::Begin(Box::new(intent))).await?;
        Ok(if answer.is_written() { Begun::Recorded } else { Begun::Raced })
    }

    /// Queues the outcome at once. It is retried until it is durable, even if the future fails or is dropped.
    pub(crate) fn finish(&self, outcome: Outcome) -> impl Future<Output = Result<(), StoreError>> {
        let answer = self.backend().write(Write::Finish(Box::new(outcome)));
        async { answer.await.map(drop) }
    }

    pub(crate) async fn request_approval(
        &self,
        approval: Approval,
        record: Record,
        max_pending: usize,
    ) -> Result<Requested, StoreError> {
        let (approval, record) = (Box::new(approval), Box::new(record));
        Ok(match self.write(Write::Request { approval, record, max_pending }).await? {
            Answer::Written | Answer::Decided(_) => Requested::Created,
            Answer::Unmet => Requested::Raced,
            Answer::TooMany => Requested::TooMany,
        })
    }

    /// Decides a pending, unexpired approval and records that. `None` if it is anything else.
    pub(crate) async fn decide(
        &self,
        resolution: Resolution,
    ) -> Result<Option<Approval>, StoreError> {
        Ok(match self.write(Write::Decide(Box::new(resolution))).await? {
            Answer::Decided(approval) => Some(*approval),
            Answer::Written | Answer::Unmet | Answer::TooMany => None,
        })
    }

    /// Voids a pending or approved approval, and says whether it was one.
    pub(crate) async fn void_approval(&self, id: &ApprovalId) -> Result<bool, StoreError> {
        Ok(self.write(Write::Void(id.clone())).await?.is_written())
    }

    /// Closes an approval that was rejected, or used and answered. Only the first caller is told `true`.
    pub(crate) async fn deliver(&self, id: &ApprovalId) -> Result<bool, StoreError> {
        Ok(self.backend().write(Write::Deliver(id.clone())).await?.is_written())
    }

    pub(crate) async fn approval(
        &self,
        id: &ApprovalId,
        now: Timestamp,
    ) -> Result<Option<Approval>, StoreError> {
        Ok(self.backend().approval(id).await?.map(|approval| approval.seen_at(now)))
    }

    pub(crate) async fn approvals(
        &self,
        query: ApprovalQuery,
        now: Timestamp,
    ) -> Result<Vec<Approval>, StoreError> {
        let approvals = self.backend().approvals(query, now).await?;
        Ok(approvals.into_iter().map(|approval| approval.seen_at(now)).collect())
    }

    async fn write(&self, write: Write) -> Result<Answer, StoreError> {
        self.check_writable()?;
        self.backend().write(write).await
    }

    fn check_writable(&self) -> Result<(), StoreError> {
        self.0.refusal.get().cloned().map_or(Ok(()), Err)
    }

    fn refuse(&self, reason: StoreError) {
        self.0.refusal.get_or_init(|| reason);
    }
}

/// 244 bits from the operating system's generator.
fn random_secret() -> [u8; 32] {
    let halves = [uuid::Uuid::new_v4(), uuid::Uuid::new_v4()];
    Digest::of(halves.map(uuid::Uuid::into_bytes).as_flattened()).0
}
