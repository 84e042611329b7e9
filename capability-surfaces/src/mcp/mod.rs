//! Serves capabilities to MCP clients, on stdio and over Streamable HTTP.
//!
//! [`rmcp`] owns the protocol. In front of it, on both transports, a fast lane answers ordinary `tools/list`
//! and `tools/call` requests from their bytes. Both ways make the call in `call` and build the result in
//! `results`.

mod arguments;
mod call;
mod compose;
mod definition;
mod handler;
#[cfg(feature = "mcp-http")]
mod http;
mod lane;
mod progress;
mod question;
mod results;
mod server;
mod stdio;
mod tools;
mod verbatim;

use capability_runtime::{Actor, Runtime, StoreError};
pub use compose::Alone;
#[doc(hidden)]
pub use definition::tool;
#[cfg(feature = "jwt")]
pub use http::{Bearer, Claims};
#[cfg(feature = "mcp-http")]
pub use http::{Denial, Http, Identity};
pub use rmcp;
pub use server::Server;

/// Serves the capabilities exposed on `mcp` over this process's standard input and output, as `actor`.
///
/// It returns once the input has ended or the process was told to stop, and the runtime has shut down.
/// [`Server::stdio`] has the details, and [`Server`] has the options.
pub async fn stdio(runtime: Runtime, actor: Actor) -> Result<(), Error> {
    Server::new(runtime).stdio(actor).await
}

/// Why a server could not start, or had to stop.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Reading from the client or writing to it failed.
    #[error("the MCP connection failed: {0}")]
    Io(#[from] std::io::Error),
    /// The audit could not be flushed at shutdown.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The client and the server could not agree on how to begin.
    #[error("the MCP handshake failed: {0}")]
    Handshake(String),
    /// Tools of the composed handler have the names of capabilities.
    #[error(
        "the composed handler has ungoverned tools with the names of capabilities: {}; remove them from the handler",
        .0.join(", ")
    )]
    Shadowed(Vec<String>),
    /// The composed handler would not say which tools it has.
    #[error("the composed handler did not list its tools: {0}")]
    Unlisted(String),
    /// A URL, an origin or a key set cannot be used.
    #[error("{0}")]
    Setting(String),
}
