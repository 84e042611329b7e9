//! Roughly how much of a model's context a tool takes.

use serde_json::Value;

/// A quarter of the bytes in the name, the description and the compact input schema. Tokenizers differ.
pub fn estimate(name: &str, description: &str, input: &Value) -> usize {
    (name.len() + description.len() + input.to_string().len()).div_ceil(4)
}
