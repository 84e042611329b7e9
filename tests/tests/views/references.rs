//! A view offers a domain capability, with keys bound to what is on screen.

use capability_runtime::approval::ApprovalError;
use capability_runtime::prelude::*;
use capability_runtime::view::MountError;
use capability_runtime::{Code, Invocation};
use serde_json::json;

use crate::app::*;

const CHASE: &str = "update_collection_status";
const WRITE_OFF: &str = "write_off_open_invoice";

#[tokio::test]
async fn a_reference_runs_as_itself_on_contextual_with_the_bound_value() {
    let app = App::new();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(u64::MAX))).unwrap();
    assert_eq!(output(app.call(CHASE, json!({"status": "chased"})).await), "contextual");
    assert_eq!(app.ledger(), [format!("chased {}", u64::MAX)]);

    let own = app.harness.runtime().contracts().find(|it| it.id() == CHASE).unwrap().hash();
    let audit = app.harness.audit().await.unwrap();
    let seen: Vec<_> =
        audit.iter().map(|it| (&*it.capability, it.surface, it.definition)).collect();
    assert_eq!(seen, [(CHASE, Some(Surface::Contextual), Some(own)); 2]);
}

#[test]
fn bound_keys_vanish_from_the_definition_and_their_values_are_reported_apart() {
    let app = App::new();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let listing = app.list();
    assert_eq!(names(&listing), [CHASE, "view_invoices_chase_next", WRITE_OFF]);
    let chase = listing.tools[0];
    assert_eq!(chase.input().json()["required"], json!(["status"]));
    assert!(!chase.input().json().to_string().contains("invoice_id"));
    assert!(chase.terms().description.ends_with("It applies to the open invoice."));
    assert_eq!(listing.mounts[0].tools[0].bound.as_ref().unwrap().get(), r#"{"invoice_id":7}"#);
}

#[tokio::test]
async fn a_bound_key_cannot_be_sent_in_any_spelling() {
    let app = App::new();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    for arguments in [
        r#"{"status": "x", "invoice_id": 8}"#,
        r#"{"status": "x", "invoice_id": 7}"#,
        r#"{"status": "x", "invoice_id": null}"#,
        r#"{"status": "x", "invoice_id": "8"}"#,
        r#"{"status": "x", "invoice\u005fid": 8}"#,
        r#"{"invoice_id": 7, "status": "x", "invoice_id": 8}"#,
        r#"{"status": "x", "status": "y"}"#,
        r#"{"status": "x", "invoiceId": 8}"#,
        r#"{"status": "x", "id": 8}"#,
        r#"{"status": "x"} {"invoice_id": 8}"#,
        r#""{\"status\": \"x\", \"invoice_id\": 8}""#,
        r#"{"$serde_json::private::RawValue": "{\"status\": \"x\", \"invoice_id\": 8}"}"#,
        r#"[8, "x"]"#,
        "",
    ] {
        let reply =
            app.gateway.call(Invocation::new(ada(), CHASE, arguments).aim(app.list().aim)).await;
        assert_eq!(failure(reply).code, Code::InputInvalid, "{arguments}");
    }
    assert!(app.ledger().is_empty());
    let refusal = failure(app.call(CHASE, json!({"status": "x", "invoice_id": 8})).await);
    assert_eq!(refusal.issues[0].path, "/invoice_id");
}

#[tokio::test]
async fn policies_and_budgets_see_the_merged_input() {
    let not_nine = |_: Request<'_>, input: &Chase| {
        if input.invoice_id == 9 { Verdict::Deny("It is disputed.".into()) } else { Verdict::Allow }
    };
    let app = App::under(
        governance()
            .policy_for::<update_collection_status>("disputed", not_nine)
            .budget_for::<update_collection_status>("invoice_id", Budget::per_day("ids", 10)),
    );
    let mut codes = Vec::new();
    for id in [9, 8, 7] {
        let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(id))).unwrap();
        codes.push(app.call(CHASE, json!({"status": "x"})).await.err().and_then(|it| it.code()));
    }
    assert_eq!(codes, [Some(Code::PolicyDenied), None, Some(Code::BudgetExceeded)]);
}

#[tokio::test]
async fn a_call_aimed_at_the_old_values_is_stale_even_if_they_come_back() {
    let app = App::new();
    let mut mount = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let aim = app.list().aim;
    for row in [8, 7] {
        mount.answer(&mut Dialog(Some(row))).unwrap();
        assert_eq!(
            failure(app.call_at(&aim, CHASE, json!({"status": "x"})).await).code,
            Code::Stale
        );
    }
    assert!(app.ledger().is_empty());
}

#[tokio::test]
async fn an_action_that_moves_the_dialog_rebinds_it_before_it_answers() {
    let (app, mut dialog) = (App::new(), Dialog(Some(7)));
    let mut mount = app.session.mount::<dyn ChaseDialog>(&dialog).unwrap();
    output(serving(&mut mount, &mut dialog, app.call("view_invoices_chase_next", json!({}))).await);
    output(app.call(CHASE, json!({"status": "chased"})).await);
    assert_eq!(app.ledger(), ["chased 8"]);
}

#[tokio::test]
async fn a_reference_with_nothing_to_bind_is_unavailable_with_its_reason() {
    let app = App::new();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(None)).unwrap();
    let refusal = failure(app.call(CHASE, json!({"status": "x"})).await);
    assert_eq!(refusal.code, Code::Unavailable);
    assert!(refusal.message.ends_with("No invoice is open."));
}

#[test]
fn a_value_that_breaks_the_schema_does_not_mount_and_never_leaves_the_old_one_bound() {
    let app = App::new();
    let refusal = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(0))).unwrap_err();
    assert!(refusal.to_string().contains("/invoice_id"), "{refusal}");
    let mut mount = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    assert!(matches!(mount.answer(&mut Dialog(Some(0))), Err(MountError::Invalid { .. })));
    assert!(app.list().tools.is_empty());
}

#[tokio::test]
async fn a_repeat_after_the_user_has_moved_never_uses_the_old_approval() {
    let app = App::new();
    let mut mount = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let (aim, arguments) = (app.list().aim, json!({"reason": "bankrupt"}));
    let waiting = app.call_at(&aim, WRITE_OFF, arguments.clone()).await.unwrap_err();
    let approval = app.harness.approve(&waiting, &ada()).await.unwrap();
    assert_eq!(approval.requested.summary, "Write off invoice 7");

    mount.answer(&mut Dialog(Some(8))).unwrap();
    assert_eq!(failure(app.call_at(&aim, WRITE_OFF, arguments.clone()).await).code, Code::Stale);
    let asked_again = app.call(WRITE_OFF, arguments).await.unwrap_err();
    assert_eq!(asked_again.waiting().unwrap().summary, "Write off invoice 8");
    assert!(app.ledger().is_empty());

    output(app.gateway.resume(ada(), &approval.id).await);
    assert_eq!(app.ledger(), ["wrote off 7: bankrupt"]);
}

#[tokio::test]
async fn a_repeat_on_the_same_row_runs_once_it_is_confirmed() {
    let app = App::new();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let waiting = app.call(WRITE_OFF, json!({"reason": "gone"})).await.unwrap_err();
    let (runtime, id) = (app.harness.runtime(), &waiting.waiting().unwrap().approval_id);
    assert!(matches!(
        runtime.confirmations(Surface::Mcp).accept(&ada(), id).await,
        Err(ApprovalError::NotFound)
    ));
    runtime.confirmations(Surface::AiSdk).accept(&ada(), id).await.unwrap();
    output(app.call(WRITE_OFF, json!({"reason": "gone"})).await);
    assert_eq!(app.ledger(), ["wrote off 7: gone"]);
}

#[tokio::test]
async fn an_approval_outlives_its_session_and_is_resumed_only_where_a_view_offers_it() {
    let app = App::new();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let waiting = app.call(WRITE_OFF, json!({"reason": "gone"})).await.unwrap_err();
    app.session.close();
    let id = app.harness.approve(&waiting, &ada()).await.unwrap().id;
    for surface in [Surface::Mcp, Surface::Direct, Surface::Contextual] {
        let reply = app.harness.runtime().gateway(surface).resume(ada(), &id).await;
        assert_eq!(failure(reply).code, Code::ApprovalInvalid, "{surface}");
    }
    output(app.harness.approvals().resume(&id, ada()).await);
    assert_eq!(app.ledger(), ["wrote off 7: gone"]);
}

#[tokio::test]
async fn an_approver_can_edit_what_the_model_sent_but_not_what_was_bound() {
    let app = App::new();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let waiting = app.call(WRITE_OFF, json!({"reason": "gone"})).await.unwrap_err();
    let (approvals, id) = (app.harness.approvals(), &waiting.waiting().unwrap().approval_id);
    let moved = approvals.edit(id, &ada(), r#"{"invoice_id": 8, "reason": "gone"}"#).await;
    assert!(moved.unwrap_err().to_string().contains("`invoice_id` came from what was on screen"));
    approvals.edit(id, &ada(), r#"{"invoice_id": 7, "reason": "fraud"}"#).await.unwrap();
    output(app.call(WRITE_OFF, json!({"reason": "gone"})).await);
    assert_eq!(app.ledger(), ["wrote off 7: fraud"]);
}

/// Move money.
#[capability(side_effect = "read", risk = "low", expose(contextual))]
fn quote(from: String, token: Secret<String>, cents: u64) -> String {
    drop(token);
    format!("{cents} from {from}")
}

/// An account.
#[view(id = "account", expose(ai_sdk), instances)]
trait Account {
    #[reference(capability = quote, bind("token", "from"))]
    fn quote(&self) -> (String, String);
}

impl Account for &str {
    fn quote(&self) -> (String, String) {
        ("hunter2".to_owned(), (*self).to_owned())
    }
}

#[tokio::test]
async fn each_instance_binds_its_own_values_and_a_secret_one_is_never_shown() {
    let app = App::under(Governance::new(capabilities![self]));
    let _first = app.session.mount_instance::<dyn Account>("left", &"savings").unwrap();
    let _second = app.session.mount_instance::<dyn Account>("right", &"current").unwrap();
    assert_eq!(
        output(app.call("quote", json!({"instance": "right", "cents": 5})).await),
        "5 from current"
    );
    let shown = serde_json::to_string(&app.list().mounts).unwrap();
    assert!(shown.contains("savings") && !shown.contains("hunter2"), "{shown}");
}
