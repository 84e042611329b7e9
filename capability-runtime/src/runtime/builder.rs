//! Joins governance to state and a store.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::{Notify, broadcast};

use super::{Core, Runtime, Wording};
use crate::approval::ApprovalId;
use crate::call::limiter::Limiter;
use crate::catalogue::{BuildError, Catalogue};
use crate::state::States;
use crate::{Clock, Governance, State, Store};

/// How many new approvals a subscriber may fall behind by.
const NOTICES: usize = 256;

/// A [`Runtime`] that is not built yet.
#[must_use]
pub struct Builder {
    governance: Governance,
    states: States,
    pub(crate) store: Option<Store>,
    approval_link: Option<Wording>,
    approval_instruction: Option<Wording>,
}

impl Builder {
    pub(super) fn new(governance: Governance) -> Self {
        Self {
            governance,
            states: States::default(),
            store: None,
            approval_link: None,
            approval_instruction: None,
        }
    }

    /// Gives capabilities a `State<T>`, in place of any earlier one of that type.
    pub fn state<T: Send + Sync + 'static>(self, value: T) -> Self {
        self.shared_state(State::new(value))
    }

    /// Gives capabilities a `State<T>` that the rest of the application also holds.
    pub fn shared_state<T: Send + Sync + 'static>(mut self, state: State<T>) -> Self {
        self.states.insert(state);
        self
    }

    /// Where approvals and the audit are kept. There is no default.
    pub fn store(self, store: Store) -> Self {
        Self { store: Some(store), ..self }
    }

    /// The page where a person decides an approval. The model passes the link on, so the page must sign them in.
    pub fn approval_link(
        self,
        link: impl Fn(&ApprovalId) -> String + Send + Sync + 'static,
    ) -> Self {
        Self { approval_link: Some(Box::new(link)), ..self }
    }

    /// A sentence that tells people how to decide an approval. The model reads it and passes it on.
    pub fn approval_instruction(
        self,
        instruction: impl Fn(&ApprovalId) -> String + Send + Sync + 'static,
    ) -> Self {
        Self { approval_instruction: Some(Box::new(instruction)), ..self }
    }

    /// Checks everything that can be checked before a call, and reports all that is wrong together.
    pub fn build(self) -> Result<Runtime, BuildError> {
        let Self { governance, states, store, approval_link, approval_instruction } = self;
        let mut problems = BuildError::default();
        let catalogue = Catalogue::gather(governance, &mut problems);

        let mut missing = BTreeMap::<_, Vec<_>>::new();
        for entry in &catalogue.entries {
            for needed in entry.states.iter().filter(|&&needed| !states.has(needed)) {
                missing.entry(needed.name).or_default().push(format!("`{}`", entry.id));
            }
        }
        for (state, users) in missing {
            problems.add(format!(
                "no `State<{state}>` for {}; add `.state(…)` with a value of that type",
                users.join(", ")
            ));
        }
        let Some(store) = store else {
            problems.add("no store is chosen; add `.store(Store::open(\"local:NAME\").await?)`, or \"memory:\" in a test");
            return Err(problems);
        };

        crate::trace::keep_definitions(&catalogue, &store);
        let limiter = Arc::new(Limiter::new(
            vec![catalogue.settings.rate_limit],
            catalogue.settings.concurrency_limit,
        ));
        problems.or(Runtime(Arc::new(Core {
            catalogue,
            states,
            store,
            clock: Clock::default(),
            sessions: Default::default(),
            tap: Default::default(),
            limiter,
            approval_link,
            approval_instruction,
            requested: broadcast::Sender::new(NOTICES),
            decided: Notify::new(),
            running: Default::default(),
            halt: Default::default(),
        })))
    }
}
