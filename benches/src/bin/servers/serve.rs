//! The servers under test. They are this same program, so they share its profile, allocator and tokio flavour.

use std::sync::Arc;

use anyhow::Result;
use axum::serve::ListenerExt as _;
use benches::governed;
use benches::ungoverned::Plain;
use capability_runtime::Store;
use capability_surfaces::mcp::{Identity, Server};
use rmcp::ServiceExt as _;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

/// Serves ours on `store`, or rmcp if there is none. Over HTTP, it prints the port.
pub async fn serve(store: Option<&str>, http: bool) -> Result<()> {
    let ours = match store {
        Some(url) => Some(Server::new(governed::runtime(Store::open(url).await?)?)),
        None => None,
    };
    let actor = governed::staff("ada");
    if !http {
        match ours {
            Some(ours) => ours.stdio(actor).await?,
            None => drop(Plain.serve(rmcp::transport::io::stdio_pipes()).await?.waiting().await?),
        }
        return Ok(());
    }

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let router = match ours {
        Some(ours) => {
            let identity = Identity::resolver(move |_| std::future::ready(Ok(actor.clone())));
            ours.without_sessions().http(&format!("http://{address}/mcp"), identity)?.router()
        }
        None => {
            let config = StreamableHttpServerConfig::default()
                .with_legacy_session_mode(false)
                .with_json_response(true);
            let service = StreamableHttpService::new(
                || Ok(Plain),
                Arc::new(NeverSessionManager::default()),
                config,
            );
            axum::Router::new().route_service("/mcp", service)
        }
    };
    println!("{}", address.port());
    Ok(axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await?)
}
