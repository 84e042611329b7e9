//! What the store already knows about a call: an earlier run of it, or an approval for it.

use std::sync::Arc;
use std::time::Duration;

use super::budgets::{self, Draw};
use super::path::Detour;
use super::trail::Trail;
use super::{CallError, Failure, Invocation, Reply};
use crate::approval::{Approval, ApprovalId, Status};
use crate::catalogue::Entry;
use crate::decision::{Objection, Required};
use crate::store::operations::{KeyClaim, KeyUse, Known, Lookup};
use crate::view::Registration;
use crate::{Actor, Code, Digest, Gate, Stage, Store, Surface, clock, fields, schema};

/// What a call has learnt in its earlier rounds.
pub(crate) struct History {
    /// Taken from the arguments as they were sent, so that it still names the call after an approver's edit.
    identity: Option<Box<Identity>>,
    /// The approval that the call has met. It can use no other, so it cannot outrun a twin and ask afresh.
    approval: Option<ApprovalId>,
    edit: Option<Arc<str>>,
    /// A call whose approval was voided is asked about again, even if nothing else would gate it now.
    pub(crate) least_gate: Gate,
}

/// How a repeat of a call is recognised.
#[derive(Clone)]
pub(crate) struct Identity {
    pub(crate) fingerprint: Digest,
    pub(crate) input: Digest,
    pub(crate) key: Option<Digest>,
}

/// What the store's answer means for a call that goes on.
#[derive(Default)]
pub(crate) struct Past {
    /// Pending or approved.
    pub(crate) approval: Option<Box<Approval>>,
    pub(crate) over_budget: Vec<Objection>,
    pub(crate) draws: Vec<Draw>,
    pub(crate) claim: Option<Box<KeyClaim>>,
}

impl Past {
    /// Whether the call takes something that must be on record before it runs.
    pub(crate) fn reserves(&self) -> bool {
        self.claim.is_some() || !self.draws.is_empty()
    }
}

impl History {
    pub(crate) fn new(invocation: &Invocation<'_>) -> Self {
        let approval = invocation.resumes.as_ref().map(|approval| approval.id.clone());
        Self { identity: None, approval, edit: None, least_gate: Gate::None }
    }

    /// The arguments that an approver put in place of those sent.
    pub(crate) fn edit(&self) -> Option<Arc<str>> {
        self.edit.clone()
    }

    pub(crate) fn identity(&self) -> Option<&Identity> {
        self.identity.as_deref()
    }

    /// Whether the store has a say in this call. An ungated read never waits for it.
    pub(crate) fn matters(
        &self,
        entry: &Entry,
        invocation: &Invocation<'_>,
        required: Required,
    ) -> bool {
        let terms = entry.contract.terms();
        let keyed = !terms.side_effect.is_read_only()
            && (invocation.key.is_some() || terms.idempotency_key.is_some());
        terms.side_effect.commits()
            || required.gate() != Gate::None
            || keyed
            || !entry.charges.is_empty()
            || self.approval.is_some()
            || self.identity.is_some()
    }

    /// Answers from an earlier run if there was one, waiting for it if it is still under way.
    pub(crate) async fn recall(
        &mut self,
        entry: &Entry,
        invocation: &Invocation<'_>,
        arguments: &str,
        trail: &mut Trail,
    ) -> Result<Past, Detour> {
        trail.stage = Stage::Record;
        let core = Arc::clone(trail.call.core());
        let canonical = schema::canonical(arguments);
        // A reference's input holds its bound values, so it needs no mount to say what it acts on.
        let mount = trail.call.target().filter(|_| entry.contract.view().is_some());
        let input = input_digest(&core.store, &canonical, mount.map(|it| it.registration()));
        trail.note(|record| record.input_digest = Some(input));
        let identity = self
            .identity
            .get_or_insert_with(|| Box::new(identify(entry, invocation, &canonical, input, trail)))
            .clone();

        let mut pause = Duration::from_millis(2);
        let known = loop {
            let accounts = budgets::accounts(entry, trail.call.actor());
            let lookup = Lookup {
                fingerprint: identity.fingerprint,
                key: identity.key,
                accounts,
                now: core.clock.now(),
            };
            let known =
                core.store.look_up(lookup).await.map_err(|error| trail.store_failed(&error))?;
            trail.stage = Stage::Approval;
            trail.in_doubt = self
                .is_running_elsewhere(entry, &identity, &known, invocation.delivers, trail)
                .await?;
            if !trail.in_doubt {
                break known;
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(100));
        };

        if let Some(edited) = known
            .approval
            .as_ref()
            .and_then(|approval| approval.edited.as_ref())
            .filter(|_| self.edit.is_none())
        {
            self.edit = Some(edited.arguments.as_str().into());
            return Err(Detour::Again);
        }
        let (draws, over_budget) = budgets::weigh(entry, arguments, &known.spent, trail);
        let expires_at = clock::after(trail.started_at, core.catalogue.settings.idempotency_window);
        let claim =
            identity.key.map(|key| Box::new(KeyClaim { key, input: identity.input, expires_at }));
        Ok(Past { approval: known.approval.map(Box::new), over_budget, draws, claim })
    }

    /// Whether another call is doing this one's work. If one has done it, or a person refused it, that is the answer.
    async fn is_running_elsewhere(
        &mut self,
        entry: &Entry,
        identity: &Identity,
        known: &Known,
        delivers: bool,
        trail: &mut Trail,
    ) -> Result<bool, Detour> {
        let approval = known
            .approval
            .as_ref()
            .filter(|open| self.approval.as_ref().is_none_or(|met| *met == open.id));
        if let Some(earlier) = &known.key {
            let Some(reply) = answer_of(earlier, identity, entry, trail)? else { return Ok(true) };
            if let Some(approval) = approval
                .filter(|approval| delivers && approval.used_by_call == Some(earlier.call_id))
            {
                deliver(&approval.id, trail).await;
            }
            return Err(replay(reply));
        }
        let Some(approval) = approval else {
            return if self.approval.is_some() { Err(no_longer_open().into()) } else { Ok(false) };
        };
        self.approval = Some(approval.id.clone());
        trail.note(|record| {
            record.approval_id = Some(approval.id.clone());
            record.approver = approval.decided.as_ref().map(|decided| decided.by.clone());
        });
        match (approval.status, &approval.reply) {
            (Status::Rejected, _) => {
                if delivers {
                    deliver(&approval.id, trail).await;
                }
                Err(rejection(approval).into())
            }
            (Status::Used, None) => Ok(true),
            (Status::Used, Some(reply)) if !delivers || deliver(&approval.id, trail).await => {
                Err(replay(reply.clone()))
            }
            (Status::Used | Status::Void | Status::Expired, _) => Err(no_longer_open().into()),
            (Status::Pending | Status::Approved, _) => Ok(false),
        }
    }

    /// Voids an approval that no longer covers the call, which then starts over from what was sent.
    pub(crate) async fn void(&mut self, approval: &Approval, trail: &mut Trail) -> Detour {
        match trail.call.core().store.void_approval(&approval.id).await {
            Err(error) => return trail.store_failed(&error).into(),
            // Another call voided or used it, and the next round finds out which.
            Ok(false) => {}
            Ok(true) => {
                (self.approval, self.edit, self.least_gate) =
                    (None, None, self.least_gate.max(approval.gate));
                trail.note(|record| (record.approval_id, record.approver) = (None, None));
            }
        }
        Detour::Again
    }
}

/// The same arguments are another input on another mount of a view.
pub(crate) fn input_digest(store: &Store, canonical: &str, mount: Option<&Registration>) -> Digest {
    match mount {
        None => store.digest(&[b"input", canonical.as_bytes()]),
        Some(mount) => store.digest(&[b"input", canonical.as_bytes(), mount.as_str().as_bytes()]),
    }
}

pub(crate) fn fingerprint(
    store: &Store,
    actor: &Actor,
    surface: Surface,
    definition: Digest,
    input: Digest,
) -> Digest {
    let (actor, surface) = (actor.id().as_bytes(), surface.as_str().as_bytes());
    store.digest(&[b"approval", actor, surface, definition.as_bytes(), input.as_bytes()])
}

fn identify(
    entry: &Entry,
    invocation: &Invocation<'_>,
    canonical: &str,
    input: Digest,
    trail: &Trail,
) -> Identity {
    let (store, terms) = (&trail.call.core().store, entry.contract.terms());
    let actor = trail.call.actor().id().as_bytes();
    let scoped = |source: &[u8], key: &str| {
        store.digest(&[b"key", actor, entry.id.as_bytes(), source, key.as_bytes()])
    };
    let declared = terms.idempotency_key.as_deref().and_then(|field| fields::get(canonical, field));
    let key = (declared
        .filter(|key| !matches!(*key, "null" | "\"\""))
        .map(|key| scoped(b"field", key)))
    .or_else(|| {
        invocation.key.as_deref().filter(|key| !key.is_empty()).map(|key| scoped(b"surface", key))
    })
    .or_else(|| invocation.resumes.as_ref()?.key);
    Identity {
        fingerprint: fingerprint(
            store,
            trail.call.actor(),
            trail.call.surface(),
            entry.contract.hash(),
            input,
        ),
        input,
        key: key.filter(|_| !terms.side_effect.is_read_only()),
    }
}

/// The answer of the earlier call with the same key, or `None` while it may still come.
fn answer_of(
    earlier: &KeyUse,
    identity: &Identity,
    entry: &Entry,
    trail: &Trail,
) -> Result<Option<Reply>, Failure> {
    if earlier.input != identity.input {
        let message =
            "This idempotency key was used with other arguments. Use a new key for a new call.";
        return Err(Failure::new(Code::IdempotencyConflict, Stage::Record, message));
    }
    if earlier.reply.is_none() && clock::after(earlier.started_at, entry.timeout) < trail.started_at
    {
        let message = format!(
            "Call {} started with this idempotency key, and its outcome is unknown. Do not repeat it; check whether it took effect.",
            earlier.call_id
        );
        return Err(Failure::new(Code::OutcomeUnknown, Stage::Record, message));
    }
    // A key outlives a deployment, and only the contract that a result meets says where its secrets are.
    if let Some(Ok(stored)) = &earlier.reply
        && entry.contract.output().check(&stored.json).is_err()
    {
        let message = "This call has already run. Its stored result is withheld, because the output schema has \
                       changed since. Do not repeat it.";
        let failure = Failure::new(Code::OutputInvalid, Stage::Result, message);
        return Ok(Some(Err(
            Failure { executed: true, call_id: Some(stored.call_id), ..failure }.into()
        )));
    }
    Ok(earlier.reply.clone())
}

/// Closes an approval whose answer is about to be given. `false` if another call has had it.
///
/// A write that fails may yet commit and erase the answer, so the caller gets it all the same. At worst a repeat
/// gets it too.
pub(super) async fn deliver(approval: &ApprovalId, trail: &Trail) -> bool {
    let delivered = trail.call.core().store.deliver(approval).await;
    delivered.inspect_err(|error| trail.log(error)).unwrap_or(true)
}

fn replay(mut reply: Reply) -> Detour {
    match &mut reply {
        Ok(success) => success.replayed = true,
        Err(CallError::Failed(failure)) => failure.replayed = true,
        Err(CallError::ApprovalRequired(_)) => {}
    }
    Detour::Answer(reply)
}

fn rejection(approval: &Approval) -> Failure {
    let reason = approval
        .decided
        .as_ref()
        .and_then(|decided| decided.reason.as_deref())
        .filter(|reason| !reason.is_empty());
    let reason = reason.map_or_else(String::new, |reason| format!(" Their reason: {reason}"));
    Failure::new(
        Code::ApprovalRejected,
        Stage::Approval,
        format!("A person rejected this call, so it did not run.{reason}"),
    )
}

pub(crate) fn no_longer_open() -> Failure {
    let message = "The approval is no longer open: another call has used it, or it has expired or no longer applies. \
                   Check whether the call took effect before asking again.";
    Failure::new(Code::ApprovalInvalid, Stage::Approval, message)
}
