//! Definitions by hash. The writer saves them before its next batch, and they are never pruned.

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

    /// In a transaction of their own: replicas write the same rows, and a batch that stalls must hold up no other.
    pub(super) async fn save(&self, connection: &mut Connection) -> Result<(), StoreError> {
        let mut unsaved = self.0.lock().clone();
        if unsaved.is_empty() {
            return Ok(());
        }
        // In one order, so that replicas that start together do not deadlock.
        unsaved.sort_by_key(|it| it.hash);
        let rows = unsaved.iter().map(|it| [it.hash.into(), (it.body)().into()]).collect();
        let sql = "INSERT INTO capability_definitions VALUES {} ON CONFLICT DO NOTHING";
        connection.begin().await?;
        connection.run_rows(sql, rows).await?;
        connection.commit().await?;
        self.0.lock().drain(..unsaved.len());
        Ok(())
    }
}

pub(super) async fn one(
    connection: &mut Connection,
    hash: Digest,
) -> Result<Option<Vec<u8>>, StoreError> {
    let sql = "SELECT body FROM capability_definitions WHERE hash = ?";
    Ok(connection.run(sql, vec![hash.into()]).await?.first().map(|row| row.bytes(0).to_vec()))
}
