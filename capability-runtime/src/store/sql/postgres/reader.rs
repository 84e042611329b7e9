//! Reading on a connection from the pool, which the network may have dropped without a word.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::pool::PoolConnection;
use sqlx::{Connection as _, PgPool};
use tokio::time::timeout;

use super::link::{LONG_WAIT, Link};
use super::session::Session;
use super::{CONNECT_TIMEOUT, DIALECT, connected};
use crate::StoreError;
use crate::store::backend::Pending;
use crate::store::sql::database::{Dialect, Driver, Row, SILENCE, Value, silent};

type Pooled = PoolConnection<sqlx::Postgres>;

/// Runs each statement by itself, and once more on a new connection if its own turns out to be lost.
pub(super) struct Reader {
    pool: PgPool,
    session: Arc<Session>,
    loan: Option<Loan>,
}

impl Reader {
    pub(super) async fn new(pool: &PgPool, session: &Arc<Session>) -> Result<Self, StoreError> {
        let has_idle = pool.num_idle() > 0;
        let acquiring = connected(CONNECT_TIMEOUT, pool.acquire());
        // An application's pool tests an idle connection first, and would wait out its own timeout for the answer.
        let connection = match timeout(if has_idle { SILENCE } else { LONG_WAIT }, acquiring).await
        {
            Ok(acquired) => acquired?,
            Err(_) => after_loss(pool).await?,
        };
        let loan = Some(Loan::new(connection, session));
        Ok(Self { pool: pool.clone(), session: Arc::clone(session), loan })
    }

    async fn read(&mut self, sql: String, values: Vec<Value>) -> Result<Vec<Row>, StoreError> {
        if let Some(loan) = &mut self.loan {
            match loan.run(SILENCE, sql.clone(), values.clone()).await {
                Err(error) if error == silent() || loan.is_broken().await => {}
                answer => return answer,
            }
        }
        // The old connection goes first, since the pool may have room for no other.
        self.loan = None;
        let loan = Loan::new(after_loss(&self.pool).await?, &self.session);
        self.loan.insert(loan).run(LONG_WAIT, sql, values).await
    }
}

/// What drops one connection, such as a firewall that restarts, drops those beside it too. So the idle ones are
/// closed, rather than found out one at a time.
async fn after_loss(pool: &PgPool) -> Result<Pooled, StoreError> {
    for _ in 0..pool.num_idle() {
        drop(pool.try_acquire().map(PoolConnection::detach));
    }
    connected(CONNECT_TIMEOUT - SILENCE, pool.acquire()).await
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

    async fn run(
        &mut self,
        patience: Duration,
        sql: String,
        values: Vec<Value>,
    ) -> Result<Vec<Row>, StoreError> {
        self.link.set_patience(patience);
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
