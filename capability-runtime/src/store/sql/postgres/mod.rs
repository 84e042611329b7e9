//! Postgres: a database that any number of replicas can share, directly or through a pooler such as PgBouncer.

mod link;
mod mark;
mod reader;
mod session;
mod url;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions as _, PgConnection, PgPool, Row as _};

use self::link::Link;
use self::mark::Mark;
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
    /// All of the writer's connections have the same, so that each can end what the one before it left.
    writers_mark: Mark,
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
        Self { writers_mark: Mark::new(&pool, &session), url, pool, session }
    }

    fn link(&self, connection: Box<PgConnection>, mark: Mark) -> Connection {
        Connection(Box::new(Link::new(connection, Arc::clone(&self.session), Some(mark))))
    }
}

/// Opens a connection like the pool's, but outside it.
async fn dial(pool: &PgPool, session: &Session) -> sqlx::Result<Box<PgConnection>> {
    // Read each time, because an application can rotate its pool's credentials.
    let options = session::startup(PgConnectOptions::clone(&pool.connect_options()));
    let options = options.statement_cache_capacity(STATEMENT_CACHE).disable_statement_logging();
    let mut connection = options.connect().await?;
    session.start(&mut connection, &options).await?;
    Ok(Box::new(connection))
}

async fn connected<C>(
    within: Duration,
    opening: impl Future<Output = sqlx::Result<C>>,
) -> Result<C, StoreError> {
    match tokio::time::timeout(within, opening).await {
        Ok(opened) => opened.map_err(|error| match remedy(&error) {
            Some(remedy) => unavailable(format_args!("{error}; {remedy}")),
            None => failed(error),
        }),
        Err(_) => Err(unavailable("no connection to Postgres could be had in time")),
    }
}

/// What to change when a connection cannot be opened. Neither rustls's reason nor PgBouncer's comes as more than text.
fn remedy(error: &sqlx::Error) -> Option<&'static str> {
    let text = error.to_string();
    // rustls reports a certificate that it refuses as invalid data.
    let is_about_tls = matches!(error, sqlx::Error::Tls(_))
        || matches!(error, sqlx::Error::Io(cause) if cause.kind() == std::io::ErrorKind::InvalidData);
    if is_about_tls && text.contains("not valid for name") {
        Some(
            "the name is checked whenever the authority is, so connect by a name that the certificate has, if need \
             be as `?host=NAME&hostaddr=ADDRESS`",
        )
    } else if is_about_tls {
        Some(
            "give the server's certificate authority as `?sslrootcert=FILE` or, on a network that you trust, write \
             `?sslmode=disable`",
        )
    } else if text.contains("unsupported startup parameter") && text.contains("options") {
        // sqlx reads PGOPTIONS into every set of options that it makes, and has no way to take it out.
        Some(
            "unset PGOPTIONS and write its settings in the store's URL, as `?options[NAME]=VALUE`, or add \
             `options` to PgBouncer's `ignore_startup_parameters`",
        )
    } else {
        None
    }
}

impl Database for Postgres {
    fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    fn connect(&self) -> Pending<'_, Connection> {
        Box::pin(async {
            let connection = connected(CONNECT_TIMEOUT, dial(&self.pool, &self.session)).await?;
            Ok(self.link(connection, Mark::new(&self.pool, &self.session)))
        })
    }

    fn connect_writer(&self) -> Pending<'_, Connection> {
        let opening = async {
            let mut connection = dial(&self.pool, &self.session).await?;
            self.writers_mark.end_lost(&mut connection).await?;
            Ok(self.link(connection, self.writers_mark.clone()))
        };
        Box::pin(connected(CONNECT_TIMEOUT, opening))
    }

    fn borrow(&self) -> Pending<'_, Connection> {
        Box::pin(async { Ok(Connection(Box::new(Reader::new(&self.pool, &self.session)))) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        // The pool may be the application's. One that is ours closes when it is dropped.
        Box::pin(async {})
    }
}
