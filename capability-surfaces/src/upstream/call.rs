//! Sends one call, and says what its answer shows about whether it ran.

use std::sync::Weak;
use std::time::Duration;

use capability_runtime::Rich;
use capability_runtime::outside::{Executor, Mishap, Task};
use futures_util::FutureExt as _;
use futures_util::future::BoxFuture;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ErrorCode, JsonObject};
use rmcp::service::Peer;
use rmcp::{ErrorData, RoleClient, ServiceError};
use serde_json::Value;

use super::listing::Server;
use super::output;

/// The pause before a call is sent again with the state that the server gave it. It doubles up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Weak, since the server's connection holds it.
pub(super) struct Calls(pub(super) Weak<Server>);

impl Executor for Calls {
    fn refresh(&self) -> BoxFuture<'static, ()> {
        let server = self.0.upgrade();
        async move {
            if let Some(server) = server {
                server.refresh().await;
            }
        }
        .boxed()
    }

    fn execute(&self, task: Task) -> BoxFuture<'static, Result<Rich<Value>, Mishap>> {
        let parse = |Rich { value, content }: Rich<String>| match value.parse() {
            Ok(value) => Ok(Rich { value, content }),
            Err(error) => Err(Mishap::Lost(format!("{error}"))),
        };
        self.execute_to_text(task).map(move |answer| answer.and_then(parse)).boxed()
    }

    fn execute_to_text(&self, task: Task) -> BoxFuture<'static, Result<Rich<String>, Mishap>> {
        let peer = self.0.upgrade().map(|server| server.peer.clone());
        let peer = peer.filter(|peer| !peer.is_transport_closed());
        async move {
            let peer = peer.ok_or_else(|| Mishap::NotSent("the server has disconnected".into()))?;
            let request = CallToolRequestParams::new(task.name.clone())
                .with_arguments(exactly(&task.arguments)?);
            output::of(send(&peer, request).await?, &task)
        }
        .boxed()
    }
}

/// Goes on for as long as the server asks only to be called again. The call's timeout ends that.
async fn send(
    peer: &Peer<RoleClient>,
    mut request: CallToolRequestParams,
) -> Result<CallToolResult, Mishap> {
    let mut pause = FIRST_PAUSE;
    loop {
        match peer.call_tool_once(request.clone()).await {
            Ok(CallToolResponse::Complete(result)) => return Ok(result),
            Ok(CallToolResponse::InputRequired(more))
                if more.request_state.is_some()
                    && more.input_requests.as_ref().is_none_or(|asked| asked.is_empty()) =>
            {
                request.request_state = more.request_state;
            }
            Ok(_) => {
                let cause = "the server asked for input or started a task, which is not relayed";
                return Err(Mishap::Lost(cause.into()));
            }
            // Refusing a later round says nothing of what the earlier ones did.
            Err(ServiceError::McpError(error)) if request.request_state.is_none() => {
                return Err(mishap_of(error));
            }
            Err(error) => return Err(Mishap::Lost(error.to_string())),
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

/// Only what is said about the arguments is meant for a model. Any other text goes to the log.
fn mishap_of(error: ErrorData) -> Mishap {
    let cause = format!("the server answered with an error: {error}");
    match error.code {
        // The TypeScript SDK also gives this code when a tool has run and its result breaks its output schema.
        ErrorCode::INVALID_PARAMS if error.message.contains("structured content") => {
            Mishap::Lost(cause)
        }
        ErrorCode::INVALID_PARAMS => Mishap::Refused(error.message.into()),
        ErrorCode::PARSE_ERROR
        | ErrorCode::INVALID_REQUEST
        | ErrorCode::METHOD_NOT_FOUND
        | ErrorCode::HEADER_MISMATCH
        | ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY
        | ErrorCode::UNSUPPORTED_PROTOCOL_VERSION => Mishap::NotSent(cause),
        _ => Mishap::Lost(cause),
    }
}

/// rmcp sends a `Value`, which would round a number that fits neither 64 bits nor a double.
fn exactly(arguments: &str) -> Result<JsonObject, Mishap> {
    let value: Value =
        serde_json::from_str(arguments).map_err(|error| Mishap::NotSent(error.to_string()))?;
    let is_exact = output::is_exact(arguments, &value);
    match value {
        Value::Object(object) if is_exact => Ok(object),
        _ => Err(Mishap::Refused(
            "A number in the arguments would be rounded on its way to this tool, so the call was not \
             sent. Use an integer that fits 64 bits, or at most 15 significant digits."
                .into(),
        )),
    }
}
