//! The whole declared contract of an application: its capabilities, policies and limits.

mod limits;
mod policy;

use std::time::Duration;

use futures_util::FutureExt as _;
pub(crate) use limits::Settings;
pub use limits::{Budget, Rate};
pub use policy::{AsyncPolicy, GlobalAsyncPolicy, Policy, Request, Verdict};
pub(crate) use policy::{Logic, Rule};

use crate::declare::Declaration;
use crate::handler::Input;
use crate::{Actor, Capability, Contract, Registry, Result};

/// What an application lets agents reach, and under which rules.
///
/// It needs no database or state, so `cargo capability` can read it. Mistakes in it are reported together
/// when the runtime is built.
#[must_use]
pub struct Governance {
    pub(crate) registry: Registry,
    pub(crate) settings: Settings,
    pub(crate) global: Vec<(Policy, Logic)>,
    pub(crate) outside: Vec<crate::outside::Admission>,
    pub(crate) attached: Vec<(&'static Declaration, Attachment)>,
}

/// A rule for one capability.
pub(crate) enum Attachment {
    Policy(Policy, Logic),
    Rate(Rate),
    Concurrency(u32),
    Budget { field: String, budget: Budget },
}

impl Governance {
    /// Admits the capabilities of the crates named in `capabilities![…]`, under the default gates and bounds.
    pub fn new(registry: Registry) -> Self {
        Self {
            registry,
            settings: Settings::default(),
            global: Vec::new(),
            attached: Vec::new(),
            outside: Vec::new(),
        }
    }

    fn everywhere(mut self, policy: impl Into<Policy>, logic: Logic) -> Self {
        self.global.push((policy.into(), logic));
        self
    }

    fn attach<C: Capability>(mut self, attachment: Attachment) -> Self {
        self.attached.push((C::declaration(), attachment));
        self
    }

    /// Hides a capability from an actor when `hides` is true or panics. It is then neither listed nor callable,
    /// and cannot be told from one that does not exist.
    ///
    /// It runs for every capability in every listing, so it is synchronous: put the facts on the [`Actor`].
    pub fn hide(
        self,
        policy: impl Into<Policy>,
        hides: impl Fn(&Actor, &Contract) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.everywhere(policy, Logic::Hide(Box::new(hides)))
    }

    /// Hides one capability from an actor when `hides` is true or panics.
    pub fn hide_for<C: Capability>(
        self,
        policy: impl Into<Policy>,
        hides: impl Fn(&Actor) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.attach::<C>(Attachment::Policy(
            policy.into(),
            Logic::Hide(Box::new(move |actor, _| hides(actor))),
        ))
    }

    /// Asks `judge` about every call. If it panics, the call is denied.
    pub fn policy(
        self,
        policy: impl Into<Policy>,
        judge: impl Fn(Request<'_>) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        self.everywhere(policy, Logic::Sync(Box::new(move |request, _| Ok(judge(request)))))
    }

    /// Asks `judge` about every call of one capability, with its typed input.
    pub fn policy_for<C: Capability>(
        self,
        policy: impl Into<Policy>,
        judge: impl Fn(Request<'_>, &C::Input) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        let logic =
            Logic::Sync(Box::new(move |request, input| Ok(judge(request, typed::<C>(input)?))));
        self.attach::<C>(Attachment::Policy(policy.into(), logic))
    }

    /// Asks an async `judge` about every call. If it fails, panics or outlasts the call's timeout, the call is denied.
    pub fn async_policy(
        self,
        policy: impl Into<Policy>,
        judge: impl AsyncFn(Request<'_>) -> Result<Verdict>
        + for<'a> GlobalAsyncPolicy<'a>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.everywhere(policy, erase_global(judge))
    }

    /// Asks an async `judge` about every call of one capability, with its typed input.
    pub fn async_policy_for<C: Capability>(
        self,
        policy: impl Into<Policy>,
        judge: impl AsyncFn(Request<'_>, &C::Input) -> Result<Verdict>
        + for<'a> AsyncPolicy<'a, C::Input>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.attach::<C>(Attachment::Policy(policy.into(), erase_typed::<C>(judge)))
    }

    /// Names the role that may decide a `review`. Without it, a policy's `review` denies.
    pub fn reviewers(mut self, role: impl Into<String>) -> Self {
        self.settings.reviewers = Some(role.into());
        self
    }

    /// Replaces the rate of model-driven calls per actor and process. The default is 100 a second.
    pub fn rate_limit(mut self, rate: Rate) -> Self {
        self.settings.rate_limit = rate;
        self
    }

    /// Adds a rate for one capability, per actor and process, on every surface.
    pub fn rate_limit_for<C: Capability>(self, rate: Rate) -> Self {
        self.attach::<C>(Attachment::Rate(rate))
    }

    /// Limits the model-driven calls that one actor has running in one process.
    pub fn concurrency_limit(mut self, calls: u32) -> Self {
        self.settings.concurrency_limit = Some(calls);
        self
    }

    /// Limits the calls of one capability that one actor has running in one process, on every surface.
    pub fn concurrency_limit_for<C: Capability>(self, calls: u32) -> Self {
        self.attach::<C>(Attachment::Concurrency(calls))
    }

    /// Counts an input field against `budget`, on every surface and across replicas.
    ///
    /// The field is a required integer, such as `cents` or `payment.cents`. A negative amount counts by its size.
    pub fn budget_for<C: Capability>(self, field: impl Into<String>, budget: Budget) -> Self {
        self.attach::<C>(Attachment::Budget { field: field.into(), budget })
    }

    /// The largest arguments, in bytes of JSON. The default is 4 MiB.
    pub fn max_input_bytes(mut self, bytes: usize) -> Self {
        self.settings.max_input_bytes = bytes;
        self
    }

    /// The deepest nesting in arguments. The default is 64, and the most is 120.
    pub fn max_input_depth(mut self, levels: usize) -> Self {
        self.settings.max_input_depth = levels;
        self
    }

    /// The largest result of a capability that sets no `max_output_bytes` of its own. The default is 1 MiB.
    pub fn max_output_bytes(mut self, bytes: usize) -> Self {
        self.settings.max_output_bytes = bytes;
        self
    }

    /// The time for a whole call of a capability that sets no `timeout` of its own. The default is 30 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout;
        self
    }

    /// How long a `confirm` approval lasts from when it is asked for. The default is 15 minutes.
    pub fn confirm_expiry(mut self, expiry: Duration) -> Self {
        self.settings.confirm_expiry = expiry;
        self
    }

    /// How long a `review` approval lasts from when it is asked for. The default is 24 hours.
    pub fn review_expiry(mut self, expiry: Duration) -> Self {
        self.settings.review_expiry = expiry;
        self
    }

    /// How many approvals one actor may have waiting. The default is 100.
    pub fn max_pending_approvals(mut self, approvals: usize) -> Self {
        self.settings.max_pending_approvals = approvals;
        self
    }

    /// How long an idempotency key keeps its result. The default is 24 hours.
    pub fn idempotency_window(mut self, window: Duration) -> Self {
        self.settings.idempotency_window = window;
        self
    }

    /// How many sessions one actor may have open in one process. The default is 32.
    pub fn max_sessions(mut self, sessions: usize) -> Self {
        self.settings.max_sessions = sessions;
        self
    }

    /// How many views one session may have mounted. The default is 64.
    pub fn max_mounts(mut self, mounts: usize) -> Self {
        self.settings.max_mounts = mounts;
        self
    }

    /// Lets a remote MCP client decide `confirm` gates in its own form, rather than send the user to the
    /// application's page. The manifest shows the reason.
    pub fn trust_remote_confirmation(mut self, reason: impl Into<String>) -> Self {
        self.settings.trust_remote_confirmation = Some(reason.into());
        self
    }
}

fn typed<C: Capability>(input: &Input) -> Result<&C::Input> {
    input.downcast_ref().ok_or_else(|| "a policy was given the input of another capability".into())
}

// Apart from their callers, since with the `AsyncFn` bound in scope a call would give a future that is not `Send`.
fn erase_global(judge: impl for<'a> GlobalAsyncPolicy<'a> + Send + Sync + 'static) -> Logic {
    Logic::Async(Box::new(move |request, _| judge(request).boxed()))
}

fn erase_typed<C: Capability>(
    judge: impl for<'a> AsyncPolicy<'a, C::Input> + Send + Sync + 'static,
) -> Logic {
    Logic::Async(Box::new(move |request, input| match typed::<C>(input) {
        Ok(input) => judge(request, input).boxed(),
        Err(error) => std::future::ready(Err(error)).boxed(),
    }))
}
