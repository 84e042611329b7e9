//! Definitions by hash. They ride along with the writer's next commit, and are never pruned.

use parking_lot::Mutex;

use super::database::Connection;
use crate::store::backend::Defined;
use crate::{Digest, StoreError};

/// The definitions that this process has not yet seen committed.
#[derive(Default)]
pub(super) struct Unsaved(Mutex<Vec<Defined>>);

impl Unsaved {
    pub(super) fn add(&self, definitions: Vec<Defined>) {
        self.0.lock().extend(definitions);
    }

    /// Inserts them in the connection's transaction, and says how many to [`forget`](Self::forget) if it commits.
    pub(super) async fn save(&self, connection: &mut Connection) -> Result<usize, StoreError> {
        let mut unsaved = self.0.lock().clone();
        // In one order, so that replicas that start together do not deadlock.
        unsaved.sort_by_key(|it| it.hash);
        let rows = unsaved.iter().map(|it| [it.hash.into(), (it.body)().into()]).collect();
        let sql = "INSERT INTO capability_definitions VALUES {} ON CONFLICT DO NOTHING";
        connection.run_rows(sql, rows).await?;
        Ok(unsaved.len())
    }

    pub(super) fn forget(&self, saved: usize) {
        self.0.lock().drain(..saved);
    }
}

pub(super) async fn one(
    connection: &mut Connection,
    hash: Digest,
) -> Result<Option<Vec<u8>>, StoreError> {
    let sql = "SELECT body FROM capability_definitions WHERE hash = ?";
    Ok(connection.run(sql, vec![hash.into()]).await?.first().map(|row| row.bytes(0).to_vec()))
}
