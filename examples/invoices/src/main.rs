//! A receivables ledger.
fn main() {}
