//! The application's own word on an outside tool or a fallback operation.

use std::time::Duration;

use crate::contract::Terms;
use crate::governance::{Attachment, Logic};
use crate::{Budget, Gate, Policy, Rate, Request, Risk, SideEffect, Surface, Verdict};

/// What `#[capability]` would say of something that has no function to put it on.
#[must_use]
pub struct Grant {
    pub(super) name: String,
    /// An empty id or description stands for the default.
    pub(super) terms: Terms,
    pub(super) attached: Vec<Attachment>,
}

impl Grant {
    /// Grants the tool or operation called `name`, exposed nowhere yet.
    pub fn new(name: impl Into<String>, side_effect: SideEffect, risk: Risk) -> Self {
        Self {
            name: name.into(),
            terms: Terms::new("", "", side_effect, risk),
            attached: Vec::new(),
        }
    }

    /// Where it can be reached.
    pub fn expose(mut self, surfaces: impl IntoIterator<Item = Surface>) -> Self {
        self.terms.expose.extend(surfaces);
        self
    }

    /// The id of an outside tool, in place of `ORIGIN_NAME`.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.terms.id = id.into();
        self
    }

    /// What the model reads, in place of the pinned description.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.terms.description = description.into();
        self
    }

    /// Adds a scope token.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.terms.tags.push(tag.into());
        self
    }

    /// The line in approvals and the audit, with input fields in braces.
    pub fn summary(mut self, summary: impl Into<String>) -> Self {
        self.terms.summary = Some(summary.into());
        self
    }

    /// Raises the default gate.
    pub fn approval(mut self, gate: Gate) -> Self {
        self.terms.approval = gate;
        self
    }

    /// Waives the default gate, for a reason that the manifest shows.
    pub fn ungated(mut self, reason: impl Into<String>) -> Self {
        self.terms.ungated = Some(reason.into());
        self
    }

    /// Its own time limit.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.terms.timeout = Some(timeout);
        self
    }

    /// Its own bound on the size of a result, in place of the governance's.
    pub fn max_output_bytes(mut self, bytes: usize) -> Self {
        self.terms.max_output_bytes = Some(bytes);
        self
    }

    /// Asks `judge` about each call of it.
    pub fn policy(
        mut self,
        policy: impl Into<Policy>,
        judge: impl Fn(Request<'_>) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        self.attached.push(Attachment::Policy(
            policy.into(),
            Logic::Sync(Box::new(move |request, _| Ok(judge(request)))),
        ));
        self
    }

    /// Adds a rate, per actor and process.
    pub fn rate_limit(mut self, rate: Rate) -> Self {
        self.attached.push(Attachment::Rate(rate));
        self
    }

    /// Counts an input field against `budget`.
    pub fn budget(mut self, field: impl Into<String>, budget: Budget) -> Self {
        self.attached.push(Attachment::Budget { field: field.into(), budget });
        self
    }
}
