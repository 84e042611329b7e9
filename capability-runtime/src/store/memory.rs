//! A store that ends with its process.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::backend::{Backend, CHAINS, Defined, Heads, Pending};
use super::operations::{Known, Lookup};
use super::rules::{Answer, Rules, Write};
use super::tables::{Changes, Tables};
use crate::approval::{Approval, ApprovalId, ApprovalQuery};
use crate::audit::{AuditQuery, Entry, Order, Position, Pruned, Record, Verification};
use crate::{Actor, Digest};

/// How many of the newest records are kept, and how many approvals before finished ones are forgotten.
pub(super) const KEPT: usize = 10_000;

#[derive(Default)]
pub(super) struct Memory {
    tables: Mutex<Swept>,
    log: Mutex<Log>,
    definitions: Mutex<BTreeMap<Digest, Defined>>,
}

#[derive(Default)]
struct Swept {
    tables: Tables,
    rows_after_sweep: usize,
}

impl Swept {
    fn rows(&self) -> usize {
        self.tables.approvals.len() + self.tables.keys.len() + self.tables.balances.len()
    }

    /// Forgets what has lapsed, each time the tables have doubled.
    fn sweep_if_due(&mut self, now: Timestamp) {
        if self.rows() < KEPT.max(2 * self.rows_after_sweep) {
            return;
        }
        let Tables { approvals, newest, undecided, keys, balances, .. } = &mut self.tables;
        approvals.retain(|_, approval| now < approval.needed_until());
        newest.retain(|_, id| approvals.contains_key(id));
        undecided.retain(|_, waiting| waiting.values().any(|expires_at| now < *expires_at));
        keys.retain(|_, key| key.is_held(now));
        balances.retain(|_, balance| now < balance.expires_at);
        self.rows_after_sweep = self.rows();
    }
}

/// The newest records. Each is a block of its own, in the first chain.
#[derive(Default)]
struct Log {
    records: VecDeque<Box<Record>>,
    written: i64,
}

impl Log {
    fn push(&mut self, record: Box<Record>) {
        if self.records.len() == KEPT {
            self.records.pop_front();
        }
        self.records.push_back(record);
        self.written += 1;
    }

    fn iter(&self) -> impl DoubleEndedIterator<Item = (Position, &Record)> {
        let first = self.written + 1 - self.records.len() as i64;
        let position = move |offset| Position { block: (first + offset as i64) * CHAINS, index: 0 };
        self.records.iter().enumerate().map(move |(offset, record)| (position(offset), &**record))
    }

    fn heads(&self) -> Heads {
        let mut heads = Heads::default();
        heads.advance(self.written * CHAINS);
        heads
    }
}

/// The record as a database would give it back. Doing this on the way out keeps it off the call path.
fn as_stored(record: &Record) -> Record {
    Record { actor: Actor::new(record.actor.kind(), record.actor.id()), ..record.clone() }
}

fn entry((position, record): (Position, &Record)) -> Entry {
    Entry { position, record: as_stored(record) }
}

fn ready<'a, T: Send + 'a>(value: T) -> Pending<'a, T> {
    Box::pin(std::future::ready(Ok(value)))
}

impl Backend for Memory {
    fn has_room(&self) -> bool {
        true
    }

    fn room(&self) -> Pending<'_, ()> {
        ready(())
    }

    fn push(&self, record: Box<Record>) {
        self.log.lock().push(record);
    }

    fn write(&self, write: Write) -> Pending<'_, Answer> {
        let mut swept = self.tables.lock();
        let mut changes = Changes::default();
        let answer = Rules { tables: &mut swept.tables, changes: &mut changes }.apply(&write);
        for record in changes.records {
            swept.sweep_if_due(record.at);
            self.push(Box::new(record));
        }
        ready(answer)
    }

    fn flush(&self) -> Pending<'_, ()> {
        ready(())
    }

    fn define(&self, definitions: Vec<Defined>) {
        self.definitions.lock().extend(definitions.into_iter().map(|it| (it.hash, it)));
    }

    fn definition(&self, hash: Digest) -> Pending<'_, Option<Vec<u8>>> {
        ready(self.definitions.lock().get(&hash).map(|it| (it.body)()))
    }

    fn look_up(&self, lookup: Lookup) -> Pending<'_, Known> {
        ready(self.tables.lock().tables.known(&lookup))
    }

    fn approval<'a>(&'a self, id: &'a ApprovalId) -> Pending<'a, Option<Approval>> {
        ready(self.tables.lock().tables.approvals.get(id).cloned())
    }

    fn approvals(&self, query: ApprovalQuery, now: Timestamp) -> Pending<'_, Vec<Approval>> {
        fn age(approval: &Approval) -> (Timestamp, &ApprovalId) {
            (approval.created_at, &approval.id)
        }
        let approvals = &self.tables.lock().tables.approvals;
        let cursor = query.after.as_ref().map(|id| approvals.get(id));
        let mut found: Vec<_> = approvals
            .values()
            .filter(|approval| query.matches(approval, now))
            .filter(|it| cursor.is_none_or(|last| last.is_some_and(|last| age(it) < age(last))))
            .collect();
        found.sort_by(|a, b| age(b).cmp(&age(a)));
        ready(found.into_iter().take(query.page_size()).cloned().collect())
    }

    fn open_calls(&self) -> Pending<'_, Vec<Record>> {
        let calls = &self.tables.lock().tables.calls;
        ready(calls.values().map(|call| as_stored(&call.record)).collect())
    }

    fn entries<'a>(&'a self, query: &'a AuditQuery, count: usize) -> Pending<'a, Vec<Entry>> {
        let log = self.log.lock();
        let found = log.iter().filter(|(position, record)| query.matches(*position, record));
        ready(match query.order {
            Order::NewestFirst => found.rev().take(count).map(entry).collect(),
            Order::OldestFirst => found.take(count).map(entry).collect(),
        })
    }

    fn heads(&self) -> Pending<'_, Heads> {
        ready(self.log.lock().heads())
    }

    fn entries_past<'a>(&'a self, seen: &'a Heads) -> Pending<'a, (Vec<Entry>, Heads)> {
        let log = self.log.lock();
        let unseen = log.iter().rev().take_while(|(position, _)| !seen.covers(*position));
        let mut entries: Vec<_> = unseen.map(entry).collect();
        entries.reverse();
        ready((entries, log.heads()))
    }

    fn verify(&self) -> Pending<'_, Verification> {
        self.verify_before(Timestamp::MAX)
    }

    fn verify_before(&self, before: Timestamp) -> Pending<'_, Verification> {
        let log = self.log.lock();
        let records = log.records.iter().take_while(|record| record.at < before).count() as u64;
        ready(Verification { records, keyed: false, broken: None })
    }

    fn prune(&self, before: Timestamp, now: Timestamp) -> Pending<'_, Pruned> {
        let mut pruned = Pruned::default();
        let tables = &mut self.tables.lock().tables;
        for approval in tables.approvals.values_mut() {
            let is_erased = approval.requested.arguments.is_empty();
            if approval.created_at < before && approval.needed_until() <= now && !is_erased {
                approval.erase_payload();
                pruned.approvals += 1;
            }
        }
        pruned.keys = tables.keys.extract_if(|_, key| !key.is_held(now)).count() as u64;
        let records = &mut self.log.lock().records;
        while records.pop_front_if(|record| record.at < before).is_some() {
            pruned.records += 1;
        }
        ready(pruned)
    }
}
