//! Anthropic's Messages.

use serde_json::{Value, json};

use super::part::{IMAGES, PDF};
use super::{
    Answer, Ending, Members, Part, Response, ToolCall, content, inline, list, name_in, parts,
};

pub(super) fn definition(name: &str, description: &str, schema: Value, strict: bool) -> Value {
    let mut tool = json!({ "name": name, "description": description, "input_schema": schema });
    if strict {
        tool["strict"] = true.into();
    }
    tool
}

pub(super) fn response<'a>(body: &Members<'a>) -> Result<Response<'a>, String> {
    let blocks = list(body, "content")?;
    // A half-written input still arrives as an object, so only the stop reason shows that it is whole.
    let ending = match body.string("stop_reason").as_deref() {
        Some("tool_use" | "end_turn" | "pause_turn") => Ending::Whole,
        Some("max_tokens" | "model_context_window_exceeded" | "stop_sequence") | None => {
            Ending::Truncated
        }
        Some(_) => Ending::Disowned,
    };
    // What stands before a fallback to another model was refused.
    let refused = blocks.iter().rposition(|block| block.says("type", &["fallback"])).unwrap_or(0);
    let calls = blocks.iter().zip(1..).filter(|(block, _)| block.says("type", &["tool_use"]));
    let calls = calls.map(|(block, place)| ToolCall {
        id: block.string("id"),
        name: name_in(block.string("toolset_name"), block),
        arguments: inline(block.get("input")),
        is_cut_short: place <= refused || ending.spoils(place == blocks.len()),
    });
    Ok(Response { id: body.string("id"), model: body.string("model"), calls: calls.collect() })
}

pub(super) fn message(answers: &[Answer]) -> Value {
    let results = answers.iter().map(|answer| {
        json!({
            "type": "tool_result",
            "tool_use_id": answer.id.as_deref().unwrap_or_default(),
            "content": content(parts(&answer.reply).into_iter().map(block).collect()),
            "is_error": answer.reply.is_err(),
        })
    });
    json!({ "role": "user", "content": results.collect::<Value>() })
}

fn block(part: Part) -> Value {
    let media = match part {
        Part::Text(text) => return json!({ "type": "text", "text": text }),
        Part::Media(media) => media,
    };
    let source =
        || json!({ "type": "base64", "media_type": media.mime_type, "data": media.base64 });
    match &*media.mime_type {
        image if IMAGES.contains(&image) => json!({ "type": "image", "source": source() }),
        PDF => json!({ "type": "document", "title": media.name, "source": source() }),
        _ => block(Part::Text(media.left_out())),
    }
}
