//! Postgres: a database that any number of replicas can share, directly or through a pooler such as PgBouncer.

mod link;
mod reader;
mod session;
mod url;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions as _, PgConnection, PgPool, Row as _};

use self::link::Link;
use self::reader::Reader;
use self::session::Session;
use super::database::{Connection, Database, Dialect, STATEMENT_CACHE, failed, unavailable};
use crate::StoreError;
use crate::store::backend::Pending;

const DIALECT: Dialect = Dialect {
    bytes: "BYTEA",
    row_id: "BIGINT",
    clustered: "",
    // A store further along the search path may be another application's.
    count_schemas: "SELECT count(*) FROM pg_tables \
                    WHERE tablename = 'capability_schema' AND schemaname = current_schema()",
    clock: Some("SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)"),
    on_opening: None,
    // Whatever the server's default, a read after a lock must see the last holder's commit.
    begin_write: "BEGIN ISOLATION LEVEL READ COMMITTED",
    begin_snapshot: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    empty_log: None,
    is_concurrent: true,
};

const READERS: u32 = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

pub(in crate::store) struct Postgres {
    url: Option<String>,
    pool: PgPool,
    session: Arc<Session>,
    /// The advisory lock that each transaction of this store's writer holds, and by which it can be found.
    writers_mark: u64,
}

impl Postgres {
    pub(in crate::store) fn at(text: &str) -> Result<Self, StoreError> {
        let url::Address { options, settings, shown } = url::read(text)?;
        let session = Arc::new(Session::new(&settings));
        let options = session::startup(options);
        let starting = (Arc::clone(&session), options.clone());
        let pool = PgPoolOptions::new()
            .max_connections(READERS)
            .acquire_timeout(CONNECT_TIMEOUT)
            // A reader tries again if its connection is lost, so the test would only cost a round trip.
            .test_before_acquire(false)
            .after_connect(move |connection, _| {
                let (session, options) = starting.clone();
                Box::pin(async move { session.start(connection, &options).await })
            })
            .connect_lazy_with(options);
        Ok(Self::new(Some(shown), pool, session))
    }

    pub(in crate::store) async fn sharing(pool: PgPool) -> Result<Self, StoreError> {
        let sql = sqlx::raw_sql("SELECT current_setting('search_path'), current_setting('role')");
        let row = sql.fetch_one(&pool).await.map_err(failed)?;
        let setting = |name: &str, column| Ok((name.into(), row.try_get(column).map_err(failed)?));
        let session = Session::new(&[setting("search_path", 0)?, setting("role", 1)?]);
        Ok(Self::new(None, pool, session.into()))
    }

    fn new(url: Option<String>, pool: PgPool, session: Arc<Session>) -> Self {
        // Postgres takes a signed number, and a UUID's last 62 bits are random.
        let writers_mark = uuid::Uuid::new_v4().as_u64_pair().1 >> 1;
        Self { url, pool, session, writers_mark }
    }

    /// A connection outside the pool. With a `mark`, it takes over from those that had the mark before.
    async fn open(&self, mark: Option<u64>) -> Result<Connection, StoreError> {
        // Read each time, because an application can rotate its pool's credentials.
        let options = session::startup(PgConnectOptions::clone(&self.pool.connect_options()));
        let options = options.statement_cache_capacity(STATEMENT_CACHE).disable_statement_logging();
        let opening = async {
            let mut connection = options.connect().await?;
            self.session.start(&mut connection, &options).await?;
            if let Some(mark) = mark {
                end_lost_transactions(&mut connection, mark).await?;
            }
            Ok(Box::new(connection))
        };
        let connection = connected(CONNECT_TIMEOUT, opening).await?;
        Ok(Connection(Box::new(Link::new(connection, Arc::clone(&self.session), mark))))
    }
}

/// When a connection is lost without a word, the server keeps its transaction open, with the locks that the
/// writer needs in order to try again.
///
/// Only a transaction that waits for its client or for a lock is ended. One that is committing must be left to
/// finish, or it would stop waiting for the standby that makes it durable.
async fn end_lost_transactions(connection: &mut PgConnection, mark: u64) -> sqlx::Result<()> {
    // The right to see and end a session is that of the role that logged in.
    let sql = format!(
        "SET LOCAL ROLE NONE;
         SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
         WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = {mark}
             AND wait_event_type IN ('Client', 'Lock')"
    );
    match session::script(connection, sql).await {
        // A server can withhold these functions. The transaction then ends when it has been idle for too long.
        Err(sqlx::Error::Database(_)) => Ok(()),
        ended => ended,
    }
}

async fn connected<C>(
    within: Duration,
    opening: impl Future<Output = sqlx::Result<C>>,
) -> Result<C, StoreError> {
    match tokio::time::timeout(within, opening).await {
        Ok(Err(error)) if is_about_tls(&error) => Err(unavailable(format_args!(
            "{error}; give the server's certificate authority as `?sslrootcert=FILE` or, on a network that you \
             trust, write `?sslmode=disable`"
        ))),
        Ok(opened) => opened.map_err(failed),
        Err(_) => Err(unavailable("no connection to Postgres could be had in time")),
    }
}

/// rustls reports a certificate that it refuses as invalid data.
fn is_about_tls(error: &sqlx::Error) -> bool {
    matches!(error, sqlx::Error::Tls(_))
        || matches!(error, sqlx::Error::Io(cause) if cause.kind() == std::io::ErrorKind::InvalidData)
}

impl Database for Postgres {
    fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    fn connect(&self) -> Pending<'_, Connection> {
        Box::pin(self.open(None))
    }

    fn connect_writer(&self) -> Pending<'_, Connection> {
        Box::pin(self.open(Some(self.writers_mark)))
    }

    fn borrow(&self) -> Pending<'_, Connection> {
        Box::pin(async { Ok(Connection(Box::new(Reader::new(&self.pool, &self.session).await?))) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        // The pool may be the application's. One that is ours closes when it is dropped.
        Box::pin(async {})
    }
}
