//! The types that every `#[table(…)]` shares.

/// The order of a sorted column.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    crate::prelude::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "a comment would be sent to the model with every table")]
pub enum Direction {
    #[default]
    Ascending,
    Descending,
}

/// How a table is sorted.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    crate::prelude::JsonSchema,
)]
pub struct Sort<Column> {
    /// The column to sort by.
    pub column: Column,
    /// The order of its values.
    pub direction: Direction,
}
