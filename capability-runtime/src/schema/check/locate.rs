//! Turns the place of a broken `validator` or `garde` rule, which is in Rust's names, into a JSON Pointer.

use std::borrow::Cow;

use jsonschema::json::{JsonTextNode, Node};

use super::Checker;
use super::review::{Segment, pointer};
use super::shape::{Shape, Shapes};
use super::wording::{self, same_letters};
use crate::Issue;
use crate::schema::Broken;
use crate::schema::text::{Document, elements, members};

impl Checker {
    /// `renamed` pairs the names that fields have in Rust with those in JSON.
    pub(in crate::schema) fn locate(
        &self,
        document: &Document<'_>,
        renamed: &[(&str, String)],
        Broken { path: steps, message, .. }: &Broken,
    ) -> Issue {
        let shapes = self.shapes();
        let mut place = Place::new(shapes, vec![&shapes.root], Some(document.root()));
        let (mut path, mut unfound) = (Vec::new(), None);
        // Nothing inside a secret is named. A step may have no place in JSON, as a flattened field has none.
        for step in steps {
            if place.shapes.iter().any(|shape| shape.is_secret) {
                break;
            }
            let found = place.step(step, renamed).map(|it| vec![it]).or_else(|| {
                let (variant, inside) = place.variant()?;
                let field = inside.step(step, renamed)?;
                Some(vec![(variant, inside), field])
            });
            unfound = found.is_none().then_some(step);
            for (segment, inner) in found.into_iter().flatten() {
                path.push(segment);
                place = inner;
            }
        }
        let holds_secret = place.shapes.iter().any(|shape| shape.holds_secret);
        let message = match unfound {
            _ if holds_secret && place.node.is_some_and(|it| quotes(message, document, it)) => {
                wording::SECRET_BREAKS_RULE.to_owned()
            }
            Some(field) if field.parse::<usize>().is_err() && !holds_secret => {
                format!("`{field}`: {message}")
            }
            _ => message.clone(),
        };
        Issue { path: pointer(&path), message: wording::cap(message) }
    }
}

/// Whether `message` has in it any string or number of `node`.
fn quotes(message: &str, document: &Document<'_>, node: JsonTextNode<'_>) -> bool {
    let own = node.as_string().or_else(|| node.is_number().then(|| document.source(node).into()));
    own.is_some_and(|it| {
        let escaped = it.escape_debug().to_string();
        !it.is_empty() && (message.contains(&*it) || message.contains(&escaped))
    }) || members(node)
        .map(|(_, it)| it)
        .chain(elements(node))
        .any(|it| quotes(message, document, it))
}

/// A value, which may have been left out, with every shape that it may have.
struct Place<'a> {
    all: &'a Shapes,
    shapes: Vec<&'a Shape>,
    node: Option<JsonTextNode<'a>>,
}

impl<'a> Place<'a> {
    fn new(all: &'a Shapes, mut shapes: Vec<&'a Shape>, node: Option<JsonTextNode<'a>>) -> Self {
        let mut index = 0;
        while let Some(&shape) = shapes.get(index) {
            let branches = shape.unions.iter().flat_map(|it| &it.branches).map(|(it, _)| it);
            for inner in all.parts(shape).chain(branches) {
                if !shapes.iter().any(|known| std::ptr::eq(*known, inner)) {
                    shapes.push(inner);
                }
            }
            index += 1;
        }
        Self { all, shapes, node }
    }

    fn step(&self, step: &str, renamed: &[(&str, String)]) -> Option<(Segment<'a>, Self)> {
        if let Some((index, node)) = self.node.and_then(|list| {
            let index = step.parse().ok()?;
            Some((index, elements(list).nth(index)?))
        }) {
            let shapes = self.shapes.iter().filter_map(|shape| shape.element(index)).collect();
            return Some((Segment::Index(index), Self::new(self.all, shapes, Some(node))));
        }
        let sent = self.node.into_iter().flat_map(members).map(|(key, _)| key);
        let listed = self.shapes.iter().flat_map(|it| it.properties.keys()).map(|it| it.into());
        let keys: Vec<Cow<'a, str>> = sent.chain(listed).collect();
        let is_renamed = |key: &str| renamed.iter().any(|(from, to)| *from == step && to == key);
        let key = (keys.iter().find(|key| is_renamed(key)))
            .or_else(|| keys.iter().find(|key| *key == step))
            .or_else(|| keys.iter().find(|key| same_letters(key, step)))?;
        Some(self.member(key.clone()))
    }

    /// The fields of an enum's variant, which serde puts under the variant's name or beside its tag.
    fn variant(&self) -> Option<(Segment<'a>, Self)> {
        let is_enum = self.shapes.iter().any(|it| it.unions.iter().any(|union| union.is_exclusive));
        let mut inside = members(self.node?).filter(|(_, it)| it.as_string().is_none());
        let (key, _) = inside.next().filter(|_| is_enum && inside.next().is_none())?;
        Some(self.member(key))
    }

    fn member(&self, key: Cow<'a, str>) -> (Segment<'a>, Self) {
        let node = self.node.and_then(|it| members(it).find(|(name, _)| *name == key));
        let shapes = self.shapes.iter().flat_map(|shape| self.all.member(shape, &key)).collect();
        (Segment::Key(key), Self::new(self.all, shapes, node.map(|(_, it)| it)))
    }
}
