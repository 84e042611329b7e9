use capability_runtime::capability;

#[capability(side_effect = "read", risk = "low")]
fn total() {}

fn main() {}
