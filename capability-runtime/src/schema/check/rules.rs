//! Words the `validator` and `garde` rules that a value breaks as issues: at their paths in JSON, and with no secret.

use std::borrow::Cow;

use jsonschema::json::{JsonTextNode, Node};

use super::review::{Review, Segment, pointer};
use super::shape::{Shape, Shapes};
use super::wording::{self, same_letters};
use super::{Checker, Concealment};
use crate::Issue;
use crate::schema::text::{Document, elements, members};
use crate::schema::{Broken, MOST_ISSUES};

impl Checker {
    /// The rules that are `broken` in a decoded value, and those that only its `text` leads to. This runs the
    /// application's code. An issue that one of the schema's `own` already says is left out.
    #[inline]
    pub(in crate::schema) fn broken_rules(
        &self,
        text: &str,
        broken: Vec<Broken>,
        own: &[Issue],
    ) -> Vec<Issue> {
        if broken.is_empty() && self.ruled.unreached.is_empty() {
            Vec::new()
        } else {
            self.word_rules(text, broken, own)
        }
    }

    fn word_rules(&self, text: &str, mut broken: Vec<Broken>, own: &[Issue]) -> Vec<Issue> {
        let Ok(document) = Document::new(text) else { return wording::unexplained() };
        if !self.ruled.unreached.is_empty() {
            Review::find_marked(self.shapes(), &document, &mut |mark, path, json| {
                let check = self.ruled.unreached.get(mark).filter(|_| broken.len() < MOST_ISSUES);
                for mut rule in check.map(|check| check(json)).unwrap_or_default() {
                    rule.path.splice(..0, path.iter().map(Segment::to_string));
                    broken.push(rule);
                }
            });
        }
        let masked = (!broken.is_empty()).then(|| self.conceal(text, Concealment::Mask)).flatten();
        let masked = masked.as_deref().and_then(|masked| Document::new(masked).ok());
        let mut issues = Vec::new();
        for rule in broken.iter().take(MOST_ISSUES) {
            let mut issue = self.locate(&document, rule);
            if masked.as_ref().is_some_and(|it| {
                quotes(&rule.message, &document, document.root(), Some(it.root()))
            }) {
                issue.message = wording::SECRET_BREAKS_RULE.to_owned();
            }
            let is_said = rule.is_stock && own.iter().any(|it| it.path == issue.path);
            if !is_said && !issues.contains(&issue) {
                issues.push(issue);
            }
        }
        issues
    }

    fn locate(
        &self,
        document: &Document<'_>,
        Broken { path: steps, message, .. }: &Broken,
    ) -> Issue {
        let (shapes, renamed) = (self.shapes(), &self.ruled.renamed);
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
        let is_public = !place.shapes.iter().any(|shape| shape.holds_secret);
        let field = unfound.filter(|it| is_public && it.parse::<usize>().is_err());
        let message =
            field.map_or_else(|| message.clone(), |field| format!("`{field}`: {message}"));
        Issue { path: pointer(&path), message: wording::cap(message) }
    }
}

/// Whether `message` has in it a string or a number of `node` that is not in `masked`, the same value without secrets.
fn quotes(
    message: &str,
    document: &Document<'_>,
    node: JsonTextNode<'_>,
    masked: Option<JsonTextNode<'_>>,
) -> bool {
    fn parts(node: JsonTextNode<'_>) -> impl Iterator<Item = JsonTextNode<'_>> {
        members(node).map(|(_, it)| it).chain(elements(node))
    }
    let is_shown = masked.is_some_and(|it| it.as_string() == node.as_string());
    let own = node.as_string().or_else(|| node.is_number().then(|| document.source(node).into()));
    let mut masked_parts = masked.into_iter().flat_map(parts);
    own.filter(|it| !is_shown && !it.is_empty()).is_some_and(|it| {
        message.contains(&*it) || message.contains(&it.escape_debug().to_string())
    }) || parts(node).any(|part| quotes(message, document, part, masked_parts.next()))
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
