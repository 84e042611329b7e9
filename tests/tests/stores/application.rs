//! A small application to put on a store.

use std::sync::atomic::{AtomicU32, Ordering};

use capability_runtime::audit::{AuditQuery, Entry, Event, Order};
use capability_runtime::call::{Invocation, Reply};
use capability_runtime::prelude::*;
use tokio::sync::Notify;

pub const KEY: [u8; 32] = [7; 32];

#[derive(Default)]
pub struct World {
    writes: AtomicU32,
    pub started: Notify,
    pub go_on: Notify,
}

impl World {
    pub fn writes(&self) -> u32 {
        self.writes.load(Ordering::SeqCst)
    }
}

/// Reads nothing.
#[capability(side_effect = "read", risk = "low", expose(mcp), timeout = "2s")]
async fn look() {}

/// Counts itself.
#[capability(side_effect = "write", risk = "low", expose(mcp))]
async fn count(world: State<World>) {
    world.writes.fetch_add(1, Ordering::SeqCst);
}

/// Runs until it is told to go on.
#[capability(side_effect = "write", risk = "low", expose(mcp))]
async fn dawdle(world: State<World>) {
    world.started.notify_one();
    world.go_on.notified().await;
}

/// Gives back what it is sent, once the requester confirms.
#[capability(side_effect = "external", risk = "high", expose(mcp))]
async fn send(text: String) -> String {
    text
}

pub struct Application {
    pub runtime: Runtime,
    pub world: State<World>,
}

impl Application {
    pub fn on(store: Store) -> Self {
        let world = State::new(World::default());
        let governance =
            Governance::new(capabilities![crate]).rate_limit(Rate::per_second(1_000_000));
        let runtime =
            Runtime::builder(governance).shared_state(world.clone()).store(store).build().unwrap();
        Self { runtime, world }
    }

    pub async fn at(url: &str) -> Self {
        Self::on(Store::open(url).await.unwrap())
    }

    pub fn store(&self) -> &Store {
        self.runtime.store()
    }

    pub async fn call(&self, name: &str) -> Reply {
        self.send(Invocation::new(Actor::user("ada"), name, "{}")).await
    }

    pub async fn send(&self, invocation: Invocation<'_>) -> Reply {
        self.runtime.gateway(Surface::Mcp).call(invocation).await
    }
}

pub async fn entries(store: &Store) -> Vec<Entry> {
    let mut query = AuditQuery { order: Order::OldestFirst, limit: 5000, ..AuditQuery::default() };
    let mut entries = Vec::new();
    loop {
        let page = store.audit().query(query.clone()).await.unwrap();
        entries.extend(page.entries);
        query.after = page.next;
        if page.next.is_none() {
            return entries;
        }
    }
}

pub async fn events(store: &Store) -> Vec<Event> {
    entries(store).await.iter().map(|entry| entry.record.event).collect()
}
