//! The `resolve` and `limit` stages: whether a call is looked at at all.

use std::sync::Arc;

use super::limiter::{Exceeded, Limiter, Slot};
use super::trail::Trail;
use super::{Failure, Invocation};
use crate::audit::{PolicyRuling, Ruling};
use crate::catalogue::{Entry, Unreachable};
use crate::contract::Route;
use crate::{Code, Stage};

/// The places that a call holds among its actor's running calls, until its handler has really ended.
#[derive(Clone, Default)]
pub(crate) struct Slots {
    _held: Option<Arc<[Option<Slot>; 2]>>,
}

pub(crate) fn resolve<'a>(
    found: Option<&'a Arc<Entry>>,
    trail: &mut Trail,
) -> Result<&'a Arc<Entry>, Failure> {
    if let Some(entry) = found {
        trail.note(|record| record.definition = Some(entry.contract.hash()));
        match entry.reach(trail.call.actor(), trail.call.surface()) {
            Ok(()) => return Ok(entry),
            Err(Unreachable::Unexposed) => {}
            Err(Unreachable::Withdrawn(why)) => return Err(trail.fail(Code::Unavailable, why)),
            Err(Unreachable::HiddenBy(policy)) => {
                trail.note(|record| {
                    record
                        .policies
                        .push(PolicyRuling { policy: Arc::clone(policy), verdict: Ruling::Hide })
                });
            }
        }
    }
    // One answer, whether it is unknown, unexposed or hidden.
    let mut route = Route::Structured;
    trail.note(|record| route = record.route);
    Err(match route {
        Route::Structured => trail.fail(Code::NotFound, "There is no such tool."),
        route => trail.fail(
            Code::PolicyDenied,
            format!("This operation is not granted on the `{route}` route."),
        ),
    })
}

/// Slows the caller while the audit's queue is full. A call that never gets room is refused with no record,
/// since that is what keeps the queue bounded.
pub(crate) async fn wait_for_audit(trail: &mut Trail) -> Result<(), Failure> {
    trail.stage = Stage::Record;
    let mut waiting = Unrecorded(trail.hand_over());
    let room = trail.call.core().store.room().await;
    room.map_err(|error| waiting.0.store_failed(&error))?;
    trail.take_back(waiting.0.hand_over());
    Ok(())
}

/// A trail that writes no record if it is dropped.
pub(super) struct Unrecorded(pub(super) Trail);

impl Drop for Unrecorded {
    fn drop(&mut self) {
        self.0.discard();
    }
}

pub(crate) fn limit(
    entry: &Entry,
    invocation: &Invocation<'_>,
    trail: &mut Trail,
) -> Result<Slots, Failure> {
    trail.stage = Stage::Limit;
    let core = trail.call.core();
    if core.running.is_closed() {
        return Err(trail.fail(Code::Unavailable, "The server is shutting down."));
    }
    let shared = if trail.call.surface().is_model_driven() {
        enter(&core.limiter, "", trail)?
    } else {
        None
    };
    let own = enter(&entry.limiter, "_for", trail)?;
    if let Ok(arguments) = &invocation.arguments {
        check_size(arguments, trail)?;
    }
    Ok(Slots { _held: (shared.is_some() || own.is_some()).then(|| Arc::new([shared, own])) })
}

pub(crate) fn check_size(arguments: &str, trail: &Trail) -> Result<(), Failure> {
    let (size, most) = (arguments.len(), trail.call.core().catalogue.settings.max_input_bytes);
    if size > most {
        return Err(trail.fail(
            Code::InputTooLarge,
            format!("The arguments are {size} bytes, and `max_input_bytes` is {most}."),
        ));
    }
    Ok(())
}

/// `suffix` completes the name of the setting that a refusal gives.
fn enter(limiter: &Arc<Limiter>, suffix: &str, trail: &Trail) -> Result<Option<Slot>, Failure> {
    limiter.enter(trail.call.actor(), trail.started_at).map_err(|exceeded| match exceeded {
        Exceeded::Rate { rate, wait } => Failure {
            retry_after_ms: u64::try_from(wait.as_nanos().div_ceil(1_000_000)).ok(),
            ..trail.fail(
                Code::RateLimited,
                format!("Too many calls: `rate_limit{suffix}` allows {rate}."),
            )
        },
        Exceeded::Concurrency(most) => trail.fail(
            Code::RateLimited,
            format!("Too many calls at once: `concurrency_limit{suffix}` allows {most}."),
        ),
    })
}
