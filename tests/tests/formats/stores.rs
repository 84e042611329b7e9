//! The SQLite file and the Postgres dump of format 1.

use std::path::Path;

use capability_runtime::approval::{ApprovalId, Status};
use capability_runtime::audit::{AuditQuery, Event, Finding, Order};
use capability_runtime::manifest::Manifest;
use capability_runtime::prelude::*;
use capability_runtime::{Code, Reply};
use capability_tests::places::{Place, postgres_server};
use serde_json::{Value, json};
use sqlx::{Connection as _, PgConnection};

use crate::shop::{self, KEY, ada, ben, payment};
use crate::{MANIFEST, PINS, assert_keeps};

macro_rules! on_both_stores {
    ($($case:ident,)+) => {$(
        mod $case {
            use super::{Old, Place};

            #[tokio::test]
            async fn sqlite() {
                super::$case(&Old::copied_to(Place::sqlite().await).await).await;
            }

            #[tokio::test]
            #[ignore = "needs Postgres"]
            async fn postgres() {
                super::$case(&Old::copied_to(Place::postgres().await).await).await;
            }
        }
    )+};
}

on_both_stores! {
    every_record_and_approval_reads_as_it_did,
    the_chain_verifies_and_goes_on_and_can_be_pruned,
    records_are_found_by_their_index,
    a_later_application_reads_the_saved_definitions,
    a_waiting_approval_is_approved_and_runs_with_its_secret,
    an_edited_approval_runs_as_edited,
    a_rejection_and_a_result_that_were_not_collected_are_delivered,
    a_key_replays_its_result_and_refuses_other_input,
    the_budget_is_still_spent,
    the_unresolved_call_is_listed_and_holds_its_key_until_it_is_resolved,
}

/// Today's application, on a copy of a store of format 1.
struct Old {
    runtime: Runtime,
    /// What its files are named after.
    database: &'static str,
    _place: Place,
}

impl Old {
    async fn copied_to(place: Place) -> Self {
        let database = if let Place::Postgres(schema) = &place {
            let mut server = PgConnection::connect(&schema.url(&postgres_server())).await.unwrap();
            let dump = sqlx::raw_sql(include_str!("../../formats/1/postgres.sql"));
            dump.execute(&mut server).await.unwrap();
            "postgres"
        } else {
            let file = include_bytes!("../../formats/1/sqlite.db");
            std::fs::write(place.url().trim_start_matches("sqlite:"), file).unwrap();
            "sqlite"
        };
        let store = Store::options().key(KEY).open(&place.url()).await.unwrap();
        let runtime = Runtime::builder(shop::governance(PINS)).store(store).build().unwrap();
        Self { runtime, database, _place: place }
    }

    fn store(&self) -> &Store {
        self.runtime.store()
    }

    /// The `audit` or the `approvals`, as the version that made the store read them back.
    fn as_read_then(&self, what: &str) -> Value {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("formats/1");
        let lines = std::fs::read_to_string(folder.join(format!("{}.{what}.jsonl", self.database)));
        lines.unwrap().lines().map(|line| line.parse::<Value>().unwrap()).collect()
    }

    async fn approval_for(&self, payee: &str) -> ApprovalId {
        let approvals = self.store().operator().approvals(Default::default()).await.unwrap();
        approvals.into_iter().find(|it| it.requested.summary.contains(payee)).unwrap().id
    }

    async fn pay(&self, payee: &str) -> Reply {
        shop::call(&self.runtime, "pay", payment(payee)).await
    }

    async fn refund(&self, order: &str, cents: u32) -> Reply {
        shop::call(&self.runtime, "refund", json!({"order": order, "cents": cents})).await
    }
}

fn receipt(payee: &str, cents: u32) -> String {
    format!(r#"{{"payee":"{payee}","cents":{cents},"pin_was_right":true}}"#)
}

async fn every_record_and_approval_reads_as_it_did(old: &Old) {
    let query = AuditQuery { order: Order::OldestFirst, ..AuditQuery::default() };
    let entries = old.store().audit().query(query).await.unwrap().entries;
    assert_keeps(&json!(entries), &old.as_read_then("audit"), "audit");

    let approvals = old.store().operator().approvals(Default::default()).await.unwrap();
    let described = approvals.iter().map(shop::describe).collect();
    assert_keeps(&described, &old.as_read_then("approvals"), "approvals");
    let statuses: Vec<_> = approvals.iter().map(|it| it.status).collect();
    assert_eq!(statuses, [Status::Used, Status::Rejected, Status::Approved, Status::Pending]);
}

async fn the_chain_verifies_and_goes_on_and_can_be_pruned(old: &Old) {
    let verify = async || {
        old.store().flush().await.unwrap();
        let verified = old.store().audit().verify().await.unwrap();
        assert!(verified.keyed && verified.is_intact(), "{verified:?}");
        verified.records
    };
    assert_eq!(verify().await, 18);
    old.refund("B-1", 1).await.unwrap();
    assert_eq!(verify().await, 20);
    let pruned = old.store().operator().prune(old.runtime.now(), "olga").await.unwrap();
    assert_eq!(verify().await, 21 - pruned.records);
}

async fn records_are_found_by_their_index(old: &Old) {
    let all = AuditQuery::default;
    for (query, count) in [
        (AuditQuery { actor: Some("ben".into()), ..all() }, 3),
        (AuditQuery { capability: Some("refund".into()), ..all() }, 5),
        (AuditQuery { event: Some(Event::Waiting), ..all() }, 4),
        (AuditQuery { run: Some("run-1".into()), event: Some(Event::Started), ..all() }, 3),
    ] {
        let found = old.store().audit().query(query.clone()).await.unwrap().entries;
        assert_eq!(found.len(), count, "{query:?}");
    }
}

async fn a_later_application_reads_the_saved_definitions(old: &Old) {
    let nothing = Governance::new(Default::default());
    let later = Runtime::builder(nothing).store(old.store().clone()).build().unwrap();
    let manifest = Manifest::read(MANIFEST.as_bytes()).unwrap();
    assert_eq!(manifest.capabilities.len(), 5);
    for mut entry in manifest.capabilities {
        let saved = later.definition(entry.hash).await.unwrap().unwrap();
        // These are no part of a definition.
        entry.policies.clear();
        entry.budgets.clear();
        assert_eq!(saved.entry, entry);
    }
}

async fn a_waiting_approval_is_approved_and_runs_with_its_secret(old: &Old) {
    let id = old.approval_for("Waiting").await;
    assert_eq!(old.pay("Waiting").await.unwrap_err().waiting().unwrap().approval_id, id);
    old.runtime.approvals().approve(&id, &ben()).await.unwrap();
    let paid = old.runtime.approvals().resume(&id, ada()).await.unwrap();
    assert_eq!((paid.json, paid.replayed), (receipt("Waiting", 900), false));
}

async fn an_edited_approval_runs_as_edited(old: &Old) {
    let paid = old.pay("Edited").await.unwrap();
    assert_eq!((paid.json, paid.edited, paid.replayed), (receipt("Edited", 600), true, false));
}

async fn a_rejection_and_a_result_that_were_not_collected_are_delivered(old: &Old) {
    assert!(old.pay("Rejected").await.unwrap_err().to_json().contains("It was paid last week."));
    let paid = old.pay("Used").await.unwrap();
    assert_eq!((paid.json, paid.replayed), (receipt("Used", 900), true));
}

async fn a_key_replays_its_result_and_refuses_other_input(old: &Old) {
    let again = old.refund("A-2", 400).await.unwrap();
    assert_eq!((&*again.json, again.replayed), (r#""Refunded 400 cents of A-2.""#, true));
    assert_eq!(old.refund("A-2", 1).await.unwrap_err().code(), Some(Code::IdempotencyConflict));
}

async fn the_budget_is_still_spent(old: &Old) {
    let over = old.refund("B-1", 301).await.unwrap_err().to_json();
    assert!(over.contains("refunds"), "{over}");
    old.refund("B-1", 300).await.unwrap();
}

async fn the_unresolved_call_is_listed_and_holds_its_key_until_it_is_resolved(old: &Old) {
    let unresolved = old.store().audit().unresolved().await.unwrap();
    let [call] = &unresolved[..] else { panic!("{unresolved:?}") };
    let started = &old.as_read_then("audit")[16];
    assert_eq!(
        (&*call.record.capability, &json!(call.record.call_id)),
        ("ship", &started["call_id"])
    );

    let ship =
        async || shop::call(&old.runtime, "ship", json!({"order": "A-3"})).await.unwrap_err();
    assert_eq!(ship().await.code(), Some(Code::OutcomeUnknown));
    assert_eq!(old.store().audit().unresolved().await.unwrap().len(), 1, "it did not start again");

    let operator = old.store().operator();
    operator.resolve(call.record.call_id, Finding::Happened, "olga", None).await.unwrap();
    assert!(ship().await.to_json().contains("this call took effect"));
    assert_eq!(old.store().audit().unresolved().await.unwrap(), []);
}
