//! A running application, and the handles that reach it.

mod builder;
mod direct;
mod gateway;
mod scope;

use std::sync::Arc;
use std::time::Duration;

pub use builder::Builder;
pub use direct::Direct;
pub use gateway::Gateway;
pub use scope::Scope;
use tokio::sync::{Notify, broadcast};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::approval::{Approval, ApprovalId, Approvals, Confirmations};
use crate::call::limiter::Limiter;
use crate::catalogue::Catalogue;
use crate::state::States;
use crate::trace::Tap;
use crate::view::Sessions;
use crate::{Actor, Clock, Contract, Governance, Store, StoreError, Surface};

/// Governance, state and a store, ready for calls. Cloning is cheap.
///
/// It carries the application's whole authority. A surface makes its calls through a [`Gateway`].
#[derive(Clone)]
pub struct Runtime(pub(crate) Arc<Core>);

/// Words about an approval, from the application to its people.
pub(crate) type Wording = Box<dyn Fn(&ApprovalId) -> String + Send + Sync>;

/// What all calls share.
pub(crate) struct Core {
    pub(crate) catalogue: Catalogue,
    pub(crate) states: States,
    pub(crate) store: Store,
    pub(crate) clock: Clock,
    pub(crate) sessions: Sessions,
    pub(crate) tap: Tap,
    /// The limits on all model-driven calls.
    pub(crate) limiter: Arc<Limiter>,
    pub(crate) approval_link: Option<Wording>,
    pub(crate) approval_instruction: Option<Wording>,
    pub(crate) requested: broadcast::Sender<Approval>,
    pub(crate) decided: Notify,
    /// Calls in flight, and effects that have outlived their callers. Closed once shutdown begins.
    pub(crate) running: TaskTracker,
    /// Cancelled when shutdown stops waiting for answers.
    pub(crate) halt: CancellationToken,
}

impl Runtime {
    /// Starts to build a runtime. It needs a store, and whatever state its capabilities ask for.
    pub fn builder(governance: Governance) -> Builder {
        Builder::new(governance)
    }

    /// Typed calls from the application's own code, on the `direct` surface.
    pub fn direct(&self, actor: Actor) -> Direct {
        Direct::new(self.gateway(Surface::Direct), actor)
    }

    /// A handle that lists and calls on one surface, and can do nothing else.
    pub fn gateway(&self, surface: Surface) -> Gateway {
        Gateway { core: Arc::clone(&self.0), surface }
    }

    /// Lists, decides and resumes approvals. Never hand it to anything that a model can reach.
    pub fn approvals(&self) -> Approvals {
        Approvals(Arc::clone(&self.0))
    }

    /// A handle for a surface that can ask its user directly, outside the model.
    pub fn confirmations(&self, surface: Surface) -> Confirmations {
        Confirmations { approvals: self.approvals(), surface }
    }

    /// Every admitted contract, in order of id, whoever may see it.
    pub fn contracts(&self) -> impl Iterator<Item = &Contract> {
        self.0.catalogue.entries.iter().map(|entry| &entry.contract)
    }

    /// The store, which holds the audit.
    pub fn store(&self) -> &Store {
        &self.0.store
    }

    /// The time that expiries and the audit go by.
    pub fn now(&self) -> crate::Timestamp {
        self.0.clock.now()
    }

    /// Refuses new calls, and returns once every started effect has ended and the audit is written.
    ///
    /// Calls still running after `grace` are answered at once: a read is stopped, and an effect's caller is
    /// told that the outcome is unknown while the effect runs on.
    pub async fn shutdown(&self, grace: Duration) -> Result<(), StoreError> {
        let Core { running, halt, store, .. } = &*self.0;
        running.close();
        let _ = tokio::time::timeout(grace, running.wait()).await;
        halt.cancel();
        running.wait().await;
        store.flush().await
    }
}

impl std::fmt::Debug for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runtime")
            .field("capabilities", &self.0.catalogue.entries.len())
            .finish_non_exhaustive()
    }
}
