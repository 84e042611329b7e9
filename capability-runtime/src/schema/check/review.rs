//! One walk over a value beside its shape, which finds its repairs and its issues.
//!
//! A union is entered by one branch only, so the work is linear, and it stops at [`MOST_ISSUES`].

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use jsonschema::JsonType;
use jsonschema::json::{JsonTextNode, Node};

use super::repair;
use super::shape::{Misfit, Shape, Shapes, Union};
use super::wording::{self, Subject};
use crate::Issue;
use crate::schema::MOST_ISSUES;
use crate::schema::decimal::Fault;
use crate::schema::text::{Document, Edits, elements, is_plain, members};
use crate::text::clip;

const MOST_LISTED_REPAIRS: usize = 20;
const LONGEST_PATH: usize = 200;
/// Parts of an outside schema can overlap at every level, which would double the walk at each.
const VISITS_PER_BYTE: usize = 32;

pub(super) enum Segment<'d> {
    Key(Cow<'d, str>),
    Index(usize),
}

impl fmt::Display for Segment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => f.write_str(key),
            Self::Index(index) => write!(f, "{index}"),
        }
    }
}

type Found<'d> = &'d mut dyn FnMut(&str, &[Segment<'_>], &str);

pub(super) struct Review<'d> {
    shapes: &'d Shapes,
    document: &'d Document<'d>,
    /// Whether the validator accepted the document, so that only its integers are in question.
    is_valid: bool,
    /// Whether integers are respelt and held to their bounds exactly.
    is_exact: bool,
    may_repair: bool,
    skips_bounds: bool,
    found: Option<Found<'d>>,
    visits_left: usize,
    path: Vec<Segment<'d>>,
    /// The length of the path at which a secret starts. Nothing inside is quoted, not even a key.
    secret_from: Option<usize>,
    edits: Edits<'d>,
    repairs: Vec<Issue>,
    issues: Vec<Issue>,
}

impl<'d> Review<'d> {
    fn new(shapes: &'d Shapes, document: &'d Document<'d>) -> Self {
        Self {
            shapes,
            document,
            is_valid: false,
            is_exact: false,
            may_repair: false,
            skips_bounds: false,
            found: None,
            visits_left: (document.text.len() + 64).saturating_mul(VISITS_PER_BYTE),
            path: Vec::new(),
            secret_from: None,
            edits: Edits::new(document),
            repairs: Vec::new(),
            issues: Vec::new(),
        }
    }

    /// What is wrong with an invalid document.
    pub fn explain(shapes: &'d Shapes, document: &'d Document<'d>) -> Vec<Issue> {
        let mut review = Self::new(shapes, document);
        review.visit(&shapes.root, document.root());
        review.issues
    }

    pub fn has_shape(shapes: &'d Shapes, document: &'d Document<'d>) -> bool {
        let mut review = Self { skips_bounds: true, ..Self::new(shapes, document) };
        review.visit(&shapes.root, document.root());
        review.issues.is_empty()
    }

    /// Calls `found` with each marked value of a valid document: its mark, its path and its text.
    pub fn find_marked(shapes: &'d Shapes, document: &'d Document<'d>, found: Found<'d>) {
        let mut review = Self { is_valid: true, found: Some(found), ..Self::new(shapes, document) };
        review.visit(&shapes.root, document.root());
    }

    /// The document with its integers respelt, and repaired if there is a list of `repairs` to add to.
    pub fn rewrite(
        shapes: &'d Shapes,
        document: &'d Document<'d>,
        is_valid: bool,
        repairs: Option<&mut Vec<Issue>>,
    ) -> Result<Option<String>, Vec<Issue>> {
        let may_repair = repairs.is_some();
        let mut review =
            Self { is_valid, is_exact: true, may_repair, ..Self::new(shapes, document) };
        review.visit(&shapes.root, document.root());
        if !review.issues.is_empty() {
            return Err(review.issues);
        }
        if let Some(repairs) = repairs {
            repairs.append(&mut review.repairs);
            if repairs.len() > MOST_LISTED_REPAIRS {
                repairs.truncate(MOST_LISTED_REPAIRS);
                repairs
                    .push(Issue { path: String::new(), message: wording::MORE_REPAIRS.to_owned() });
            }
        }
        Ok(review.edits.apply())
    }

    fn visit(&mut self, shape: &'d Shape, node: JsonTextNode<'d>) {
        if self.issues.len() == MOST_ISSUES {
            return;
        }
        let Some(visits_left) = self.visits_left.checked_sub(1) else {
            return self.refuse(|_| wording::TOO_TANGLED.to_owned());
        };
        self.visits_left = visits_left;
        self.hushed_if(shape.is_secret, |review| review.inspect(shape, node));
    }

    fn hushed_if(&mut self, is_secret: bool, walk: impl FnOnce(&mut Self)) {
        let before = self.secret_from;
        self.secret_from = before.or(is_secret.then_some(self.path.len()));
        walk(self);
        self.secret_from = before;
    }

    fn inspect(&mut self, shape: &'d Shape, node: JsonTextNode<'d>) {
        if !shape.admits(node) {
            if !self.unquote(shape, node) {
                self.refuse(|review| {
                    wording::wrong_type(&review.subject(shape, node), review.shapes, shape)
                });
            }
            return;
        }
        if let Some(found) = self.found.as_mut().filter(|_| !node.is_null()) {
            shape.marks.iter().for_each(|mark| found(mark, &self.path, self.document.source(node)));
        }
        let mut wide = None;
        if node.is_number() && !shape.types.contains(JsonType::Number) {
            let literal = self.document.source(node);
            match (!is_plain(literal) || literal.contains(['.', 'e', 'E']))
                .then(|| repair::as_integer(literal))
            {
                Some(None) => {
                    return self.refuse(|review| {
                        format!("{} is not an integer", review.subject(shape, node))
                    });
                }
                Some(Some(integer)) if self.is_exact && integer != literal => {
                    return self.edits.replace(node, integer);
                }
                Some(Some(_)) if self.is_exact => wide = Some(literal),
                _ => {}
            }
        }
        let amount = shape.amount.as_ref().filter(|_| !self.is_valid && !self.skips_bounds);
        match amount.and_then(|(amount, terms)| Some((amount.fault(node)?, terms))) {
            Some((Fault::MustBeText, _))
                if self.is_exact && shape.types.contains(JsonType::String) =>
            {
                return self.edits.replace(node, format!("\"{}\"", self.document.source(node)));
            }
            Some((fault, terms)) => {
                return self
                    .refuse(|it| wording::bad_amount(&it.subject(shape, node), &fault, terms));
            }
            None => {}
        }
        if !self.is_valid || wide.is_some() {
            self.apply_rules(shape, node, wide);
        }
        match node.json_type() {
            JsonType::Object => self.visit_members(shape, node),
            JsonType::Array => self.visit_elements(shape, node),
            _ => {}
        }
        let shapes = self.shapes;
        shapes.parts(shape).for_each(|part| self.visit(part, node));
        shape.unions.iter().for_each(|union| self.visit_union(shape, union, node));
    }

    fn apply_rules(&mut self, shape: &'d Shape, node: JsonTextNode<'d>, wide: Option<&str>) {
        for (keyword, rule) in &shape.rules {
            if self.skips_bounds && !matches!(*keyword, "const" | "enum") {
                continue;
            }
            let order = wide.and_then(|integer| repair::order_wide(integer, &rule.schema[keyword]));
            let holds = match (*keyword, order) {
                ("minimum", Some(order)) => order != Ordering::Less,
                ("maximum", Some(order)) => order != Ordering::Greater,
                _ => rule.accepts(&self.shapes.bundle, node),
            };
            if !holds {
                // One fault says enough about one value.
                return self.refuse(|review| {
                    wording::broken_rule(
                        &review.subject(shape, node),
                        keyword,
                        &rule.schema[keyword],
                    )
                });
            }
        }
    }

    fn visit_members(&mut self, shape: &'d Shape, object: JsonTextNode<'d>) {
        let shapes = self.shapes;
        let (mut previous, mut present) = (None, 0);
        for (key, value) in members(object) {
            if self.issues.len() == MOST_ISSUES {
                return;
            }
            let is_required = shape.requires(&key);
            present += usize::from(is_required);
            self.path.push(Segment::Key(key.clone()));
            let means_absent = self.may_repair
                && value.is_null()
                && !is_required
                && shape.properties.get(&*key).is_some_and(|field| !field.admits(value));
            if means_absent {
                self.edits.remove(object, previous, value);
                self.note_repair(|| wording::NULL_REMOVED.to_owned());
            } else if shapes.member(shape, &key).map(|field| self.visit(field, value)).count() == 0
                && shape.is_closed
            {
                let key = self.secret_from.is_none().then_some(&*key);
                self.refuse(|_| wording::unknown_key(key, shape));
            }
            self.path.pop();
            previous = Some(value);
        }
        if present < shape.required.len() {
            for name in &shape.required {
                if self.issues.len() < MOST_ISSUES
                    && !members(object).any(|(key, _)| key == name.as_str())
                {
                    self.path.push(Segment::Key(name.into()));
                    self.refuse(|_| wording::missing_key(name, shapes, shape));
                    self.path.pop();
                }
            }
        }
    }

    fn visit_elements(&mut self, shape: &'d Shape, array: JsonTextNode<'d>) {
        for (index, element) in elements(array).enumerate() {
            let Some(inner) = shape.element(index).filter(|_| self.issues.len() < MOST_ISSUES)
            else {
                return;
            };
            self.path.push(Segment::Index(index));
            self.visit(inner, element);
            self.path.pop();
        }
    }

    fn visit_union(&mut self, shape: &'d Shape, union: &'d Union, node: JsonTextNode<'d>) {
        let shapes = self.shapes;
        // The least misfit, the first branch that has it, and how many do.
        let (mut least, mut first, mut tied) = (Misfit::Type, None, 0);
        for (branch, _) in &union.branches {
            match shapes.misfit(branch, node) {
                misfit if misfit < least => (least, first, tied) = (misfit, Some(branch), 1),
                misfit => tied += usize::from(misfit == least),
            }
        }
        if least >= Misfit::Tag && self.unquote(shape, node) {
            return;
        }
        // Only a sure choice of branch says where the secrets are.
        let is_doubtful = shape.holds_secret
            && (least != Misfit::NONE || tied > 1)
            && union.branches.iter().filter(|(branch, _)| branch.admits(node)).count() > 1;
        self.hushed_if(is_doubtful, |review| match first {
            Some(branch) if tied == 1 => review.visit(branch, node),
            Some(_) if least == Misfit::NONE => review.visit_overlap(union, node),
            _ => review
                .refuse(|review| wording::no_variant(&review.subject(shape, node), shapes, union)),
        });
    }

    /// Enters a union in which several branches fit, by asking the validator about each.
    fn visit_overlap(&mut self, union: &'d Union, node: JsonTextNode<'d>) {
        let shapes = self.shapes;
        let mut fitting =
            union.branches.iter().filter(|(branch, _)| shapes.misfit(branch, node) == Misfit::NONE);
        let mut valid = fitting.clone().filter(|(_, whole)| whole.accepts(&shapes.bundle, node));
        let chosen = valid.next();
        if union.is_exclusive && valid.next().is_some() {
            return self.refuse(|_| wording::SEVERAL_VARIANTS.to_owned());
        }
        // A valid value needs no repair, and for an invalid one a repair would be a guess at its variant.
        let may_repair = std::mem::replace(&mut self.may_repair, false);
        if let Some((branch, _)) = chosen.or_else(|| fitting.next()) {
            self.visit(branch, node);
        }
        self.may_repair = may_repair;
    }

    /// Repairs a string that `shape` refuses, if it holds JSON of a type that `shape` takes.
    fn unquote(&mut self, shape: &Shape, node: JsonTextNode<'d>) -> bool {
        let Some((json, kind)) =
            self.may_repair.then(|| repair::unquote(node, shape.types)).flatten()
        else {
            return false;
        };
        self.edits.replace(node, json);
        self.note_repair(|| wording::unquoted(kind));
        true
    }

    fn note_repair(&mut self, message: impl FnOnce() -> String) {
        if self.repairs.len() <= MOST_LISTED_REPAIRS {
            self.repairs.push(Issue { path: self.pointer(), message: message() });
        }
    }

    fn refuse(&mut self, message: impl FnOnce(&Self) -> String) {
        if self.issues.len() < MOST_ISSUES {
            self.issues.push(Issue { path: self.pointer(), message: wording::cap(message(self)) });
        }
    }

    fn subject(&self, shape: &Shape, node: JsonTextNode<'d>) -> Subject<'d> {
        let is_public = self.secret_from.is_none() && !shape.holds_secret;
        Subject { node, source: is_public.then(|| self.document.source(node)) }
    }

    fn pointer(&self) -> String {
        pointer(&self.path[..self.secret_from.unwrap_or(usize::MAX).min(self.path.len())])
    }
}

pub(super) fn pointer(path: &[Segment<'_>]) -> String {
    let mut pointer = String::new();
    for segment in path {
        pointer.push('/');
        match segment {
            Segment::Index(index) => pointer.push_str(&index.to_string()),
            Segment::Key(key) if key.contains(['~', '/']) => {
                pointer.push_str(&clip(key, 64).replace('~', "~0").replace('/', "~1"));
            }
            Segment::Key(key) => pointer.push_str(&clip(key, 64)),
        }
    }
    if pointer.len() > LONGEST_PATH { clip(&pointer, LONGEST_PATH).into_owned() } else { pointer }
}
