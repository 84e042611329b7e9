//! Resuming runs the whole path again, and a result is collected once.

use std::time::Duration;

use capability_runtime::approval::Status;
use capability_runtime::prelude::*;
use capability_runtime::{ApprovalId, Code, Invocation};
use capability_tests::on_every_store;
use capability_tests::places::Place;
use serde_json::json;

use crate::bank::*;

on_every_store!(
    the_application_hears_waits_and_resumes_and_the_model_collects_the_result_once,
    a_result_is_not_collected_after_the_approval_expires,
    resumes_at_once_on_two_replicas_make_one_run,
    a_changed_definition_or_a_withdrawn_surface_does_not_run,
    a_gate_raised_meanwhile_is_asked_for,
    a_resume_claims_the_key_of_the_call_that_asked,
);

async fn approved(app: &App) -> ApprovalId {
    let id = waiting(app.write_off().await);
    app.approvals().approve(&id, &ada()).await.unwrap();
    id
}

async fn the_application_hears_waits_and_resumes_and_the_model_collects_the_result_once(
    place: Place,
) {
    let app = App::on(&place, governance()).await;
    let elsewhere = app.replica(&place, governance()).await.approvals();
    let (approvals, mut requests) = (app.approvals(), app.approvals().subscribe());
    let id = waiting(app.write_off().await);
    assert_eq!(requests.recv().await.unwrap().id, id);

    let decider = ada();
    let (decided, _) = tokio::join!(approvals.wait(&id), elsewhere.approve(&id, &decider));
    assert_eq!(decided.unwrap().status, Status::Approved);
    assert!(!approvals.resume(&id, ada()).await.unwrap().replayed);
    assert!(approvals.resume(&id, ada()).await.unwrap().replayed);

    // The domain rules would now refuse this call, and must not get in the way of collecting.
    let collected = app.write_off().await.unwrap();
    assert_eq!((collected.json.as_str(), collected.replayed), ("12400", true));
    assert_eq!(code(app.write_off().await), Code::DomainError);
    assert_eq!(code(approvals.resume(&id, ada()).await), Code::ApprovalInvalid);
    assert_eq!(app.bank.ran().len(), 1);
}

async fn a_result_is_not_collected_after_the_approval_expires(place: Place) {
    let app = App::on(&place, governance()).await;
    app.approvals().resume(&approved(&app).await, ada()).await.unwrap();
    app.advance(Duration::from_secs(15 * 60));
    assert_eq!(code(app.write_off().await), Code::DomainError);
}

async fn resumes_at_once_on_two_replicas_make_one_run(place: Place) {
    let one = App::on(&place, governance()).await;
    let two = one.replica(&place, governance()).await;
    let id = waiting(one.model("pay", json!({"cents": 5, "pin": "1"})).await);
    one.approvals().approve(&id, &ada()).await.unwrap();
    let resumes = [&one, &two, &one, &two]
        .map(|app| async { app.runtime().gateway(Surface::Mcp).resume(ada(), &id).await });
    let replies = futures_util::future::join_all(resumes).await;
    assert_eq!(
        replies
            .iter()
            .filter(|reply| reply.as_ref().is_ok_and(|success| !success.replayed))
            .count(),
        1
    );
    assert!(
        replies.iter().all(|reply| !reply.as_ref().is_err_and(|error| error.waiting().is_some())),
        "{replies:?}"
    );
    assert_eq!(one.bank.ran().len(), 1);
}

mod reworded {
    use capability_runtime::prelude::*;

    /// Write an invoice off, and tell the customer.
    #[capability(
        side_effect = "destructive",
        risk = "high",
        expose(mcp),
        ungated = "It is trusted now."
    )]
    async fn write_off(bank: State<crate::bank::Bank>, id: u32) {
        bank.did(format!("reworded {id}"));
    }
}

mod withdrawn {
    use capability_runtime::prelude::*;

    /// Write an invoice off.
    #[capability(side_effect = "destructive", risk = "high", expose(direct))]
    async fn write_off(bank: State<crate::bank::Bank>, id: u32) {
        bank.did(format!("withdrawn {id}"));
    }
}

async fn a_changed_definition_or_a_withdrawn_surface_does_not_run(place: Place) {
    let app = App::on(&place, governance()).await;
    let id = approved(&app).await;
    let deployed = [
        (capabilities![crate::resuming::reworded], Code::ApprovalInvalid),
        (capabilities![crate::resuming::withdrawn], Code::NotFound),
    ];
    for (registry, expected) in deployed {
        let next = app.replica(&place, Governance::new(registry)).await;
        assert_eq!(code(next.approvals().resume(&id, ada()).await), expected);
    }
    assert!(app.bank.ran().is_empty());
}

async fn a_gate_raised_meanwhile_is_asked_for(place: Place) {
    let app = App::on(&place, governance()).await;
    let id = approved(&app).await;
    let stricter = app
        .replica(&place, governance().policy("year-end", |_| Verdict::review("It is year end.")))
        .await;
    let reply = stricter.approvals().resume(&id, ada()).await;
    assert_eq!(reply.unwrap_err().waiting().unwrap().gate, Gate::Review);
    assert!(app.bank.ran().is_empty());
}

async fn a_resume_claims_the_key_of_the_call_that_asked(place: Place) {
    let app = App::on(&place, governance()).await;
    let gateway = app.runtime().gateway(Surface::Mcp);
    let call =
        || gateway.call(Invocation::new(ada(), "close_books", "{}").idempotency_key("turn-1"));
    let id = waiting(call().await);
    app.approvals().approve(&id, &controller()).await.unwrap();
    gateway.resume(ada(), &id).await.unwrap();
    assert!(call().await.unwrap().replayed);
    assert_eq!(app.bank.ran().len(), 1);
}

#[tokio::test]
async fn a_requester_who_lost_the_role_is_denied() {
    let clerks = |request: Request<'_>| {
        if request.actor().has_role("clerk") {
            Verdict::Allow
        } else {
            Verdict::deny("Clerks only.")
        }
    };
    let app = App::new(governance().policy("clerks", clerks));
    let id = waiting(
        app.call(&ada().with_role("clerk"), Surface::Mcp, "write_off", json!({"id": 7})).await,
    );
    app.approvals().approve(&id, &ada()).await.unwrap();
    assert_eq!(code(app.approvals().resume(&id, ada()).await), Code::PolicyDenied);
    assert!(app.bank.ran().is_empty());
}

#[tokio::test]
async fn only_the_requester_resumes_and_only_on_the_surface_that_asked() {
    let app = App::new(governance());
    let id = approved(&app).await;
    assert_eq!(code(app.approvals().resume(&id, controller()).await), Code::ApprovalInvalid);
    assert_eq!(
        code(app.runtime().gateway(Surface::Direct).resume(ada(), &id).await),
        Code::ApprovalInvalid
    );
    assert!(app.bank.ran().is_empty());
    let audit = app.audit().await.unwrap();
    let refused = audit.iter().filter(|record| record.code == Some(Code::ApprovalInvalid));
    assert_eq!(refused.map(|record| record.actor.id()).collect::<Vec<_>>(), ["grace", "ada"]);
}

#[tokio::test]
async fn resuming_an_undecided_call_waits_on() {
    let app = App::new(governance());
    let id = waiting(app.write_off().await);
    assert_eq!(waiting(app.approvals().resume(&id, ada()).await), id);
}
