use capability_runtime::view;

/// The table.
#[view(id = "invoices.pending", expose(ai_sdk))]
trait Pending {
    /// Write an invoice off.
    #[action(side_effect = "destructive")]
    fn write_off(&mut self, id: u64);

    /// Count the rows.
    #[action(side_effect = "read")]
    fn count(&self) -> u32;

    /// Reload it.
    #[action]
    fn reload(&mut self);
}

fn main() {}
