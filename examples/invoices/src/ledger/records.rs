//! What the ledger holds. The doc comments here become the descriptions that a model reads.

use capability_runtime::Secret;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Cents;

/// A company that is invoiced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Customer {
    /// The customer's number.
    pub id: u32,
    /// The company's name.
    pub name: String,
    /// Where reminders go.
    pub email: String,
    /// Where refunds go.
    // The application's own UI gets a secret. A model gets neither the value nor the field.
    pub iban: Secret<String>,
    /// Grows with every change.
    pub version: u32,
}

/// What a customer was billed, and what has become of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invoice {
    /// The invoice's number.
    pub id: u32,
    /// Who owes it.
    pub customer_id: u32,
    /// Their name.
    pub customer: String,
    /// The last day to pay.
    #[schemars(with = "String", extend("format" = "date"))]
    pub due_on: Date,
    /// What was billed.
    pub amount_cents: Cents,
    /// What was received.
    pub paid_cents: Cents,
    /// What was credited and sent back, of what was received.
    pub refunded_cents: Cents,
    /// What was given up.
    pub written_off_cents: Cents,
    /// What is still owed.
    pub outstanding_cents: Cents,
    /// Whether anything is still owed.
    pub status: Status,
    /// How far chasing it has come.
    pub collection_status: CollectionStatus,
    /// The latest note about chasing it.
    pub note: String,
    /// Grows with every change.
    pub version: u32,
}

/// Whether anything is still owed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Some or all of it is owed.
    Pending,
    /// It was paid in full.
    Paid,
    /// The rest was given up.
    WrittenOff,
}

/// How far chasing an invoice has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CollectionStatus {
    /// No one has been in touch.
    NotStarted,
    /// The customer was called or written to.
    Contacted,
    /// The customer has promised to pay.
    Promised,
    /// The customer contests the invoice.
    Disputed,
    /// It was handed to a collection agency.
    Escalated,
}

/// An email to a customer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Letter {
    /// The customer's address.
    pub to: String,
    /// The subject line.
    pub subject: String,
    /// Plain text.
    pub body: String,
}

/// Which invoices to list, and in what order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InvoiceQuery {
    /// Only those that stand so.
    pub status: Option<Status>,
    /// Only those where chasing has come this far.
    pub collection_status: Option<CollectionStatus>,
    /// Only those whose customer's name contains this text.
    #[schemars(length(max = 100))]
    pub customer: Option<String>,
    /// Only those due before this day.
    #[schemars(with = "Option<String>", extend("format" = "date"))]
    pub due_before: Option<Date>,
    /// The column to sort by.
    pub sort: SortColumn,
    /// Whether the greatest comes first.
    pub descending: bool,
    /// The most to return.
    #[schemars(range(min = 1, max = 100))]
    pub limit: u32,
    /// How many to skip.
    pub offset: u32,
}

impl Default for InvoiceQuery {
    fn default() -> Self {
        Self {
            status: None,
            collection_status: None,
            customer: None,
            due_before: None,
            sort: SortColumn::DueOn,
            descending: false,
            limit: 20,
            offset: 0,
        }
    }
}

/// A column of the list of invoices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SortColumn {
    /// The invoice's number.
    Id,
    /// The customer's name.
    Customer,
    /// The last day to pay.
    DueOn,
    /// What is still owed.
    OutstandingCents,
}

/// One page of invoices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InvoicePage {
    /// This page.
    pub invoices: Vec<Invoice>,
    /// How many match, on all pages.
    pub total: u32,
}
