//! Compares values of one kind, from one of our alternatives, with one of theirs.

use std::collections::BTreeSet;

use serde_json::Value;

use super::document::GaveUp;
use super::gap::{ABSENT, Gap, MARKED, OPTIONAL, REQUIRED, Subject, UNMARKED, UNSET};
use super::inclusion::Inclusion;
use super::keyword::{Role, companions};
use super::number::{Ceiling, Number, spell};
use super::term::{Kind, Term, forbids};

/// The values of one kind that an alternative takes, or just one of them.
#[derive(Clone, Copy)]
pub(super) struct Case<'t, 'a> {
    pub(super) term: &'t Term<'a>,
    pub(super) kind: Kind,
    /// The one value, and its spelling.
    pub(super) value: Option<(&'t str, &'a Value)>,
}

static SMALL_KINDS: [(&str, Value); 3] =
    [("null", Value::Null), ("true", Value::Bool(true)), ("false", Value::Bool(false))];

impl<'t, 'a> Case<'t, 'a> {
    /// Cases that together hold everything that `term` takes.
    pub(super) fn all(term: &'t Term<'a>) -> Vec<Self> {
        let one =
            |text: &'t str, value| Self { term, kind: Kind::of(value), value: Some((text, value)) };
        if let Some(values) = &term.values {
            return values.iter().map(|(text, value)| one(text, *value)).collect();
        }
        let small = SMALL_KINDS
            .iter()
            .map(|(text, value)| one(text, value))
            .filter(|case| term.kinds.has(case.kind));
        let large = term.kinds.iter().filter(|kind| !matches!(kind, Kind::Null | Kind::Boolean));
        small.chain(large.map(|kind| Self { term, kind, value: None })).collect()
    }

    /// Whether `other` is plainly another variant of the same tagged enum.
    pub(super) fn has_other_tag(self, other: &Term<'_>) -> bool {
        self.kind == Kind::Object
            && self.term.tag.zip(other.tag).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
    }

    /// The keywords that bound values of this kind from below and above.
    fn bounds(self) -> &'static [&'static str] {
        match self.kind {
            Kind::Integer | Kind::Fraction => &["minimum", "maximum"],
            Kind::String => &["minLength", "maxLength"],
            Kind::Array => &["minItems", "maxItems"],
            Kind::Object => &["minProperties", "maxProperties"],
            Kind::Boolean | Kind::Null => &[],
        }
    }

    /// Whether every value of this case is within `limit`, which `keyword` sets.
    fn is_within(self, keyword: &str, limit: Ceiling) -> bool {
        let count = |count: usize| Some(Number::Whole(count as i128));
        let measure = self.value.and_then(|(_, value)| match value {
            Value::String(text) => count(text.chars().count()),
            Value::Array(items) => count(items.len()),
            Value::Object(members) => count(members.len()),
            number => Number::of(number),
        });
        let lower = keyword.starts_with("min");
        let exact = measure.map(|at| if lower { at.negated() } else { at });
        let never_negative = count(0).filter(|_| lower && keyword != "minimum");
        let known =
            exact.into_iter().chain(never_negative).map(|at| Ceiling { at, exclusive: false });
        known.chain(self.term.ceiling(keyword)).any(|own| {
            if self.kind == Kind::Fraction { own } else { own.over_integers() }.is_within(limit)
        })
    }
}

impl<'a> Inclusion<'a> {
    /// The gaps between `case` and `theirs`, which takes its kind and, if it lists values, its value.
    pub(super) fn case_in_term(
        &mut self,
        case: Case<'_, 'a>,
        theirs: &Term<'a>,
    ) -> Result<Vec<Gap>, GaveUp> {
        let ours = case.term;
        let mut gaps = self.restrictions(case, theirs);
        if theirs.is_secret() && !ours.is_secret() {
            gaps.push(Gap::new(Subject::Secret, UNMARKED, MARKED));
        }
        for &keyword in case.bounds() {
            if theirs.ceiling(keyword).is_some_and(|limit| !case.is_within(keyword, limit)) {
                gaps.push(Gap::new(
                    Subject::Keyword(keyword.into()),
                    bound(ours, keyword),
                    bound(theirs, keyword),
                ));
            }
        }
        match case.kind {
            Kind::Object => {
                self.fields(ours, theirs, &mut gaps)?;
                self.patterned_fields(ours, theirs, &mut gaps);
            }
            Kind::Array => self.items(case, theirs, &mut gaps),
            _ => {}
        }
        Ok(gaps)
    }

    /// Keywords that are not compared by meaning hold only where the other side says the very same.
    fn restrictions(&self, case: Case<'_, 'a>, theirs: &Term<'a>) -> Vec<Gap> {
        let ours = case.term;
        let alike = |keyword, a, b| match companions(keyword) {
            Some(others) => {
                others.iter().chain([&keyword]).all(|keyword| self.sides.alike_in(keyword, a, b))
            }
            None => self.sides.alike(a, b),
        };
        let gap = |keyword: &str, role| {
            let show =
                |term: &Term<'_>| term.each(keyword).next().map_or_else(|| UNSET.into(), spell);
            let subject =
                if role == Role::Unknown { Subject::Unanalysed } else { Subject::Keyword };
            Gap::new(subject(keyword.into()), show(ours), show(theirs))
        };
        let applies = |role| {
            role == Role::Unknown || matches!(role, Role::Restricts(kinds) if kinds.has(case.kind))
        };
        let only_theirs = theirs.keywords().filter(|&(b, keyword, role)| {
            applies(role) && !ours.atoms.iter().any(|a| alike(keyword, a, b))
        });
        let only_ours = ours.keywords().filter(|&(a, keyword, role)| {
            role == Role::Unknown && !theirs.atoms.iter().any(|b| alike(keyword, a, b))
        });
        only_theirs.chain(only_ours).map(|(_, keyword, role)| gap(keyword, role)).collect()
    }

    fn fields(
        &mut self,
        ours: &Term<'a>,
        theirs: &Term<'a>,
        gaps: &mut Vec<Gap>,
    ) -> Result<(), GaveUp> {
        let (we_require, they_require) = (ours.required(), theirs.required());
        let names: BTreeSet<_> =
            ours.listed().into_iter().chain(theirs.listed()).chain(they_require.clone()).collect();
        self.sides.budget.spend(names.len())?;
        for name in names.into_iter().map(Some).chain([None]) {
            let presence = |schemas: &[&Value], required: &BTreeSet<&str>| match name {
                Some(name) if required.contains(name) => REQUIRED,
                _ if forbids(schemas) => ABSENT,
                _ => OPTIONAL,
            };
            let (a, b) = (ours.field(name), theirs.field(name));
            let (here, there) = (presence(&a, &we_require), presence(&b, &they_require));
            let step = format!(".{}", name.unwrap_or("*"));
            if here != there && there != OPTIONAL {
                gaps.push(Gap::new(Subject::Presence, here, there).under(&step));
            }
            if here != ABSENT && there != ABSENT {
                gaps.extend(self.between(&a, &b).into_iter().map(|gap| gap.under(&step)));
            }
        }
        Ok(())
    }

    /// Patterns are not compared, so both sides must sort names into the same groups.
    fn patterned_fields(&mut self, ours: &Term<'a>, theirs: &Term<'a>, gaps: &mut Vec<Gap>) {
        let names = |atom: &'a Value, keyword| -> BTreeSet<&String> {
            atom.get(keyword)
                .and_then(Value::as_object)
                .into_iter()
                .flat_map(|map| map.keys())
                .collect()
        };
        let rest = |atom: &'a Value| {
            atom.get("additionalProperties").or(atom.get("properties").map(|_| &Value::Bool(false)))
        };
        for &b in theirs.atoms.iter().filter(|atom| atom.get("patternProperties").is_some()) {
            let same_groups = |a: &&&'a Value| {
                ["patternProperties", "properties"]
                    .iter()
                    .all(|keyword| names(a, *keyword) == names(b, *keyword))
            };
            let Some(&a) = ours.atoms.iter().find(same_groups) else {
                gaps.push(Gap::unanalysed("patternProperties"));
                continue;
            };
            let schemas = |atom: &'a Value| {
                let patterns = names(b, "patternProperties").into_iter();
                patterns
                    .map(move |pattern| atom.get("patternProperties")?.get(pattern))
                    .chain([rest(atom)])
            };
            for (a, b) in schemas(a).zip(schemas(b)) {
                gaps.extend(
                    self.between(a.as_slice(), b.as_slice()).into_iter().map(|gap| gap.under(".*")),
                );
            }
        }
    }

    fn items(&mut self, case: Case<'_, 'a>, theirs: &Term<'a>, gaps: &mut Vec<Gap>) {
        let prefix = case.term.prefix().max(theirs.prefix());
        for index in 0..=prefix {
            let ours = case.term.item(index);
            let ends_here = Ceiling { at: Number::Whole(index as i128), exclusive: false };
            if forbids(&ours) || case.is_within("maxItems", ends_here) {
                break;
            }
            let step = if index < prefix { format!("[{index}]") } else { "[]".into() };
            gaps.extend(
                self.between(&ours, &theirs.item(index)).into_iter().map(|gap| gap.under(&step)),
            );
        }
    }
}

fn bound(term: &Term<'_>, keyword: &str) -> String {
    let Some(Ceiling { at, exclusive }) = term.ceiling(keyword) else { return UNSET.into() };
    let at = if keyword.starts_with("min") { at.negated() } else { at };
    if exclusive { format!("{at} (exclusive)") } else { at.to_string() }
}
