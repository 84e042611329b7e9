use capability_runtime::view;

/// The table.
#[view(id = "invoices.pending", expose(ai_sdk))]
trait Pending {
    /// Not declared.
    fn forgotten(&self);

    /// Changes what it reads.
    #[observation]
    fn read(&mut self);

    /// Waits.
    #[action(side_effect = "local_state")]
    async fn reload(&mut self);

    /// Has a default.
    #[action(side_effect = "navigation")]
    fn leave(&mut self) {}

    #[reference]
    fn chase(&self, id: u64) -> u64;
}

fn main() {}
