//! Which keywords each provider takes. A constraint that it does not take is put into words instead.

use serde_json::{Map, Value};

use super::pattern::is_portable;

/// The largest integer that a provider, which reads numbers as doubles, takes exactly.
pub(in crate::llm) const EXACT: f64 = 9_007_199_254_740_991.0;

const FORMATS: &[&str] =
    &["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uuid"];

/// A provider's part of JSON Schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    OpenAiStrict,
    AnthropicStrict,
    Gemini,
}

impl Dialect {
    fn takes(self, keyword: &str, value: &Value) -> bool {
        let is_known_format = || FORMATS.iter().any(|format| value == format);
        match (self, keyword) {
            (_, "type" | "title" | "description") | (Self::Gemini, "enum") => true,
            (Self::OpenAiStrict | Self::AnthropicStrict, "enum" | "const") => {
                let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                !values.iter().filter_map(Value::as_str).any(needs_escapes)
            }
            (Self::OpenAiStrict, "format") => is_known_format(),
            (Self::OpenAiStrict, "pattern") => value.as_str().is_some_and(is_portable),
            (Self::OpenAiStrict, "multipleOf") => true,
            (Self::OpenAiStrict, "exclusiveMinimum" | "exclusiveMaximum") => true,
            (
                Self::OpenAiStrict | Self::Gemini,
                "minimum" | "maximum" | "minItems" | "maxItems",
            ) => true,
            // It takes simple patterns too, but refuses the whole request over one that it finds complex.
            (Self::AnthropicStrict, "format") => is_known_format() || value == "uri",
            (Self::AnthropicStrict, "minItems") => value == 0 || value == 1,
            (Self::AnthropicStrict, "default") => true,
            (Self::Gemini, "format") => true,
            _ => false,
        }
    }

    /// Keeps the keywords that the provider takes, and lists the others at the end of the description.
    pub fn filter(self, keywords: Map<String, Value>) -> Map<String, Value> {
        describe(keywords, |keyword, value| self.takes(keyword, value))
    }
}

/// The same for a union, beside which strict providers take only prose.
pub(super) fn prose(keywords: Map<String, Value>) -> Map<String, Value> {
    describe(keywords, |keyword, _| matches!(keyword, "title" | "description"))
}

/// Moves the keywords with these names to the end of the description.
pub(super) fn into_words(keywords: &mut Map<String, Value>, names: &[&str]) {
    *keywords = describe(std::mem::take(keywords), |keyword, _| !names.contains(&keyword));
}

/// Whether JSON writes `text` with a backslash. A strict schema can hold no such name or constant.
pub(super) fn needs_escapes(text: &str) -> bool {
    text.contains(|character| matches!(character, '"' | '\\' | ..' '))
}

fn describe(
    mut keywords: Map<String, Value>,
    takes: impl Fn(&str, &Value) -> bool,
) -> Map<String, Value> {
    let mut others = Vec::new();
    keywords.retain(|keyword, value| {
        let is_wanted = !is_noise(keyword, value);
        let is_taken = is_wanted && takes(keyword, value);
        if is_wanted && !is_taken {
            value.sort_all_objects();
            others.push(format!("{keyword}: {value}"));
        }
        is_taken
    });
    if !others.is_empty() {
        others.sort();
        let own = keywords.get("description").and_then(Value::as_str);
        let own = own.map_or_else(String::new, |own| format!("{own}\n\n"));
        keywords.insert("description".to_owned(), format!("{own}({})", others.join(", ")).into());
    }
    keywords
}

/// Whether a keyword tells a model nothing, as the bounds of a `u64` do not.
pub(super) fn is_noise(keyword: &str, value: &Value) -> bool {
    match keyword {
        "minimum" => value.as_f64().is_some_and(|bound| bound < -EXACT),
        "maximum" => value.as_f64().is_some_and(|bound| bound > EXACT),
        "default" => value.is_null(),
        "$schema" | "$id" | "$comment" | "writeOnly" => true,
        _ => keyword.starts_with("x-"),
    }
}

/// The names in a schema's `type`.
pub(super) fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        name => name.as_str().into_iter().collect(),
    }
}

/// The values in a schema's `const` or `enum`.
pub(super) fn constants(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or_else(|| Some(schema["enum"].as_array()?))
}

pub(super) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
