//! Proves that their schema takes every value that ours does, or says what stands in the way.
//!
//! No gap means a proof. A gap is not a counterexample: where the proof is out of reach, there is a gap.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::{mem, ptr};

use serde_json::Value;

use super::case::Case;
use super::document::{GaveUp, Sides};
use super::gap::{Gap, Subject};
use super::term::{Kind, Kinds, Term, alternatives};

/// How deep fields may nest. References can make that deeper than the JSON that holds them.
const MAX_DEPTH: usize = 96;

type Question = (Vec<*const Value>, Vec<*const Value>);

/// One proof in progress.
pub(super) struct Inclusion<'a> {
    pub(super) sides: Sides<'a>,
    /// Questions that are answered yes, or are still open. Taking an open one as yes is what ends recursion.
    assumed: HashSet<Question>,
    /// `assumed` in order, so that a no withdraws every yes that may have leant on it.
    trail: Vec<Question>,
    /// For each question answered no, one gap of each sort: all of them would multiply at every shared definition.
    refuted: HashMap<Question, Vec<Gap>>,
    depth: usize,
}

/// Everything that keeps `sides.ours` from being included in `sides.theirs`.
pub(super) fn gaps(sides: Sides<'_>) -> Vec<Gap> {
    let mut proof = Inclusion {
        sides,
        assumed: HashSet::new(),
        trail: Vec::new(),
        refuted: HashMap::new(),
        depth: 0,
    };
    proof.between(&[sides.ours.root], &[sides.theirs.root])
}

impl<'a> Inclusion<'a> {
    /// The gaps between a value that meets all of `ours` and one that meets all of `theirs`.
    pub(super) fn between(&mut self, ours: &[&'a Value], theirs: &[&'a Value]) -> Vec<Gap> {
        let ours: &[_] =
            &ours.iter().map(|schema| self.sides.ours.follow(schema)).collect::<Vec<_>>();
        let theirs: &[_] =
            &theirs.iter().map(|schema| self.sides.theirs.follow(schema)).collect::<Vec<_>>();
        let addresses =
            |schemas: &[&Value]| schemas.iter().map(|schema| ptr::from_ref(*schema)).collect();
        let question = (addresses(ours), addresses(theirs));
        if let Some(gaps) = self.refuted.get(&question) {
            return gaps.clone();
        }
        let alike = || {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(a, b)| self.sides.alike(a, b))
        };
        if theirs.is_empty() || self.assumed.contains(&question) || alike() {
            return Vec::new();
        }

        let mark = self.trail.len();
        self.assumed.insert(question.clone());
        self.trail.push(question.clone());
        self.depth += 1;
        let mut gaps =
            self.between_unions(ours, theirs).unwrap_or_else(|GaveUp| vec![Gap::too_complex()]);
        self.depth -= 1;

        if !gaps.is_empty() {
            gaps.sort();
            gaps.dedup();
            for withdrawn in self.trail.drain(mark..) {
                self.assumed.remove(&withdrawn);
            }
            let mut sorts = HashSet::new();
            let sample = gaps.iter().filter(|gap| sorts.insert(mem::discriminant(&gap.subject)));
            self.refuted.insert(question, sample.cloned().collect());
        }
        gaps
    }

    fn between_unions(
        &mut self,
        ours: &[&'a Value],
        theirs: &[&'a Value],
    ) -> Result<Vec<Gap>, GaveUp> {
        // The root is counted, and is not a field.
        if self.depth > MAX_DEPTH + 1 {
            return Err(GaveUp);
        }
        let ours = alternatives(self.sides.ours, ours, self.sides.budget)?;
        let theirs = alternatives(self.sides.theirs, theirs, self.sides.budget)?;
        let union = Union::new(&theirs);
        let (mut gaps, mut other_type, mut other_values) = (Vec::new(), false, false);
        for case in ours.iter().flat_map(Case::all) {
            match self.cover(case, &union, ours.len() == 1)? {
                Some(found) => gaps.extend(found),
                None if !union.kinds.has(case.kind) => other_type = true,
                None => other_values = true,
            }
        }
        if other_type {
            gaps.push(Gap::new(Subject::Type, Kinds::describe(&ours), Kinds::describe(&theirs)));
        }
        if other_values {
            gaps.push(Gap::new(Subject::Values, members(&ours), members(&theirs)));
        }
        Ok(gaps)
    }

    /// The gaps to the alternative that comes closest to taking `case`, or `None` if none takes such values.
    fn cover(
        &mut self,
        case: Case<'_, 'a>,
        union: &Union<'_, 'a>,
        alone: bool,
    ) -> Result<Option<Vec<Gap>>, GaveUp> {
        let label = case.term.label().filter(|_| case.kind == Kind::Object);
        let namesakes = label.as_ref().and_then(|label| union.by_label.get(label));
        let listing = case.value.and_then(|(text, _)| union.by_value.get(text));
        // A namesake is what the variant became, so its gaps are the ones to report.
        let candidates =
            namesakes.unwrap_or(&union.unlisted).iter().chain(listing.into_iter().flatten());

        let mut closest: Option<Vec<Gap>> = None;
        for &term in
            candidates.filter(|term| term.kinds.has(case.kind) && !case.has_other_tag(term))
        {
            self.sides.budget.spend(term.atoms.len() + case.term.atoms.len())?;
            let mut gaps = self.case_in_term(case, term)?;
            if gaps.is_empty() && !self.excludes_rivals(case, term, union.terms)? {
                gaps.push(Gap::unanalysed("a oneOf whose branches may overlap"));
            }
            if gaps.is_empty() {
                return Ok(Some(gaps));
            }
            closest = Some(closest.filter(|closest| closest.len() <= gaps.len()).unwrap_or(gaps));
        }
        let has_counterpart =
            namesakes.is_some() || closest.is_some() && (alone || union.by_label.is_empty());
        Ok(match label {
            Some(label) if !has_counterpart && union.kinds.has(Kind::Object) => {
                Some(vec![Gap::new(Subject::Variant(label), "present", "absent")])
            }
            _ => closest,
        })
    }
}

/// Their alternatives, indexed so that a large enum is not searched once for each of its members.
struct Union<'t, 'a> {
    terms: &'t [Term<'a>],
    kinds: Kinds,
    /// Those that do not list their values.
    unlisted: Vec<&'t Term<'a>>,
    by_label: HashMap<String, Vec<&'t Term<'a>>>,
    by_value: HashMap<&'t str, Vec<&'t Term<'a>>>,
}

impl<'t, 'a> Union<'t, 'a> {
    fn new(terms: &'t [Term<'a>]) -> Self {
        let kinds = terms.iter().flat_map(|term| term.kinds.iter()).fold(Kinds::NONE, Kinds::with);
        let mut union = Self {
            terms,
            kinds,
            unlisted: Vec::new(),
            by_label: HashMap::new(),
            by_value: HashMap::new(),
        };
        for term in terms {
            if let Some(values) = &term.values {
                values.keys().for_each(|text| union.by_value.entry(text).or_default().push(term));
                continue;
            }
            union.unlisted.push(term);
            if let Some(label) = term.label() {
                union.by_label.entry(label).or_default().push(term);
            }
        }
        union
    }
}

/// What `terms` take, one a line: the members of their enums, and the types that they take whole.
fn members(terms: &[Term<'_>]) -> String {
    let of = |term: &Term<'_>| match &term.values {
        Some(values) => values.keys().cloned().collect(),
        None => vec![
            format!("any {}", Kinds::describe(std::slice::from_ref(term)))
                .replace("any any", "any value"),
        ],
    };
    terms.iter().flat_map(of).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join("\n")
}
