//! Removing what is old, in transactions short enough for the application to go on writing.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use jiff::Timestamp;

use super::chain::{self, ChainKey, first_id_at};
use super::database::{Connection, Row, Value, unavailable};
use crate::StoreError;
use crate::audit::Pruned;
use crate::store::backend::CHAINS;

pub(super) async fn prune(
    mut connection: Connection,
    key: &ChainKey,
    before: Timestamp,
    now: Timestamp,
) -> Result<Pruned, StoreError> {
    let mut pruned = Pruned::default();
    loop {
        let start = Instant::now();
        let records = blocks(&mut connection, key, before).await?;
        let approvals = approvals(&mut connection, before, now).await?;
        let keys = keys(&mut connection, now).await?;
        if records + approvals + keys + balances(&mut connection, now).await? == 0 {
            break;
        }
        pruned.records += records;
        pruned.approvals += approvals;
        pruned.keys += keys;
        // SQLite has no queue for its write lock. A writer that polls for it must often find it free.
        tokio::time::sleep(start.elapsed()).await;
    }
    if let Some(sql) = connection.dialect().empty_log
        && connection.number(sql).await? != 0
    {
        return Err(unavailable(
            "the rows are removed, but a long read keeps their bytes in the file; prune again when it has ended",
        ));
    }
    connection.close().await;
    Ok(pruned)
}

/// Removes the oldest blocks, and moves their chains' bases past them.
async fn blocks(
    connection: &mut Connection,
    key: &ChainKey,
    before: Timestamp,
) -> Result<u64, StoreError> {
    connection.begin().await?;
    connection.lock(&[b"prune"]).await?;
    let end = first_id_at(before.as_microsecond());
    let blocks = chain::blocks(connection, i64::MIN, end - 1, 256).await?;
    if let (Some(first), Some(last)) = (blocks.first(), blocks.last()) {
        let terms: BTreeSet<_> =
            blocks.iter().flat_map(|it| it.terms()).map(|(term, _)| term).collect();
        let sql = "DELETE FROM capability_audit_terms WHERE term IN ({}) AND block BETWEEN ? AND ?";
        let range = [first.link.block.into(), last.link.block.into()];
        connection.run_for(sql, terms.into_iter().map(Into::into).collect(), &range).await?;
    }
    let ids = blocks.iter().map(|block| block.link.block.into()).collect();
    connection.run_for("DELETE FROM capability_audit_blocks WHERE id IN ({})", ids, &[]).await?;
    let bases: BTreeMap<_, _> = blocks.iter().map(|it| (it.link.block % CHAINS, it.link)).collect();
    for (chain, base) in bases {
        let row = vec![key.seal_base(chain, base).into(), chain.into()];
        connection.run("UPDATE capability_audit_chains SET base = ? WHERE chain = ?", row).await?;
    }
    connection.commit().await?;
    Ok(blocks.iter().map(|block| block.records().count().max(1) as u64).sum())
}

async fn approvals(
    connection: &mut Connection,
    before: Timestamp,
    now: Timestamp,
) -> Result<u64, StoreError> {
    // The outer test is for a row that changes while this waits for it.
    let sql = "UPDATE capability_approvals SET whole = ?, needed_until = ? WHERE needed_until <= ? AND id IN \
               (SELECT id FROM capability_approvals WHERE needed_until <= ? AND created_at < ? LIMIT 256) \
               RETURNING created_at";
    let values = vec!["".into(), i64::MAX.into(), now.into(), now.into(), before.into()];
    Ok(connection.run(sql, values).await?.len() as u64)
}

async fn keys(connection: &mut Connection, now: Timestamp) -> Result<u64, StoreError> {
    let sql = "DELETE FROM capability_keys WHERE expires_at <= ? AND length(reply) > 0 AND digest IN \
               (SELECT digest FROM capability_keys WHERE expires_at <= ? AND length(reply) > 0 LIMIT 1024) \
               RETURNING expires_at";
    Ok(connection.run(sql, vec![now.into(), now.into()]).await?.len() as u64)
}

/// Forgets the accounts whose spends have all lapsed.
async fn balances(connection: &mut Connection, now: Timestamp) -> Result<u64, StoreError> {
    connection.begin().await?;
    let sql = "SELECT account FROM capability_balances WHERE expires_at <= ? LIMIT 64";
    let lapsed = connection.run(sql, vec![now.into()]).await?;
    connection.lock(&lapsed.iter().map(|row| row.bytes(0)).collect::<Vec<_>>()).await?;
    let accounts = |rows: &[Row]| -> Vec<Value> {
        rows.iter().map(|row| row.bytes(0).to_vec().into()).collect()
    };
    let sql = "DELETE FROM capability_balances WHERE account IN ({}) AND expires_at <= ? RETURNING account";
    let removed = connection.run_for(sql, accounts(&lapsed), &[now.into()]).await?;
    connection
        .run_for("DELETE FROM capability_spends WHERE account IN ({})", accounts(&removed), &[])
        .await?;
    connection.commit().await?;
    Ok(removed.len() as u64)
}
