//! JSON Schema as TypeScript types.
//!
//! A type admits at least what its schema does. What TypeScript cannot say, such as a range, is left to the server.

use serde_json::{Map, Value};

use crate::export::definitions::{Definitions, REFERENCE};
use crate::output::printable;

/// JavaScript's `Number.MAX_SAFE_INTEGER`.
const SAFE: u64 = (1 << 53) - 1;

type Schema = Map<String, Value>;

/// An exported alias for each definition.
pub fn declarations(definitions: &Definitions) -> String {
    let declare = |(name, schema): (&String, &Value)| {
        format!(
            "{}export type {name} = {};\n",
            comment(description(schema), ""),
            Type::of(schema, "").text
        )
    };
    definitions.schemas().iter().map(declare).collect::<Vec<_>>().join("\n")
}

/// `text` as a doc comment, which it can neither end nor put a tag or a compiler directive in.
pub fn comment(text: Option<&str>, indent: &str) -> String {
    let inert = |line| printable(line).replace("*/", r"*\/").replace('@', r"\@");
    match &text.unwrap_or_default().lines().map(inert).collect::<Vec<_>>()[..] {
        [] => String::new(),
        [line] => format!("{indent}/** {line} */\n"),
        lines => {
            let line = |line| format!("{indent} * {line}").trim_end().to_owned() + "\n";
            format!("{indent}/**\n{}{indent} */\n", lines.iter().map(line).collect::<String>())
        }
    }
}

/// A property's name, quoted unless it is a plain identifier.
pub fn key(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_plain { name.to_owned() } else { string(name) }
}

fn string(text: &str) -> String {
    // JSON's escapes and Rust's `\u{…}` are both JavaScript's.
    printable(&Value::from(text).to_string()).into_owned()
}

fn description(schema: &Value) -> Option<&str> {
    schema.get("description")?.as_str()
}

#[derive(PartialEq)]
struct Type {
    text: String,
    /// The operator at its top level, which decides where it needs parentheses.
    operator: Option<&'static str>,
}

impl Type {
    fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), operator: None }
    }

    /// A value must satisfy every keyword of a schema, so their types are intersected.
    fn of(schema: &Value, indent: &str) -> Self {
        let Some(schema) = schema.as_object() else {
            return Self::plain(if *schema == false { "never" } else { "unknown" });
        };
        let each = |keyword: &str| {
            Some(schema.get(keyword)?.as_array()?.iter().map(|member| Self::of(member, indent)))
        };
        let named = schema.get("$ref").and_then(|target| target.as_str()?.strip_prefix(REFERENCE));
        let mut parts = Vec::from_iter(named.map(Self::plain));
        parts.extend(each("allOf").into_iter().flatten());
        parts.extend([each("anyOf"), each("oneOf")].into_iter().flatten().map(Self::union));
        parts.splice(..0, Self::own(schema, !parts.is_empty(), indent));
        parts.retain(|part| part.text != "unknown");
        Self::joined(parts, " & ").unwrap_or_else(|| Self::plain("unknown"))
    }

    /// What a schema says apart from the schemas that it is `combined` with.
    fn own(schema: &Schema, combined: bool, indent: &str) -> Option<Self> {
        if let Some(value) = schema.get("const") {
            return Some(Self::plain(literal(value)));
        }
        if let Some(Value::Array(values)) = schema.get("enum") {
            return Some(Self::union(values.iter().map(literal).map(Self::plain)));
        }
        let kinds = match schema.get("type") {
            Some(Value::Array(kinds)) => kinds.iter().filter_map(Value::as_str).collect(),
            Some(kind) => vec![kind.as_str()?],
            None => return None,
        };
        Some(Self::union(kinds.into_iter().map(|kind| match kind {
            "string" | "number" | "boolean" | "null" => Self::plain(kind),
            "integer" => Self::integer(schema),
            "array" => Self::array(schema, indent),
            "object" => Self::object(schema, combined, indent),
            _ => Self::plain("unknown"),
        })))
    }

    fn integer(schema: &Schema) -> Self {
        let is_safe = |bounds: [&str; 2]| {
            let mut bounds = bounds.iter().filter_map(|&bound| schema.get(bound)?.as_f64());
            bounds.any(|bound| bound.abs() <= SAFE as f64)
        };
        if is_safe(["minimum", "exclusiveMinimum"]) && is_safe(["maximum", "exclusiveMaximum"]) {
            Self::plain("number")
        } else {
            Self::union(["number", "bigint"].map(Self::plain))
        }
    }

    fn array(schema: &Schema, indent: &str) -> Self {
        let item = Self::of(schema.get("items").unwrap_or(&Value::Null), indent);
        let Some(Value::Array(leading)) = schema.get("prefixItems") else {
            return Self::plain(item.operand() + "[]");
        };
        let count = |keyword: &str| schema.get(keyword)?.as_u64()?.try_into().ok();
        let required: usize = count("minItems").unwrap_or(0);
        let mut members: Vec<_> = (leading
            .iter()
            .map(|member| Self::of(member, indent))
            .enumerate())
        .map(|(at, member)| if at < required { member.text } else { member.operand() + "?" })
        .collect();
        if item.text != "never" && count("maxItems").is_none_or(|most| most > leading.len()) {
            members.push(format!("...{}[]", item.operand()));
        }
        Self::plain(format!("[{}]", members.join(", ")))
    }

    fn object(schema: &Schema, combined: bool, indent: &str) -> Self {
        let inner = format!("{indent}  ");
        let members =
            |keyword: &str| schema.get(keyword).and_then(Value::as_object).into_iter().flatten();
        let required = schema.get("required").and_then(Value::as_array);
        let mut properties: Vec<_> = members("properties").collect();
        // The order must not depend on whether any dependency turns on serde_json's `preserve_order`.
        properties.sort_by_key(|(name, _)| *name);
        let additional = schema.get("additionalProperties");
        let others: Vec<_> = (members("patternProperties").map(|(_, other)| other))
            .chain(additional.filter(|other| **other != false))
            .collect();

        if properties.is_empty() {
            let value = match others[..] {
                // An index signature would switch off the check for misspelt names in the other parts.
                [] if combined => return Self::plain("object"),
                [] if additional.is_none() => Self::plain("unknown"),
                _ => Self::union(others.iter().map(|other| Self::of(other, indent))),
            };
            return Self::plain(format!("{{ [key: string]: {} }}", value.text));
        }
        let mut text = "{\n".to_owned();
        for (name, property) in properties {
            let is_required =
                required.is_some_and(|required| required.iter().any(|other| other == name));
            let mark = if is_required { "" } else { "?" };
            text += &comment(description(property), &inner);
            text += &format!("{inner}{}{mark}: {};\n", key(name), Self::of(property, &inner).text);
        }
        if !others.is_empty() {
            // An index signature has to admit the named properties too.
            text += &format!("{inner}[key: string]: unknown;\n");
        }
        Self::plain(text + indent + "}")
    }

    fn union(members: impl IntoIterator<Item = Self>) -> Self {
        let mut members = Vec::from_iter(members);
        members.dedup();
        Self::joined(members, " | ").unwrap_or_else(|| Self::plain("never"))
    }

    fn joined(mut members: Vec<Self>, operator: &'static str) -> Option<Self> {
        if members.len() < 2 {
            return members.pop();
        }
        let text = |member: Self| {
            if member.operator == Some(operator) { member.text } else { member.operand() }
        };
        let members: Vec<_> = members.into_iter().map(text).collect();
        Some(Self { text: members.join(operator), operator: Some(operator) })
    }

    fn operand(self) -> String {
        if self.operator.is_some() { format!("({})", self.text) } else { self.text }
    }
}

/// The type that holds only `value`.
fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Number(number)
            if number.as_i128().is_some_and(|whole| whole.unsigned_abs() > SAFE.into()) =>
        {
            format!("{number}n")
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
        Value::Object(members) => {
            let member =
                |(name, value): (&String, _)| format!("{}: {}; ", key(name), literal(value));
            format!("{{ {}}}", members.iter().map(member).collect::<String>())
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_kind_of_schema_has_its_type() {
        let text = json!({"type": "string"});
        for (schema, expected) in [
            (json!({}), "unknown"),
            (json!(false), "never"),
            (json!({"type": "integer", "minimum": 0, "maximum": u32::MAX}), "number"),
            (
                json!({"type": ["integer", "null"], "minimum": 0, "maximum": u64::MAX}),
                "number | bigint | null",
            ),
            (
                json!({"enum": ["a\"\u{2028}", 1, null, u64::MAX]}),
                r#""a\"\u{2028}" | 1 | null | 18446744073709551615n"#,
            ),
            (json!({"type": "array", "items": {"type": ["string", "null"]}}), "(string | null)[]"),
            (
                json!({"type": "array", "prefixItems": [text, text], "minItems": 2, "maxItems": 2}),
                "[string, string]",
            ),
            (
                json!({"type": "array", "prefixItems": [text], "items": text}),
                "[string?, ...string[]]",
            ),
            (json!({"type": "object", "additionalProperties": text}), "{ [key: string]: string }"),
            (
                json!({"type": "object", "properties": {}, "additionalProperties": false}),
                "{ [key: string]: never }",
            ),
            (json!({"type": "object", "properties": {"a-b": text}}), "{\n  \"a-b\"?: string;\n}"),
            (
                json!({"$ref": format!("{REFERENCE}A"), "anyOf": [text, {"type": "null"}]}),
                "A & (string | null)",
            ),
        ] {
            assert_eq!(Type::of(&schema, "").text, expected, "{schema}");
        }
    }

    #[test]
    fn a_description_stays_inside_its_comment() {
        assert_eq!(
            comment(Some("a */ b\n/\n@ts-ignore\u{2028}c"), ""),
            "/**\n * a *\\/ b\n * /\n * \\@ts-ignore\\u{2028}c\n */\n"
        );
    }
}
