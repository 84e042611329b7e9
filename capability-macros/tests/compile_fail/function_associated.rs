use capability_runtime::capability;

struct Ledger;

impl Ledger {
    /// Open a ledger.
    #[capability(side_effect = "read", risk = "low")]
    fn open() -> Self {
        Ledger
    }
}

fn main() {
    Ledger::open();
}
