use capability_runtime::capability;

#[capability(side_effect = "read", risk = "low", description = "")]
fn total() {}

fn main() {}
