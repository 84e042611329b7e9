//! A small application to put on a store.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use capability_runtime::Digest;
use capability_runtime::audit::{AuditQuery, Entry, Event, Finding, Order};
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

/// Spends from a budget, and refuses an odd amount.
#[capability(side_effect = "write", risk = "low", expose(mcp))]
async fn spend(cents: u32) -> Result<()> {
    if cents % 2 == 1 { Err(Error::domain("The amount is odd.")) } else { Ok(()) }
}

pub struct Application {
    pub runtime: Runtime,
    pub world: State<World>,
}

impl Application {
    pub fn on(store: Store) -> Self {
        let world = State::new(World::default());
        let governance = Governance::new(capabilities![crate])
            .rate_limit(Rate::per_second(1_000_000))
            .budget_for::<spend>("cents", Budget::new("spending", 100, Duration::from_millis(1)));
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

    /// Does each thing that an application or its operator can ask of a store.
    pub async fn use_every_table(&self) {
        let (audit, operator) = (self.store().audit(), self.store().operator());
        let call = |name, arguments| Invocation::new(Actor::user("ada"), name, arguments);
        let mut tail = audit.tail(AuditQuery::default()).await.unwrap();

        let waiting = self.send(call("send", r#"{"text":"a"}"#)).await.unwrap_err();
        assert_eq!(operator.approvals(Default::default()).await.unwrap().len(), 1);
        operator.approve(&waiting.waiting().unwrap().approval_id, "ada").await.unwrap();
        self.send(call("send", r#"{"text":"a"}"#)).await.unwrap();

        let spend = |cents| self.send(call("spend", cents).idempotency_key("once"));
        let odd = spend(r#"{"cents":1}"#).await.unwrap_err();
        assert!(odd.to_json().contains("The amount is odd."));
        assert!(!spend(r#"{"cents":2}"#).await.unwrap().replayed);
        assert!(spend(r#"{"cents":2}"#).await.unwrap().replayed);

        let resolve = async {
            self.world.started.notified().await;
            let call_id = audit.unresolved().await.unwrap()[0].record.call_id;
            operator.resolve(call_id, Finding::Happened, "olga", None).await.unwrap();
            self.world.go_on.notify_one();
        };
        tokio::join!(self.call("dawdle"), resolve).0.unwrap();

        assert_eq!(tail.next().await.unwrap().len(), 12);
        let by_ada = AuditQuery { actor: Some("ada".into()), ..AuditQuery::default() };
        assert_eq!(audit.query(by_ada).await.unwrap().entries.len(), 11);
        assert_eq!(self.runtime.definition(Digest::of(b"unknown")).await.unwrap(), None);
        let pruned = operator.prune(self.runtime.now(), "olga").await.unwrap();
        assert_eq!((pruned.records, pruned.approvals), (12, 1));
        assert!(audit.verify().await.unwrap().is_intact());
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
