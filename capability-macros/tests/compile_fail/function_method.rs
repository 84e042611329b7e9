use capability_runtime::capability;

struct Ledger;

impl Ledger {
    /// Add up the ledger.
    #[capability(side_effect = "read", risk = "low")]
    fn total(&self) {}
}

fn main() {
    Ledger.total();
}
