//! The fields of a query or a form.

use std::fmt::Display;
use std::str::FromStr;

/// No page has more.
const MOST_FIELDS: usize = 16;

/// The largest form that can carry the largest arguments, with every byte percent-encoded.
pub(super) fn largest(max_input_bytes: usize) -> usize {
    max_input_bytes.saturating_mul(3).saturating_add(32 << 10)
}

#[derive(Clone, Default)]
pub(super) struct Fields(Vec<(String, String)>);

impl Fields {
    pub(super) fn parse(encoded: &[u8]) -> Self {
        Self(
            form_urlencoded::parse(encoded)
                .take(MOST_FIELDS)
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }

    pub(super) fn of(name: &str, value: impl Display) -> Self {
        Self::default().with(name, value)
    }

    /// A field that is left empty is not set.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(own, _)| own == name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// The field as a `T`, or a sentence that says what is wrong with it.
    pub(super) fn read<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, String> {
        let parsed = self.get(name).map(str::parse::<T>).transpose();
        parsed.map_err(|error| format!("`{name}` cannot be read: {:.200}.", error.to_string()))
    }

    /// These fields, with one replaced.
    pub(super) fn with(&self, name: &str, value: impl Display) -> Self {
        let others = self.0.iter().filter(|(own, _)| own != name).cloned();
        Self(others.chain([(name.to_owned(), value.to_string())]).collect())
    }

    pub(super) fn encode(&self) -> String {
        let set = self.0.iter().filter(|(_, value)| !value.is_empty());
        form_urlencoded::Serializer::new(String::new()).extend_pairs(set).finish()
    }
}
