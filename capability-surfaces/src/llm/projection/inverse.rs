//! Takes arguments written for OpenAI's strict schema back to the contract's, by removing each null
//! that stands for a field left out. Every other value keeps its text.

use std::collections::BTreeMap;

use capability_runtime::schema;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Obstacle;
use crate::llm::json::{Members, is_null, read};

const AMBIGUOUS: &str = "once optional fields are sent as null, the variants of this enum cannot be told apart; tag the enum";

/// As much of a strict schema as it takes to find its optional fields.
pub(super) enum Shape {
    Scalar,
    Object(BTreeMap<String, Field>),
    Array(Box<Shape>),
    Union { path: String, branches: Vec<Shape> },
    Reference(String),
}

pub(super) struct Field {
    pub null_is_absent: bool,
    /// The only values that it may have, if it is required and there is such a list.
    pub constants: Option<Vec<Value>>,
    pub shape: Shape,
}

impl Shape {
    /// This shape and all those within it. References are not followed.
    fn all(&self) -> Vec<&Self> {
        let mut all = vec![self];
        let mut visited = 0;
        while let Some(shape) = all.get(visited) {
            visited += 1;
            match shape {
                Self::Scalar | Self::Reference(_) => {}
                Self::Object(fields) => all.extend(fields.values().map(|field| &field.shape)),
                Self::Array(items) => all.push(items),
                Self::Union { branches, .. } => all.extend(branches),
            }
        }
        all
    }

    fn has_optional_field(&self) -> bool {
        matches!(self, Self::Object(fields) if fields.values().any(|field| field.null_is_absent))
    }

    fn may_change(&self) -> bool {
        self.all()
            .iter()
            .any(|shape| shape.has_optional_field() || matches!(shape, Self::Reference(_)))
    }

    /// Whether one value could be taken for either, going by what [`is_variant`] looks at.
    fn resembles(&self, other: &Self) -> bool {
        let may_agree = |(own, other): (&Field, &Field)| match (&own.constants, &other.constants) {
            (Some(own), Some(other)) => own.iter().any(|value| other.contains(value)),
            _ => true,
        };
        match (self, other) {
            (Self::Array(_), Self::Array(_)) => true,
            (Self::Object(own), Self::Object(other)) => {
                own.keys().eq(other.keys()) && own.values().zip(other.values()).all(may_agree)
            }
            _ => false,
        }
    }
}

/// The shape of the input and of each definition, by the reference that names it.
pub(in crate::llm) struct Inverse(BTreeMap<String, Shape>);

impl Inverse {
    /// `None` if there is never anything to remove, and an error if it cannot always be known what.
    pub(super) fn new(shapes: BTreeMap<String, Shape>) -> Result<Option<Self>, Obstacle> {
        let inverse = Self(shapes);
        let all: Vec<_> = inverse.0.values().flat_map(Shape::all).collect();
        if !all.iter().any(|shape| shape.has_optional_field()) {
            return Ok(None);
        }
        for shape in all {
            let Shape::Union { path, .. } = shape else { continue };
            let options = inverse.options(shape);
            let is_ambiguous = options.iter().enumerate().any(|(at, one)| {
                let mut earlier = options.iter().take(at);
                earlier
                    .any(|other| one.resembles(other) && (one.may_change() || other.may_change()))
            });
            if is_ambiguous {
                return Err(Obstacle::at(path, AMBIGUOUS));
            }
        }
        Ok(Some(inverse))
    }

    /// The contract's arguments, or `None` if they are `text` as it stands.
    pub fn apply(&self, text: &str) -> Option<String> {
        if !text.contains("null") {
            return None;
        }
        // What the call path would refuse to read, such as a repeated key, must reach it unchanged.
        // This also bounds the recursion below.
        schema::parse(text, usize::MAX).ok()?;
        self.value(self.0.get("#")?, serde_json::from_str(text).ok()?)
    }

    fn value(&self, shape: &Shape, value: &RawValue) -> Option<String> {
        let text = value.get();
        if !text.starts_with(['{', '[']) || !text.contains("null") {
            return None;
        }
        let options = self.options(shape).into_iter();
        if text.starts_with('[') {
            let mut arrays = options
                .filter_map(|it| if let Shape::Array(items) = it { Some(items) } else { None });
            return self.array(arrays.next()?, read(value)?);
        }
        let members = Members::of(value);
        let objects: Vec<_> = options
            .filter_map(|it| if let Shape::Object(fields) = it { Some(fields) } else { None })
            .collect();
        let fields =
            objects.iter().find(|fields| objects.len() == 1 || is_variant(fields, &members))?;
        self.object(fields, &members)
    }

    fn array(&self, shape: &Shape, items: Vec<&RawValue>) -> Option<String> {
        let changed: Vec<_> = items.iter().map(|item| self.value(shape, item)).collect();
        changed.iter().any(Option::is_some).then(|| {
            let texts =
                changed.iter().zip(items).map(|(new, old)| new.as_deref().unwrap_or(old.get()));
            format!("[{}]", texts.collect::<Vec<_>>().join(","))
        })
    }

    fn object(&self, fields: &BTreeMap<String, Field>, members: &Members<'_>) -> Option<String> {
        let (mut kept, mut is_changed) = (Vec::new(), false);
        for (name, &value) in &members.0 {
            let field = fields.get(name);
            if is_null(value) && field.is_some_and(|field| field.null_is_absent) {
                is_changed = true;
            } else {
                let new = field.and_then(|field| self.value(&field.shape, value));
                is_changed |= new.is_some();
                kept.push((name, new, value));
            }
        }
        is_changed.then(|| {
            let texts = kept.iter().map(|(name, new, old)| {
                format!("{}:{}", Value::from(name.as_str()), new.as_deref().unwrap_or(old.get()))
            });
            format!("{{{}}}", texts.collect::<Vec<_>>().join(","))
        })
    }

    /// The objects and arrays that a value of `shape` may be, through any unions and references.
    fn options<'a>(&'a self, shape: &'a Shape) -> Vec<&'a Shape> {
        let (mut options, mut pending, mut followed) = (Vec::new(), vec![shape], Vec::new());
        while let Some(shape) = pending.pop() {
            match shape {
                Shape::Object(_) | Shape::Array(_) => options.push(shape),
                Shape::Union { branches, .. } => pending.extend(branches),
                Shape::Reference(target) if !followed.contains(&target) => {
                    followed.push(target);
                    pending.extend(self.0.get(target));
                }
                Shape::Reference(_) | Shape::Scalar => {}
            }
        }
        options
    }
}

/// A strict object has all its variant's keys and no others, and its tags.
fn is_variant(fields: &BTreeMap<String, Field>, members: &Members<'_>) -> bool {
    fields.keys().eq(members.0.keys())
        && fields.values().zip(members.0.values()).all(|(field, value)| {
            let constants = field.constants.as_ref();
            constants.is_none_or(|all| read(value).is_some_and(|value| all.contains(&value)))
        })
}
