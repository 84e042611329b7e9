//! Finding a connection's transaction on the server, from another connection, when its own has gone quiet.

use std::sync::Arc;

use sqlx::{AssertSqlSafe, Executor as _, PgConnection, PgPool};
use tokio::time::timeout;

use super::session::Session;
use super::{CONNECT_TIMEOUT, dial};

/// An advisory lock that each of the connection's transactions holds. A process id would not do, since behind a
/// pooler each transaction may have another.
#[derive(Clone)]
pub(super) struct Mark {
    pub(super) lock: u64,
    pool: PgPool,
    session: Arc<Session>,
}

impl Mark {
    pub(super) fn new(pool: &PgPool, session: &Arc<Session>) -> Self {
        // Postgres takes a signed number, and a UUID's last 62 bits are random.
        let lock = uuid::Uuid::new_v4().as_u64_pair().1 >> 1;
        Self { lock, pool: pool.clone(), session: Arc::clone(session) }
    }

    /// Whether the server says that it is still running a statement of the transaction, or waiting for a lock.
    pub(super) async fn is_at_work(&self) -> bool {
        let asking = async {
            let mut connection = dial(&self.pool, &self.session).await?;
            self.find(&mut connection, "pid", "wait_event_type IS DISTINCT FROM 'Client'").await
        };
        matches!(timeout(CONNECT_TIMEOUT, asking).await, Ok(Ok(true)))
    }

    /// When a connection is lost without a word, the server keeps its transaction open, with the locks that the
    /// writer needs in order to try again.
    ///
    /// Only a transaction that waits for its client or for a lock is ended. One that is committing must be left to
    /// finish, or it would stop waiting for the standby that makes it durable.
    pub(super) async fn end_lost(&self, connection: &mut PgConnection) -> sqlx::Result<()> {
        let is_waiting = "wait_event_type IN ('Client', 'Lock')";
        match self.find(connection, "pg_terminate_backend(pid)", is_waiting).await {
            // A server can withhold these functions. The transaction then ends when it has been idle for too long.
            Ok(_) | Err(sqlx::Error::Database(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Selects `column` for each session that holds the mark and meets `condition`, and says whether there is one.
    async fn find(
        &self,
        connection: &mut PgConnection,
        column: &str,
        condition: &str,
    ) -> sqlx::Result<bool> {
        // The right to see and end a session is that of the role that logged in.
        let sql = format!(
            "SET LOCAL ROLE NONE;
             SELECT {column} FROM pg_locks JOIN pg_stat_activity USING (pid)
             WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = {} AND {condition}",
            self.lock,
        );
        Ok(!connection.fetch_all(sqlx::raw_sql(AssertSqlSafe(sql))).await?.is_empty())
    }
}
