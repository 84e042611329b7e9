//! Where JSON Schema nests one schema in another. Every pass walks through here, so that a
//! property called `default` or `$ref` is never taken for a keyword.

use serde_json::Value;

/// What a subschema says something about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step<'a> {
    /// One named member.
    Property(&'a str),
    /// Elements of an array or values of a map.
    Element,
    /// The same value as its parent.
    Branch,
    /// The same value, as a test that may fail without making it invalid.
    Test,
    /// Elements or keys, as such a test.
    Probe,
}

impl Step<'_> {
    pub fn is_in_place(self) -> bool {
        matches!(self, Self::Branch | Self::Test)
    }

    /// Adds itself to a path of the form `/lines/*/amount`.
    pub fn extend(self, path: &mut String) {
        match self {
            Self::Property(name) => path.extend(["/", name]),
            Self::Element | Self::Probe => path.push_str("/*"),
            Self::Branch | Self::Test => {}
        }
    }
}

/// Whether `keyword` maps names to schemas, and the step to each of its schemas.
fn nesting(keyword: &str) -> Option<(bool, Step<'static>)> {
    Some(match keyword {
        "properties" => (true, Step::Property("")),
        "patternProperties" => (true, Step::Element),
        "dependentSchemas" | "dependencies" => (true, Step::Branch),
        "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" => (false, Step::Element),
        "additionalProperties" | "unevaluatedProperties" => (false, Step::Element),
        "allOf" | "anyOf" | "oneOf" | "then" | "else" => (false, Step::Branch),
        "not" | "if" => (false, Step::Test),
        "contains" | "propertyNames" => (false, Step::Probe),
        _ => return None,
    })
}

macro_rules! children {
    ($object:expr) => {{
        let mut children = Vec::new();
        for (keyword, value) in $object.into_iter().flatten() {
            match (nesting(keyword), value) {
                (Some((true, step)), Value::Object(named)) => {
                    children.extend(named.into_iter().map(|(name, child)| match step {
                        Step::Property(_) => (Step::Property(name), child),
                        step => (step, child),
                    }));
                }
                (Some((false, step)), Value::Array(listed)) => {
                    children.extend(listed.into_iter().map(|child| (step, child)));
                }
                (Some((false, step)), child) => children.push((step, child)),
                _ => {}
            }
        }
        children
    }};
}

pub(super) fn children(schema: &Value) -> Vec<(Step<'_>, &Value)> {
    children!(schema.as_object())
}

pub(super) fn children_mut(schema: &mut Value) -> Vec<(Step<'_>, &mut Value)> {
    children!(schema.as_object_mut())
}

/// Calls `visit` with every schema from `schema` down, and its path.
pub(super) fn walk<'a>(
    schema: &'a Value,
    path: &mut String,
    visit: &mut impl FnMut(&'a Value, &str),
) {
    visit(schema, path);
    let length = path.len();
    for (step, child) in children(schema) {
        step.extend(path);
        walk(child, path, visit);
        path.truncate(length);
    }
}

/// Calls `change` with every schema from `schema` down, children first.
pub(super) fn walk_mut(schema: &mut Value, change: &mut impl FnMut(&mut Value)) {
    for (_, child) in children_mut(schema) {
        walk_mut(child, change);
    }
    change(schema);
}

/// Whether `keyword` describes a value without constraining it.
pub(super) fn is_annotation(keyword: &str) -> bool {
    keyword.starts_with("x-")
        || matches!(
            keyword,
            "title"
                | "description"
                | "default"
                | "examples"
                | "deprecated"
                | "readOnly"
                | "writeOnly"
                | "$comment"
        )
}

/// The elements of the array under `keyword`, if there is one.
pub(in crate::schema) fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The branches of `anyOf` and `oneOf`.
pub(super) fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    list(schema, "anyOf").iter().chain(list(schema, "oneOf"))
}

/// The positions of every two of `variants`, the earlier first.
pub(super) fn pairs(variants: &[Value]) -> impl Iterator<Item = (usize, usize)> + use<> {
    (0..variants.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)))
}

/// The names and schemas under `properties`.
pub(in crate::schema) fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

/// The names under `required`.
pub(in crate::schema) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    list(schema, "required").iter().filter_map(Value::as_str)
}

/// Removes `keyword` and keeps the others in order, which `Map::remove` does not under `preserve_order`.
pub(in crate::schema) fn take(schema: &mut Value, keyword: &str) -> Option<Value> {
    let value = schema.get_mut(keyword)?.take();
    retain(schema, |key| key != keyword);
    Some(value)
}

/// Removes the keywords that are not to be kept.
pub(super) fn retain(schema: &mut Value, is_kept: impl Fn(&str) -> bool) {
    if let Some(object) = schema.as_object_mut() {
        object.retain(|keyword, _| is_kept(keyword));
    }
}

/// The list under `type`, without `kind`.
pub(super) fn types_without(schema: &Value, kind: &str) -> Value {
    list(schema, "type").iter().filter(|it| *it != kind).cloned().collect()
}

/// Sets `keyword`, unless `schema` is a boolean.
pub(in crate::schema) fn set(schema: &mut Value, keyword: &str, value: impl Into<Value>) {
    if let Some(object) = schema.as_object_mut() {
        object.insert(keyword.to_owned(), value.into());
    }
}
