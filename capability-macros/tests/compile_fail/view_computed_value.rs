use capability_runtime::view;

const SCREEN: &str = "invoices.pending";

/// The table.
#[view(id = SCREEN, expose(ai_sdk))]
trait Pending {
    /// Reload it.
    #[action(side_effect = concat!("local", "_state"))]
    fn reload(&mut self);
}

fn main() {}
