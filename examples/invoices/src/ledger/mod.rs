//! The ledger, on SQLite.

mod books;
mod demo;
mod money;
mod records;

use std::path::Path;
use std::sync::Arc;

pub use books::Books;
use jiff::civil::Date;
use jiff::tz::Offset;
pub use money::Cents;
pub use records::{
    CollectionStatus, Customer, Invoice, InvoicePage, InvoiceQuery, Letter, SortColumn, Status,
};
use sqlx::SqlitePool;
use sqlx::sqlite::SqliteConnectOptions;
use tempfile::TempDir;

/// The company's receivables. Clones share one database.
#[derive(Clone, Debug)]
pub struct Ledger {
    pool: SqlitePool,
    /// The folder of a temporary ledger, which is removed with its last clone.
    _folder: Option<Arc<TempDir>>,
}

impl Ledger {
    /// Opens the ledger at `path`. A new one is filled with demo invoices.
    pub async fn open(path: &Path) -> sqlx::Result<Self> {
        let options = SqliteConnectOptions::new().filename(path).create_if_missing(true);
        let ledger = Self { pool: SqlitePool::connect_with(options).await?, _folder: None };
        let mut books = ledger.write().await?;
        sqlx::raw_sql(include_str!("schema.sql")).execute(&mut *books.0).await?;
        demo::fill_if_empty(&mut books).await?;
        books.commit().await?;
        Ok(ledger)
    }

    /// A new ledger that leaves nothing behind.
    pub async fn temporary() -> sqlx::Result<Self> {
        let folder = tempfile::tempdir()?;
        let ledger = Self::open(&folder.path().join("ledger.db")).await?;
        Ok(Self { _folder: Some(Arc::new(folder)), ..ledger })
    }

    /// A consistent view of the books.
    pub async fn read(&self) -> sqlx::Result<Books> {
        self.pool.begin().await.map(Books)
    }

    /// The books, with other writers locked out, so that what is read still holds at [`Books::commit`].
    pub async fn write(&self) -> sqlx::Result<Books> {
        self.pool.begin_with("BEGIN IMMEDIATE").await.map(Books)
    }
}

/// The date in UTC.
pub fn today() -> Date {
    Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}
