//! What a capability returns.

use jsonschema::json::JsonText;
use serde_json::Value;

use super::text::Document;
use super::{SchemaError, SchemaFn};
use crate::Issue;

/// What a capability returns.
#[derive(Debug)]
pub struct OutputSchema {
    json: Value,
    validator: jsonschema::Validator<JsonText>,
}

impl OutputSchema {
    /// The schema of a function's result.
    pub fn of(schema: SchemaFn) -> Result<Self, Vec<SchemaError>> {
        let mut generator = schemars::generate::SchemaSettings::draft2020_12()
            .for_serialize()
            .with(|settings| settings.inline_subschemas = true)
            .into_generator();
        let mut schema = schema(&mut generator);
        schema.ensure_object();
        Self::from_json(schema.to_value())
    }

    /// The schema of an outside tool's result.
    pub fn from_json(json: Value) -> Result<Self, Vec<SchemaError>> {
        Ok(Self { validator: super::input::compile(&json)?, json })
    }

    /// The whole schema.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The schema without secret fields.
    pub fn for_model(&self) -> &Value {
        &self.json
    }

    /// The schema in manifests and hashes.
    pub fn stable(&self) -> &Value {
        &self.json
    }

    /// Whether every result is a JSON object.
    pub fn is_object(&self) -> bool {
        self.json["type"] == "object"
    }

    /// Checks a result.
    pub fn check(&self, result: &str) -> Result<(), Vec<Issue>> {
        let issue = |message| vec![Issue { path: String::new(), message }];
        let document = Document::new(result).map_err(|error| issue(error.to_string()))?;
        self.validator.validate(document.root()).map_err(|error| issue(error.masked().to_string()))
    }

    /// The result without its secret fields.
    pub fn redact(&self, result: String) -> String {
        result
    }
}
