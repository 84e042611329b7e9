//! A result as text and media, before it takes a provider's form.

use std::borrow::Cow;

use capability_runtime::{Content, Reply};
use serde_json::Value;

/// The images that OpenAI and Anthropic take.
pub(super) const IMAGES: [&str; 4] = ["image/gif", "image/jpeg", "image/png", "image/webp"];
pub(super) const PDF: &str = "application/pdf";

pub(in crate::llm) enum Part {
    Text(String),
    Media(Media),
}

pub(in crate::llm) struct Media {
    pub mime_type: String,
    pub base64: String,
    /// The last segment of its URI, if it is a file.
    pub name: String,
}

impl Media {
    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.mime_type, self.base64)
    }

    /// What the model reads in place of media that would make its provider refuse the request.
    pub fn left_out(&self) -> String {
        format!("The result also has {} content, which this model cannot be sent.", self.mime_type)
    }
}

/// The output or the error as text, and then whatever goes with it.
pub(in crate::llm) fn parts(reply: &Reply) -> Vec<Part> {
    let json = json_of(reply);
    let text = json.starts_with('"').then(|| serde_json::from_str::<String>(&json).ok()).flatten();
    // A blank string keeps its quotes, since Anthropic refuses a block with no text in it.
    let first = text.filter(|text| !text.trim().is_empty()).unwrap_or_else(|| json.into_owned());
    std::iter::once(Part::Text(first)).chain(extras(reply)).collect()
}

/// The JSON that every surface sends.
pub(in crate::llm) fn json_of(reply: &Reply) -> Cow<'_, str> {
    reply.as_ref().map_or_else(|error| error.to_json().into(), |success| (&success.json).into())
}

/// The content and notes that follow an output.
pub(super) fn extras(reply: &Reply) -> impl Iterator<Item = Part> {
    reply.iter().flat_map(|success| {
        let notes = success.notes().map(|note| Part::Text(note.to_owned()));
        success.content.iter().filter_map(part).chain(notes)
    })
}

fn part(content: &Content) -> Option<Part> {
    let block = serde_json::to_value(content).ok()?;
    if block["annotations"]["audience"] == serde_json::json!(["user"]) {
        return None;
    }
    let body = block.get("resource").unwrap_or(&block);
    let field = |name| body.get(name).and_then(Value::as_str);
    let text = match (field("data").or(field("blob")), field("uri"), field("text")) {
        (Some(base64), uri, _) => {
            let name = uri.and_then(|uri| uri.rsplit(['/', ':']).find(|name| !name.is_empty()));
            return Some(Part::Media(Media {
                mime_type: field("mimeType")?.to_ascii_lowercase(),
                base64: base64.to_owned(),
                name: name.unwrap_or("file").to_owned(),
            }));
        }
        (None, Some(uri), Some(text)) => format!("{uri} ({}):\n{text}", field("mimeType")?),
        (None, Some(uri), None) => format!("{}: {uri}", field("name")?),
        // Anthropic refuses a block with no text in it.
        (None, None, text) => text.filter(|text| !text.trim().is_empty())?.to_owned(),
    };
    Some(Part::Text(text))
}
