//! Finds the secrets in a value, and masks or removes them.
//!
//! A value may have several shapes at once. It is secret if any of them says so, and so is a value
//! that could hold a secret and has none of the shapes that it should.

use jsonschema::json::{JsonTextNode, Node};

use super::Checker;
use super::shape::{Misfit, Shape, Shapes};
use crate::schema::secret::MASK;
use crate::schema::text::{DEEPEST, Edits, Parsed, elements, members};

/// What becomes of a secret.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::schema) enum Concealment {
    /// It is replaced by [`MASK`].
    Mask,
    /// Its member is removed. Anywhere else it becomes null.
    Remove,
}

impl Concealment {
    fn stand_in(self) -> String {
        match self {
            Self::Mask => format!("\"{MASK}\""),
            Self::Remove => "null".to_owned(),
        }
    }
}

impl Checker {
    /// `text` without its secrets, or `None` if it has none.
    pub(in crate::schema) fn conceal(&self, text: &str, how: Concealment) -> Option<String> {
        // A repeated key would hide its first value from the walk.
        let Ok(parsed) = Parsed::new(text, DEEPEST) else { return Some(how.stand_in()) };
        let shapes = self.shapes();
        let mut search =
            Search { shapes, how, edits: Edits::new(&parsed.document), stack: vec![&shapes.root] };
        let root = parsed.document.root();
        match self.bounded(|| search.is_secret(0, root)) {
            None => return Some(how.stand_in()),
            Some(true) => search.replace(root),
            Some(false) => {}
        }
        search.edits.apply()
    }
}

struct Search<'d> {
    shapes: &'d Shapes,
    how: Concealment,
    edits: Edits<'d>,
    /// The shapes of each value from the root down to the current one.
    stack: Vec<&'d Shape>,
}

impl<'d> Search<'d> {
    /// Whether `node`, whose shapes are on the stack from `start`, goes as a whole. If not, conceals
    /// the secrets inside it. Pops its shapes.
    fn is_secret(&mut self, start: usize, node: JsonTextNode<'d>) -> bool {
        let own = &self.stack[start..];
        let holds_secret = own.iter().any(|shape| shape.holds_secret);
        let is_secret =
            holds_secret && (own.iter().any(|shape| shape.is_secret) || !self.unfold(start, node));
        if holds_secret && !is_secret {
            self.search_inside(start, node);
        }
        self.stack.truncate(start);
        is_secret
    }

    /// Adds the parts and the possible branches of the shapes from `start`. False if the value is
    /// not what they describe, so that its secrets could be anywhere.
    fn unfold(&mut self, start: usize, node: JsonTextNode<'d>) -> bool {
        let shapes = self.shapes;
        let is_stranger = |shape: &Shape| {
            !shape.admits(node)
                || shape.is_closed
                    && members(node).any(|(key, _)| shapes.member(shape, &key).next().is_none())
        };
        let mut index = start;
        while let Some(&shape) = self.stack.get(index) {
            index += 1;
            let fits = |branch: &&Shape| shapes.misfit(branch, node) == Misfit::NONE;
            let mut inner: Vec<_> = shapes.parts(shape).collect();
            for union in &shape.unions {
                let before = inner.len();
                inner.extend(union.branches.iter().map(|(branch, _)| branch).filter(fits));
                if shape.holds_secret && inner.len() == before {
                    return node.is_null();
                }
            }
            if shape.holds_secret && (shape.is_secret || is_stranger(shape)) {
                return node.is_null();
            }
            for shape in inner {
                if !self.stack[start..].iter().any(|known| std::ptr::eq(*known, shape)) {
                    self.stack.push(shape);
                }
            }
        }
        true
    }

    fn search_inside(&mut self, start: usize, node: JsonTextNode<'d>) {
        let end = self.stack.len();
        let mut previous = None;
        for (key, value) in members(node) {
            for index in start..end {
                self.stack.extend(self.shapes.member(self.stack[index], &key));
            }
            match (self.is_secret(end, value), self.how) {
                (true, Concealment::Remove) => self.edits.remove(node, previous, value),
                (true, Concealment::Mask) => self.replace(value),
                (false, _) => {}
            }
            previous = Some(value);
        }
        for (position, element) in elements(node).enumerate() {
            for index in start..end {
                self.stack.extend(self.stack[index].element(position));
            }
            if self.is_secret(end, element) {
                self.replace(element);
            }
        }
    }

    fn replace(&mut self, node: JsonTextNode<'d>) {
        // An approver should see that a secret is being cleared rather than set.
        if !node.is_null() {
            self.edits.replace(node, self.how.stand_in());
        }
    }
}
