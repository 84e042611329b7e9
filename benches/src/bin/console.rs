//! The cost of the Inspector's list as the audit grows, and the memory and time that traces take.

use anyhow::{Result, ensure};
use axum::Router;
use axum::body::Body;
use axum::http::Request;
use benches::measure::{self, Target};
use benches::{governed, work};
use capability_runtime::trace::Capture;
use capability_runtime::{Invocation, Runtime, Scope, Store, Surface};
use capability_surfaces::SignIn;
use capability_surfaces::console::Console;
use http_body_util::BodyExt as _;
use tower::ServiceExt as _;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const BUFFER_BYTES: usize = 16 << 20;
const LISTINGS_BYTES: usize = 1 << 20;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    memory().await?;
    capturing().await?;
    let folder = tempfile::tempdir()?;
    let open = async |records: usize| {
        let store =
            Store::open(&format!("sqlite:{}/{records}.db", folder.path().display())).await?;
        filled(governed::runtime(store)?, records).await
    };
    pages(&open(10_000).await?, &open(1_000_000).await?).await
}

async fn call(runtime: &Runtime, actor: String, tool: &str, arguments: &str) -> Result<()> {
    runtime
        .gateway(Surface::Mcp)
        .call(Invocation::new(governed::staff(actor), tool, arguments))
        .await?;
    Ok(())
}

/// What capture holds is what the heap gives back when it ends.
async fn memory() -> Result<()> {
    measure::table("Heap held by traces, in MiB", &["Calls", "Held", "Bound", "Ratio"]);
    let (small, large) = (work::small().to_string(), work::rows(200).to_string());
    let loads = [
        ("100,000 small", 100_000, "quote", &small, false),
        ("2,000 of 20 KB", 2_000, "reverse", &large, false),
        ("10,000 small, each by a new actor who lists 300 tools", 10_000, "quote", &small, true),
    ];
    for (name, calls, tool, arguments, lists) in loads {
        let runtime = governed::runtime(Store::memory())?;
        let traces = runtime.capture(Capture::default().max_bytes(BUFFER_BYTES));
        for n in 0..calls {
            let actor = format!("actor-{}", n % 10_000);
            if lists {
                runtime.gateway(Surface::Mcp).list(&governed::staff(&actor), &Scope::all());
            }
            call(&runtime, actor, tool, arguments).await?;
        }
        let before = HEAP.current_usage();
        drop(traces);
        let bound = BUFFER_BYTES + if lists { LISTINGS_BYTES } else { 0 };
        let [held, bound] =
            [before - HEAP.current_usage(), bound].map(|bytes| bytes as f64 / f64::from(1 << 20));
        println!("| {name} | {held:.1} | {bound} | {} |", Target::AtMost(1.0).judge(held / bound));
    }
    Ok(())
}

async fn capturing() -> Result<()> {
    measure::table("A call, in µs", &["Work", "No console", "Captured", "Ratio"]);
    let (plain, watched) =
        (governed::runtime(Store::memory())?, governed::runtime(Store::memory())?);
    let _traces = watched.capture(Capture::default());
    for (name, tool, arguments) in
        [("small", "quote", work::small()), ("large", "reverse", work::rows(200))]
    {
        let arguments = arguments.to_string();
        let on = async |runtime| call(runtime, "ada".into(), tool, &arguments).await;
        measure::pair(async || on(&plain).await, async || on(&watched).await)
            .await?
            .print(name, Target::None);
    }
    Ok(())
}

/// The console of an audit of `records` calls by five actors.
async fn filled(runtime: Runtime, records: usize) -> Result<Router> {
    let arguments = work::small().to_string();
    for n in 0..records {
        call(&runtime, format!("actor-{}", n % 5), "quote", &arguments).await?;
    }
    runtime.store().flush().await?;
    let sign_in = SignIn::new(async |_| Ok(Some(governed::staff("operator"))));
    Ok(Console::new(&runtime, sign_in, |actor| actor.has_role("staff")).router())
}

async fn pages(few: &Router, many: &Router) -> Result<()> {
    measure::table(
        "The Inspector's list on SQLite, in µs",
        &["Page", "Of 10,000", "Of 1,000,000", "Ratio"],
    );
    let paths = [
        ("/calls", 50),
        ("/calls?actor=actor-3", 50),
        ("/calls?route=dom", 0),
        ("/calls?outcome=failed", 0),
    ];
    for (path, rows) in paths {
        let page = async |console: &Router| {
            let response = console.clone().oneshot(Request::get(path).body(Body::empty())?).await?;
            ensure!(response.status() == 200, "{path}: {}", response.status());
            let html = response.into_body().collect().await?.to_bytes();
            ensure!(
                str::from_utf8(&html)?.matches("./calls/").count() == rows,
                "{path}: not {rows} rows"
            );
            Ok(())
        };
        measure::pair(async || page(few).await, async || page(many).await)
            .await?
            .print(path, Target::AtMost(2.0));
    }
    Ok(())
}
