//! Compares two JSON Schemas field by field.
//!
//! [`inclusion`] runs in each direction: what only the new schema takes, and what only the old one took.
//! This module turns those gaps into changes.

mod case;
mod document;
mod gap;
mod inclusion;
mod keyword;
mod number;
mod overlap;
mod prose;
mod term;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::change::{Changes, Class, from_to};
use document::{Budget, Document, Sides};
use gap::{ABSENT, Gap, MARKED, OPTIONAL, REQUIRED, Subject, UNMARKED, UNSET};
use keyword::SECRET;
pub(super) use number::spell;

/// Which way values cross the schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Input,
    Output,
}

/// What one difference does to the set of valid values.
#[derive(Clone, Copy, Default)]
struct Shift {
    gains: bool,
    loses: bool,
}

/// Records every difference between two schemas.
pub(super) fn compare(changes: &mut Changes, flow: Flow, old: &Value, new: &Value) {
    if old == new {
        return;
    }
    let root = if flow == Flow::Input { "input" } else { "output" };
    let (before, after, recorded) = (Document::new(old), Document::new(new), changes.len());
    let gaps = |ours, theirs| {
        let budget = Budget::for_pair(ours, theirs);
        inclusion::gaps(Sides { ours, theirs, budget: &budget })
    };

    // A difference that shows in both directions is one change.
    let mut shifts = BTreeMap::<_, Shift>::new();
    for Gap { path, subject, ours, theirs } in gaps(after, before) {
        shifts.entry((path, subject, theirs, ours)).or_default().gains = true;
    }
    for Gap { path, subject, ours, theirs } in gaps(before, after) {
        shifts.entry((path, subject, ours, theirs)).or_default().loses = true;
    }
    let mut reworded = Vec::new();
    if prose::compare(before, after, &mut reworded).is_err() {
        let Gap { path, subject, ours, theirs } = Gap::too_complex();
        shifts.entry((path, subject, ours, theirs)).or_default();
    }
    // Inclusion misses a mark that one branch loses while another, which never had it, takes the same values.
    for mark in
        reworded.extract_if(.., |found| found.keyword == SECRET).filter(|mark| mark.new.is_empty())
    {
        shifts
            .entry((mark.path, Subject::Secret, MARKED.into(), UNMARKED.into()))
            .or_default()
            .gains = true;
    }

    for ((path, subject, old, new), shift) in shifts {
        let (class, breaking) = classify(flow, &subject, &old, &new, shift);
        changes.push(format!("{root}{path}"), class, breaking, describe(&subject, &old, &new));
    }
    for prose::Rewording { path, keyword, old, new } in reworded {
        let show =
            |texts: Vec<String>| if texts.is_empty() { UNSET.into() } else { texts.join(" and ") };
        changes.push(
            format!("{root}{path}"),
            Class::Neutral,
            false,
            from_to(&keyword, &show(old), &show(new)),
        );
    }
    if changes.len() == recorded && spell(old) != spell(new) {
        changes.push(
            root,
            Class::Neutral,
            false,
            "the schema is written differently and takes the same values",
        );
    }
}

/// The class of a difference, and whether it breaks existing callers.
fn classify(flow: Flow, subject: &Subject, old: &str, new: &str, shift: Shift) -> (Class, bool) {
    let class = if shift.gains { Class::Widening } else { Class::Narrowing };
    match (flow, subject) {
        (_, Subject::Unanalysed(_)) => (Class::Widening, true),
        (Flow::Input, Subject::Secret) => (class, false),
        (Flow::Input, _) => (class, shift.loses),
        // Callers of an output read fields, so one that appears breaks no one, and one that may vanish does.
        (Flow::Output, Subject::Secret) => (class, shift.loses),
        (Flow::Output, Subject::Presence) => match (old, new) {
            (ABSENT, _) | (OPTIONAL, REQUIRED) => (Class::Widening, false),
            _ => (Class::Narrowing, true),
        },
        (Flow::Output, _) => (class, shift.gains),
    }
}

fn describe(subject: &Subject, old: &str, new: &str) -> String {
    match subject {
        Subject::Presence | Subject::Secret => format!("was {old}, is now {new}"),
        Subject::Variant(label) => format!("variant {label} was {old}, is now {new}"),
        Subject::Type => from_to("type", old, new),
        Subject::Values => describe_values(old, new),
        Subject::Keyword(keyword) if old == new => format!("what {keyword} applies to has changed"),
        Subject::Keyword(keyword) => from_to(keyword, old, new),
        Subject::Unanalysed(what) if old == new => format!("{what} cannot be analysed"),
        Subject::Unanalysed(what) => {
            format!("{}, which cannot be analysed", from_to(what, old, new))
        }
    }
}

/// Says first which members came and went, since a long list is only counted.
fn describe_values(old: &str, new: &str) -> String {
    let (old, new): (BTreeSet<_>, BTreeSet<_>) = (old.lines().collect(), new.lines().collect());
    let list = |members: &BTreeSet<&str>| members.iter().copied().collect::<Vec<_>>().join(", ");
    let moves = [("gains", &new - &old), ("loses", &old - &new)];
    let moves = moves.iter().filter(|(_, members)| !members.is_empty());
    let moves: Vec<_> = moves.map(|(verb, members)| format!("{verb} {}", list(members))).collect();
    let show = |all: &BTreeSet<&str>| {
        if all.len() > 12 { format!("{} values", all.len()) } else { format!("[{}]", list(all)) }
    };
    format!("{} (was {}, is now {})", moves.join(" and "), show(&old), show(&new))
}
