//! A place for a store, with a way in behind the store's back.

use std::path::PathBuf;

use capability_tests::places::Place;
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
            Some(_) => Backdoor::Postgres(PgConnection::connect(&self.url).await.unwrap()),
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
