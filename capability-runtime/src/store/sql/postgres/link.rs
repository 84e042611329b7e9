//! Statements and transactions on one connection.

use std::fmt::Write as _;
use std::ops::DerefMut;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::PgConnection;
use tokio::time::sleep;

use super::DIALECT;
use super::mark::Mark;
use super::session::{self, Session};
use crate::StoreError;
use crate::store::backend::Pending;
use crate::store::sql::database::{self, Dialect, Driver, Row, Value, failed, silent};

/// How long a statement may go unanswered where nothing would try it again.
pub(super) const LONG_WAIT: Duration = Duration::from_secs(60);

pub(super) struct Link<C> {
    pub(super) connection: C,
    session: Arc<Session>,
    mark: Option<Mark>,
    patience: Duration,
    is_in_transaction: bool,
}

impl<C> Link<C> {
    pub(super) fn new(connection: C, session: Arc<Session>, mark: Option<Mark>) -> Self {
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
        Box::pin(async {
            let running = session::script(&mut self.connection, sql);
            unless_lost(self.patience, self.mark.as_ref(), running).await?.map_err(failed)
        })
    }

    fn begin(&mut self, sql: &str) -> Pending<'_, ()> {
        self.is_in_transaction = true;
        self.script(self.session.beginning(sql, self.mark.as_ref().map(|mark| mark.lock)))
    }

    fn commit(&mut self) -> Pending<'_, ()> {
        self.is_in_transaction = false;
        self.script("COMMIT".into())
    }

    fn run(&mut self, sql: String, values: Vec<Value>) -> Pending<'_, Vec<Row>> {
        Box::pin(async move {
            let is_pooled = self.session.is_pooled();
            // sqlx parses a statement in one round trip and runs it in the next. Only a transaction keeps both in
            // one session, and only a transaction holds the mark.
            let needs_transaction = (is_pooled || self.mark.is_some()) && !self.is_in_transaction;
            if needs_transaction {
                self.begin(DIALECT.begin_write).await?;
            }
            let running = database::run(&mut *self.connection, numbered(&sql), values, !is_pooled);
            let rows = unless_lost(self.patience, self.mark.as_ref(), running).await??;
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

/// Waits for an answer until `patience` runs out, and then for as long as the server is seen to be working on it.
async fn unless_lost<T>(
    patience: Duration,
    mark: Option<&Mark>,
    answer: impl Future<Output = T>,
) -> Result<T, StoreError> {
    let lost = async {
        sleep(patience).await;
        // Boxed, so that a statement's future does not carry the state of opening a connection.
        while let Some(mark) = mark
            && Box::pin(mark.is_at_work()).await
        {
            sleep(patience).await;
        }
    };
    tokio::select! {
        biased;
        answer = answer => Ok(answer),
        () = lost => Err(silent()),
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
