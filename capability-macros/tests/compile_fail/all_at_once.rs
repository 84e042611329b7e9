use capability_runtime::{Capability, capability};

struct Refund;

#[capability(
    side_effect = "write",
    risk = "hgih",
    expose(mpc),
    id = "re fund",
    timeout = "soon",
    retry = 3,
    titel = "Refund"
)]
async fn refund(_input: Refund) {}

fn main() {
    let input: <refund as Capability>::Input = Refund;
    drop(refund(input));
}
