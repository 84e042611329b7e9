//! `conformance-server --port N` serves what the official MCP conformance suite asks for, at `/mcp` on loopback.
//!
//! Tools that a capability can express are in `capabilities`. A composed rmcp handler supplies the rest.

#![allow(deprecated, reason = "the suite covers sampling, roots and logging")]

mod capabilities;
mod handler;
mod rounds;
mod tools;

use anyhow::Context as _;
use capability_runtime::{Actor, Governance, Runtime, Store};
use capability_surfaces::mcp::{Identity, Server};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let port: u16 = match arguments.as_slice() {
        [flag, port] if flag == "--port" => port.parse().context("the port must be 0 to 65535")?,
        _ => anyhow::bail!("usage: conformance-server --port N"),
    };
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    let url = format!("http://{}/mcp", listener.local_addr()?);

    let governance = Governance::new(capability_runtime::capabilities![crate]);
    let runtime = Runtime::builder(governance).store(Store::memory()).build()?;
    let handler = handler::Rest::new()?;
    let server = Server::new(runtime).compose(move || handler.clone()).await?;
    // The suite sends no credential.
    let identity = Identity::resolver(|_| async { Ok(Actor::user("conformance")) });
    let endpoint =
        server.named("conformance-server", env!("CARGO_PKG_VERSION")).http(&url, identity)?;
    println!("{url}");
    Ok(axum::serve(listener, endpoint.router()).await?)
}
