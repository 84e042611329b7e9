//! What every store must do. Each case runs on memory, SQLite and Postgres.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::operations::{Account, Intent, KeyClaim, Known, Lookup, Outcome, Spend};
use crate::approval::{Approval, ApprovalId, Proposal, Status};
use crate::audit::{AuditQuery, Entry, Event, Order, Record};
use crate::call::{Reply, Success};
use crate::{Actor, CallId, Digest, Gate, Store, Surface};

/// Declares each function, which takes two replicas of one empty store, as a test on each kind of store.
macro_rules! on_every_store {
    ($($case:ident,)+) => {$(
        mod $case {
            #[tokio::test]
            async fn memory() {
                let store = crate::Store::memory();
                super::$case(&store, &store).await;
            }

            #[cfg(feature = "sqlite")]
            #[tokio::test]
            async fn sqlite() {
                let folder = tempfile::tempdir().unwrap();
                let url = format!("sqlite:{}", folder.path().join("store.db").display());
                let (one, two) = tokio::join!(crate::Store::open(&url), crate::Store::open(&url));
                super::$case(&one.unwrap(), &two.unwrap()).await;
            }

            #[cfg(feature = "postgres")]
            #[tokio::test]
            #[ignore = "needs Postgres"]
            async fn postgres() {
                crate::store::contract::on_postgres(super::$case).await;
            }
        }
    )+};
}

mod approvals;
mod audit;
mod effects;

#[cfg(feature = "postgres")]
async fn on_postgres(case: impl AsyncFnOnce(&Store, &Store)) {
    use sqlx::{AssertSqlSafe, Connection as _};

    let server =
        std::env::var("CAPABILITY_TEST_POSTGRES").expect("CAPABILITY_TEST_POSTGRES is set");
    let schema = format!("contract_{}", uuid::Uuid::new_v4().simple());
    let mut admin = sqlx::PgConnection::connect(&server).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE SCHEMA {schema}")))
        .execute(&mut admin)
        .await
        .unwrap();
    let mut url: url::Url =
        std::env::var("CAPABILITY_TEST_THROUGH").unwrap_or(server).parse().unwrap();
    url.query_pairs_mut().append_pair("options[search_path]", &schema);
    let (one, two) = tokio::join!(Store::open(url.as_str()), Store::open(url.as_str()));
    case(&one.unwrap(), &two.unwrap()).await;
    let drop = format!("DROP SCHEMA {schema} CASCADE");
    sqlx::raw_sql(AssertSqlSafe(drop)).execute(&mut admin).await.unwrap();
}

/// A time long past, so that an operator finds everything expired.
fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(1_600_000_000).unwrap() + SignedDuration::from_secs(seconds)
}

fn digest(name: &str) -> Digest {
    Digest::of(name.as_bytes())
}

/// Text that Postgres would refuse as text, or as an index entry.
fn awkward() -> String {
    let noise: String = (0..200).map(|n| digest(&n.to_string()).to_string()).collect();
    format!("a\0b'?$1{{}}\u{1f9fe}{noise}")
}

fn record(event: Event, at: Timestamp) -> Record {
    Record::new(event, CallId::new(at), Actor::user("ada"), "pay".into(), at)
}

fn proposal(arguments: &str) -> Proposal {
    let summary = "Pay Acme".into();
    Proposal { arguments: arguments.into(), shown: arguments.into(), summary, preview: None }
}

/// Ada's request for a review, which lapses after 100 seconds.
fn approval(fingerprint: &str, created_at: Timestamp) -> Approval {
    Approval {
        id: ApprovalId::random(),
        capability: "pay".into(),
        definition: digest("definition"),
        requester: Actor::user("ada").with_role("clerk").with_attribute("tenant", "acme"),
        surface: Surface::Mcp,
        gate: Gate::Review,
        reasons: vec!["It is a lot.".into()],
        requested: proposal(r#"{"cents":5}"#),
        edited: None,
        status: Status::Pending,
        decided: None,
        requested_by_call: CallId::new(created_at),
        used_by_call: None,
        created_at,
        expires_at: created_at + SignedDuration::from_secs(100),
        fingerprint: digest(fingerprint),
        key: Some(digest("its key")),
        reply: None,
        delivered: false,
        over_budgets: Vec::new(),
    }
}

fn intent(at: Timestamp) -> Intent {
    Intent { record: record(Event::Started, at), approval: None, key: None, spends: Vec::new() }
}

/// A claim that lapses after 100 seconds.
fn claim(key: &str, at: Timestamp) -> Option<KeyClaim> {
    let expires_at = at + SignedDuration::from_secs(100);
    Some(KeyClaim { key: digest(key), input: digest("input"), expires_at })
}

fn account() -> Account {
    Account { budget: "refunds".into(), actor: awkward(), window: Duration::from_secs(100) }
}

fn spend(amount: u64, ceiling: Option<u64>) -> Vec<Spend> {
    vec![Spend { account: account(), amount, ceiling }]
}

fn reply(call_id: CallId) -> Reply {
    let (json, content) = (r#""\u0000""#.into(), vec![crate::Content::text(awkward())]);
    Ok(Success { json, content, call_id, replayed: false, edited: true })
}

fn outcome(started: &Record, release: bool) -> Outcome {
    let record = Record { event: Event::Succeeded, ..started.clone() };
    Outcome { record, reply: Some(reply(started.call_id)), release }
}

/// What is known of the fingerprint and the key called `name`, and of the [`account`].
async fn known(store: &Store, name: &str, now: Timestamp) -> Known {
    let (fingerprint, key) = (digest(name), Some(digest(name)));
    store.look_up(Lookup { fingerprint, key, accounts: vec![account()], now }).await.unwrap()
}

async fn every_page(store: &Store, mut query: AuditQuery) -> Vec<Entry> {
    let mut entries = Vec::new();
    loop {
        let page = store.audit().query(query.clone()).await.unwrap();
        entries.extend(page.entries);
        query.after = page.next;
        if page.next.is_none() {
            return entries;
        }
    }
}

async fn records(store: &Store) -> Vec<Record> {
    let query = AuditQuery { order: Order::OldestFirst, ..AuditQuery::default() };
    every_page(store, query).await.into_iter().map(|entry| entry.record).collect()
}

async fn events(store: &Store) -> Vec<Event> {
    records(store).await.iter().map(|record| record.event).collect()
}
