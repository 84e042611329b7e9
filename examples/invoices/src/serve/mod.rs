//! One runtime behind every HTTP surface. Each module adds its own routes.

mod assistant;
mod console;
mod credentials;
mod listen;
mod mcp;
mod page;
mod sign_in;

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context as _, Result};
use axum::Router;
use capability_runtime::{Builder, Runtime};
use capability_surfaces::{SignIn, http};
use credentials::Credentials;
use invoices::staff;
use tokio::net::TcpListener;

/// Where a sign-in link leads.
const HOME: &str = "/invoices";
/// The start of the link that a model passes on when its call must wait. The approval's id follows.
const APPROVAL_PAGE: &str = "/console/approvals/";
/// How long calls in flight may take to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);

/// What the routes are built from.
struct App {
    runtime: Runtime,
    /// As in `http://127.0.0.1:3000`.
    origin: String,
    credentials: Credentials,
    sign_in: SignIn,
}

pub async fn run(port: u16, runtime: Builder) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .with_context(|| format!("cannot listen on port {port}"))?;
    let address = listener.local_addr()?;
    let origin = format!("http://{address}");
    let approval_page = format!("{origin}{APPROVAL_PAGE}");
    let runtime = runtime.approval_link(move |id| format!("{approval_page}{id}")).build()?;
    let credentials = Credentials::new(address.port());
    let app =
        App { runtime, origin, sign_in: sign_in::by_cookie(credentials.clone()), credentials };

    let mcp = mcp::endpoint(&app)?;
    let api = http::capabilities(&app.runtime, app.sign_in.clone())
        .merge(http::approvals(&app.runtime, app.sign_in.clone()));
    let routes = Router::new()
        .nest("/api", api)
        .merge(sign_in::routes(&app))
        .merge(page::routes(&app))
        .merge(assistant::routes(&app))
        .merge(console::routes(&app))
        .merge(mcp.router());

    let stop = listen::stop_signal()?;
    announce(&app);
    let connections = listen::until(stop, listener, routes).await;
    mcp.close();
    app.runtime.shutdown(GRACE).await?;
    // Every call has its answer by now. A client that does not collect its own is not waited for.
    let _ = tokio::time::timeout(Duration::from_secs(1), connections.wait()).await;
    Ok(())
}

fn announce(app: &App) {
    println!("listening: {}", app.origin);
    println!("app: {}", sign_in::link(app, staff::controller(), HOME));
    println!("console: {}", sign_in::link(app, staff::controller(), console::PATH));
    println!("reviewer: {}", sign_in::link(app, staff::reviewer(), HOME));
    println!("analyst: {}", sign_in::link(app, staff::analyst(), HOME));
    for person in staff::everyone() {
        println!("token for {}: {}", person.id(), app.credentials.issue_bearer(person.clone()));
    }
    println!("mcp: {}", mcp::url(app));
}
