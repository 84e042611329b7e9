//! A store that fails or hangs.

use std::time::Duration;

use capability_runtime::audit::{Entry, Event};
use capability_runtime::call::Invocation;
use capability_runtime::{Actor, Code, Stage};
use tokio::time::timeout;

use crate::application::{Application, entries};
use crate::site::{Backdoor, Site};

on_both_databases! {
    while_writes_fail_effects_are_refused_and_afterwards_nothing_is_lost,
    a_full_queue_refuses_reads_rather_than_drop_their_records,
    an_effect_refused_while_the_store_hangs_is_not_left_open,
    an_approval_that_no_one_heard_of_is_asked_for_again_and_announced,
    a_result_that_is_collected_while_the_store_hangs_is_not_lost,
    a_damaged_key_stays_held_and_stops_no_other_write,
}

const BREAK: &str = "ALTER TABLE capability_audit_terms RENAME TO away";
const MEND: &str = "ALTER TABLE away RENAME TO capability_audit_terms";

async fn while_writes_fail_effects_are_refused_and_afterwards_nothing_is_lost(site: &Site) {
    let application = Application::at(&site.url).await;
    let during = async {
        application.world.started.notified().await;
        site.execute(BREAK).await;
        application.world.go_on.notify_one();
        application.call("look").await.unwrap();
        application.call("count").await.unwrap_err()
    };
    let (was_running, refused) = tokio::join!(application.call("dawdle"), during);
    was_running.unwrap();
    assert_eq!((refused.code(), refused.stage()), (Some(Code::Unavailable), Stage::Record));
    assert_eq!(application.world.writes(), 0);

    site.execute(MEND).await;
    application.call("count").await.unwrap();
    let entries = entries(application.store()).await;
    let mut seen: Vec<_> =
        entries.iter().map(|it| (&*it.record.capability, it.record.event)).collect();
    seen.sort();
    let expected = [
        ("count", Event::Started),
        ("count", Event::Succeeded),
        ("count", Event::Refused),
        ("dawdle", Event::Started),
        ("dawdle", Event::Succeeded),
        ("look", Event::Succeeded),
    ];
    assert_eq!(seen, expected);
    assert_eq!(application.store().audit().unresolved().await.unwrap(), []);
    assert!(application.store().audit().verify().await.unwrap().is_intact());
}

async fn a_full_queue_refuses_reads_rather_than_drop_their_records(site: &Site) {
    let application = Application::at(&site.url).await;
    site.execute(BREAK).await;
    let mut answered = 0;
    while application.call("look").await.is_ok() {
        answered += 1;
        assert!(answered <= 8192, "the queue is bounded");
    }
    assert_eq!(answered, 8192);
    site.execute(MEND).await;
    application.store().flush().await.unwrap();
    application.call("look").await.unwrap();
    assert_eq!(application.store().audit().verify().await.unwrap().records, answered + 1);

    // Only a backlog is sure to fill a block.
    let entries = entries(application.store()).await;
    let block = |entry: &Entry| entry.position.to_string().split('.').next().map(str::to_owned);
    let blocks = entries.chunk_by(|one, next| block(one) == block(next));
    assert_eq!(blocks.map(<[_]>::len).max(), Some(256));
}

/// Makes every write wait until the connection commits.
async fn hang(site: &Site) -> Backdoor {
    let mut holder = site.connect().await;
    holder.execute("BEGIN; UPDATE capability_secret SET secret = secret").await;
    if site.schema().is_some() {
        holder
            .execute("LOCK TABLE capability_audit_blocks, capability_approvals IN EXCLUSIVE MODE")
            .await;
    }
    holder
}

async fn an_approval_that_no_one_heard_of_is_asked_for_again_and_announced(site: &Site) {
    let application = Application::at(&site.url).await;
    let mut announced = application.runtime.approvals().subscribe();
    let send = || application.send(Invocation::new(Actor::user("ada"), "send", r#"{"text":"a"}"#));
    let mut holder = hang(site).await;
    assert!(timeout(Duration::from_millis(300), send()).await.is_err());
    holder.execute("COMMIT").await;
    // The first flush sees the request commit, and the second what undoes it.
    for _ in 0..2 {
        application.store().flush().await.unwrap();
    }
    let waiting = send().await.unwrap_err();
    assert_eq!(announced.try_recv().unwrap().id, waiting.waiting().unwrap().approval_id);
}

async fn a_result_that_is_collected_while_the_store_hangs_is_not_lost(site: &Site) {
    let (application, ada) = (Application::at(&site.url).await, Actor::user("ada"));
    let send = || application.send(Invocation::new(ada.clone(), "send", r#"{"text":"a"}"#));
    let id = send().await.unwrap_err().waiting().unwrap().approval_id.clone();
    application.runtime.approvals().approve(&id, &ada).await.unwrap();
    application.runtime.approvals().resume(&id, ada.clone()).await.unwrap();
    let _holder = hang(site).await;
    assert!(send().await.unwrap().replayed);
}

async fn a_damaged_key_stays_held_and_stops_no_other_write(site: &Site) {
    let application = Application::at(&site.url).await;
    let keyed = || {
        application.send(Invocation::new(Actor::user("ada"), "dawdle", "{}").idempotency_key("k"))
    };
    let damage = async {
        application.world.started.notified().await;
        site.execute(&format!("UPDATE capability_keys SET input = {}", site.literal(b"?"))).await;
        application.world.go_on.notify_one();
    };
    tokio::join!(keyed(), damage).0.unwrap();
    application.call("count").await.unwrap();
    assert_eq!(keyed().await.unwrap_err().code(), Some(Code::IdempotencyConflict));
}

async fn an_effect_refused_while_the_store_hangs_is_not_left_open(site: &Site) {
    let application = Application::at(&site.url).await;
    let keyed = || Invocation::new(Actor::user("ada"), "count", "{}").idempotency_key("once");
    let mut holder = hang(site).await;
    assert_eq!(application.send(keyed()).await.unwrap_err().code(), Some(Code::Unavailable));
    holder.execute("COMMIT").await;

    // The intent that was under way now commits, and is undone.
    application.store().flush().await.unwrap();
    assert_eq!(application.store().audit().unresolved().await.unwrap(), []);
    assert!(!application.send(keyed()).await.unwrap().replayed);
    assert_eq!(application.world.writes(), 1);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_postgres_replica_does_not_wait_for_anothers_chain_and_a_tail_sees_the_late_commit() {
    let site = Site::postgres().await;
    let (slow, quick) = (Application::at(&site.url).await, Application::at(&site.url).await);
    let mut tail = quick.store().audit().tail(Default::default()).await.unwrap();
    // The first chain's commits stall, with their ids already chosen, while this lock is held.
    let mut holder = site.connect().await;
    let lock = fastrand::i32(1..);
    holder
        .execute(&format!(
            "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN PERFORM pg_advisory_xact_lock({lock}); RETURN NEW; END';
             CREATE TRIGGER stall BEFORE UPDATE ON capability_audit_chains
                 FOR EACH ROW WHEN (NEW.chain = 0) EXECUTE FUNCTION stall();
             SELECT pg_advisory_lock({lock})"
        ))
        .await;
    let early = slow.call("look").await.unwrap().call_id;
    let stalled =
        format!("SELECT int8send(count(*)) FROM pg_locks WHERE objid = {lock} AND NOT granted");
    while site.bytes(&stalled).await == [0; 8] {}

    quick.call("count").await.unwrap();
    let overtakers = tail.next().await.unwrap();
    assert_eq!(overtakers.len(), 2);
    drop(holder);
    let late = tail.next().await.unwrap();
    assert_eq!(late.iter().map(|entry| entry.record.call_id).collect::<Vec<_>>(), [early]);
    assert!(late[0].position < overtakers[0].position);

    assert_eq!(quick.store().audit().verify().await.unwrap().records, 3);
    let pruned = quick.store().operator().prune(jiff::Timestamp::now(), "olga").await.unwrap();
    assert_eq!((pruned.records, pruned.broken), (3, None));
    assert!(quick.store().audit().verify().await.unwrap().is_intact());
}
