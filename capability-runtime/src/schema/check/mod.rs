//! Holds JSON text to a schema.
//!
//! jsonschema alone says whether a value is valid, and a valid value costs only that. Anything
//! else takes one walk down a [`Shape`]: to repair it, to say what is wrong, or to hide its secrets.

mod conceal;
mod patterns;
mod repair;
mod review;
mod rule;
mod shape;
mod wording;

use std::fmt;
use std::sync::OnceLock;

pub(super) use conceal::Concealment;
use jsonschema::Validator;
use jsonschema::json::JsonText;
use review::Review;
use shape::Shapes;

use super::SchemaError;
use super::build::Bundle;
use super::text::{Document, Parsed};
use crate::Issue;

/// How many times a value is unwrapped: an object in a string may itself hold a number in a string.
const REPAIR_ROUNDS: usize = 4;

/// [`Checker::new`] or [`Checker::outside`].
pub(super) type Compile = fn(Bundle, &serde_json::Value) -> Result<Checker, Vec<SchemaError>>;

/// A schema that is ready to be enforced.
pub(super) struct Checker {
    pub bundle: Bundle,
    validator: Validator<JsonText>,
    /// Whether it has [patterns] that the linear engine does not take.
    backtracks: bool,
    /// Most capabilities never need these.
    shapes: OnceLock<Shapes>,
}

impl fmt::Debug for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checker").finish_non_exhaustive()
    }
}

impl Checker {
    /// `json` is `bundle` as one document.
    pub fn new(bundle: Bundle, json: &serde_json::Value) -> Result<Self, Vec<SchemaError>> {
        let validator = rule::compile(json).map_err(|error| rule::diagnose(&bundle, &error))?;
        Ok(Self { bundle, validator, backtracks: false, shapes: OnceLock::new() })
    }

    /// For a schema that someone else wrote, who cannot be asked to rewrite a pattern.
    pub fn outside(bundle: Bundle, json: &serde_json::Value) -> Result<Self, Vec<SchemaError>> {
        let (validator, backtracks) = match rule::compile(json) {
            Ok(linear) => (linear, false),
            Err(_) => (patterns::compile(json)?, true),
        };
        Ok(Self { bundle, validator, backtracks, shapes: OnceLock::new() })
    }

    /// Runs anything that may match a pattern. `None` if that takes too many steps.
    #[inline]
    fn bounded<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        if self.backtracks { patterns::bounded(work) } else { Some(work()) }
    }

    fn shapes(&self) -> &Shapes {
        self.shapes.get_or_init(|| Shapes::of(&self.bundle))
    }

    /// Checks a value that may not be changed.
    pub fn check(&self, document: &Document<'_>) -> Result<(), Vec<Issue>> {
        self.bounded(|| self.verdict(document)).unwrap_or_else(|| Err(wording::too_costly()))
    }

    fn verdict(&self, document: &Document<'_>) -> Result<(), Vec<Issue>> {
        if self.validator.is_valid(document.root()) {
            return Ok(());
        }
        let issues = Review::explain(self.shapes(), document);
        Err(if issues.is_empty() { wording::unexplained() } else { issues })
    }

    /// Checks arguments, and gives their new text if they had to be rewritten.
    #[inline]
    pub fn settle(
        &self,
        parsed: &Parsed<'_>,
        repair: bool,
        repairs: &mut Vec<Issue>,
    ) -> Result<Option<String>, Vec<Issue>> {
        let rounds = if repair { REPAIR_ROUNDS } else { 0 };
        self.bounded(|| self.settle_within(parsed, rounds, repairs))
            .unwrap_or_else(|| Err(wording::too_costly()))
    }

    fn settle_within(
        &self,
        parsed: &Parsed<'_>,
        rounds: usize,
        repairs: &mut Vec<Issue>,
    ) -> Result<Option<String>, Vec<Issue>> {
        let is_valid = self.validator.is_valid(parsed.document.root());
        if is_valid && parsed.plain_numbers {
            return Ok(None);
        }
        let repairs_to = (rounds > 0 && !is_valid).then_some(&mut *repairs);
        let Some(text) = Review::rewrite(self.shapes(), &parsed.document, is_valid, repairs_to)?
        else {
            return if is_valid { Ok(None) } else { Err(wording::unexplained()) };
        };
        // The new text earns nothing from the old: it is read and checked from the start.
        let again =
            Parsed::new(&text, parsed.max_depth).map_err(|error| wording::unreadable(&error))?;
        let rewritten = self.settle_within(&again, rounds.saturating_sub(1), repairs)?;
        drop(again);
        Ok(Some(rewritten.unwrap_or(text)))
    }
}
