//! Policies: named rules that can only tighten a decision.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::audit::PolicyName;
use crate::handler::Input;
use crate::{Actor, Call, Contract, Result, State, Surface};

/// What the manifest and the audit say about a policy. A plain name converts into one.
#[derive(Clone, Debug)]
pub struct Policy {
    pub(crate) name: Arc<PolicyName>,
    pub(crate) thresholds: BTreeMap<String, Value>,
}

impl Policy {
    /// A policy at version "1".
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: Arc::new(PolicyName { name: name.into(), version: "1".into() }),
            thresholds: BTreeMap::new(),
        }
    }

    /// Sets the version. Change it whenever the code changes: that is how a reviewer hears of it.
    #[must_use]
    pub fn version(mut self, version: impl ToString) -> Self {
        Arc::make_mut(&mut self.name).version = version.to_string();
        self
    }

    /// Publishes a value that the code depends on, so that a change to it shows in the manifest.
    #[must_use]
    pub fn threshold(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.thresholds.insert(name.into(), value.into());
        self
    }
}

impl<T: Into<String>> From<T> for Policy {
    fn from(name: T) -> Self {
        Self::named(name)
    }
}

/// What a policy says about a call. The strictest verdict holds, and none lowers the contract's own gate.
///
/// The caller may read the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// No objection.
    Allow,
    /// The requester must confirm it.
    Confirm(String),
    /// A reviewer must approve it.
    Review(String),
    /// It must not run.
    Deny(String),
}

impl Verdict {
    /// The requester must confirm it, for this reason.
    pub fn confirm(reason: impl Into<String>) -> Self {
        Self::Confirm(reason.into())
    }

    /// A reviewer must approve it, for this reason.
    pub fn review(reason: impl Into<String>) -> Self {
        Self::Review(reason.into())
    }

    /// It must not run, for this reason.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::Deny(reason.into())
    }
}

/// The call that a policy is asked about. Its arguments have passed the schema.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub(crate) call: &'a Call,
    pub(crate) contract: &'a Contract,
    pub(crate) arguments: &'a str,
}

impl<'a> Request<'a> {
    /// On whose authority it would run.
    pub fn actor(&self) -> &'a Actor {
        self.call.actor()
    }

    /// The way that it came in.
    pub fn surface(&self) -> Surface {
        self.call.surface()
    }

    /// What is being called.
    pub fn capability(&self) -> &'a Contract {
        self.contract
    }

    /// The arguments as JSON, secrets included.
    pub fn arguments(&self) -> &'a str {
        self.arguments
    }

    /// The application's state of type `T`. Passing the error on denies the call.
    pub fn state<T: Send + Sync + 'static>(&self) -> Result<State<T>> {
        let missing =
            || format!("the runtime has no state of type {}", std::any::type_name::<T>()).into();
        self.call.state().ok_or_else(missing)
    }
}

/// An `async fn` or async closure whose future is `Send`. It exists because `AsyncFn` cannot say that.
pub trait AsyncPolicy<'a, I: 'a>: Fn(Request<'a>, &'a I) -> Self::Future {
    /// The future that it returns.
    type Future: Future<Output = Result<Verdict>> + Send + 'a;
}

impl<'a, I: 'a, F, Fut> AsyncPolicy<'a, I> for F
where
    F: Fn(Request<'a>, &'a I) -> Fut,
    Fut: Future<Output = Result<Verdict>> + Send + 'a,
{
    type Future = Fut;
}

/// The same as [`AsyncPolicy`], for a policy that applies to every capability and so takes no typed input.
pub trait GlobalAsyncPolicy<'a>: Fn(Request<'a>) -> Self::Future {
    /// The future that it returns.
    type Future: Future<Output = Result<Verdict>> + Send + 'a;
}

impl<'a, F, Fut> GlobalAsyncPolicy<'a> for F
where
    F: Fn(Request<'a>) -> Fut,
    Fut: Future<Output = Result<Verdict>> + Send + 'a,
{
    type Future = Fut;
}

pub(crate) type Hides = Box<dyn Fn(&Actor, &Contract) -> bool + Send + Sync>;
pub(crate) type Judges = Box<dyn Fn(Request<'_>, &Input) -> Result<Verdict> + Send + Sync>;
pub(crate) type JudgesLater =
    Box<dyn for<'a> Fn(Request<'a>, &'a Input) -> BoxFuture<'a, Result<Verdict>> + Send + Sync>;

/// A policy's code.
pub(crate) enum Logic {
    Hide(Hides),
    Sync(Judges),
    Async(JudgesLater),
}

/// A policy with its code.
pub(crate) struct Rule {
    pub(crate) policy: Policy,
    /// The id of the capability that it is attached to, or `None` for all of them.
    pub(crate) capability: Option<String>,
    pub(crate) logic: Logic,
}
