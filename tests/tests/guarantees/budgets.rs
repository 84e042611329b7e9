//! Many small calls cannot add up to what one large call may not do.

use capability_runtime::prelude::*;
use capability_runtime::{Code, Reply};
use capability_tests::on_every_store;
use capability_tests::places::Place;
use serde_json::json;

use crate::bank::*;

on_every_store!(
    ten_refunds_of_499_under_a_gate_at_500_are_stopped,
    racing_replicas_never_pass_a_budget_together,
    a_budget_is_per_actor_and_its_window_rolls,
    a_refusal_gives_its_amount_back_and_a_failure_does_not,
    negative_and_huge_amounts_refill_nothing,
    capabilities_share_a_budget_of_one_name,
    an_approval_lifts_only_a_budget_that_its_approver_was_told_of,
);

fn capped(limit: u64) -> Governance {
    governance().budget_for::<refund>("cents", Budget::per_day("refunds", limit))
}

async fn refund_of(app: &App, cents: i64) -> Reply {
    app.model("refund", json!({"cents": cents})).await
}

async fn ten_refunds_of_499_under_a_gate_at_500_are_stopped(place: Place) {
    let governance = governance()
        .policy_for::<refund>("large", |_, input| {
            if input.cents >= 500 { Verdict::review("Large.") } else { Verdict::Allow }
        })
        .budget_for::<refund>("cents", Budget::per_day("refunds", 2000).then_review());
    let app = App::on(&place, governance).await;
    for n in 0..10 {
        assert_eq!(refund_of(&app, 499).await.is_ok(), n < 4);
    }
    app.approvals().approve(&waiting(refund_of(&app, 499).await), &controller()).await.unwrap();
    refund_of(&app, 499).await.unwrap();
    // What the reviewer let through counts too.
    waiting(refund_of(&app, 1).await);
    assert_eq!(app.bank.ran().len(), 5);
}

async fn racing_replicas_never_pass_a_budget_together(place: Place) {
    let one = App::on(&place, capped(1000)).await;
    let two = one.replica(&place, capped(1000)).await;
    let replies = futures_util::future::join_all(
        [&one, &two].repeat(15).into_iter().map(|app| refund_of(app, 100)),
    )
    .await;
    assert_eq!(one.bank.ran().len(), 10);
    assert_eq!(
        replies
            .into_iter()
            .filter_map(Result::err)
            .filter(|error| error.code() == Some(Code::BudgetExceeded))
            .count(),
        20
    );
}

async fn a_budget_is_per_actor_and_its_window_rolls(place: Place) {
    let app = App::on(&place, capped(100)).await;
    refund_of(&app, 60).await.unwrap();
    app.advance(DAY / 2);
    refund_of(&app, 40).await.unwrap();
    assert_eq!(
        code(app.call(&ada(), Surface::Direct, "refund", json!({"cents": 1})).await),
        Code::BudgetExceeded
    );
    app.call(&controller(), Surface::Mcp, "refund", json!({"cents": 100})).await.unwrap();
    app.advance(DAY / 2);
    assert!(failure(refund_of(&app, 61).await).message.contains("60 left"));
    refund_of(&app, 60).await.unwrap();
}

async fn a_refusal_gives_its_amount_back_and_a_failure_does_not(place: Place) {
    let app = App::on(&place, capped(70)).await;
    assert_eq!(code(refund_of(&app, 13).await), Code::DomainError);
    assert_eq!(code(refund_of(&app, 66).await), Code::Internal);
    assert_eq!(code(refund_of(&app, 5).await), Code::BudgetExceeded);
}

async fn negative_and_huge_amounts_refill_nothing(place: Place) {
    let app = App::on(&place, capped(100)).await;
    refund_of(&app, -100).await.unwrap();
    for cents in [1, i64::MAX, i64::MIN] {
        assert_eq!(code(refund_of(&app, cents).await), Code::BudgetExceeded);
    }
}

async fn capabilities_share_a_budget_of_one_name(place: Place) {
    let app =
        App::on(&place, capped(100).budget_for::<pay>("cents", Budget::per_day("refunds", 100)))
            .await;
    refund_of(&app, 100).await.unwrap();
    assert_eq!(code(app.model("pay", json!({"cents": 1, "pin": "1"})).await), Code::BudgetExceeded);
}

#[tokio::test]
async fn an_approval_does_not_lift_a_budget_that_denies() {
    let app = App::new(governance().budget_for::<pay>("cents", Budget::per_day("payments", 100)));
    let pay = |cents| app.model("pay", json!({"cents": cents, "pin": "1"}));
    for cents in [70, 80] {
        app.approvals().approve(&waiting(pay(cents).await), &ada()).await.unwrap();
    }
    let (first, second) = tokio::join!(pay(70), pay(80));
    assert!(first.is_ok());
    assert_eq!(code(second), Code::BudgetExceeded);
}

async fn an_approval_lifts_only_a_budget_that_its_approver_was_told_of(place: Place) {
    let budget = Budget::per_day("payments", 100).then_confirm();
    let app = App::on(&place, governance().budget_for::<pay>("cents", budget)).await;
    let pay = |cents| app.model("pay", json!({"cents": cents, "pin": "1"}));
    for cents in [70, 80, 90] {
        app.approvals().approve(&waiting(pay(cents).await), &ada()).await.unwrap();
    }
    let (first, second) = tokio::join!(pay(70), pay(80));
    assert!(first.is_ok() != second.is_ok(), "{first:?} {second:?}");

    let asked_again = app.approvals().approve(&waiting(pay(90).await), &ada()).await.unwrap();
    assert!(asked_again.reasons[0].contains("over the budget of 100"));
    pay(90).await.unwrap();
    assert_eq!(app.bank.ran().len(), 2);
}
