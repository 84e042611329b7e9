//! Tries a type's decoder on small samples, to find where it disagrees with the type's schema.
//!
//! A sample that the type refuses for reasons of its own only means that nothing is found there.

use std::collections::{BTreeSet, HashMap};

use jsonschema::JsonType;
use serde_json::{Value, json};

use super::bundle::{Bundle, constants};
use super::subschemas::{alternatives, list, properties, required, set, types_without, walk};
use crate::schema::{SchemaError, decimal};

/// How deep a sample is built, which bounds its size.
const DEEPEST_SAMPLE: usize = 12;
/// The patterns that schemars gives the keys of a map from integers.
const INTEGER_KEYS: [&str; 2] = [r"^\d+$", r"^-?\d+$"];
const BUFFERED: &str =
    "inside a flattened struct, or an enum that is untagged or has `tag = \"…\"`";

/// The decoder's verdict on arguments.
type Decode<'a> = &'a dyn Fn(&str) -> Result<(), String>;
/// The decoder's verdict on whole arguments that are made around one value.
type Attempt<'a> = &'a dyn Fn(Value) -> Result<(), String>;

/// Refuses what no call could get through, and narrows or widens each decimal to what its type takes.
pub(super) fn run(bundle: &mut Bundle, decode: Decode<'_>) -> Result<(), SchemaError> {
    let mut trial =
        Trial { bundle, followed: BTreeSet::new(), decimals: HashMap::new(), untagged: 0 };
    trial.under(&bundle.root, "", &|arguments| decode(&arguments.to_string()))?;
    let mut decimals = trial.decimals;
    bundle.change(|schema| {
        if let Some((keyword, value)) = decimals.remove(&std::ptr::from_ref(schema)) {
            set(schema, keyword, value);
        }
    });
    Ok(())
}

struct Trial<'a> {
    bundle: &'a Bundle,
    followed: BTreeSet<&'a str>,
    /// The keyword to change in each decimal that does not decode as most do.
    decimals: HashMap<*const Value, (&'static str, Value)>,
    /// How many untagged enums are around the value. There, it may be another variant that takes a sample.
    untagged: usize,
}

impl<'a> Trial<'a> {
    fn under(
        &mut self,
        schema: &'a Value,
        path: &str,
        attempt: Attempt<'_>,
    ) -> Result<(), SchemaError> {
        let bundle = self.bundle;
        if let Some(name) = Bundle::reference(schema) {
            let target = bundle.target(schema).filter(|_| self.followed.insert(name));
            return target.map_or(Ok(()), |target| self.under(target, path, attempt));
        }
        if let Some((inner, problem)) = self.fault(schema, attempt) {
            return Err(SchemaError::new(&[path, &inner].concat(), problem));
        }
        if decimal::is_decimal(schema) {
            self.decimals
                .extend(decimal_change(schema, attempt).map(|it| (&raw const *schema, it)));
        }
        for (name, field) in properties(schema) {
            self.under(field, &format!("{path}/{name}"), &|it| {
                attempt(self::with(bundle, schema, name, it))
            })?;
        }
        let inner = format!("{path}/*");
        for (index, element) in list(schema, "prefixItems").iter().enumerate() {
            self.under(element, &inner, &|value| {
                let mut tuple = sample(bundle, schema, 0);
                tuple.get_mut(index).into_iter().for_each(|it| *it = value.clone());
                attempt(tuple)
            })?;
        }
        if let Some(items) = schema.get("items") {
            self.under(items, &inner, &|item| attempt(json!([item])))?;
        }
        let values = INTEGER_KEYS.iter().find_map(|it| schema["patternProperties"].get(it));
        if let Some(values) = values.or(schema.get("additionalProperties")) {
            self.under(values, &inner, &|value| attempt(self::with(bundle, schema, "1", value)))?;
        }
        let is_untagged =
            list(schema, "anyOf").iter().filter(|it| it["type"] != "null").count() > 1;
        self.untagged += usize::from(is_untagged);
        alternatives(schema).try_for_each(|variant| self.under(variant, path, attempt))?;
        self.untagged -= usize::from(is_untagged);
        Ok(())
    }

    /// What is wrong with this one schema, and where inside it.
    fn fault(&self, schema: &Value, attempt: Attempt<'_>) -> Option<(String, String)> {
        let bundle = self.bundle;
        let no_variant = |error: &str| error.contains("did not match any variant");
        if matches!(schema["format"].as_str(), Some("int128" | "uint128")) {
            attempt(json!(1))
                .err()
                .filter(|it| it.contains("128 is not supported") || no_variant(it))?;
            let problem = format!(
                "serde cannot read a 128-bit integer {BUFFERED}; use a 64-bit one, or a string"
            );
            return Some((String::new(), problem));
        }
        if let Some(values) = INTEGER_KEYS.iter().find_map(|it| schema["patternProperties"].get(it))
        {
            let entry = with(bundle, schema, "1", sample(bundle, values, 1));
            let is_key = |error: &String| {
                error.contains("invalid type: string \"1\"")
                    || no_variant(error) && attempt(sample(bundle, schema, 0)).is_ok()
            };
            attempt(entry).err().filter(is_key)?;
            let problem = format!(
                "serde cannot read a map with integer keys {BUFFERED}; use `String` keys, or a list of entries"
            );
            return Some((String::new(), problem));
        }

        let is_optional = |name: &str| required(schema).all(|it| it != name);
        let optional = || properties(schema).filter(|(name, _)| is_optional(name));
        optional().next()?;
        let error = attempt(sample(bundle, schema, 0)).err().unwrap_or_default();
        // serde does not say where, so it must be no other field of that name.
        let is_unique = |name: &str| {
            let mut count = 0;
            walk(schema, &mut String::new(), &mut |it, _| {
                count += usize::from(it["properties"].get(name).is_some())
            });
            count == 1
        };
        let is_missed = |name: &str| {
            let missing = format!("missing field `{name}`");
            let given =
                || with(bundle, schema, name, sample(bundle, &schema["properties"][name], 1));
            error.contains(&missing)
                && is_unique(name)
                && !attempt(given()).is_err_and(|it| it.contains(&missing))
        };
        if let Some((name, _)) = optional().find(|(name, _)| is_missed(name)) {
            let problem = "the schema lets this field be left out, and serde does not, as when an `Option` has \
                           `deserialize_with`; add `#[serde(default)]` to it";
            return Some((format!("/{name}"), problem.to_owned()));
        }

        // A field that is optional in its own right is nullable or has a default.
        let (name, _) = optional().filter(|_| self.untagged == 0 && optional().count() > 1).find(
            |(name, field)| {
                field.get("default").is_none()
                    && !bundle.types(field).contains(JsonType::Null)
                    && [Value::Null, json!([[[true]]])]
                        .into_iter()
                        .all(|it| attempt(with(bundle, schema, name, it)).is_ok())
            },
        )?;
        let problem = "serde takes a wrong value here in silence, as in a flattened `Option`, where one missing field \
                       drops the rest; remove `#[serde(flatten)]`, so that the struct is a field of its own";
        Some((format!("/{name}"), problem.to_owned()))
    }
}

/// schemars gives every decimal one schema. Cargo features make some take only one form, and some have no limit.
fn decimal_change(schema: &Value, attempt: Attempt<'_>) -> Option<(&'static str, Value)> {
    let is_wrong_type = |value| attempt(value).is_err_and(|error| error.contains("invalid type"));
    match (is_wrong_type(json!(1)), is_wrong_type(json!("1"))) {
        (true, false) => Some(("type", types_without(schema, "number"))),
        (false, true) => Some(("type", types_without(schema, "string"))),
        _ => (schema["pattern"] == decimal::READ && attempt(json!("9".repeat(40))).is_ok())
            .then(|| ("pattern", decimal::UNLIMITED.into())),
    }
}

/// A sample of the object `schema`, with `value` under `key`.
fn with(bundle: &Bundle, schema: &Value, key: &str, value: Value) -> Value {
    let mut object = sample(bundle, schema, 0);
    object.as_object_mut().map(|object| object.insert(key.to_owned(), value));
    object
}

/// A small value that `schema`'s type is likely to decode.
fn sample(bundle: &Bundle, schema: &Value, depth: usize) -> Value {
    let inner = |schema| sample(bundle, schema, depth + 1);
    let types = bundle.types(schema);
    if depth > DEEPEST_SAMPLE || depth > 0 && types.contains(JsonType::Null) {
        Value::Null
    } else if let Some([first, ..]) = constants(schema) {
        first.clone()
    } else if let Some(other) = bundle.target(schema).or_else(|| alternatives(schema).next()) {
        inner(other)
    } else if types.contains(JsonType::Object) {
        required(schema).map(|name| (name, inner(&schema["properties"][name]))).collect()
    } else if types.contains(JsonType::Array) {
        list(schema, "prefixItems").iter().map(inner).collect()
    } else if types.contains(JsonType::String) {
        json!(match schema["format"].as_str() {
            Some("uuid") => "00000000-0000-0000-0000-000000000000",
            Some("date") => "2000-01-01",
            Some("date-time") => "2000-01-01T00:00:00Z",
            Some("partial-date-time") => "2000-01-01T00:00:00",
            Some("partial-time") => "00:00:00",
            Some("duration") => "PT1S",
            Some("ip" | "ipv4") => "127.0.0.1",
            Some("ipv6") => "::1",
            Some("uri") => "a:b",
            _ =>
                return "1"
                    .repeat(schema["minLength"].as_u64().unwrap_or(1).clamp(1, 256) as usize)
                    .into(),
        })
    } else if types.contains(JsonType::Boolean) {
        json!(true)
    } else {
        json!(schema["minimum"].as_u64().unwrap_or(1).max(1))
    }
}
