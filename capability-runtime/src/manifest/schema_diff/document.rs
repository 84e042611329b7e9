//! A whole schema: its references, the work it may cost, and whether parts of two are written alike.

use std::cell::Cell;
use std::collections::HashSet;
use std::ptr;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::keyword::{Holds, Role, holds, role};
use super::number::spell;

/// One side of the comparison.
#[derive(Clone, Copy)]
pub(super) struct Document<'a> {
    pub(super) root: &'a Value,
    size: usize,
    /// An inner `$id` changes what references under it mean, which is not followed.
    rebased: bool,
}

impl<'a> Document<'a> {
    pub(super) fn new(root: &'a Value) -> Self {
        let (mut size, mut rebased, mut pending) = (0, false, vec![root]);
        while let Some(value) = pending.pop() {
            size += 1;
            rebased |= !ptr::eq(value, root) && value.get("$id").is_some_and(Value::is_string);
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_object().into_iter().flat_map(|members| members.values()));
        }
        Self { root, size, rebased }
    }

    /// What a `$ref` points at, if that is in this document.
    pub(super) fn resolve(self, reference: &Value) -> Option<&'a Value> {
        let pointer =
            percent_decode_str(reference.as_str()?.strip_prefix('#')?).decode_utf8().ok()?;
        self.root.pointer(&pointer).filter(|_| !self.rebased)
    }

    /// What a schema that is only a reference stands for, so that every use of a definition is one question.
    pub(super) fn follow(self, schema: &'a Value) -> &'a Value {
        let only_refers = |(keyword, value): (&String, &Value)| {
            keyword == "$ref" || role(keyword, value) == Role::Prose
        };
        let target = schema.get("$ref").and_then(|reference| self.resolve(reference));
        target
            .filter(|_| schema.as_object().is_some_and(|keywords| keywords.iter().all(only_refers)))
            .unwrap_or(schema)
    }
}

/// The comparison met something that it cannot follow, or ran out of budget.
#[derive(Clone, Copy, Debug)]
pub(super) struct GaveUp;

/// Steps left. Inclusion of schemas is exponential in general; this keeps the work linear in their size.
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub(super) fn for_pair(a: Document<'_>, b: Document<'_>) -> Self {
        Self(Cell::new(20_000 + 100 * (a.size + b.size)))
    }

    pub(super) fn spend(&self, steps: usize) -> Result<(), GaveUp> {
        let left = self.0.get().checked_sub(steps);
        self.0.set(left.unwrap_or(0));
        left.map(drop).ok_or(GaveUp)
    }
}

/// Two documents under comparison, in a fixed order.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub(super) ours: Document<'a>,
    pub(super) theirs: Document<'a>,
    pub(super) budget: &'a Budget,
}

type Pairs<'a> = Vec<(&'a Value, &'a Value)>;

impl<'a> Sides<'a> {
    /// Whether two schemas differ in nothing but prose and the names of their definitions.
    pub(super) fn alike(self, ours: &'a Value, theirs: &'a Value) -> bool {
        self.all_alike(vec![(ours, theirs)]).is_some()
    }

    /// Whether `keyword` is absent from both schemas, or alike in both.
    pub(super) fn alike_in(self, keyword: &str, ours: &'a Value, theirs: &'a Value) -> bool {
        let mut pairs = Vec::new();
        match (ours.get(keyword), theirs.get(keyword)) {
            (Some(a), Some(b)) => {
                self.pair(keyword, a, b, &mut pairs).and_then(|()| self.all_alike(pairs)).is_some()
            }
            (a, b) => a.is_none() && b.is_none(),
        }
    }

    fn all_alike(self, mut pending: Pairs<'a>) -> Option<()> {
        let counts = |(keyword, value): &(&String, &Value)| {
            !matches!(role(keyword, value), Role::Prose | Role::Definitions)
        };
        let mut seen = HashSet::new();
        while let Some((ours, theirs)) = pending.pop() {
            self.budget.spend(1).ok()?;
            if !seen.insert((ptr::from_ref(ours), ptr::from_ref(theirs))) {
                continue;
            }
            match (ours, theirs) {
                (Value::Object(a), Value::Object(b)) => {
                    require(a.iter().filter(counts).count() == b.iter().filter(counts).count())?;
                    for (keyword, value) in a.iter().filter(counts) {
                        self.pair(keyword, value, b.get(keyword)?, &mut pending)?;
                    }
                }
                (Value::Array(a), Value::Array(b)) => {
                    require(a.len() == b.len())?;
                    self.budget.spend(a.len()).ok()?;
                    pending.extend(a.iter().zip(b));
                }
                _ => require(ours == theirs)?,
            }
        }
        Some(())
    }

    /// Compares the data in two values of `keyword`, and queues the schemas in them.
    fn pair(
        self,
        keyword: &str,
        ours: &'a Value,
        theirs: &'a Value,
        pending: &mut Pairs<'a>,
    ) -> Option<()> {
        match (keyword, holds(keyword)) {
            ("$ref", _) => pending.push((self.ours.resolve(ours)?, self.theirs.resolve(theirs)?)),
            ("$dynamicRef" | "$recursiveRef", _) => return None,
            (_, Holds::Schemas) => pending.push((ours, theirs)),
            (_, Holds::NamedSchemas) => {
                let (ours, theirs) = (ours.as_object()?, theirs.as_object()?);
                require(ours.len() == theirs.len())?;
                self.budget.spend(ours.len()).ok()?;
                for (name, schema) in ours {
                    pending.push((schema, theirs.get(name)?));
                }
            }
            (_, Holds::Data) => require(ours == theirs || spell(ours) == spell(theirs))?,
        }
        Some(())
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
