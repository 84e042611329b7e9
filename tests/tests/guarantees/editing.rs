//! An approver's edit is judged like any other input, and is the value that runs.

use capability_runtime::Code;
use capability_runtime::approval::{ApprovalError, Status};
use capability_runtime::audit::Event;
use capability_runtime::prelude::*;
use capability_tests::on_every_store;
use capability_tests::places::Place;
use serde_json::json;

use crate::bank::*;

on_every_store!(the_edit_runs_both_inputs_are_kept_and_a_masked_secret_keeps_its_value);

async fn the_edit_runs_both_inputs_are_kept_and_a_masked_secret_keeps_its_value(place: Place) {
    let app = App::on(&place, governance()).await;
    let pay = || app.model("pay", json!({"cents": 900, "pin": "4321"}));
    let id = waiting(pay().await);
    let shown = app.approvals().get(&id).await.unwrap().requested.shown;
    let approval = app.approvals().edit(&id, &ada(), &shown.replace("900", "90")).await.unwrap();
    assert_eq!(approval.requested.shown, r#"{"cents":900,"pin":"[secret]"}"#);
    assert_eq!(approval.proposal().summary, "Pay 90 with [secret]");

    assert!(pay().await.unwrap().edited);
    assert_eq!(app.bank.ran(), [r#"pay 90 "4321""#]);
    assert_eq!(
        app.events("pay").await.unwrap(),
        [Event::Waiting, Event::Edited, Event::Started, Event::Succeeded]
    );
}

fn by_amount() -> Governance {
    governance().policy_for::<pay>("amount", |_, input| match input.cents {
        0 => Verdict::deny("Nothing to pay."),
        1000.. => Verdict::review("It is large."),
        _ => Verdict::Allow,
    })
}

#[tokio::test]
async fn an_edit_that_fails_the_schema_or_a_policy_or_needs_a_stronger_gate_is_refused() {
    let app = App::new(by_amount().budget_for::<pay>("cents", Budget::per_day("payments", 5000)));
    let id = waiting(app.model("pay", json!({"cents": 5, "pin": "1"})).await);
    let edits = [
        (r#"{"cents":5,"#, Code::InputInvalid),
        (r#"{"cents":1000001,"pin":"1"}"#, Code::InputInvalid),
        (r#"{"cents":5,"cents":6,"pin":"1"}"#, Code::InputInvalid),
        (r#"{"cents":0,"pin":"1"}"#, Code::PolicyDenied),
        (r#"{"cents":1000,"pin":"1"}"#, Code::PolicyDenied),
        (r#"{"cents":5001,"pin":"1"}"#, Code::BudgetExceeded),
    ];
    for (edit, expected) in edits {
        let refused = app.approvals().edit(&id, &ada(), edit).await;
        assert!(
            matches!(&refused, Err(ApprovalError::EditRefused(failure)) if failure.code == expected),
            "{edit}: {refused:?}"
        );
    }
    assert_eq!(app.approvals().get(&id).await.unwrap().status, Status::Pending);
    assert_eq!(app.events("pay").await.unwrap(), [Event::Waiting]);
}

#[tokio::test]
async fn an_edit_goes_through_policy_again_when_it_runs() {
    let place = Place::memory().await;
    let app = App::on(&place, governance()).await;
    let id = waiting(app.model("pay", json!({"cents": 5, "pin": "1"})).await);
    app.approvals().edit(&id, &ada(), r#"{"cents":0,"pin":"1"}"#).await.unwrap();
    let stricter = app.replica(&place, by_amount()).await;
    assert_eq!(code(stricter.approvals().resume(&id, ada()).await), Code::PolicyDenied);
    assert!(app.bank.ran().is_empty());
}
