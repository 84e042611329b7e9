//! How time and memory grow with the catalogue, the input and the number of actors.

mod catalogues;

use std::hint::black_box;

use anyhow::{Result, ensure};
use benches::measure::{self, Target};
use benches::{governed, work};
use capability_runtime::manifest::Manifest;
use capability_runtime::{Gateway, Governance, Invocation, Rate, Runtime, Scope, Store, Surface};
use capability_surfaces::llm::{Provider, Toolbox};
use catalogues::{hundreds, ten, thousands};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    ensure!(!cfg!(debug_assertions), "build this with --release");
    measure::table("Growth", &["Work", "Smaller, µs", "Larger, µs", "Time", "Peak heap"]);
    with_the_catalogue().await?;
    with_the_input().await?;
    with_actors().await
}

/// Prints how much more `work` costs on the second of `sizes` than on the first.
async fn growth<T>(
    name: &str,
    most: f64,
    sizes: &[T; 2],
    work: impl AsyncFn(&T) -> Result<()>,
) -> Result<()> {
    let time =
        measure::pair(async || work(&sizes[0]).await, async || work(&sizes[1]).await).await?;
    let heap = async |size| {
        HEAP.reset_peak_usage();
        let before = HEAP.current_usage();
        work(size).await.map(|()| (HEAP.peak_usage() - before) as f64)
    };
    let (smaller, larger, target) =
        (heap(&sizes[0]).await?, heap(&sizes[1]).await?, Target::AtMost(most));
    println!(
        "| {name} | {:.1} | {:.1} | {} | {} |",
        time.first,
        time.second,
        target.judge(time.ratio),
        target.judge(larger / smaller)
    );
    Ok(())
}

fn start(governance: fn() -> Governance) -> Result<Runtime> {
    Ok(Runtime::builder(governance()).store(Store::memory()).build()?)
}

async fn call(gateway: &Gateway, tool: &str, arguments: &str) -> Result<()> {
    black_box(gateway.call(Invocation::new(governed::staff("ada"), tool, arguments)).await?);
    Ok(())
}

async fn with_the_catalogue() -> Result<()> {
    let (arguments, actor) = (work::small().to_string(), governed::staff("ada"));
    let gateways = [start(ten)?.gateway(Surface::Mcp), start(thousands)?.gateway(Surface::Mcp)];
    growth("A call, 10 to 3,000 capabilities", 1.1, &gateways, async |gateway| {
        call(gateway, "quote_7", &arguments).await
    })
    .await?;

    let sizes: [fn() -> Governance; 2] = [hundreds, thousands];
    growth("Start-up, 300 to 3,000", 12.0, &sizes, async |&governance| start(governance).map(drop))
        .await?;
    let runtimes = [start(hundreds)?, start(thousands)?];
    let list = async |runtime: &Runtime| {
        black_box(runtime.gateway(Surface::Mcp).list(&actor, &Scope::all()));
        Ok(())
    };
    growth("Listing, 300 to 3,000", 12.0, &runtimes, list).await?;
    let conversations = runtimes
        .each_ref()
        .map(|runtime| Toolbox::new(runtime).conversation(actor.clone(), "bench"));
    let block = async |conversation: &capability_surfaces::llm::Conversation| {
        black_box(conversation.tools(Provider::OpenAiChat));
        Ok(())
    };
    growth("A provider's tool block, 300 to 3,000", 12.0, &conversations, block).await?;

    let [smaller, larger] = sizes.map(|governance| {
        Manifest::of(governance()).map(|manifest| (governance, manifest.to_json()))
    });
    let snapshots = [smaller?, larger?];
    let check = async |(governance, snapshot): &(fn() -> Governance, String)| {
        let built = Manifest::read(Manifest::of(governance())?.to_json().as_bytes())?;
        ensure!(Manifest::read(snapshot.as_bytes())?.diff(&built).is_empty(), "drift");
        Ok(())
    };
    growth("`check` without its build, 300 to 3,000", 12.0, &snapshots, check).await?;
    let widened =
        snapshots.map(|(_, old)| (old.replace("\"maximum\": 1000", "\"maximum\": 2000"), old));
    let diff = async |(new, old): &(String, String)| {
        ensure!(
            Manifest::read(old.as_bytes())?.diff(&Manifest::read(new.as_bytes())?).len() >= 300,
            "no drift"
        );
        Ok(())
    };
    growth("`diff` with every schema changed, 300 to 3,000", 12.0, &widened, diff).await
}

async fn with_the_input() -> Result<()> {
    let gateway = governed::runtime(Store::memory())?.gateway(Surface::Mcp);
    let rows = [work::rows(800), work::rows(8000)].map(|rows| rows.to_string());
    growth("A call, 800 to 8,000 rows", 12.0, &rows, async |rows| {
        call(&gateway, "reverse", rows).await
    })
    .await?;
    let trees = [work::tree(7), work::tree(10)].map(|tree| tree.to_string());
    growth("A call, 128 to 1,024 nested enums", 9.6, &trees, async |tree| {
        call(&gateway, "search", tree).await
    })
    .await
}

async fn with_actors() -> Result<()> {
    let gateway = start(|| ten().rate_limit(Rate::per_second(100)))?.gateway(Surface::Mcp);
    let (arguments, mut heap) = (work::small().to_string(), Vec::new());
    for actors in [0..100_000, 100_000..1_000_000] {
        HEAP.reset_peak_usage();
        for n in actors {
            gateway
                .call(Invocation::new(governed::staff(format!("actor-{n}")), "quote_7", &arguments))
                .await?;
        }
        heap.push(format!("{:.1}", HEAP.peak_usage_as_mb()));
    }
    measure::table(
        "Peak heap with distinct actors at the default rate, in MB",
        &["100,000 actors", "1,000,000 actors"],
    );
    println!("| {} |", heap.join(" | "));
    Ok(())
}
