//! OpenAI's Responses.

use serde_json::{Value, json};

use super::part::{IMAGES, PDF};
use super::{
    Answer, Ending, Members, Part, Response, ToolCall, content, list, name_in, parts, quoted,
};

pub(super) fn definition(name: &str, description: &str, schema: Value, strict: bool) -> Value {
    json!({ "type": "function", "name": name, "description": description, "parameters": schema, "strict": strict })
}

pub(super) fn response<'a>(body: &Members<'a>) -> Result<Response<'a>, String> {
    let items = list(body, "output")?;
    let ending = match body.string("status").as_deref() {
        Some("completed") => Ending::Whole,
        Some("incomplete")
            if body.object("incomplete_details").says("reason", &["content_filter"]) =>
        {
            Ending::Disowned
        }
        Some("incomplete") | None => Ending::Truncated,
        Some(_) => return Err("its `status` is neither `completed` nor `incomplete`".to_owned()),
    };
    let calls = items.iter().zip(1..).filter(|(item, _)| item.says("type", &["function_call"]));
    let calls = calls.map(|(item, place)| ToolCall {
        id: item.string("call_id"),
        name: name_in(item.string("namespace"), item),
        arguments: quoted(item.get("arguments")),
        is_cut_short: item.says("status", &["incomplete", "in_progress"])
            || ending.spoils(place == items.len() && !item.says("status", &["completed"])),
    });
    Ok(Response { id: body.string("id"), model: body.string("model"), calls: calls.collect() })
}

pub(super) fn item(answer: &Answer) -> Value {
    let output = content(parts(&answer.reply).into_iter().map(block).collect());
    let id = answer.id.as_deref().unwrap_or_default();
    json!({ "type": "function_call_output", "call_id": id, "output": output })
}

fn block(part: Part) -> Value {
    let media = match part {
        Part::Text(text) => return json!({ "type": "input_text", "text": text }),
        Part::Media(media) => media,
    };
    match &*media.mime_type {
        image if IMAGES.contains(&image) => {
            json!({ "type": "input_image", "image_url": media.data_url() })
        }
        "audio/wav" | "audio/mpeg" => {
            json!({ "type": "input_audio", "audio_url": media.data_url() })
        }
        PDF => {
            json!({ "type": "input_file", "filename": media.name, "file_data": media.data_url() })
        }
        _ => block(Part::Text(media.left_out())),
    }
}
