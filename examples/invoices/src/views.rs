//! What a model may read and steer in the page. `page/` implements these traits in JavaScript.

use capability_runtime::prelude::*;

use crate::capabilities::update_collection_status;
use crate::ledger::{CollectionStatus, Invoice, SortColumn};

/// A screen of the application.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Screen {
    /// The table of pending invoices.
    Invoices,
    /// What is owed, by how late it is.
    Aging,
}

/// The navigation bar.
#[view(id = "navigation", expose(ai_sdk, webmcp))]
pub trait Navigation {
    /// Read which screen is open.
    #[observation]
    fn current(&self) -> Screen;

    /// Open a screen. The tools of the previous one go away.
    #[action(side_effect = "navigation", idempotent)]
    fn go(&mut self, screen: Screen);
}

/// Which pending invoices the table shows.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Filters {
    /// Only those whose customer's name contains this text.
    #[schemars(length(max = 100))]
    pub customer: Option<String>,
    /// Only those where chasing has come this far.
    pub collection_status: Option<CollectionStatus>,
    /// Only those that are past their due date.
    pub overdue: bool,
}

/// The table of pending invoices, 25 to a page.
#[view(id = "invoices.pending", expose(ai_sdk, webmcp))]
#[table(row = Invoice, filters = Filters, sort = SortColumn)]
pub trait PendingInvoices {
    /// Show a page of 25 rows.
    #[action(side_effect = "local_state", idempotent)]
    fn show_page(
        &mut self,
        /// The first is 1.
        page: std::num::NonZeroU16,
    ) -> Result<()>;

    /// Open the chase dialog of an invoice that the table shows.
    #[action(side_effect = "local_state", idempotent)]
    fn open_chase(&mut self, invoice_id: u32) -> Result<()>;
}

/// The dialog for chasing one invoice.
#[view(id = "invoices.chase", expose(ai_sdk, webmcp))]
pub trait ChaseDialog {
    /// Read the invoice that the chase dialog is open on.
    #[observation]
    fn read_invoice(&self) -> Result<Invoice>;

    /// It applies to the invoice that the chase dialog is open on.
    #[reference(capability = update_collection_status, bind("invoice_id"))]
    fn record(&self) -> u32;

    /// Close the chase dialog.
    #[action(side_effect = "local_state", idempotent)]
    fn close(&mut self);
}
