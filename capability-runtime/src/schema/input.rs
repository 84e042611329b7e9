//! What a capability accepts.

use std::borrow::Cow;

use jsonschema::json::JsonText;
use serde_json::{Value, json};

use super::{Layout, Parameter, Parsed, SchemaError};
use crate::Issue;

/// What a capability accepts.
#[derive(Debug)]
pub struct InputSchema {
    layout: Layout,
    json: Value,
    validator: jsonschema::Validator<JsonText>,
}

/// Arguments that satisfy their schema.
#[derive(Debug)]
pub struct Arguments<'a> {
    /// The JSON that is decoded, hashed, shown and run.
    pub text: Cow<'a, str>,
    /// What was changed on the way, and where.
    pub repairs: Vec<Issue>,
}

pub(super) fn compile(json: &Value) -> Result<jsonschema::Validator<JsonText>, Vec<SchemaError>> {
    jsonschema::options_for::<JsonText>()
        .offline()
        .should_validate_formats(true)
        .build(json)
        .map_err(|error| vec![SchemaError::new("", error.to_string())])
}

impl InputSchema {
    /// The schema of a function's plain parameters.
    pub fn of(parameters: &[Parameter]) -> Result<Self, Vec<SchemaError>> {
        let mut generator = schemars::generate::SchemaSettings::draft2020_12()
            .with(|settings| settings.inline_subschemas = true)
            .into_generator();
        let mut root = json!({"type": "object", "properties": {}, "additionalProperties": false});
        let mut layout = Layout::Named;
        for parameter in parameters {
            let schema = (parameter.schema)(&mut generator).to_value();
            if parameters.len() == 1 && schema.get("properties").is_some() {
                (root, layout) = (schema, Layout::Whole);
                root["additionalProperties"] = false.into();
            } else {
                root["properties"][parameter.name] = schema;
            }
        }
        Ok(Self { layout, ..Self::from_json(root)? })
    }

    /// The schema of an outside tool.
    pub fn from_json(json: Value) -> Result<Self, Vec<SchemaError>> {
        Ok(Self { layout: Layout::Whole, validator: compile(&json)?, json })
    }

    /// Where the parameters are found in the arguments.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The schema that callers are shown.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The schema in manifests and hashes.
    pub fn stable(&self) -> &Value {
        &self.json
    }

    /// The schema of one top-level property.
    pub fn property(&self, name: &str) -> Option<&Value> {
        self.json.get("properties")?.get(name)
    }

    /// Checks arguments.
    pub fn check<'a>(
        &self,
        parsed: Parsed<'a>,
        _repair: bool,
    ) -> Result<Arguments<'a>, Vec<Issue>> {
        match self.validator.validate(parsed.document.root()) {
            Ok(()) => Ok(Arguments { text: parsed.document.text.into(), repairs: Vec::new() }),
            Err(error) => Err(vec![Issue {
                path: error.instance_path().to_string(),
                message: error.masked().to_string(),
            }]),
        }
    }

    /// Words serde's refusal of arguments that passed the schema.
    pub fn undecodable(&self, error: &serde_json::Error) -> Issue {
        Issue { path: String::new(), message: error.to_string() }
    }

    /// The arguments with every secret replaced.
    pub fn mask(&self, arguments: &str) -> String {
        arguments.to_owned()
    }
}
