//! Gemini's `generateContent`.

use serde_json::{Value, json};

use super::part::{PDF, extras};
use super::{
    Answer, Ending, Members, Part, Response, ToolCall, inline, json_of, list, name_in, only,
    optional_list,
};
use crate::llm::projection::EXACT;

/// What a function's response may hold. Audio there fails the request, and every later one in the conversation.
const MEDIA: [&str; 4] = ["image/jpeg", "image/png", "image/webp", PDF];

pub(super) fn definition(name: &str, description: &str, schema: Value) -> Value {
    json!({ "name": name, "description": description, "parametersJsonSchema": schema })
}

pub(super) fn response<'a>(body: &Members<'a>) -> Result<Response<'a>, String> {
    // A prompt that was blocked has feedback and no candidates.
    let candidates = if body.get("promptFeedback").is_some() { optional_list } else { list };
    let candidate = only(candidates(body, "candidates")?, "candidates")?;
    let sent = optional_list(&candidate.object("content"), "parts")?;
    let ending = match candidate.string("finishReason").as_deref() {
        Some("STOP") => Ending::Whole,
        Some("MAX_TOKENS" | "FINISH_REASON_UNSPECIFIED") | None => Ending::Truncated,
        Some(_) => Ending::Disowned,
    };
    let calls = sent.iter().zip(1..).filter_map(|(part, place)| {
        let call = Members::of(part.get("functionCall")?);
        let is_streaming = call.array("partialArgs").is_some_and(|pieces| !pieces.is_empty())
            || call.get("willContinue").is_some_and(|flag| flag.get() == "true");
        Some(ToolCall {
            id: call.string("id"),
            name: name_in(None, &call),
            arguments: inline(call.get("args")),
            is_cut_short: is_streaming || ending.spoils(place == sent.len()),
        })
    });
    Ok(Response {
        id: body.string("responseId"),
        model: body.string("modelVersion"),
        calls: calls.collect(),
    })
}

pub(super) fn message(answers: &[Answer]) -> Value {
    let results = answers.iter().map(|answer| json!({ "functionResponse": result(answer) }));
    json!({ "role": "user", "parts": results.collect::<Value>() })
}

fn result(answer: &Answer) -> Value {
    let (mut texts, mut media) = (Vec::new(), Vec::new());
    for part in extras(&answer.reply) {
        match part {
            Part::Text(text) => texts.push(text),
            Part::Media(it) if MEDIA.contains(&&*it.mime_type) => {
                media
                    .push(json!({ "inlineData": { "mimeType": it.mime_type, "data": it.base64 } }));
            }
            Part::Media(it) => texts.push(it.left_out()),
        }
    }
    let json = json_of(&answer.reply);
    let value =
        serde_json::from_str(&json).ok().filter(arrives_intact).unwrap_or_else(|| json.into());
    // Gemini reads `output` as the whole of a result, so the notes go inside it.
    let value = if texts.is_empty() { value } else { json!({ "result": value, "notes": texts }) };

    let mut result = json!({ "name": answer.name });
    result["response"][if answer.reply.is_ok() { "output" } else { "error" }] = value;
    if let Some(id) = &answer.id {
        result["id"] = id.as_str().into();
    }
    if !media.is_empty() {
        result["parts"] = media.into();
    }
    result
}

/// Gemini holds numbers as doubles, and takes `$ref` to name an attachment. A result with either goes as text.
fn arrives_intact(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_some_and(|number| number.abs() <= EXACT),
        Value::Array(items) => items.iter().all(arrives_intact),
        Value::Object(members) => {
            !members.contains_key("$ref") && members.values().all(arrives_intact)
        }
        Value::Null | Value::Bool(_) | Value::String(_) => true,
    }
}
