use capability_runtime::{Actor, capability};

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", summary = "Total for {actor}")]
fn total(_actor: Actor) {}

fn main() {}
