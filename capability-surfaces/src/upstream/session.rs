//! Reaches a server, and agrees on a revision of the protocol with it.

use std::sync::Arc;
use std::time::Duration;

use capability_runtime::log;
use rmcp::model::ProtocolVersion;
use rmcp::service::{
    ClientLifecycleMode, ClientServiceExt as _, NotificationContext, RunningService,
};
use rmcp::transport::Transport;
use rmcp::{ClientHandler, RoleClient};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::Command;
use tokio::sync::Notify;

use super::Error;
use super::pipe::Pipe;

/// How long the handshake may take, and then each listing.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

type Session = RunningService<RoleClient, Listener>;

/// Where a server is: a `tokio::process::Command` that starts it on stdio, a byte stream, a reader and a writer,
/// or an rmcp client transport, such as the one for Streamable HTTP. `Kind` is inferred.
pub trait Endpoint<Kind> {
    #[doc(hidden)]
    fn open(self, listener: Listener) -> impl Future<Output = Result<Session, Error>> + Send;
}

// These keep the implementations apart, since one type could be both a stream and a transport.
pub enum Program {}
pub enum Stream {}
pub enum Halves {}
pub enum Rmcp {}

impl Endpoint<Program> for Command {
    /// Some servers of the older era exit on any first request but `initialize`. It cannot simply go first: a
    /// server of both eras would then stay in the older one, where its definitions may differ from their pins.
    async fn open(mut self, listener: Listener) -> Result<Session, Error> {
        match shake(Pipe::spawn(&mut self)?, listener.clone(), either_era()).await {
            Ok(session) => return Ok(session),
            Err(cause) => log::warn(format_args!(
                "{} failed the handshake ({cause}); starting it again, with `initialize` first",
                self.as_std().get_program().display()
            )),
        }
        let pipe = Pipe::spawn(&mut self)?;
        shake(pipe, listener, ClientLifecycleMode::Initialize).await.map_err(Error::Handshake)
    }
}

impl<S: AsyncRead + AsyncWrite + Send + 'static> Endpoint<Stream> for S {
    async fn open(self, listener: Listener) -> Result<Session, Error> {
        Endpoint::<Halves>::open(tokio::io::split(self), listener).await
    }
}

impl<R, W> Endpoint<Halves> for (R, W)
where
    R: AsyncRead + Send + Unpin + 'static,
    W: AsyncWrite + Send + Unpin + 'static,
{
    async fn open(self, listener: Listener) -> Result<Session, Error> {
        Endpoint::<Rmcp>::open(Pipe::new(self.0, self.1), listener).await
    }
}

impl<T: Transport<RoleClient> + 'static> Endpoint<Rmcp> for T {
    async fn open(self, listener: Listener) -> Result<Session, Error> {
        shake(self, listener, either_era()).await.map_err(|cause| {
            Error::Handshake(format!(
                "{cause}. If this is a program that needs `initialize` first, pass its `Command`, \
                 so that it can be started again"
            ))
        })
    }
}

/// Declares no client capability, so the server cannot ask the user or a model for anything.
#[derive(Clone, Default)]
pub struct Listener {
    pub(super) changed: Arc<Notify>,
}

impl ClientHandler for Listener {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }
}

fn either_era() -> ClientLifecycleMode {
    ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: None,
    }
}

async fn shake(
    transport: impl Transport<RoleClient> + 'static,
    listener: Listener,
    lifecycle: ClientLifecycleMode,
) -> Result<Session, String> {
    patiently(listener.serve_with_lifecycle(transport, lifecycle)).await
}

pub(super) async fn patiently<T>(
    work: impl Future<Output = Result<T, impl ToString>>,
) -> Result<T, String> {
    let silent = |_| format!("no answer came in {} seconds", PATIENCE.as_secs());
    tokio::time::timeout(PATIENCE, work).await.map_err(silent)?.map_err(|error| error.to_string())
}
