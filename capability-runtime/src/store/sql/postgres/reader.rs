//! Reading on a connection from the pool, which the network may have dropped without a word.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use sqlx::pool::PoolConnection;
use sqlx::{Connection as _, PgPool};
use tokio::time::{sleep, timeout};

use super::link::{LONG_WAIT, Link};
use super::session::Session;
use super::{CONNECT_TIMEOUT, DIALECT, connected, dial};
use crate::StoreError;
use crate::store::backend::Pending;
use crate::store::sql::database::{Dialect, Driver, Row, SILENCE, Value};

type Pooled = PoolConnection<sqlx::Postgres>;

/// Runs each statement by itself, and once more on a new connection if its own is broken or quiet.
pub(super) struct Reader {
    pool: PgPool,
    session: Arc<Session>,
    loan: Option<Loan>,
}

impl Reader {
    pub(super) fn new(pool: &PgPool, session: &Arc<Session>) -> Self {
        Self { pool: pool.clone(), session: Arc::clone(session), loan: None }
    }

    async fn read(&mut self, sql: String, values: Vec<Value>) -> Result<Vec<Row>, StoreError> {
        let mut loan = match self.loan.take() {
            Some(loan) => loan,
            None => Loan::new(self.acquire().await?, &self.session),
        };
        let again = || Box::pin(self.read_outside_pool(sql.clone(), values.clone()));
        // A slow statement looks like a lost one, so the first try goes on beside the second.
        let answer = tokio::select! {
            biased;
            answer = loan.run(sql.clone(), values.clone()) => {
                if answer.is_ok() || !loan.is_broken().await {
                    self.loan = Some(loan);
                    return answer;
                }
                again().await
            }
            answer = async { sleep(SILENCE).await; again().await } => answer,
        };
        close_idle(&self.pool);
        answer
    }

    async fn acquire(&self) -> Result<Pooled, StoreError> {
        // An application's pool tests an idle connection first, and would wait out its own timeout for the answer.
        let patience = if self.pool.num_idle() > 0 { SILENCE } else { LONG_WAIT };
        match timeout(patience, connected(CONNECT_TIMEOUT, self.pool.acquire())).await {
            Ok(acquired) => acquired,
            Err(_) => {
                close_idle(&self.pool);
                connected(CONNECT_TIMEOUT - SILENCE, self.pool.acquire()).await
            }
        }
    }

    /// The pool may have no room for a second try, or only connections that are lost too.
    async fn read_outside_pool(
        &self,
        sql: String,
        values: Vec<Value>,
    ) -> Result<Vec<Row>, StoreError> {
        let connection =
            connected(CONNECT_TIMEOUT - SILENCE, dial(&self.pool, &self.session)).await?;
        Link::new(connection, Arc::clone(&self.session), None).run(sql, values).await
    }
}

/// What drops one connection, such as a firewall that restarts, drops those beside it too. So the idle ones are
/// closed, rather than found out one at a time.
fn close_idle(pool: &PgPool) {
    for _ in 0..pool.num_idle() {
        drop(pool.try_acquire().map(PoolConnection::detach));
    }
}

impl Driver for Reader {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn script(&mut self, sql: String) -> Pending<'_, ()> {
        Box::pin(async { self.run(sql, Vec::new()).await.map(drop) })
    }

    fn run(&mut self, sql: String, values: Vec<Value>) -> Pending<'_, Vec<Row>> {
        Box::pin(self.read(sql, values))
    }

    fn close(self: Box<Self>) -> BoxFuture<'static, ()> {
        Box::pin(async {})
    }
}

struct Loan {
    link: Link<Pooled>,
    /// Whether it may be in the middle of a statement or a transaction, where no one else must find it.
    is_busy: bool,
}

impl Loan {
    fn new(connection: Pooled, session: &Arc<Session>) -> Self {
        Self { link: Link::new(connection, Arc::clone(session), None), is_busy: false }
    }

    async fn run(&mut self, sql: String, values: Vec<Value>) -> Result<Vec<Row>, StoreError> {
        self.is_busy = true;
        let rows = self.link.run(sql, values).await?;
        self.is_busy = false;
        Ok(rows)
    }

    /// After an error, whether the connection was at fault rather than the statement.
    async fn is_broken(&mut self) -> bool {
        !matches!(timeout(SILENCE, self.link.connection.ping()).await, Ok(Ok(())))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if self.is_busy {
            self.link.connection.close_on_drop();
        } else {
            // The pool tests a connection that comes back, with no timeout. Left to that, each one that has gone
            // silent would keep its place in the pool until TCP gave up.
            tokio::spawn(timeout(SILENCE, self.link.connection.return_to_pool()));
        }
    }
}
