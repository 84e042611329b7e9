//! What a capability accepts.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;

use super::build::{Bundle, dropped};
use super::check::{Checker, Compile, Concealment};
use super::{Layout, Parameter, Parsed, SchemaError};
use crate::Issue;
use crate::text::clip;

/// What a capability accepts: always an object, closed wherever it lists its properties.
#[derive(Debug)]
pub struct InputSchema {
    layout: Layout,
    json: Value,
    stable: Value,
    has_secrets: bool,
    checker: Checker,
}

/// Arguments that satisfy their schema.
pub struct Arguments<'a> {
    /// The JSON that is decoded, hashed, shown and run.
    pub text: Cow<'a, str>,
    /// What was repaired, and where: the first twenty, then a note that there were more.
    pub repairs: Vec<Issue>,
}

impl fmt::Debug for Arguments<'_> {
    // The text may hold secrets.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arguments").field("repairs", &self.repairs).finish_non_exhaustive()
    }
}

impl InputSchema {
    /// The schema of a function's plain parameters.
    ///
    /// # Errors
    ///
    /// If a value could be validated as one thing and decoded as another, if the root would be a
    /// union, or if a pattern cannot be matched in linear time.
    #[doc(hidden)]
    pub fn of(parameters: &[Parameter]) -> Result<Self, Vec<SchemaError>> {
        let (bundle, layout) = Bundle::of_parameters(parameters)?;
        Self::new(bundle, layout, Checker::new)
    }

    /// The schema of an outside tool. Its objects that list properties are closed.
    ///
    /// # Errors
    ///
    /// If it is not a valid schema of an object, or refers to another document.
    pub fn from_json(schema: Value) -> Result<Self, Vec<SchemaError>> {
        Self::new(Bundle::of_outside_input(schema)?, Layout::Whole, Checker::outside)
    }

    /// The schema that a manifest holds. It has been closed once, and closing it again could refuse more.
    pub(crate) fn as_recorded(schema: Value) -> Result<Self, Vec<SchemaError>> {
        Self::new(Bundle::of_outside_result(schema)?, Layout::Whole, Checker::outside)
    }

    fn new(bundle: Bundle, layout: Layout, compile: Compile) -> Result<Self, Vec<SchemaError>> {
        let (json, stable, has_secrets) =
            (bundle.without_marks(), bundle.stable(), bundle.has_secrets());
        Ok(Self { checker: compile(bundle, &json)?, layout, json, stable, has_secrets })
    }

    /// Refuses a type that would drop fields which the schema accepts. `decodes` is its decoder's verdict on text.
    pub(crate) fn check_decoder(
        &self,
        decodes: &dyn Fn(&str) -> bool,
    ) -> Result<(), Vec<SchemaError>> {
        dropped::find(&self.checker.bundle, decodes).map_or(Ok(()), |error| Err(error.into()))
    }

    /// Where the parameters are found in the arguments.
    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    /// The schema that callers are shown.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The schema in manifests and hashes: sorted, with `x-secret` on its secrets, and without
    /// examples or defaults that could differ from run to run.
    pub fn stable(&self) -> &Value {
        &self.stable
    }

    /// The schema of one top-level property, as callers are shown it.
    pub fn property(&self, name: &str) -> Option<&Value> {
        self.json.get("properties")?.get(name)
    }

    /// Checks arguments, and writes each integer in the one way that serde reads: `5.0` becomes `5`.
    ///
    /// With `repair`, a string that the schema refuses is read as the number, boolean, object or
    /// array that it holds, and a null that it refuses is left out if the property is optional.
    ///
    /// # Errors
    ///
    /// Up to ten issues, none of which quotes a secret or a long value.
    #[doc(hidden)]
    pub fn check<'a>(&self, parsed: Parsed<'a>, repair: bool) -> Result<Arguments<'a>, Vec<Issue>> {
        let mut repairs = Vec::new();
        let rewritten = self.checker.settle(&parsed, repair, &mut repairs)?;
        Ok(Arguments {
            text: rewritten.map_or(Cow::Borrowed(parsed.document.text), Cow::Owned),
            repairs,
        })
    }

    /// Words serde's refusal of arguments that passed the schema. serde quotes values, so the
    /// reason is cut short, and left out if the input has secrets.
    pub(crate) fn undecodable(&self, error: &serde_json::Error) -> Issue {
        let message = if self.has_secrets {
            format!(
                "the value that ends at line {} column {} is not valid for its type",
                error.line(),
                error.column()
            )
        } else {
            clip(&error.to_string(), 200).into_owned()
        };
        Issue { path: String::new(), message }
    }

    /// Whether any part of the input is marked secret.
    pub(crate) fn has_secrets(&self) -> bool {
        self.has_secrets
    }

    /// The arguments with each secret replaced by `"[secret]"`.
    ///
    /// A part that could hold a secret and does not match the schema is replaced as a whole.
    #[doc(hidden)]
    pub fn mask<'a>(&self, arguments: &'a str) -> Cow<'a, str> {
        let masked = self.has_secrets.then(|| self.checker.conceal(arguments, Concealment::Mask));
        masked.flatten().map_or(Cow::Borrowed(arguments), Cow::Owned)
    }
}
