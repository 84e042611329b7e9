//! Schemas compiled by jsonschema, all with the same options.

use std::sync::{Arc, OnceLock};

use jsonschema::json::{Json, JsonText, JsonTextNode};
use jsonschema::{Draft, PatternOptions, Retrieve, ValidationError, ValidationOptions, Validator};
use serde_json::{Value, json};

use super::{exact, formats};
use crate::schema::SchemaError;
use crate::schema::build::Bundle;
use crate::schema::text::Document;
use crate::text::clip;

pub(super) type Options = ValidationOptions<'static, Arc<dyn Retrieve>, JsonText>;

pub(super) fn compile(schema: &Value) -> Result<Validator<JsonText>, ValidationError<'static>> {
    options().build(schema)
}

pub(super) fn options() -> Options {
    let options = jsonschema::options_for::<JsonText>()
        .with_draft(Draft::Draft202012)
        .offline()
        .should_validate_formats(true)
        .with_pattern_options(PatternOptions::regex());
    exact::register(formats::register(options))
}

impl Bundle {
    /// Whether `value` satisfies the schema, or the schema does not compile, which is reported elsewhere.
    pub(in crate::schema) fn accepts(mut self, value: &Value) -> bool {
        exact::annotate(&mut self, false);
        let text = value.to_string();
        let both = compile(&self.to_json()).ok().zip(Document::new(&text).ok());
        both.is_none_or(|(validator, document)| validator.is_valid(document.root()))
    }
}

/// Says why `bundle` did not compile.
pub(super) fn diagnose(bundle: &Bundle, error: &ValidationError<'_>) -> Vec<SchemaError> {
    let mut errors = Vec::new();
    bundle.visit(|schema, path| {
        let of_keys =
            schema.get("patternProperties").and_then(Value::as_object).into_iter().flatten();
        let patterns =
            of_keys.map(|(pattern, _)| pattern.as_str()).chain(schema["pattern"].as_str());
        for pattern in patterns.filter(|pattern| compile(&json!({ "pattern": pattern })).is_err()) {
            let problem = format!(
                "the pattern `{}` is invalid or cannot be matched in linear time; write it without \
                 back-references and look-around, or check it in a `validate` function",
                clip(pattern, 200)
            );
            errors.push(SchemaError::new(path, problem));
        }
    });
    if errors.is_empty() {
        errors.push(invalid(error));
    }
    errors
}

pub(super) fn invalid(error: &ValidationError<'_>) -> SchemaError {
    let problem = format!("this is not valid JSON Schema: {}", clip(&error.to_string(), 200));
    SchemaError::new(error.instance_path().as_str(), problem)
}

/// A part of a schema that is compiled when it is first asked about.
pub(super) struct Rule {
    pub schema: Value,
    validator: OnceLock<Option<Validator<JsonText>>>,
}

impl Rule {
    pub fn new(schema: Value) -> Self {
        Self { schema, validator: OnceLock::new() }
    }

    pub fn accepts(&self, bundle: &Bundle, node: JsonTextNode<'_>) -> bool {
        // The whole compiled, so its parts do.
        let validator = self.validator.get_or_init(|| {
            let document = bundle.document(self.schema.clone());
            compile(&document).or_else(|_| super::patterns::compile(&document)).ok()
        });
        validator.as_ref().is_some_and(|validator| validator.is_valid(node))
    }

    pub fn accepts_key(&self, bundle: &Bundle, key: &str) -> bool {
        JsonText::with_string_node(&mut Default::default(), key, |node| self.accepts(bundle, node))
    }
}
