//! The `execute` stage, and the durable records around an effect.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tracing::Instrument as _;

use super::bounds::Bounds;
use super::context::Approved;
use super::entrance::Slots;
use super::history::{self, Past};
use super::path::Detour;
use super::trail::Trail;
use super::{Call, CallError, Failure, Reply, Success, conform};
use crate::audit::Event;
use crate::catalogue::Entry;
use crate::decision::Permit;
use crate::error::Fault;
use crate::handler::{Input, Output, Work};
use crate::store::operations::{Begun, Intent, Outcome};
use crate::{Code, Error, Result, Stage, contain, log};

/// A call that is ready for its handler.
pub(crate) struct Run<'a> {
    pub(crate) entry: &'a Arc<Entry>,
    pub(crate) arguments: &'a str,
    pub(crate) input: Input,
    pub(crate) slots: &'a Slots,
    pub(crate) bounds: &'a Bounds,
}

/// Runs a call that commits nothing, in the caller's own future, so that dropping that stops it.
pub(crate) async fn inline(
    run: Run<'_>,
    _permit: Permit,
    trail: &mut Trail,
) -> Result<Success, Failure> {
    attempts(run, trail).await
}

/// Records intent, runs the call and records its outcome, in a task that outlives the caller.
pub(crate) async fn durably(
    run: Run<'_>,
    permit: Permit,
    past: Past,
    delivers: bool,
    trail: &mut Trail,
) -> Result<Success, Detour> {
    let core = Arc::clone(trail.call.core());
    let approval = permit.approval().map(|approval| approval.id.clone()).filter(|_| delivers);
    let (entry, arguments, input) = (Arc::clone(run.entry), run.arguments.to_owned(), run.input);
    let (slots, bounds) = (run.slots.clone(), run.bounds.clone());

    trail.stage = Stage::Record;
    let mut own = trail.hand_over();
    (trail.stage, trail.in_doubt) = (Stage::Execute, entry.contract.side_effect().commits());
    let task = async move {
        let run =
            Run { entry: &entry, arguments: &arguments, input, slots: &slots, bounds: &bounds };
        // The trail goes back with the answer. If no one is left to take it, dropping it writes its record.
        (recorded(run, permit, past, &mut own).await, own)
    };
    let (ended, own) = match core.running.spawn(task.in_current_span()).await {
        Ok(ended) => ended,
        Err(lost) => return Err(trail.explain(lost.into()).into()),
    };
    let reply = match ended {
        Ok(reply) => reply,
        Err(not_started) => {
            (trail.stage, trail.in_doubt) = (Stage::Record, false);
            trail.take_back(own);
            return Err(not_started);
        }
    };
    if let Some(approval) = &approval {
        history::deliver(approval, trail).await;
    }
    reply.map_err(|error| Detour::Answer(Err(error)))
}

/// `Err` means that nothing was written and nothing ran.
async fn recorded(
    run: Run<'_>,
    permit: Permit,
    past: Past,
    trail: &mut Trail,
) -> Result<Reply, Detour> {
    let call = trail.call.clone();
    let store = &call.core().store;
    let approval = permit.approval();
    let (approval_id, key) =
        (approval.map(|approval| approval.id.clone()), past.claim.as_ref().map(|claim| claim.key));
    let intent = Intent {
        record: trail.snapshot(Event::Started).ok_or(Detour::Again)?,
        approval: approval_id.clone(),
        key: past.claim.map(|claim| *claim),
        spends: past.draws.into_iter().map(|draw| draw.under(approval)).collect(),
    };
    if store.begin(intent).await.map_err(|error| trail.store_failed(&error))? == Begun::Raced {
        return Err(Detour::Again);
    }

    if let Some(approval) = approval {
        call.run_under(Approved {
            id: approval.id.clone(),
            approver: approval
                .decided
                .as_ref()
                .map(|decided| decided.by.clone())
                .unwrap_or_default(),
            revision: approval.proposal().preview.as_ref().map(|preview| preview.revision.clone()),
        });
    }
    let (commits, bounds) = (run.entry.contract.side_effect().commits(), run.bounds);
    (trail.stage, trail.in_doubt) = (Stage::Execute, commits);
    let ran = if commits {
        attempts(run, trail).await
    } else {
        let waited = bounds.wait(&call, pin!(attempts(run, trail))).await;
        waited.unwrap_or_else(|stop| Err(bounds.explain(stop, trail)))
    };
    // A refusal or a call that commits nothing has changed nothing, so it gives back its key and its budget.
    let release = ran.as_ref().is_err_and(|failure| {
        !commits
            || (!failure.executed && matches!(failure.code, Code::DomainError | Code::Unavailable))
    });
    let edited = approval.is_some_and(|approval| approval.edited.is_some());
    let mut reply = ran.map(|success| Success { edited, ..success }).map_err(CallError::from);

    if let Some(record) = trail.conclude(&mut reply) {
        let kept = (approval_id.is_some() || key.is_some()).then(|| reply.clone());
        // The effect has happened, so the caller hears of it even if the store cannot yet.
        if let Err(error) = store.finish(Outcome { record: *record, reply: kept, release }).await {
            log::warn(format_args!(
                "call {} has ended, and its outcome is not on record yet: {error}",
                call.id()
            ));
        }
    }
    Ok(reply)
}

/// Runs the handler, again after a private error as often as the contract allows, and checks its result.
async fn attempts(
    Run { entry, arguments, mut input, slots, bounds }: Run<'_>,
    trail: &mut Trail,
) -> Result<Success, Failure> {
    let terms = entry.contract.terms();
    let retries =
        if terms.side_effect.is_read_only() || terms.idempotent { terms.retry } else { 0 };
    let mut failed = 0;
    loop {
        let error = match attempt(entry, input, arguments, slots, &trail.call).await {
            Ok(output) => return conform::check_result(entry, output, trail),
            Err(error) => error,
        };
        let pause = Duration::from_millis(50 << failed.min(5));
        let worth_retrying = failed < retries
            && matches!(error.0, Fault::Private(_))
            && !trail.call.is_cancelled()
            && tokio::time::Instant::now() + pause < bounds.deadline;
        if !worth_retrying {
            // A refusal on a retry says nothing about what the failed attempts did.
            let failure = trail.explain(error);
            return Err(Failure {
                executed: failure.executed || trail.in_doubt && failed > 0,
                ..failure
            });
        }
        trail.log(&format_args!("{error} (it will be tried again)"));
        failed += 1;
        Box::pin(tokio::time::sleep(pause)).await;
        input = contain::now(|| Ok(entry.handler.decode(arguments)?))
            .map_err(|error| trail.explain(error))?;
    }
}

async fn attempt(
    entry: &Entry,
    input: Input,
    arguments: &str,
    slots: &Slots,
    call: &Call,
) -> Result<Output> {
    match contain::now(|| entry.handler.run(input, arguments, call))? {
        Work::Async(work) => contain::later(work).await,
        Work::Blocking(work) => {
            // A thread cannot be stopped, so it keeps the call's slots until it really ends.
            let (slots, span) = (slots.clone(), tracing::Span::current());
            let thread = tokio::task::spawn_blocking(move || {
                let _slots = slots;
                span.in_scope(|| contain::now(work))
            });
            // Aborting keeps it from starting, if the call is dropped while it is still queued.
            tokio_util::task::AbortOnDropHandle::new(thread)
                .await
                .unwrap_or_else(|lost| Err(Error::private(lost)))
        }
    }
}
