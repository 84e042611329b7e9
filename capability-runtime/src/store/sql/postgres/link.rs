//! Statements and transactions on one connection.

use std::fmt::Write as _;
use std::ops::DerefMut;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::PgConnection;
use tokio::time::timeout;

use super::DIALECT;
use super::session::{self, Session};
use crate::store::backend::Pending;
use crate::store::sql::database::{self, Dialect, Driver, Row, Value, failed, silent};

/// How long a statement may take where nothing would try it again.
pub(super) const LONG_WAIT: Duration = Duration::from_secs(60);

pub(super) struct Link<C> {
    pub(super) connection: C,
    session: Arc<Session>,
    /// The advisory lock that each of its transactions holds.
    mark: Option<u64>,
    patience: Duration,
    is_in_transaction: bool,
}

impl<C> Link<C> {
    pub(super) fn new(connection: C, session: Arc<Session>, mark: Option<u64>) -> Self {
        Self { connection, session, mark, patience: LONG_WAIT, is_in_transaction: false }
    }
}

impl<C: DerefMut<Target = PgConnection> + Send + 'static> Driver for Link<C> {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn set_patience(&mut self, patience: Duration) {
        self.patience = patience;
    }

    fn script(&mut self, sql: String) -> Pending<'_, ()> {
        let running = timeout(self.patience, session::script(&mut self.connection, sql));
        Box::pin(async { running.await.map_err(|_| silent())?.map_err(failed) })
    }

    fn begin(&mut self, sql: &str) -> Pending<'_, ()> {
        self.is_in_transaction = true;
        self.script(self.session.beginning(sql, self.mark))
    }

    fn commit(&mut self) -> Pending<'_, ()> {
        self.is_in_transaction = false;
        self.script("COMMIT".into())
    }

    fn run(&mut self, sql: String, values: Vec<Value>) -> Pending<'_, Vec<Row>> {
        Box::pin(async move {
            let is_pooled = self.session.is_pooled();
            // sqlx parses a statement in one round trip and runs it in the next. Only a transaction keeps both in
            // one session.
            let needs_transaction = is_pooled && !self.is_in_transaction;
            if needs_transaction {
                self.begin(DIALECT.begin_write).await?;
            }
            let running = database::run(&mut *self.connection, numbered(&sql), values, !is_pooled);
            let rows = timeout(self.patience, running).await.map_err(|_| silent())??;
            if needs_transaction {
                self.commit().await?;
            }
            Ok(rows)
        })
    }

    fn close(self: Box<Self>) -> BoxFuture<'static, ()> {
        Box::pin(async {})
    }
}

/// Writes each `?` as Postgres does: `$1`, `$2` and so on.
fn numbered(sql: &str) -> String {
    let mut parts = sql.split('?');
    let mut numbered = parts.next().unwrap_or_default().to_owned();
    for (index, part) in parts.enumerate() {
        _ = write!(numbered, "${}{part}", index + 1);
    }
    numbered
}
