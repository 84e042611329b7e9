//! One tab's mounts, and the calls that it has yet to answer.

use std::collections::HashMap;

use capability_runtime::view::{RawMount, Session, ViewCall};
use capability_runtime::{Error, text};
use serde_json::value::RawValue;
use tokio::sync::mpsc::UnboundedSender;

use super::messages::{FromPage, Outcome, ToPage};

/// In characters, of a binding's refusal or error.
const LONGEST_MESSAGE: usize = 2000;

/// Dropping it closes the session, and tells each waiting caller that the view has gone.
pub(super) struct Tab {
    session: Session,
    /// It needs no bound: the runtime allows a mount 32 unanswered calls.
    deliveries: UnboundedSender<(u64, ViewCall)>,
    mounts: HashMap<u64, Mounted>,
    /// Kept apart from the mounts, since a navigation answers after it has unmounted its view.
    unanswered: HashMap<u64, ViewCall>,
    last_call: u64,
}

struct Mounted {
    mount: RawMount,
    revision: u64,
}

type Problem = Box<dyn std::error::Error>;

impl Tab {
    pub(super) fn new(session: Session, deliveries: UnboundedSender<(u64, ViewCall)>) -> Self {
        let (mounts, unanswered) = Default::default();
        Self { session, deliveries, mounts, unanswered, last_call: 0 }
    }

    /// Acts on a message, and gives the answer to it if it has one.
    pub(super) fn receive(&mut self, message: FromPage<'_>) -> Option<ToPage<'static>> {
        let done = match message {
            FromPage::Mount { key, revision, mounting } => self.mount(key, revision, mounting),
            FromPage::Update { key, revision, state } => self.update(key, revision, state),
            FromPage::Unmount { key } => {
                self.mounts.remove(&key);
                Ok(())
            }
            FromPage::Answer { id, outcome } => {
                self.answer(id, outcome);
                return None;
            }
            FromPage::Pong => return None,
        };
        let error = done.err().map(|error| text::one_line(&error.to_string(), LONGEST_MESSAGE));
        Some(ToPage::Ack { error })
    }

    /// Gives a call's number and the message that runs it, unless it should no longer run.
    pub(super) fn forward(&mut self, key: u64, call: ViewCall) -> Option<(u64, String)> {
        let call = call.accept()?;
        let revision = self.mounts.get(&key)?.revision;
        self.last_call += 1;
        let (id, member, arguments) = (self.last_call, call.member(), call.arguments());
        let message = ToPage::Run { id, key, revision, member, arguments }.to_json();
        self.unanswered.insert(id, call);
        Some((id, message))
    }

    /// Forgets a call that no one waits for, and says whether the page still has it.
    pub(super) fn abandon(&mut self, id: u64) -> bool {
        self.unanswered.remove(&id).is_some()
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.unanswered.is_empty()
    }

    fn mount(&mut self, key: u64, revision: u64, mounting: &RawValue) -> Result<(), Problem> {
        self.mounts.remove(&key);
        let deliveries = self.deliveries.clone();
        // If the tab has gone, the call is dropped, which tells its caller so.
        let deliver = move |call| drop(deliveries.send((key, call)));
        let mount = self.session.mount_raw(serde_json::from_str(mounting.get())?, deliver)?;
        self.mounts.insert(key, Mounted { mount, revision });
        Ok(())
    }

    /// A refused state unmounts the view, whose old state is no longer what the user sees.
    fn update(&mut self, key: u64, revision: u64, state: &RawValue) -> Result<(), Problem> {
        let Mounted { mount, .. } = self.mounts.remove(&key).ok_or("the view is not mounted")?;
        mount.update(serde_json::from_str(state.get())?)?;
        self.mounts.insert(key, Mounted { mount, revision });
        Ok(())
    }

    fn answer(&mut self, id: u64, outcome: Outcome<'_>) {
        let Some(call) = self.unanswered.remove(&id) else { return };
        let cut = |message: String| text::one_line(&message, LONGEST_MESSAGE);
        match outcome {
            Outcome::Output(json) => {
                call.answer(serde_json::from_str(json.get()).map_err(Error::private));
            }
            Outcome::Refusal(message) => call.answer(Err(Error::domain(cut(message)))),
            Outcome::Error(cause) => call.answer(Err(Error::private(cut(cause)))),
            // The page sent its new state first, so `accept` can say what has changed.
            Outcome::Stale => drop(call.accept()),
        }
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.session.close();
    }
}
