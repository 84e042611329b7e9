//! The suite's tools that ask for input over several round trips.

use rmcp::ErrorData;
use rmcp::model::{CallToolRequestParams, CallToolResponse, InputRequiredResult};
use serde_json::{Map, Value, json};

use crate::handler::{Context, Rest, typed};
use crate::tools::done;

pub const PREFIX: &str = "test_input_required_result_";
pub const TOOLS: [&str; 8] = [
    "elicitation",
    "sampling",
    "list_roots",
    "request_state",
    "multiple_inputs",
    "multi_round",
    "tampered_state",
    "capabilities",
];

pub fn form(field: &str, kind: &str) -> Value {
    let schema =
        json!({"type": "object", "properties": {field: {"type": kind}}, "required": [field]});
    json!({"method": "elicitation/create", "params": {"message": format!("Give {field}."), "requestedSchema": schema}})
}

pub fn sampling(prompt: &str) -> Value {
    let messages = json!([{"role": "user", "content": {"type": "text", "text": prompt}}]);
    json!({"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 100}})
}

pub fn ask<T: From<InputRequiredResult>>(
    requests: Value,
    state: Option<String>,
) -> Result<T, ErrorData> {
    Ok(InputRequiredResult::new(Some(typed(requests)?), state).into())
}

pub fn call(
    rest: &Rest,
    request: &CallToolRequestParams,
    context: &Context,
) -> Result<CallToolResponse, ErrorData> {
    let roots = json!({"method": "roots/list", "params": {}});
    let name = form("name", "string");
    let rounds = match request.name.strip_prefix(PREFIX).unwrap_or_default() {
        "elicitation" => vec![json!({"user_name": name})],
        "sampling" => vec![json!({"capital_question": sampling("What is the capital of France?")})],
        "list_roots" => vec![json!({"client_roots": roots})],
        "request_state" | "tampered_state" => vec![json!({"confirm": form("ok", "boolean")})],
        "multiple_inputs" => {
            vec![
                json!({"user_name": name, "greeting": sampling("Generate a greeting"), "client_roots": roots}),
            ]
        }
        "multi_round" => vec![json!({"step1": name}), json!({"step2": form("color", "string")})],
        "capabilities" => {
            let offered = json!(context.client_capabilities());
            let all =
                [("elicitation", name), ("sampling", sampling("Say hello")), ("roots", roots)];
            let possible = all.into_iter().filter(|(kind, _)| offered[kind].is_object());
            vec![Map::from_iter(possible.map(|(kind, request)| (kind.to_owned(), request))).into()]
        }
        _ => return Err(ErrorData::invalid_params("There is no such tool.", None)),
    };

    // The state is the number of the round that was asked, sealed.
    let asked = match &request.request_state {
        Some(state) => rest
            .states
            .open(state)
            .map_err(|cause| ErrorData::invalid_params(cause.to_string(), None))?,
        None => Vec::new(),
    };
    let round = asked.first().copied().unwrap_or_default();
    let responses = json!(request.input_responses);
    let answered = |requests: &Value| {
        requests.as_object().into_iter().flatten().all(|(key, _)| responses[key].is_object())
    };
    let round = round + u8::from(rounds.get(usize::from(round)).is_some_and(answered));
    match rounds.get(usize::from(round)) {
        Some(requests) => ask(requests.clone(), Some(rest.states.seal(&[round]))),
        None if asked.is_empty() => done(format!("Got {responses}")),
        None => done(format!("state-ok, and got {responses}")),
    }
}
