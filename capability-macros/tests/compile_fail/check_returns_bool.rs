use capability_runtime::capability;

fn check() -> bool {
    true
}

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", validate = check)]
fn total() {}

fn main() {}
