//! What a capability accepts.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;

use super::build::{Bundle, Ruled};
use super::check::{Checker, Concealment, Source};
use super::text::Document;
use super::{Decoder, Layout, Parameter, Parsed, SchemaError};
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

/// A `validator` or `garde` rule that a value breaks.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Broken {
    /// The fields, indices and keys that lead to it, as Rust names them.
    pub path: Vec<String>,
    /// What its library says.
    pub message: String,
    /// Whether the message says no more than a schema's own refusal would.
    pub is_stock: bool,
}

/// Why serde refused arguments that passed the schema.
pub(crate) struct Undecodable {
    /// serde's reason, unless that could quote a secret.
    pub issue: Issue,
    /// Whether the schema describes the type wrongly, which no caller can mend. If not, the type refused a value.
    pub is_mismatch: bool,
}

impl InputSchema {
    /// The schema of a function's plain parameters. `validates` says whether it has a `validate` function.
    ///
    /// # Errors
    ///
    /// If a bound or a rule would not hold, if a value could be validated as one thing and decoded as
    /// another, if the root would be a union, or if checking or decoding would not take linear time.
    #[doc(hidden)]
    pub fn of(
        parameters: &[Parameter],
        validates: bool,
        decode: Decoder<'_>,
    ) -> Result<Self, Vec<SchemaError>> {
        let (bundle, layout, ruled) = Bundle::of_parameters(parameters, validates, decode)?;
        Ok(Self { layout, ..Self::new(bundle, Source::Parameters, ruled)? })
    }

    /// The schema of an outside tool. Its objects that list properties are closed.
    ///
    /// # Errors
    ///
    /// If it is not a valid schema of an object, or refers to another document.
    pub fn from_json(schema: Value) -> Result<Self, Vec<SchemaError>> {
        Self::new(Bundle::of_outside_input(schema)?, Source::Outside, Ruled::default())
    }

    /// The schema that a manifest holds. It has been closed once, and closing it again could refuse more.
    pub(crate) fn as_recorded(schema: Value) -> Result<Self, Vec<SchemaError>> {
        Self::new(Bundle::of_outside_result(schema)?, Source::Outside, Ruled::default())
    }

    fn new(bundle: Bundle, source: Source, ruled: Ruled) -> Result<Self, Vec<SchemaError>> {
        let (json, stable) = (ruled.unmark(bundle.without_marks()), ruled.unmark(bundle.stable()));
        let has_secrets = bundle.has_secrets();
        let checker = Checker::new(bundle, Some(&json), source, ruled)?;
        Ok(Self { checker, layout: Layout::Whole, json, stable, has_secrets })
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

    /// Whether refused `arguments` break only bounds and their types have rules, which it is then safe to ask too.
    pub(crate) fn has_rules_to_ask(&self, arguments: &str) -> bool {
        self.checker.ruled.has_rules
            && Document::new(arguments).is_ok_and(|it| self.checker.has_shape(&it))
    }

    /// The issues of the rules that `arguments` break, but for those that the schema's `own` already say.
    #[inline]
    pub(crate) fn broken_rules(
        &self,
        arguments: &str,
        broken: Vec<Broken>,
        own: &[Issue],
    ) -> Vec<Issue> {
        self.checker.broken_rules(arguments, broken, own)
    }

    /// Words serde's refusal of arguments that passed the schema. serde quotes values, so the
    /// reason is cut short, and left out if the input has secrets.
    pub(crate) fn undecodable(&self, error: &serde_json::Error) -> Undecodable {
        let reason = error.to_string();
        // The error of a named parameter starts with that name.
        let own = reason
            .strip_prefix('`')
            .and_then(|it| it.split_once("`: "))
            .map_or(&*reason, |it| it.1);
        let message = if self.has_secrets && !own.starts_with("missing field") {
            format!(
                "the value that ends at line {} column {} is not valid for its type",
                error.line(),
                error.column()
            )
        } else {
            clip(&reason, 200).into_owned()
        };
        // Where the schema takes anything, it is the caller who chose the shape.
        let is_mismatch = is_mismatch(own) && !self.checker.takes_anything_somewhere();
        Undecodable { issue: Issue { path: String::new(), message }, is_mismatch }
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

/// Whether serde's `reason` is about the shape of a value, which is the schema's to say, and not about its content.
pub(super) fn is_mismatch(reason: &str) -> bool {
    let starts = ["invalid type", "missing field", "unknown field", "i128 is not", "u128 is not"];
    starts.iter().any(|start| reason.starts_with(start))
}
