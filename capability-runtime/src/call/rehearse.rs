//! The call path up to the gate, with nothing recorded and nothing run.

use std::pin::pin;
use std::sync::Arc;

use super::bounds::Bounds;
use super::trail::Trail;
use super::{Failure, Invocation, budgets, conform, entrance, gate, policies};
use crate::approval::{Approval, Proposal};
use crate::runtime::Core;
use crate::store::operations::Lookup;
use crate::{Gate, Stage};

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

    let waited = {
        let trail = &mut trail;
        let stages = pin!(async move {
            trail.stage = Stage::Limit;
            entrance::check_size(arguments, trail)?;
            let (arguments, input) = conform::check_arguments(entry, Ok(arguments), trail)?;
            let mut objections = policies::ask(entry, &arguments, &input, trail).await;

            let accounts = budgets::accounts(entry, &approval.requester);
            let lookup = Lookup {
                fingerprint: approval.fingerprint,
                key: None,
                accounts,
                now: core.clock.now(),
            };
            let known =
                core.store.look_up(lookup).await.map_err(|error| trail.store_failed(&error))?;
            objections.append(&mut budgets::weigh(entry, &arguments, &known.spent, trail).1);
            let required = policies::decide(entry, &objections, trail)?;

            gate::validate(entry, &input, trail).await?;
            let preview = gate::preview(entry, &input, required, true, trail).await?;
            Ok((gate::proposal(entry, &arguments, preview), required.gate()))
        });
        bounds.wait(&call, stages).await
    };
    waited.unwrap_or_else(|stop| Err(bounds.explain(stop, &trail)))
}
