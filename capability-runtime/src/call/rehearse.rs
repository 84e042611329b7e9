//! The call path up to the gate, with nothing recorded, reserved or run.

use std::borrow::Cow;
use std::pin::pin;
use std::sync::Arc;

use super::aiming::{self, Found};
use super::bounds::Bounds;
use super::entrance::Unrecorded;
use super::trail::{self, Trail};
use super::{Failure, Invocation, budgets, conform, entrance, gate, policies};
use crate::approval::{Approval, Proposal};
use crate::audit::Record;
use crate::catalogue::Entry;
use crate::decision::Required;
use crate::handler::Input;
use crate::runtime::Core;
use crate::schema::ParseError;
use crate::store::operations::Lookup;
use crate::trace::Trace;
use crate::{Actor, Gate, Preview, Runtime, Stage, Surface};

/// What would become of a call, as far as can be told without running it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rehearsal {
    /// What the audit would say so far. Its `code` and `stage` are set only if the call would be refused.
    pub record: Record,
    /// What its trace would say so far.
    pub trace: Trace,
    /// Who would have to agree, if nothing refuses it.
    pub gate: Option<Gate>,
    /// What they would be shown.
    pub preview: Option<Preview>,
    /// Whether it was the viewer's own call, and so went past `policy`.
    pub is_own: bool,
}

impl Runtime {
    /// A dry run for `viewer` to read. It writes no record, asks for no approval and uses no rate or budget.
    ///
    /// `validate`, `preview` and a policy's reason can all quote the actor's data. So unless the actor is the
    /// viewer, it stops after `policy` and gives each verdict without its reason.
    pub async fn rehearse(
        &self,
        viewer: &Actor,
        surface: Surface,
        mut invocation: Invocation<'_>,
    ) -> Rehearsal {
        let (core, is_own) = (&self.0, *viewer == invocation.actor);
        // No view is on screen in a rehearsal.
        invocation.aim = None;
        let Found { entry: found, .. } = aiming::find(core, surface, &mut invocation);
        let capability = found.map_or_else(|| trail::label(&invocation.name), |it| it.id.clone());
        let mut guard = Unrecorded(Trail::open(core, surface, capability, &mut invocation));
        let trail = &mut guard.0;
        trail.start_trace(found, &invocation, None);

        let judged = match entrance::resolve(found, trail) {
            Err(failure) => Err(failure),
            Ok(entry) => {
                let (bounds, call) =
                    (Bounds::starting_now(entry.timeout, None), trail.call.clone());
                let stages = async {
                    let sent = invocation.arguments.as_deref();
                    let (_, input, required) = judge(entry, sent, is_own, trail).await?;
                    if !is_own {
                        return Ok((required.gate(), None));
                    }
                    gate::validate(entry, &input, trail).await?;
                    Ok((
                        required.gate(),
                        gate::preview(entry, &input, required, false, trail).await?,
                    ))
                };
                let waited = bounds.wait(&call, pin!(stages)).await;
                waited.unwrap_or_else(|stop| Err(bounds.explain(stop, trail)))
            }
        };
        let (gate, preview) = judged.clone().ok().unzip();
        let (record, trace) = trail.rehearsed(&invocation, judged.err());
        Rehearsal { record, trace, gate, preview: preview.flatten(), is_own }
    }
}

/// Judges other `arguments` as if the approval's requester had sent them, and says which gate they would need.
pub(crate) async fn edit(
    core: &Arc<Core>,
    approval: &Approval,
    arguments: &str,
) -> Result<(Proposal, Gate), Failure> {
    let mut invocation = Invocation::new(approval.requester.clone(), "", arguments);
    let mut trail =
        Trail::open(core, approval.surface, approval.capability.as_str().into(), &mut invocation);
    trail.discard();
    let entry = entrance::resolve(core.catalogue.get(&approval.capability), &mut trail)?;
    let (bounds, call) = (Bounds::starting_now(entry.timeout, None), trail.call.clone());

    let stages = async {
        let (arguments, input, required) = judge(entry, Ok(arguments), true, &mut trail).await?;
        gate::validate(entry, &input, &mut trail).await?;
        let preview = gate::preview(entry, &input, required, true, &mut trail).await?;
        Ok((gate::proposal(entry, &arguments, preview), required.gate()))
    };
    let waited = bounds.wait(&call, pin!(stages)).await;
    waited.unwrap_or_else(|stop| Err(bounds.explain(stop, &trail)))
}

/// From the bound on size to `policy`. Budgets are read, and not drawn on.
async fn judge<'a>(
    entry: &Entry,
    sent: Result<&'a str, &ParseError>,
    gives_reasons: bool,
    trail: &mut Trail,
) -> Result<(Cow<'a, str>, Input, Required), Failure> {
    trail.stage = Stage::Limit;
    entrance::check_size(sent.unwrap_or_default(), trail)?;
    let (arguments, input) = conform::check_arguments(entry, sent, trail)?;
    let mut objections = policies::ask(entry, &arguments, &input, trail).await;

    let core = trail.call.core();
    let lookup = Lookup {
        // No approval has this for its fingerprint. Only the accounts are wanted.
        fingerprint: entry.contract.hash(),
        key: None,
        accounts: budgets::accounts(entry, trail.call.actor()),
        now: core.clock.now(),
    };
    let known = core.store.look_up(lookup).await.map_err(|error| trail.store_failed(&error))?;
    objections.append(&mut budgets::weigh(entry, &arguments, &known.spent, trail).1);
    if !gives_reasons {
        for objection in &mut objections {
            objection.reason = "The reason is only for the actor to read.".to_owned();
        }
    }
    let required = policies::decide(entry, &objections, trail)?;
    Ok((arguments, input, required))
}
