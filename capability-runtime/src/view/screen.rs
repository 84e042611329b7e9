//! What one session has mounted. A call reads only this, so other sessions cost it nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;

use super::{Registration, SessionId, ViewCall, ViewContract};
use crate::Actor;
use crate::runtime::Core;

/// The part of a session that its mounts and aims hold. It does not keep the session open.
pub(super) struct Shared {
    pub(super) core: Arc<Core>,
    pub(super) id: SessionId,
    pub(super) actor: Actor,
    pub(super) screen: watch::Sender<Screen>,
}

#[derive(Default)]
pub(super) struct Screen {
    /// At most `max_mounts`, in the order that they were mounted.
    pub(super) mounts: Vec<Registered>,
    /// How many registrations there have been.
    pub(super) serial: u64,
    pub(super) closed: bool,
}

/// A mount as it now stands.
#[derive(Clone)]
pub(super) struct Registered {
    pub(super) port: Arc<Port>,
    pub(super) registration: Registration,
    pub(super) showing: Arc<Showing>,
}

/// What stays the same from mounting to unmounting.
pub(super) struct Port {
    pub(super) view: Arc<ViewContract>,
    pub(super) instance: Option<String>,
    pub(super) deliver: Box<dyn Fn(ViewCall) + Send + Sync>,
    /// A place for each call that the UI has been given and has neither answered nor dropped.
    pub(super) room: Arc<Semaphore>,
    pub(super) unmounted: CancellationToken,
}

/// What a UI says of itself, by member.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Showing {
    /// Each is a JSON object.
    pub(super) bound: BTreeMap<String, String>,
    pub(super) unavailable: BTreeMap<String, String>,
}

impl Shared {
    pub(super) fn belongs_to(&self, actor: &Actor, core: &Arc<Core>) -> bool {
        Arc::ptr_eq(&self.core, core)
            && (self.actor.id(), self.actor.kind()) == (actor.id(), actor.kind())
    }

    /// The mounts of one view.
    pub(super) fn mounts_of(&self, view: &str) -> Vec<Registered> {
        let screen = self.screen.borrow();
        screen.mounts.iter().filter(|mount| mount.port.view.id() == view).cloned().collect()
    }

    /// The mount behind `port`, unless it has been unmounted.
    pub(super) fn current(&self, port: &Arc<Port>) -> Option<Registered> {
        self.screen.borrow().mounts.iter().find(|mount| Arc::ptr_eq(&mount.port, port)).cloned()
    }

    pub(super) fn unmount(&self, port: &Arc<Port>) {
        self.screen.send_if_modified(|screen| {
            let before = screen.mounts.len();
            screen.mounts.retain(|mount| !Arc::ptr_eq(&mount.port, port));
            screen.mounts.len() < before
        });
        port.unmounted.cancel();
    }

    pub(super) fn close(&self) {
        // The mounts hold the application's closures, which must not be dropped under the lock.
        let last = self.screen.send_replace(Screen { closed: true, ..Screen::default() });
        last.mounts.iter().for_each(|mount| mount.port.unmounted.cancel());
    }
}
