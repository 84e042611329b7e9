//! What each keyword does, as far as the comparison is concerned.

use serde_json::Value;

use super::term::{Kind, Kinds};

/// The mark on a field that models never see.
pub(super) const SECRET: &str = "x-secret";

/// How a keyword takes part in the comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Says something to the reader and nothing to a validator.
    Prose,
    /// Holds schemas that count only where they are referred to.
    Definitions,
    /// Understood, and compared by meaning.
    Analysed,
    /// Can only refuse values of these kinds. Adding it narrows, dropping it widens, and changing it does both.
    Restricts(Kinds),
    /// Could mean anything, as `nullable` does, so any change to it counts both ways.
    Unknown,
}

/// The role of a keyword. One whose value has an unexpected form is unknown.
pub(super) fn role(keyword: &str, value: &Value) -> Role {
    let all =
        |test: fn(&Value) -> bool| value.as_array().is_some_and(|items| items.iter().all(test));
    let well_formed = match keyword {
        "title" | "description" | "default" | "examples" | "deprecated" | "readOnly"
        | "writeOnly" | "$comment" | "$schema" | "contentEncoding" | "contentMediaType" => {
            return Role::Prose;
        }
        "$defs" | "definitions" => return Role::Definitions,
        "pattern" => return Role::Restricts(Kinds::only(Kind::String)),
        "multipleOf" => return Role::Restricts(Kinds::NUMBERS),
        "format" => return Role::Restricts(Kinds::NUMBERS.with(Kind::String)),
        "uniqueItems" | "contains" | "unevaluatedItems" => {
            return Role::Restricts(Kinds::only(Kind::Array));
        }
        "propertyNames"
        | "dependentRequired"
        | "dependentSchemas"
        | "dependencies"
        | "unevaluatedProperties" => {
            return Role::Restricts(Kinds::only(Kind::Object));
        }
        "not" | "if" => return Role::Restricts(Kinds::ALL),
        // These are compared with the keyword that they complete.
        "then" | "else" | "minContains" | "maxContains" => true,
        "const" => true,
        "type" => Kinds::named(value).is_some(),
        "enum" => value.is_array(),
        "required" => all(Value::is_string),
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => all(is_schema),
        "items" | "additionalProperties" => is_schema(value),
        "properties" | "patternProperties" => {
            value.as_object().is_some_and(|map| map.values().all(is_schema))
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "minLength"
        | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            value.is_number()
        }
        "$ref" => value.is_string(),
        SECRET => value.is_boolean(),
        _ => false,
    };
    if well_formed { Role::Analysed } else { Role::Unknown }
}

/// The keywords of one schema that decide together what `keyword` means; `None` if they all do.
pub(super) fn companions(keyword: &str) -> Option<&'static [&'static str]> {
    match keyword {
        "if" => Some(&["then", "else"]),
        "contains" => Some(&["minContains", "maxContains"]),
        "unevaluatedItems" | "unevaluatedProperties" => None,
        _ => Some(&[]),
    }
}

/// What a keyword's value is made of.
pub(super) enum Holds {
    /// A schema, or a list of them.
    Schemas,
    /// A schema for each name.
    NamedSchemas,
    /// Plain JSON.
    Data,
}

pub(super) fn holds(keyword: &str) -> Holds {
    match keyword {
        "allOf"
        | "anyOf"
        | "oneOf"
        | "not"
        | "if"
        | "then"
        | "else"
        | "items"
        | "prefixItems"
        | "additionalItems"
        | "contains"
        | "unevaluatedItems"
        | "additionalProperties"
        | "propertyNames"
        | "unevaluatedProperties" => Holds::Schemas,
        "properties" | "patternProperties" | "dependentSchemas" | "dependencies" => {
            Holds::NamedSchemas
        }
        _ => Holds::Data,
    }
}

fn is_schema(value: &Value) -> bool {
    value.is_object() || value.is_boolean()
}
