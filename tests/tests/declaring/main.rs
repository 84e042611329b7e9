//! `#[capability]` and `capabilities![…]`, as an application writes them. CI runs this with `linkme` too.

#![forbid(unsafe_code)]
#![deny(warnings)]

mod checks;
mod contracts;
mod parameters;
mod places;
mod registry;
mod returns;
mod summaries;

use capability_runtime::call::Reply;
use capability_runtime::testing::Harness;
use capability_runtime::{Actor, Builder, Contract, Governance, Registry, Runtime, Surface};
use serde_json::Value;

struct Ledger {
    balance: u64,
}

fn builder(registry: Registry) -> Builder {
    Runtime::builder(Governance::new(registry).reviewers("controller"))
        .state(Ledger { balance: 100 })
}

fn harness(registry: Registry) -> Harness {
    Harness::new(builder(registry)).unwrap()
}

fn problems(registry: Registry) -> Vec<String> {
    Harness::new(builder(registry)).unwrap_err().problems().to_vec()
}

fn ada() -> Actor {
    Actor::user("ada")
}

async fn call(harness: &Harness, tool: &str, arguments: Value) -> Reply {
    harness.call(&ada(), Surface::Mcp, tool, arguments).await
}

async fn output(harness: &Harness, tool: &str, arguments: Value) -> Value {
    call(harness, tool, arguments).await.unwrap().parse().unwrap()
}

fn contract<T>(harness: &Harness, id: &str, read: impl FnOnce(&Contract) -> T) -> T {
    let gateway = harness.runtime().gateway(Surface::Mcp);
    read(gateway.contracts().into_iter().find(|contract| contract.id() == id).unwrap())
}
