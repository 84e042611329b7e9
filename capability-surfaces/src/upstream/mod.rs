//! Runs the admitted tools of another MCP server, through rmcp's client.

mod call;
mod listing;
mod output;
mod pipe;
mod session;

use std::sync::Arc;

use capability_runtime::manifest::ToolList;
use capability_runtime::outside::UnknownOrigin;
use capability_runtime::{Runtime, log};
use tokio_util::task::AbortOnDropHandle;

use self::call::Calls;
use self::listing::Server;
pub use self::session::Endpoint;
use self::session::Listener;

/// Why another server cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The governance admits nothing from it.
    #[error(transparent)]
    UnknownOrigin(#[from] UnknownOrigin),
    /// Its program, named here, did not start.
    #[error("{0} could not be started: {1}")]
    Start(String, std::io::Error),
    /// It did not complete the handshake.
    #[error("the MCP handshake failed: {0}")]
    Handshake(String),
    /// It did not list its tools.
    #[error("the server did not list its tools: {0}")]
    Listing(String),
}

/// A connection to another MCP server. Its admitted tools are offered until this is dropped or the server ends.
#[must_use = "dropping it disconnects the server"]
#[derive(Debug)]
pub struct Upstream(AbortOnDropHandle<()>);

impl Upstream {
    /// Connects the server that `Governance::admit` calls `origin`.
    pub async fn connect<Kind>(
        runtime: &Runtime,
        origin: &str,
        endpoint: impl Endpoint<Kind>,
    ) -> Result<Self, Error> {
        let listener = Listener::default();
        let session = endpoint.open(listener.clone()).await?;
        let server = Arc::new(Server::new(origin, session.peer().clone(), listener.changed));
        server.attach(runtime.connect(origin, Calls(Arc::downgrade(&server)))?).await?;

        Ok(Self(AbortOnDropHandle::new(tokio::spawn(async move {
            let origin = &server.origin;
            tokio::select! {
                _ = session.waiting() => log::warn(format_args!("`{origin}` has disconnected, so its tools are withdrawn")),
                ((), ()) = futures_util::future::join(server.watch(), server.subscribe()) => {}
            }
        }))))
    }

    /// Waits until the server has gone, which is the time to connect again.
    pub async fn closed(self) {
        let _ = self.0.await;
    }
}

/// Asks a server for all its tools, once.
#[doc(hidden)]
pub async fn list_tools<Kind>(endpoint: impl Endpoint<Kind>) -> Result<ToolList, Error> {
    let session = endpoint.open(Listener::default()).await?;
    let tools = listing::list(session.peer()).await;
    let _ = session.cancel().await;
    tools
}
