//! What an MCP server offers, whatever its transport.

use std::sync::Arc;

use capability_runtime::{Runtime, Scope};
use rmcp::ServerHandler;
use rmcp::model::Implementation;

use super::Error;
use super::compose::{self, Alone};

/// An MCP server that has yet to be given a transport.
///
/// `H` is the rmcp handler that it was [composed](Self::compose) with.
#[must_use]
pub struct Server<H = Alone> {
    pub(super) runtime: Runtime,
    pub(super) options: Options,
    pub(super) other: Arc<dyn Fn() -> H + Send + Sync>,
}

pub(super) struct Options {
    pub(super) identity: Option<Implementation>,
    pub(super) instructions: Option<String>,
    pub(super) scope: Scope,
    pub(super) fast_lane: bool,
    pub(super) composed: bool,
    pub(super) ungoverned: Vec<String>,
    #[cfg(feature = "mcp-http")]
    pub(super) sessions: bool,
}

impl Server {
    /// A server for the capabilities of `runtime` that are exposed on `mcp`.
    pub fn new(runtime: Runtime) -> Self {
        let options = Options {
            identity: None,
            instructions: None,
            scope: Scope::all(),
            fast_lane: true,
            composed: false,
            ungoverned: Vec::new(),
            #[cfg(feature = "mcp-http")]
            sessions: true,
        };
        Self { runtime, options, other: Arc::new(|| Alone) }
    }

    /// Also serves the prompts, resources and tools of an existing rmcp handler.
    ///
    /// `handler` is called for each connection, session or stateless request, as rmcp's own factory is. It
    /// finds the caller's [`Actor`](capability_runtime::Actor) in each request's `context.extensions`.
    ///
    /// Its tools are **not governed**, and are named in a warning when the server starts.
    ///
    /// # Errors
    ///
    /// If one of its tools has the name of a capability, or if it declares tools and will not list them.
    pub async fn compose<H: ServerHandler>(
        self,
        handler: impl Fn() -> H + Send + Sync + 'static,
    ) -> Result<Server<H>, Error> {
        let ungoverned = compose::ungoverned(&self.runtime, handler()).await?;
        let options = Options { ungoverned, composed: true, ..self.options };
        Ok(Server { runtime: self.runtime, options, other: Arc::new(handler) })
    }
}

impl<H> Server<H> {
    /// The name and version that clients show. The default is the composed handler's, or else the
    /// executable's name.
    pub fn named(mut self, name: impl Into<String>, version: impl Into<String>) -> Self {
        self.options.identity = Some(Implementation::new(name, version));
        self
    }

    /// Tells the model how to use the server as a whole.
    pub fn instructions(mut self, text: impl Into<String>) -> Self {
        self.options.instructions = Some(text.into());
        self
    }

    /// Lists only the capabilities in `scope`. A scope is never authority: the rest can still be called.
    pub fn scope(mut self, scope: Scope) -> Self {
        self.options.scope = scope;
        self
    }

    /// The names of the composed handler's tools, which no policy, approval or audit covers.
    pub fn ungoverned(&self) -> &[String] {
        &self.options.ungoverned
    }

    /// Sends every request through rmcp, so that tests can hold the fast lane to rmcp's answers.
    #[doc(hidden)]
    pub fn without_fast_lane(mut self) -> Self {
        self.options.fast_lane = false;
        self
    }
}
