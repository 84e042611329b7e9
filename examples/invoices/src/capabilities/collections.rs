//! Chasing late payers.

use capability_runtime::prelude::*;

use super::{find_customer, find_pending};
use crate::ledger::{Books, CollectionStatus, Invoice, Ledger, Letter};

/// What came of chasing an invoice.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Chase {
    /// The invoice that was chased.
    pub invoice_id: u32,
    /// Where things stand now.
    pub status: CollectionStatus,
    /// What was said. It replaces the previous note.
    #[schemars(length(max = 500))]
    pub note: String,
}

/// Record how chasing a pending invoice stands.
// `contextual`: a model reaches it only through a view that binds `invoice_id` to the invoice on screen.
#[capability(
    side_effect = "write",
    risk = "low",
    expose(direct, contextual),
    tags("collections"),
    summary = "Mark invoice {invoice_id} as {status}",
    idempotent
)]
pub async fn update_collection_status(ledger: State<Ledger>, chase: Chase) -> Result<Invoice> {
    let mut books = ledger.write().await?;
    let invoice = find_pending(&mut books, chase.invoice_id).await?;
    if (invoice.collection_status, &invoice.note) == (chase.status, &chase.note) {
        return Ok(invoice);
    }
    let chased = Invoice { collection_status: chase.status, note: chase.note, ..invoice };
    let invoice = books.save_invoice(chased).await?;
    books.commit().await?;
    Ok(invoice)
}

/// A reminder to pay.
// The address and the words come from the ledger, so a model can choose neither.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Reminder {
    /// The invoice to remind the customer of.
    pub invoice_id: u32,
    /// How to put it.
    pub tone: Tone,
}

/// How a reminder is put.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    /// For a first reminder.
    Friendly,
    /// For a customer who has ignored one.
    Firm,
}

/// Draft a reminder for a pending invoice. Nothing is sent.
#[capability(
    side_effect = "prepare",
    risk = "low",
    expose(mcp, direct, ai_sdk),
    tags("collections")
)]
pub async fn draft_reminder(ledger: State<Ledger>, reminder: Reminder) -> Result<Letter> {
    compose(&mut ledger.read().await?, &reminder).await
}

/// Email a reminder for a pending invoice to its customer.
#[capability(
    side_effect = "external",
    risk = "medium",
    expose(mcp, direct, ai_sdk),
    tags("collections"),
    summary = "Send a {tone} reminder for invoice {invoice_id}",
    preview = preview_reminder
)]
pub async fn send_reminder(
    ledger: State<Ledger>,
    call: Call,
    reminder: Reminder,
) -> Result<Letter> {
    let mut books = ledger.write().await?;
    let letter = compose(&mut books, &reminder).await?;
    call.check_revision(&as_preview(&letter))?;
    books.post(&letter).await?;
    books.commit().await?;
    Ok(letter)
}

async fn preview_reminder(
    ledger: &State<Ledger>,
    _: &Call,
    reminder: &Reminder,
) -> Result<Preview> {
    Ok(as_preview(&compose(&mut ledger.read().await?, reminder).await?))
}

/// With no revision of its own, any change to the text voids the approval.
fn as_preview(letter: &Letter) -> Preview {
    Preview::new(format!("Email {}: {}", letter.to, letter.body))
}

async fn compose(books: &mut Books, reminder: &Reminder) -> Result<Letter> {
    let Invoice { id, customer_id, due_on, outstanding_cents: owed, .. } =
        find_pending(books, reminder.invoice_id).await?;
    let request = match reminder.tone {
        Tone::Friendly => "If you have already paid, thank you.",
        Tone::Firm => "Please pay within seven days, or we will pass it on for collection.",
    };
    Ok(Letter {
        to: find_customer(books, customer_id).await?.email,
        subject: format!("Invoice {id}"),
        body: format!("Our records show {owed} unpaid on invoice {id}, due on {due_on}. {request}"),
    })
}
