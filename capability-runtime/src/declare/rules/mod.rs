//! Runs the `validator` and `garde` rules in a value, wherever in it they are.
//!
//! The runtime depends on neither library. Generated code finds out what a concrete type implements, with
//! [`Probe`]'s trick, against whichever version of each the application has.

mod containers;
mod libraries;
mod report;

use std::any::Any;

pub use containers::{Here, Holds, Inside};
pub use libraries::absent;
pub use report::Report;

use super::probe::Probe;
use crate::schema::{Broken, Reach};

/// A type whose fields can be gone through. The prelude's `JsonSchema` derive implements it.
pub trait Fields {
    /// Runs its own rules, and those of what it holds.
    fn check(&self, report: &mut Report);
}

type Run<T> = Option<fn(&T, &mut Report)>;

/// The ways to check a `T`.
pub struct Rules<T: ?Sized> {
    pub fields: Run<T>,
    pub validator: Run<T>,
    pub garde: Run<T>,
    /// Whether it has a `Validate` at all, even one that needs a context.
    pub is_validated: bool,
}

impl<T: ?Sized> Rules<T> {
    pub const NONE: Self = Self { fields: None, validator: None, garde: None, is_validated: false };

    /// What either has.
    #[must_use]
    pub const fn or(self, other: Self) -> Self {
        const fn first<T: ?Sized>(ours: Run<T>, theirs: Run<T>) -> Run<T> {
            if ours.is_some() { ours } else { theirs }
        }
        Self {
            fields: first(self.fields, other.fields),
            validator: first(self.validator, other.validator),
            garde: first(self.garde, other.garde),
            is_validated: self.is_validated || other.is_validated,
        }
    }

    pub const fn reach(&self) -> Reach {
        if self.fields.is_some() {
            Reach::Fields
        } else if self.validator.is_some() || self.garde.is_some() {
            Reach::Library
        } else if self.is_validated {
            Reach::NeedsContext
        } else {
            Reach::Nothing
        }
    }

    /// Checks a value. What the libraries would do here, [`Fields::check`] does itself.
    #[inline]
    pub fn check(&self, value: &T, report: &mut Report) {
        if let Some(fields) = self.fields {
            fields(value, report);
        } else if !report.is_validated {
            self.validator.into_iter().chain(self.garde).for_each(|run| run(value, report));
        }
    }

    /// Checks a field, whose `name` is empty if it has no place in JSON. `is_validated` says that the `Validate` of the type that holds it has been into it.
    #[inline]
    pub fn check_field(&self, name: &str, is_validated: bool, value: &T, report: &mut Report) {
        let outer = std::mem::replace(&mut report.is_validated, is_validated);
        report.within(
            || (!name.is_empty()).then(|| name.to_owned()),
            |report| self.check(value, report),
        );
        report.is_validated = outer;
    }
}

/// A type's [`Rules`], with the type erased.
pub trait AnyRules: Sync {
    /// Does nothing with a value of another type.
    fn check(&self, value: &dyn Any, report: &mut Report);
}

impl<T: Any> AnyRules for Rules<T> {
    fn check(&self, value: &dyn Any, report: &mut Report) {
        if let Some(value) = value.downcast_ref() {
            self.check(value, report);
        }
    }
}

/// The rules that `value` breaks, in an order that does not change from run to run.
pub(super) fn broken(rules: &dyn AnyRules, value: &dyn Any) -> Vec<Broken> {
    let mut report = Report::default();
    rules.check(value, &mut report);
    report.broken.sort_unstable();
    report.broken
}

impl<T: Fields + ?Sized> Probe<T> {
    pub const FIELDS: Rules<T> = Rules { fields: Some(T::check), ..Rules::NONE };
}

/// The answers for a type that does not implement what is asked about.
pub trait NoRules<T: ?Sized> {
    const FIELDS: Rules<T> = Rules::NONE;
    const VALIDATOR: Rules<T> = Rules::NONE;
    const VALIDATOR_WITH_CONTEXT: Rules<T> = Rules::NONE;
    const GARDE: Rules<T> = Rules::NONE;
    const GARDE_WITH_CONTEXT: Rules<T> = Rules::NONE;
}

impl<T: ?Sized> NoRules<T> for Probe<T> {}
