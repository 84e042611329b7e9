//! Money in and out.

use capability_runtime::prelude::*;

use super::{LARGEST_AMOUNT, find_customer, find_invoice, find_pending};
use crate::ledger::{Books, Cents, Customer, Invoice, Ledger};

/// A movement of money for one invoice.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Transfer {
    /// The invoice that it belongs to.
    pub invoice_id: u32,
    /// How much, in euro cents.
    #[schemars(range(min = 1, max = LARGEST_AMOUNT))]
    pub amount_cents: Cents,
    /// The reference on the bank statement. Repeating a call with the same one moves no more money.
    #[schemars(length(min = 1, max = 35))]
    pub reference: String,
}

/// Record a payment that has arrived for a pending invoice.
#[capability(
    side_effect = "write",
    risk = "medium",
    expose(mcp, direct, ai_sdk),
    tags("payments"),
    summary = "Record {amount_cents} cents paid on invoice {invoice_id}",
    idempotency_key = "reference"
)]
pub async fn record_payment(ledger: State<Ledger>, payment: Transfer) -> Result<Invoice> {
    let mut books = ledger.write().await?;
    check_is_new(&mut books, &payment).await?;
    let invoice = find_pending(&mut books, payment.invoice_id).await?;
    if payment.amount_cents > invoice.outstanding_cents {
        return Err(Error::domain(format!("Only {} is owed.", invoice.outstanding_cents)));
    }
    books.add_transfer(&payment.reference, invoice.id, payment.amount_cents, None).await?;
    let paid = Invoice { paid_cents: invoice.paid_cents + payment.amount_cents, ..invoice };
    let invoice = books.save_invoice(paid).await?;
    books.commit().await?;
    Ok(invoice)
}

/// Credit part of what a customer has paid, and send it back to their bank account.
#[capability(
    side_effect = "external",
    risk = "high",
    expose(mcp, direct, ai_sdk),
    tags("payments"),
    summary = "Refund {amount_cents} cents on invoice {invoice_id}",
    idempotency_key = "reference",
    validate = can_be_refunded,
    preview = preview_refund
)]
pub async fn refund_payment(
    ledger: State<Ledger>,
    call: Call,
    refund: Transfer,
) -> Result<Invoice> {
    let mut books = ledger.write().await?;
    let (invoice, payee) = find_refundable(&mut books, &refund).await?;
    call.check_revision(&payout(&refund, &payee))?;
    let account = Some(payee.iban.expose().as_str());
    books.add_transfer(&refund.reference, invoice.id, refund.amount_cents, account).await?;
    let refunded =
        Invoice { refunded_cents: invoice.refunded_cents + refund.amount_cents, ..invoice };
    let invoice = books.save_invoice(refunded).await?;
    books.commit().await?;
    Ok(invoice)
}

async fn can_be_refunded(ledger: &State<Ledger>, _: &Call, refund: &Transfer) -> Result<()> {
    find_refundable(&mut ledger.read().await?, refund).await.map(drop)
}

async fn preview_refund(ledger: &State<Ledger>, _: &Call, refund: &Transfer) -> Result<Preview> {
    let (_, payee) = find_refundable(&mut ledger.read().await?, refund).await?;
    Ok(payout(refund, &payee))
}

/// The revision is the customer's, so an approved refund cannot go to an account that was set afterwards.
fn payout(refund: &Transfer, payee: &Customer) -> Preview {
    Preview::new(format!("Send {} to {}", refund.amount_cents, payee.name)).revision(payee.version)
}

async fn find_refundable(books: &mut Books, refund: &Transfer) -> Result<(Invoice, Customer)> {
    check_is_new(books, refund).await?;
    let invoice = find_invoice(books, refund.invoice_id).await?;
    let refundable = invoice.paid_cents - invoice.refunded_cents;
    if refund.amount_cents > refundable {
        return Err(Error::domain(format!("Only {refundable} can be refunded.")));
    }
    let payee = find_customer(books, invoice.customer_id).await?;
    Ok((invoice, payee))
}

/// An idempotency key answers one actor's repeats for a day. The ledger refuses a colleague's, and later ones.
async fn check_is_new(books: &mut Books, transfer: &Transfer) -> Result<()> {
    if books.has_transfer(&transfer.reference).await? {
        return Err(Error::domain("A payment or refund with this reference is already booked."));
    }
    Ok(())
}
