//! Closed, portable schemas, checked both ways.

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
pub use secret::Secret;
pub use text::{ParseError, Parsed, canonical, parse, to_text};
