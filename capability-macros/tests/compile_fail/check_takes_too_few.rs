use capability_runtime::{Result, capability};

fn check(_year: &u16) -> Result<()> {
    Ok(())
}

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low", validate = check)]
fn total(_year: u16, _month: u8) {}

fn main() {}
