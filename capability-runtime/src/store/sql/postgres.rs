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
use crate::StoreError;
use crate::store::backend::Pending;

const DIALECT: Dialect = Dialect {
    bytes: "BYTEA",
    row_id: "BIGINT",
    clustered: "",
    count_schemas: "SELECT count(*) FROM pg_class \
                    WHERE relname = 'capability_schema' AND pg_table_is_visible(oid)",
    before_migrating: None,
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
        let invalid = StoreError::Url(
            "it is not a Postgres URL (percent-encode any `/`, `?`, `#` or `@` in the password)",
        );
        let mut url: url::Url = text.parse().map_err(|_| invalid.clone())?;
        // With such a character left bare, part of the password would be taken for a host or a database, and be
        // quoted in the server's errors.
        let has_bare_at = |part: &str| part.contains('@');
        let is_misread = has_bare_at(url.path())
            || url.fragment().is_some()
            || url.query_pairs().any(|(name, _)| has_bare_at(&name));
        if url.cannot_be_a_base() || is_misread {
            return Err(invalid);
        }
        let options = PgConnectOptions::from_url(&url).map_err(|_| invalid)?;
        let pool = PgPoolOptions::new().max_connections(READERS).acquire_timeout(CONNECT_TIMEOUT);

        _ = url.set_password(None);
        let public =
            |(name, _): &(String, String)| !name.contains("password") && !name.ends_with("key");
        let pairs: Vec<_> = url.query_pairs().into_owned().filter(public).collect();
        url.set_query(None);
        if !pairs.is_empty() {
            url.query_pairs_mut().extend_pairs(pairs);
        }
        Ok(Self { url: Some(url.into()), pool: pool.connect_lazy_with(options), session: None })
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
        Ok(opened) => opened.map_err(failed),
        Err(_) => Err(unavailable("no connection to Postgres could be had in time")),
    }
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
