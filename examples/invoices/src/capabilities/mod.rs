//! What people and agents can do with the ledger. Each capability is an ordinary function.

mod collections;
mod customers;
mod invoices;
mod payments;
mod reports;

use capability_runtime::prelude::*;
pub use collections::*;
pub use customers::*;
pub use invoices::*;
pub use payments::*;
pub use reports::*;

use crate::ledger::{Books, Customer, Invoice, Status};

/// The most that one invoice, payment or refund may be: a billion euros.
const LARGEST_AMOUNT: i64 = 100_000_000_000;

// `?` keeps a database error private. Only what is given to `Error::domain` reaches the caller.
async fn find_invoice(books: &mut Books, id: u32) -> Result<Invoice> {
    books.invoice(id).await?.ok_or_else(|| Error::domain(format!("There is no invoice {id}.")))
}

async fn find_customer(books: &mut Books, id: u32) -> Result<Customer> {
    books.customer(id).await?.ok_or_else(|| Error::domain(format!("There is no customer {id}.")))
}

async fn find_pending(books: &mut Books, id: u32) -> Result<Invoice> {
    let invoice = find_invoice(books, id).await?;
    match invoice.status {
        Status::Pending => Ok(invoice),
        Status::Paid => Err(Error::domain(format!("Invoice {id} is already paid."))),
        Status::WrittenOff => Err(Error::domain(format!("Invoice {id} is already written off."))),
    }
}
