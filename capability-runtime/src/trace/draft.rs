//! A trace, while its call is under way.

use std::sync::Arc;

use super::record::{note, notes};
use super::{Offer, Payload, Trace};
use crate::catalogue::Entry;

use crate::schema::Arguments;
use crate::{Call, Invocation, Issue, Reply};

/// Nothing goes into it unmasked, so no way of ending a call can leave a secret in it.
pub(crate) struct Draft {
    entry: Option<Arc<Entry>>,
    trace: Trace,
}

impl Draft {
    pub(crate) fn open(
        call: &Call,

        entry: Option<&Arc<Entry>>,
        invocation: &Invocation<'_>,
        offer: Option<Offer>,
    ) -> Box<Self> {
        let has_secrets = |entry: &Arc<Entry>| entry.contract.input().has_secrets();
        // Arguments for an unknown tool may have been meant for any.
        let may_hold_secrets = entry
            .map_or_else(|| call.core().catalogue.entries.iter().any(has_secrets), has_secrets);
        let proposed = match &invocation.arguments {
            Err(_) => Payload::Unreadable,
            Ok(_) if may_hold_secrets => Payload::Withheld,
            Ok(sent) => Payload::of(sent),
        };
        let trace = Trace {
            call_id: call.id(),
            route: invocation.route,
            offer,
            registration: entry.and_then(|entry| entry.link.as_ref()?.registration()),
            proposed,
            validated: None,
            repairs: Vec::new(),
            result: None,
            breaches: Vec::new(),
            message: None,
            issues: Vec::new(),
            effect: None,
        };
        Box::new(Self { entry: entry.cloned(), trace })
    }

    /// `sent` has passed the schema, so its secrets can now be found.
    pub(crate) fn validated(&mut self, sent: &str, arguments: &Arguments<'_>) {
        let Some(schema) = self.entry.as_ref().map(|entry| entry.contract.input()) else { return };
        // A later round judges an approver's edit, which the caller did not propose.
        if self.trace.validated.is_none() {
            self.trace.repairs = notes(&arguments.repairs);
            if self.trace.proposed == Payload::Withheld {
                self.trace.proposed = Payload::of(&schema.mask(sent));
            }
        }
        self.trace.validated = Some(Payload::of(&schema.mask(&arguments.text)));
    }

    pub(crate) fn breached(&mut self, issues: &[Issue]) {
        self.trace.breaches = notes(issues);
    }

    /// `reply` is `None` for a rehearsal that nothing stopped.
    pub(crate) fn finish(self, call: &Call, reply: Option<&Reply>) -> Trace {
        let Self { entry, mut trace } = self;
        if let Some(target) = call.target() {
            trace.registration = Some(note(target.registration().as_str()));
        }
        trace.effect = call.reported_effect().as_deref().map(note);
        match reply {
            Some(Ok(success)) => {
                let redact =
                    |entry: Arc<Entry>| entry.contract.output().redact(success.json.clone());
                trace.result = entry.map(redact).as_deref().map(Payload::of);
            }
            Some(Err(error)) => {
                if let Some(failure) = error.failure() {
                    trace.message = Some(note(&failure.message));
                    trace.issues = notes(&failure.issues);
                }
            }
            None => {}
        }
        trace
    }
}
