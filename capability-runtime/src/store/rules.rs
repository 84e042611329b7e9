//! What each write means. Every backend runs this code, on tables that it has locked.

use jiff::Timestamp;

use super::operations::{Intent, KeyUse, Outcome, Resolution, Spend};
use super::tables::{Changes, Key, OpenCall, Tables};
use crate::approval::{Approval, ApprovalId, Status};
use crate::audit::{Event, Finding, Record};
use crate::call::{Failure, Reply};
use crate::clock::after;
use crate::{Actor, CallId, Code, Stage};

/// A change that commits whole or not at all.
pub(crate) enum Write {
    Begin(Box<Intent>),
    Finish(Box<Outcome>),
    /// Undoes an intent that committed after its caller had given up, and so never ran.
    #[cfg_attr(not(any(feature = "sqlite", feature = "postgres")), allow(dead_code))]
    Abandon(CallId),
    Resolve(Box<Settlement>),
    Request {
        approval: Box<Approval>,
        record: Box<Record>,
        max_pending: usize,
    },
    Decide(Box<Resolution>),
    Void(ApprovalId),
    Deliver(ApprovalId),
}

/// An operator's word on an unresolved call.
pub(crate) struct Settlement {
    pub(crate) call_id: CallId,
    pub(crate) finding: Finding,
    pub(crate) by: Actor,
    pub(crate) note: Option<String>,
    pub(crate) at: Timestamp,
}

pub(crate) enum Answer {
    Written,
    Decided(Box<Approval>),
    /// Nothing was written, because the store is not in the state that the write needs.
    Unmet,
    TooMany,
}

impl Answer {
    pub(crate) fn is_written(&self) -> bool {
        matches!(self, Self::Written | Self::Decided(_))
    }
}

/// Applies writes to tables, and notes what they changed.
pub(crate) struct Rules<'a> {
    pub(crate) tables: &'a mut Tables,
    pub(crate) changes: &'a mut Changes,
}

impl Rules<'_> {
    pub(crate) fn apply(&mut self, write: &Write) -> Answer {
        let answer = match write {
            Write::Begin(intent) => self.begin(intent),
            Write::Finish(outcome) => Some(self.finish(outcome)),
            Write::Abandon(call_id) => self.abandon(*call_id),
            Write::Resolve(settlement) => self.resolve(settlement),
            Write::Request { approval, record, max_pending } => {
                self.request(approval, record, *max_pending)
            }
            Write::Decide(resolution) => self.decide(resolution),
            Write::Void(id) => self.void(id),
            Write::Deliver(id) => self.deliver(id),
        };
        answer.unwrap_or(Answer::Unmet)
    }

    fn begin(&mut self, intent: &Intent) -> Option<Answer> {
        let Record { call_id, at: now, .. } = intent.record;
        let fits = |spend: &Spend| {
            let total = self.tables.spent(&spend.account, now) + u128::from(spend.amount);
            spend.ceiling.is_none_or(|ceiling| total <= u128::from(ceiling))
        };
        let is_taken = intent.key.as_ref().and_then(|it| self.tables.held_key(it.key, now));
        if is_taken.is_some() || !intent.spends.iter().all(fits) {
            return None;
        }
        // This is the last check, and the first change.
        if let Some(id) = &intent.approval {
            let approval = self.change(id, |it| it.status_at(now) == Status::Approved)?;
            approval.status = Status::Used;
            approval.used_by_call = Some(call_id);
        }
        if let Some(claim) = &intent.key {
            let used = KeyUse { call_id, input: claim.input, started_at: now, reply: None };
            self.tables.keys.insert(claim.key, Key { used, expires_at: claim.expires_at });
            self.changes.keys.insert(claim.key);
        }
        for spend in &intent.spends {
            self.reserve(spend, call_id, now);
        }
        let call = OpenCall {
            record: intent.record.clone(),
            approval: intent.approval.clone(),
            key: intent.key.as_ref().map(|claim| claim.key),
            accounts: intent.spends.iter().map(|spend| spend.account.id()).collect(),
        };
        self.tables.calls.insert(call_id, call);
        self.changes.calls.insert(call_id);
        self.changes.records.push(intent.record.clone());
        Some(Answer::Written)
    }

    fn reserve(&mut self, spend: &Spend, call_id: CallId, now: Timestamp) {
        let (account, horizon) = (spend.account.id(), spend.account.horizon(now));
        let balance = self.tables.balances.entry(account).or_default();
        while let Some(lapsed) = balance.spends.first_entry().filter(|it| it.key().0 <= horizon) {
            let (id, amount) = lapsed.remove_entry();
            balance.total = balance.total.saturating_sub(amount.into());
            self.changes.spends.insert((account, id));
        }
        let reserved = balance.spends.entry((now, call_id)).or_default();
        let amount = spend.amount.min(u64::MAX - *reserved);
        *reserved += amount;
        balance.total += u128::from(amount);
        balance.expires_at = balance.expires_at.max(after(now, spend.account.window));
        self.changes.spends.insert((account, (now, call_id)));
    }

    fn finish(&mut self, outcome: &Outcome) -> Answer {
        self.changes.records.push(outcome.record.clone());
        // An operator may have resolved a call that was only slow. Then it holds nothing any more.
        if let Some(call) = self.close(outcome.record.call_id) {
            if outcome.release {
                self.release(&call);
            }
            self.keep_reply(&call, outcome.reply.as_ref());
        }
        Answer::Written
    }

    fn abandon(&mut self, call_id: CallId) -> Option<Answer> {
        let call = self.close(call_id)?;
        self.release(&call);
        if let Some(approval) = self.approval_of(&call) {
            approval.status = Status::Approved;
            approval.used_by_call = None;
        }
        self.changes.records.push(Record {
            event: Event::Refused,
            code: Some(Code::Unavailable),
            stage: Some(Stage::Record),
            ..call.record
        });
        Some(Answer::Written)
    }

    fn resolve(&mut self, settlement: &Settlement) -> Option<Answer> {
        let call = self.close(settlement.call_id)?;
        let (code, finding) = match settlement.finding {
            Finding::Happened => {
                self.keep_reply(&call, Some(&took_effect(settlement.call_id)));
                // The key's window starts again, or a late resolution would free it for a repeat.
                if let Some(key) = self.key_of(&call) {
                    let window = key.expires_at.duration_since(key.used.started_at);
                    key.expires_at = after(settlement.at, window.unsigned_abs());
                }
                (None, "It took effect.")
            }
            Finding::NotHappened => {
                self.release(&call);
                if let Some(approval) = self.approval_of(&call) {
                    approval.status = Status::Void;
                }
                (Some(Code::Cancelled), "It changed nothing.")
            }
        };
        self.changes.records.push(Record {
            event: Event::Resolved,
            actor: settlement.by.clone(),
            as_operator: true,
            policies: Vec::new(),
            summary: Some(match &settlement.note {
                Some(note) => format!("{finding} {note}"),
                None => finding.to_owned(),
            }),
            code,
            at: settlement.at,
            ..call.record
        });
        Some(Answer::Written)
    }

    fn close(&mut self, call_id: CallId) -> Option<OpenCall> {
        let call = self.tables.calls.remove(&call_id)?;
        self.changes.calls.insert(call_id);
        Some(call)
    }

    fn release(&mut self, call: &OpenCall) {
        if let Some(key) = call.key.filter(|_| self.key_of(call).is_some()) {
            self.tables.keys.remove(&key);
        }
        let id = (call.record.at, call.record.call_id);
        for account in &call.accounts {
            if let Some(balance) = self.tables.balances.get_mut(account)
                && let Some(amount) = balance.spends.remove(&id)
            {
                balance.total = balance.total.saturating_sub(amount.into());
                self.changes.spends.insert((*account, id));
            }
        }
    }

    fn keep_reply(&mut self, call: &OpenCall, reply: Option<&Reply>) {
        if let Some(key) = self.key_of(call) {
            key.used.reply = reply.cloned();
        }
        if let Some(approval) = self.approval_of(call) {
            approval.reply = reply.cloned();
        }
    }

    fn key_of(&mut self, call: &OpenCall) -> Option<&mut Key> {
        let digest = call.key?;
        let key = self.tables.keys.get_mut(&digest)?;
        (key.used.call_id == call.record.call_id).then(|| {
            self.changes.keys.insert(digest);
            key
        })
    }

    fn approval_of(&mut self, call: &OpenCall) -> Option<&mut Approval> {
        self.change(call.approval.as_ref()?, |it| it.used_by_call == Some(call.record.call_id))
    }

    fn request(&mut self, approval: &Approval, record: &Record, max: usize) -> Option<Answer> {
        let now = approval.created_at;
        if self.tables.open_approval(approval.fingerprint, now).is_some() {
            return None;
        }
        let undecided = self.tables.undecided.entry(approval.requester.id().into()).or_default();
        undecided.retain(|_, expires_at| now < *expires_at);
        if undecided.len() >= max {
            return Some(Answer::TooMany);
        }
        undecided.insert(approval.id.clone(), approval.expires_at);
        self.tables.newest.insert(approval.fingerprint, approval.id.clone());
        self.tables.approvals.insert(approval.id.clone(), approval.clone());
        self.changes.approvals.insert(approval.id.clone());
        self.changes.records.push(record.clone());
        Some(Answer::Written)
    }

    fn decide(&mut self, resolution: &Resolution) -> Option<Answer> {
        let Resolution { id, approve, edited, decided } = resolution;
        let approval = self.change(id, |it| it.status_at(decided.at) == Status::Pending)?;
        let (status, event) = match (approve, edited) {
            (true, None) => (Status::Approved, Event::Approved),
            (true, Some(_)) => (Status::Approved, Event::Edited),
            (false, _) => (Status::Rejected, Event::Rejected),
        };
        approval.status = status;
        approval.edited = edited.clone().filter(|_| *approve);
        approval.decided = Some(decided.clone());
        let approval = approval.clone();
        let (decider, capability) = (Actor::user(&decided.by), approval.capability.as_str());
        self.changes.records.push(Record {
            as_operator: decided.as_operator,
            surface: Some(approval.surface),
            definition: Some(approval.definition),
            approval_id: Some(id.clone()),
            approver: Some(decided.by.clone()),
            summary: Some(approval.proposal().summary.clone()),
            started_at: approval.created_at,
            ..Record::new(event, approval.requested_by_call, decider, capability.into(), decided.at)
        });
        Some(Answer::Decided(Box::new(approval)))
    }

    fn void(&mut self, id: &ApprovalId) -> Option<Answer> {
        self.change(id, |it| matches!(it.status, Status::Pending | Status::Approved))?.status =
            Status::Void;
        Some(Answer::Written)
    }

    fn deliver(&mut self, id: &ApprovalId) -> Option<Answer> {
        let has_answer = |it: &Approval| it.status == Status::Rejected || it.reply.is_some();
        let approval = self.change(id, |it| !it.delivered && has_answer(it))?;
        approval.delivered = true;
        approval.reply = None;
        Some(Answer::Written)
    }

    /// The approval to change, if it meets `condition`. No change leaves an approval pending.
    fn change(
        &mut self,
        id: &ApprovalId,
        condition: impl FnOnce(&Approval) -> bool,
    ) -> Option<&mut Approval> {
        let approval = self.tables.approvals.get_mut(id).filter(|approval| condition(approval))?;
        if let Some(undecided) = self.tables.undecided.get_mut(approval.requester.id()) {
            undecided.remove(id);
        }
        self.changes.approvals.insert(id.clone());
        Some(approval)
    }
}

fn took_effect(call_id: CallId) -> Reply {
    let message =
        "An operator found that this call took effect. Its result was lost. Do not repeat it.";
    let failure = Failure::new(Code::OutcomeUnknown, Stage::Execute, message);
    Err(Failure { executed: true, call_id: Some(call_id), ..failure }.into())
}
