//! Holds JSON text to a schema.
//!
//! jsonschema alone says whether a value is valid, and a valid value costs only that. Anything
//! else takes one walk down a [`Shape`]: to repair it, to say what is wrong, or to hide its secrets.

mod conceal;
mod exact;
mod formats;
mod patterns;
mod repair;
mod review;
mod rule;
mod rules;
mod shape;
mod wording;

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

pub(super) use conceal::Concealment;
use jsonschema::json::JsonText;
use jsonschema::{JsonTypeSet, Validator};
use review::Review;
use serde_json::Value;
use shape::Shapes;

use super::SchemaError;
use super::build::{Bundle, Ruled};
use super::text::{Document, Parsed};
use crate::Issue;

/// How many times a value is unwrapped: an object in a string may itself hold a number in a string.
const REPAIR_ROUNDS: usize = 4;

/// Who wrote a schema.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// schemars, for the parameters of a function.
    Parameters,
    /// schemars, for its result.
    Result,
    /// Someone else, who cannot be asked to rewrite a pattern.
    Outside,
}

/// A schema that is ready to be enforced.
pub(super) struct Checker {
    bundle: Bundle,
    validator: Validator<JsonText>,
    /// Whether it has [patterns] that the linear engine does not take.
    backtracks: bool,
    pub ruled: Ruled,
    /// Most capabilities never need these.
    shapes: OnceLock<Shapes>,
}

impl fmt::Debug for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checker").finish_non_exhaustive()
    }
}

impl Checker {
    /// `json` is `bundle` as one document, unless it has changed since that was made.
    pub fn new(
        mut bundle: Bundle,
        json: Option<&Value>,
        source: Source,
        ruled: Ruled,
    ) -> Result<Self, Vec<SchemaError>> {
        let has_changed = match source {
            Source::Outside => exact::disown(&mut bundle),
            derived => exact::annotate(&mut bundle, matches!(derived, Source::Parameters)),
        };
        let json = json
            .filter(|_| !has_changed)
            .map_or_else(|| Cow::Owned(bundle.to_json()), Cow::Borrowed);
        let (validator, backtracks) = match (rule::compile(&json), source) {
            (Ok(linear), _) => (linear, false),
            (Err(_), Source::Outside) => (patterns::compile(&json)?, true),
            (Err(error), _) => return Err(rule::diagnose(&bundle, &error)),
        };
        Ok(Self { bundle, validator, backtracks, ruled, shapes: OnceLock::new() })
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

    /// Whether a value has the right shape all through, whatever bounds it breaks.
    pub fn has_shape(&self, document: &Document<'_>) -> bool {
        Review::has_shape(self.shapes(), document)
    }

    pub fn takes_anything_somewhere(&self) -> bool {
        let mut found = false;
        self.bundle.visit(|schema, _| found |= self.bundle.types(schema) == JsonTypeSet::all());
        found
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
