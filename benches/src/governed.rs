//! Our side: validation both ways, three policies, the rate limiter and the audit.

use capability_runtime::prelude::*;

use crate::work::{self, Order, Quote, Rows, Search};

/// Price an order for one customer, in the smallest unit of the currency.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
pub async fn quote(order: Order) -> Quote {
    work::quote(order)
}

/// Price an order for one customer, in the smallest unit of the currency.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
pub async fn reverse(input: Rows) -> Rows {
    work::reverse(input)
}

/// Price an order for one customer, in the smallest unit of the currency.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
pub async fn search(input: Search) -> Search {
    input
}

/// Price an order for one customer, in the smallest unit of the currency.
#[capability(side_effect = "write", risk = "low", expose(mcp))]
pub async fn place(order: Order) -> Quote {
    work::quote(order)
}

seq_macro::seq!(N in 004..300 {
    /// Price an order for one customer, in the smallest unit of the currency.
    #[capability(side_effect = "read", risk = "low", expose(mcp))]
    async fn quote_~N(order: Order) -> Quote {
        work::quote(order)
    }
});

/// The rules of every benchmark, over any capabilities.
pub fn with_policies(governance: Governance) -> Governance {
    governance
        .hide("payroll-only", |actor, capability| {
            capability.has_tag("payroll") && !actor.has_role("payroll")
        })
        .policy("staff-only", |request| {
            if request.actor().has_role("staff") {
                Verdict::Allow
            } else {
                Verdict::deny("Staff only.")
            }
        })
        .policy("no-critical", |request| match request.capability().risk() {
            Risk::Critical => Verdict::deny("Not today."),
            _ => Verdict::Allow,
        })
        .rate_limit(Rate::per_second(100_000_000))
}

/// The 300 tools on `store`.
pub fn runtime(store: Store) -> anyhow::Result<Runtime> {
    Ok(Runtime::builder(with_policies(Governance::new(capabilities![self])))
        .store(store)
        .build()?)
}

/// An actor whom the policies allow.
pub fn staff(id: impl Into<String>) -> Actor {
    Actor::user(id).with_role("staff")
}
