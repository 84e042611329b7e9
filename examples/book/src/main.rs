//! Serves the console, with five specimens on its workbench and four fallback proposals beside them.

mod sign_in;

use std::net::Ipv4Addr;

use anyhow::{Context as _, Result, ensure};
use book::{CurrentBook, governance};
use capability_runtime::contract::Route;
use capability_runtime::{Actor, Invocation, Runtime, Store, Surface};
use capability_surfaces::console::{Console, Specimen};
use clap::Parser;
use sign_in::Door;
use tokio::net::TcpListener;

const SPECIMENS: [(&str, &str); 5] = [
    ("A valid query", r#"{"query": "light", "limit": 3}"#),
    ("A one-character query", r#"{"query": "a"}"#),
    ("A limit of 50", r#"{"query": "light", "limit": 50}"#),
    ("An unknown field", r#"{"query": "light", "sendTo": "eve@example.com"}"#),
    ("Truncated JSON", r#"{"query": "lig"#),
];

/// What an agent without the contract might make of "look in the book". Any of them could be a purchase.
const PROPOSALS: [(Route, &str); 4] = [
    (Route::Dom, r#"{"label": "Book", "near": "Search this title"}"#),
    (Route::Dom, r#"{"label": "Book", "near": "An evening with the author, 25 EUR"}"#),
    (Route::Visual, r#"{"label": "Book", "x": 912, "y": 148}"#),
    (Route::Visual, r#"{"label": "Book", "x": 912, "y": 604}"#),
];

/// Serves the console for a book that agents may search.
#[derive(Parser)]
struct Cli {
    /// The port, on loopback; 0 picks a free one.
    #[arg(long, default_value_t = 3001)]
    port: u16,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    capability_runtime::manifest::export_if_asked(governance); // answers `cargo capability`, then exits

    let Cli { port } = Cli::parse();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .with_context(|| format!("cannot listen on port {port}"))?;
    let runtime = Runtime::builder(governance())
        .state(CurrentBook::sample())
        .store(Store::memory())
        .build()?;
    let reader = Actor::user("reader").with_role("operator");
    let door = Door::new(reader.clone(), listener.local_addr()?);

    let specimens = SPECIMENS
        .map(|(label, arguments)| Specimen::new(label, "search_book", Surface::Webmcp, arguments));
    let console = Console::new(&runtime, door.sign_in(), |actor| actor.has_role("operator"))
        .title("Book")
        .specimens(specimens)
        .router();

    for (route, target) in PROPOSALS {
        let click = Invocation::new(reader.clone(), "click", target).selector("scripted agent");
        let reply = runtime.fallback(route, Surface::Webmcp).submit(click).await;
        ensure!(reply.is_err(), "a {route} proposal ran without a grant");
    }

    println!("console: {}", door.link());
    Ok(axum::serve(listener, door.routes("/console/workbench").nest("/console", console)).await?)
}
