//! Closes a schema that someone else wrote, without ever accepting what it refused.
//!
//! Closing a part makes that part refuse more, and the whole then refuses more too, except where a part's failure
//! lets a value through: under `not`, `if`, `contains`, and in a `oneOf` whose branches overlap. Those parts stay
//! as they were written.

use std::collections::{BTreeMap, BTreeSet};

use jsonschema::JsonType;
use serde_json::{Map, Value};

use super::allow_only;
use crate::schema::build::bundle::{Bundle, DEFINITIONS, constants};
use crate::schema::build::subschemas::{
    Step, alternatives, children, list, properties, required, set, walk_mut,
};

// A definition has a copy for each way that it is used. The one that is closed keeps the name, which has no `-`.
const CLOSED: &str = "";
const MEMBERS_CLOSED: &str = "-part";
const AS_WRITTEN: &str = "-open";

const ELEMENTS: [&str; 3] = ["items", "prefixItems", "unevaluatedItems"];
const OTHER_KEYS: [&str; 2] = ["additionalProperties", "unevaluatedProperties"];

impl Bundle {
    /// Closes each object that lists properties. One that lists none is free-form, unless it is an input with
    /// `properties: {}`.
    pub(in crate::schema::build) fn close_outside(&mut self) {
        let source = self.clone();
        let closer = Closer(&source);
        self.root = as_written(&source.root);
        closer.close(&source.root, &mut self.root, &[], source.root.get("properties").is_some());
        self.definitions = BTreeMap::new();
        for (name, definition) in &source.definitions {
            let open = as_written(definition);
            let (mut closed, mut part) = (open.clone(), open.clone());
            closer.close(definition, &mut closed, &[], false);
            closer.close_members(definition, &mut part, definition, &closer.parts([definition]));
            let copies = [(CLOSED, closed), (MEMBERS_CLOSED, part), (AS_WRITTEN, open)];
            self.definitions.extend(copies.map(|(suffix, copy)| (format!("{name}{suffix}"), copy)));
        }
        self.prune();
    }
}

fn as_written(schema: &Value) -> Value {
    let mut copy = schema.clone();
    walk_mut(&mut copy, &mut |part| {
        if let Some(name) = Bundle::reference(part).map(str::to_owned) {
            refer(part, &name, AS_WRITTEN);
        }
    });
    copy
}

fn refer(schema: &mut Value, name: &str, copy: &str) {
    set(schema, "$ref", format!("{DEFINITIONS}{name}{copy}"));
}

/// Each method reads a `schema` of the source and changes `out`, which starts as its copy.
struct Closer<'a>(&'a Bundle);

impl<'a> Closer<'a> {
    /// Closes a value. The keys that are named by the schemas `beside` this one, which may describe the same
    /// value, stay allowed.
    fn close(&self, schema: &'a Value, out: &mut Value, beside: &[&'a Value], even_if_empty: bool) {
        if !schema.is_object() {
            return;
        }
        match (sole_keyword(schema), Bundle::reference(schema)) {
            (Some("$ref"), Some(name)) if beside.is_empty() => return refer(out, name, CLOSED),
            (Some("allOf"), _) => {
                return self.close(&schema["allOf"][0], &mut out["allOf"][0], beside, false);
            }
            (Some("anyOf"), _) => return self.close_any_of(schema, out, beside),
            (Some("oneOf"), _) => return self.close_one_of(schema, out, beside),
            _ => {}
        }
        let (own, all) = (self.parts([schema]), self.parts(beside.iter().copied().chain([schema])));
        self.close_members(schema, out, schema, &all);

        let is_listed = own.iter().any(|part| properties(part).next().is_some());
        let takes_other_keys = |part: &&Value| {
            OTHER_KEYS.iter().any(|keyword| part.get(keyword).is_some_and(|it| *it != false))
                || part.get("patternProperties").is_some() && !std::ptr::eq(*part, schema)
        };
        if (is_listed || even_if_empty)
            && !self.is_closed(schema)
            && !all.iter().any(takes_other_keys)
        {
            let tests = all.iter().filter_map(|part| part.get("if"));
            let described = all.iter().copied().chain(self.parts(tests));
            allow_only(out, described.flat_map(names).collect::<BTreeSet<_>>());
        }
    }

    /// A value may fit several branches at once, so each allows the keys of those that it can go with.
    fn close_any_of(&self, schema: &'a Value, out: &mut Value, beside: &[&'a Value]) {
        let branches = list(schema, "anyOf");
        for (index, branch) in branches.iter().enumerate() {
            let partners = branches.iter().filter(|other| {
                self.share_a_container(branch, other) && self.tags_apart(branch, other).is_empty()
            });
            let beside = self.rivals(branch, partners.chain(beside.iter().copied()));
            self.close(branch, &mut out["anyOf"][index], &beside, false);
        }
    }

    /// Where closing could take away a second match, the `oneOf` stays and the closed branches go beside it.
    fn close_one_of(&self, schema: &'a Value, out: &mut Value, beside: &[&'a Value]) {
        let branches = list(schema, "oneOf");
        let mut closed = list(out, "oneOf").to_vec();
        for (branch, copy) in branches.iter().zip(&mut closed) {
            self.close(branch, copy, beside, false);
        }
        let pairs = branches.iter().zip(&closed).flat_map(|(branch, closed)| {
            let others = branches.iter().filter(move |other| !std::ptr::eq(*other, branch));
            others.map(move |other| (branch, closed, other))
        });
        let is_safe = pairs.into_iter().all(|(branch, closed, other)| {
            let is_required =
                |tag: &str| self.requires(branch).chain(self.requires(other)).any(|it| it == tag);
            let refuses = |key: &str| {
                closed["additionalProperties"] == false
                    && closed.get("patternProperties").is_none()
                    && closed["properties"].get(key).is_none()
            };
            let objects_differ = self.tags_apart(branch, other).into_iter().any(is_required)
                || self.requires(other).any(refuses);
            (objects_differ || !self.share(JsonType::Object, branch, other))
                && !self.share_elements(branch, other)
        });
        if closed != list(out, "oneOf") {
            set(out, if is_safe { "oneOf" } else { "anyOf" }, closed);
        }
    }

    /// Closes what is inside a value, as far as `schema` describes it. `schema` is `whole` or one of its branches,
    /// and `all` is everything that may describe the value.
    fn close_members(&self, schema: &'a Value, out: &mut Value, whole: &Value, all: &[&'a Value]) {
        let is_whole = std::ptr::eq(schema, whole);
        // A branch that narrows a member of the whole says only a part of what is in it.
        let is_left_to_whole = |keyword: &str, name: Option<&str>| {
            let said = whole.get(keyword).and_then(|it| name.map_or(Some(it), |name| it.get(name)));
            !is_whole && said.is_some()
        };
        let close = |child: &'a Value, out: &mut Value, others: Vec<&'a Value>| {
            self.close(child, out, &self.rivals(child, others), false);
        };
        let under = |keywords: &[&str]| -> Vec<_> {
            let others = all.iter().filter(|part| !std::ptr::eq(**part, schema));
            let found = others.flat_map(|part| keywords.iter().filter_map(|it| part.get(it)));
            found
                .flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
                .collect()
        };

        for (name, child) in properties(schema) {
            if !is_left_to_whole("properties", Some(name)) {
                let listed = under(&["properties"]).into_iter().filter_map(|it| it.get(name));
                let others =
                    listed.chain(under(&OTHER_KEYS)).chain(all.iter().flat_map(|it| patterned(it)));
                close(child, &mut out["properties"][name], others.collect());
            }
        }
        let any_member = || {
            let listed = under(&["properties"]).into_iter().flat_map(values);
            listed.chain(under(&OTHER_KEYS)).chain(all.iter().flat_map(|it| patterned(it)))
        };
        for (pattern, child) in schema["patternProperties"].as_object().into_iter().flatten() {
            let others = any_member().chain(values(&schema["properties"]));
            close(child, &mut out["patternProperties"][pattern], others.collect());
        }
        for (keyword, child) in schema.as_object().into_iter().flatten() {
            match (keyword.as_str(), child) {
                ("allOf" | "anyOf", Value::Array(branches)) => {
                    for (index, branch) in branches.iter().enumerate() {
                        self.close_members(branch, &mut out[keyword][index], whole, all);
                    }
                }
                _ if is_left_to_whole(keyword, None) => {}
                ("prefixItems", Value::Array(items)) => {
                    for (index, item) in items.iter().enumerate() {
                        close(item, &mut out[keyword][index], under(&ELEMENTS));
                    }
                }
                ("items" | "unevaluatedItems", _) => {
                    close(child, &mut out[keyword], under(&ELEMENTS))
                }
                ("additionalProperties" | "unevaluatedProperties", _) => {
                    close(child, &mut out[keyword], any_member().collect());
                }
                _ => {}
            }
        }
        if let Some(name) = Bundle::reference(schema) {
            refer(out, name, MEMBERS_CLOSED);
        }
    }

    /// Those of `others` that could add to what `schema` allows inside a value.
    fn rivals(
        &self,
        schema: &Value,
        others: impl IntoIterator<Item = &'a Value>,
    ) -> Vec<&'a Value> {
        let describes_inside = |part: &&Value| {
            names(part).next().is_some()
                || children(part).iter().any(|(step, _)| *step == Step::Element)
        };
        let mut rivals = Vec::from_iter(others);
        rivals
            .retain(|other| *other != schema && self.parts([*other]).iter().any(describes_inside));
        rivals
    }

    /// `schemas`, and each branch and definition that may describe the same value.
    fn parts(&self, schemas: impl IntoIterator<Item = &'a Value>) -> Vec<&'a Value> {
        let (mut parts, mut followed) = (Vec::from_iter(schemas), BTreeSet::new());
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            let branches = children(part).into_iter().filter(|(step, _)| *step == Step::Branch);
            parts.extend(branches.map(|(_, branch)| branch));
            parts.extend(self.0.target(part).filter(|_| followed.insert(Bundle::reference(part))));
            next += 1;
        }
        parts
    }

    /// `schema`, and the parts that every value of it fits.
    fn certain(&self, schema: &'a Value) -> Vec<&'a Value> {
        let parts = list(schema, "allOf").iter().chain(self.0.target(schema));
        parts.flat_map(|part| self.certain(part)).chain([schema]).collect()
    }

    fn requires(&self, schema: &'a Value) -> impl Iterator<Item = &'a str> + use<'a> {
        self.certain(schema).into_iter().flat_map(required)
    }

    /// Whether its author has already refused other keys, on every path.
    fn is_closed(&self, schema: &'a Value) -> bool {
        self.certain(schema).into_iter().any(|part| {
            OTHER_KEYS.iter().any(|keyword| part[keyword] == false)
                || alternatives(part).next().is_some()
                    && alternatives(part).all(|branch| self.is_closed(branch))
        })
    }

    fn share(&self, kind: JsonType, left: &Value, right: &Value) -> bool {
        self.0.types(left).intersect(self.0.types(right)).contains(kind)
    }

    /// Whether both take arrays, and either says what is in them.
    fn share_elements(&self, left: &'a Value, right: &'a Value) -> bool {
        let describes = |part: &&Value| ELEMENTS.iter().any(|keyword| part.get(keyword).is_some());
        self.share(JsonType::Array, left, right) && self.parts([left, right]).iter().any(describes)
    }

    fn share_a_container(&self, left: &'a Value, right: &'a Value) -> bool {
        self.share(JsonType::Object, left, right) || self.share_elements(left, right)
    }

    /// The properties for which the two allow no value in common, as with the tag of an enum.
    fn tags_apart(&self, left: &'a Value, right: &'a Value) -> Vec<&'a str> {
        let tags = |schema| {
            let listed = self.certain(schema).into_iter().flat_map(properties);
            listed.filter_map(|(name, field)| Some((name.as_str(), constants(field)?)))
        };
        // A number has several spellings, and so has whatever can hold one.
        let differ = |left: &Value, right: &Value| match (left.as_f64(), right.as_f64()) {
            (Some(left), Some(right)) => left != right,
            _ => left != right && !(left.is_object() || left.is_array()),
        };
        let theirs: Vec<_> = tags(right).collect();
        let is_apart = |(name, ours): &(&str, &[Value])| {
            let mut same_name = theirs.iter().filter(|(other, _)| other == name);
            same_name.any(|(_, theirs)| {
                ours.iter().all(|it| theirs.iter().all(|other| differ(it, other)))
            })
        };
        tags(left).filter(is_apart).map(|(name, _)| name).collect()
    }
}

/// The keyword to which `schema` leaves all that is said of a value's keys and members, if there is one.
fn sole_keyword(schema: &Value) -> Option<&'static str> {
    let inner = children(schema).into_iter();
    let inner = inner.filter(|(step, _)| !matches!(step, Step::Test | Step::Probe)).count();
    let is_reference = |schema| Bundle::reference(schema).is_some();
    match list(schema, "allOf") {
        _ if names(schema).next().is_some() => None,
        _ if is_reference(schema) => (inner == 0).then_some("$ref"),
        [part] if inner == 1 && is_reference(part) => Some("allOf"),
        _ => ["anyOf", "oneOf"].into_iter().find(|it| inner > 0 && list(schema, it).len() == inner),
    }
}

/// The keys that `schema` itself mentions.
fn names(schema: &Value) -> impl Iterator<Item = &str> {
    let maps = ["properties", "dependentRequired", "dependentSchemas"];
    let keys = maps.into_iter().filter_map(|it| schema[it].as_object()).flat_map(Map::keys);
    let needed = values(&schema["dependentRequired"]).filter_map(Value::as_array).flatten();
    keys.map(String::as_str).chain(needed.filter_map(Value::as_str)).chain(required(schema))
}

fn patterned(schema: &Value) -> impl Iterator<Item = &Value> {
    values(&schema["patternProperties"])
}

fn values(map: &Value) -> impl Iterator<Item = &Value> {
    map.as_object().into_iter().flat_map(Map::values)
}
