//! SQLite: a file that any number of processes on one machine can share.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions as _, Connection as _, Executor as _};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::database::{
    self, Connection, Database, Dialect, Driver, Row, STATEMENT_CACHE, Value, failed, unavailable,
};
use crate::StoreError;
use crate::store::backend::Pending;

const DIALECT: Dialect = Dialect {
    bytes: "BLOB",
    row_id: "INTEGER",
    clustered: "WITHOUT ROWID",
    count_schemas: "SELECT count(*) FROM sqlite_schema WHERE name = 'capability_schema'",
    clock: None,
    // Each time, since a copy made by `VACUUM INTO` has lost it.
    on_opening: Some("PRAGMA journal_mode = WAL"),
    begin_write: "BEGIN IMMEDIATE",
    begin_snapshot: "BEGIN",
    empty_log: Some("PRAGMA wal_checkpoint(TRUNCATE)"),
    is_concurrent: false,
};

const READERS: usize = 4;
/// How long to wait for another process's write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(3);

pub(in crate::store) struct Sqlite {
    url: String,
    options: SqliteConnectOptions,
    /// sqlx's pool takes a connection back in a task of the caller's runtime, which cannot run while that
    /// runtime is dropping the store.
    idle: Arc<Mutex<Vec<SqliteConnection>>>,
    readers: Arc<Semaphore>,
}

impl Sqlite {
    pub(in crate::store) fn local(name: &str, must_exist: bool) -> Result<Self, StoreError> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if !(1..=64).contains(&name.len()) || !name.bytes().all(is_plain) {
            return Err(StoreError::Url(
                "a local name is 1 to 64 letters, digits, `-`, `_` or `.`",
            ));
        }
        let data =
            dirs::data_local_dir().ok_or(StoreError::Url("this user has no data directory"))?;
        let folder = data.join("capability");
        if !must_exist {
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder
                .recursive(true)
                .create(&folder)
                .map_err(|error| cannot_open(&folder, &error))?;
        }
        Self::new(folder.join(format!("{name}.db")), must_exist)
    }

    pub(in crate::store) fn at(path: &str, must_exist: bool) -> Result<Self, StoreError> {
        let path = path.strip_prefix("//").unwrap_or(path);
        if path == ":memory:" {
            return Err(StoreError::Url("a store in memory is `memory:`"));
        }
        if path.contains('?') {
            return Err(StoreError::Url("`sqlite:` takes a path and no options"));
        }
        let path = std::path::absolute(path).map_err(|_| StoreError::Url("it has no path"))?;
        Self::new(path, must_exist)
    }

    fn new(path: PathBuf, must_exist: bool) -> Result<Self, StoreError> {
        // The path and not a local name, since a client may start its server with another home directory.
        let url = format!("sqlite:{}", path.display());
        if !must_exist {
            create_private(&path).map_err(|error| cannot_open(&path, &error))?;
        } else if !path.try_exists().map_err(|error| cannot_open(&path, &error))? {
            return Err(StoreError::Missing(url));
        }
        let options = SqliteConnectOptions::new()
            .filename(path)
            .synchronous(SqliteSynchronous::Full)
            // On macOS a plain fsync stops at the drive's cache.
            .pragma("fullfsync", "ON")
            // Pruned inputs must not stay in the file's free pages.
            .pragma("secure_delete", "ON")
            .busy_timeout(BUSY_TIMEOUT)
            .statement_cache_capacity(STATEMENT_CACHE)
            .row_buffer_size(256)
            .disable_statement_logging();
        Ok(Self { url, options, idle: Arc::default(), readers: Semaphore::new(READERS).into() })
    }

    async fn open(&self) -> Result<SqliteConnection, StoreError> {
        let path = self.options.get_filename();
        self.options.connect().await.map_err(|error| cannot_open(path, &error))
    }
}

fn cannot_open(path: &Path, error: &dyn std::error::Error) -> StoreError {
    unavailable(format_args!("cannot open {}: {error}", path.display()))
}

/// Makes sure that the file exists and is its owner's alone. SQLite gives new `-wal` and `-shm` files the same
/// permissions. On Windows a file takes its folder's, and the data directory is the user's alone.
fn create_private(path: &Path) -> io::Result<()> {
    // Closing a file drops all of this process's locks on it. So it is opened only to create it, and is closed
    // again before another thread can get past here and lock it.
    static CREATING: Mutex<()> = Mutex::new(());
    let _creating = CREATING.lock();
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => restrict(path),
        created => created.map(drop),
    }
}

#[cfg(unix)]
fn restrict(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt as _;

    let path = path.canonicalize()?;
    for suffix in ["", "-wal", "-shm"] {
        let mut file = path.clone().into_os_string();
        file.push(suffix);
        let restricted = std::fs::metadata(&file).and_then(|metadata| {
            let mode = metadata.permissions().mode();
            if !metadata.is_file() || mode & 0o077 == 0 {
                return Ok(());
            }
            std::fs::set_permissions(&file, std::fs::Permissions::from_mode(mode & 0o700))
        });
        match restricted {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            restricted => restricted?,
        }
    }
    Ok(())
}

#[cfg(not(unix))]
fn restrict(_: &Path) -> io::Result<()> {
    Ok(())
}

impl Database for Sqlite {
    fn url(&self) -> Option<&str> {
        Some(&self.url)
    }

    fn connect(&self) -> Pending<'_, Connection> {
        Box::pin(async {
            Ok(Connection(Box::new(Link { open: Some(self.open().await?), loan: None })))
        })
    }

    fn borrow(&self) -> Pending<'_, Connection> {
        Box::pin(async {
            let permit = Arc::clone(&self.readers).acquire_owned().await.map_err(unavailable)?;
            let idle = self.idle.lock().pop();
            let open = match idle {
                Some(open) => open,
                None => self.open().await?,
            };
            let loan = Loan { idle: Arc::clone(&self.idle), _permit: permit };
            Ok(Connection(Box::new(Link { open: Some(open), loan: Some(loan) })))
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        let idle = std::mem::take(&mut *self.idle.lock());
        Box::pin(async {
            for connection in idle {
                _ = connection.close().await;
            }
        })
    }
}

struct Link {
    open: Option<SqliteConnection>,
    loan: Option<Loan>,
}

struct Loan {
    idle: Arc<Mutex<Vec<SqliteConnection>>>,
    _permit: OwnedSemaphorePermit,
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(loan) = &self.loan {
            loan.idle.lock().extend(self.open.take());
        }
    }
}

impl Driver for Link {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn script(&mut self, sql: String) -> Pending<'_, ()> {
        Box::pin(async move {
            let open = self.open.as_mut().ok_or(StoreError::Closed)?;
            let start = Instant::now();
            loop {
                match open.execute(sqlx::query(AssertSqlSafe(sql.as_str()))).await {
                    // SQLite does not wait for a lock when two processes turn on the write-ahead log at once.
                    Err(error) if is_busy(&error) && start.elapsed() < BUSY_TIMEOUT => {
                        tokio::time::sleep(Duration::from_millis(5)).await;
                    }
                    result => return result.map(drop).map_err(failed),
                }
            }
        })
    }

    fn run(&mut self, sql: String, values: Vec<Value>) -> Pending<'_, Vec<Row>> {
        Box::pin(async {
            database::run(self.open.as_mut().ok_or(StoreError::Closed)?, sql, values, true).await
        })
    }

    fn close(mut self: Box<Self>) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            if let Some(open) = self.open.take() {
                _ = open.close().await;
            }
        })
    }
}

fn is_busy(error: &sqlx::Error) -> bool {
    error.as_database_error().and_then(|error| error.code()).is_some_and(|code| code == "5")
}
