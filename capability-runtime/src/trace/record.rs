//! The trace of one call.

use jiff::Timestamp;
use serde::Serialize;

use crate::contract::Route;
use crate::{CallId, Issue};

/// The most that a trace keeps of arguments or a result, in bytes.
const LONGEST_PAYLOAD: usize = 16 << 10;
/// The most that it keeps of any other text.
const LONGEST_NOTE: usize = 2 << 10;
/// What an allocator may spend on keeping track of one allocation.
const ALLOCATION: usize = 32;

/// What the audit leaves out of one call. Secrets are masked, and every part is bounded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// The call, which has the same id in the audit.
    pub call_id: CallId,
    /// How the operation was derived.
    pub route: Route,
    /// What the actor had been offered, if this process listed tools for them on that surface.
    pub offer: Option<Offer>,
    /// The mount of the view that the call came through, or the connection to an outside tool's origin.
    pub registration: Option<String>,
    /// The arguments as they were sent.
    pub proposed: Payload,
    /// The arguments that were judged and run, after repairs, bound values and an approver's edit.
    pub validated: Option<Payload>,
    /// What was repaired, and where.
    pub repairs: Vec<Issue>,
    /// A result that met its contract, without its secret fields.
    pub result: Option<Payload>,
    /// How a withheld result broke its contract.
    pub breaches: Vec<Issue>,
    /// What the caller was told of a refusal or failure. A private cause is only in the log.
    pub message: Option<String>,
    /// What the caller was told is wrong with the arguments.
    pub issues: Vec<Issue>,
    /// What the handler [reported](crate::Call::report_effect) that it did.
    pub effect: Option<String>,
}

/// Arguments or a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Payload {
    /// Text that may be shown. It is JSON unless it was sent malformed or has been cut.
    Kept {
        /// The first 16 KiB.
        text: String,
        /// How many bytes came after that.
        omitted: usize,
    },
    /// It may hold a secret, and does not have the shape by which to find it.
    Withheld,
    /// It was passed as a value that is too deep to become text.
    Unreadable,
}

/// An actor's latest listing on a surface, as it stood when a call arrived.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Offer {
    /// When it was listed.
    pub at: Timestamp,
    /// How many tools it had.
    pub count: usize,
    /// The first fifty of their names.
    pub tools: Vec<String>,
    /// Whether the tool that was called is among them all.
    pub has_tool: bool,
}

impl Payload {
    pub(super) fn of(text: &str) -> Self {
        let kept = &text[..text.floor_char_boundary(LONGEST_PAYLOAD)];
        Self::Kept { text: kept.to_owned(), omitted: text.len() - kept.len() }
    }

    /// The text, if it was kept.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Kept { text, .. } => Some(text),
            Self::Withheld | Self::Unreadable => None,
        }
    }
}

pub(super) fn note(text: &str) -> String {
    crate::text::clip(text, LONGEST_NOTE).into_owned()
}

pub(super) fn notes(issues: &[Issue]) -> Vec<Issue> {
    issues.iter().map(|it| Issue { path: note(&it.path), message: note(&it.message) }).collect()
}

impl Trace {
    /// An upper bound on the memory that it takes in a buffer.
    pub(super) fn weight(&self) -> usize {
        // No `..`: a new field does not compile until it is weighed.
        let Self {
            call_id: _,
            route: _,
            offer,
            registration,
            proposed,
            validated,
            repairs,
            result,
            breaches,
            message,
            issues,
            effect,
        } = self;
        let payloads = [Some(proposed), validated.as_ref(), result.as_ref()].into_iter().flatten();
        let issues = [repairs, breaches, issues].into_iter().flatten();
        let texts = (payloads.filter_map(Payload::text))
            .chain(issues.flat_map(|issue| [&*issue.path, &*issue.message]))
            .chain(offer.iter().flat_map(|offer| &offer.tools).map(String::as_str))
            .chain([registration, message, effect].into_iter().flatten().map(String::as_str));
        let texts: usize = texts.map(|text| size_of::<String>() + ALLOCATION + text.len()).sum();
        // Itself, its four lists, and its share of a queue that may have just doubled.
        size_of::<Self>() + 6 * ALLOCATION + texts
    }
}
