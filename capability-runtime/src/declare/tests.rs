use crate::approval::Preview;
use crate::call::Rich;
use crate::{Actor, Call, Result, State, capabilities, capability};

struct Ledger;
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct In {
    id: u64,
}

/// Doc.
#[capability(side_effect = "write", risk = "low", expose(mcp, ai_sdk), summary = "{id}", validate = v, preview = p, timeout = "3s")]
async fn a(_l: State<Ledger>, input: In, _: Actor) -> Result<u64> {
    Ok(input.id)
}
fn v(_: &Ledger, _: &In, _: &Actor) -> Result<()> {
    Ok(())
}
async fn p(_: &Ledger, _: &In, _: &Actor) -> Result<Preview> {
    Ok(Preview::new("x"))
}
/// Doc.
#[capability(side_effect = "read", risk = "low", summary = "{x} {y}")]
fn b(
    /// The x.
    x: u8,
    _c: Call,
    y: String,
) -> Rich<String> {
    Rich::new(format!("{x}{y}"))
}
/// Doc.
#[capability(side_effect = "read", risk = "low")]
async fn c() {}
#[test]
fn registers() {
    assert_eq!(capabilities![self].ids().collect::<Vec<_>>(), ["a", "b", "c"]);
}
