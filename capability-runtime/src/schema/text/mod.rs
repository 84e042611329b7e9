//! JSON as text, read in place and without a `Value`.

mod canonical;
mod document;
mod number;
mod parse;

pub use canonical::canonical;
pub(super) use document::Document;
pub use parse::{ParseError, Parsed, parse, to_text};
