//! Closed, portable schemas, checked both ways.

mod parameter;

pub use parameter::{Layout, Parameter, SchemaFn};

/// What a capability accepts.
#[derive(Debug)]
pub struct InputSchema(serde_json::Value);

/// What a capability returns.
#[derive(Debug)]
pub struct OutputSchema(serde_json::Value);

impl InputSchema {
    /// The schema in manifests and hashes.
    pub fn stable(&self) -> &serde_json::Value {
        &self.0
    }
}

impl OutputSchema {
    /// The schema in manifests and hashes.
    pub fn stable(&self) -> &serde_json::Value {
        &self.0
    }
}
