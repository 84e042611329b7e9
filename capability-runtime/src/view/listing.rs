//! What a session offers a model now.

use serde::Serialize;
use serde_json::value::RawValue;

use super::screen::Registered;
use super::{Aim, Member, Registration, Session};
use crate::trace::Source;
use crate::{Actor, Contract, Gateway, Scope, Surface};

/// What one session offers on one surface, at one moment.
#[derive(Debug)]
#[non_exhaustive]
pub struct Listing<'a> {
    /// The tools of the mounted views, once each, by view and then by member. They do not vary with availability,
    /// instances or bound values.
    pub tools: Vec<&'a Contract>,
    /// What does vary, for the model to read apart from the definitions.
    pub mounts: Vec<Mounted>,
    /// What to aim the model's calls with.
    pub aim: Aim,
}

/// One mount, as it stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mounted {
    /// The view's id.
    pub view: &'static str,
    /// What the view shows.
    pub description: &'static str,
    /// The label that tools take as `instance`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    /// The mount's id. It is for the host, and is not serialized.
    #[serde(skip)]
    pub registration: Registration,
    /// The tools that the actor may see.
    pub tools: Vec<ToolState>,
}

/// One tool of one mount.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ToolState {
    /// The tool's name.
    pub name: String,
    /// Why it cannot be used now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<String>,
    /// A reference's bound values as a JSON object, with secrets masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<Box<RawValue>>,
}

impl Gateway {
    /// What `actor` can reach here within `scope`, through the views mounted in `session`. For anyone but the
    /// session's own actor it is empty.
    pub fn list_views(&self, actor: &Actor, session: &Session, scope: &Scope) -> Listing<'_> {
        let shared = session.shared();
        let mut mounts = Vec::new();
        if shared.belongs_to(actor, &self.core) {
            // Copied, so that no hiding policy runs under the session's lock.
            mounts.clone_from(&shared.screen.borrow().mounts);
        }
        mounts.retain(|mount| mount.port.view.is_exposed_on(self.surface));
        mounts.sort_by(|a, b| {
            (a.port.view.id(), &a.port.instance).cmp(&(b.port.view.id(), &b.port.instance))
        });

        // Scope is not authority, so the aim covers mounts outside it too.
        let aim = session.aim(mounts.iter().map(|mount| mount.registration.clone()));
        let mut listing = Listing { tools: Vec::new(), mounts: Vec::new(), aim };
        for instances in mounts.chunk_by(|a, b| a.port.view.id() == b.port.view.id()) {
            let view =
                instances.first().and_then(|it| self.core.catalogue.views.get(it.port.view.id()));
            let members: Vec<_> = (view.into_iter().flat_map(|view| &view.members))
                .filter(|member| scope.includes(&member.tool) && self.shows(member, actor))
                .collect();
            if !members.is_empty() {
                listing.tools.extend(members.iter().map(|member| &member.tool));
                listing.mounts.extend(instances.iter().map(|mount| describe(mount, &members)));
            }
        }
        self.offered(actor, Source::Views, &listing.tools);
        listing
    }

    /// The tool that a view exposed here offers under `tool_name`, whoever may see it and whatever is mounted.
    #[doc(hidden)]
    pub fn view_tool(&self, tool_name: &str) -> Option<&Contract> {
        let (view, member) = self.core.catalogue.views.find(tool_name)?;
        view.is_exposed_on(self.surface).then_some(&member.tool)
    }

    fn shows(&self, member: &Member, actor: &Actor) -> bool {
        let surface = if member.bound.is_some() { Surface::Contextual } else { self.surface };
        member.entry.reach(actor, surface).is_ok()
    }
}

fn describe(mount: &Registered, members: &[&Member]) -> Mounted {
    let state = |member: &&Member| ToolState {
        name: member.tool.tool_name().to_owned(),
        unavailable: mount.showing.unavailable.get(member.name).cloned(),
        bound: (mount.showing.bound.get(member.name)).and_then(|values| {
            RawValue::from_string(member.capability().input().mask(values).to_string()).ok()
        }),
    };
    Mounted {
        view: mount.port.view.id(),
        description: mount.port.view.description(),
        instance: mount.port.instance.clone(),
        registration: mount.registration.clone(),
        tools: members.iter().map(state).collect(),
    }
}
