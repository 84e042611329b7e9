//! The benchmark's tools on tower-mcp.

#[expect(dead_code, reason = "the arguments are the client's business")]
#[path = "../../../src/work.rs"]
mod work;

use axum::serve::ListenerExt as _;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tower_mcp::{BoxError, CallToolResult, HttpTransport, McpRouter, StdioTransport, Tool, ToolBuilder};

fn tool<I, O>(name: &str, run: fn(I) -> O) -> Tool
where
    I: DeserializeOwned + JsonSchema + Send + Sync + 'static,
    O: Serialize + JsonSchema + 'static,
{
    let builder = ToolBuilder::new(name).description(work::DESCRIPTION).output_schema_for::<O>();
    builder.handler(move |input: I| async move { CallToolResult::from_serialize(&run(input)) }).build()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    let quotes = (4..work::TOOLS).map(|n| format!("quote_{n:03}")).chain(["quote".into(), "place".into()]);
    let router = quotes
        .fold(McpRouter::new().server_info("peer", "1"), |router, name| router.tool(tool(&name, work::quote)))
        .tool(tool("reverse", work::reverse))
        .tool(tool("search", |search: work::Search| search));
    if !std::env::args().any(|argument| argument == "--http") {
        return Ok(StdioTransport::new(router).run().await?);
    }
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", listener.local_addr()?.port());
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    Ok(axum::serve(listener, HttpTransport::new(router).into_router_at("/mcp")).await?)
}
