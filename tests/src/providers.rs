//! A scripted model's side of each provider's wire format. The `providers` suite checks it against the official SDKs.

use capability_surfaces::llm::Provider;
use serde_json::{Value, json};

pub const MODEL: &str = "scripted-1";

/// A call as a model writes it. The arguments are text, so that they can be malformed.
#[derive(Clone, Debug)]
pub struct Ask {
    pub id: Option<String>,
    pub name: String,
    pub arguments: String,
}

pub fn ask(id: &str, name: &str, arguments: impl ToString) -> Ask {
    let id = (!id.is_empty()).then(|| id.to_owned());
    Ask { id, name: name.to_owned(), arguments: arguments.to_string() }
}

/// Whether the provider sends arguments inside a string, where they need not be JSON.
pub fn quotes_arguments(provider: Provider) -> bool {
    matches!(provider, Provider::OpenAiChat | Provider::OpenAiResponses)
}

/// A whole response body that says a few words and then makes these calls.
pub fn response(provider: Provider, id: &str, calls: &[Ask]) -> String {
    let slot = |at| format!("<arguments {at}>");
    let mut items: Vec<_> =
        calls.iter().enumerate().map(|(at, it)| call(provider, it, &slot(at))).collect();
    let words = "One moment.";
    let body = match provider {
        Provider::OpenAiChat => json!({
            "id": id, "object": "chat.completion", "created": 1, "model": MODEL,
            "choices": [{
                "index": 0, "logprobs": null, "finish_reason": if calls.is_empty() { "stop" } else { "tool_calls" },
                "message": { "role": "assistant", "content": words, "refusal": null, "tool_calls": items },
            }],
        }),
        Provider::OpenAiResponses => {
            let content = json!([{ "type": "output_text", "text": words, "annotations": [] }]);
            items.insert(0, json!({ "type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": content }));
            json!({
                "id": id, "object": "response", "created_at": 1, "model": MODEL, "status": "completed", "output": items,
                "output_text": words, "access_programs": null, "error": null, "incomplete_details": null,
                "instructions": null, "metadata": null, "parallel_tool_calls": true, "temperature": null,
                "tool_choice": "auto", "tools": [], "top_p": null,
            })
        }
        Provider::Anthropic => {
            items.insert(0, json!({ "type": "text", "text": words, "citations": null }));
            json!({
                "id": id, "type": "message", "role": "assistant", "model": MODEL, "content": items,
                "stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" },
                "container": null, "diagnostics": null, "stop_details": null, "stop_sequence": null,
                "usage": {
                    "input_tokens": 1, "output_tokens": 1, "cache_creation": null, "cache_creation_input_tokens": null,
                    "cache_read_input_tokens": null, "inference_geo": null, "output_tokens_details": null,
                    "server_tool_use": null, "service_tier": null, "speed": null,
                },
            })
        }
        _ => {
            items.insert(0, json!({ "text": words }));
            let candidate =
                json!({ "content": { "role": "model", "parts": items }, "finishReason": "STOP" });
            json!({ "responseId": id, "modelVersion": MODEL, "candidates": [candidate] })
        }
    };
    calls.iter().enumerate().fold(body.to_string(), |body, (at, Ask { arguments, .. })| {
        let quoted = quotes_arguments(provider).then(|| json!(arguments).to_string());
        body.replacen(&json!(slot(at)).to_string(), quoted.as_ref().unwrap_or(arguments), 1)
    })
}

fn call(provider: Provider, Ask { id, name, .. }: &Ask, arguments: &str) -> Value {
    let (mut call, id_key) = match provider {
        Provider::OpenAiChat => (
            json!({ "type": "function", "function": { "name": name, "arguments": arguments } }),
            "id",
        ),
        Provider::OpenAiResponses => {
            (json!({ "type": "function_call", "name": name, "arguments": arguments }), "call_id")
        }
        Provider::Anthropic => (
            json!({ "type": "tool_use", "caller": { "type": "direct" }, "name": name, "input": arguments }),
            "id",
        ),
        _ => (json!({ "name": name, "args": arguments }), "id"),
    };
    if let Some(id) = id {
        call[id_key] = json!(id);
    }
    if provider == Provider::Gemini { json!({ "functionCall": call }) } else { call }
}

/// A result as a model reads it.
#[derive(Clone, Debug, PartialEq)]
pub struct Told {
    /// Empty if the call had none.
    pub id: String,
    /// Text that is not JSON is a string.
    pub json: Value,
    /// The texts that follow the JSON.
    pub notes: Vec<String>,
}

/// Reads the results in a turn's messages, and checks the provider's own flag for an error.
pub fn results(provider: Provider, messages: &[Value]) -> Vec<Told> {
    let within = |key| messages.iter().flat_map(move |message| message[key].as_array().unwrap());
    let from_content = |id: &Value, content: &Value| {
        let blocks = content
            .as_array()
            .map_or(vec![content], |all| all.iter().map(|it| &it["text"]).collect());
        let mut texts = blocks.into_iter().filter_map(Value::as_str).map(str::to_owned);
        let first = texts.next().unwrap();
        let json = serde_json::from_str(&first).unwrap_or_else(|_| first.into());
        Told { id: id.as_str().unwrap().to_owned(), json, notes: texts.collect() }
    };
    let flagged = |told: Told, is_error: bool| {
        let has_status =
            matches!(told.json["status"].as_str(), Some("error" | "approval_required"));
        assert_eq!(is_error, has_status, "{told:?}");
        told
    };
    match provider {
        Provider::OpenAiChat => (messages.iter().filter(|message| message["role"] == "tool"))
            .map(|message| from_content(&message["tool_call_id"], &message["content"]))
            .collect(),
        Provider::OpenAiResponses => {
            messages.iter().map(|item| from_content(&item["call_id"], &item["output"])).collect()
        }
        Provider::Anthropic => within("content")
            .map(|block| {
                flagged(
                    from_content(&block["tool_use_id"], &block["content"]),
                    block["is_error"] == true,
                )
            })
            .collect(),
        _ => within("parts")
            .map(|part| {
                let Value::Object(result) = &part["functionResponse"] else { panic!("{part}") };
                let error = result["response"].get("error");
                let whole = error.unwrap_or(&result["response"]["output"]);
                let notes: Vec<String> =
                    serde_json::from_value(whole["notes"].clone()).unwrap_or_default();
                let json = if notes.is_empty() { whole } else { &whole["result"] }.clone();
                let id = result.get("id").map_or("", |id| id.as_str().unwrap()).to_owned();
                flagged(Told { id, json, notes }, error.is_some())
            })
            .collect(),
    }
}

/// One entry of a list of tools.
#[derive(Clone, Debug, PartialEq)]
pub struct Offered {
    pub name: String,
    pub schema: Value,
    pub is_strict: bool,
}

pub fn offered(provider: Provider, tools: &str) -> Vec<Offered> {
    let tools: Vec<Value> = serde_json::from_str(tools).unwrap();
    let entry = |tool: &Value| {
        let (tool, schema) = match provider {
            Provider::OpenAiChat => (&tool["function"], "parameters"),
            Provider::OpenAiResponses => (tool, "parameters"),
            Provider::Anthropic => (tool, "input_schema"),
            _ => (tool, "parametersJsonSchema"),
        };
        let name = tool["name"].as_str().unwrap().to_owned();
        Offered { name, schema: tool[schema].clone(), is_strict: tool["strict"] == true }
    };
    tools.iter().map(entry).collect()
}
