//! The composed rmcp handler: prompts, resources, completion, logging and subscriptions.

use std::sync::Arc;

use rmcp::model::*;
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::broadcast;

use crate::{rounds, tools};

pub type Context = RequestContext<RoleServer>;

const PNG: &str = "iVBORw0KGgo=";

#[derive(Clone)]
pub struct Rest {
    pub states: Arc<RequestStateCodec>,
    pub changes: broadcast::Sender<List>,
}

#[derive(Clone, Copy)]
pub enum List {
    Tools,
    Prompts,
}

impl Rest {
    pub fn new() -> anyhow::Result<Self> {
        let states = RequestStateCodec::try_new(*b"a key that only this fixture has")?;
        Ok(Self { states: states.into(), changes: broadcast::channel(16).0 })
    }
}

/// The suite describes each answer as JSON, so they are written that way here.
pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    serde_json::from_value(value)
        .map_err(|cause| ErrorData::internal_error(cause.to_string(), None))
}

pub fn text(text: impl Into<String>) -> Value {
    json!({"type": "text", "text": text.into()})
}

impl ServerHandler for Rest {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_logging()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_subscribe()
            .enable_tools()
            .enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        tools::list()
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        tools::call(self, &request, &context).await
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        let prompts = [
            ("test_simple_prompt", [].as_slice()),
            ("test_prompt_with_arguments", &["arg1", "arg2"]),
            ("test_prompt_with_embedded_resource", &["resourceUri"]),
            ("test_prompt_with_image", &[]),
            ("test_input_required_result_prompt", &[]),
        ];
        let prompts = prompts.map(|(name, arguments)| {
            let arguments: Vec<_> = arguments.iter().map(|name| json!({"name": name, "required": true})).collect();
            json!({"name": name, "description": "A prompt of the conformance suite.", "arguments": arguments})
        });
        typed(json!({"prompts": prompts}))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let argument = |name: &str| arguments[name].as_str().unwrap_or_default();
        let contents = match request.name.as_str() {
            "test_simple_prompt" => vec![text("This is a simple prompt for testing.")],
            "test_prompt_with_arguments" => {
                vec![text(format!(
                    "Prompt with arguments: arg1='{}', arg2='{}'",
                    argument("arg1"),
                    argument("arg2")
                ))]
            }
            "test_prompt_with_embedded_resource" => {
                let resource = json!({"uri": argument("resourceUri"), "mimeType": "text/plain", "text": "Embedded."});
                vec![
                    json!({"type": "resource", "resource": resource}),
                    text("Process the resource above."),
                ]
            }
            "test_prompt_with_image" => {
                vec![
                    json!({"type": "image", "data": PNG, "mimeType": "image/png"}),
                    text("Analyze the image above."),
                ]
            }
            "test_input_required_result_prompt" => {
                match json!(request.input_responses)["user_context"]["content"]["context"].as_str()
                {
                    Some(context) => vec![text(context)],
                    None => {
                        return rounds::ask(
                            json!({"user_context": rounds::form("context", "string")}),
                            None,
                        );
                    }
                }
            }
            _ => return Err(ErrorData::invalid_params("There is no such prompt.", None)),
        };
        let messages: Vec<_> =
            contents.iter().map(|content| json!({"role": "user", "content": content})).collect();
        typed::<GetPromptResult>(json!({"messages": messages})).map(Into::into)
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let resources = ["static-text", "static-binary", "watched-resource"].map(|name| {
            json!({"uri": format!("test://{name}"), "name": name, "description": "A resource of the conformance suite."})
        });
        typed(json!({"resources": resources}))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        typed(
            json!({"resourceTemplates": [{"uriTemplate": "test://template/{id}/data", "name": "template"}]}),
        )
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = request.uri.as_str();
        let id = uri.strip_prefix("test://template/").and_then(|rest| rest.strip_suffix("/data"));
        let content = match (uri, id) {
            ("test://static-text" | "test://watched-resource", _) => {
                json!({"uri": uri, "mimeType": "text/plain", "text": "This is the content of the static text resource."})
            }
            ("test://static-binary", _) => {
                json!({"uri": uri, "mimeType": "image/png", "blob": PNG})
            }
            (_, Some(id)) => {
                json!({"uri": uri, "mimeType": "application/json", "text": json!({"id": id}).to_string()})
            }
            _ => {
                return Err(ErrorData::resource_not_found(
                    "Resource not found",
                    Some(json!({"uri": uri})),
                ));
            }
        };
        typed::<ReadResourceResult>(json!({"contents": [content]})).map(Into::into)
    }

    // No resource ever changes, so there is nothing to keep track of.
    async fn subscribe(&self, _: SubscribeRequestParams, _: Context) -> Result<(), ErrorData> {
        Ok(())
    }

    async fn unsubscribe(&self, _: UnsubscribeRequestParams, _: Context) -> Result<(), ErrorData> {
        Ok(())
    }

    async fn set_level(&self, _: SetLevelRequestParams, _: Context) -> Result<(), ErrorData> {
        Ok(())
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.changes.subscribe();
        while let Some(Ok(list)) =
            context.request_context().ct.run_until_cancelled(changes.recv()).await
        {
            // The sink refuses what the client did not ask for.
            let _ = match list {
                List::Tools => context.sink().notify_tool_list_changed().await,
                List::Prompts => context.sink().notify_prompt_list_changed().await,
            };
        }
        Ok(())
    }
}
