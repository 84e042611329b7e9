//! What a capability returns.

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::build::Bundle;
use super::check::{Checker, Compile, Concealment};
use super::text::{DEEPEST, Document};
use super::{ParseError, Parsed, SchemaError, SchemaFn};
use crate::Issue;

/// What a capability returns: any JSON value.
#[derive(Debug)]
pub struct OutputSchema {
    json: Value,
    /// `json` without its secrets, if it has any.
    for_model: Option<Value>,
    stable: Value,
    /// Whether a result's keys get the scrutiny that those of arguments do.
    checks_keys: bool,
    checker: Checker,
}

impl OutputSchema {
    /// The schema of a function's result, as serde writes it.
    ///
    /// # Errors
    ///
    /// If it has a `Result` in it, is too large, or has a pattern that cannot be matched in linear
    /// time.
    #[doc(hidden)]
    pub fn of(schema: SchemaFn) -> Result<Self, Vec<SchemaError>> {
        Self::new(Bundle::of_result(schema)?, Checker::new)
    }

    /// The schema of an outside tool's result. Its objects stay open.
    ///
    /// # Errors
    ///
    /// If it is not a valid schema, or refers to another document.
    pub fn from_json(schema: Value) -> Result<Self, Vec<SchemaError>> {
        Self::new(Bundle::of_outside_result(schema)?, Checker::outside)
    }

    fn new(mut bundle: Bundle, compile: Compile) -> Result<Self, Vec<SchemaError>> {
        if bundle.types(&bundle.root) == JsonTypeSet::from(JsonType::Object) {
            // A union of objects does not say so itself, and MCP requires it.
            bundle.root["type"] = "object".into();
        }
        let (json, stable) = (bundle.without_marks(), bundle.stable());
        let mut for_model = None;
        if bundle.has_secrets() {
            bundle = bundle.for_redaction();
            for_model = Some(bundle.without_secrets());
        }
        // A repeated key could hide a secret, and comparing items decodes them with serde_json.
        let checks_keys = for_model.is_some() || bundle.uses("uniqueItems");
        Ok(Self { checker: compile(bundle, &json)?, json, for_model, stable, checks_keys })
    }

    /// The whole schema, for callers that may see secrets.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The schema without its secret fields.
    pub fn for_model(&self) -> &Value {
        self.for_model.as_ref().unwrap_or(&self.json)
    }

    /// The schema in manifests and hashes: sorted, with `x-secret` on its secrets, and without
    /// examples or defaults that could differ from run to run.
    pub fn stable(&self) -> &Value {
        &self.stable
    }

    /// Checks a result.
    ///
    /// # Errors
    ///
    /// Up to ten issues, none of which quotes a secret or a long value.
    #[doc(hidden)]
    pub fn check(&self, result: &str) -> Result<(), Vec<Issue>> {
        let document = if self.checks_keys {
            Parsed::new(result, DEEPEST).map(|parsed| parsed.document)
        } else {
            Document::new(result).map_err(|error| ParseError::Malformed(error.to_string()))
        };
        let unreadable =
            |error: ParseError| vec![Issue { path: String::new(), message: error.to_string() }];
        self.checker.check(&document.map_err(unreadable)?)
    }

    /// The result without its secret fields. A result that is secret as a whole becomes `null`.
    #[doc(hidden)]
    pub fn redact(&self, result: String) -> String {
        let redacted = self
            .for_model
            .as_ref()
            .and_then(|_| self.checker.conceal(&result, Concealment::Remove));
        redacted.unwrap_or(result)
    }
}
