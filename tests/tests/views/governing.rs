//! Hiding, policies, limits, gates, scope and the audit treat a view's capabilities as any other.

use capability_runtime::audit::Event;
use capability_runtime::prelude::*;
use capability_runtime::{Code, Scope, Stage};
use serde_json::json;

use crate::app::*;

const SELECT: &str = "view_invoices_pending_set_selection";

#[tokio::test]
async fn a_hidden_member_is_unknown_even_when_it_is_stale_or_unavailable() {
    let app = App::under(
        governance()
            .hide_for::<PendingSetSelection>("no-selecting", |_| true)
            .hide_for::<write_off>("no-write-offs", |_| true),
    );
    let table = app.session.mount::<dyn Pending>(&Table::default()).unwrap();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(None)).unwrap();
    let listing = app.list();
    drop(table);
    let unknown = app.call("no_such_tool", json!({})).await;
    for tool in [SELECT, "write_off_open_invoice"] {
        assert!(!names(&listing).contains(&tool));
        assert!(!serde_json::to_string(&listing.mounts).unwrap().contains(tool));
        assert_eq!(app.call_at(&listing.aim, tool, json!({"invoice_id": 1})).await, unknown);
    }
}

#[tokio::test]
async fn the_schema_a_typed_policy_and_a_rate_stop_a_call_before_its_binding() {
    let one_row = |_: Request<'_>, ids: &Vec<u64>| {
        if ids.len() > 1 { Verdict::Deny("One row at a time.".into()) } else { Verdict::Allow }
    };
    let app = App::under(
        governance()
            .policy_for::<PendingSetSelection>("one-row", one_row)
            .rate_limit_for::<PendingSetSelection>(Rate::per_hour(2)),
    );
    let mut mount = app.session.mount::<dyn Pending>(&Table::default()).unwrap();
    let mut stages = Vec::new();
    for ids in [json!("all"), json!([1, 2]), json!([1])] {
        stages.push(failure(app.call(SELECT, json!({"ids": ids})).await).stage);
    }
    assert_eq!(stages, [Stage::Schema, Stage::Policy, Stage::Limit]);
    assert!(futures_util::FutureExt::now_or_never(mount.ready()).is_none());
}

#[tokio::test]
async fn the_audit_records_a_member_under_its_id() {
    let (app, mut table) = (App::new(), Table::default());
    let mut mount = app.session.mount::<dyn Pending>(&table).unwrap();
    let aim = app.list().aim;
    output(serving(&mut mount, &mut table, app.call(READ, json!({}))).await);
    drop(mount);
    failure(app.call_at(&aim, READ, json!({})).await);
    let audit = app.harness.audit().await.unwrap();
    let seen: Vec<_> =
        audit.iter().map(|it| (&*it.capability, it.surface, it.event, it.code)).collect();
    let (id, surface) = ("view:invoices.pending.read_state", Some(Surface::AiSdk));
    assert_eq!(
        seen,
        [(id, surface, Event::Succeeded, None), (id, surface, Event::Refused, Some(Code::Stale))]
    );
}

#[tokio::test]
async fn an_approval_for_an_action_covers_only_the_mount_that_it_was_asked_for() {
    let (app, mut note) = (App::new(), String::from("draft"));
    let mut mount = app.session.mount_instance::<dyn Editor>("a", &note).unwrap();
    let other = app.session.mount_instance::<dyn Editor>("b", &note).unwrap();
    let discard = |label| app.call("view_notes_editor_discard", json!({"instance": label}));
    let first = app.harness.approve(&discard("a").await.unwrap_err(), &ada()).await.unwrap();
    let second = app.harness.approve(&discard("b").await.unwrap_err(), &ada()).await.unwrap();
    assert_ne!(first.id, second.id);

    output(serving(&mut mount, &mut note, app.gateway.resume(ada(), &first.id)).await);
    assert_eq!(note, "");

    drop(other);
    let _again = app.session.mount_instance::<dyn Editor>("b", &note).unwrap();
    assert_eq!(failure(app.gateway.resume(ada(), &second.id).await).code, Code::Stale);
    assert_ne!(discard("b").await.unwrap_err().waiting().unwrap().approval_id, second.id);
}

#[test]
fn a_token_matches_the_prefix_of_a_view_and_the_tag_of_a_capability_alike() {
    let app = App::new();
    let _table = app.session.mount::<dyn Pending>(&Table::default()).unwrap();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let _note = app.session.mount_instance::<dyn Editor>("a", &String::new()).unwrap();
    let within = |scope: Scope| {
        let views = app.gateway.list_views(&ada(), &app.session, &scope).mounts;
        let domain = app.gateway.list(&ada(), &scope).into_iter().map(|tool| tool.id());
        domain.chain(views.iter().map(|mount| mount.view)).collect::<Vec<_>>()
    };
    assert_eq!(
        within(Scope::tokens(["invoices"])),
        ["count_invoices", "invoices.chase", "invoices.pending"]
    );
    assert_eq!(within(Scope::tokens(["invoices.pending"])), ["invoices.pending"]);
    assert_eq!(within(Scope::tokens(["collections"])), ["invoices.chase"]);
    assert!(within(Scope::tokens(["invoice", "invoices.pend", ""])).is_empty());
    assert_eq!(
        within(Scope::tokens(["invoices"]).narrow(["notes", "invoices.chase"])),
        ["invoices.chase"]
    );
}
