//! Closed, portable schemas, checked both ways.
//!
//! [`InputSchema`] and [`OutputSchema`] are made once, from Rust types or from an outside tool's
//! JSON Schema. On each call, [`parse`] reads the arguments in place, [`InputSchema::check`] gives
//! the text that runs, and [`OutputSchema::check`] holds the result to its contract.

mod build;
mod check;
mod error;
mod input;
mod output;
mod parameter;
mod secret;
mod text;

pub use error::SchemaError;
pub use input::{Arguments, InputSchema};
pub use output::OutputSchema;
pub use parameter::{Layout, Parameter, SchemaFn};
pub(crate) use secret::MASK;
pub use secret::Secret;
pub use text::{ParseError, Parsed, canonical, parse, to_text};
