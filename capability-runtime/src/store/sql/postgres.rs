//! Postgres: a database that any number of replicas can share.

use std::fmt::Write as _;
use std::ops::DerefMut;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions as _, Executor as _, PgConnection, PgPool};

use super::database::{
    self, Connection, Database, Dialect, Driver, Row, STATEMENT_CACHE, Value, failed, unavailable,
};
use super::postgres_url;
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
    // Whatever the server's defaults: a read after a lock sees the last holder's commit, a replica that freezes
    // gives its locks up, and a commit is durable.
    begin_write: "BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL idle_in_transaction_session_timeout = '10s';
        SET LOCAL lock_timeout = '20s';
        SELECT set_config('synchronous_commit', 'on', true)
        WHERE current_setting('synchronous_commit') = 'off'",
    begin_snapshot: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    empty_log: None,
    is_concurrent: true,
};

const READERS: u32 = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

pub(in crate::store) struct Postgres {
    url: Option<String>,
    pool: PgPool,
    /// The search path and role that the application's pool gives its connections.
    session: Option<(String, String)>,
}

impl Postgres {
    pub(in crate::store) fn at(text: &str) -> Result<Self, StoreError> {
        let (options, url) = postgres_url::read(text)?;
        let pool = PgPoolOptions::new().max_connections(READERS).acquire_timeout(CONNECT_TIMEOUT);
        Ok(Self { url: Some(url), pool: pool.connect_lazy_with(options), session: None })
    }

    pub(in crate::store) async fn sharing(pool: PgPool) -> Result<Self, StoreError> {
        let sql = "SELECT current_setting('search_path'), current_setting('role')";
        let session = sqlx::query_as(sql).fetch_one(&pool).await.map_err(unavailable)?;
        Ok(Self { url: None, pool, session: Some(session) })
    }

    async fn open(&self) -> sqlx::Result<PgConnection> {
        // Read each time, because an application can rotate its pool's credentials.
        let options = PgConnectOptions::clone(&self.pool.connect_options());
        let options = options.statement_cache_capacity(STATEMENT_CACHE).disable_statement_logging();
        let mut connection = options.connect().await?;
        if let Some((search_path, role)) = &self.session {
            let sql = "SELECT set_config('search_path', $1, false), set_config('role', $2, false)";
            sqlx::query(sql).bind(search_path).bind(role).execute(&mut connection).await?;
        }
        Ok(connection)
    }
}

async fn connected<C>(opening: impl Future<Output = sqlx::Result<C>>) -> Result<C, StoreError> {
    match tokio::time::timeout(CONNECT_TIMEOUT, opening).await {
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
        Box::pin(async { Ok(Connection(Box::new(Link(Box::new(connected(self.open()).await?))))) })
    }

    fn borrow(&self) -> Pending<'_, Connection> {
        Box::pin(async { Ok(Connection(Box::new(Link(connected(self.pool.acquire()).await?)))) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        // The pool may be the application's. One that is ours closes when it is dropped.
        Box::pin(async {})
    }
}

struct Link<C>(C);

impl<C: DerefMut<Target = PgConnection> + Send + 'static> Driver for Link<C> {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn script(&mut self, sql: String) -> Pending<'_, ()> {
        let running = self.0.execute(sqlx::raw_sql(AssertSqlSafe(sql)));
        Box::pin(async { running.await.map(drop).map_err(failed) })
    }

    fn run(&mut self, sql: String, values: Vec<Value>) -> Pending<'_, Vec<Row>> {
        let mut parts = sql.split('?');
        let mut numbered = parts.next().unwrap_or_default().to_owned();
        for (index, part) in parts.enumerate() {
            _ = write!(numbered, "${}{part}", index + 1);
        }
        Box::pin(database::run(&mut *self.0, numbered, values))
    }

    fn close(self: Box<Self>) -> BoxFuture<'static, ()> {
        Box::pin(async {})
    }
}
