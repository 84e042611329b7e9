//! PgBouncer in transaction mode. CI also runs every other test of Postgres through it.

use capability_runtime::Store;
use capability_tests::places::postgres_server;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{PgPool, Row as _};

use crate::application::{Application, events};
use crate::site::Site;

/// A database for which PgBouncer keeps one session for each role.
fn one_session() -> String {
    let pgbouncer = std::env::var("CAPABILITY_TEST_PGBOUNCER").expect("PgBouncer is named");
    reqwest::Url::parse(&pgbouncer).unwrap().join("one_session").unwrap().into()
}

/// A pool as an application would make it for PgBouncer.
async fn pool(url: &str) -> PgPool {
    let options = url.parse::<PgConnectOptions>().unwrap().extra_float_digits(None);
    PgPoolOptions::new().max_connections(1).connect_with(options).await.unwrap()
}

/// All that a client could find of the session's earlier clients.
async fn session(pool: &PgPool) -> Vec<String> {
    let sql = "SELECT 'session ' || pg_backend_pid() || ' as ' || current_setting('role')
        UNION ALL SELECT name || ' = ' || setting FROM pg_settings
        UNION ALL SELECT 'prepared ' || statement FROM pg_prepared_statements
        UNION ALL SELECT 'lock ' || objid FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'
        UNION ALL SELECT 'listening ' || pg_listening_channels()
        UNION ALL SELECT 'cursor ' || name FROM pg_cursors";
    sqlx::raw_sql(sql).fetch_all(pool).await.unwrap().iter().map(|row| row.get(0)).collect()
}

async fn assert_leaves_nothing(site: &Site, neighbour: &PgPool, before: &[String], store: Store) {
    let application = Application::on(store);
    application.use_every_table().await;
    let left: Vec<_> =
        session(neighbour).await.into_iter().filter(|it| !before.contains(it)).collect();
    assert_eq!(left, [""; 0]);

    let direct = Store::open(&site.by_way_of(&postgres_server())).await.unwrap();
    assert_eq!(events(&direct).await, events(application.store()).await);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and PgBouncer"]
async fn a_postgres_urls_settings_hold_behind_pgbouncer_and_none_is_left_in_the_session() {
    let site = Site::postgres().await;
    let neighbour = pool(&one_session()).await;
    let before = session(&neighbour).await;
    let url = format!(r#"{},"it's+\"&options[work_mem]=9MB"#, site.by_way_of(&one_session()));
    assert_leaves_nothing(&site, &neighbour, &before, Store::open(&url).await.unwrap()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres and PgBouncer"]
async fn the_applications_postgres_pool_can_be_behind_pgbouncer() {
    let site = Site::postgres().await;
    let ((role, url), schema) = (site.new_role(&one_session()).await, site.schema().unwrap());
    site.execute(&format!(
        "GRANT ALL ON SCHEMA {schema} TO {role}; ALTER ROLE {role} SET search_path = {schema}"
    ))
    .await;
    let pool = pool(&url).await;
    let before = session(&pool).await;
    let store = Store::postgres(pool.clone()).await.unwrap();
    assert_leaves_nothing(&site, &pool, &before, store).await;
    site.drop_role(&role).await;
}

#[tokio::test]
#[ignore = "needs Postgres and PgBouncer"]
async fn pgoptions_reach_postgres_and_behind_pgbouncer_the_error_says_where_to_put_them() {
    let site = Site::postgres().await;
    let options = format!("-c search_path={}", site.schema().unwrap());
    let environment = [("PGOPTIONS", options.as_str())];
    let error = site.open_in_process(&one_session(), &environment).unwrap_err();
    assert!(
        error.contains("unset PGOPTIONS") && error.contains("`?options[NAME]=VALUE`"),
        "{error}"
    );

    site.open_in_process(&postgres_server(), &environment).unwrap();
    Store::options().must_exist().open(&site.url).await.unwrap();
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_direct_postgres_connection_keeps_its_statements_prepared() {
    let site = Site::postgres().await;
    let pool = pool(&site.by_way_of(&postgres_server())).await;
    Store::postgres(pool.clone()).await.unwrap().audit().unresolved().await.unwrap();
    let prepared = "prepared SELECT body FROM capability_open_calls".to_owned();
    assert!(session(&pool).await.contains(&prepared));
}
