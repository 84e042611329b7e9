//! Fictional companies, and what they owe.

use jiff::ToSpan as _;

use super::CollectionStatus::{self, Contacted, Disputed, Escalated, NotStarted, Promised};
use super::{Books, Cents, Invoice, today};

/// Name, email and bank account. `XX` is no country, so none of the accounts can exist.
const CUSTOMERS: [(&str, &str, &str); 6] = [
    ("Acme Anvils", "payables@acme-anvils.example", "XX00100000000000001001"),
    ("Blue Heron Bakery", "office@blue-heron.example", "XX00100000000000001002"),
    ("Copperleaf Studio", "billing@copperleaf.example", "XX00100000000000001003"),
    ("Driftwood Freight", "accounts@driftwood.example", "XX00100000000000001004"),
    ("Ember & Oak Joinery", "hello@ember-oak.example", "XX00100000000000001005"),
    ("Foxglove Labs", "finance@foxglove.example", "XX00100000000000001006"),
];

/// Customer, cents billed, cents paid, days overdue, and how chasing it stands. They are numbered from 1.
const INVOICES: [(u32, i64, i64, i32, CollectionStatus, &str); 12] = [
    (2, 84_000, 84_000, 75, NotStarted, ""),
    (4, 960_000, 960_000, 50, NotStarted, ""),
    (3, 315_000, 100_000, 48, Promised, "Will pay the rest at the end of the month."),
    (5, 128_050, 0, 35, Contacted, "Left a message with the workshop."),
    (6, 742_500, 0, 66, Disputed, "Says that two of the units never arrived."),
    (4, 1_875_000, 0, 21, NotStarted, ""),
    (1, 1_240_000, 0, 140, Escalated, "The agency reports that the company has closed."),
    (2, 46_520, 0, 9, NotStarted, ""),
    (3, 220_000, 0, 3, NotStarted, ""),
    (6, 518_000, 0, -6, NotStarted, ""),
    (5, 97_500, 0, -14, NotStarted, ""),
    (4, 1_032_000, 0, -28, NotStarted, ""),
];

pub(super) async fn fill_if_empty(books: &mut Books) -> sqlx::Result<()> {
    let any_customer = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM customers)");
    if any_customer.fetch_one(&mut *books.0).await? {
        return Ok(());
    }
    for (name, email, iban) in CUSTOMERS {
        let insert = sqlx::query("INSERT INTO customers (name, email, iban) VALUES (?, ?, ?)");
        insert.bind(name).bind(email).bind(iban).execute(&mut *books.0).await?;
    }
    for (customer, billed, paid, days_overdue, collection_status, note) in INVOICES {
        let due_on = today().saturating_sub(days_overdue.days());
        let invoice = books.add_invoice(customer, Cents::new(billed), due_on).await?;
        let paid_cents = Cents::new(paid);
        if paid_cents > Cents::ZERO {
            books
                .add_transfer(&format!("DEMO-{}", invoice.id), invoice.id, paid_cents, None)
                .await?;
        }
        books
            .save_invoice(Invoice { paid_cents, collection_status, note: note.into(), ..invoice })
            .await?;
    }
    Ok(())
}
