use capability_runtime::view;

/// The table.
#[view(id = "invoices.pending", expose(ai_sdk))]
trait Pending {
    /// Reload it.
    #[action(side_effect = "local_state")]
    fn reload(&mut self);
}

struct Table;

impl Pending for Table {
    fn delete_everything(&mut self) {}
}

fn main() {}
