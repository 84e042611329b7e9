//! Reads JSON one level at a time, so that what lies below stays as it was written.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

/// The members of an object. A value of any other type has none.
#[derive(Default, Deserialize)]
pub(super) struct Members<'a>(#[serde(borrow)] pub BTreeMap<String, &'a RawValue>);

impl<'a> Members<'a> {
    pub fn of(value: &'a RawValue) -> Self {
        read(value).unwrap_or_default()
    }

    /// A member that is present and not null.
    pub fn get(&self, name: &str) -> Option<&'a RawValue> {
        self.0.get(name).copied().filter(|value| !is_null(value))
    }

    pub fn string(&self, name: &str) -> Option<String> {
        read(self.get(name)?)
    }

    pub fn array(&self, name: &str) -> Option<Vec<&'a RawValue>> {
        read(self.get(name)?)
    }

    pub fn object(&self, name: &str) -> Self {
        self.get(name).map(Self::of).unwrap_or_default()
    }

    /// Whether the member is one of these strings.
    pub fn says(&self, name: &str, words: &[&str]) -> bool {
        self.string(name).is_some_and(|word| words.contains(&&*word))
    }
}

pub(super) fn read<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Option<T> {
    serde_json::from_str(value.get()).ok()
}

pub(super) fn is_null(value: &RawValue) -> bool {
    value.get() == "null"
}
