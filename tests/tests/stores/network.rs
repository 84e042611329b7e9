//! Connections to Postgres that break, go quiet or are slow.
//!
//! A store refuses a write that it cannot make in four seconds, so an effect that succeeds shows a recovery in time.

use std::time::Duration;

use capability_runtime::audit::Event::{Replayed, Started, Succeeded};
use capability_runtime::call::{Invocation, Reply};
use capability_runtime::{Actor, Code, Store};
use capability_tests::places::postgres_server;
use futures_util::future::join_all;
use futures_util::{StreamExt as _, stream};
use sqlx::postgres::PgPoolOptions;
use tokio::time::sleep;

use crate::application::{Application, events};
use crate::relay::{At, Fault, Relay};
use crate::site::Site;

/// An effect that reads its key first.
async fn count(application: &Application, key: &str) -> Reply {
    application.send(Invocation::new(Actor::user("ada"), "count", "{}").idempotency_key(key)).await
}

/// Makes an effect that meets `fault`, checks that all is as if it had not, and gives the messages that it sent.
async fn survives(store: Store, relay: &Relay, site: &Site, fault: Option<Fault>) -> u32 {
    let application = Application::on(store);
    // This opens the connections, and commits the definitions.
    count(&application, "first").await.unwrap();
    let before = relay.network().passed;
    relay.network().fault = fault;
    let reply = count(&application, "second").await;
    let messages = relay.network().passed - before;
    assert!(reply.as_ref().is_ok_and(|it| !it.replayed), "{fault:?}: {reply:?}");
    assert!(count(&application, "second").await.unwrap().replayed, "{fault:?}");
    application.store().flush().await.unwrap();
    assert!(relay.network().fault.is_none(), "{fault:?} was never met");
    assert_eq!(application.world.writes(), 2, "{fault:?}");

    let store = Store::open(&site.url).await.unwrap();
    let expected = [Started, Succeeded, Started, Succeeded, Replayed];
    assert_eq!(events(&store).await, expected, "{fault:?}");
    assert_eq!(store.audit().unresolved().await.unwrap(), [], "{fault:?}");
    assert!(store.audit().verify().await.unwrap().is_intact(), "{fault:?}");
    messages
}

async fn a_new_store_survives(fault: Option<Fault>) -> u32 {
    let site = Site::postgres().await;
    let relay = Relay::to(&site.url).await;
    let messages = survives(Store::open(&relay.url).await.unwrap(), &relay, &site, fault).await;
    // Dropping the schema can wait for a lost read's transaction, and must not hold up the other cases' relays.
    tokio::task::spawn_blocking(move || drop(site)).await.unwrap();
    messages
}

fn silences(messages: u32) -> impl Iterator<Item = Fault> {
    (0..messages).flat_map(|message| {
        [true, false].map(|arrives| Fault { at: At::Message(message), arrives, is_silent: true })
    })
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_postgres_commit_whose_answer_is_lost_is_written_exactly_once() {
    for arrives in [true, false] {
        let site = Site::postgres().await;
        // Through a pooler, the first commit would be that of a read.
        let relay = Relay::to(&site.by_way_of(&postgres_server())).await;
        let fault = Fault { at: At::Commit, arrives, is_silent: false };
        survives(Store::open(&relay.url).await.unwrap(), &relay, &site, Some(fault)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_stored_result_is_handed_over_once_though_postgres_is_lost_as_it_is_erased() {
    let cases = [(true, true), (true, false), (false, true), (false, false)];
    let cases = cases.map(async |(arrives, is_silent)| {
        let site = Site::postgres().await;
        let relay = Relay::to(&site.by_way_of(&postgres_server())).await;
        let application = Application::at(&relay.url).await;
        let ada = || Actor::user("ada");
        let send = || application.send(Invocation::new(ada(), "send", r#"{"text":"a"}"#));
        let id = send().await.unwrap_err().waiting().unwrap().approval_id.clone();
        application.store().operator().approve(&id, "ada").await.unwrap();
        application.runtime.approvals().resume(&id, ada()).await.unwrap();
        application.store().flush().await.unwrap();

        let fault = Fault { at: At::Commit, arrives, is_silent };
        relay.network().fault = Some(fault);
        let reply = send().await;
        assert!(reply.as_ref().is_ok_and(|it| it.replayed), "{fault:?}: {reply:?}");
        assert!(relay.network().fault.is_none(), "{fault:?} was never met");
        assert!(send().await.unwrap_err().waiting().is_some(), "{fault:?}: a repeat asks afresh");
    });
    join_all(cases).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn at_whichever_message_postgres_goes_quiet_an_effect_runs_once_and_is_recorded() {
    let messages = a_new_store_survives(None).await;
    let cases =
        stream::iter(silences(messages)).map(|it| tokio::spawn(a_new_store_survives(Some(it))));
    cases.buffer_unordered(12).for_each(async |case| _ = case.unwrap()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_quiet_connection_does_not_keep_its_place_in_the_applications_postgres_pool() {
    // A read is three messages: the pool's test, the statement, and the pool's test on its return.
    let cases = silences(4).map(async |fault| {
        let site = Site::postgres().await;
        let relay = Relay::to(&site.by_way_of(&postgres_server())).await;
        let pool = PgPoolOptions::new().max_connections(1).connect(&relay.url).await.unwrap();
        survives(Store::postgres(pool).await.unwrap(), &relay, &site, Some(fault)).await
    });
    join_all(cases).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn one_call_rids_a_store_of_all_its_quiet_postgres_connections() {
    let site = Site::postgres().await;
    let relay = Relay::to(&site.url).await;
    let application = Application::at(&relay.url).await;
    let audit = application.store().audit();
    count(&application, "before").await.unwrap();
    join_all((0..8).map(async |_| audit.unresolved().await.unwrap())).await;
    count(&application, "when all are idle").await.unwrap();

    relay.network().forget_connections();
    count(&application, "first").await.unwrap();
    let swallowed = relay.network().swallowed;
    for key in 0..8 {
        count(&application, &key.to_string()).await.unwrap();
    }
    assert_eq!(relay.network().swallowed, swallowed);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn while_nothing_reaches_postgres_effects_are_refused_and_afterwards_nothing_is_lost() {
    let site = Site::postgres().await;
    let relay = Relay::to(&site.url).await;
    let application = Application::at(&relay.url).await;
    count(&application, "before").await.unwrap();

    relay.network().black_out();
    application.call("look").await.unwrap();
    let (keyed, plain) = tokio::join!(count(&application, "during"), application.call("count"));
    assert_eq!([keyed, plain].map(|it| it.unwrap_err().code()), [Some(Code::Unavailable); 2]);

    relay.network().forget_connections();
    assert!(!count(&application, "during").await.unwrap().replayed);
    assert_eq!(application.world.writes(), 2);
    let verified = application.store().audit().verify().await.unwrap();
    assert_eq!((verified.records, verified.broken), (7, None));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_write_that_postgres_is_still_working_on_is_not_started_again() {
    let site = Site::postgres().await;
    let application = Application::at(&site.url).await;
    // A sequence also counts the tries that are rolled back.
    site.execute(
        "CREATE SEQUENCE tries;
         CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
             AS $$BEGIN PERFORM nextval('tries'), pg_sleep(2.5); RETURN NEW; END$$;
         CREATE TRIGGER dawdle BEFORE INSERT ON capability_open_calls EXECUTE FUNCTION dawdle()",
    )
    .await;
    application.call("count").await.unwrap();
    assert_eq!(site.bytes("SELECT int8send(last_value) FROM tries").await, 1_i64.to_be_bytes());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_write_that_is_slow_to_reach_postgres_is_given_longer_the_next_time() {
    let site = Site::postgres().await;
    let relay = Relay::to(&site.url).await;
    let application = Application::at(&relay.url).await;
    relay.network().delay = Some(("INSERT INTO capability_audit_blocks", Duration::from_secs(3)));
    application.call("look").await.unwrap();
    let flush = async || application.store().flush().await.is_ok();
    assert!(flush().await || flush().await || flush().await);
    assert_eq!(events(application.store()).await, [Succeeded]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn a_slow_read_succeeds_while_the_application_wants_its_whole_postgres_pool() {
    let site = Site::postgres().await;
    let url = site.by_way_of(&postgres_server());
    let pool = PgPoolOptions::new().max_connections(1).connect(&url).await.unwrap();
    let audit = Store::postgres(pool.clone()).await.unwrap().audit();
    let mut holder = site.connect().await;
    holder.execute("BEGIN; LOCK TABLE capability_open_calls").await;
    let release = async {
        sleep(Duration::from_secs(5)).await;
        holder.execute("COMMIT").await;
    };
    let handler = async {
        sleep(Duration::from_secs(1)).await;
        pool.acquire().await.unwrap()
    };
    let (read, (), _held) = tokio::join!(audit.unresolved(), release, handler);
    assert_eq!(read.unwrap(), []);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres"]
async fn no_call_fails_because_postgres_ended_the_stores_idle_sessions() {
    let site = Site::postgres().await;
    let name = site.schema().unwrap();
    let url = format!("{}&application_name={name}", site.by_way_of(&postgres_server()));
    let application = Application::at(&url).await;
    count(&application, "before").await.unwrap();
    let end = format!(
        "SELECT int8send(count(pg_terminate_backend(pid, 5000))) FROM pg_stat_activity
         WHERE application_name = '{name}'"
    );
    assert_eq!(site.bytes(&end).await, 2_i64.to_be_bytes(), "one reads and one writes");
    count(&application, "after").await.unwrap();
}
