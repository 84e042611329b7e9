//! Narrowing a listing.

use crate::Contract;

/// The part of a catalogue that is worth a model's attention. It narrows discovery and is never authority:
/// a capability outside the scope can still be called, and one inside it is still governed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// A contract must match some token of every list.
    narrowings: Vec<Vec<String>>,
}

impl Scope {
    /// Everything.
    pub const fn all() -> Self {
        Self { narrowings: Vec::new() }
    }

    /// The capabilities that carry any of these tags, and the views whose id starts with one: `invoices` matches
    /// `invoices.pending`, but not `invoices_old`.
    pub fn tokens(tokens: impl IntoIterator<Item: Into<String>>) -> Self {
        Self::all().narrow(tokens)
    }

    /// The part of this scope that also matches any of `tokens`, such as those that a client asks for.
    #[must_use]
    pub fn narrow(mut self, tokens: impl IntoIterator<Item: Into<String>>) -> Self {
        self.narrowings.push(tokens.into_iter().map(Into::into).collect());
        self
    }

    /// Whether a listing under this scope includes `contract`.
    #[doc(hidden)]
    pub fn includes(&self, contract: &Contract) -> bool {
        let matches = |token: &String| {
            let rest = contract.view().and_then(|view| view.strip_prefix(token.as_str()));
            contract.has_tag(token)
                || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.narrowings.iter().all(|tokens| tokens.iter().any(matches))
    }
}
