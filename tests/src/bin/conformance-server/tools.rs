//! The suite's tools that talk to the client themselves, which a capability cannot do.

use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::*;
use serde_json::{Value, json};

use crate::handler::{Context, List, Rest, text, typed};
use crate::rounds;

/// Each with its one argument, if it has one.
const TOOLS: [(&str, Option<&str>); 8] = [
    ("test_tool_with_logging", None),
    ("test_sampling", Some("prompt")),
    ("test_elicitation", Some("message")),
    ("test_elicitation_sep1034_defaults", None),
    ("test_elicitation_sep1330_enums", None),
    ("test_missing_capability", None),
    ("test_trigger_tool_change", None),
    ("test_trigger_prompt_change", None),
];

pub fn list() -> Result<ListToolsResult, ErrorData> {
    let in_rounds = rounds::TOOLS.map(|name| (format!("{}{name}", rounds::PREFIX), None));
    let tools =
        TOOLS.map(|(name, argument)| (name.to_owned(), argument)).into_iter().chain(in_rounds);
    let tools = tools.map(|(name, argument)| {
        let schema = match argument {
            Some(name) => json!({"type": "object", "properties": {name: {"type": "string"}}, "required": [name]}),
            None => json!({"type": "object", "properties": {}}),
        };
        json!({"name": name, "description": "An ungoverned tool of the conformance suite.", "inputSchema": schema})
    });
    typed(json!({"tools": Vec::from_iter(tools)}))
}

pub fn done(said: impl Into<String>) -> Result<CallToolResponse, ErrorData> {
    typed::<CallToolResult>(json!({"content": [text(said)]})).map(Into::into)
}

pub async fn call(
    rest: &Rest,
    request: &CallToolRequestParams,
    context: &Context,
) -> Result<CallToolResponse, ErrorData> {
    let arguments = json!(request.arguments);
    let titled =
        json!([{"const": "value1", "title": "First"}, {"const": "value2", "title": "Second"}]);
    match &*request.name {
        "test_tool_with_logging" => {
            for line in
                ["Tool execution started", "Tool processing data", "Tool execution completed"]
            {
                let message = typed(json!({"level": "info", "data": line}))?;
                context.peer.notify_logging_message(message).await.map_err(unreachable_client)?;
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            done("Logged.")
        }
        "test_sampling" => {
            let request = rounds::sampling(arguments["prompt"].as_str().unwrap_or_default());
            done(format!("LLM response: {}", ask(context, request).await?["content"]["text"]))
        }
        "test_elicitation" => {
            let fields = json!({"username": {"type": "string"}, "email": {"type": "string"}});
            elicit(context, &arguments["message"], fields).await
        }
        "test_elicitation_sep1034_defaults" => {
            let fields = json!({
                "name": {"type": "string", "default": "John Doe"},
                "age": {"type": "integer", "default": 30},
                "score": {"type": "number", "default": 95.5},
                "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
                "verified": {"type": "boolean", "default": true},
            });
            elicit(context, &json!("Check the defaults."), fields).await
        }
        "test_elicitation_sep1330_enums" => {
            let untitled = json!({"type": "string", "enum": ["option1", "option2", "option3"]});
            let fields = json!({
                "untitledSingle": untitled,
                "titledSingle": {"type": "string", "oneOf": titled},
                "legacyEnum": {"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
                "untitledMulti": {"type": "array", "items": untitled},
                "titledMulti": {"type": "array", "items": {"anyOf": titled}},
            });
            elicit(context, &json!("Choose."), fields).await
        }
        "test_missing_capability" => {
            match context.client_capabilities().and_then(|client| client.sampling) {
                Some(_) => done("The client can sample."),
                None => Err(ErrorData::missing_required_client_capability(typed(
                    json!({"sampling": {}}),
                )?)),
            }
        }
        "test_trigger_tool_change" => {
            done(format!("Told {} listeners.", rest.changes.send(List::Tools).unwrap_or(0)))
        }
        "test_trigger_prompt_change" => {
            done(format!("Told {} listeners.", rest.changes.send(List::Prompts).unwrap_or(0)))
        }
        _ => rounds::call(rest, request, context),
    }
}

async fn elicit(
    context: &Context,
    message: &Value,
    fields: Value,
) -> Result<CallToolResponse, ErrorData> {
    let params =
        json!({"message": message, "requestedSchema": {"type": "object", "properties": fields}});
    let answer = ask(context, json!({"method": "elicitation/create", "params": params})).await?;
    done(format!(
        "Elicitation completed: action={}, content={}",
        answer["action"], answer["content"]
    ))
}

async fn ask(context: &Context, request: Value) -> Result<Value, ErrorData> {
    Ok(json!(context.peer.send_request(typed(request)?).await.map_err(unreachable_client)?))
}

fn unreachable_client(cause: rmcp::ServiceError) -> ErrorData {
    ErrorData::internal_error(cause.to_string(), None)
}
