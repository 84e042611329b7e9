//! Repeats the call that an approval was asked for.

use std::sync::Arc;

use super::{Failure, Invocation, Reply, aiming, history, path};
use crate::approval::ApprovalId;
use crate::contract::Route;
use crate::runtime::Core;
use crate::{Actor, Code, Stage, Surface, log};

/// What the audit calls the model and the run that a resumed call belongs to.
#[derive(Default)]
pub(crate) struct Labels {
    pub(crate) selector: Option<Arc<str>>,
    pub(crate) run: Option<Arc<str>>,
}

/// Sends the stored call down the whole path again, as `requester` is now.
///
/// A surface resumes only its own approvals, and the requester gets the answer. With no surface it is the
/// application that resumes, and the answer is kept for the requester to collect.
pub(crate) async fn resume(
    core: &Arc<Core>,
    surface: Option<Surface>,
    requester: Actor,
    id: &ApprovalId,
    labels: Labels,
) -> Reply {
    let approval = core.store.approval(id, core.clock.now()).await.map_err(|error| {
        log::error(format_args!("approval {id} could not be read: {error}"));
        Failure::new(
            Code::Unavailable,
            Stage::Record,
            "The approval could not be read. Try again later.",
        )
    })?;
    let approval = approval
        .filter(|approval| approval.requester.id() == requester.id())
        .filter(|approval| {
            let came_by = |&own: &Surface| core.catalogue.views.came_by(own, approval);
            surface.as_ref().map_or_else(|| Surface::ALL.iter().any(came_by), came_by)
        })
        .filter(|approval| !approval.requested.arguments.is_empty())
        .ok_or_else(history::no_longer_open)?;
    let contract = core.catalogue.get(&approval.capability).map(|entry| &entry.contract);
    let name = contract.map_or(&*approval.capability, |contract| contract.tool_name());
    let invocation = match contract.and_then(|contract| contract.view()) {
        None => Invocation::new(requester, name, &*approval.requested.arguments),
        Some(view) => aiming::again(core, requester, name, view, &approval)?,
    };
    let invocation = Invocation {
        resumes: Some(Box::new(approval.clone())),
        delivers: surface.is_some(),
        route: Route::of(&approval.capability),
        selector: labels.selector,
        run: labels.run,
        ..invocation
    };
    path::call(core, approval.surface, invocation).await
}
