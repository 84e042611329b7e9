//! JSON as text, read and rewritten in place, without a `Value`.

mod canonical;
mod document;
mod edits;
mod number;
mod parse;

pub use canonical::canonical;
pub(super) use document::{Document, elements, members, number_text};
pub(super) use edits::Edits;
pub(super) use number::{Decimal, is_plain};
pub(super) use parse::{DEEPEST, within_depth};
pub use parse::{ParseError, Parsed, parse, to_text};
