//! Closed, portable schemas, checked both ways.
//!
//! [`InputSchema`] and [`OutputSchema`] are made once, from Rust types or from an outside tool's
//! JSON Schema.

mod build;
mod check;
mod error;
mod input;
mod output;
mod parameter;
mod secret;
mod text;

pub use error::SchemaError;
#[doc(hidden)]
pub use input::Arguments;
pub use input::InputSchema;
pub use output::OutputSchema;
pub(crate) use parameter::Layout;
#[doc(hidden)]
pub use parameter::{Parameter, SchemaFn};
pub(crate) use secret::MASK;
pub use secret::Secret;
pub(crate) use text::to_text;
#[doc(hidden)]
pub use text::{ParseError, Parsed, canonical, parse};
