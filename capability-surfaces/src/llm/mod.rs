//! Capabilities as tools in the application's own model loop: the `ai_sdk` surface.
//!
//! Everything goes in and out as the provider's own JSON, so any client library works. A
//! [`Toolbox`] is made once. A [`Conversation`] gives the tools for a request and answers the calls
//! in the response, as a [`Turn`].

mod conversation;
mod definition;
mod json;
mod projection;
mod provider;
#[cfg(feature = "rig")]
mod rig;
mod screen;
mod toolbox;
mod turn;
mod wire;

pub use conversation::Conversation;
#[doc(hidden)]
pub use definition::{NotStrict, definitions, not_strict};
pub use provider::Provider;
pub use toolbox::Toolbox;
pub use turn::{Turn, TurnError};
