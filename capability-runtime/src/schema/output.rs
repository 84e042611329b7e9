//! What a capability returns.

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::build::{Bundle, Ruled, list, set, take};
use super::check::{Checker, Concealment, Source};
use super::text::{DEEPEST, Document};
use super::{Broken, ParseError, Parsed, Reach, SchemaError, SchemaFn, decimal};
use crate::Issue;

/// What a capability returns: any JSON value.
#[derive(Debug)]
pub struct OutputSchema {
    json: Value,
    /// `json` without its secrets, and [loosened](loosen), if that changes it.
    for_model: Option<Value>,
    stable: Value,
    has_secrets: bool,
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
    pub fn of(schema: SchemaFn, reach: Reach) -> Result<Self, Vec<SchemaError>> {
        let (bundle, ruled) = Bundle::of_result(schema, reach)?;
        Self::new(bundle, Source::Result, ruled)
    }

    /// The schema of an outside tool's result. Its objects stay open.
    ///
    /// # Errors
    ///
    /// If it is not a valid schema, or refers to another document.
    pub fn from_json(schema: Value) -> Result<Self, Vec<SchemaError>> {
        Self::new(Bundle::of_outside_result(schema)?, Source::Outside, Ruled::default())
    }

    fn new(mut bundle: Bundle, source: Source, ruled: Ruled) -> Result<Self, Vec<SchemaError>> {
        if bundle.types(&bundle.root) == JsonTypeSet::from(JsonType::Object) {
            // A union of objects does not say so itself, and MCP requires it.
            bundle.root["type"] = "object".into();
        }
        let (json, stable) = (ruled.unmark(bundle.without_marks()), ruled.unmark(bundle.stable()));
        let (mut is_loosened, has_secrets) = (false, bundle.has_secrets());
        if bundle.uses("format") {
            bundle.change(allow_overlap);
        }
        bundle.change(|schema| is_loosened |= loosen(schema));
        if has_secrets {
            bundle = bundle.for_redaction();
        }
        let for_model =
            (is_loosened || has_secrets).then(|| ruled.unmark(bundle.without_secrets()));
        // A repeated key could hide a secret, and comparing items decodes them with serde_json.
        let checks_keys = has_secrets || bundle.uses("uniqueItems");
        let checker = Checker::new(bundle, Some(&json).filter(|_| !is_loosened), source, ruled)?;
        Ok(Self { checker, json, for_model, stable, has_secrets, checks_keys })
    }

    /// The whole schema, for callers that may see secrets.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The schema without its secret fields, and with each `format` in a description.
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

    /// Checks a result against the `validator` and `garde` rules too, of which its value has `broken` these.
    #[inline]
    pub(crate) fn check_with_rules(
        &self,
        result: &str,
        broken: Vec<Broken>,
    ) -> Result<(), Vec<Issue>> {
        self.check(result)?;
        if broken.is_empty() && self.checker.ruled.unreached.is_empty() {
            return Ok(());
        }
        let issues = crate::contain::now(|| Ok(self.checker.broken_rules(result, broken, &[])))
            .unwrap_or_else(|panic| {
                vec![Issue { path: String::new(), message: format!("a rule {panic}") }]
            });
        if issues.is_empty() { Ok(()) } else { Err(issues) }
    }

    /// The result without its secret fields. A result that is secret as a whole becomes `null`.
    #[doc(hidden)]
    pub fn redact(&self, result: String) -> String {
        let redacted = self.has_secrets.then(|| self.checker.conceal(&result, Concealment::Remove));
        redacted.flatten().unwrap_or(result)
    }
}

/// Lets through what real types write, here and in MCP clients, which assert the schema too. False if nothing changes.
fn loosen(schema: &mut Value) -> bool {
    // In a result, `format` describes and does not withhold.
    if let Some(Value::String(format)) = take(schema, "format") {
        let before =
            schema["description"].as_str().map(|it| format!("{it}\n\n")).unwrap_or_default();
        set(schema, "description", format!("{before}Format: {format}."));
        return true;
    }
    // `BigDecimal` writes an exponent, which schemars' pattern for it lacks.
    let is_decimal = schema["pattern"] == decimal::WRITTEN;
    if is_decimal {
        set(schema, "pattern", decimal::UNLIMITED);
    }
    is_decimal
}

/// Alternatives that only their formats tell apart will overlap once those are gone.
fn allow_overlap(schema: &mut Value) {
    let has_format = list(schema, "oneOf").iter().any(|it| it.get("format").is_some());
    if has_format && schema.get("anyOf").is_none() {
        let branches = take(schema, "oneOf");
        set(schema, "anyOf", branches);
    }
}
