//! What a call was sent and what it answered, for as long as someone is looking.
//!
//! The [audit](crate::audit) says who called what, under which definition, and what each policy and person
//! decided. A [`Trace`] adds what the audit must never hold. [`Runtime::capture`](crate::Runtime::capture) starts
//! to collect them; until then a call pays one atomic load.

mod buffer;
mod capture;
mod definitions;
mod draft;
mod fault;
mod offers;
mod reach;
mod record;

pub(crate) use capture::Tap;
pub use capture::{Capture, Traces};
pub use definitions::Definition;
pub(crate) use definitions::keep as keep_definitions;
pub(crate) use draft::Draft;
pub use fault::Fault;
pub(crate) use offers::Source;
pub use reach::Reach;
pub use record::{Offer, Payload, Trace};

pub use crate::call::rehearse::Rehearsal;
