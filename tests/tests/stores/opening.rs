//! URLs, migrations, keys, permissions and the end of a process.

use capability_runtime::audit::Event;
use capability_runtime::call::Invocation;
use capability_runtime::store::OperatorError;
use capability_runtime::{Actor, Store, StoreError, Timestamp};
use capability_tests::places::postgres_server;
use futures_util::future::join_all;
use serde_json::json;
use sqlx::postgres::PgPoolOptions;

use crate::application::{Application, KEY, events};
use crate::replica::Replica;
use crate::site::Site;

on_both_databases! {
    replicas_that_start_together_share_one_store,
    a_store_from_a_newer_version_is_refused,
    an_operator_does_not_create_a_store_in_the_applications_database,
    a_store_with_a_key_is_written_only_with_that_key,
    a_key_is_at_least_32_bytes,
    a_key_cannot_be_added_later,
    a_process_that_just_returns_from_main_has_written_its_records,
}

async fn replicas_that_start_together_share_one_store(site: &Site) {
    let replicas = join_all((0..8).map(|_| Application::at(&site.url))).await;
    let keyed = || Invocation::new(Actor::user("ada"), "count", "{}").idempotency_key("once");
    for reply in join_all(replicas.iter().map(|replica| replica.send(keyed()))).await {
        reply.unwrap();
    }
    assert_eq!(replicas.iter().map(|replica| replica.world.writes()).sum::<u32>(), 1);
}

async fn a_store_from_a_newer_version_is_refused(site: &Site) {
    Store::open(&site.url).await.unwrap();
    site.execute("INSERT INTO capability_schema VALUES (2, 0)").await;
    assert_eq!(
        Store::open(&site.url).await.unwrap_err(),
        StoreError::Newer { found: 2, supported: 1 }
    );
}

async fn an_operator_does_not_create_a_store_in_the_applications_database(site: &Site) {
    let open = || Store::options().must_exist().open(&site.url);
    assert!(matches!(open().await, Err(StoreError::Missing(_))));
    assert!(!site.file("").exists());

    site.execute(
        "CREATE TABLE _sqlx_migrations (version BIGINT); CREATE TABLE approvals (id BIGINT)",
    )
    .await;
    assert!(matches!(open().await, Err(StoreError::Missing(_))));
    Store::open(&site.url).await.unwrap();
    open().await.unwrap();
}

async fn a_store_with_a_key_is_written_only_with_that_key(site: &Site) {
    let application = Application::on(Store::options().key(KEY).open(&site.url).await.unwrap());
    application.call("count").await.unwrap();
    assert!(application.store().audit().verify().await.unwrap().keyed);
    for wrong in [Store::options(), Store::options().key([8; 32]), Store::options().key("short")] {
        assert!(matches!(wrong.open(&site.url).await, Err(StoreError::Key(_))));
    }

    let reader = Store::options().must_exist().open(&site.url).await.unwrap();
    assert_eq!(events(&reader).await, [Event::Started, Event::Succeeded]);
    assert!(matches!(reader.audit().verify().await, Err(StoreError::Key(_))));
    let pruned = reader.operator().prune(Timestamp::now(), "olga").await;
    assert!(matches!(pruned, Err(OperatorError::Store(StoreError::Key(_)))));
}

async fn a_key_is_at_least_32_bytes(site: &Site) {
    let short = Store::options().key([7; 31]).open(&site.url).await.unwrap_err();
    assert!(short.to_string().contains("at least 32 bytes"), "{short}");
    Store::options().key([7; 32]).open(&site.url).await.unwrap();
}

async fn a_key_cannot_be_added_later(site: &Site) {
    Store::open(&site.url).await.unwrap();
    assert!(matches!(Store::options().key(KEY).open(&site.url).await, Err(StoreError::Key(_))));
}

async fn a_process_that_just_returns_from_main_has_written_its_records(site: &Site) {
    let replica = Replica::start(site);
    let look = json!({"call": {"actor": "ada", "name": "look", "arguments": {}}});
    assert!(replica.ask(&look).await.unwrap().get("succeeded").is_some());
    replica.finish().await;
    let store = Store::options().must_exist().open(&site.url).await.unwrap();
    assert_eq!(events(&store).await, [Event::Succeeded]);
}

#[tokio::test]
async fn a_bad_url_is_refused_without_being_quoted() {
    let urls = [
        "",
        "hunter2",
        "mysql://ada:hunter2@localhost/db",
        "ada:hunter2@localhost",
        "postgres:ada:hunter2@localhost",
        "postgres://ada:hunter2@localhost:port/db",
        "postgres://ada:12/hunter2@localhost/db",
        "postgres://ada:12#hunter2@localhost/db",
        "postgres://ada:12?hunter2@localhost/db",
        "postgres://ada:hunter2@localhost/db?sslmode=hunter2",
        "postgres://ada@localhost/db?sslpassword=hunter2",
        "memory:hunter2",
        "local:",
        "local:../hunter2",
        "sqlite:",
        "sqlite::memory:",
        "sqlite:store.db?key=hunter2",
    ];
    for url in urls {
        let error = Store::open(url).await.unwrap_err();
        assert!(matches!(error, StoreError::Url(_)), "{url}: {error}");
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn a_path_that_cannot_hold_a_store_is_named() {
    let site = Site::sqlite().await;
    std::fs::write(
        site.file(""),
        "This is not a database, though it is long enough to be read as one.",
    )
    .unwrap();
    for path in
        [site.folder.path().join("no/such/folder.db"), site.folder.path().into(), site.file("")]
    {
        let error = Store::open(&format!("sqlite:{}", path.display())).await.unwrap_err();
        assert!(error.to_string().contains(path.to_str().unwrap()), "{error}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_store_file_and_its_log_are_their_owners_alone() {
    use std::os::unix::fs::PermissionsExt as _;

    let site = Site::sqlite().await;
    let files = ["", "-wal", "-shm"].map(|suffix| site.file(suffix));
    let modes =
        || files.each_ref().map(|file| file.metadata().unwrap().permissions().mode() & 0o777);
    let application = Application::at(&site.url).await;
    application.call("count").await.unwrap();
    assert_eq!(modes(), [0o600; 3]);

    for file in &files {
        std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o644)).unwrap();
    }
    Store::open(&site.url).await.unwrap();
    assert_eq!(modes(), [0o600; 3]);
}

#[tokio::test]
async fn a_pruned_input_is_gone_from_the_file() {
    let site = Site::sqlite().await;
    let arguments = json!({"text": "swordfish ".repeat(2000)}).to_string();
    let send = || Invocation::new(Actor::user("ada"), "send", arguments.as_str());
    let is_on_disk = || {
        let bytes = ["", "-wal"]
            .map(|suffix| std::fs::read(site.file(suffix)).unwrap_or_default())
            .concat();
        String::from_utf8_lossy(&bytes).contains("swordfish")
    };
    let application = Application::at(&site.url).await;
    let id = application.send(send()).await.unwrap_err().waiting().unwrap().approval_id.clone();
    application.store().operator().approve(&id, "ada").await.unwrap();
    application.send(send()).await.unwrap();
    drop(application);
    assert!(is_on_disk());

    let operator = Store::open(&site.url).await.unwrap().operator();
    let mut reader = site.connect().await;
    reader.execute("BEGIN; SELECT count(*) FROM capability_approvals").await;
    let held_up = operator.prune(Timestamp::now(), "olga").await.unwrap_err();
    assert!(held_up.to_string().contains("prune again") && is_on_disk(), "{held_up}");
    reader.execute("COMMIT").await;
    operator.prune(Timestamp::now(), "olga").await.unwrap();
    assert!(!is_on_disk());
}

#[tokio::test]
async fn a_restored_backup_takes_writes_while_it_is_being_read() {
    let (site, restored) = (Site::sqlite().await, Site::sqlite().await);
    Application::at(&site.url).await.call("count").await.unwrap();
    site.execute(&format!("VACUUM INTO '{}'", restored.file("").display())).await;
    let application = Application::at(&restored.url).await;
    let mut reader = restored.connect().await;
    reader.execute("BEGIN; SELECT count(*) FROM capability_audit_blocks").await;
    application.call("count").await.unwrap();
    assert_eq!(application.store().audit().verify().await.unwrap().records, 4);
}

/// The URL of `site`, with another schema after its own.
fn searching(site: &Site, next: &str) -> String {
    format!("{},{next}", site.url)
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_store_further_along_the_postgres_search_path_is_not_joined() {
    let (staging, live) = (Site::postgres().await, Site::postgres().await);
    Application::at(&live.url).await.call("count").await.unwrap();
    let store = Store::open(&searching(&staging, live.schema().unwrap())).await.unwrap();
    assert_eq!(events(&store).await, []);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_clock_over_five_minutes_from_postgres_is_refused() {
    let site = Site::postgres().await;
    for (seconds, opens) in [(295, true), (-295, true), (305, false), (-305, false)] {
        site.execute(&format!(
            "CREATE OR REPLACE FUNCTION clock_timestamp() RETURNS timestamptz LANGUAGE sql
                 AS $$ SELECT pg_catalog.clock_timestamp() + interval '{seconds} seconds' $$"
        ))
        .await;
        let opened = Store::open(&searching(&site, "pg_catalog")).await;
        assert_eq!(!matches!(opened, Err(StoreError::Clock { .. })), opens, "{opened:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn sqlite_works_under_a_paused_clock() {
    let site = Site::sqlite().await;
    let store = Store::open(&site.url).await.unwrap();
    store.operator().prune(Timestamp::UNIX_EPOCH, "olga").await.unwrap();
    assert_eq!(events(&store).await, [Event::Pruned]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_stores_url_has_no_password_on_postgres() {
    let site = Site::postgres().await;
    let mut url: reqwest::Url = site.url.parse().unwrap();
    let password = url.password().unwrap_or("hunter2").to_owned();
    url.set_password(Some(&password)).unwrap();
    url.query_pairs_mut().append_pair("password", &password);
    let shown = Store::open(url.as_str()).await.unwrap().url().unwrap().to_owned();
    assert!(!shown.contains("password") && !shown.contains(&format!(":{password}@")), "{shown}");
    assert!(shown.contains(site.schema().unwrap()));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn on_the_applications_postgres_pool_an_outcome_is_recorded_while_every_connection_is_taken()
{
    let site = Site::postgres().await;
    let schema = site.schema().unwrap().to_owned();
    let options = PgPoolOptions::new().max_connections(1).after_connect(move |connection, _| {
        let set = sqlx::query("SELECT set_config('search_path', $1, false)").bind(schema.clone());
        Box::pin(async { set.execute(connection).await.map(drop) })
    });
    let pool = options.connect(&postgres_server()).await.unwrap();
    let application = Application::on(Store::postgres(pool.clone()).await.unwrap());
    let hog = async {
        application.world.started.notified().await;
        let held = pool.acquire().await.unwrap();
        application.world.go_on.notify_one();
        held
    };
    let (reply, _held) = tokio::join!(application.call("dawdle"), hog);
    reply.unwrap();
    drop(application);

    assert!(!pool.is_closed());
    assert_eq!(
        events(&Store::open(&site.url).await.unwrap()).await,
        [Event::Started, Event::Succeeded]
    );
}
