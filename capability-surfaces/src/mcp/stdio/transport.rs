//! rmcp's end of a connection: the messages that the fast lane leaves, and their answers.

use std::sync::Arc;

use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::{ErrorData, RoleServer};
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::outbox::Outbox;
use crate::mcp::verbatim;

pub(super) struct Transport {
    pub(super) inbox: mpsc::Receiver<ClientJsonRpcMessage>,
    pub(super) outbox: Arc<Outbox>,
}

impl rmcp::transport::Transport<RoleServer> for Transport {
    type Error = serde_json::Error;

    /// The line is added at once, so that lines keep rmcp's order. The sender then waits for the client.
    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let outbox = self.outbox.clone();
        let sent = serde_json::to_vec(&message)
            .map(|line| outbox.post(|out| out.extend_from_slice(&verbatim::open(&line))));
        async move {
            outbox.room().await;
            sent
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// As much of a message as says whether to answer it, and under which id.
pub(super) struct Shape<'a>(std::collections::BTreeMap<String, &'a RawValue>);

impl<'a> Shape<'a> {
    pub(super) fn of(message: &'a [u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(message).map(Self)
    }

    pub(super) fn request_id(&self) -> Option<RequestId> {
        serde_json::from_str(self.0.get("id").filter(|_| self.wants_answer())?.get()).ok()
    }

    /// Notifications and responses are never answered, or two peers could trade errors for ever.
    fn wants_answer(&self) -> bool {
        let has = |key| self.0.contains_key(key);
        if has("method") { has("id") } else { !has("result") && !has("error") }
    }
}

/// The answer to a line that rmcp cannot read, if it should have one.
pub(super) fn refusal(
    line: &[u8],
    cause: &serde_json::Error,
) -> Option<(ErrorData, Option<RequestId>)> {
    let invalid = || ErrorData::invalid_request(format!("Invalid request: {cause}"), None);
    match Shape::of(line) {
        Ok(shape) => shape.wants_answer().then(|| (invalid(), shape.request_id())),
        Err(error) if error.is_data() && serde_json::from_slice::<&RawValue>(line).is_ok() => {
            Some((invalid(), None))
        }
        Err(_) => Some((ErrorData::parse_error(format!("Parse error: {cause}"), None), None)),
    }
}
