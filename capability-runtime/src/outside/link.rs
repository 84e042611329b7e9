//! Whether an admitted tool is really there now, as it was pinned.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;

use super::{Executor, Pins};
use crate::contract::Route;
use crate::manifest::Tool;
use crate::runtime::Core;
use crate::{Digest, Runtime, log};

/// Whether an outside tool or fallback operation can run now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It can, through the connection with this registration id.
    Live(String),
    /// Its origin is not connected, or has not listed its tools.
    Disconnected,
    /// Its origin no longer lists it.
    Missing,
    /// Its live definition differs from its pin.
    Changed,
}

/// A server, page or fallback route, and its latest connection.
#[derive(Default)]
pub(crate) struct Origin(RwLock<Option<Live>>);

struct Live {
    registration: String,
    executor: Arc<dyn Executor>,
    /// The hash of each definition that it lists. `None` until it has listed.
    listed: Option<HashMap<String, Digest>>,
}

/// One entry's tie to its origin.
pub(crate) struct Link {
    origin: Arc<Origin>,
    pub(super) name: String,
    /// A fallback operation has no definition to pin.
    pin: Option<Digest>,
}

impl Link {
    pub(super) fn new(origin: &Arc<Origin>, name: String, pin: Option<Digest>) -> Self {
        Self { origin: Arc::clone(origin), name, pin }
    }

    /// Looks at the connection, if the tool may run through it, or says why it may not.
    fn with_live<T>(&self, look: impl FnOnce(&Live) -> T) -> Result<T, Standing> {
        let origin = self.origin.0.read();
        let live = origin.as_ref().ok_or(Standing::Disconnected)?;
        if let Some(pin) = self.pin {
            let listed = live.listed.as_ref().ok_or(Standing::Disconnected)?;
            if *listed.get(&self.name).ok_or(Standing::Missing)? != pin {
                return Err(Standing::Changed);
            }
        }
        Ok(look(live))
    }

    fn standing(&self) -> Standing {
        self.with_live(|live| live.registration.clone()).map_or_else(|why| why, Standing::Live)
    }

    pub(crate) fn registration(&self) -> Option<String> {
        self.with_live(|live| live.registration.clone()).ok()
    }

    /// The executor, or what to tell a caller.
    pub(crate) fn executor(&self) -> Result<Arc<dyn Executor>, &'static str> {
        self.with_live(|live| Arc::clone(&live.executor)).map_err(|why| match why {
            Standing::Changed => "This tool's definition has changed at its source, so it is withdrawn until someone pins it again.",
            Standing::Missing => "This tool's source no longer offers it.",
            Standing::Disconnected | Standing::Live(_) => "This tool's source is not connected, so the call did not run.",
        })
    }
}

/// The governance admits nothing from this origin.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the governance admits nothing from {0:?}; add it with `admit` or `grant_fallback`")]
pub struct UnknownOrigin(String);

/// One registration of an origin. Dropping it withdraws the origin's tools, and a later connection replaces it.
#[must_use = "dropping it withdraws the tools"]
pub struct Connection {
    core: Arc<Core>,
    origin: Arc<Origin>,
    registration: String,
}

impl Runtime {
    /// Has `executor` run the tools admitted from `origin`, once the connection has said what it [offers](Connection::offer).
    pub fn connect(
        &self,
        origin: &str,
        executor: impl Executor,
    ) -> Result<Connection, UnknownOrigin> {
        let origin =
            self.0.catalogue.origins.get(origin).ok_or_else(|| UnknownOrigin(origin.to_owned()))?;
        let registration = format!("reg_{}", uuid::Uuid::new_v4().simple());
        let live =
            Live { registration: registration.clone(), executor: Arc::new(executor), listed: None };
        // The earlier executor is dropped after the lock is released, since its own `Drop` may come back here.
        let _earlier = origin.0.write().replace(live);
        Ok(Connection { core: Arc::clone(&self.0), origin: Arc::clone(origin), registration })
    }

    /// Has `executor` perform the operations that are granted on a fallback route.
    pub fn connect_fallback(
        &self,
        route: Route,
        executor: impl Executor,
    ) -> Result<Connection, UnknownOrigin> {
        self.connect(route.as_str(), executor)
    }

    /// Whether the outside tool or fallback operation `id` can run now. `None` for anything else.
    pub fn standing(&self, id: &str) -> Option<Standing> {
        Some(self.0.catalogue.get(id)?.link.as_ref()?.standing())
    }
}

impl Connection {
    /// The id that traces know this connection by.
    pub fn registration(&self) -> &str {
        &self.registration
    }

    /// Says that the origin cannot be listed now. Its tools are withdrawn until the next [`offer`](Self::offer).
    pub fn withdraw(&self) {
        self.set_listed(None);
    }

    fn set_listed(&self, listed: Option<HashMap<String, Digest>>) {
        let mut live = self.origin.0.write();
        if let Some(live) = live.as_mut().filter(|live| live.registration == self.registration) {
            live.listed = listed;
        }
    }

    /// Says what the origin lists now. Each admitted tool that is missing or differs from its pin is withdrawn, and logged.
    pub fn offer(&self, tools: &[Tool]) {
        let pins = Pins::of(tools);
        let listed =
            pins.names().filter_map(|name| Some((name.to_owned(), pins.pin(name)?))).collect();
        let links = self
            .core
            .catalogue
            .entries
            .iter()
            .filter_map(|entry| Some((&entry.id, entry.link.as_ref()?)));
        let before: Vec<_> = links
            .filter(|(_, link)| Arc::ptr_eq(&link.origin, &self.origin))
            .map(|(id, link)| (id, link, link.standing()))
            .collect();
        self.set_listed(Some(listed));
        for (id, link, was) in before {
            let cause = match link.standing() {
                now if now == was => continue,
                Standing::Changed => "its definition differs from its pin",
                Standing::Missing => "its origin does not list one well-formed definition of it",
                Standing::Live(_) | Standing::Disconnected => continue,
            };
            log::warn(format_args!(
                "`{id}` is withdrawn: {cause}. `cargo capability pin --check` shows the difference."
            ));
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _own = self.origin.0.write().take_if(|live| live.registration == self.registration);
    }
}

impl std::fmt::Debug for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Connection")
            .field("registration", &self.registration)
            .finish_non_exhaustive()
    }
}
