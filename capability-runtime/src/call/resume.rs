//! Repeats the call that an approval was asked for.

use std::sync::Arc;

use super::{Failure, Invocation, Reply, history, path};
use crate::approval::ApprovalId;
use crate::runtime::Core;
use crate::{Actor, Code, Stage, Surface, log};

/// Sends the stored call down the whole path again, as `requester` is now.
///
/// A surface resumes only its own approvals, and the requester gets the answer. With no surface it is the
/// application that resumes, and the answer is kept for the requester to collect.
pub(crate) async fn resume(
    core: &Arc<Core>,
    surface: Option<Surface>,
    requester: Actor,
    id: &ApprovalId,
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
        .filter(|approval| {
            approval.requester.id() == requester.id()
                && surface.is_none_or(|own| own == approval.surface)
        })
        .filter(|approval| !approval.requested.arguments.is_empty())
        .ok_or_else(history::no_longer_open)?;
    let name = core
        .catalogue
        .get(&approval.capability)
        .map_or(&*approval.capability, |entry| entry.contract.tool_name());
    let invocation = Invocation {
        resumes: Some(Box::new(approval.clone())),
        delivers: surface.is_some(),
        ..Invocation::new(requester, name, &*approval.requested.arguments)
    };
    path::call(core, approval.surface, invocation).await
}
