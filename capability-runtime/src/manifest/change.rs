//! A difference between two manifests, and what it means for a reviewer.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::words::words;

words! {
    /// What a change does to an agent's reach.
    pub enum Class {
        /// An agent can do or see more, or that cannot be ruled out.
        Widening = "widening",
        /// An agent can do or see less.
        Narrowing = "narrowing",
        /// Neither, though a model may read it and choose differently.
        Neutral = "neutral",
    }
}

/// One difference between two manifests or tool lists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The capability's id, or `None` for a change to the whole application.
    pub capability: Option<String>,
    /// The field, such as `risk`, `gates.mcp` or `input.rows[].id`.
    pub path: String,
    /// What it does to an agent's reach.
    pub class: Class,
    /// Whether a call that worked before may fail now.
    pub breaking: bool,
    /// The field and both values. It quotes the manifests, so escape it before display.
    pub message: String,
}

impl Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let breaking = if self.breaking { ", breaking" } else { "" };
        let capability = self.capability.as_deref().unwrap_or("application");
        write!(f, "{capability}: {} ({}{breaking})", self.message, self.class)
    }
}

/// Changes as they are found.
#[derive(Default)]
pub(super) struct Changes {
    found: Vec<Change>,
    capability: Option<String>,
}

impl Changes {
    /// Files what `compare` records under one capability.
    pub(super) fn about(&mut self, capability: &str, compare: impl FnOnce(&mut Self)) {
        self.capability = Some(capability.to_owned());
        compare(self);
        self.capability = None;
    }

    pub(super) fn push(
        &mut self,
        path: impl Into<String>,
        class: Class,
        breaking: bool,
        what: impl Display,
    ) {
        let path = path.into();
        let message = format!("{path}: {what}");
        self.found.push(Change {
            capability: self.capability.clone(),
            path,
            class,
            breaking,
            message,
        });
    }

    /// Records a field whose values differ, with the class and breakage that `classify` gives them.
    pub(super) fn field<T: PartialEq + Serialize + ?Sized>(
        &mut self,
        path: &str,
        old: &T,
        new: &T,
        classify: impl FnOnce(&T, &T) -> (Class, bool),
    ) {
        if old != new {
            let (class, breaking) = classify(old, new);
            self.push(
                path,
                class,
                breaking,
                format_args!("changed from {} to {}", show(old), show(new)),
            );
        }
    }

    pub(super) fn len(&self) -> usize {
        self.found.len()
    }

    pub(super) fn into_vec(self) -> Vec<Change> {
        self.found
    }
}

/// A value as the manifest spells it.
pub(super) fn show<T: Serialize + ?Sized>(value: &T) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::Null) | Err(_) => "unset".into(),
        Ok(mut value) => {
            value.sort_all_objects();
            value.to_string()
        }
    }
}

pub(super) fn from_to(what: &str, old: &str, new: &str) -> String {
    format!("{what} changed from {old} to {new}")
}

// The rules that several fields share, for `Changes::field`.

pub(super) const WIDENS: (Class, bool) = (Class::Widening, false);
pub(super) const NARROWS: (Class, bool) = (Class::Narrowing, false);
pub(super) const REFUSES: (Class, bool) = (Class::Narrowing, true);

/// Words for models and people.
pub(super) fn prose<T: ?Sized>(_: &T, _: &T) -> (Class, bool) {
    (Class::Neutral, false)
}

/// Something whose consequences cannot be worked out.
pub(super) fn opaque<T: ?Sized>(_: &T, _: &T) -> (Class, bool) {
    WIDENS
}

/// An allowance: more of it widens, and less refuses what used to pass.
pub(super) fn allowance<T: PartialOrd>(old: &T, new: &T) -> (Class, bool) {
    if new < old { REFUSES } else { WIDENS }
}

/// A guard: less of it widens, and more stops what used to pass.
pub(super) fn guard<T: PartialOrd>(old: &T, new: &T) -> (Class, bool) {
    allowance(new, old)
}

/// Pairs up the items of two lists by key, in key order. Items that share a key pair up in order.
pub(super) fn paired<'a, T: 'a, K: Ord + Clone>(
    old: impl IntoIterator<Item = &'a T>,
    new: impl IntoIterator<Item = &'a T>,
    key: impl Fn(&'a T) -> K,
) -> Vec<(K, Option<&'a T>, Option<&'a T>)> {
    let mut groups = std::collections::BTreeMap::<K, (Vec<&T>, Vec<&T>)>::new();
    old.into_iter().for_each(|item| groups.entry(key(item)).or_default().0.push(item));
    new.into_iter().for_each(|item| groups.entry(key(item)).or_default().1.push(item));
    let pairs = |(key, (old, new)): (K, (Vec<&'a T>, Vec<&'a T>))| {
        (0..old.len().max(new.len()))
            .map(move |at| (key.clone(), old.get(at).copied(), new.get(at).copied()))
    };
    groups.into_iter().flat_map(pairs).collect()
}
