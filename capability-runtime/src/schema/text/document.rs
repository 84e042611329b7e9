//! Well-formed JSON text, with the place of each value in it.

use std::borrow::Cow;
use std::ops::Range;

use jsonschema::json::{Array, JsonText, JsonTextDocument, JsonTextNode, Node, Object};
use jsonschema_value::LazyInstance;

/// Well-formed JSON text. Of a repeated key, only the last value is visible.
pub(in crate::schema) struct Document<'a> {
    pub text: &'a str,
    tokens: JsonTextDocument<'a>,
}

impl<'a> Document<'a> {
    pub fn new(text: &'a str) -> serde_json::Result<Self> {
        Ok(Self { text, tokens: JsonText::parse(text.as_bytes())? })
    }

    pub fn root(&self) -> JsonTextNode<'_> {
        self.tokens.root()
    }

    /// Where `node` is in the text.
    pub fn span(&self, node: JsonTextNode<'_>) -> Range<usize> {
        let LazyInstance::Deferred { bytes, .. } = node.lazy_value() else {
            unreachable!("a node of JSON text is a slice of that text, whatever the text says")
        };
        let start = bytes.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + bytes.len()
    }

    /// `node` as it was written. Only this keeps every digit of a number.
    pub fn source(&self, node: JsonTextNode<'_>) -> &'a str {
        &self.text[self.span(node)]
    }
}

/// The members of an object, or none of any other value.
pub(in crate::schema) fn members(
    node: JsonTextNode<'_>,
) -> impl Iterator<Item = (Cow<'_, str>, JsonTextNode<'_>)> {
    node.as_object().map(|object| object.members()).into_iter().flatten()
}

/// The elements of an array, or none of any other value.
pub(in crate::schema) fn elements(
    node: JsonTextNode<'_>,
) -> impl Iterator<Item = JsonTextNode<'_>> {
    node.as_array().map(|array| array.elements()).into_iter().flatten()
}

/// A number as it was written, or `None` for any other value.
pub(in crate::schema) fn number_text(node: JsonTextNode<'_>) -> Option<&str> {
    match node.is_number().then(|| node.lazy_value())? {
        LazyInstance::Deferred { bytes, .. } => str::from_utf8(bytes).ok(),
        _ => None,
    }
}
