//! Gathers what the libraries find, in their own words.

use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;

use crate::schema::{Broken, MOST_ISSUES};

/// The rules that are broken so far.
#[derive(Default)]
pub struct Report {
    broken: Vec<Broken>,
    /// For each library, whether the `Validate` of a type further out has already been into the current value.
    pub(super) have_run: [bool; 2],
}

impl Report {
    /// What `check` finds, in an order that does not change from run to run.
    pub(super) fn of(check: impl FnOnce(&mut Self)) -> Vec<Broken> {
        let mut report = Self::default();
        check(&mut report);
        report.broken.sort_unstable();
        report.broken
    }

    /// Checks a part of the value, unless enough is wrong already. Its `step` is made only if a rule is broken.
    #[inline]
    pub(super) fn within(
        &mut self,
        step: impl FnOnce() -> Option<String>,
        check: impl FnOnce(&mut Self),
    ) {
        let before = self.broken.len();
        if before < MOST_ISSUES {
            check(self);
            if self.broken.len() > before {
                self.prefix(before, step());
            }
        }
    }

    #[cold]
    fn prefix(&mut self, from: usize, step: Option<String>) {
        for broken in self.broken.iter_mut().skip(from) {
            broken.path.splice(..0, step.clone());
        }
    }

    /// Reads `ValidationErrors` as the JSON that it writes, which is the same in every version of the crate.
    pub fn validator<E: Serialize>(&mut self, verdict: Result<(), E>) {
        if let Err(errors) = verdict {
            let before = self.broken.len();
            self.read_validator(&serde_json::to_value(errors).unwrap_or_default(), &mut Vec::new());
            if self.broken.len() == before {
                self.add(Vec::new(), "the value breaks a rule".to_owned(), false);
            }
        }
    }

    fn read_validator(&mut self, errors: &Value, path: &mut Vec<String>) {
        for (step, inner) in errors.as_object().into_iter().flatten() {
            // These stand for the whole struct, and for a list that has no name.
            let length = path.len();
            path.extend((step != "__all__" && step != "_tmp_validator").then(|| step.clone()));
            self.read_validator(inner, path);
            path.truncate(length);
        }
        for error in errors.as_array().into_iter().flatten() {
            let message = error["message"].as_str().map(str::to_owned);
            let is_stock = message.is_none() && STATED.iter().any(|code| error["code"] == *code);
            self.add(path.clone(), message.unwrap_or_else(|| describe(error)), is_stock);
        }
    }

    /// Takes one of a garde `Report`'s errors, whose path is written as `lines[0].sku`.
    pub fn garde(&mut self, path: &dyn Display, error: &dyn Display) {
        let path = path.to_string();
        let steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
        self.add(steps.map(str::to_owned).collect(), error.to_string(), false);
    }

    fn add(&mut self, path: Vec<String>, message: String, is_stock: bool) {
        self.broken.push(Broken { path, message, is_stock });
    }
}

/// The codes of the rules that a schema states too.
const STATED: [&str; 7] = ["length", "range", "email", "url", "regex", "contains", "required"];

/// Words an error that has no message, from its code and its parameters. Two of those hold what was sent.
fn describe(error: &Value) -> String {
    let parameters = error["params"].as_object().into_iter().flatten();
    let public = parameters.filter(|(name, _)| *name != "value" && *name != "other");
    let mut terms: Vec<_> = public.map(|(name, value)| format!("{name} = {value}")).collect();
    terms.sort_unstable();
    let terms = if terms.is_empty() { String::new() } else { format!(" ({})", terms.join(", ")) };
    format!("the value breaks the rule `{}`{terms}", error["code"].as_str().unwrap_or_default())
}
