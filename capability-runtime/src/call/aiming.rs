//! The part of `resolve` that finds a capability through a mounted view.

use std::sync::Arc;

use super::trail::Trail;
use super::{Failure, Invocation, conform, history};
use crate::approval::Approval;
use crate::catalogue::Entry;
use crate::runtime::Core;
use crate::view::{self, Located, Miss};
use crate::{Actor, Code, Stage, Surface};

/// What a tool's name stands for.
pub(crate) struct Found<'a> {
    pub(crate) entry: Option<&'a Arc<Entry>>,
    /// The surface that the call runs on.
    pub(crate) surface: Surface,
    pub(crate) view: Option<Box<Located<'a>>>,
}

/// Looks in the caller's session, if there is one, and then among the domain's capabilities.
pub(crate) fn find<'a>(
    core: &'a Arc<Core>,
    surface: Surface,
    invocation: &mut Invocation<'_>,
) -> Found<'a> {
    let Invocation { actor, name, aim, resumes, route, .. } = invocation;
    if let Some(view) = aim.take().and_then(|aim| view::locate(core, surface, actor, name, aim)) {
        let (entry, surface) = (Some(view.entry()), view.surface(surface));
        return Found { entry, surface, view: Some(Box::new(view)) };
    }
    // Only a mount leads to `contextual`, or an approval that was asked for through one.
    let is_open = surface != Surface::Contextual || resumes.is_some();
    let entry =
        core.catalogue.find(name).filter(|entry| is_open && entry.contract.route() == *route);
    Found { entry, surface, view: None }
}

/// Fixes the mount that the call is for, and completes its arguments with the bound values.
pub(crate) fn settle(
    view: Located<'_>,
    invocation: &mut Invocation<'_>,
    trail: &mut Trail,
) -> Result<(), Failure> {
    let (sent, _) = conform::parse(invocation.arguments.as_deref(), trail)?;
    let (target, whole) = view.settle(sent).map_err(|miss| match miss {
        Miss::Arguments(issues) => {
            trail.stage = Stage::Schema;
            conform::invalid(issues, trail)
        }
        Miss::Mount(refusal) => {
            trail.stage = Stage::Resolve;
            trail.explain(refusal)
        }
    })?;
    trail.call.aim_at(target);
    invocation.arguments = Ok(whole.into());
    Ok(())
}

/// The call of an observation or action that `approval` was asked for, aimed at the same mount as it was then.
pub(crate) fn again<'a>(
    core: &Core,
    requester: Actor,
    tool_name: &'a str,
    view: &str,
    approval: &Approval,
) -> Result<Invocation<'a>, Failure> {
    let Approval { surface, definition, requested, .. } = approval;
    let found = view::relocate(core, &requester, view, &requested.arguments, |mount| {
        let input = history::input_digest(&core.store, &requested.arguments, Some(mount));
        history::fingerprint(&core.store, &requester, *surface, *definition, input)
            == approval.fingerprint
    });
    let (aim, arguments) = found.ok_or_else(|| {
        let message = "The view that this approval was asked for is no longer on screen as it was.";
        Failure::new(Code::Stale, Stage::Resolve, message)
    })?;
    Ok(Invocation::new(requester, tool_name, arguments).aim(aim))
}
