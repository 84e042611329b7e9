//! Gives schemas names, so that those of many capabilities can share one document.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context as _, Result};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

/// Every `$ref` in a named schema is this, followed by a name.
pub const REFERENCE: &str = "#/components/schemas/";

/// Schemas that refer to each other only by name. A name is an identifier in any language.
#[derive(Default)]
pub struct Definitions(BTreeMap<String, Value>);

pub fn reference(name: &str) -> Value {
    json!({"$ref": format!("{REFERENCE}{name}")})
}

impl Definitions {
    /// Names `root` after `hint`, and likewise each part of it that it refers to. Returns the root's name.
    pub fn add(&mut self, hint: &str, root: &Value) -> Result<String> {
        let own = self.reserve(hint);
        let mut names = HashMap::from([(String::new(), own.clone())]);
        let mut to_copy = vec![(own.clone(), root)];
        while let Some((name, source)) = to_copy.pop() {
            let mut schema = source.clone();
            redirect(&mut schema, &mut |target| {
                let outside = || format!("{hint} refers to {target:?}, which is not in its schema");
                let pointer = percent_decode_str(target.strip_prefix('#').with_context(outside)?);
                let pointer = pointer.decode_utf8()?;
                if let Some(name) = names.get(&*pointer) {
                    return Ok(name.clone());
                }
                let part = root.pointer(&pointer).with_context(outside)?;
                let name =
                    self.reserve(&format!("{own} {}", pointer.trim_start_matches("/$defs/")));
                names.insert(pointer.into_owned(), name.clone());
                to_copy.push((name.clone(), part));
                Ok(name)
            })?;
            self.0.insert(name, schema);
        }
        Ok(own)
    }

    /// In order of name.
    pub fn schemas(&self) -> &BTreeMap<String, Value> {
        &self.0
    }

    /// `hint` in PascalCase, with a number if that is taken: `a_b` and `a-b` are different capabilities.
    fn reserve(&mut self, hint: &str) -> String {
        let mut stem = String::new();
        for word in hint.split(|letter: char| !letter.is_ascii_alphanumeric()) {
            let mut letters = word.chars();
            stem.extend(
                letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters),
            );
        }
        if !stem.starts_with(char::is_alphabetic) {
            stem.insert(0, '_');
        }
        let (mut name, mut number) = (stem.clone(), 1);
        while self.0.contains_key(&name) {
            number += 1;
            name = format!("{stem}{number}");
        }
        self.0.insert(name.clone(), Value::Null);
        name
    }
}

/// Schemas that already keep to this form.
impl From<BTreeMap<String, Value>> for Definitions {
    fn from(named: BTreeMap<String, Value>) -> Self {
        Self(named)
    }
}

/// Points each `$ref` at the name that `name_of` gives. It follows only the keywords that hold schemas, since a
/// property, a constant or a default may also be called `$ref`.
fn redirect(schema: &mut Value, name_of: &mut impl FnMut(&str) -> Result<String>) -> Result<()> {
    let Some(schema) = schema.as_object_mut() else { return Ok(()) };
    schema.retain(|keyword, _| !matches!(&**keyword, "$defs" | "definitions" | "$id" | "$schema"));
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("$ref", Value::String(target)) => *target = format!("{REFERENCE}{}", name_of(target)?),
            ("properties" | "patternProperties" | "dependentSchemas", Value::Object(members)) => {
                members.values_mut().try_for_each(|member| redirect(member, name_of))?;
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(members)) => {
                members.iter_mut().try_for_each(|member| redirect(member, name_of))?;
            }
            (
                "items"
                | "contains"
                | "unevaluatedItems"
                | "additionalProperties"
                | "propertyNames"
                | "unevaluatedProperties"
                | "contentSchema"
                | "not"
                | "if"
                | "then"
                | "else",
                member,
            ) => redirect(member, name_of)?,
            _ => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_follow_their_targets_and_data_is_left_alone() {
        let root = json!({
            "properties": {"$ref": {"$ref": "#/$defs/a%20b~1c"}, "k": {"const": {"$ref": "#"}}},
            "$defs": {"a b/c": {"items": {"$ref": "#"}}, "unused": {}},
        });
        let mut definitions = Definitions::default();
        assert_eq!(definitions.add("tree input", &root).unwrap(), "TreeInput");
        assert_eq!(
            json!(definitions.schemas()),
            json!({
                "TreeInput": {"properties": {"$ref": reference("TreeInputAB1c"), "k": {"const": {"$ref": "#"}}}},
                "TreeInputAB1c": {"items": reference("TreeInput")},
            })
        );
    }

    #[test]
    fn hints_that_differ_only_in_punctuation_get_different_names() {
        let mut definitions = Definitions::default();
        let names =
            ["a_b", "a-b", "aB2", "9"].map(|hint| definitions.add(hint, &json!({})).unwrap());
        assert_eq!(names, ["AB", "AB2", "AB22", "_9"]);
    }

    #[test]
    fn a_reference_that_leads_nowhere_is_an_error() {
        for target in ["#/$defs/gone", "other.json"] {
            let error = Definitions::default().add("x", &json!({"$ref": target})).unwrap_err();
            assert!(error.to_string().contains(target));
        }
    }
}
