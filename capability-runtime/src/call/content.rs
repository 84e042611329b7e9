//! Images and other content that a result can carry beside its JSON.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::{Deserialize, Serialize};

/// One block of rich content. It serializes as an MCP content block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    #[serde(flatten)]
    block: Block,
    /// Whatever else another server said of its block, such as whom it is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    annotations: Option<serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Block {
    Text {
        text: String,
    },
    Image {
        data: String,
        mime_type: String,
    },
    Audio {
        data: String,
        mime_type: String,
    },
    ResourceLink {
        uri: String,
        name: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        description: Option<String>,
    },
    Resource {
        resource: Embedded,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Embedded {
    Text {
        uri: String,
        #[serde(default = "plain_text")]
        mime_type: String,
        text: String,
    },
    Blob {
        uri: String,
        #[serde(default = "any_bytes")]
        mime_type: String,
        blob: String,
    },
}

fn plain_text() -> String {
    "text/plain".to_owned()
}

fn any_bytes() -> String {
    "application/octet-stream".to_owned()
}

impl Content {
    fn of(block: Block) -> Self {
        Self { block, annotations: None }
    }

    /// Prose for the model.
    pub fn text(text: impl Into<String>) -> Self {
        Self::of(Block::Text { text: text.into() })
    }

    /// An image, such as `image/png`.
    pub fn image(bytes: impl AsRef<[u8]>, mime_type: impl Into<String>) -> Self {
        Self::of(Block::Image { data: BASE64_STANDARD.encode(bytes), mime_type: mime_type.into() })
    }

    /// A sound, such as `audio/wav`.
    pub fn audio(bytes: impl AsRef<[u8]>, mime_type: impl Into<String>) -> Self {
        Self::of(Block::Audio { data: BASE64_STANDARD.encode(bytes), mime_type: mime_type.into() })
    }

    /// A link to a resource that the client can fetch.
    pub fn link(uri: impl Into<String>, name: impl Into<String>) -> Self {
        Self::of(Block::ResourceLink { uri: uri.into(), name: name.into(), description: None })
    }

    /// A text document, sent whole.
    pub fn document(
        uri: impl Into<String>,
        mime_type: impl Into<String>,
        text: impl Into<String>,
    ) -> Self {
        Self::of(Block::Resource {
            resource: Embedded::Text {
                uri: uri.into(),
                mime_type: mime_type.into(),
                text: text.into(),
            },
        })
    }

    /// A binary file, sent whole.
    pub fn file(
        uri: impl Into<String>,
        mime_type: impl Into<String>,
        bytes: impl AsRef<[u8]>,
    ) -> Self {
        let blob = BASE64_STANDARD.encode(bytes);
        Self::of(Block::Resource {
            resource: Embedded::Blob { uri: uri.into(), mime_type: mime_type.into(), blob },
        })
    }

    /// The bytes that it counts for against the bound on output.
    pub(crate) fn size(&self) -> usize {
        let annotations = self.annotations.as_ref().map_or(0, |it| it.to_string().len());
        annotations
            + match &self.block {
                Block::Text { text } => text.len(),
                Block::Image { data, mime_type } | Block::Audio { data, mime_type } => {
                    data.len() + mime_type.len()
                }
                Block::ResourceLink { uri, name, description } => {
                    uri.len() + name.len() + description.as_ref().map_or(0, String::len)
                }
                Block::Resource {
                    resource:
                        Embedded::Text { uri, mime_type, text: body }
                        | Embedded::Blob { uri, mime_type, blob: body },
                } => uri.len() + mime_type.len() + body.len(),
            }
    }
}

/// An output with rich content. Return `Rich<T>` where you would return `T`; the output schema is `T`'s.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rich<T = ()> {
    /// The structured output.
    pub value: T,
    /// The blocks that go with it. They count towards the bound on output.
    pub content: Vec<Content>,
}

impl<T> Rich<T> {
    /// An output with no content yet.
    pub fn new(value: T) -> Self {
        Self { value, content: Vec::new() }
    }

    /// Adds a block.
    #[must_use]
    pub fn with(mut self, content: Content) -> Self {
        self.content.push(content);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_the_text_of_a_block_counts_against_the_bound() {
        let link = r#"{"type":"resource_link","uri":"a:b","name":"name","description":"words","annotations":{}}"#;
        let blob = r#"{"type":"resource","resource":{"uri":"a:b","blob":"AAAA"}}"#;
        let [link, blob] = [link, blob].map(|json| serde_json::from_str::<Content>(json).unwrap());
        let blocks =
            [Content::image("abc", "a/b"), Content::document("a:b", "a/bc", "words"), link, blob];
        assert_eq!(blocks.map(|block| block.size()), [7, 12, 14, 31]);
    }
}
