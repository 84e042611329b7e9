use capability_runtime::view;

struct Chase;

/// The dialog.
#[view(id = "invoices.chase", expose(ai_sdk))]
trait Dialog {
    #[reference(capability = Chase, bind("invoice_id"))]
    fn chase(&self) -> u64;
}

fn main() {}
