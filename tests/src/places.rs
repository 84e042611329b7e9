//! Fresh, empty stores of each kind.

use capability_runtime::Store;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

/// Where a store lives. Opening it twice gives what two replicas would have.
pub enum Place {
    Memory(Store),
    Sqlite(tempfile::TempDir),
    Postgres(String),
}

impl Place {
    pub async fn memory() -> Self {
        Self::Memory(Store::memory())
    }

    pub async fn sqlite() -> Self {
        Self::Sqlite(tempfile::tempdir().unwrap())
    }

    /// A new database on the server that `CAPABILITY_TEST_POSTGRES` names.
    pub async fn postgres() -> Self {
        let server = std::env::var("CAPABILITY_TEST_POSTGRES")
            .expect("CAPABILITY_TEST_POSTGRES names a Postgres server");
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        let mut connection = PgConnection::connect(&server).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")))
            .execute(&mut connection)
            .await
            .unwrap();
        let mut url = reqwest::Url::parse(&server).unwrap();
        url.set_path(&name);
        Self::Postgres(url.into())
    }

    pub fn url(&self) -> String {
        match self {
            Self::Memory(_) => "memory:".into(),
            Self::Sqlite(folder) => format!("sqlite:{}", folder.path().join("store.db").display()),
            Self::Postgres(url) => url.clone(),
        }
    }

    pub async fn open(&self) -> Store {
        match self {
            Self::Memory(store) => store.clone(),
            _ => Store::open(&self.url()).await.unwrap(),
        }
    }
}

/// Makes a test of each `async fn name(place: Place)` for memory, SQLite and Postgres.
#[macro_export]
macro_rules! on_every_store {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use $crate::places::Place;

            #[tokio::test]
            async fn memory() {
                super::$test(Place::memory().await).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            async fn sqlite() {
                super::$test(Place::sqlite().await).await;
            }

            #[tokio::test]
            #[ignore = "needs Postgres"]
            async fn postgres() {
                super::$test(Place::postgres().await).await;
            }
        }
    )+};
}
