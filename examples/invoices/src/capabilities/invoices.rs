//! An invoice's life, from billing to write-off.

use capability_runtime::prelude::*;
use jiff::civil::Date;

use super::{LARGEST_AMOUNT, find_customer, find_invoice, find_pending};
use crate::ledger::{Cents, Invoice, InvoicePage, InvoiceQuery, Ledger};

/// List invoices, filtered and sorted. By default the earliest due date comes first.
#[capability(
    side_effect = "read",
    risk = "low",
    expose(mcp, direct, ai_sdk, webmcp),
    tags("invoices")
)]
pub async fn list_invoices(ledger: State<Ledger>, query: InvoiceQuery) -> Result<InvoicePage> {
    Ok(ledger.read().await?.invoices(&query).await?)
}

/// Get one invoice by its number.
#[capability(
    side_effect = "read",
    risk = "low",
    expose(mcp, direct, ai_sdk, webmcp),
    tags("invoices")
)]
pub async fn get_invoice(ledger: State<Ledger>, invoice_id: u32) -> Result<Invoice> {
    find_invoice(&mut ledger.read().await?, invoice_id).await
}

/// An invoice to issue.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NewInvoice {
    /// Who is billed.
    pub customer_id: u32,
    /// How much, in euro cents.
    #[schemars(range(min = 1, max = LARGEST_AMOUNT))]
    pub amount_cents: Cents,
    /// The last day to pay.
    #[schemars(with = "String", extend("format" = "date"))]
    pub due_on: Date,
}

/// Bill a customer.
#[capability(
    side_effect = "write",
    risk = "medium",
    expose(mcp, direct, ai_sdk),
    tags("invoices"),
    summary = "Bill customer {customer_id} for {amount_cents} cents"
)]
pub async fn create_invoice(ledger: State<Ledger>, new: NewInvoice) -> Result<Invoice> {
    let mut books = ledger.write().await?;
    let customer = find_customer(&mut books, new.customer_id).await?;
    let invoice = books.add_invoice(customer.id, new.amount_cents, new.due_on).await?;
    books.commit().await?;
    Ok(invoice)
}

/// Write what is still owed on an unrecoverable invoice off the ledger. Irreversible.
#[capability(
    side_effect = "destructive",
    risk = "high",
    expose(mcp, direct, ai_sdk, webmcp),
    tags("invoices"),
    summary = "Write off invoice {invoice_id}",
    validate = can_be_written_off,
    preview = preview_write_off
)]
pub async fn write_off_invoice(
    ledger: State<Ledger>,
    call: Call,
    invoice_id: u32,
) -> Result<Invoice> {
    let mut books = ledger.write().await?;
    let invoice = find_pending(&mut books, invoice_id).await?;
    call.check_revision(&loss(&invoice))?;
    let written_off = Invoice { written_off_cents: invoice.outstanding_cents, ..invoice };
    let invoice = books.save_invoice(written_off).await?;
    books.commit().await?;
    call.report_effect(format_args!("Wrote off {}", invoice.written_off_cents));
    Ok(invoice)
}

/// Runs before anyone is asked, so that no one approves a call that would be refused.
async fn can_be_written_off(ledger: &State<Ledger>, _: &Call, invoice_id: &u32) -> Result<()> {
    find_pending(&mut ledger.read().await?, *invoice_id).await.map(drop)
}

/// The approver reads this, from the ledger, rather than the model's account of it.
async fn preview_write_off(ledger: &State<Ledger>, _: &Call, invoice_id: &u32) -> Result<Preview> {
    Ok(loss(&find_pending(&mut ledger.read().await?, *invoice_id).await?))
}

fn loss(invoice: &Invoice) -> Preview {
    Preview::new(format!("Write off {} owed by {}", invoice.outstanding_cents, invoice.customer))
        .revision(invoice.version)
}
