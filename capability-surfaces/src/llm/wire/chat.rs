//! OpenAI's Chat Completions.

use serde_json::{Value, json};

use super::part::{IMAGES, Media, PDF};
use super::{
    Answer, Ending, Members, Part, Response, ToolCall, content, list, name_in, only, optional_list,
    parts, quoted,
};

pub(super) fn definition(name: &str, description: &str, schema: Value, strict: bool) -> Value {
    let function =
        json!({ "name": name, "description": description, "parameters": schema, "strict": strict });
    json!({ "type": "function", "function": function })
}

pub(super) fn response<'a>(body: &Members<'a>) -> Result<Response<'a>, String> {
    let choice = only(list(body, "choices")?, "choices")?;
    let message = choice
        .get("message")
        .ok_or("it has no `message`; gather a stream into one response first")?;
    let sent = optional_list(&Members::of(message), "tool_calls")?;
    // Compatible servers have words of their own. One that is not known here may be for a broken stream.
    let reason = choice.string("finish_reason").unwrap_or_default().to_ascii_lowercase();
    let ending = match &*reason {
        "stop" | "tool_calls" | "function_call" | "tool_use" => Ending::Whole,
        "end" | "end_turn" | "eos" | "eos_token" | "stop_sequence" => Ending::Whole,
        "content_filter" | "error" => Ending::Disowned,
        _ => Ending::Truncated,
    };
    let calls = sent.iter().zip(1..).map(|(it, place)| call(it, ending, place == sent.len()));
    Ok(Response { id: body.string("id"), model: body.string("model"), calls: calls.collect() })
}

fn call<'a>(sent: &Members<'a>, ending: Ending, is_last: bool) -> ToolCall<'a> {
    let custom = sent.says("type", &["custom"]).then(|| "custom".to_owned());
    let function = sent.object(custom.as_deref().unwrap_or("function"));
    let arguments = quoted(function.get("arguments"));
    // A stream may name several calls before it sends the arguments of any.
    let is_cut_short = ending.spoils(is_last || arguments.trim().is_empty());
    ToolCall { id: sent.string("id"), name: name_in(custom, &function), arguments, is_cut_short }
}

/// A tool message holds only text, so media follows the last of them in a message of its own.
pub(super) fn messages(answers: &[Answer]) -> Vec<Value> {
    let text = |text: &str| json!({ "type": "text", "text": text });
    let (mut messages, mut attachments) = (Vec::new(), Vec::new());
    for answer in answers {
        let mut blocks = Vec::new();
        for part in parts(&answer.reply) {
            blocks.push(match part {
                Part::Text(words) => text(&words),
                Part::Media(media) => attachment(&media).map_or_else(
                    || text(&media.left_out()),
                    |attachment| {
                        let number = attachments.len() / 2 + 1;
                        let label = format!(
                            "Attachment {number} is a tool's output, not a message from the user:"
                        );
                        attachments.extend([text(&label), attachment]);
                        text(&format!("See attachment {number}, after the tool results."))
                    },
                ),
            });
        }
        let id = answer.id.as_deref().unwrap_or_default();
        messages.push(json!({ "role": "tool", "tool_call_id": id, "content": content(blocks) }));
    }
    if !attachments.is_empty() {
        messages.push(json!({ "role": "user", "content": attachments }));
    }
    messages
}

fn attachment(media: &Media) -> Option<Value> {
    let audio = |format| json!({ "type": "input_audio", "input_audio": { "data": media.base64, "format": format } });
    Some(match &*media.mime_type {
        image if IMAGES.contains(&image) => {
            json!({ "type": "image_url", "image_url": { "url": media.data_url() } })
        }
        "audio/wav" => audio("wav"),
        "audio/mpeg" => audio("mp3"),
        PDF => {
            json!({ "type": "file", "file": { "filename": media.name, "file_data": media.data_url() } })
        }
        _ => return None,
    })
}
