//! A call on its way to a mounted UI, and its answer on the way back.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio_util::sync::CancellationToken;

use super::Registration;
use super::raw::MOST_UNANSWERED;
use super::target::{self, Target};
use crate::declare::__private::Arguments;
use crate::error::Fault;
use crate::handler::{Output, Work};
use crate::{Call, CallId, Code, Error, Result, schema};

/// How long a view may still answer once it is unmounted. A navigation unmounts the view that it was called on.
const LAST_WORD: Duration = Duration::from_secs(1);

/// A call of an observation or action that has passed validation, policy and approval.
///
/// Dropping it unanswered tells the caller that the view has gone away.
pub struct ViewCall {
    pub(super) reply: Reply,
    text: String,
    pub(super) decoded: Arguments,
}

/// The way back to the caller.
pub(super) struct Reply {
    id: CallId,
    target: Arc<Target>,
    sender: oneshot::Sender<Result<Output>>,
    cancellation: CancellationToken,
    _place: OwnedSemaphorePermit,
}

impl ViewCall {
    /// The id that the log and the audit know it by.
    pub fn id(&self) -> CallId {
        self.reply.id
    }

    /// The name of the observation or action.
    pub fn member(&self) -> &'static str {
        self.reply.target.member
    }

    /// The mount that it is aimed at.
    pub fn registration(&self) -> &Registration {
        self.reply.target.registration()
    }

    /// The validated arguments, as a JSON object.
    pub fn arguments(&self) -> &str {
        &self.text
    }

    /// Cancelled once no one waits for the answer. Drop the call then, which frees its place.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.reply.cancellation
    }

    /// The call, if it should still run. Ask just before running one that has waited in a queue.
    ///
    /// If the mount has changed or the member has become unavailable, this answers the caller.
    pub fn accept(self) -> Option<Self> {
        match self.reply.target.check() {
            Ok(()) => Some(self).filter(|call| !call.cancellation().is_cancelled()),
            Err(refusal) => {
                self.reply.send(Err(refusal));
                None
            }
        }
    }

    /// Answers with a result, which is then checked against the contract, or with an error.
    ///
    /// Only the text of an [`Error::domain`] reaches the model.
    pub fn answer(self, result: Result<Value>) {
        let json = result.and_then(|value| Ok(schema::to_text(value, usize::MAX)?));
        self.reply.send(json.map(|json| Output { json, content: Vec::new(), broken: Vec::new() }));
    }
}

impl Reply {
    pub(super) fn send(self, result: Result<Output>) {
        // A caller that has stopped waiting needs no answer.
        let _ = self.sender.send(result);
    }
}

impl std::fmt::Debug for ViewCall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ViewCall").field("member", &self.member()).finish_non_exhaustive()
    }
}

/// The handler of every observation and action: hands the call to the mount that it was aimed at.
pub(crate) fn deliver(decoded: Arguments, text: &str, call: &Call) -> Result<Work> {
    let target = Arc::clone(call.target().ok_or("a view's capability was called with no mount")?);
    let (id, text) = (call.id(), text.to_owned());
    Ok(Work::Async(Box::pin(async move {
        // Policies and the store may have taken long enough for the screen to change.
        target.check()?;
        let port = Arc::clone(&target.mount.port);
        let place = Arc::clone(&port.room).try_acquire_owned().map_err(|_| {
            let message = format!("The view has {MOST_UNANSWERED} calls unanswered, so this one did not run. It may have hung.");
            Error(Fault::Refused(Code::Unavailable, message))
        })?;
        let (sender, answer) = oneshot::channel();
        let cancellation = CancellationToken::new();
        let _waiting = cancellation.clone().drop_guard();
        let reply = Reply { id, target, sender, cancellation, _place: place };
        (port.deliver)(ViewCall { reply, text, decoded });

        let gone = async {
            port.unmounted.cancelled().await;
            tokio::time::sleep(LAST_WORD).await;
        };
        tokio::select! {
            biased;
            answer = answer => answer.unwrap_or_else(|_| Err(went_away())),
            () = gone => Err(went_away()),
        }
    })))
}

fn went_away() -> Error {
    target::stale("The view went away before it answered.")
}
