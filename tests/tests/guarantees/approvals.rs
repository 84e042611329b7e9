//! A consequential call waits for a person, whose approval covers one requester, input and definition, once.

use std::sync::atomic::Ordering;
use std::time::Duration;

use capability_runtime::approval::{ApprovalError, ApprovalQuery, Status};
use capability_runtime::audit::Event;
use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use capability_runtime::{Code, Invocation, Stage};
use capability_tests::on_every_store;
use capability_tests::places::Place;
use serde_json::json;

use crate::bank::*;

on_every_store!(
    a_models_call_waits_and_then_runs_once,
    a_repeat_of_a_waiting_call_gets_the_same_approval,
    an_approval_covers_one_requester_one_surface_and_one_input,
    the_same_call_after_its_result_was_delivered_asks_again,
    only_the_requester_confirms_and_only_another_reviewer_reviews,
    a_rejection_reaches_the_model_once_with_its_reason,
    a_decision_is_final,
    approvals_expire_whether_or_not_they_were_given,
    a_changed_revision_voids_the_approval_and_asks_again,
    an_actor_has_a_bounded_number_of_pending_approvals,
    racing_requests_make_one_approval,
);

async fn a_models_call_waits_and_then_runs_once(place: Place) {
    let app = App::on(&place, governance()).await;
    let id = waiting(app.write_off().await);
    assert!(app.bank.ran().is_empty());

    let approval = app.approvals().approve(&id, &ada()).await.unwrap();
    assert_eq!(approval.proposal().summary, "Write off invoice 7");
    assert_eq!(approval.proposal().preview.as_ref().unwrap().text, "Write off 12400 owed by Acme");
    assert!(app.bank.ran().is_empty());

    assert_eq!(app.write_off().await.unwrap().json, "12400");
    assert_eq!(app.bank.ran(), [r#"write_off 7 by ada at Some("12400")"#]);
    assert_eq!(
        app.events("write_off").await.unwrap(),
        [Event::Waiting, Event::Approved, Event::Started, Event::Succeeded]
    );
}

async fn a_repeat_of_a_waiting_call_gets_the_same_approval(place: Place) {
    let app = App::on(&place, governance()).await;
    let gateway = app.runtime().gateway(Surface::Mcp);
    let first = waiting(app.model("pay", json!({"cents": 5, "pin": "1"})).await);
    for spelling in [
        r#"{ "pin": "1", "cents": 5 }"#,
        r#"{"cents":5.0,"pin":"\u0031"}"#,
        r#"{"cents":"5","pin":"1"}"#,
    ] {
        assert_eq!(
            waiting(gateway.call(Invocation::new(ada(), "pay", spelling)).await),
            first,
            "{spelling}"
        );
    }
}

async fn an_approval_covers_one_requester_one_surface_and_one_input(place: Place) {
    let app = App::on(&place, governance()).await;
    let id = waiting(app.write_off().await);
    app.approvals().approve(&id, &ada()).await.unwrap();
    assert_ne!(waiting(app.model("write_off", json!({"id": 8})).await), id);
    assert_ne!(
        waiting(app.call(&controller(), Surface::Mcp, "write_off", json!({"id": 7})).await),
        id
    );
    assert_ne!(waiting(app.call(&ada(), Surface::AiSdk, "write_off", json!({"id": 7})).await), id);
    assert!(app.bank.ran().is_empty());
}

async fn the_same_call_after_its_result_was_delivered_asks_again(place: Place) {
    let app = App::on(&place, governance()).await;
    let pay = || app.model("pay", json!({"cents": 5, "pin": "1"}));
    let id = waiting(pay().await);
    app.approvals().approve(&id, &ada()).await.unwrap();
    pay().await.unwrap();
    assert_ne!(waiting(pay().await), id);
    assert_eq!(app.bank.ran().len(), 1);
}

async fn only_the_requester_confirms_and_only_another_reviewer_reviews(place: Place) {
    let app = App::on(&place, governance()).await;
    let (approvals, requester) = (app.approvals(), ada().with_role("controller"));
    let confirm = waiting(app.write_off().await);
    let review = waiting(app.call(&requester, Surface::Mcp, "close_books", json!({})).await);
    let program = Actor::service("robot").with_role("controller");
    let refused = [
        (&confirm, controller()),
        (&confirm, Actor::service("ada")),
        (&review, requester.clone()),
        (&review, Actor::user("grace")),
        (&review, program),
    ];
    for (id, decider) in refused {
        assert!(
            matches!(approvals.approve(id, &decider).await, Err(ApprovalError::NotAllowed(_))),
            "{decider:?}"
        );
        assert!(matches!(
            approvals.reject(id, &decider, "").await,
            Err(ApprovalError::NotAllowed(_))
        ));
        assert!(matches!(
            approvals.edit(id, &decider, "{}").await,
            Err(ApprovalError::NotAllowed(_))
        ));
    }
    for (decider, id) in [(requester, &confirm), (controller(), &review)] {
        let inbox = approvals.inbox(&decider, 10).await.unwrap();
        assert_eq!(inbox.iter().map(|approval| &approval.id).collect::<Vec<_>>(), [id]);
        approvals.approve(id, &decider).await.unwrap();
    }
    assert!(matches!(
        approvals.get_for(&confirm, &controller()).await,
        Err(ApprovalError::NotFound)
    ));
}

async fn a_rejection_reaches_the_model_once_with_its_reason(place: Place) {
    let app = App::on(&place, governance()).await;
    let id = waiting(app.write_off().await);
    app.approvals().reject(&id, &ada(), "They promised to pay.").await.unwrap();
    let rejection = failure(app.write_off().await);
    assert_eq!(rejection.code, Code::ApprovalRejected);
    assert!(rejection.message.contains("They promised to pay."));
    assert_ne!(waiting(app.write_off().await), id);
    assert!(app.bank.ran().is_empty());
}

async fn a_decision_is_final(place: Place) {
    let app = App::on(&place, governance()).await;
    let id = waiting(app.write_off().await);
    app.approvals().reject(&id, &ada(), "").await.unwrap();
    assert!(matches!(
        app.approvals().approve(&id, &ada()).await,
        Err(ApprovalError::Closed(Status::Rejected))
    ));
}

async fn approvals_expire_whether_or_not_they_were_given(place: Place) {
    let app = App::on(&place, governance()).await;
    let confirm = waiting(app.write_off().await);
    let review = waiting(app.model("close_books", json!({})).await);
    app.advance(Duration::from_secs(14 * 60));
    app.approvals().approve(&confirm, &ada()).await.unwrap();
    app.advance(Duration::from_secs(60));
    assert_ne!(waiting(app.write_off().await), confirm);

    assert_eq!(app.approvals().get(&review).await.unwrap().status, Status::Pending);
    app.advance(DAY - Duration::from_secs(15 * 60));
    assert!(matches!(
        app.approvals().approve(&review, &controller()).await,
        Err(ApprovalError::Closed(Status::Expired))
    ));
    assert!(app.bank.ran().is_empty());
}

async fn a_changed_revision_voids_the_approval_and_asks_again(place: Place) {
    let app = App::on(&place, governance()).await;
    let old = waiting(app.write_off().await);
    app.approvals().approve(&old, &ada()).await.unwrap();
    app.bank.owed.store(99_000, Ordering::SeqCst);

    let new = app.approvals().get(&waiting(app.write_off().await)).await.unwrap();
    assert_eq!(new.proposal().preview.as_ref().unwrap().text, "Write off 99000 owed by Acme");
    assert_eq!(app.approvals().get(&old).await.unwrap().status, Status::Void);
    assert!(app.bank.ran().is_empty());
}

async fn an_actor_has_a_bounded_number_of_pending_approvals(place: Place) {
    let app = App::on(&place, governance().max_pending_approvals(2)).await;
    let first = waiting(app.model("write_off", json!({"id": 1})).await);
    waiting(app.model("write_off", json!({"id": 2})).await);
    let refusal = failure(app.write_off().await);
    assert!(refusal.code == Code::RateLimited && refusal.message.contains("max_pending_approvals"));
    waiting(app.call(&controller(), Surface::Mcp, "write_off", json!({"id": 7})).await);
    app.approvals().reject(&first, &ada(), "").await.unwrap();
    waiting(app.write_off().await);
}

async fn racing_requests_make_one_approval(place: Place) {
    let one = App::on(&place, governance()).await;
    let two = one.replica(&place, governance()).await;
    let replies =
        futures_util::future::join_all([&one, &two, &one, &two].map(App::write_off)).await;
    let pending = one.approvals().list(ApprovalQuery::pending()).await.unwrap();
    assert_eq!(pending.len(), 1);
    assert!(replies.into_iter().all(|reply| waiting(reply) == pending[0].id));
}

#[tokio::test]
async fn a_confirmation_lasts_15_minutes_and_a_review_a_day_unless_each_is_set() {
    let minutes = |count: u64| Duration::from_secs(count * 60);
    let set = || governance().confirm_expiry(minutes(40)).review_expiry(minutes(2));
    for (governance, tool, arguments, lasts) in [
        (governance(), "write_off", json!({"id": 7}), minutes(15)),
        (governance(), "close_books", json!({}), DAY),
        (set(), "write_off", json!({"id": 7}), minutes(40)),
        (set(), "close_books", json!({}), minutes(2)),
    ] {
        let app = App::new(governance);
        let id = waiting(app.model(tool, arguments).await);
        for (pass, status) in [(lasts - MARGIN, Status::Pending), (MARGIN, Status::Expired)] {
            app.advance(pass);
            assert_eq!(app.approvals().get(&id).await.unwrap().status, status, "{tool} {lasts:?}");
        }
    }
}

#[tokio::test]
async fn an_actor_has_at_most_100_pending_approvals_by_default() {
    let app = App::new(governance().rate_limit(Rate::per_second(1000)));
    for id in 1..=100 {
        waiting(app.model("write_off", json!({"id": id})).await);
    }
    let refusal = failure(app.model("write_off", json!({"id": 101})).await);
    assert!(refusal.message.contains("max_pending_approvals"), "{refusal:?}");
}

#[tokio::test]
async fn the_same_call_on_direct_runs_at_once() {
    let app = App::new(governance());
    assert_eq!(app.runtime().direct(ada()).call::<write_off>(7).await, Ok(12_400));
    assert_eq!(app.bank.ran(), ["write_off 7"]);
}

#[tokio::test]
async fn no_one_is_asked_about_a_call_that_the_domain_rules_refuse() {
    let app = App::new(governance());
    app.bank.owed.store(0, Ordering::SeqCst);
    let refusal = failure(app.write_off().await);
    assert_eq!((refusal.stage, refusal.message.as_str()), (Stage::Domain, "Nothing is owed."));
    assert!(app.approvals().list(ApprovalQuery::default()).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_program_cannot_confirm_so_its_call_goes_to_review() {
    let app = App::new(governance());
    let reply =
        app.call(&Actor::service("nightly"), Surface::Mcp, "write_off", json!({"id": 7})).await;
    assert_eq!(reply.unwrap_err().waiting().unwrap().gate, Gate::Review);
}

#[tokio::test]
async fn a_surface_decides_only_its_own_users_confirmations() {
    let app = App::new(governance());
    let confirm = waiting(app.write_off().await);
    let review = waiting(app.model("close_books", json!({})).await);
    let on = |surface| app.runtime().confirmations(surface);
    assert!(on(Surface::Mcp).accept(&controller(), &review).await.is_err());
    assert!(on(Surface::Mcp).accept(&ada(), &review).await.is_err());
    assert!(on(Surface::Mcp).accept(&controller(), &confirm).await.is_err());
    assert!(on(Surface::AiSdk).accept(&ada(), &confirm).await.is_err());
    assert!(on(Surface::Mcp).accept(&ada(), &confirm).await.is_ok());
}

#[tokio::test]
async fn the_model_is_given_the_applications_link_and_instruction() {
    let builder = Runtime::builder(governance())
        .shared_state(Bank::new())
        .approval_link(|id| format!("https://bank.example/approvals/{id}"))
        .approval_instruction(|_| "Ask the finance desk.".into());
    let reply =
        Harness::new(builder).unwrap().call(&ada(), Surface::Mcp, "close_books", json!({})).await;
    let sent: serde_json::Value = serde_json::from_str(&reply.unwrap_err().to_json()).unwrap();
    let link = format!("https://bank.example/approvals/{}", sent["approval_id"].as_str().unwrap());
    assert_eq!(
        (&sent["status"], &sent["summary"], &sent["url"]),
        (&json!("approval_required"), &json!("Close the books"), &json!(link))
    );
    let message = sent["message"].as_str().unwrap();
    assert!(message.contains(&link) && message.contains("Ask the finance desk."), "{message}");
}

#[tokio::test]
async fn the_model_is_told_who_must_decide() {
    let app = App::new(governance());
    let confirm = app.write_off().await.unwrap_err();
    let review = app.model("close_books", json!({})).await.unwrap_err();
    assert!(confirm.waiting().unwrap().message.starts_with("The user must confirm"));
    assert!(review.waiting().unwrap().message.starts_with("A reviewer must approve"));
}
