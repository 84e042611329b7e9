//! One user's window or tab.

use std::fmt;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::screen::{Screen, Shared};
use super::{Aim, MountError, Registration, ViewContract};
use crate::{Actor, Runtime};

/// The id of a session. Knowing it gives no authority.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SessionId(String);

impl SessionId {
    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for SessionId {
    fn from(id: T) -> Self {
        Self(id.into())
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// One actor's window or tab, in which views are mounted. No one else can list or call them.
///
/// It lives in this process. Cloning is cheap, and it closes when the last clone is dropped.
#[derive(Clone)]
pub struct Session(Arc<Open>);

struct Open(Arc<Shared>);

impl Drop for Open {
    fn drop(&mut self) {
        self.close();
    }
}

impl Open {
    fn close(&self) {
        self.0.core.sessions.remove(&self.0);
        self.0.close();
    }
}

impl Session {
    /// The id by which [`Runtime::session`] finds it.
    pub fn id(&self) -> &SessionId {
        &self.shared().id
    }

    /// Whose it is.
    pub fn actor(&self) -> &Actor {
        &self.shared().actor
    }

    /// Unmounts everything and refuses new mounts, whoever else holds the session.
    pub fn close(&self) {
        self.0.close();
    }

    /// Aims at these mounts. A [`Listing`](super::Listing) comes with the aim for what it lists.
    pub fn aim(&self, registrations: impl IntoIterator<Item = Registration>) -> Aim {
        Aim {
            session: Arc::clone(self.shared()),
            registrations: registrations.into_iter().collect(),
        }
    }

    /// Hears of each change from now on to what is mounted, bound or available.
    pub fn changes(&self) -> Changes {
        Changes(self.shared().screen.subscribe())
    }

    pub(super) fn shared(&self) -> &Arc<Shared> {
        &self.0.0
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("id", self.id()).field("actor", &self.actor().id()).finish()
    }
}

/// Tells when a session is worth listing again. It does not keep the session open.
pub struct Changes(watch::Receiver<Screen>);

impl Changes {
    /// Waits for one or more changes. It is `false` once the session has closed, and is cancel-safe.
    pub async fn changed(&mut self) -> bool {
        let closed = self.0.borrow().closed;
        !closed && self.0.changed().await.is_ok() && !self.0.borrow().closed
    }
}

/// The open sessions, by actor. It is read to open, find or close one, and never by a call.
#[derive(Default)]
pub(crate) struct Sessions(Mutex<foldhash::HashMap<String, Vec<Listed>>>);

type Listed = (SessionId, Weak<Open>);

impl Sessions {
    pub(super) fn of(&self, actor: &Actor) -> Vec<Session> {
        // Upgraded outside the lock, since dropping a session takes it.
        let listed = self.0.lock().get(actor.id()).cloned().unwrap_or_default();
        let open = listed.iter().filter_map(|(_, open)| open.upgrade()).map(Session);
        open.filter(|session| session.actor().kind() == actor.kind()).collect()
    }

    fn add(&self, session: &Session, most: usize) -> Result<(), MountError> {
        let mut table = self.0.lock();
        let listed = table.entry(session.actor().id().to_owned()).or_default();
        if listed.len() >= most {
            return Err(MountError::TooManySessions(most));
        }
        listed.push((session.id().clone(), Arc::downgrade(&session.0)));
        Ok(())
    }

    fn remove(&self, session: &Shared) {
        let mut table = self.0.lock();
        let Some(listed) = table.get_mut(session.actor.id()) else { return };
        listed.retain(|(id, _)| *id != session.id);
        if listed.is_empty() {
            table.remove(session.actor.id());
        }
        if table.len() < table.capacity() / 4 || table.is_empty() {
            table.shrink_to_fit();
        }
    }
}

impl Runtime {
    /// Opens a session for a window or tab of `actor`'s.
    pub fn open_session(&self, actor: Actor) -> Result<Session, MountError> {
        let id = SessionId(format!("ses_{}", uuid::Uuid::new_v4().simple()));
        let shared = Shared { core: Arc::clone(&self.0), id, actor, screen: Default::default() };
        let session = Session(Arc::new(Open(Arc::new(shared))));
        self.0.sessions.add(&session, self.0.catalogue.settings.max_sessions)?;
        Ok(session)
    }

    /// The open session with this id, if it is `actor`'s.
    pub fn session(&self, actor: &Actor, id: &SessionId) -> Option<Session> {
        self.0.sessions.of(actor).into_iter().find(|session| session.id() == id)
    }

    /// Every admitted view, in order of id, whether or not anything has mounted it.
    pub fn views(&self) -> impl Iterator<Item = &ViewContract> {
        self.0.catalogue.views.all.iter().map(Arc::as_ref)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Actor, Governance, Registry, Runtime, Store};

    #[test]
    fn the_table_gives_its_memory_back_as_sessions_close() {
        let governance = Governance::new(Registry::default());
        let runtime = Runtime::builder(governance).store(Store::memory()).build().unwrap();
        let open = |user: u32| runtime.open_session(Actor::user(user.to_string())).unwrap();
        let mut sessions: Vec<_> = (0..10_000).map(open).collect();
        let capacity = || runtime.0.sessions.0.lock().capacity();
        assert!(capacity() >= 10_000);
        sessions.truncate(100);
        assert!(capacity() < 1_000, "{}", capacity());
        sessions.clear();
        assert_eq!(capacity(), 0);
    }
}
