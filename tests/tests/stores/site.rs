//! A place for a store, with a way in behind the store's back.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use capability_tests::places::{Place, postgres_server};
use sqlx::{AssertSqlSafe, Connection as _, PgConnection, SqliteConnection};
use tempfile::TempDir;

pub struct Site {
    place: Place,
    pub url: String,
    /// For what a test keeps beside the store.
    pub folder: TempDir,
}

impl Site {
    pub async fn sqlite() -> Self {
        Self::at(Place::sqlite().await)
    }

    pub async fn postgres() -> Self {
        Self::at(Place::postgres().await)
    }

    fn at(place: Place) -> Self {
        Self { url: place.url(), place, folder: tempfile::tempdir().unwrap() }
    }

    /// The schema, on Postgres.
    pub fn schema(&self) -> Option<&str> {
        match &self.place {
            Place::Postgres(schema) => Some(&schema.0),
            Place::Memory(_) | Place::Sqlite(_) => None,
        }
    }

    /// The URL of the site's schema by way of `server`, on Postgres.
    pub fn by_way_of(&self, server: &str) -> String {
        let Place::Postgres(schema) = &self.place else { panic!("the site is not on Postgres") };
        schema.url(server)
    }

    /// Opens the store at `url` in a process that has only this environment, and gives the error if that fails.
    pub fn open_in_process(&self, url: &str, environment: &[(&str, &str)]) -> Result<(), String> {
        let output = Command::new(env!("CARGO_BIN_EXE_crash-server"))
            .arg(url)
            .arg(self.folder.path().join("ledger"))
            .env_clear()
            .envs(environment.iter().copied())
            .stdin(Stdio::null())
            .output()
            .unwrap();
        if output.status.success() {
            Ok(())
        } else {
            Err(String::from_utf8(output.stderr).unwrap())
        }
    }

    /// Makes a Postgres role with no rights, and gives its name and `url` as it logs in.
    pub async fn new_role(&self, url: &str) -> (String, String) {
        let role = format!("role_{}", uuid::Uuid::new_v4().simple());
        self.execute(&format!("CREATE ROLE {role} LOGIN PASSWORD 'test'")).await;
        let mut url: reqwest::Url = url.parse().unwrap();
        url.set_username(&role).and(url.set_password(Some("test"))).unwrap();
        (role, url.into())
    }

    pub async fn drop_role(&self, role: &str) {
        self.execute(&format!("DROP OWNED BY {role}; DROP ROLE {role}")).await;
    }

    /// The database's file, or the one beside it with this suffix, on SQLite.
    pub fn file(&self, suffix: &str) -> PathBuf {
        format!("{}{suffix}", self.url.trim_start_matches("sqlite:")).into()
    }

    pub async fn connect(&self) -> Backdoor {
        match self.schema() {
            None => {
                let url = format!("{}?mode=rwc", self.url);
                Backdoor::Sqlite(SqliteConnection::connect(&url).await.unwrap())
            }
            Some(_) => {
                let url = self.by_way_of(&postgres_server());
                Backdoor::Postgres(PgConnection::connect(&url).await.unwrap())
            }
        }
    }

    pub async fn execute(&self, sql: &str) {
        self.connect().await.execute(sql).await;
    }

    pub async fn bytes(&self, sql: &str) -> Vec<u8> {
        let sql = AssertSqlSafe(sql);
        match self.connect().await {
            Backdoor::Sqlite(mut open) => {
                sqlx::query_scalar(sql).fetch_one(&mut open).await.unwrap()
            }
            Backdoor::Postgres(mut open) => {
                sqlx::query_scalar(sql).fetch_one(&mut open).await.unwrap()
            }
        }
    }

    /// `bytes` as they are written in this database's SQL.
    pub fn literal(&self, bytes: &[u8]) -> String {
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        if self.schema().is_some() { format!("'\\x{hex}'") } else { format!("x'{hex}'") }
    }
}

pub enum Backdoor {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

impl Backdoor {
    pub async fn execute(&mut self, sql: &str) {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        match self {
            Self::Sqlite(open) => drop(sql.execute(open).await.unwrap()),
            Self::Postgres(open) => drop(sql.execute(open).await.unwrap()),
        }
    }
}
