//! A schema as a list of alternatives, each free of references and unions.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::document::{Budget, Document, GaveUp};
use super::keyword::{Role, SECRET, role};
use super::number::{Ceiling, Number, spell};

/// How many references and unions may stand between a field and its constraints.
const MAX_INDIRECTION: usize = 48;

/// The kinds of JSON value. They do not overlap: `number` is `Integer` and `Fraction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Object,
    Array,
    String,
    Integer,
    Fraction,
    Boolean,
    Null,
}

const NAMES: [(Kind, &str); 7] = [
    (Kind::Object, "object"),
    (Kind::Array, "array"),
    (Kind::String, "string"),
    (Kind::Integer, "integer"),
    (Kind::Fraction, "number"),
    (Kind::Boolean, "boolean"),
    (Kind::Null, "null"),
];

impl Kind {
    pub(super) fn of(value: &Value) -> Self {
        match value {
            Value::Object(_) => Self::Object,
            Value::Array(_) => Self::Array,
            Value::String(_) => Self::String,
            Value::Number(_) if Number::of(value).is_some_and(Number::is_integer) => Self::Integer,
            Value::Number(_) => Self::Fraction,
            Value::Bool(_) => Self::Boolean,
            Value::Null => Self::Null,
        }
    }
}

/// A set of kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Kinds(u8);

impl Kinds {
    pub(super) const NONE: Self = Self(0);
    pub(super) const ALL: Self = Self(0x7f);
    pub(super) const NUMBERS: Self = Self::only(Kind::Integer).with(Kind::Fraction);

    pub(super) const fn only(kind: Kind) -> Self {
        Self::NONE.with(kind)
    }

    pub(super) const fn with(self, kind: Kind) -> Self {
        Self(self.0 | 1 << kind as u8)
    }

    /// The kinds that a value of the `type` keyword names.
    pub(super) fn named(names: &Value) -> Option<Self> {
        let names = names.as_array().map_or(std::slice::from_ref(names), Vec::as_slice);
        names.iter().try_fold(Self::NONE, |kinds, name| {
            match NAMES.iter().find(|(_, own)| name == own)? {
                (Kind::Fraction, _) => Some(Self(kinds.0 | Self::NUMBERS.0)),
                (kind, _) => Some(kinds.with(*kind)),
            }
        })
    }

    pub(super) fn has(self, kind: Kind) -> bool {
        self.with(kind) == self
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Kind> {
        NAMES.into_iter().map(|(kind, _)| kind).filter(move |kind| self.has(*kind))
    }

    /// The kinds that any of `terms` takes, in words.
    pub(super) fn describe(terms: &[Term<'_>]) -> String {
        let kinds = Self(terms.iter().fold(0, |bits, term| bits | term.kinds.0));
        let shown = |kind| kinds.has(kind) && !(kind == Kind::Integer && kinds.has(Kind::Fraction));
        match kinds {
            Self::ALL => "any".into(),
            Self::NONE => "none".into(),
            _ => NAMES
                .iter()
                .filter(|(kind, _)| shown(*kind))
                .map(|(_, name)| *name)
                .collect::<Vec<_>>()
                .join(" or "),
        }
    }
}

/// The branch that an alternative took through a `oneOf`, whose other branches must not match.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    pub(super) branches: &'a [Value],
    pub(super) taken: usize,
}

/// One alternative: a value belongs to it if the plain keywords of all its atoms hold.
#[derive(Clone)]
pub(super) struct Term<'a> {
    pub(super) atoms: Vec<&'a Value>,
    pub(super) choices: Vec<Choice<'a>>,
    pub(super) kinds: Kinds,
    /// The only values that it takes, by their spelling.
    pub(super) values: Option<BTreeMap<String, &'a Value>>,
    /// What tells it from other variants of an enum: a required field and the constant that it holds.
    pub(super) tag: Option<(&'a str, &'a str)>,
}

/// The alternatives of a value that must meet all of `schemas`.
pub(super) fn alternatives<'a>(
    document: Document<'a>,
    schemas: &[&'a Value],
    budget: &Budget,
) -> Result<Vec<Term<'a>>, GaveUp> {
    let mut terms = vec![Term {
        atoms: Vec::new(),
        choices: Vec::new(),
        kinds: Kinds::ALL,
        values: None,
        tag: None,
    }];
    for schema in schemas {
        terms = expand(document, schema, terms, budget, 0)?;
    }
    terms.iter_mut().for_each(Term::settle);
    Ok(terms)
}

fn expand<'a>(
    document: Document<'a>,
    schema: &'a Value,
    mut terms: Vec<Term<'a>>,
    budget: &Budget,
    depth: usize,
) -> Result<Vec<Term<'a>>, GaveUp> {
    match schema {
        Value::Bool(true) => return Ok(terms),
        Value::Bool(false) => return Ok(Vec::new()),
        Value::Object(_) if depth < MAX_INDIRECTION => {}
        _ => return Err(GaveUp),
    }
    for term in &mut terms {
        budget.spend(1 + list(schema, "enum").len())?;
        term.add(schema);
    }
    terms.retain(|term| term.kinds != Kinds::NONE);
    let target = schema
        .get("$ref")
        .map(|reference| document.resolve(reference).ok_or(GaveUp))
        .transpose()?;
    for part in target.into_iter().chain(list(schema, "allOf")) {
        terms = expand(document, part, terms, budget, depth + 1)?;
    }
    for union in ["anyOf", "oneOf"] {
        let Some(branches) = schema.get(union).and_then(Value::as_array) else { continue };
        let mut all = Vec::new();
        for (taken, branch) in branches.iter().enumerate() {
            budget.spend(terms.iter().map(Term::weight).sum())?;
            let mut copy = terms.clone();
            if union == "oneOf" {
                copy.iter_mut().for_each(|term| term.choices.push(Choice { branches, taken }));
            }
            all.extend(expand(document, branch, copy, budget, depth + 1)?);
        }
        terms = all;
    }
    Ok(terms)
}

fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

static NOTHING: Value = Value::Bool(false);

impl<'a> Term<'a> {
    fn add(&mut self, atom: &'a Value) {
        self.atoms.push(atom);
        if let Some(kinds) = atom.get("type").and_then(Kinds::named) {
            self.kinds.0 &= kinds.0;
        }
        let members = atom.get("enum").and_then(Value::as_array).map(Vec::as_slice);
        for listed in members.into_iter().chain(atom.get("const").map(std::slice::from_ref)) {
            let kept = |(text, _): &(String, _)| {
                self.values.as_ref().is_none_or(|values| values.contains_key(text))
            };
            self.values =
                Some(listed.iter().map(|value| (spell(value), value)).filter(kept).collect());
        }
    }

    fn settle(&mut self) {
        if let Some(values) = &mut self.values {
            values.retain(|_, value| self.kinds.has(Kind::of(value)));
            self.kinds =
                values.values().fold(Kinds::NONE, |kinds, value| kinds.with(Kind::of(value)));
        }
        self.tag = self.required().into_iter().find_map(|name| {
            self.each("properties").find_map(|properties| {
                let field = properties.get(name)?;
                match (field.get("const"), list(field, "enum")) {
                    (Some(constant), _) | (None, [constant]) => Some((name, constant.as_str()?)),
                    _ => None,
                }
            })
        });
    }

    fn weight(&self) -> usize {
        1 + self.atoms.len() + self.values.as_ref().map_or(0, BTreeMap::len)
    }

    /// The value of `keyword` in each atom that has it.
    pub(super) fn each(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.atoms.iter().filter_map(move |atom| atom.get(keyword))
    }

    /// Every keyword of every atom, with the atom and its role.
    pub(super) fn keywords(&self) -> impl Iterator<Item = (&'a Value, &'a str, Role)> {
        self.atoms.iter().flat_map(|&atom| {
            let members = atom.as_object().into_iter().flatten();
            members.map(move |(keyword, value)| (atom, keyword.as_str(), role(keyword, value)))
        })
    }

    pub(super) fn is_secret(&self) -> bool {
        self.each(SECRET).any(|mark| mark == true)
    }

    /// The tightest bound that `keyword` or its exclusive form sets. A lower bound comes back negated.
    pub(super) fn ceiling(&self, keyword: &str) -> Option<Ceiling> {
        let exclusive_form = match keyword {
            "minimum" => Some("exclusiveMinimum"),
            "maximum" => Some("exclusiveMaximum"),
            _ => None,
        };
        let inclusive = self.each(keyword).map(|value| (value, false));
        let exclusive =
            exclusive_form.into_iter().flat_map(|form| self.each(form)).map(|value| (value, true));
        let signed = |at: Number| if keyword.starts_with("min") { at.negated() } else { at };
        inclusive
            .chain(exclusive)
            .filter_map(|(value, exclusive)| {
                Some(Ceiling { at: signed(Number::of(value)?), exclusive })
            })
            .reduce(|a, b| if a.is_within(b) { a } else { b })
    }

    pub(super) fn required(&self) -> BTreeSet<&'a str> {
        self.atoms
            .iter()
            .flat_map(|atom| list(atom, "required"))
            .filter_map(Value::as_str)
            .collect()
    }

    pub(super) fn listed(&self) -> BTreeSet<&'a str> {
        self.each("properties")
            .filter_map(Value::as_object)
            .flat_map(|map| map.keys())
            .map(String::as_str)
            .collect()
    }

    /// The schemas that a property must meet as they are written. `None` asks about any property not listed.
    pub(super) fn declared_field(&self, name: Option<&str>) -> Vec<&'a Value> {
        let schema = |atom: &&'a Value| {
            let listed = name.and_then(|name| atom.get("properties")?.get(name));
            // Which other names a pattern takes is not known, so `additionalProperties` may not apply.
            listed.or_else(|| {
                atom.get("additionalProperties").filter(|_| atom.get("patternProperties").is_none())
            })
        };
        self.atoms.iter().filter_map(schema).collect()
    }

    /// The same, with an object that lists properties read as closed unless it says otherwise.
    pub(super) fn field(&self, name: Option<&str>) -> Vec<&'a Value> {
        let declared = self.declared_field(name);
        let says = |keyword| self.each(keyword).next().is_some();
        let open =
            !says("properties") || says("patternProperties") || says("unevaluatedProperties");
        if declared.is_empty() && !open { vec![&NOTHING] } else { declared }
    }

    /// How many leading items have schemas of their own.
    pub(super) fn prefix(&self) -> usize {
        self.atoms.iter().map(|atom| list(atom, "prefixItems").len()).max().unwrap_or(0)
    }

    /// The schemas that the item at `index` must meet.
    pub(super) fn item(&self, index: usize) -> Vec<&'a Value> {
        let rest = |atom: &'a Value| atom.get("items").filter(|items| !items.is_array());
        self.atoms
            .iter()
            .filter_map(|atom| list(atom, "prefixItems").get(index).or_else(|| rest(atom)))
            .collect()
    }

    /// A name for this variant of an enum, by which its counterpart is found.
    pub(super) fn label(&self) -> Option<String> {
        if let Some((name, constant)) = self.tag {
            return Some(format!("{name} = {constant:?}"));
        }
        let only = |names: BTreeSet<&'a str>| names.first().copied().filter(|_| names.len() == 1);
        only(self.required())
            .filter(|name| only(self.listed()) == Some(name))
            .map(|name| format!("{name:?}"))
    }
}

/// Whether no value at all meets `schemas`, as far as is plain to see.
pub(super) fn forbids(schemas: &[&Value]) -> bool {
    schemas.iter().any(|schema| **schema == false)
}
