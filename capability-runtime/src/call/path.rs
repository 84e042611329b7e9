//! The call path. Every call on every surface goes through [`call`], and every resumed call goes through it again.

use std::pin::pin;
use std::sync::Arc;

use tracing::Instrument as _;

use super::aiming::{self, Found};
use super::bounds::{Bounds, Stop};
use super::entrance::{self, Slots};
use super::history::{History, Past};
use super::trail::{self, Trail};
use super::{
    CallError, Failure, Invocation, Reply, Success, budgets, conform, execute, gate, policies, span,
};
use crate::catalogue::Entry;
use crate::decision::{self, Admission};
use crate::runtime::Core;
use crate::view::Located;
use crate::{Code, Stage, Surface};

/// How often a call starts over, after an edit, a void approval or a race, before it gives up.
const ROUNDS: usize = 8;

/// Why a round did not reach the handler.
pub(crate) enum Detour {
    /// The call has its answer: a refusal, a wait, or the stored answer of an earlier run.
    Answer(Reply),
    /// The facts have changed, so everything from `parse` on is decided again.
    Again,
}

impl From<Failure> for Detour {
    fn from(failure: Failure) -> Self {
        Self::Answer(Err(failure.into()))
    }
}

/// Answers one call and records it.
pub(crate) async fn call(
    core: &Arc<Core>,
    came_by: Surface,
    mut invocation: Invocation<'_>,
) -> Reply {
    let _running = core.running.token();
    let Found { entry: found, surface, view } = aiming::find(core, came_by, &mut invocation);
    let capability =
        found.map_or_else(|| trail::label(&invocation.name), |entry| Arc::clone(&entry.id));
    let span = span::open(&capability, surface);
    let mut trail = Trail::open(core, surface, capability, &mut invocation);
    trail.watch(came_by, found, &invocation);

    // `resolve` comes before `parse`, so that no field error can reveal a hidden capability.
    let resolved = entrance::resolve(found, &mut trail);
    let timeout = resolved.as_ref().map_or(core.catalogue.settings.timeout, |entry| entry.timeout);
    let bounds = Bounds::starting_now(timeout, invocation.cancellation.take());

    let call = trail.call.clone();
    let waited = {
        let stages = pin!(stages(resolved, view, &mut invocation, &bounds, &mut trail));
        bounds.wait(&call, pin!(stages.instrument(span.clone()))).await
    };
    let mut reply = waited.unwrap_or_else(|stop| Err(bounds.explain(stop, &trail).into()));
    trail.close(&mut reply);
    span::close(&span, &call, &reply);
    reply
}

async fn stages(
    resolved: Result<&Arc<Entry>, Failure>,
    view: Option<Box<Located<'_>>>,
    invocation: &mut Invocation<'_>,
    bounds: &Bounds,
    trail: &mut Trail,
) -> Reply {
    if !trail.call.core().store.has_room() {
        Box::pin(entrance::wait_for_audit(trail)).await?;
    }
    let entry = resolved?;
    let slots = entrance::limit(entry, invocation, trail)?;
    if let Some(view) = view {
        aiming::settle(*view, invocation, trail)?;
    }
    let mut history = History::new(invocation);
    for _ in 0..ROUNDS {
        let reply = match round(entry, invocation, &mut history, &slots, bounds, trail).await {
            Ok(success) => Ok(success),
            Err(Detour::Answer(reply)) => reply,
            Err(Detour::Again) => continue,
        };
        // Last of all, so that it also covers an answer that was stored for another surface.
        return reply
            .map(|success| conform::withhold_secrets(entry, trail.call.surface(), success));
    }
    Err(CallError::from(
        trail.fail(
            Code::Unavailable,
            "Other calls kept getting ahead of this one, so it did not run.",
        ),
    ))
}

async fn round(
    entry: &Arc<Entry>,
    invocation: &Invocation<'_>,
    history: &mut History,
    slots: &Slots,
    bounds: &Bounds,
    trail: &mut Trail,
) -> Result<Success, Detour> {
    // `parse` and `schema`. From here on, `arguments` is the one value that is judged, shown, approved and run.
    let edit = history.edit();
    let sent = edit.as_deref().map_or_else(|| invocation.arguments.as_deref(), Ok);
    let (arguments, input) = conform::check_arguments(entry, sent, trail)?;

    // `policy`. It comes before any domain rule or stored answer, so that a denied caller learns nothing.
    let mut objections = policies::ask(entry, &arguments, &input, trail).await;
    if !entry.rules.is_empty() && bounds.is_overdue() {
        return Err(bounds.explain(Stop::Timeout, trail).into());
    }
    let mut required = policies::decide(entry, &objections, trail)?;

    // What the store knows: an earlier run to answer from, an open approval, what the budgets have left.
    let mut past = Past::default();
    if history.matters(entry, invocation, required) {
        past = Box::pin(history.recall(entry, invocation, &arguments, trail)).await?;
        objections.append(&mut past.over_budget);
        required = policies::decide(entry, &objections, trail)?.at_least(history.least_gate);
    }

    // `domain`. No person is asked about a call that could not run anyway.
    gate::validate(entry, &input, trail).await?;

    // `approval`.
    let preview = gate::preview(entry, &input, required, past.approval.is_some(), trail).await?;
    let over = budgets::passed(&past.draws);
    let permit = match decision::admit(required, past.approval.take(), preview.as_ref(), &over) {
        Admission::Run(permit) => permit,
        Admission::Wait(approval) => return Err(gate::wait(&approval, trail)),
        Admission::Void(approval) => return Err(Box::pin(history.void(&approval, trail)).await),
        Admission::Ask(gate) => {
            let proposal = gate::proposal(entry, &arguments, preview);
            let ask = gate::ask(entry, gate, proposal, objections, over, history, trail);
            return Err(Box::pin(ask).await);
        }
    };

    // Record intent, `execute`, `result`, record outcome.
    let run = execute::Run { entry, arguments: &arguments, input, slots, bounds };
    if entry.contract.side_effect().commits() || permit.approval().is_some() || past.reserves() {
        Box::pin(execute::durably(run, permit, past, invocation.delivers, trail)).await
    } else {
        trail.stage = Stage::Execute;
        Ok(execute::inline(run, permit, trail).await?)
    }
}
