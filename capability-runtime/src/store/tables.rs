//! What a store holds beside the audit: all of it in memory, or the part that one transaction needs.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use jiff::Timestamp;

use super::operations::{Account, KeyUse, Known, Lookup};
use crate::approval::{Approval, ApprovalId, Status};
use crate::audit::Record;
use crate::{CallId, Digest};

#[derive(Default)]
pub(crate) struct Tables {
    pub(crate) approvals: HashMap<ApprovalId, Approval>,
    /// The newest approval for each fingerprint.
    pub(crate) newest: HashMap<Digest, ApprovalId>,
    /// Each requester's undecided approvals, with their expiries.
    pub(crate) undecided: HashMap<String, HashMap<ApprovalId, Timestamp>>,
    pub(crate) keys: HashMap<Digest, Key>,
    pub(crate) calls: HashMap<CallId, OpenCall>,
    pub(crate) balances: HashMap<Digest, Balance>,
}

/// The rows of [`Tables`] that were added, changed or removed, and the records that go with that.
#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) records: Vec<Record>,
    pub(crate) approvals: BTreeSet<ApprovalId>,
    pub(crate) keys: BTreeSet<Digest>,
    pub(crate) calls: BTreeSet<CallId>,
    pub(crate) spends: BTreeSet<(Digest, SpendId)>,
}

pub(crate) struct Key {
    pub(crate) used: KeyUse,
    pub(crate) expires_at: Timestamp,
}

impl Key {
    pub(crate) fn is_held(&self, now: Timestamp) -> bool {
        self.used.reply.is_none() || now < self.expires_at
    }
}

/// A call that has started, and what it holds until it has an outcome.
pub(crate) struct OpenCall {
    pub(crate) record: Record,
    pub(crate) approval: Option<ApprovalId>,
    pub(crate) key: Option<Digest>,
    pub(crate) accounts: Vec<Digest>,
}

pub(crate) type SpendId = (Timestamp, CallId);

/// What an account has spent. With the total kept, a call costs the same however many came before it.
#[derive(Default)]
pub(crate) struct Balance {
    /// The sum of all the account's stored spends, lapsed or not.
    pub(crate) total: u128,
    /// Those spends. A transaction loads only the ones that have lapsed or may be given back.
    pub(crate) spends: BTreeMap<SpendId, u64>,
    /// When the last of them lapses.
    pub(crate) expires_at: Timestamp,
}

impl Account {
    pub(crate) fn id(&self) -> Digest {
        Digest::keyed(&[0; 32], &[self.budget.as_bytes(), self.actor.as_bytes()])
    }

    /// Spends made at or before this time no longer count.
    pub(crate) fn horizon(&self, now: Timestamp) -> Timestamp {
        now.checked_sub(self.window).unwrap_or(Timestamp::MIN)
    }
}

impl Approval {
    pub(crate) fn status_at(&self, now: Timestamp) -> Status {
        match self.status {
            Status::Pending | Status::Approved if now >= self.expires_at => Status::Expired,
            status => status,
        }
    }

    pub(crate) fn seen_at(mut self, now: Timestamp) -> Self {
        self.status = self.status_at(now);
        self
    }

    /// Until when a repeated call finds it.
    pub(crate) fn open_until(&self) -> Timestamp {
        if self.delivered || self.status == Status::Void { Timestamp::MIN } else { self.expires_at }
    }

    /// Until when its inputs are needed. An operator needs them for as long as its call is unresolved.
    pub(crate) fn needed_until(&self) -> Timestamp {
        let is_running = self.status == Status::Used && self.reply.is_none() && !self.delivered;
        if is_running { Timestamp::MAX } else { self.open_until() }
    }

    /// Erases its inputs and its result. With the result gone there is nothing left to deliver.
    pub(crate) fn erase_payload(&mut self) {
        for proposal in std::iter::once(&mut self.requested).chain(&mut self.edited) {
            proposal.arguments = String::new();
            proposal.shown = String::new();
        }
        self.reply = None;
        self.delivered = true;
    }
}

impl Tables {
    pub(crate) fn known(&self, lookup: &Lookup) -> Known {
        let now = lookup.now;
        let spent = |account| u64::try_from(self.spent(account, now)).unwrap_or(u64::MAX);
        Known {
            approval: self.open_approval(lookup.fingerprint, now).cloned(),
            key: lookup.key.and_then(|key| self.held_key(key, now)).map(|key| key.used.clone()),
            spent: lookup.accounts.iter().map(spent).collect(),
        }
    }

    pub(crate) fn open_approval(&self, fingerprint: Digest, now: Timestamp) -> Option<&Approval> {
        let approval = self.approvals.get(self.newest.get(&fingerprint)?)?;
        (now < approval.open_until()).then_some(approval)
    }

    pub(crate) fn held_key(&self, key: Digest, now: Timestamp) -> Option<&Key> {
        self.keys.get(&key).filter(|key| key.is_held(now))
    }

    pub(crate) fn spent(&self, account: &Account, now: Timestamp) -> u128 {
        let Some(balance) = self.balances.get(&account.id()) else { return 0 };
        let horizon = account.horizon(now);
        let lapsed = balance.spends.iter().take_while(|((at, _), _)| *at <= horizon);
        balance.total.saturating_sub(lapsed.map(|(_, amount)| u128::from(*amount)).sum())
    }
}
