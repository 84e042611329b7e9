use capability_runtime::{Capability, capability};

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
fn total<T>(_value: T) {}

fn main() {
    let _ = total(1);
    let _: <total as Capability>::Input = (1, "agrees with any use");
}
