//! The audit record of a call in progress. However the call ends, even by being dropped, it is written once.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Call, CallError, CallId, Failure, Invocation, Reply};
use crate::audit::{Event, Record};
use crate::catalogue::Entry;
use crate::error::Fault;
use crate::runtime::Core;
use crate::trace::{Draft, Offer, Trace};
use crate::{Code, Error, Stage, Surface, log, text};

/// The most that the audit keeps of a name or label that a caller chose.
const LONGEST_LABEL: usize = 128;

/// A call, the stage that it has reached, and what the audit will say of it.
pub(crate) struct Trail {
    pub(crate) call: Call,
    pub(crate) stage: Stage,
    pub(crate) started_at: Timestamp,
    /// Whether an effect may be under way, in this call or in the one that it waits for.
    pub(crate) in_doubt: bool,
    /// `None` once something else is answerable for writing it.
    record: Option<Box<Record>>,
    /// `None` unless someone listens.
    draft: Option<Box<Draft>>,
}

impl Trail {
    pub(crate) fn open(
        core: &Arc<Core>,
        surface: Surface,
        capability: Arc<str>,
        invocation: &mut Invocation<'_>,
    ) -> Self {
        let now = core.clock.now();
        let call = Call::new(
            core,
            CallId::new(now),
            invocation.actor.clone(),
            surface,
            invocation.progress.take(),
        );
        let mut record =
            Box::new(Record::new(Event::Refused, call.id(), call.actor().clone(), capability, now));
        record.surface = Some(surface);
        record.route = invocation.route;
        record.selector = invocation.selector.take().map(bounded);
        record.run = invocation.run.take().map(bounded);
        Self {
            call,
            stage: Stage::Resolve,
            started_at: now,
            in_doubt: false,
            record: Some(record),
            draft: None,
        }
    }

    /// Traces the call, if someone listens. `came_by` is the surface on which its tools were listed.
    #[inline]
    pub(crate) fn watch(
        &mut self,
        came_by: Surface,
        entry: Option<&Arc<Entry>>,
        invocation: &Invocation<'_>,
    ) {
        let tap = &self.call.core().tap;
        if tap.is_on() {
            let offer = tap.offer(self.call.actor(), came_by, &invocation.name);
            self.start_trace(entry, invocation, offer);
        }
    }

    pub(super) fn start_trace(
        &mut self,
        entry: Option<&Arc<Entry>>,
        invocation: &Invocation<'_>,
        offer: Option<Offer>,
    ) {
        self.draft = Some(Draft::open(&self.call, entry, invocation, offer));
    }

    /// Adds to the trace, if there is one.
    pub(crate) fn trace(&mut self, change: impl FnOnce(&mut Draft)) {
        if let Some(draft) = &mut self.draft {
            change(draft);
        }
    }

    /// Ends a rehearsal. Its record and trace go to the viewer, and to no store or listener.
    pub(super) fn rehearsed(
        &mut self,
        invocation: &Invocation<'_>,
        refusal: Option<Failure>,
    ) -> (Record, Trace) {
        let Self { call, started_at, record, draft, .. } = self;
        let blank =
            || Record::new(Event::Refused, call.id(), call.actor().clone(), "".into(), *started_at);
        let mut record = record.take().map_or_else(blank, |record| *record);
        (record.code, record.stage) = refusal.as_ref().map(|it| (it.code, it.stage)).unzip();
        let draft = draft.take().unwrap_or_else(|| Draft::open(call, None, invocation, None));
        (record, draft.finish(call, refusal.map(|failure| Err(failure.into())).as_ref()))
    }

    /// Adds to what the audit will say.
    pub(crate) fn note(&mut self, change: impl FnOnce(&mut Record)) {
        if let Some(record) = &mut self.record {
            change(record);
        }
    }

    /// The record so far, as of now, for a store operation that commits it together with something else.
    pub(crate) fn snapshot(&self, event: Event) -> Option<Record> {
        Some(Record { event, at: self.call.core().clock.now(), ..*self.record.clone()? })
    }

    /// Leaves the call with no further record: it has one already, or there is no room for one.
    pub(crate) fn discard(&mut self) {
        self.record = None;
    }

    /// Moves the duty to write the record into a trail that can outlive the caller.
    pub(crate) fn hand_over(&mut self) -> Self {
        Self {
            call: self.call.clone(),
            record: self.record.take(),
            draft: self.draft.take(),
            ..*self
        }
    }

    /// Takes that duty back.
    pub(crate) fn take_back(&mut self, mut other: Self) {
        (self.record, self.draft) = (other.record.take(), other.draft.take());
    }

    /// A failure at the current stage.
    pub(crate) fn fail(&self, code: Code, message: impl Into<String>) -> Failure {
        Failure::new(code, self.stage, message)
    }

    /// What the caller may know of an error in the application's code. The log gets the rest.
    pub(crate) fn explain(&self, error: Error) -> Failure {
        match error.0 {
            Fault::Domain(message) => self.fail(Code::DomainError, message),
            Fault::Reported(message) => {
                Failure { executed: self.in_doubt, ..self.fail(Code::DomainError, message) }
            }
            Fault::Refused(code, message) => self.fail(code, message),
            Fault::Private(_) | Fault::Panic(_) => {
                self.log(&error);
                let advice = if self.in_doubt {
                    " It may have taken effect, so do not repeat it."
                } else {
                    ""
                };
                self.fail(
                    Code::Internal,
                    format!(
                        "The call failed. The operator can find the cause by its call id.{advice}"
                    ),
                )
            }
        }
    }

    /// The refusal when the store fails before anything has run.
    pub(crate) fn store_failed(&self, cause: &dyn std::fmt::Display) -> Failure {
        self.log(cause);
        Failure::new(
            Code::Unavailable,
            Stage::Record,
            "The call could not be recorded, so it did not run. Try again later.",
        )
    }

    pub(crate) fn log(&self, cause: &dyn std::fmt::Display) {
        let capability = self.record.as_ref().map_or("a capability", |record| &record.capability);
        log::error(format_args!(
            "call {} of {capability} failed at {}: {cause}",
            self.call.id(),
            self.stage
        ));
    }

    /// Gives a failure its call id, and finishes the record to match the answer.
    pub(crate) fn conclude(&mut self, reply: &mut Reply) -> Option<Box<Record>> {
        let ran = self.stage >= Stage::Execute;
        let (event, stopped) = match reply {
            Ok(success) => {
                (if success.replayed { Event::Replayed } else { Event::Succeeded }, None)
            }
            Err(CallError::ApprovalRequired(_)) => (Event::Waiting, None),
            Err(CallError::Failed(failure)) => {
                if failure.code != Code::NotFound {
                    failure.call_id.get_or_insert(self.call.id());
                }
                let event = match (failure.replayed, ran) {
                    (true, _) => Event::Replayed,
                    (false, true) => Event::Failed,
                    (false, false) => Event::Refused,
                };
                (event, Some((failure.code, failure.stage)))
            }
        };
        if let Some(draft) = self.draft.take() {
            self.call.core().tap.publish(draft.finish(&self.call, Some(reply)));
        }
        let mut record = self.record.take()?;
        (record.code, record.stage) = stopped.unzip();
        record.event = event;
        record.at = self.call.core().clock.now();
        Some(record)
    }

    /// Concludes the call and queues its record.
    pub(crate) fn close(&mut self, reply: &mut Reply) {
        if let Some(record) = self.conclude(reply) {
            self.call.core().store.force_record(record);
        }
    }
}

impl Drop for Trail {
    fn drop(&mut self) {
        if self.record.is_some() {
            self.close(&mut Err(self.fail(Code::Cancelled, "").into()));
        }
    }
}

/// A label that a caller chose, as the audit keeps it.
pub(crate) fn label(text: &str) -> Arc<str> {
    text::one_line(text, LONGEST_LABEL).into()
}

fn bounded(text: Arc<str>) -> Arc<str> {
    if text.len() <= LONGEST_LABEL && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        text
    } else {
        label(&text)
    }
}
