//! An input schema in the part of JSON Schema that each provider takes.
//!
//! A projection only guides the model. It may say less than the contract, which judges every call.

mod inverse;
mod keywords;
mod limits;
mod loose;
mod order;
mod pattern;
mod root;
mod strict;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub(super) use inverse::Inverse;
pub(super) use keywords::EXACT;
pub(super) use limits::{Allowance, Size};
pub(super) use loose::loose;
#[cfg(feature = "rig")]
pub(super) use loose::portable;
pub(super) use order::Ordered;
pub(super) use strict::{Strict, strict};

/// What keeps a tool from being strict.
#[derive(Debug)]
pub(super) struct Obstacle {
    pub path: String,
    pub reason: Cow<'static, str>,
}

impl Obstacle {
    fn at(path: &str, reason: impl Into<Cow<'static, str>>) -> Self {
        Self { path: path.to_owned(), reason: reason.into() }
    }

    const fn whole(reason: &'static str) -> Self {
        Self { path: String::new(), reason: Cow::Borrowed(reason) }
    }
}
