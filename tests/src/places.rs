//! Fresh, empty stores of each kind.

use capability_runtime::Store;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

/// Where a store lives. Opening it twice gives what two replicas would have.
pub enum Place {
    Memory(Store),
    Sqlite(tempfile::TempDir),
    Postgres(Schema),
}

/// A schema of its own on the test server, which is dropped with this.
pub struct Schema(pub String);

impl Schema {
    /// The URL of `server`, with this schema as its search path.
    pub fn url(&self, server: &str) -> String {
        let mut url = reqwest::Url::parse(server).unwrap();
        url.query_pairs_mut().append_pair("options[search_path]", &self.0);
        url.into()
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        let sql = format!("SET lock_timeout = '5s'; DROP SCHEMA {} CASCADE", self.0);
        // The test's runtime cannot be waited on from here, and a schema left behind fails no test.
        let cleaning = std::thread::spawn(|| {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(on_server(sql))
        });
        _ = cleaning.join();
    }
}

pub fn postgres_server() -> String {
    std::env::var("CAPABILITY_TEST_POSTGRES")
        .expect("CAPABILITY_TEST_POSTGRES names a Postgres server")
}

/// How a store reaches that server: directly, or through the pooler that `CAPABILITY_TEST_THROUGH` names.
pub fn postgres_entrance() -> String {
    std::env::var("CAPABILITY_TEST_THROUGH").unwrap_or_else(|_| postgres_server())
}

async fn on_server(sql: String) -> sqlx::Result<()> {
    let mut connection = PgConnection::connect(&postgres_server()).await?;
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.map(drop)
}

impl Place {
    pub async fn memory() -> Self {
        Self::Memory(Store::memory())
    }

    pub async fn sqlite() -> Self {
        Self::Sqlite(tempfile::tempdir().unwrap())
    }

    pub async fn postgres() -> Self {
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        on_server(format!("CREATE SCHEMA {name}")).await.unwrap();
        Self::Postgres(Schema(name))
    }

    pub fn url(&self) -> String {
        match self {
            Self::Memory(_) => "memory:".into(),
            Self::Sqlite(folder) => format!("sqlite:{}", folder.path().join("store.db").display()),
            Self::Postgres(schema) => schema.url(&postgres_entrance()),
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
