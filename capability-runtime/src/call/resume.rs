//! Repeats the call that an approval was asked for.

use std::sync::Arc;

use super::trail::{self, Trail};
use super::{Failure, Invocation, Reply, aiming, history, path};
use crate::approval::{Approval, ApprovalId};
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
    let Labels { selector, run } = labels;
    let approval = match theirs(core, surface, &requester, id).await {
        Ok(approval) => approval,
        Err(failure) => return refuse(core, surface, requester, id, failure),
    };
    let contract = core.catalogue.get(&approval.capability).map(|entry| &entry.contract);
    let name = contract.map_or(&*approval.capability, |contract| contract.tool_name());
    let invocation = match contract.and_then(|contract| contract.view()) {
        None => Invocation::new(requester, name, &*approval.requested.arguments),
        Some(view) => match aiming::again(core, requester.clone(), name, view, &approval) {
            Ok(invocation) => invocation,
            Err(failure) => return refuse(core, surface, requester, id, failure),
        },
    };
    let invocation = Invocation {
        resumes: Some(Box::new(approval.clone())),
        delivers: surface.is_some(),
        route: Route::of(&approval.capability),
        selector,
        run,
        ..invocation
    };
    path::call(core, approval.surface, invocation).await
}

/// The approval, if `requester` asked for it by way of `surface` and its arguments are still kept.
async fn theirs(
    core: &Core,
    surface: Option<Surface>,
    requester: &Actor,
    id: &ApprovalId,
) -> Result<Approval, Failure> {
    let approval = core.store.approval(id, core.clock.now()).await.map_err(|error| {
        log::error(format_args!("approval {id} could not be read: {error}"));
        Failure::new(
            Code::Unavailable,
            Stage::Record,
            "The approval could not be read. Try again later.",
        )
    })?;
    approval
        .filter(|approval| approval.requester.id() == requester.id())
        .filter(|approval| {
            let came_by = |&own: &Surface| core.catalogue.views.came_by(own, approval);
            surface.as_ref().map_or_else(|| Surface::ALL.iter().any(came_by), came_by)
        })
        .filter(|approval| !approval.requested.arguments.is_empty())
        .ok_or_else(history::no_longer_open)
}

/// Records a resume that never reached the path. It names no capability, since the approval may not exist.
fn refuse(
    core: &Arc<Core>,
    surface: Option<Surface>,
    requester: Actor,
    id: &ApprovalId,
    failure: Failure,
) -> Reply {
    let mut reply = Err(failure.into());
    if core.store.has_room() {
        let mut invocation = Invocation::new(requester, "", "");
        let mut trail = Trail::open(
            core,
            surface.unwrap_or(Surface::Direct),
            "(resume)".into(),
            &mut invocation,
        );
        trail.note(|record| record.approval_id = Some((*trail::label(id.as_str())).into()));
        trail.close(&mut reply);
    }
    reply
}
