//! A call, as a surface hands it over.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::context::{OnProgress, Progress};
use crate::Actor;
use crate::approval::Approval;
use crate::contract::Route;
use crate::schema::{self, ParseError};
use crate::view::Aim;

/// One request to call a capability. The host supplies the actor; nothing in the arguments can.
#[must_use]
pub struct Invocation<'a> {
    pub(crate) actor: Actor,
    pub(crate) name: Cow<'a, str>,
    pub(crate) arguments: Sent<'a>,
    pub(crate) key: Option<Cow<'a, str>>,
    pub(crate) selector: Option<Arc<str>>,
    pub(crate) run: Option<Arc<str>>,
    pub(crate) cancellation: Option<CancellationToken>,
    pub(crate) progress: Option<OnProgress>,
    pub(crate) aim: Option<Aim>,
    pub(crate) route: Route,
    /// The approval whose call this repeats.
    pub(crate) resumes: Option<Box<Approval>>,
    /// Whether the answer goes to the requester. When the application resumes a call, the requester collects it later.
    pub(crate) delivers: bool,
}

/// Arguments as text, or why a value could not become text. That refusal waits for its stage, after hiding.
pub(crate) type Sent<'a> = Result<Cow<'a, str>, ParseError>;

impl<'a> Invocation<'a> {
    /// A call of the tool `name`, with arguments as raw JSON text. Empty text and `null` mean `{}`.
    pub fn new(
        actor: Actor,
        name: impl Into<Cow<'a, str>>,
        arguments: impl Into<Cow<'a, str>>,
    ) -> Self {
        Self::sent(actor, name.into(), Ok(arguments.into()))
    }

    /// The same, with arguments as a value.
    pub fn with_value(actor: Actor, name: impl Into<Cow<'a, str>>, arguments: Value) -> Self {
        Self::sent(
            actor,
            name.into(),
            schema::to_text(arguments, crate::catalogue::DEEPEST_INPUT).map(Cow::Owned),
        )
    }

    fn sent(actor: Actor, name: Cow<'a, str>, arguments: Sent<'a>) -> Self {
        Self {
            actor,
            name,
            arguments,
            key: None,
            selector: None,
            run: None,
            cancellation: None,
            progress: None,
            aim: None,
            route: Route::Structured,
            resumes: None,
            delivers: true,
        }
    }

    /// Makes a repeat of this call return the first one's answer rather than run again.
    ///
    /// The key belongs to the actor and the capability. Reads ignore it, and a contract's own
    /// `idempotency_key` field comes first.
    pub fn idempotency_key(self, key: impl Into<Cow<'a, str>>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Records the model or agent that chose the call. It is a label, and grants nothing.
    pub fn selector(self, selector: impl Into<Arc<str>>) -> Self {
        Self { selector: Some(selector.into()), ..self }
    }

    /// Groups the call with others in the audit, such as those of one conversation.
    pub fn run(self, run: impl Into<Arc<str>>) -> Self {
        Self { run: Some(run.into()), ..self }
    }

    /// Lets the call reach the mounted views that `aim` covers, if their session is the actor's.
    pub fn aim(self, aim: Aim) -> Self {
        Self { aim: Some(aim), ..self }
    }

    /// Stops waiting when `token` is cancelled, as dropping the call's future does. A started effect still finishes.
    pub fn cancellation(self, token: CancellationToken) -> Self {
        Self { cancellation: Some(token), ..self }
    }

    /// Hears the handler's progress. `listener` must not block.
    pub fn progress(self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Box::new(listener)), ..self }
    }
}
