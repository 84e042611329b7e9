//! Writing back the rows that a batch changed, a table at a time.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::database::{Connection, Value, unavailable};
use super::load::CallBody;
use super::{approvals, packed};
use crate::store::tables::{Changes, Tables};
use crate::{Digest, StoreError};

pub(super) async fn save(
    connection: &mut Connection,
    mut tables: Tables,
    changes: &Changes,
) -> Result<(), StoreError> {
    let approvals = changes.approvals.iter().filter_map(|id| tables.approvals.remove(id)).collect();
    approvals::save(connection, approvals).await?;
    calls(connection, &mut tables, changes).await?;
    keys(connection, &tables, changes).await?;
    spends(connection, &tables, changes).await
}

async fn calls(
    connection: &mut Connection,
    tables: &mut Tables,
    changes: &Changes,
) -> Result<(), StoreError> {
    let (mut opened, mut closed) = (Vec::new(), Vec::new());
    for &call_id in &changes.calls {
        let Some(call) = tables.calls.remove(&call_id) else {
            closed.push(call_id.into());
            continue;
        };
        let mut record = Vec::new();
        packed::encode(&call.record, &mut record);
        let body: CallBody = (&record, call.approval, call.key, call.accounts);
        opened.push([call_id.into(), postcard::to_allocvec(&body).map_err(unavailable)?.into()]);
    }
    connection
        .run_for("DELETE FROM capability_open_calls WHERE call_id IN ({})", closed, &[])
        .await?;
    let sql = "INSERT INTO capability_open_calls VALUES {} ON CONFLICT (call_id) DO UPDATE SET body = excluded.body";
    connection.run_rows(sql, opened).await
}

async fn keys(
    connection: &mut Connection,
    tables: &Tables,
    changes: &Changes,
) -> Result<(), StoreError> {
    let (mut held, mut released) = (Vec::new(), Vec::new());
    for &digest in &changes.keys {
        let Some(key) = tables.keys.get(&digest) else {
            released.push(digest.into());
            continue;
        };
        let reply =
            key.used.reply.as_ref().map(serde_json::to_vec).transpose().map_err(unavailable)?;
        held.push([
            digest.into(),
            key.used.call_id.into(),
            key.used.input.into(),
            key.used.started_at.into(),
            key.expires_at.into(),
            reply.unwrap_or_default().into(),
        ]);
    }
    connection.run_for("DELETE FROM capability_keys WHERE digest IN ({})", released, &[]).await?;
    let sql = "INSERT INTO capability_keys VALUES {} ON CONFLICT (digest) DO UPDATE SET \
               call_id = excluded.call_id, input = excluded.input, started_at = excluded.started_at, \
               expires_at = excluded.expires_at, reply = excluded.reply";
    connection.run_rows(sql, held).await
}

async fn spends(
    connection: &mut Connection,
    tables: &Tables,
    changes: &Changes,
) -> Result<(), StoreError> {
    let (mut added, mut balances) = (Vec::new(), BTreeMap::new());
    let mut removed = BTreeMap::<Digest, Vec<(Timestamp, Value)>>::new();
    for &(account, id @ (at, call_id)) in &changes.spends {
        let Some(balance) = tables.balances.get(&account) else { continue };
        balances.entry(account).or_insert_with(|| {
            [account.into(), balance.total.to_be_bytes().to_vec().into(), balance.expires_at.into()]
        });
        match balance.spends.get(&id) {
            Some(amount) => {
                added.push([account.into(), at.into(), call_id.into(), amount.cast_signed().into()])
            }
            None => removed.entry(account).or_default().push((at, call_id.into())),
        }
    }
    for (account, spends) in removed {
        // They are in order of time, so each chunk is a short stretch of the primary key.
        for chunk in spends.chunks(64) {
            let (Some((first, _)), Some((last, _))) = (chunk.first(), chunk.last()) else {
                continue;
            };
            let sql = "DELETE FROM capability_spends WHERE call_id IN ({}) AND account = ? AND at BETWEEN ? AND ?";
            let calls = chunk.iter().map(|(_, call_id)| call_id.clone()).collect();
            connection
                .run_for(sql, calls, &[account.into(), (*first).into(), (*last).into()])
                .await?;
        }
    }
    let sql = "INSERT INTO capability_spends VALUES {} \
               ON CONFLICT (account, at, call_id) DO UPDATE SET amount = excluded.amount";
    connection.run_rows(sql, added).await?;
    let sql = "INSERT INTO capability_balances VALUES {} \
               ON CONFLICT (account) DO UPDATE SET total = excluded.total, expires_at = excluded.expires_at";
    connection.run_rows(sql, balances.into_values().collect()).await
}
