//! Reading the rows that a batch of writes, or a lookup, depends on.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::database::{Connection, Row, Value, damaged};
use super::{approvals, packed};
use crate::approval::{ApprovalId, Status};
use crate::store::operations::{Account, KeyUse, Known, Lookup};
use crate::store::rules::Write;
use crate::store::tables::{Key, OpenCall, SpendId, Tables};
use crate::{CallId, Digest, StoreError};

#[derive(Default)]
struct Wanted {
    approvals: BTreeSet<ApprovalId>,
    fingerprints: BTreeSet<Digest>,
    requesters: BTreeSet<String>,
    /// The earliest time at which an approval is looked for.
    earliest: Option<Timestamp>,
    keys: BTreeSet<Digest>,
    /// Each account, with the time up to which its spends may have lapsed.
    accounts: BTreeMap<Digest, Timestamp>,
    spends: Vec<(Digest, SpendId)>,
}

pub(super) async fn look_up(
    connection: &mut Connection,
    lookup: &Lookup,
) -> Result<Known, StoreError> {
    let mut wanted = Wanted::default();
    wanted.fingerprint(lookup.fingerprint, lookup.now);
    wanted.keys.extend(lookup.key);
    lookup.accounts.iter().for_each(|account| wanted.account(account, lookup.now));
    let mut tables = Tables::default();
    wanted.load(connection, &mut tables).await?;
    Ok(tables.known(lookup))
}

/// Locks and loads all that `writes` can read or change.
///
/// Every transaction locks open calls, then names, then a chain, and each kind in order, so none deadlock.
pub(super) async fn for_writes(
    connection: &mut Connection,
    writes: &[&Write],
) -> Result<Tables, StoreError> {
    let (mut wanted, mut tables) = (Wanted::default(), Tables::default());
    // The calls that end, and whether they may give back what they reserved.
    let mut ending = BTreeMap::<CallId, bool>::new();
    for write in writes {
        match write {
            Write::Begin(intent) => {
                wanted.approvals.extend(intent.approval.clone());
                wanted.keys.extend(intent.key.as_ref().map(|claim| claim.key));
                intent
                    .spends
                    .iter()
                    .for_each(|spend| wanted.account(&spend.account, intent.record.at));
            }
            Write::Finish(outcome) => {
                *ending.entry(outcome.record.call_id).or_default() |= outcome.release
            }
            Write::Abandon(call_id) => _ = ending.insert(*call_id, true),
            Write::Resolve(settlement) => _ = ending.insert(settlement.call_id, true),
            Write::Request { approval, .. } => {
                wanted.fingerprint(approval.fingerprint, approval.created_at);
                wanted.requesters.insert(approval.requester.id().to_owned());
            }
            Write::Decide(resolution) => _ = wanted.approvals.insert(resolution.id.clone()),
            Write::Void(id) | Write::Deliver(id) => _ = wanted.approvals.insert(id.clone()),
        }
    }
    let lock = connection.for_update();
    let sql = format!(
        "SELECT body FROM capability_open_calls WHERE call_id IN ({{}}) ORDER BY call_id {lock}"
    );
    let rows = connection.run_for(&sql, values(ending.keys()), &[]).await?;
    // A damaged row must not stop the writes that share its batch. It stays, and listing it is an error.
    for call in rows.iter().filter_map(|row| open_call(row).ok()) {
        let call_id = call.record.call_id;
        wanted.approvals.extend(call.approval.clone());
        wanted.keys.extend(call.key);
        for account in call.accounts.iter().filter(|_| ending.get(&call_id) == Some(&true)) {
            wanted.accounts.entry(*account).or_insert(Timestamp::MIN);
            wanted.spends.push((*account, (call.record.at, call_id)));
        }
        tables.calls.insert(call_id, call);
    }
    connection.lock(&wanted.names()).await?;
    wanted.load(connection, &mut tables).await?;
    Ok(tables)
}

fn values<'a, T: Copy + Into<Value> + 'a>(keys: impl IntoIterator<Item = &'a T>) -> Vec<Value> {
    keys.into_iter().map(|key| (*key).into()).collect()
}

/// The body of an open call: its record, approval, key and accounts.
pub(super) type CallBody<'a> = (&'a [u8], Option<ApprovalId>, Option<Digest>, Vec<Digest>);

pub(super) fn open_call(row: &Row) -> Result<OpenCall, StoreError> {
    let read = |(record, approval, key, accounts): CallBody| {
        Some(OpenCall { record: packed::decode(record)?, approval, key, accounts })
    };
    postcard::from_bytes(row.bytes(0)).ok().and_then(read).ok_or_else(|| damaged("an open call"))
}

impl Wanted {
    fn fingerprint(&mut self, fingerprint: Digest, now: Timestamp) {
        self.fingerprints.insert(fingerprint);
        self.earliest = Some(self.earliest.map_or(now, |earliest| earliest.min(now)));
    }

    fn account(&mut self, account: &Account, now: Timestamp) {
        let horizon = self.accounts.entry(account.id()).or_insert(Timestamp::MIN);
        *horizon = account.horizon(now).max(*horizon);
    }

    fn names(&self) -> Vec<&[u8]> {
        let digests = self.fingerprints.iter().chain(&self.keys).chain(self.accounts.keys());
        let texts = self
            .approvals
            .iter()
            .map(ApprovalId::as_str)
            .chain(self.requesters.iter().map(|id| &**id));
        digests.map(|digest| &digest.0[..]).chain(texts.map(str::as_bytes)).collect()
    }

    async fn load(
        &self,
        connection: &mut Connection,
        tables: &mut Tables,
    ) -> Result<(), StoreError> {
        self.load_approvals(connection, tables).await?;
        self.load_keys(connection, tables).await?;
        self.load_balances(connection, tables).await
    }

    /// An approval that is damaged is left out, and so can be neither decided nor used.
    async fn load_approvals(
        &self,
        connection: &mut Connection,
        tables: &mut Tables,
    ) -> Result<(), StoreError> {
        let select = approvals::SELECT;
        if let Some(earliest) = self.earliest {
            let sql = format!(
                "{select} WHERE fingerprint IN ({{}}) AND open_until > ? ORDER BY open_until"
            );
            let rows =
                connection.run_for(&sql, values(&self.fingerprints), &[earliest.into()]).await?;
            for approval in rows.iter().filter_map(|row| approvals::read(row).ok()) {
                tables.newest.insert(approval.fingerprint, approval.id.clone());
                tables.approvals.insert(approval.id.clone(), approval);
            }
            for id in &self.requesters {
                let sql = "SELECT id, expires_at FROM capability_approvals \
                           WHERE requester = ? AND status = ? AND expires_at > ?";
                let values = vec![
                    approvals::requester(id),
                    Status::Pending.as_str().into(),
                    earliest.into(),
                ];
                let undecided = tables.undecided.entry(id.clone()).or_default();
                for row in connection.run(sql, values).await? {
                    undecided.insert(String::from_utf8_lossy(row.bytes(0)).into(), row.time(1)?);
                }
            }
        }
        if !self.approvals.is_empty() {
            let ids = self.approvals.iter().map(|id| id.as_str().into()).collect();
            let rows =
                connection.run_for(&format!("{select} WHERE id IN ({{}})"), ids, &[]).await?;
            for approval in rows.iter().filter_map(|row| approvals::read(row).ok()) {
                tables.approvals.insert(approval.id.clone(), approval);
            }
        }
        Ok(())
    }

    async fn load_keys(
        &self,
        connection: &mut Connection,
        tables: &mut Tables,
    ) -> Result<(), StoreError> {
        let sql = "SELECT digest, call_id, input, started_at, expires_at, reply FROM capability_keys \
                   WHERE digest IN ({})";
        for row in connection.run_for(sql, values(&self.keys), &[]).await? {
            // A key that is damaged stays held, and stops no other write.
            let used = KeyUse {
                call_id: row.call_id(1).unwrap_or(CallId(uuid::Uuid::nil())),
                input: Digest(row.array(2).unwrap_or_default()),
                started_at: row.time(3).unwrap_or_default(),
                reply: serde_json::from_slice(row.bytes(5)).ok(),
            };
            let expires_at = row.time(4).unwrap_or(Timestamp::MAX);
            tables.keys.insert(Digest(row.array(0)?), Key { used, expires_at });
        }
        Ok(())
    }

    async fn load_balances(
        &self,
        connection: &mut Connection,
        tables: &mut Tables,
    ) -> Result<(), StoreError> {
        for (account, horizon) in &self.accounts {
            // One statement, so that a lookup, which holds no lock, sees a total and spends that agree.
            let sql = "SELECT CAST(1 AS BIGINT), expires_at, total, CAST(0 AS BIGINT) \
                       FROM capability_balances WHERE account = ? \
                       UNION ALL SELECT 0, at, call_id, amount FROM capability_spends WHERE account = ? AND at <= ?";
            let values = vec![(*account).into(), (*account).into(), (*horizon).into()];
            let balance = tables.balances.entry(*account).or_default();
            for row in connection.run(sql, values).await? {
                if row.int(0)? == 1 {
                    balance.expires_at = row.time(1)?;
                    balance.total = u128::from_be_bytes(row.array(2)?);
                } else {
                    balance
                        .spends
                        .insert((row.time(1)?, row.call_id(2)?), row.int(3)?.cast_unsigned());
                }
            }
        }
        for &(account, (at, call_id)) in &self.spends {
            let sql =
                "SELECT amount FROM capability_spends WHERE account = ? AND at = ? AND call_id = ?";
            for row in connection.run(sql, vec![account.into(), at.into(), call_id.into()]).await? {
                let balance = tables.balances.entry(account).or_default();
                balance.spends.insert((at, call_id), row.int(0)?.cast_unsigned());
            }
        }
        Ok(())
    }
}
