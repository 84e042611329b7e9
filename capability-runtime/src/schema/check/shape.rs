//! A schema's structure, laid out to be walked beside a value.

use std::collections::BTreeMap;

use jsonschema::json::{JsonTextNode, Node};
use jsonschema::{JsonType, JsonTypeSet};
use serde_json::{Map, Value, json};

use super::exact;
use super::rule::Rule;
use crate::schema::build::{Bundle, Holders, constants, is_marked, list, properties, required};
use crate::schema::decimal::Amount;
use crate::schema::facts::is_mark;
use crate::schema::text::members;

/// The keywords that are asked of jsonschema one group at a time, each under its first keyword.
const RULES: &[&[&str]] = &[
    &["const"],
    &["enum"],
    &["minimum"],
    &["maximum"],
    &["exclusiveMinimum"],
    &["exclusiveMaximum"],
    &["multipleOf"],
    &["minLength"],
    &["maxLength"],
    &["pattern"],
    &["format"],
    &["minItems"],
    &["maxItems"],
    &["uniqueItems"],
    &[exact::DISTINCT],
    &["minProperties"],
    &["maxProperties"],
    &["propertyNames"],
    &["dependentRequired"],
    &["dependentSchemas"],
    &["not"],
    &["contains", "minContains", "maxContains"],
    &["if", "then", "else"],
];

pub(super) struct Shapes {
    pub root: Shape,
    definitions: Vec<Shape>,
    /// The definitions as schemas, for the rules that refer to them.
    pub bundle: Bundle,
}

pub(super) struct Shape {
    /// What it may accept, its unions and parts included. `Number` comes with `Integer`.
    pub types: JsonTypeSet,
    pub is_secret: bool,
    pub holds_secret: bool,
    /// The only values allowed, if they are all strings.
    pub names: Option<Vec<String>>,
    /// What it must satisfy if it is a decimal, and the terms that say so.
    pub amount: Option<(Amount, Value)>,
    /// The marks of the types whose rules are run on its JSON.
    pub marks: Vec<String>,
    pub properties: BTreeMap<String, Shape>,
    pub required: Vec<String>,
    patterns: Vec<(Rule, Shape)>,
    additional: Option<Box<Shape>>,
    pub is_closed: bool,
    prefix: Vec<Shape>,
    items: Option<Box<Shape>>,
    pub unions: Vec<Union>,
    all_of: Vec<Shape>,
    reference: Option<usize>,
    pub rules: Vec<(&'static str, Rule)>,
}

pub(super) struct Union {
    pub is_exclusive: bool,
    /// Each with the whole of its schema.
    pub branches: Vec<(Shape, Rule)>,
}

/// How far a value is from a shape, judged without looking into its members. Less is closer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Misfit {
    /// This many keys are missing or unknown.
    Keys(usize),
    /// It names another variant.
    Tag,
    Type,
}

impl Misfit {
    pub const NONE: Self = Self::Keys(0);
}

impl Shapes {
    pub fn of(bundle: &Bundle) -> Self {
        let holders = Holders::of(bundle);
        let shape = |schema| Shape::of(schema, bundle, &holders);
        Self {
            root: shape(&bundle.root),
            definitions: bundle.definitions.values().map(shape).collect(),
            bundle: bundle.with_root(Value::Null),
        }
    }

    /// The other shapes that every value of `shape` has.
    pub fn parts<'s>(&'s self, shape: &'s Shape) -> impl Iterator<Item = &'s Shape> {
        shape.all_of.iter().chain(shape.reference.and_then(|index| self.definitions.get(index)))
    }

    /// The shapes of the member `key`.
    pub fn member<'s>(&'s self, shape: &'s Shape, key: &str) -> impl Iterator<Item = &'s Shape> {
        let listed = shape.properties.get(key);
        let matching = shape
            .patterns
            .iter()
            .filter(move |(pattern, _)| pattern.accepts_key(&self.bundle, key));
        let mut known = listed.into_iter().chain(matching.map(|(_, shape)| shape));
        known.next().or(shape.additional.as_deref()).into_iter().chain(known)
    }

    /// A value that is valid for `shape` has [`Misfit::NONE`].
    pub fn misfit(&self, shape: &Shape, node: JsonTextNode<'_>) -> Misfit {
        let closest = |union: &Union| {
            union.branches.iter().map(|(branch, _)| self.misfit(branch, node)).min()
        };
        match self.own_misfit(shape, node) {
            own @ Misfit::Keys(_) => {
                let parts = self.parts(shape).map(|part| self.misfit(part, node));
                parts.chain(shape.unions.iter().filter_map(closest)).fold(own, Misfit::max)
            }
            far => far,
        }
    }

    fn own_misfit(&self, shape: &Shape, node: JsonTextNode<'_>) -> Misfit {
        if !shape.admits(node) {
            return Misfit::Type;
        }
        if shape.is_another_name(node) {
            return Misfit::Tag;
        }
        if node.as_object().is_none() {
            return Misfit::NONE;
        }
        let (mut present, mut unknown) = (0, 0);
        for (key, value) in members(node) {
            match self.member(shape, &key).next() {
                Some(field) if field.tag().is_some() && field.is_another_name(value) => {
                    return Misfit::Tag;
                }
                None if shape.is_closed => unknown += 1,
                _ => {}
            }
            present += usize::from(shape.requires(&key));
        }
        Misfit::Keys(unknown + shape.required.len().saturating_sub(present))
    }
}

impl Shape {
    fn of(schema: &Value, bundle: &Bundle, holders: &Holders) -> Self {
        let shape = |schema: &Value| Self::of(schema, bundle, holders);
        let named =
            |keyword: &str| schema.get(keyword).and_then(Value::as_object).into_iter().flatten();
        let union = |keyword: &str| {
            let branches =
                list(schema, keyword).iter().map(|it| (shape(it), Rule::new(it.clone())));
            Union { is_exclusive: keyword == "oneOf", branches: branches.collect() }
        };
        let rule = |keywords: &&[&'static str]| {
            let present =
                keywords.iter().filter_map(|&it| Some((it.to_owned(), schema.get(it)?.clone())));
            schema
                .get(keywords[0])
                .map(|_| (keywords[0], Rule::new(Map::from_iter(present).into())))
        };
        let additional = schema.get("additionalProperties");
        let mut required: Vec<_> = required(schema).map(str::to_owned).collect();
        required.sort_unstable();
        Self {
            types: bundle.types(schema),
            is_secret: is_marked(schema),
            holds_secret: holders.holds(schema),
            names: constants(schema)
                .and_then(|all| all.iter().map(|it| Some(it.as_str()?.to_owned())).collect()),
            amount: schema.get(exact::AMOUNT).map(|terms| (Amount::new(terms), terms.clone())),
            marks: schema
                .as_object()
                .into_iter()
                .flat_map(Map::keys)
                .filter(|it| is_mark(it))
                .cloned()
                .collect(),
            properties: properties(schema).map(|(name, it)| (name.clone(), shape(it))).collect(),
            required,
            patterns: named("patternProperties")
                .map(|(pattern, it)| (Rule::new(json!({ "pattern": pattern })), shape(it)))
                .collect(),
            additional: additional.filter(|it| **it != false).map(shape).map(Box::new),
            is_closed: additional.is_some_and(|it| *it == false),
            prefix: list(schema, "prefixItems").iter().map(shape).collect(),
            items: schema.get("items").map(shape).map(Box::new),
            unions: ["anyOf", "oneOf"]
                .map(union)
                .into_iter()
                .filter(|it| !it.branches.is_empty())
                .collect(),
            all_of: list(schema, "allOf").iter().map(shape).collect(),
            reference: Bundle::reference(schema)
                .and_then(|name| bundle.definitions.keys().position(|it| it == name)),
            rules: RULES.iter().filter_map(rule).collect(),
        }
    }

    /// Whether `node` is of one of its types. Any number passes for an integer.
    pub fn admits(&self, node: JsonTextNode<'_>) -> bool {
        self.types.contains(if node.is_number() { JsonType::Integer } else { node.json_type() })
    }

    pub fn requires(&self, key: &str) -> bool {
        self.required.binary_search_by(|name| name.as_str().cmp(key)).is_ok()
    }

    pub fn element(&self, index: usize) -> Option<&Self> {
        self.prefix.get(index).or(self.items.as_deref())
    }

    /// The one string that it allows, if it is like an enum's tag.
    pub fn tag(&self) -> Option<&str> {
        match self.names.as_deref()? {
            [tag] => Some(tag),
            _ => None,
        }
    }

    fn is_another_name(&self, node: JsonTextNode<'_>) -> bool {
        let Some(names) = &self.names else { return false };
        node.as_string().is_none_or(|string| !names.iter().any(|name| *name == string))
    }

    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().filter_map(|(rule, _)| rule.schema["pattern"].as_str())
    }
}
