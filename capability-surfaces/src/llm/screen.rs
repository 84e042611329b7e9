//! The user's screen, as it was when a model was told about it.

use capability_runtime::view::{Aim, Listing, Mounted, Session};
use capability_runtime::{Actor, Contract, Gateway, Scope};

/// One listing of a session. The definitions, the report and the aim all come from it, so they always agree.
#[derive(Debug)]
pub(super) struct Screen {
    tools: Vec<String>,
    mounts: Vec<Mounted>,
    pub aim: Aim,
}

impl Screen {
    pub fn of(gateway: &Gateway, actor: &Actor, session: &Session) -> Self {
        let Listing { tools, mounts, aim, .. } = gateway.list_views(actor, session, &Scope::all());
        Self { tools: tools.iter().map(|tool| tool.tool_name().to_owned()).collect(), mounts, aim }
    }

    pub fn tools<'a>(
        &'a self,
        gateway: &'a Gateway,
        scope: &'a Scope,
    ) -> impl Iterator<Item = &'a Contract> {
        self.tools.iter().filter_map(|name| within(gateway, scope, name))
    }

    pub fn report(&self, gateway: &Gateway, scope: &Scope) -> String {
        let mut mounts = self.mounts.clone();
        mounts.retain_mut(|mount| {
            mount.tools.retain(|tool| within(gateway, scope, &tool.name).is_some());
            !mount.tools.is_empty()
        });
        // Strings and JSON text always serialize.
        let views = serde_json::to_string(&mounts).unwrap_or_default();
        format!("The views on the user's screen, as data: {views}")
    }
}

fn within<'a>(gateway: &'a Gateway, scope: &Scope, name: &str) -> Option<&'a Contract> {
    gateway.view_tool(name).filter(|tool| scope.includes(tool))
}
