//! Turns a server's result into an output and the blocks that go with it, with each thing said once.

use std::collections::HashSet;

use capability_runtime::outside::{Mishap, Task};
use capability_runtime::{Content, Rich, schema};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

/// How far into a structured result a block is looked for. `{"content": [{"resource": {"blob": …}}]}` needs four.
const DEEPEST_COPY: usize = 4;
/// A file shorter than this could equal another string, such as its own name, by chance.
const SHORTEST_COPY: usize = 256;

/// The output is the structured content or, failing that, the text. Blocks that say anything else go with it.
pub(super) fn of(result: CallToolResult, task: &Task) -> Result<Rich<String>, Mishap> {
    let CallToolResult { mut content, structured_content, is_error, .. } = result;
    let texts: Vec<_> = content.iter().filter_map(text).collect();
    let value = match (structured_content, is_error) {
        (Some(structure), Some(true)) if texts.is_empty() => {
            return Err(Mishap::Reported(structure.to_string()));
        }
        (_, Some(true)) => return Err(Mishap::Reported(texts.join(" "))),
        (Some(structure), _) => without_repeats(&structure, &mut content, task),
        (None, _) => {
            let value = Value::from(texts.join("\n")).to_string();
            content.retain(|block| text(block).is_none());
            value
        }
    };
    let content = serde_json::to_value(content).and_then(serde_json::from_value::<Vec<Content>>);
    let content = content.map_err(|error| {
        Mishap::Lost(format!("the result has a block that cannot be relayed: {error}"))
    })?;
    Ok(Rich { value, content })
}

/// `structure` as JSON. Whatever is both in it and in `blocks` stays in one of them.
fn without_repeats(structure: &Value, blocks: &mut Vec<ContentBlock>, task: &Task) -> String {
    // A `Value` has rounded its long numbers, and a text that says the same has not.
    let mut spellings = blocks.iter().filter_map(text).filter(|_| has_doubles(structure));
    let spelling = spellings.find(|text| json(text).as_ref() == Some(structure));
    let spelling = spelling.filter(|text| !is_exact(text, structure));
    let spelling = spelling.map(schema::canonical);

    let mut parts = HashSet::new();
    gather(structure, DEEPEST_COPY, &mut parts);
    let has_string = |string: &str| parts.contains(&Value::from(string));
    let has_json = |text: &str| {
        json(text)
            .is_some_and(|it| parts.contains(&it) && (spelling.is_some() || is_exact(text, &it)))
    };
    blocks.retain(|block| text(block).is_none_or(|text| !(has_string(text) || has_json(text))));

    // A program reads the structure, but a model can see a picture only as a block.
    let is_copied = |payload: &&str| payload.len() >= SHORTEST_COPY && has_string(payload);
    if !task.call.surface().is_model_driven() {
        blocks.retain(|block| payload(block).filter(is_copied).is_none());
    }
    let copied: HashSet<_> = blocks.iter().filter_map(payload).filter(is_copied).collect();
    let emptied = || (!copied.is_empty()).then(|| without(structure, &copied).to_string());
    spelling
        .or_else(|| emptied().filter(|output| task.may_return(output)))
        .unwrap_or_else(|| structure.to_string())
}

/// `value` with an empty string in place of each of `strings`.
fn without(value: &Value, strings: &HashSet<&str>) -> Value {
    match value {
        Value::String(string) if strings.contains(string.as_str()) => "".into(),
        Value::Array(items) => items.iter().map(|item| without(item, strings)).collect(),
        Value::Object(map) => map.iter().map(|(key, it)| (key, without(it, strings))).collect(),
        other => other.clone(),
    }
}

fn gather<'a>(value: &'a Value, depth: usize, parts: &mut HashSet<&'a Value>) {
    parts.insert(value);
    if depth > 0 {
        children(value).for_each(|child| gather(child, depth - 1, parts));
    }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let members = value.as_object().into_iter().flat_map(|object| object.values());
    members.chain(value.as_array().into_iter().flatten())
}

/// Whether any number in `value` is one that may have been rounded.
pub(super) fn has_doubles(value: &Value) -> bool {
    value.is_f64() || children(value).any(has_doubles)
}

/// Whether `value`, which was read from `text`, kept every digit.
pub(super) fn is_exact(text: &str, value: &Value) -> bool {
    !has_doubles(value) || schema::canonical(text) == schema::canonical(&value.to_string())
}

/// The value of a text that is JSON with no repeated key.
fn json(text: &str) -> Option<Value> {
    schema::parse(text, usize::MAX).ok().and_then(|_| text.parse().ok())
}

fn text(block: &ContentBlock) -> Option<&str> {
    Some(&block.as_text()?.text)
}

/// The body of a picture, a sound or a file.
fn payload(block: &ContentBlock) -> Option<&str> {
    match block {
        ContentBlock::Image(image) => Some(&image.data),
        ContentBlock::Audio(audio) => Some(&audio.data),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            ResourceContents::BlobResourceContents { blob, .. } => Some(blob),
            ResourceContents::TextResourceContents { text, .. } => Some(text),
            _ => None,
        },
        _ => None,
    }
}
