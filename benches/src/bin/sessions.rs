//! Whether a view's call costs more among many mounted sessions, and whether their memory returns.

use std::hint::black_box;

use anyhow::{Context as _, Result, ensure};
use benches::measure::{self, Target};
use capability_runtime::view::{MountState, Mounting, RawMount, Session};
use capability_runtime::{
    Actor, Gateway, Governance, Invocation, Rate, Runtime, Store, Surface, capabilities, view,
};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// A counter.
#[view(id = "counter", expose(webmcp))]
trait Counter {
    /// Read it.
    #[observation]
    fn read(&self) -> u32;
}

/// A server with one tab open for each of its users. No socket is involved.
struct Server {
    runtime: Runtime,
    gateway: Gateway,
    tabs: Vec<(Session, RawMount)>,
    turn: usize,
}

impl Server {
    fn new() -> Result<Self> {
        let governance =
            Governance::new(capabilities![crate]).rate_limit(Rate::per_second(100_000_000));
        let runtime = Runtime::builder(governance).store(Store::memory()).build()?;
        Ok(Self { gateway: runtime.gateway(Surface::Webmcp), runtime, tabs: Vec::new(), turn: 0 })
    }

    fn open(&mut self, users: usize) -> Result<()> {
        let hash = self.runtime.views().next().context("no view")?.hash();
        for user in 0..users {
            let session = self.runtime.open_session(Actor::user(format!("user-{user}")))?;
            let mounting = Mounting {
                view: "counter".into(),
                hash,
                instance: None,
                state: MountState::default(),
            };
            let mount = session.mount_raw(mounting, |call| call.answer(Ok(7.into())))?;
            self.tabs.push((session, mount));
        }
        Ok(())
    }

    /// What the route does for a call. The first `active` tabs take turns, in a scattered order.
    async fn call(&mut self, active: usize) -> Result<()> {
        self.turn = (self.turn + 7919) % active;
        let (tab, mount) = &self.tabs[self.turn];
        let session = self.runtime.session(tab.actor(), tab.id()).context("the session closed")?;
        let call = Invocation::new(tab.actor().clone(), "view_counter_read", "{}");
        black_box(self.gateway.call(call.aim(session.aim(mount.registration()))).await?);
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    ensure!(!cfg!(debug_assertions), "build this with --release");
    let (mut few, mut many) = (Server::new()?, Server::new()?);
    few.open(100)?;

    // Before any call, so that the audit's records are not counted.
    let before = HEAP.current_usage();
    many.open(10_000)?;
    let open = HEAP.current_usage();
    many.tabs = Vec::new();
    let closed = HEAP.current_usage();
    measure::table(
        "Heap for 10,000 mounted sessions, in bytes",
        &["Before", "Open", "Closed", "Closed over before"],
    );
    println!(
        "| {before} | {open} | {closed} | {} |",
        Target::AtMost(1.05).judge(closed as f64 / before as f64)
    );

    many.open(10_000)?;
    measure::table("Mounted sessions", &["Work", "At 100, µs", "At 10,000, µs", "Ratio"]);
    // The second row also pays for the processor's cache, which 10,000 sessions do not fit.
    for (work, active) in
        [("A view's call, 100 tabs in use", 100), ("A view's call, every tab in use", 10_000)]
    {
        let cost = measure::pair(async || few.call(100).await, async || many.call(active).await);
        cost.await?.print(work, Target::AtMost(1.5));
    }
    Ok(())
}
