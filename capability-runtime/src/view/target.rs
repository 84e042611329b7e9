//! From a tool's name and an aim to one mount, and from what a model sent to the capability's whole input.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::offer::INSTANCE;
use super::screen::{Registered, Shared};
use super::{Aim, Member, Registration};
use crate::catalogue::Entry;
use crate::error::Fault;
use crate::runtime::Core;
use crate::{Actor, Code, Error, Issue, Result, Surface, fields};

/// A member of a view that the caller's session has mounted, or had when it was listed.
pub(crate) struct Located<'a> {
    member: &'a Member,
    has_instances: bool,
    aim: Aim,
    mounts: Vec<Registered>,
}

/// The one mount and member that a call is for.
pub(crate) struct Target {
    session: Arc<Shared>,
    pub(super) mount: Registered,
    pub(super) member: &'static str,
}

/// `None` is the answer for an unknown tool, whatever the reason.
pub(crate) fn locate<'a>(
    core: &'a Arc<Core>,
    surface: Surface,
    actor: &Actor,
    tool_name: &str,
    aim: Aim,
) -> Option<Located<'a>> {
    let (view, member) = core.catalogue.views.find(tool_name)?;
    if !view.is_exposed_on(surface) || !aim.session.belongs_to(actor, core) {
        return None;
    }
    let mounts = aim.session.mounts_of(view.id());
    let was_mounted = || aim.registrations.iter().any(|it| it.is_of(view.id(), &aim.session.id));
    (!mounts.is_empty() || was_mounted()).then(|| Located {
        member,
        has_instances: view.has_instances(),
        aim,
        mounts,
    })
}

/// Finds the mount that an approval for an observation or action was given for, among its requester's sessions.
///
/// It gives the aim, and `arguments` as a model would send them.
pub(crate) fn relocate(
    core: &Core,
    requester: &Actor,
    view: &str,
    arguments: &str,
    was_approved: impl Fn(&Registration) -> bool,
) -> Option<(Aim, String)> {
    core.sessions.of(requester).iter().find_map(|session| {
        let mounts = session.shared().mounts_of(view);
        let mount = mounts.into_iter().find(|mount| was_approved(&mount.registration))?;
        let label =
            mount.port.instance.as_ref().map(serde_json::value::to_raw_value).transpose().ok()?;
        let mut sent = fields::all(arguments);
        sent.extend(label.as_deref().map(|label| (INSTANCE.to_owned(), label)));
        Some((session.aim([mount.registration]), serde_json::to_string(&sent).ok()?))
    })
}

/// Why a call cannot be aimed.
pub(crate) enum Miss {
    Arguments(Vec<Issue>),
    Mount(Error),
}

impl<'a> Located<'a> {
    pub(crate) fn entry(&self) -> &'a Arc<Entry> {
        &self.member.entry
    }

    /// A referenced capability runs as itself, on `contextual`.
    pub(crate) fn surface(&self, came_by: Surface) -> Surface {
        if self.member.bound.is_some() { Surface::Contextual } else { came_by }
    }

    /// Picks the mount, and gives the arguments without `instance` and with the bound values.
    ///
    /// `sent` is JSON with no repeated key. Keys are compared once decoded, and written out afresh.
    pub(crate) fn settle(self, sent: &str) -> Result<(Target, String), Miss> {
        let issue = |path: String, message: &str| Issue { path, message: message.to_owned() };
        let refuse = |path, message| Miss::Arguments(vec![issue(path, message)]);
        let mut input: BTreeMap<String, &RawValue> = match sent.trim() {
            "" | "null" => BTreeMap::new(),
            sent => serde_json::from_str(sent)
                .map_err(|_| refuse(String::new(), "must be an object"))?,
        };
        let label = if self.has_instances {
            let label =
                input.remove(INSTANCE).and_then(|it| serde_json::from_str::<String>(it.get()).ok());
            Some(label.ok_or_else(|| {
                refuse(format!("/{INSTANCE}"), "must be the label of a mounted view")
            })?)
        } else {
            None
        };
        let keys = self.member.bound_keys().iter().filter(|&&key| input.contains_key(key));
        let pointer = |key: &str| format!("/{}", key.replace('~', "~0").replace('/', "~1"));
        let smuggled: Vec<_> = keys
            .map(|key| issue(pointer(key), "comes from what is on screen; leave it out"))
            .collect();
        if !smuggled.is_empty() {
            return Err(Miss::Arguments(smuggled));
        }

        let target = self.pick(label).map_err(Miss::Mount)?;
        let showing = Arc::clone(&target.mount.showing);
        input.extend(showing.bound.get(target.member).into_iter().flat_map(|it| fields::all(it)));
        let whole = serde_json::to_string(&input).map_err(|error| Miss::Mount(error.into()))?;
        Ok((target, whole))
    }

    fn pick(self, label: Option<String>) -> Result<Target> {
        let Some(mount) = self.mounts.iter().find(|mount| mount.port.instance == label) else {
            let labels: Vec<_> =
                self.mounts.iter().filter_map(|it| it.port.instance.as_ref()).collect();
            return Err(match labels.as_slice() {
                [] => stale(UNMOUNTED),
                _ => stale(&format!("No such instance is on screen, only {labels:?}.")),
            });
        };
        if !self.aim.registrations.contains(&mount.registration) {
            return Err(stale(REPLACED));
        }
        let target =
            Target { session: self.aim.session, mount: mount.clone(), member: self.member.name };
        target.check().map(|()| target)
    }
}

impl Target {
    pub(crate) fn registration(&self) -> &Registration {
        &self.mount.registration
    }

    /// Whether the mount still stands as it did, and the member is available.
    pub(super) fn check(&self) -> Result<()> {
        let now = self.session.current(&self.mount.port).ok_or_else(|| stale(UNMOUNTED))?;
        if now.registration != self.mount.registration {
            return Err(stale(REPLACED));
        }
        match now.showing.unavailable.get(self.member) {
            Some(reason) => Err(Error(Fault::Refused(
                Code::Unavailable,
                format!("This is not available now: {reason}"),
            ))),
            None => Ok(()),
        }
    }
}

const UNMOUNTED: &str = "The view is no longer on screen.";
const REPLACED: &str = "The view has been replaced, or shows something else, since it was listed.";

pub(super) fn stale(cause: &str) -> Error {
    Error(Fault::Refused(
        Code::Stale,
        format!("{cause} Look at what is on screen now before you call again."),
    ))
}
