//! Serves the MCP suites' application.
//!
//! `mcp-server STORE ACTOR` serves stdio. `mcp-server STORE URL ISSUER JWKS_URL` serves the endpoint known
//! as `URL` on a free loopback port, which it prints.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use capability_runtime::{Actor, Runtime, Store};
use capability_surfaces::mcp::{self, Bearer, Server};
use capability_tests::mcp::{Books, governance};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let builder = Runtime::builder(governance()).state(Books::default());
    match arguments.as_slice() {
        [store, actor] => {
            let runtime = builder.store(Store::open(store).await?).build()?;
            mcp::stdio(runtime, Actor::user(actor)).await?;
        }
        [store, url, issuer, jwks] => {
            let page = url.replace("/mcp", "/approvals");
            let builder = builder.approval_link(move |id| format!("{page}/{id}"));
            let runtime = builder.store(Store::open(store).await?).build()?;
            let endpoint = Server::new(runtime.clone()).http(url, Bearer::new(issuer, jwks)?)?;
            let page = axum::routing::post(approve).with_state(runtime);
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
            println!("{}", listener.local_addr()?.port());
            axum::serve(listener, endpoint.router().route("/approvals/{id}", page)).await?;
        }
        _ => anyhow::bail!("usage: mcp-server STORE ACTOR | mcp-server STORE URL ISSUER JWKS_URL"),
    }
    Ok(())
}

/// Stands for the application's approval page. The body names the user that its session would.
async fn approve(
    State(runtime): State<Runtime>,
    Path(id): Path<String>,
    user: String,
) -> StatusCode {
    let approved = runtime.approvals().approve(&id.into(), &Actor::user(user)).await;
    approved.map_or(StatusCode::FORBIDDEN, |_| StatusCode::NO_CONTENT)
}
