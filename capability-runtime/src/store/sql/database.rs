//! The little that the SQL store needs of a database, so that its statements are written once.

use std::time::Duration;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use sqlx::{ColumnIndex, Decode, Encode, Type, ValueRef as _};

use crate::store::backend::Pending;
use crate::{CallId, Digest, StoreError};

/// The most rows or keys in one statement, which bounds the number of statements that get prepared.
const CHUNK: usize = 64;

/// The bytes past which a statement takes no more rows. Postgres refuses a message of 1 GiB.
const CHUNK_BYTES: usize = 16 << 20;

/// Room for the statements of every length up to [`CHUNK`] that a busy writer uses.
pub(super) const STATEMENT_CACHE: usize = 512;

/// How long a statement can go unanswered before its connection is suspected. A call that meets this on a
/// read and again on its write is still served within five seconds.
pub(super) const SILENCE: Duration = Duration::from_secs(2);

/// Where SQLite and Postgres differ.
pub(super) struct Dialect {
    pub(super) bytes: &'static str,
    /// The type of a rising integer primary key.
    pub(super) row_id: &'static str,
    /// What follows a table that is best kept in the order of its primary key.
    pub(super) clustered: &'static str,
    /// Counts the tables named `capability_schema`.
    pub(super) count_schemas: &'static str,
    /// Reads the server's clock in microseconds, where that is not this machine's.
    pub(super) clock: Option<&'static str>,
    /// Runs outside a transaction, whenever the application opens the store.
    pub(super) on_opening: Option<&'static str>,
    pub(super) begin_write: &'static str,
    pub(super) begin_snapshot: &'static str,
    /// Moves what has been committed out of the write-ahead log, and gives 0 unless a reader was in the way.
    pub(super) empty_log: Option<&'static str>,
    /// Whether writers run side by side and so must take locks, rather than one at a time.
    pub(super) is_concurrent: bool,
}

pub(in crate::store) trait Database: Send + Sync + 'static {
    fn url(&self) -> Option<&str>;
    /// A new connection, which can hold a transaction.
    fn connect(&self) -> Pending<'_, Connection>;
    /// A new connection for the writer, whose last one may have left a transaction open on the server.
    fn connect_writer(&self) -> Pending<'_, Connection> {
        self.connect()
    }
    /// A shared connection, for statements that only read.
    fn borrow(&self) -> Pending<'_, Connection>;
    fn close(&self) -> BoxFuture<'_, ()>;
}

pub(super) trait Driver: Send {
    fn dialect(&self) -> &'static Dialect;
    /// Sets how long a statement may go unanswered before it fails as [`silent`], unless the server is still
    /// working on it. Only a network loses answers.
    fn set_patience(&mut self, _: Duration) {}
    fn script(&mut self, sql: String) -> Pending<'_, ()>;
    fn begin(&mut self, sql: &str) -> Pending<'_, ()> {
        self.script(sql.into())
    }
    fn commit(&mut self) -> Pending<'_, ()> {
        self.script("COMMIT".into())
    }
    /// Runs one statement, in which each value is written `?`.
    fn run(&mut self, sql: String, values: Vec<Value>) -> Pending<'_, Vec<Row>>;
    fn close(self: Box<Self>) -> BoxFuture<'static, ()>;
}

/// Dropping a connection rolls back its transaction.
pub(in crate::store) struct Connection(pub(super) Box<dyn Driver>);

impl Connection {
    pub(super) fn dialect(&self) -> &'static Dialect {
        self.0.dialect()
    }

    pub(super) fn set_patience(&mut self, patience: Duration) {
        self.0.set_patience(patience);
    }

    pub(super) async fn script(&mut self, sql: &str) -> Result<(), StoreError> {
        self.0.script(sql.to_owned()).await
    }

    pub(super) async fn begin(&mut self) -> Result<(), StoreError> {
        self.0.begin(self.dialect().begin_write).await
    }

    pub(super) async fn begin_snapshot(&mut self) -> Result<(), StoreError> {
        self.0.begin(self.dialect().begin_snapshot).await
    }

    pub(super) async fn commit(&mut self) -> Result<(), StoreError> {
        self.0.commit().await
    }

    pub(super) async fn close(self) {
        self.0.close().await;
    }

    pub(super) async fn run(
        &mut self,
        sql: &str,
        values: Vec<Value>,
    ) -> Result<Vec<Row>, StoreError> {
        self.0.run(sql.to_owned(), values).await
    }

    /// Runs a query that gives one number.
    pub(super) async fn number(&mut self, sql: &str) -> Result<i64, StoreError> {
        self.run(sql, Vec::new()).await?.first().ok_or_else(|| damaged("a count"))?.int(0)
    }

    /// Runs `sql` with `{}` standing for a list of `keys`, and the values in `rest` after them.
    pub(super) async fn run_for(
        &mut self,
        sql: &str,
        keys: Vec<Value>,
        rest: &[Value],
    ) -> Result<Vec<Row>, StoreError> {
        self.run_chunks(sql, "?", keys, rest).await
    }

    /// Runs `sql` with `{}` standing for the rows of a `VALUES` clause.
    pub(super) async fn run_rows<const N: usize>(
        &mut self,
        sql: &str,
        rows: Vec<[Value; N]>,
    ) -> Result<(), StoreError> {
        let row = format!("({})", ["?"; N].join(","));
        self.run_chunks(sql, &row, rows.into_flattened(), &[]).await.map(drop)
    }

    async fn run_chunks(
        &mut self,
        sql: &str,
        item: &str,
        values: Vec<Value>,
        rest: &[Value],
    ) -> Result<Vec<Row>, StoreError> {
        let width = item.matches('?').count();
        let (mut values, mut rows) = (values.into_iter(), Vec::new());
        while values.len() > 0 {
            let count = rows_that_fit(values.as_slice(), width);
            let sql = sql.replace("{}", &vec![item; count].join(","));
            let chunk = values.by_ref().take(count * width).chain(rest.iter().cloned()).collect();
            rows.extend(self.0.run(sql, chunk).await?);
        }
        Ok(rows)
    }

    /// Holds a lock on each name until the transaction ends. They are taken in order, so none deadlock.
    pub(super) async fn lock(&mut self, names: &[&[u8]]) -> Result<(), StoreError> {
        if !self.dialect().is_concurrent {
            return Ok(());
        }
        let mut locks: Vec<_> = names.iter().map(|name| number_for(b'l', name)).collect();
        locks.sort_unstable();
        locks.dedup();
        let sql = "SELECT count(pg_advisory_xact_lock(id)) FROM (VALUES {}) AS wanted (id)";
        self.run_rows(sql, locks.into_iter().map(|lock| [lock.into()]).collect()).await
    }

    /// The clause that locks the rows that a query returns.
    pub(super) fn for_update(&self) -> &'static str {
        if self.dialect().is_concurrent { "FOR UPDATE" } else { "" }
    }
}

/// How many rows of `width` values go in the next statement. The first always does.
fn rows_that_fit(values: &[Value], width: usize) -> usize {
    let size = |value: &Value| if let Value::Bytes(bytes) = value { bytes.len() } else { 0 };
    let mut bytes = 0;
    let fits = |row: &&[Value]| {
        let before = bytes;
        bytes += row.iter().map(size).sum::<usize>();
        before < CHUNK_BYTES
    };
    values.chunks(width).take(CHUNK).take_while(fits).count()
}

/// A 64-bit hash of a name, for uses where a collision costs only time.
pub(super) fn number_for(kind: u8, name: &[u8]) -> i64 {
    let [a, b, c, d, e, f, g, h, ..] = *blake3::keyed_hash(&[kind; 32], name).as_bytes();
    i64::from_le_bytes([a, b, c, d, e, f, g, h])
}

/// The only two types that the tables use. Text is kept as bytes, since Postgres refuses a NUL in text.
#[derive(Clone)]
pub(super) enum Value {
    Int(i64),
    Bytes(Vec<u8>),
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<Timestamp> for Value {
    fn from(time: Timestamp) -> Self {
        Self::Int(time.as_microsecond())
    }
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Bytes(text.into())
    }
}

impl From<Digest> for Value {
    fn from(digest: Digest) -> Self {
        Self::Bytes(digest.0.into())
    }
}

impl From<CallId> for Value {
    fn from(id: CallId) -> Self {
        Self::Bytes(id.0.into_bytes().into())
    }
}

pub(super) struct Row(Vec<Value>);

impl Row {
    pub(super) fn int(&self, column: usize) -> Result<i64, StoreError> {
        match self.0.get(column) {
            Some(Value::Int(number)) => Ok(*number),
            _ => Err(damaged("a number")),
        }
    }

    pub(super) fn time(&self, column: usize) -> Result<Timestamp, StoreError> {
        Timestamp::from_microsecond(self.int(column)?).map_err(|_| damaged("a time"))
    }

    /// A number reads as no bytes, which fails wherever the content is checked.
    pub(super) fn bytes(&self, column: usize) -> &[u8] {
        match self.0.get(column) {
            Some(Value::Bytes(bytes)) => bytes,
            _ => &[],
        }
    }

    pub(super) fn array<const N: usize>(&self, column: usize) -> Result<[u8; N], StoreError> {
        self.bytes(column).try_into().map_err(|_| damaged("an id or digest"))
    }

    pub(super) fn call_id(&self, column: usize) -> Result<CallId, StoreError> {
        Ok(CallId(uuid::Uuid::from_bytes(self.array(column)?)))
    }
}

pub(super) fn damaged(what: &str) -> StoreError {
    StoreError::Damaged(format!("{what} cannot be read"))
}

pub(super) fn unavailable(error: impl std::fmt::Display) -> StoreError {
    StoreError::Unavailable(error.to_string())
}

pub(super) fn silent() -> StoreError {
    unavailable("it does not answer, or another process holds its lock")
}

/// The database's own words, without the driver's around them, and the remedy for a role that lacks a right.
pub(super) fn failed(error: sqlx::Error) -> StoreError {
    let Some(refusal) = error.as_database_error() else { return unavailable(error) };
    let remedy = match refusal.code().as_deref() {
        // Postgres's `insufficient_privilege` and `invalid_schema_name`.
        Some("42501") => {
            "; have the schema's owner run `cargo capability store migrate`, and give this role the grants in \
             docs/operating.md"
        }
        Some("3F000") => "; create the schema that the search path names, and grant USAGE on it",
        _ => "",
    };
    unavailable(format_args!("{}{remedy}", refusal.message()))
}

/// [`Driver::run`] for either of sqlx's drivers.
pub(super) async fn run<'c, DB>(
    connection: impl sqlx::Executor<'c, Database = DB>,
    sql: String,
    values: Vec<Value>,
    keep_prepared: bool,
) -> Result<Vec<Row>, StoreError>
where
    DB: sqlx::Database<Arguments: sqlx::IntoArguments<DB>> + sqlx::database::HasStatementCache,
    usize: ColumnIndex<DB::Row>,
    i64: Type<DB> + for<'a> Encode<'a, DB> + for<'a> Decode<'a, DB>,
    Vec<u8>: Type<DB> + for<'a> Encode<'a, DB> + for<'a> Decode<'a, DB>,
{
    use sqlx::Row as _;

    // Statements are put together from this module's literals only. Whatever comes from outside is bound.
    let query = sqlx::query(sqlx::AssertSqlSafe(sql)).persistent(keep_prepared);
    let query = values.into_iter().fold(query, |query, value| match value {
        Value::Int(number) => query.bind(number),
        Value::Bytes(bytes) => query.bind(bytes),
    });
    let value = |row: &DB::Row, column| {
        if i64::compatible(&row.try_get_raw(column)?.type_info()) {
            row.try_get_unchecked(column).map(Value::Int)
        } else {
            row.try_get_unchecked(column).map(Value::Bytes)
        }
    };
    let rows = query.fetch_all(connection).await.map_err(failed)?;
    let row = |row: DB::Row| (0..row.len()).map(|at| value(&row, at)).collect::<sqlx::Result<_>>();
    rows.into_iter().map(|it| row(it).map(Row).map_err(|_| damaged("a row"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_is_bounded_in_rows_and_in_bytes() {
        let fit = |bytes, values| rows_that_fit(&vec![Value::Bytes(vec![0; bytes]); values], 2);
        assert_eq!([fit(1, 6), fit(1, 200), fit(2 << 20, 12), fit(9 << 20, 4)], [3, 64, 4, 1]);
    }
}
