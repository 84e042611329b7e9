use capability_runtime::capability;

/// Add up the ledger.
#[capability(side_effect = "read", risk = "low")]
async fn total() -> u64 {
    let shared = std::rc::Rc::new(1);
    std::future::ready(()).await;
    *shared
}

fn main() {}
