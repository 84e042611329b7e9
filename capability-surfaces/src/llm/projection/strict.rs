//! The schema that a provider holds its model to, or why there can be none.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::inverse::{Field, Inverse, Shape};
use super::keywords::{Dialect, constants, needs_escapes, prose, type_of, types};
use super::root::is_plain_name;
use super::{Obstacle, Size};
use crate::llm::Provider;

const FREE_FORM: &str = "a free-form value has no strict schema; give it a type";
const MAP: &str =
    "a strict object lists all its keys, so a map could only be empty; use a list of entries";
const TUPLE: &str = "a tuple has no strict schema; use a struct";
const RECURSIVE: &str =
    "a recursive or very large type needs a `$ref`, which cannot be strict here; use a flat list";
const PATCH: &str = "the model would have to send null for \"leave it\", which could clear the field; \
                     make the field required, or optional but not nullable";
const MIXED: &str =
    "a union beside other structure has no strict schema; make the enum a field of its own";
const DEFAULTED: &str = "the model would have to send null for \"use the default\", and could not \
                         send null itself; make the field required, or optional but not nullable";
const ESCAPED: &str =
    "a strict name has no quote, backslash or control character; rename the field";
const ODD_NAME: &str = "the name of an argument may have only 64 letters, digits, `_`, `.` and `-`; \
                        rename it";
const COMPOUND: &str = "a strict enum holds only strings, numbers, booleans and null";

/// Keywords that shape a value in a way that no strict mode can follow.
const UNSUPPORTED: [&str; 10] = [
    "allOf",
    "not",
    "if",
    "dependentRequired",
    "dependentSchemas",
    "minProperties",
    "maxProperties",
    "propertyNames",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const OBJECT_KEYWORDS: [&str; 3] = ["properties", "required", "additionalProperties"];

pub(in crate::llm) struct Strict {
    pub schema: Value,
    pub size: Size,
    pub inverse: Option<Inverse>,
}

/// `None` for a provider that has no strict mode.
pub(in crate::llm) fn strict(
    provider: Provider,
    root: &Value,
    has_effect: bool,
) -> Option<Result<Strict, Obstacle>> {
    let dialect = match provider {
        Provider::OpenAiChat | Provider::OpenAiResponses => Dialect::OpenAiStrict,
        Provider::Anthropic => Dialect::AnthropicStrict,
        Provider::Gemini => return None,
    };
    Some(Projector { dialect, root, has_effect }.project())
}

struct Projector<'a> {
    dialect: Dialect,
    root: &'a Value,
    has_effect: bool,
}

type Projected = Result<(Value, Shape), Obstacle>;

impl Projector<'_> {
    fn project(&self) -> Result<Strict, Obstacle> {
        let (mut schema, shape) = self.value(self.root, "")?;
        if schema["type"] != "object" {
            return Err(Obstacle::whole(MIXED));
        }
        let mut names = schema["properties"].as_object().into_iter().flat_map(Map::keys);
        if self.dialect == Dialect::AnthropicStrict
            && let Some(name) = names.find(|name| !is_plain_name(name))
        {
            return Err(Obstacle::at(&format!("/{name}"), ODD_NAME));
        }
        let mut shapes = BTreeMap::from([("#".to_owned(), shape)]);
        let definitions: BTreeMap<_, _> =
            self.root["$defs"].as_object().into_iter().flatten().collect();
        for (name, definition) in definitions {
            let (projected, shape) = self.value(definition, name)?;
            schema["$defs"][name] = projected;
            shapes.insert(format!("#/$defs/{name}"), shape);
        }
        let size = Size::of(&schema);
        if self.dialect == Dialect::OpenAiStrict {
            size.fits_openai()?;
        }
        Ok(Strict { schema, size, inverse: Inverse::new(shapes)? })
    }

    fn value(&self, schema: &Value, path: &str) -> Projected {
        let mut keywords =
            schema.as_object().cloned().ok_or_else(|| Obstacle::at(path, FREE_FORM))?;
        keywords.remove("$defs");
        // On a scalar, such as `not` on a non-zero integer, it is one more constraint to put into words.
        let unsupported = UNSUPPORTED.iter().find(|keyword| keywords.contains_key(**keyword));
        if let Some(keyword) = unsupported.filter(|_| !is_bare_scalar(schema)) {
            return Err(Obstacle::at(path, format!("`{keyword}` has no strict form")));
        }
        let choice = ["$ref", "anyOf", "oneOf"].map(|keyword| keywords.remove(keyword));
        let has_structure =
            ["properties", "required", "items"].iter().any(|it| keywords.contains_key(*it));
        match choice {
            [None, None, None] => self.typed(schema, keywords, path),
            _ if has_structure => Err(Obstacle::at(path, MIXED)),
            [Some(Value::String(target)), None, None] => self.reference(target, keywords, path),
            // Validation still insists on exactly one branch of a `oneOf`.
            [None, Some(Value::Array(branches)), None]
            | [None, None, Some(Value::Array(branches))] => {
                keywords.remove("type");
                self.union(&branches, keywords, path)
            }
            _ => Err(Obstacle::at(path, MIXED)),
        }
    }

    fn reference(&self, target: String, beside: Map<String, Value>, path: &str) -> Projected {
        let is_top = target == "#"
            || target
                .strip_prefix("#/$defs/")
                .is_some_and(|name| self.root["$defs"].get(name).is_some());
        if self.dialect == Dialect::AnthropicStrict || !is_top {
            return Err(Obstacle::at(path, RECURSIVE));
        }
        // A reference may have nothing beside it.
        let (mut schema, mut beside) = (json!({ "$ref": target }), prose(beside));
        if !beside.is_empty() {
            beside.insert("anyOf".to_owned(), json!([schema]));
            schema = beside.into();
        }
        Ok((schema, Shape::Reference(target)))
    }

    fn union(&self, branches: &[Value], beside: Map<String, Value>, path: &str) -> Projected {
        let (mut schemas, mut shapes) = (Vec::new(), Vec::new());
        for branch in branches {
            let (schema, shape) = self.value(branch, path)?;
            match (schema.as_object().map(Map::len), &schema["anyOf"]) {
                (Some(1), Value::Array(inner)) => schemas.extend_from_slice(inner),
                _ => schemas.push(schema),
            }
            shapes.push(shape);
        }
        let mut schema = prose(beside);
        schema.insert("anyOf".to_owned(), schemas.into());
        Ok((schema.into(), Shape::Union { path: path.to_owned(), branches: shapes }))
    }

    fn typed(&self, schema: &Value, mut keywords: Map<String, Value>, path: &str) -> Projected {
        let mut kinds = types(schema);
        if let Some(values) = constants(schema) {
            if values.iter().any(|value| value.is_object() || value.is_array()) {
                return Err(Obstacle::at(path, COMPOUND));
            }
            kinds = values.iter().map(type_of).collect();
            kinds.sort_unstable_by_key(|&kind| (kind == "null", kind));
            kinds.dedup();
        }
        match kinds[..] {
            [] => Err(Obstacle::at(path, FREE_FORM)),
            ["object"] => self.object(schema, keywords, path),
            ["array"] => self.array(keywords, path),
            [kind] => {
                keywords.insert("type".to_owned(), kind.into());
                Ok((self.dialect.filter(keywords).into(), Shape::Scalar))
            }
            _ if is_bare_scalar(schema) => {
                Ok((self.dialect.filter(keywords).into(), Shape::Scalar))
            }
            // Providers follow a list of types only for bare scalars.
            _ => {
                let beside = take(&mut keywords, &["title", "description", "default"]);
                let branches: Vec<_> = kinds.iter().map(|kind| narrowed(&keywords, kind)).collect();
                self.union(&branches, beside, path)
            }
        }
    }

    fn array(&self, mut keywords: Map<String, Value>, path: &str) -> Projected {
        if keywords.contains_key("prefixItems") {
            return Err(Obstacle::at(path, TUPLE));
        }
        let (items, shape) =
            self.value(&keywords.remove("items").unwrap_or_default(), &format!("{path}/*"))?;
        let mut schema = self.dialect.filter(keywords);
        schema.insert("items".to_owned(), items);
        Ok((schema.into(), Shape::Array(Box::new(shape))))
    }

    fn object(&self, source: &Value, mut keywords: Map<String, Value>, path: &str) -> Projected {
        if source["additionalProperties"] != false || keywords.contains_key("patternProperties") {
            return Err(Obstacle::at(path, MAP));
        }
        take(&mut keywords, &OBJECT_KEYWORDS);
        let declared: BTreeSet<_> =
            source["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let sorted: BTreeMap<_, _> =
            source["properties"].as_object().into_iter().flatten().collect();

        let (mut properties, mut required, mut fields) = (Map::new(), Vec::new(), BTreeMap::new());
        for (name, property) in sorted {
            let path = format!("{path}/{name}");
            if needs_escapes(name) {
                return Err(Obstacle::at(&path, ESCAPED));
            }
            let (mut schema, shape) = self.value(property, &path)?;
            let is_required = declared.contains(name.as_str());
            // OpenAI requires every property, so there null stands for one that is left out.
            let null_is_absent = !is_required && self.dialect == Dialect::OpenAiStrict;
            match null_is_absent.then(|| self.accepts_null(property, &mut Vec::new())) {
                Some(true) if self.has_effect => return Err(Obstacle::at(&path, PATCH)),
                Some(true) if !property["default"].is_null() => {
                    return Err(Obstacle::at(&path, DEFAULTED));
                }
                Some(false) => schema = nullable(schema),
                Some(true) | None => {}
            }
            if is_required || null_is_absent {
                required.push(name);
            }
            let constants = constants(property).filter(|_| is_required).map(<[_]>::to_vec);
            fields.insert(name.clone(), Field { null_is_absent, constants, shape });
            properties.insert(name.clone(), schema);
        }
        let mut schema = Value::from(self.dialect.filter(keywords));
        schema["properties"] = properties.into();
        schema["required"] = json!(required);
        schema["additionalProperties"] = false.into();
        Ok((schema, Shape::Object(fields)))
    }

    fn accepts_null<'a>(&'a self, schema: &'a Value, followed: &mut Vec<&'a str>) -> bool {
        if let Some(target) = schema["$ref"].as_str() {
            let is_new = !followed.contains(&target);
            followed.push(target);
            let target = self.root.pointer(target.trim_start_matches('#')).filter(|_| is_new);
            return target.is_some_and(|target| self.accepts_null(target, followed));
        }
        match (schema["anyOf"].as_array().or(schema["oneOf"].as_array()), constants(schema)) {
            (Some(branches), _) => {
                branches.iter().any(|branch| self.accepts_null(branch, followed))
            }
            (None, Some(values)) => values.contains(&Value::Null),
            (None, None) => types(schema).contains(&"null"),
        }
    }
}

fn is_bare_scalar(schema: &Value) -> bool {
    let kinds = types(schema);
    !kinds.is_empty()
        && constants(schema).is_none()
        && !kinds.iter().any(|kind| matches!(*kind, "object" | "array"))
}

fn take(keywords: &mut Map<String, Value>, names: &[&str]) -> Map<String, Value> {
    names.iter().filter_map(|name| keywords.remove_entry(*name)).collect()
}

/// What `keywords` say about values of one type.
fn narrowed(keywords: &Map<String, Value>, kind: &str) -> Value {
    let mut keywords = if kind == "null" { Map::new() } else { keywords.clone() };
    if kind != "object" {
        take(&mut keywords, &OBJECT_KEYWORDS);
    }
    if kind != "array" {
        take(&mut keywords, &["items", "prefixItems", "minItems", "maxItems"]);
    }
    if let Some(Value::Array(values)) = keywords.get_mut("enum") {
        values.retain(|value| type_of(value) == kind);
    }
    keywords.insert("type".to_owned(), kind.into());
    keywords.into()
}

/// Lets a projected schema take null too.
fn nullable(mut schema: Value) -> Value {
    let or_null = json!({ "type": "null" });
    if is_bare_scalar(&schema) {
        schema["type"] = json!([types(&schema), vec!["null"]].concat());
    } else if let Some(Value::Array(branches)) = schema.get_mut("anyOf") {
        branches.push(or_null);
    } else if let Value::Object(keywords) = &mut schema {
        let mut union = take(keywords, &["title", "description"]);
        union.insert("anyOf".to_owned(), json!([keywords, or_null]));
        *keywords = union;
    }
    schema
}
