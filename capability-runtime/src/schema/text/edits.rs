//! Changes to a document that leave the rest of its text as it was written.

use std::borrow::Cow;
use std::ops::Range;

use jsonschema::json::JsonTextNode;

use super::Document;

pub(in crate::schema) struct Edits<'d> {
    document: &'d Document<'d>,
    /// Each span with its new text, or with `None` for a member that goes.
    edits: Vec<(Range<usize>, Option<Cow<'d, str>>)>,
}

impl<'d> Edits<'d> {
    pub fn new(document: &'d Document<'d>) -> Self {
        Self { document, edits: Vec::new() }
    }

    pub fn replace(&mut self, node: JsonTextNode<'_>, json: impl Into<Cow<'d, str>>) {
        self.edits.push((self.document.span(node), Some(json.into())));
    }

    /// Removes the member of `object` that holds `value` and comes after the one that holds `previous`.
    pub fn remove(
        &mut self,
        object: JsonTextNode<'_>,
        previous: Option<JsonTextNode<'_>>,
        value: JsonTextNode<'_>,
    ) {
        let document = self.document;
        let from = previous.map_or(document.span(object).start, |node| document.span(node).end);
        let key = from + document.text[from..].find('"').unwrap_or(0);
        self.edits.push((key..document.span(value).end, None));
    }

    /// The edited text, or `None` if nothing was changed.
    pub fn apply(mut self) -> Option<String> {
        if self.edits.is_empty() {
            return None;
        }
        self.edits.sort_by_key(|(span, _)| span.start);
        let text = self.document.text;
        let mut out = String::with_capacity(text.len());
        let mut at = 0;
        for (span, json) in self.edits {
            // Two schemas that apply to one value may both have asked for the change.
            let Some(kept) = text.get(at..span.start) else { continue };
            out.push_str(kept);
            at = span.end;
            if let Some(json) = json {
                out.push_str(&json);
            } else if let Some(rest) = text[at..].trim_ascii_start().strip_prefix(',') {
                at = text.len() - rest.len();
            } else {
                out.truncate(out.trim_ascii_end().trim_end_matches(',').len());
            }
        }
        out.push_str(&text[at..]);
        Some(out)
    }
}
