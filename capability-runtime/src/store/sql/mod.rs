//! The store on SQLite or Postgres.
//!
//! Writes go through the [`queue`] to the [`writer`]. For each batch it [`load`]s the rows concerned, applies the
//! rules that the memory store applies, [`save`]s what changed and appends the records to a [`chain`].

mod approvals;
mod chain;
mod database;
mod definitions;
mod load;
mod packed;
#[cfg(feature = "postgres")]
mod postgres;
mod prune;
mod queue;
mod save;
mod schema;
mod search;
#[cfg(feature = "sqlite")]
mod sqlite;
mod verify;
mod writer;

use std::sync::Arc;
use std::thread::JoinHandle;

use jiff::Timestamp;

use self::database::Database;
#[cfg(feature = "postgres")]
pub(super) use self::postgres::Postgres;
use self::queue::Queue;
use self::schema::{KEY_NEEDED, Keys};
#[cfg(feature = "sqlite")]
pub(super) use self::sqlite::Sqlite;
use self::writer::Writer;
use super::backend::{Backend, Defined, Heads, Pending};
use super::operations::{Known, Lookup};
use super::rules::{Answer, Write};
use super::{Options, Store, StoreError};
use crate::Digest;
use crate::approval::{Approval, ApprovalId, ApprovalQuery};
use crate::audit::{AuditQuery, Entry, Pruned, Record, Verification};

pub(super) async fn open(database: impl Database, options: &Options) -> Result<Store, StoreError> {
    let url = database.url().map(str::to_owned);
    let mut connection = database.connect().await?;
    let keys =
        schema::prepare(&mut connection, options, url.as_deref().unwrap_or("the pool's database"))
            .await;
    connection.close().await;
    let keys = keys?;

    let (database, queue) = (Arc::new(database), Arc::new(Queue::default()));
    let chain_key = keys.as_ref().map(|keys| keys.chain.clone());
    let writer = Writer::spawn(database.clone(), chain_key, Arc::clone(&queue))?;
    let digest_key = keys.as_ref().map(|keys| keys.digest);
    let backend = Box::new(Sql { database, keys, queue, writer: Some(writer) });
    let store = Store::new(backend, digest_key.unwrap_or_default(), url);
    if digest_key.is_none() {
        store.refuse(KEY_NEEDED);
    }
    Ok(store)
}

struct Sql {
    database: Arc<dyn Database>,
    /// `None` when the store has an outside key that was not given, and so can only be read.
    keys: Option<Keys>,
    queue: Arc<Queue>,
    writer: Option<JoinHandle<()>>,
}

impl Drop for Sql {
    fn drop(&mut self) {
        self.queue.stop.cancel();
        if let Some(writer) = self.writer.take() {
            _ = writer.join();
        }
    }
}

impl Sql {
    fn keys(&self) -> Result<&Keys, StoreError> {
        self.keys.as_ref().ok_or(KEY_NEEDED)
    }
}

impl Backend for Sql {
    fn has_room(&self) -> bool {
        self.queue.has_room()
    }

    fn room(&self) -> Pending<'_, ()> {
        Box::pin(async {
            self.queue.room().await;
            Ok(())
        })
    }

    fn push(&self, record: Box<Record>) {
        self.queue.push(&record);
    }

    fn write(&self, write: Write) -> Pending<'_, Answer> {
        Box::pin(self.queue.submit(Some(write)).answer())
    }

    fn flush(&self) -> Pending<'_, ()> {
        Box::pin(async {
            if self.queue.unwritten() + self.queue.unanswered() > 0 {
                self.queue.submit(None).answer().await?;
            }
            Ok(())
        })
    }

    fn define(&self, definitions: Vec<Defined>) {
        self.queue.definitions.add(definitions);
    }

    fn definition(&self, hash: Digest) -> Pending<'_, Option<Vec<u8>>> {
        Box::pin(async move { definitions::one(&mut self.database.borrow().await?, hash).await })
    }

    fn look_up(&self, lookup: Lookup) -> Pending<'_, Known> {
        Box::pin(async move { load::look_up(&mut self.database.borrow().await?, &lookup).await })
    }

    fn approval<'a>(&'a self, id: &'a ApprovalId) -> Pending<'a, Option<Approval>> {
        Box::pin(async { approvals::one(&mut self.database.borrow().await?, id).await })
    }

    fn approvals(&self, query: ApprovalQuery, now: Timestamp) -> Pending<'_, Vec<Approval>> {
        Box::pin(
            async move { approvals::page(&mut self.database.borrow().await?, &query, now).await },
        )
    }

    fn open_calls(&self) -> Pending<'_, Vec<Record>> {
        Box::pin(async {
            let mut connection = self.database.borrow().await?;
            let rows = connection.run("SELECT body FROM capability_open_calls", Vec::new()).await?;
            rows.iter().map(|row| Ok(load::open_call(row)?.record)).collect()
        })
    }

    fn entries<'a>(&'a self, query: &'a AuditQuery, count: usize) -> Pending<'a, Vec<Entry>> {
        Box::pin(
            async move { search::entries(&mut self.database.borrow().await?, query, count).await },
        )
    }

    fn heads(&self) -> Pending<'_, Heads> {
        Box::pin(async { search::heads(&mut self.database.borrow().await?).await })
    }

    fn entries_past<'a>(&'a self, seen: &'a Heads) -> Pending<'a, (Vec<Entry>, Heads)> {
        Box::pin(async { search::entries_past(&mut self.database.borrow().await?, seen).await })
    }

    fn verify(&self) -> Pending<'_, Verification> {
        Box::pin(async { verify::verify(self.database.connect().await?, self.keys()?, None).await })
    }

    fn verify_before(&self, before: Timestamp) -> Pending<'_, Verification> {
        let end = Some(chain::first_id_at(before.as_microsecond()));
        Box::pin(
            async move { verify::verify(self.database.connect().await?, self.keys()?, end).await },
        )
    }

    fn prune(&self, before: Timestamp, now: Timestamp) -> Pending<'_, Pruned> {
        Box::pin(async move {
            prune::prune(self.database.connect().await?, &self.keys()?.chain, before, now).await
        })
    }
}
