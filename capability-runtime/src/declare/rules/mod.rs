//! Runs the `validator` and `garde` rules in a value, wherever in it they are.
//!
//! The runtime depends on neither library. Generated code finds out what a concrete type implements, with
//! [`Probe`]'s trick, against whichever version of each the application has.

mod containers;
mod libraries;
mod report;

use std::any::Any;

pub use containers::{Here, Holds, Inside};
pub use report::Report;

use serde::de::DeserializeOwned;

use super::probe::Probe;
use crate::schema::facts::CheckJson;
use crate::schema::{Broken, Reach};

/// A type whose fields can be gone through. The prelude's `JsonSchema` derive implements it.
pub trait Fields {
    /// False if it holds something that cannot be gone through, and its schema has no note to say so.
    const IS_WHOLE: bool = true;
    /// False if it plainly has no rules, so that a call need not look.
    const MAY_HAVE_RULES: bool = true;

    /// Runs its own rules, and those of what it holds.
    fn check(&self, report: &mut Report);
}

type Run<T> = Option<fn(&T, &mut Report)>;

/// The ways to check a `T`.
pub struct Rules<T: ?Sized> {
    pub fields: Run<T>,
    /// By `validator`, and by `garde`.
    pub libraries: [Run<T>; 2],
    pub is_whole: bool,
    pub may_have_rules: bool,
    /// Whether it has a `Validate` at all, even one that needs a context.
    pub is_validated: bool,
}

impl<T: ?Sized> Rules<T> {
    pub const NONE: Self = Self {
        fields: None,
        libraries: [None; 2],
        is_whole: false,
        may_have_rules: false,
        is_validated: false,
    };

    pub const fn of_library(libraries: [Run<T>; 2]) -> Self {
        Self { libraries, may_have_rules: true, is_validated: true, ..Self::NONE }
    }

    /// What either has.
    #[must_use]
    pub const fn or(self, other: Self) -> Self {
        const fn first<T: ?Sized>(ours: Run<T>, theirs: Run<T>) -> Run<T> {
            if ours.is_some() { ours } else { theirs }
        }
        let ([validator, garde], [other_validator, other_garde]) =
            (self.libraries, other.libraries);
        Self {
            fields: first(self.fields, other.fields),
            libraries: [first(validator, other_validator), first(garde, other_garde)],
            is_whole: self.is_whole || other.is_whole,
            may_have_rules: self.may_have_rules || other.may_have_rules,
            is_validated: self.is_validated || other.is_validated,
        }
    }

    pub const fn reach(&self) -> Reach {
        match (self.fields, self.libraries) {
            (Some(_), _) if self.is_whole => Reach::Fields,
            (None, [Some(_), _] | [_, Some(_)]) => Reach::Library,
            (None, _) if self.is_validated => Reach::NeedsContext,
            _ => Reach::Nothing,
        }
    }

    /// Checks a value. What the libraries would do here, [`Fields::check`] does itself.
    #[inline]
    pub fn check(&self, value: &T, report: &mut Report) {
        if let Some(fields) = self.fields {
            return fields(value, report);
        }
        for (run, has_run) in self.libraries.into_iter().zip(report.have_run) {
            run.filter(|_| !has_run).into_iter().for_each(|run| run(value, report));
        }
    }

    /// Checks a field, whose `name` is empty if it has no place in JSON. `have_run` says which libraries have been into
    /// it, from the `Validate` of the type that holds it.
    #[inline]
    pub fn check_field(&self, name: &str, have_run: [bool; 2], value: &T, report: &mut Report) {
        let outer = std::mem::replace(&mut report.have_run, have_run);
        report.within(
            || (!name.is_empty()).then(|| name.to_owned()),
            |report| self.check(value, report),
        );
        report.have_run = outer;
    }
}

/// A type's [`Rules`] without the type, unless it has none.
pub(super) type Erased = Option<&'static dyn AnyRules>;

pub trait AnyRules: Sync {
    /// Does nothing with a value of another type.
    fn check_any(&self, value: &dyn Any, report: &mut Report);
}

impl<T: Any> AnyRules for Rules<T> {
    fn check_any(&self, value: &dyn Any, report: &mut Report) {
        value.downcast_ref().into_iter().for_each(|value| self.check(value, report));
    }
}

impl<T: Any> Rules<T> {
    pub(super) const fn erased(&'static self) -> Erased {
        if self.may_have_rules { Some(self) } else { None }
    }
}

#[inline]
pub(super) fn broken(rules: Erased, value: &dyn Any) -> Vec<Broken> {
    rules.map_or_else(Vec::new, |rules| Report::of(|report| rules.check_any(value, report)))
}

impl<T: Fields + ?Sized> Probe<T> {
    pub const HAS_FIELDS: bool = true;
    pub const FIELDS: Rules<T> = Rules {
        fields: Some(T::check),
        is_whole: T::IS_WHOLE,
        may_have_rules: T::MAY_HAVE_RULES,
        ..Rules::NONE
    };
}

impl<T: Fields + DeserializeOwned> Probe<T> {
    pub const CHECK_JSON: Option<(CheckJson, Reach)> =
        Some((check_json::<T>, Self::FIELDS.reach()));
}

/// A value that does not decode by itself, such as a result that skips a field, is not judged.
fn check_json<T: Fields + DeserializeOwned>(json: &str) -> Vec<Broken> {
    Report::of(|report| serde_json::from_str::<T>(json).iter().for_each(|it| it.check(report)))
}

/// The answers for a type that does not implement what is asked about.
pub trait NoRules<T: ?Sized> {
    const HAS_FIELDS: bool = false;
    const FIELDS: Rules<T> = Rules::NONE;
    const CHECK_JSON: Option<(CheckJson, Reach)> = None;
    const VALIDATOR: Rules<T> = Rules::NONE;
    const VALIDATOR_WITH_CONTEXT: Rules<T> = Rules::NONE;
    const GARDE: Rules<T> = Rules::NONE;
    const GARDE_WITH_CONTEXT: Rules<T> = Rules::NONE;
}

impl<T: ?Sized> NoRules<T> for Probe<T> {}
