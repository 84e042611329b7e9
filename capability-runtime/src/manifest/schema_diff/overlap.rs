//! `oneOf` refuses a value that two branches take, so fitting one branch is only half of a proof.

use std::ptr;

use super::case::Case;
use super::document::GaveUp;
use super::inclusion::Inclusion;
use super::term::{Choice, Kind, Term, alternatives, forbids};

/// How far into required fields to look for something that tells two branches apart.
const MAX_DEPTH: usize = 3;

impl<'a> Inclusion<'a> {
    /// Whether `case`, which fits `chosen`, misses every other branch of each `oneOf` on the way to it.
    pub(super) fn excludes_rivals(
        &self,
        case: Case<'_, 'a>,
        chosen: &Term<'a>,
        all: &[Term<'a>],
    ) -> Result<bool, GaveUp> {
        for choice in &chosen.choices {
            for other in all.iter().filter(|other| may_share(case, other)) {
                let rival = |rival: &&Choice<'_>| {
                    ptr::eq(rival.branches, choice.branches) && rival.taken != choice.taken
                };
                for rival in other.choices.iter().filter(rival) {
                    if !self.fields_clash(case, other, 0)? && !self.already_excludes(case, rival) {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    /// Whether a `oneOf` of our own has ruled out the same branch.
    fn already_excludes(&self, case: Case<'_, 'a>, rival: &Choice<'a>) -> bool {
        let own = case.term.choices.iter();
        let mut excluded =
            own.flat_map(|own| own.branches.iter().enumerate().filter(|(at, _)| *at != own.taken));
        rival
            .branches
            .get(rival.taken)
            .is_some_and(|rival| excluded.any(|(_, own)| self.sides.alike(own, rival)))
    }

    /// Whether some field that either side requires can hold no value that both take.
    fn fields_clash(
        &self,
        case: Case<'_, 'a>,
        other: &Term<'a>,
        depth: usize,
    ) -> Result<bool, GaveUp> {
        if case.kind != Kind::Object || depth > MAX_DEPTH {
            return Ok(false);
        }
        // A validator does not read the rival as closed, so neither may this.
        let sides = |name| (case.term.field(Some(name)), other.declared_field(Some(name)));
        let fields: Vec<_> =
            case.term.required().union(&other.required()).copied().map(sides).collect();
        self.sides.budget.spend(fields.len())?;
        if fields.iter().any(|(ours, theirs)| forbids(ours) || forbids(theirs)) {
            return Ok(true);
        }
        'fields: for (ours, theirs) in fields {
            let ours = alternatives(self.sides.ours, &ours, self.sides.budget)?;
            let theirs = alternatives(self.sides.theirs, &theirs, self.sides.budget)?;
            for case in ours.iter().flat_map(Case::all) {
                self.sides.budget.spend(theirs.len())?;
                for other in theirs.iter().filter(|other| may_share(case, other)) {
                    if !self.fields_clash(case, other, depth + 1)? {
                        continue 'fields;
                    }
                }
            }
            return Ok(true);
        }
        Ok(false)
    }
}

/// False if kind, value or tag shows at a glance that `other` takes nothing of `case`.
fn may_share(case: Case<'_, '_>, other: &Term<'_>) -> bool {
    let listed = case
        .value
        .zip(other.values.as_ref())
        .is_none_or(|((text, _), values)| values.contains_key(text));
    other.kinds.has(case.kind) && listed && !case.has_other_tag(other)
}
