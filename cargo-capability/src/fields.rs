//! The fields of a JSON Schema, as a flat list for reading and linting.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

/// One field, at any depth.
pub struct Field<'a> {
    /// From the root, such as `rows[].id`. The root's own is empty.
    pub path: String,
    /// The property's name; empty for the root and for the items of a list or map.
    pub name: &'a str,
    pub required: bool,
    pub schema: &'a Value,
}

/// The root and every field under it, parents first. A definition that it uses is listed once, under its
/// own name.
pub fn of(root: &Value) -> Vec<Field<'_>> {
    let mut fields = Vec::new();
    add(Field { path: String::new(), name: "", required: true, schema: root }, &mut fields);
    for (pointer, schema) in definitions(root) {
        let path = pointer.rsplit('/').next().unwrap_or_default().to_owned();
        add(Field { path, name: "", required: true, schema }, &mut fields);
    }
    fields
}

/// The schemas that references lead to from the root, by their pointers. The root's own fields are not among them.
fn definitions(root: &Value) -> BTreeMap<String, &Value> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![root]);
    while let Some(schema) = pending.pop() {
        pending.extend(schema.as_array().into_iter().flatten());
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match keyword.as_str() {
                "$defs" | "definitions" | "not" | "const" | "enum" | "default" | "examples" => {}
                "properties" | "patternProperties" | "dependentSchemas" => {
                    pending.extend(members(schema, keyword).map(|(_, member)| member));
                }
                "$ref" => {
                    let pointer = value.as_str().and_then(|it| it.strip_prefix('#'));
                    let pointer =
                        percent_decode_str(pointer.unwrap_or_default()).decode_utf8_lossy();
                    if !(pointer.is_empty() || pointer.starts_with("/properties/"))
                        && let Some(target) = root.pointer(&pointer)
                        && found.insert(pointer.into_owned(), target).is_none()
                    {
                        pending.push(target);
                    }
                }
                _ => pending.push(value),
            }
        }
    }
    found
}

fn add<'a>(field: Field<'a>, fields: &mut Vec<Field<'a>>) {
    if *field.schema == false || field.schema["not"] == json!({}) {
        // No value can go there.
        return;
    }
    let (path, branches) = (field.path.clone(), field.branches());
    fields.push(field);
    let under =
        |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    for branch in branches {
        let required: std::collections::HashSet<_> =
            list(branch, "required").iter().filter_map(Value::as_str).collect();
        for (name, schema) in members(branch, "properties") {
            add(
                Field {
                    path: under(name),
                    name,
                    required: required.contains(name.as_str()),
                    schema,
                },
                fields,
            );
        }
        let mut unnamed = |path, schema: &'a Value| {
            if schema.is_object() {
                add(Field { path, name: "", required: true, schema }, fields);
            }
        };
        for (index, schema) in list(branch, "prefixItems").iter().enumerate() {
            unnamed(format!("{path}[{index}]"), schema);
        }
        unnamed(format!("{path}[]"), &branch["items"]);
        unnamed(under("*"), &branch["additionalProperties"]);
        members(branch, "patternProperties").for_each(|(_, schema)| unnamed(under("*"), schema));
    }
}

impl<'a> Field<'a> {
    /// Its schema, and every branch of the unions in it.
    pub fn branches(&self) -> Vec<&'a Value> {
        let mut branches = vec![self.schema];
        let mut next = 0;
        while let Some(&branch) = branches.get(next) {
            branches
                .extend(["allOf", "anyOf", "oneOf"].iter().flat_map(|union| list(branch, union)));
            next += 1;
        }
        branches
    }

    /// Whether it can hold a value of type `name` that none of `limits` constrains.
    pub fn takes_any(&self, name: &str, limits: &[&str]) -> bool {
        let free = |schema: &Value| {
            limits.iter().chain(&["enum", "const"]).all(|limit| schema.get(limit).is_none())
        };
        free(self.schema)
            && self
                .branches()
                .into_iter()
                .any(|branch| types(branch).any(|own| own == name) && free(branch))
    }

    /// Its type and constraints in a few words.
    pub fn describe(&self) -> String {
        let branches = self.branches();
        let mut kinds = Vec::new();
        for branch in &branches {
            let values =
                list(branch, "enum").iter().chain(branch.get("const")).map(Value::to_string);
            let reference = branch["$ref"].as_str().and_then(|target| target.rsplit('/').next());
            let named = types(branch).chain(reference).map(str::to_owned);
            let listed: Vec<_> = values.collect();
            kinds.extend(if listed.is_empty() { named.collect() } else { listed });
        }
        kinds.dedup();
        let mut words = vec![if kinds.is_empty() { "any".into() } else { kinds.join(" | ") }];
        for (keyword, value) in branches.iter().filter_map(|branch| branch.as_object()).flatten() {
            match keyword.as_str() {
                "x-secret" if value == true => words.push("secret".into()),
                "format" | "pattern" | "default" | "multipleOf" | "uniqueItems" => {
                    words.push(format!("{keyword} {value}"))
                }
                bound
                    if ["min", "max", "exclusive"].iter().any(|start| bound.starts_with(start)) =>
                {
                    words.push(format!("{keyword} {value}"));
                }
                _ => {}
            }
        }
        words.join(", ")
    }
}

fn types(schema: &Value) -> impl Iterator<Item = &str> {
    list(schema, "type").iter().chain([&schema["type"]]).filter_map(Value::as_str)
}

fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

fn members<'a>(schema: &'a Value, keyword: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    schema[keyword].as_object().into_iter().flatten()
}
