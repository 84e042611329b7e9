//! Whether a connection has a server session to itself, and the settings that the store's statements need.
//!
//! A pooler in transaction mode lends a session for one transaction, and then to another client. So behind one,
//! settings are made for each transaction and no statement is kept prepared. That would double the round trips of
//! a direct connection, which is why the two are told apart.

use std::fmt::Write as _;
use std::sync::atomic::{AtomicBool, Ordering};

use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Executor as _, PgConnection, Row as _};

/// A setting's name and value.
pub(super) type Setting = (String, String);

/// Whatever the server's defaults, a replica that freezes gives its locks up, and a commit is durable.
const SAFEGUARDS: &str = "SET LOCAL idle_in_transaction_session_timeout = '10s';
    SET LOCAL lock_timeout = '20s';
    SELECT CASE current_setting('synchronous_commit')
        WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END";

/// Options that a pooler accepts, and that [`Session::start`] can recognize.
pub(super) fn startup(options: PgConnectOptions) -> PgConnectOptions {
    // An empty name, since PgBouncer leaves any other in the session for a client that gives none.
    let name = options.get_application_name().unwrap_or_default().to_owned();
    // PgBouncer refuses `extra_float_digits`, and the store has no floats.
    options.application_name(&name).extra_float_digits(None)
}

pub(super) struct Session {
    /// The statements that make the settings for a whole session, and for one transaction.
    for_session: String,
    for_transaction: String,
    /// Set for good once any connection has met a pooler, since what works through one works without it too.
    is_pooled: AtomicBool,
}

impl Session {
    pub(super) fn new(settings: &[Setting]) -> Self {
        let statements = |is_local: bool| {
            let set = |(name, value): &Setting| {
                format!("SELECT set_config({}, {}, {is_local});", literal(name), literal(value))
            };
            settings.iter().map(set).collect()
        };
        Self {
            for_session: statements(false),
            for_transaction: statements(true),
            is_pooled: false.into(),
        }
    }

    /// Readies a new connection that was opened with `options`, which came from [`startup`].
    pub(super) async fn start(
        &self,
        connection: &mut PgConnection,
        options: &PgConnectOptions,
    ) -> sqlx::Result<()> {
        // A session that began with our own startup message has all four of its parameters from there. A pooler
        // starts its sessions itself, and passes a client's on with `SET`.
        let sql = format!(
            "SELECT count(*) = 4 FROM pg_settings WHERE source = 'client' AND (
                 name IN ('client_encoding', 'DateStyle', 'TimeZone') OR (name, setting) = ('application_name', {}))",
            literal(options.get_application_name().unwrap_or_default()),
        );
        let answer = connection.fetch_one(sqlx::raw_sql(AssertSqlSafe(sql))).await?;
        let is_our_own: bool = answer.try_get(0)?;
        if !is_our_own {
            self.is_pooled.store(true, Ordering::Release);
        } else if !self.for_session.is_empty() {
            script(connection, self.for_session.clone()).await?;
        }
        Ok(())
    }

    pub(super) fn is_pooled(&self) -> bool {
        self.is_pooled.load(Ordering::Acquire)
    }

    /// `begin`, and what follows it in the same round trip.
    pub(super) fn beginning(&self, begin: &str, mark: Option<u64>) -> String {
        let settings = if self.is_pooled() { self.for_transaction.as_str() } else { "" };
        let mut sql = format!("{begin}; {settings} {SAFEGUARDS}");
        if let Some(mark) = mark {
            _ = write!(sql, ", pg_advisory_xact_lock_shared({mark})");
        }
        sql
    }
}

/// Runs statements in one round trip, and prepares none.
pub(super) async fn script(connection: &mut PgConnection, sql: String) -> sqlx::Result<()> {
    connection.execute(sqlx::raw_sql(AssertSqlSafe(sql))).await.map(drop)
}

/// A script cannot have bound values. An `E` string reads the same whatever `standard_conforming_strings` says.
fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}
