//! MCP over a pair of byte streams, one message a line.

mod announce;
mod connection;
mod outbox;
mod streams;
mod transport;

use std::future::pending;

use capability_runtime::Actor;
use rmcp::ServerHandler;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::task::AbortOnDropHandle;

use super::handler::Handler;
use super::tools::{Announce, Tools};
use super::{Error, Server};

impl<H: ServerHandler> Server<H> {
    /// Serves one client on this process's standard input and output, as `actor`.
    ///
    /// From here on the two streams belong to the protocol: whatever else the process or its children print
    /// goes to standard error, and whatever else they read is empty. Each call that waits for a person is
    /// announced on standard error, with the command that approves it.
    ///
    /// It returns when the input ends, or on Ctrl-C or `SIGTERM`, once calls in flight have been answered and
    /// the runtime has shut down.
    ///
    /// # Errors
    ///
    /// If the streams cannot be read or written, or the handshake fails. A client that goes away is no error.
    pub async fn stdio(self, actor: Actor) -> Result<(), Error> {
        let stop = streams::stop_signal()?;
        let (input, output, _modes) = streams::take()?;
        let announce = announce::approval_commands(self.runtime.store().url());
        self.run(actor, input, output, stop, Some(announce)).await
    }

    /// Serves one client on any pair of streams, as `actor`, and shuts the runtime down when the input ends.
    ///
    /// The client is trusted to ask its user, as on [`stdio`](Self::stdio), so the streams must be local.
    ///
    /// # Errors
    ///
    /// As for [`stdio`](Self::stdio).
    pub async fn serve(
        self,
        actor: Actor,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Result<(), Error> {
        self.run(actor, Box::new(input), Box::new(output), pending(), None).await
    }

    async fn run(
        self,
        actor: Actor,
        input: streams::Input,
        output: streams::Output,
        stop: impl Future<Output = ()> + Send + 'static,
        announce: Option<Announce>,
    ) -> Result<(), Error> {
        // The client started this process, so it already holds all that its user does.
        let tools = Tools::new(&self.runtime, self.options, true, announce);
        let handler = Handler { tools, other: (self.other)() };
        // As a task it runs on the thread that saw the input arrive. `main` would have to be woken by it.
        let serving =
            tokio::spawn(connection::serve(self.runtime, handler, actor, input, output, stop));
        AbortOnDropHandle::new(serving).await.map_err(std::io::Error::other)?
    }
}
