//! Accepts connections. `axum::serve` would do, but it waits for ever for the head of a request.

use std::io;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const HEAD_BYTES: usize = 64 << 10;

/// Serves `routes` until `stop`, and returns the connections that are still finishing a request.
pub async fn until(
    stop: impl Future<Output = ()>,
    mut listener: TcpListener,
    routes: Router,
) -> TaskTracker {
    let (connections, stopping, mut stop) =
        (TaskTracker::new(), CancellationToken::new(), pin!(stop));
    loop {
        tokio::select! {
            // axum's `accept` rides out errors, such as having no file descriptor left.
            (stream, _) = Listener::accept(&mut listener) => {
                connections.spawn(converse(stream, routes.clone(), stopping.clone()));
            }
            () = &mut stop => break,
        }
    }
    stopping.cancel();
    connections.close();
    connections
}

/// An error here is one client's broken connection, and ends only that.
async fn converse(
    stream: TcpStream,
    routes: Router,
    stopping: CancellationToken,
) -> anyhow::Result<()> {
    stream.set_nodelay(true)?;
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIMEOUT)
            .max_buf_size(HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes))
            .with_upgrades()
    );
    if let Some(ended) = stopping.run_until_cancelled(connection.as_mut()).await {
        return Ok(ended?);
    }
    connection.as_mut().graceful_shutdown();
    Ok(connection.await?)
}

/// Ctrl-C or `SIGTERM`, heard from now on.
#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Ctrl-C, heard from now on.
#[cfg(windows)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
