//! What all conversations share.

use std::collections::HashMap;
use std::sync::Arc;

use capability_runtime::{Actor, Contract, Digest, Gateway, Runtime, Surface};
use parking_lot::RwLock;

use super::definition::Definition;
use super::{Conversation, Provider};

/// The capabilities exposed on `ai_sdk`. Make one and clone it, so that each definition is prepared once.
///
/// It cannot decide an approval.
#[derive(Clone)]
pub struct Toolbox(Arc<Shared>);

struct Shared {
    gateway: Gateway,
    /// By the contract's hash, which covers everything that a definition says.
    prepared: RwLock<HashMap<(Provider, Digest), Arc<Definition>>>,
}

impl Toolbox {
    /// Opens the runtime's `ai_sdk` surface.
    pub fn new(runtime: &Runtime) -> Self {
        let gateway = runtime.gateway(Surface::AiSdk);
        Self(Arc::new(Shared { gateway, prepared: RwLock::default() }))
    }

    /// A model working for `actor`. It holds no state, so make one for each request if that suits.
    ///
    /// `id` is the application's name for the conversation, the same after a restart and never used for
    /// another. The audit records it as each call's `run`.
    pub fn conversation(&self, actor: Actor, id: impl Into<Arc<str>>) -> Conversation {
        Conversation::new(self.clone(), actor, id.into())
    }

    pub(super) fn gateway(&self) -> &Gateway {
        &self.0.gateway
    }

    pub(super) fn definition(&self, provider: Provider, contract: &Contract) -> Arc<Definition> {
        let key = (provider, contract.hash());
        let known = self.0.prepared.read().get(&key).cloned();
        known.unwrap_or_else(|| {
            let definition = Arc::new(Definition::new(provider, contract));
            Arc::clone(self.0.prepared.write().entry(key).or_insert(definition))
        })
    }
}

impl std::fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Toolbox").finish_non_exhaustive()
    }
}
