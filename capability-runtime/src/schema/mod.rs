//! Closed, portable schemas, checked both ways.
//!
//! [`InputSchema`] and [`OutputSchema`] are made once, from Rust types or from an outside tool's
//! JSON Schema.

mod build;
mod check;
mod decimal;
mod error;
pub(crate) mod facts;
mod input;
mod output;
mod parameter;
mod secret;
mod text;

pub use error::SchemaError;
pub use input::InputSchema;
pub(crate) use input::Undecodable;
#[doc(hidden)]
pub use input::{Arguments, Broken};
pub use output::OutputSchema;
pub(crate) use secret::MASK;
pub use secret::Secret;
pub(crate) use text::to_text;
#[doc(hidden)]
pub use text::{ParseError, Parsed, canonical, parse};
#[doc(hidden)]
pub use {
    facts::Reach,
    parameter::{Decoder, Layout, Parameter, SchemaFn},
};

/// The most issues that one refusal lists.
pub(crate) const MOST_ISSUES: usize = 10;
