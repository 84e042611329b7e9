//! What a handler can know about the call that it serves.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::CallId;
use crate::approval::ApprovalId;
use crate::runtime::Core;
use crate::view::Target;
use crate::{Actor, State, Surface};

/// The call that a handler serves. Ask for it by adding a parameter of this type.
#[derive(Clone)]
pub struct Call(Arc<Context>);

struct Context {
    core: Arc<Core>,
    id: CallId,
    actor: Actor,
    surface: Surface,
    progress: Option<OnProgress>,
    approval: OnceLock<Box<Approved>>,
    target: OnceLock<Arc<Target>>,
    effect: Mutex<Option<Box<str>>>,
    cancelled: AtomicBool,
    on_cancel: Notify,
}

pub(crate) type OnProgress = Box<dyn Fn(Progress) + Send + Sync>;

/// How far a call has come.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The work done so far. It should only grow.
    pub done: f64,
    /// All the work, if that is known.
    pub total: Option<f64>,
    /// What is happening, for the caller to read.
    pub message: Option<String>,
}

impl Progress {
    /// `done` units of an unknown total.
    pub fn new(done: impl Into<f64>) -> Self {
        Self { done: done.into(), total: None, message: None }
    }

    /// Sets the total.
    #[must_use]
    pub fn of(self, total: impl Into<f64>) -> Self {
        Self { total: Some(total.into()), ..self }
    }

    /// Sets the message.
    #[must_use]
    pub fn message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }
}

/// The approval under which a call runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Approved {
    /// The approval.
    pub id: ApprovalId,
    /// The id of the person who gave it.
    pub approver: String,
    /// The revision of the preview that they saw. Check it inside the handler's own transaction.
    pub revision: Option<String>,
}

impl Call {
    pub(crate) fn new(
        core: &Arc<Core>,
        id: CallId,
        actor: Actor,
        surface: Surface,
        progress: Option<OnProgress>,
    ) -> Self {
        Self(Arc::new(Context {
            core: Arc::clone(core),
            id,
            actor,
            surface,
            progress,
            approval: OnceLock::new(),
            target: OnceLock::new(),
            effect: Mutex::new(None),
            cancelled: AtomicBool::new(false),
            on_cancel: Notify::new(),
        }))
    }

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
        self.0.core.states.get()
    }

    /// The approval that it runs under, if it needed one.
    pub fn approval(&self) -> Option<&Approved> {
        self.0.approval.get().map(Box::as_ref)
    }

    /// Refuses if the call was approved on a preview whose revision is not that of `now`.
    ///
    /// The runtime compares revisions just before the handler starts. Call this inside the handler's own
    /// transaction to cover the moment in between.
    pub fn check_revision(&self, now: &crate::Preview) -> crate::Result<()> {
        match self.approval().and_then(|approval| approval.revision.as_ref()) {
            Some(approved) if *approved != now.revision => {
                Err(crate::Error::domain("The data changed after this was approved. Ask again."))
            }
            _ => Ok(()),
        }
    }

    /// Tells the caller how far the call has come, if the caller listens.
    pub fn progress(&self, progress: Progress) {
        if let Some(listener) = self.0.progress.as_ref().filter(|_| !self.is_cancelled()) {
            listener(progress);
        }
    }

    /// Says what the handler did to the world, such as "Wrote off 12,400 EUR", in place of any earlier report.
    ///
    /// It goes to the [trace](crate::trace) unmasked, and not to the caller or the audit. It is formatted only
    /// while traces are captured.
    pub fn report_effect(&self, effect: impl fmt::Display) {
        if self.0.core.tap.is_on() {
            let effect = effect.to_string().into();
            *self.0.effect.lock() = Some(effect);
        }
    }

    pub(crate) fn reported_effect(&self) -> Option<Box<str>> {
        self.0.effect.lock().take()
    }

    /// Whether the caller has stopped waiting: it cancelled, the time ran out or the server is shutting down.
    ///
    /// An async read is simply dropped then. An effect or a synchronous function runs to its end, and can ask
    /// this to stop early at a safe point.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::SeqCst)
    }

    /// Waits until [`is_cancelled`](Self::is_cancelled).
    pub async fn cancelled(&self) {
        let notified = self.0.on_cancel.notified();
        if !self.is_cancelled() {
            notified.await;
        }
    }

    pub(crate) fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        self.0.on_cancel.notify_waiters();
    }

    pub(crate) fn run_under(&self, approved: Approved) {
        self.0.approval.get_or_init(|| Box::new(approved));
    }

    pub(crate) fn aim_at(&self, target: Target) {
        self.0.target.get_or_init(|| Arc::new(target));
    }

    /// The mount that the call came through, if any.
    pub(crate) fn target(&self) -> Option<&Arc<Target>> {
        self.0.target.get()
    }

    pub(crate) fn core(&self) -> &Arc<Core> {
        &self.0.core
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("id", &self.id())
            .field("surface", &self.surface())
            .finish_non_exhaustive()
    }
}
