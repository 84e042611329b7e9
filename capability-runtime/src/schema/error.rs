//! Why a type or an outside schema cannot be part of a contract.

/// A schema that cannot be used: where, what is wrong and what to write instead.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}", if path.is_empty() { String::new() } else { format!("at `{path}`: ") })]
pub struct SchemaError {
    path: String,
    problem: String,
}

impl SchemaError {
    pub(super) fn new(path: &str, problem: impl Into<String>) -> Self {
        Self { path: path.to_owned(), problem: problem.into() }
    }
}

impl From<SchemaError> for Vec<SchemaError> {
    fn from(error: SchemaError) -> Self {
        vec![error]
    }
}
