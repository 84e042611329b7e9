//! Finding out, at start-up, which tools a composed rmcp handler brings.

use std::collections::BTreeSet;
use std::sync::Arc;

use capability_runtime::Runtime;
use rmcp::model::{
    ClientRequest, JsonRpcMessage, ListToolsRequest, ListToolsResult, PaginatedRequestParams,
    RequestId, ServerResult,
};
use rmcp::service::serve_directly;
use rmcp::transport::OneshotTransport;
use rmcp::{RoleServer, ServerHandler};

use super::Error;

/// The handler of a [`Server`](super::Server) that serves only capabilities.
#[derive(Debug)]
pub struct Alone;

impl ServerHandler for Alone {}

/// The sorted names of `handler`'s tools, provided that none is also a capability's.
pub(super) async fn ungoverned(
    runtime: &Runtime,
    handler: impl ServerHandler,
) -> Result<Vec<String>, Error> {
    let mut names = BTreeSet::new();
    let mut cursors = BTreeSet::new();
    let mut next = handler.get_info().capabilities.tools.map(|_| None);
    let handler = Arc::new(handler);
    while let Some(cursor) = next {
        let page = page(handler.clone(), cursor).await?;
        names.extend(page.tools.into_iter().map(|tool| tool.name.into_owned()));
        next = page.next_cursor.filter(|cursor| cursors.insert(cursor.clone())).map(Some);
    }
    // Capabilities that are not exposed on `mcp` count too: an old tool would be a way round that choice.
    let shadowed: Vec<_> = runtime
        .contracts()
        .map(|contract| contract.tool_name().to_owned())
        .filter(|name| names.contains(name))
        .collect();
    if shadowed.is_empty() {
        Ok(names.into_iter().collect())
    } else {
        Err(Error::Shadowed(shadowed))
    }
}

async fn page(
    handler: impl ServerHandler,
    cursor: Option<String>,
) -> Result<ListToolsResult, Error> {
    let request =
        ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
    let request =
        JsonRpcMessage::request(ClientRequest::ListToolsRequest(request), RequestId::Number(0));
    let (transport, mut answers) = OneshotTransport::<RoleServer>::new(request);
    let _running = serve_directly(handler, transport, None);
    while let Some(message) = answers.recv().await {
        match message {
            JsonRpcMessage::Response(response) => match response.result {
                ServerResult::ListToolsResult(page) => return Ok(page),
                _ => break,
            },
            JsonRpcMessage::Error(error) => return Err(Error::Unlisted(error.error.to_string())),
            JsonRpcMessage::Request(_) => break,
            JsonRpcMessage::Notification(_) => {}
        }
    }
    Err(Error::Unlisted("it did not answer `tools/list` with a list".into()))
}
