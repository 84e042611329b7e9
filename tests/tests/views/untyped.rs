//! Mounting by id and JSON, as a connection to another process does.

use std::sync::Arc;
use std::time::Duration;

use capability_runtime::view::{MountError, Mounting, RawMount, ViewCall};
use capability_runtime::{Code, Digest, Governance, Stage, capabilities};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::app::*;

fn mounting(app: &App, view: &str, mut rest: Value) -> Mounting {
    let contract = app.harness.runtime().views().find(|it| it.id() == view).unwrap();
    (rest["view"], rest["hash"]) = (view.into(), contract.to_json()["hash"].clone());
    serde_json::from_value(rest).unwrap()
}

fn table(app: &App) -> (RawMount, mpsc::UnboundedReceiver<ViewCall>) {
    let (sender, calls) = mpsc::unbounded_channel();
    let deliver = move |call| sender.send(call).unwrap();
    (app.session.mount_raw(mounting(app, "invoices.pending", json!({})), deliver).unwrap(), calls)
}

const SELECT: &str = "view_invoices_pending_set_selection";

#[tokio::test]
async fn a_binding_is_given_the_validated_arguments_and_not_those_sent() {
    let app = App::new();
    let (mount, mut calls) = table(&app);
    let (reply, ()) = tokio::join!(app.call(SELECT, json!({"ids": ["2"]})), async {
        let call = calls.recv().await.unwrap();
        assert_eq!((call.member(), call.arguments()), ("set_selection", r#"{"ids":[2]}"#));
        assert_eq!(Some(call.registration()), mount.registration().as_ref());
        call.answer(Ok(Value::Null));
    });
    output(reply);
}

#[tokio::test]
async fn a_result_that_breaks_the_contract_is_withheld() {
    let app = App::new();
    let (_mount, mut calls) = table(&app);
    let good = json!({"rows": [], "total": 0, "filters": {"min_cents": null}, "columns": [], "sort": null, "selection": []});
    for (key, value, code) in [
        ("total", json!(1), None),
        ("total", json!("many"), Some(Code::OutputInvalid)),
        ("cookie", json!("hunter2"), Some(Code::OutputInvalid)),
    ] {
        let mut result = good.clone();
        result[key] = value;
        let answer = async { calls.recv().await.unwrap().answer(Ok(result)) };
        let (reply, ()) = tokio::join!(app.call(READ, json!({})), answer);
        assert_eq!(reply.err().and_then(|error| error.code()), code, "{key}");
    }
}

#[test]
fn a_mount_that_does_not_fit_the_contract_is_refused_with_the_cause() {
    let app = App::new();
    let refuse = |mounting| app.session.mount_raw(mounting, drop).unwrap_err();
    let table = || mounting(&app, "invoices.pending", json!({}));
    assert!(matches!(
        refuse(Mounting { hash: Digest::of(b"older"), ..table() }),
        MountError::ContractDiffers(_)
    ));
    assert!(matches!(
        refuse(Mounting { view: "nope".into(), ..table() }),
        MountError::UnknownView(_)
    ));

    let chase = |values: Value| json!({"state": {"bound": {"chase": values, "write_off": {"invoice_id": 1}}}});
    for (view, rest, cause) in [
        ("invoices.pending", json!({"instance": "a"}), "takes no label"),
        ("notes.editor", json!({}), "needs a label"),
        ("notes.editor", json!({"instance": "a\nb"}), "visible characters"),
        ("invoices.pending", json!({"state": {"unavailable": {"fly": "No."}}}), "no `fly`"),
        ("invoices.pending", json!({"state": {"bound": {"sort": {}}}}), "no reference `sort`"),
        ("invoices.chase", json!({}), "`invoice_id` has none"),
        ("invoices.chase", chase(json!({"invoice_id": "7"})), "/invoice_id"),
        ("invoices.chase", chase(json!({"invoice_id": 7, "status": "paid"})), "status"),
    ] {
        let refusal = refuse(mounting(&app, view, rest)).to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(app.list().mounts.is_empty());
}

#[test]
fn a_label_has_at_most_64_characters() {
    let app = App::new();
    let mount = |length| {
        let labelled = json!({"instance": "é".repeat(length)});
        app.session.mount_raw(mounting(&app, "notes.editor", labelled), drop)
    };
    drop(mount(64).unwrap());
    assert!(mount(65).unwrap_err().to_string().contains("1 to 64 visible characters"));
}

#[test]
fn a_reason_is_cut_after_300_characters() {
    let app = App::new();
    for (length, end) in [(300, ""), (301, "…")] {
        let state = json!({"state": {"unavailable": {"sort": "é".repeat(length)}}});
        let _mount =
            app.session.mount_raw(mounting(&app, "invoices.pending", state), drop).unwrap();
        let listing = app.list();
        let reason = listing.mounts[0].tools.iter().find_map(|tool| tool.unavailable.as_deref());
        assert_eq!(reason.unwrap(), "é".repeat(300) + end);
    }
}

mod form {
    use capability_runtime::prelude::*;

    /// The form in which the user says why an invoice is written off.
    #[view(id = "invoices.reason", expose(ai_sdk))]
    pub trait Reason {
        #[reference(capability = crate::app::write_off, bind("reason"))]
        fn submit(&self) -> Result<String>;
    }
}

#[test]
fn bound_values_are_at_most_16_kib() {
    let app = App::under(Governance::new(capabilities![crate::app, crate::untyped::form]));
    let mount = |bytes: usize| {
        let values = json!({"reason": "x".repeat(bytes - r#"{"reason":""}"#.len())});
        let state = json!({"state": {"bound": {"submit": values}}});
        app.session.mount_raw(mounting(&app, "invoices.reason", state), drop)
    };
    drop(mount(16 << 10).unwrap());
    assert!(mount((16 << 10) + 1).unwrap_err().to_string().contains("the most is 16384"));
}

#[tokio::test(start_paused = true)]
async fn a_navigation_may_answer_for_a_second_after_it_has_unmounted_its_view() {
    for (delay, code) in [(999, None), (1_001, Some(Code::Stale))] {
        let app = App::new();
        let (mount, mut calls) = table(&app);
        let (reply, ()) = tokio::join!(app.call(SELECT, json!({"ids": []})), async {
            let call = calls.recv().await.unwrap();
            drop(mount);
            tokio::time::sleep(Duration::from_millis(delay)).await;
            call.answer(Ok(Value::Null));
        });
        assert_eq!(reply.err().and_then(|error| error.code()), code);
    }
}

#[tokio::test(start_paused = true)]
async fn a_hung_ui_holds_a_bounded_number_of_calls_and_hears_that_they_are_cancelled() {
    let app = App::new();
    let (_mount, mut calls) = table(&app);
    for _ in 0..32 {
        assert_eq!(failure(app.call(READ, json!({})).await).code, Code::Timeout);
    }
    let full = failure(app.call(READ, json!({})).await);
    assert_eq!((full.code, full.stage, calls.len()), (Code::Unavailable, Stage::Execute, 32));
    assert!(calls.recv().await.unwrap().cancellation().is_cancelled());
    assert_eq!(failure(app.call(READ, json!({})).await).code, Code::Timeout);
}

#[test]
fn nothing_of_a_mount_is_kept_once_it_has_gone() {
    let (app, held) = (App::new(), Arc::new(()));
    let captured = Arc::clone(&held);
    let deliver = move |_| drop(Arc::clone(&captured));
    let mount =
        app.session.mount_raw(mounting(&app, "invoices.pending", json!({})), deliver).unwrap();
    let _aim = app.list().aim;
    assert_eq!(Arc::strong_count(&held), 2);
    drop(mount);
    assert_eq!(Arc::strong_count(&held), 1);
}

#[test]
fn a_contract_describes_each_binding() {
    let app = App::new();
    let json =
        app.harness.runtime().views().find(|it| it.id() == "invoices.chase").unwrap().to_json();
    assert_eq!(json["members"]["chase"]["kind"], "reference");
    assert_eq!(json["members"]["chase"]["bound"]["required"], json!(["invoice_id"]));
    assert_eq!(json["members"]["next"]["kind"], "action");
    assert_eq!(json["members"]["next"]["output"]["type"], "null");
}
