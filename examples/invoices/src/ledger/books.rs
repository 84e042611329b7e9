//! The ledger's SQL.

use jiff::civil::Date;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::sqlite::SqliteRow;
use sqlx::{QueryBuilder, Result, Row as _, Sqlite, Transaction};

use super::{Cents, Customer, Invoice, InvoicePage, InvoiceQuery, Letter, SortColumn};

/// One transaction on the ledger. Dropping it undoes whatever was not committed.
#[derive(Debug)]
pub struct Books(pub(super) Transaction<'static, Sqlite>);

impl Books {
    /// Makes the changes last.
    pub async fn commit(self) -> Result<()> {
        self.0.commit().await
    }

    /// The customer with this number.
    pub async fn customer(&mut self, id: u32) -> Result<Option<Customer>> {
        let select = sqlx::query("SELECT * FROM customers WHERE id = ?").bind(id);
        select.try_map(customer).fetch_optional(&mut *self.0).await
    }

    /// Stores a changed customer as their next version.
    pub async fn save_customer(&mut self, customer: &mut Customer) -> Result<()> {
        customer.version += 1;
        sqlx::query("UPDATE customers SET name = ?, email = ?, iban = ?, version = ? WHERE id = ?")
            .bind(&customer.name)
            .bind(&customer.email)
            .bind(customer.iban.expose())
            .bind(customer.version)
            .bind(customer.id)
            .execute(&mut *self.0)
            .await?;
        Ok(())
    }

    /// The invoice with this number.
    pub async fn invoice(&mut self, id: u32) -> Result<Option<Invoice>> {
        sqlx::query(
            "SELECT invoices.*, name FROM invoices JOIN customers ON customers.id = customer_id
             WHERE invoices.id = ?",
        )
        .bind(id)
        .try_map(invoice)
        .fetch_optional(&mut *self.0)
        .await
    }

    /// One page of the invoices that match.
    pub async fn invoices(&mut self, query: &InvoiceQuery) -> Result<InvoicePage> {
        let total =
            matching("count(*)", query)?.build_query_scalar().fetch_one(&mut *self.0).await?;
        let column = match query.sort {
            SortColumn::Id => "invoices.id",
            SortColumn::Customer => "name COLLATE NOCASE",
            SortColumn::DueOn => "due_on",
            SortColumn::OutstandingCents => "outstanding_cents",
        };
        let direction = if query.descending { "DESC" } else { "ASC" };
        let mut page = matching("invoices.*, name", query)?;
        page.push(format!(" ORDER BY {column} {direction}, invoices.id"));
        page.push(" LIMIT ").push_bind(query.limit).push(" OFFSET ").push_bind(query.offset);
        let invoices = page.build().try_map(invoice).fetch_all(&mut *self.0).await?;
        Ok(InvoicePage { invoices, total })
    }

    /// What is owed, by due date.
    pub async fn outstanding_by_due_date(&mut self) -> Result<Vec<(Date, Cents)>> {
        sqlx::query("SELECT due_on, sum(outstanding_cents) AS owed FROM invoices GROUP BY due_on")
            .try_map(|row| Ok((parsed(&row, "due_on")?, Cents::new(row.try_get("owed")?))))
            .fetch_all(&mut *self.0)
            .await
    }

    /// Bills a customer.
    pub async fn add_invoice(
        &mut self,
        customer_id: u32,
        amount: Cents,
        due_on: Date,
    ) -> Result<Invoice> {
        let insert = "INSERT INTO invoices (customer_id, amount_cents, due_on) VALUES (?, ?, ?) RETURNING id";
        let id = sqlx::query_scalar(insert)
            .bind(customer_id)
            .bind(amount.get())
            .bind(text(due_on)?)
            .fetch_one(&mut *self.0)
            .await?;
        self.invoice(id).await?.ok_or(sqlx::Error::RowNotFound)
    }

    /// Stores a changed invoice as its next version, and returns it with its new balance and status.
    pub async fn save_invoice(&mut self, invoice: Invoice) -> Result<Invoice> {
        sqlx::query(
            "UPDATE invoices SET paid_cents = ?, refunded_cents = ?, written_off_cents = ?,
                                 collection_status = ?, note = ?, version = version + 1
             WHERE id = ?",
        )
        .bind(invoice.paid_cents.get())
        .bind(invoice.refunded_cents.get())
        .bind(invoice.written_off_cents.get())
        .bind(text(invoice.collection_status)?)
        .bind(invoice.note)
        .bind(invoice.id)
        .execute(&mut *self.0)
        .await?;
        self.invoice(invoice.id).await?.ok_or(sqlx::Error::RowNotFound)
    }

    /// Whether a payment or refund already has this reference.
    pub async fn has_transfer(&mut self, reference: &str) -> Result<bool> {
        let select =
            sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM transfers WHERE reference = ?)");
        select.bind(reference).fetch_one(&mut *self.0).await
    }

    /// Records money received or, with `refund_to`, money to send back to that account.
    pub async fn add_transfer(
        &mut self,
        reference: &str,
        invoice_id: u32,
        amount: Cents,
        refund_to: Option<&str>,
    ) -> Result<()> {
        sqlx::query("INSERT INTO transfers (reference, invoice_id, amount_cents, refund_to) VALUES (?, ?, ?, ?)")
            .bind(reference)
            .bind(invoice_id)
            .bind(amount.get())
            .bind(refund_to)
            .execute(&mut *self.0)
            .await?;
        Ok(())
    }

    /// Puts a letter in the outbox.
    pub async fn post(&mut self, letter: &Letter) -> Result<()> {
        sqlx::query("INSERT INTO outbox (recipient, subject, body) VALUES (?, ?, ?)")
            .bind(&letter.to)
            .bind(&letter.subject)
            .bind(&letter.body)
            .execute(&mut *self.0)
            .await?;
        Ok(())
    }
}

fn matching(columns: &'static str, query: &InvoiceQuery) -> Result<QueryBuilder<Sqlite>> {
    let mut sql = QueryBuilder::new(format!(
        "SELECT {columns} FROM invoices JOIN customers ON customers.id = customer_id WHERE true"
    ));
    if let Some(status) = query.status {
        sql.push(" AND status = ").push_bind(text(status)?);
    }
    if let Some(status) = query.collection_status {
        sql.push(" AND collection_status = ").push_bind(text(status)?);
    }
    if let Some(day) = query.due_before {
        sql.push(" AND due_on < ").push_bind(text(day)?);
    }
    if let Some(name) = &query.customer {
        // Not `LIKE`, which would read `%` and `_` in the text as wildcards.
        sql.push(" AND instr(lower(name), lower(").push_bind(name).push(")) > 0");
    }
    Ok(sql)
}

fn customer(row: SqliteRow) -> Result<Customer> {
    Ok(Customer {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        email: row.try_get("email")?,
        iban: row.try_get::<String, _>("iban")?.into(),
        version: row.try_get("version")?,
    })
}

fn invoice(row: SqliteRow) -> Result<Invoice> {
    let cents = |column: &str| row.try_get(column).map(Cents::new);
    Ok(Invoice {
        id: row.try_get("id")?,
        customer_id: row.try_get("customer_id")?,
        customer: row.try_get("name")?,
        due_on: parsed(&row, "due_on")?,
        amount_cents: cents("amount_cents")?,
        paid_cents: cents("paid_cents")?,
        refunded_cents: cents("refunded_cents")?,
        written_off_cents: cents("written_off_cents")?,
        outstanding_cents: cents("outstanding_cents")?,
        status: parsed(&row, "status")?,
        collection_status: parsed(&row, "collection_status")?,
        note: row.try_get("note")?,
        version: row.try_get("version")?,
    })
}

/// Dates and statuses are stored as the text that they have in JSON.
fn text(value: impl Serialize) -> Result<String> {
    let text = serde_json::to_value(value).and_then(serde_json::from_value);
    text.map_err(|error| sqlx::Error::Encode(error.into()))
}

fn parsed<T: DeserializeOwned>(row: &SqliteRow, column: &str) -> Result<T> {
    serde_json::from_value(Value::String(row.try_get(column)?)).map_err(sqlx::Error::decode)
}
