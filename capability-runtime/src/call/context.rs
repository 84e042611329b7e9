//! What a handler can know about the call that it serves.

use std::sync::Arc;

use super::CallId;
use crate::state::States;
use crate::{Actor, State, Surface};

/// The call that a handler serves.
#[derive(Clone)]
pub struct Call(pub(crate) Arc<Context>);

pub(crate) struct Context {
    pub(crate) id: CallId,
    pub(crate) actor: Actor,
    pub(crate) surface: Surface,
    pub(crate) states: Arc<States>,
}

impl Call {
    /// The id that the log and the audit know this call by.
    pub fn id(&self) -> CallId {
        self.0.id
    }

    /// On whose authority it runs.
    pub fn actor(&self) -> &Actor {
        &self.0.actor
    }

    /// The way that it came in.
    pub fn surface(&self) -> Surface {
        self.0.surface
    }

    /// The application's state of type `T`, if it has any.
    pub fn state<T: Send + Sync + 'static>(&self) -> Option<State<T>> {
        self.0.states.get()
    }
}
