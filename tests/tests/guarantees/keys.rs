//! No double effects.

use capability_runtime::prelude::*;
use capability_runtime::{Code, Invocation, Reply};
use capability_tests::on_every_store;
use capability_tests::places::Place;
use serde_json::json;

use crate::bank::*;

on_every_store!(
    a_repeat_gets_the_stored_result_and_other_input_is_refused,
    concurrent_repeats_on_two_replicas_wait_for_one_run,
    a_key_belongs_to_one_actor_and_one_capability_for_a_day,
    a_refusal_frees_the_key_and_a_failure_does_not,
    a_stored_result_loses_its_secrets_on_the_way_to_a_model,
    a_stored_result_with_a_secret_that_the_contract_no_longer_lists_is_withheld,
);

async fn keyed(app: &App, actor: Actor, tool: &str, arguments: &str) -> Reply {
    app.runtime()
        .gateway(Surface::Direct)
        .call(Invocation::new(actor, tool, arguments).idempotency_key("k"))
        .await
}

async fn a_repeat_gets_the_stored_result_and_other_input_is_refused(place: Place) {
    let app = App::on(&place, governance()).await;
    let refund = |cents| app.model("refund", json!({"cents": cents, "reference": "r1"}));
    let (first, again) = (refund(5).await.unwrap(), refund(5).await.unwrap());
    assert_eq!((&again.json, again.call_id), (&first.json, first.call_id));
    assert_eq!((first.replayed, again.replayed), (false, true));
    assert_eq!(code(refund(6).await), Code::IdempotencyConflict);
    assert_eq!(app.bank.ran(), ["refund 5"]);
}

async fn concurrent_repeats_on_two_replicas_wait_for_one_run(place: Place) {
    let one = App::on(&place, governance()).await;
    let two = one.replica(&place, governance()).await;
    let calls =
        [&one, &two].repeat(5).into_iter().map(|app| keyed(app, ada(), "refund", r#"{"cents":5}"#));
    for reply in futures_util::future::join_all(calls).await {
        assert_eq!(reply.unwrap().json, "5");
    }
    assert_eq!(one.bank.ran(), ["refund 5"]);
}

async fn a_key_belongs_to_one_actor_and_one_capability_for_a_day(place: Place) {
    let app = App::on(&place, governance()).await;
    keyed(&app, ada(), "refund", r#"{"cents":1}"#).await.unwrap();
    keyed(&app, controller(), "refund", r#"{"cents":2}"#).await.unwrap();
    keyed(&app, ada(), "close_books", "{}").await.unwrap();
    app.advance(DAY - MARGIN);
    assert!(keyed(&app, ada(), "refund", r#"{"cents":1}"#).await.unwrap().replayed);
    app.advance(MARGIN);
    keyed(&app, ada(), "refund", r#"{"cents":3}"#).await.unwrap();
    assert_eq!(app.bank.ran(), ["refund 1", "refund 2", "close_books", "refund 3"]);
}

async fn a_refusal_frees_the_key_and_a_failure_does_not(place: Place) {
    let app = App::on(&place, governance()).await;
    assert_eq!(code(keyed(&app, ada(), "refund", r#"{"cents":13}"#).await), Code::DomainError);
    assert_eq!(code(keyed(&app, ada(), "refund", r#"{"cents":66}"#).await), Code::Internal);
    let again = failure(keyed(&app, ada(), "refund", r#"{"cents":66}"#).await);
    assert_eq!((again.code, again.replayed), (Code::Internal, true));
    assert_eq!(app.bank.ran(), ["refund 66"]);
}

async fn a_stored_result_loses_its_secrets_on_the_way_to_a_model(place: Place) {
    let app = App::on(&place, governance()).await;
    let arguments = r#"{"cents":5,"pin":"1"}"#;
    assert!(keyed(&app, ada(), "pay", arguments).await.unwrap().json.contains("tok_live"));
    let replayed = app
        .runtime()
        .gateway(Surface::Mcp)
        .call(Invocation::new(ada(), "pay", arguments).idempotency_key("k"))
        .await;
    assert_eq!(replayed.unwrap().json, r#"{"cents":5}"#);
}

mod next_release {
    use capability_runtime::prelude::*;

    #[derive(Serialize, JsonSchema)]
    pub struct Receipt {
        cents: u64,
    }

    /// Send money.
    #[capability(side_effect = "write", risk = "low", expose(mcp))]
    async fn pay(input: crate::bank::Payment) -> Receipt {
        Receipt { cents: input.cents }
    }
}

async fn a_stored_result_with_a_secret_that_the_contract_no_longer_lists_is_withheld(place: Place) {
    let app = App::on(&place, governance()).await;
    let arguments = r#"{"cents":5,"pin":"1"}"#;
    keyed(&app, ada(), "pay", arguments).await.unwrap();
    let next = app.replica(&place, Governance::new(capabilities![crate::keys::next_release])).await;
    let repeat = Invocation::new(ada(), "pay", arguments).idempotency_key("k");
    let told = failure(next.runtime().gateway(Surface::Mcp).call(repeat).await);
    assert_eq!((told.code, told.executed, told.replayed), (Code::OutputInvalid, true, true));
}

#[tokio::test]
async fn calls_without_a_key_each_run_and_reads_ignore_one() {
    let app = App::new(governance());
    for reference in [json!(null), json!(null), json!(""), json!("")] {
        app.model("refund", json!({"cents": 5, "reference": reference})).await.unwrap();
    }
    assert_eq!(app.bank.ran().len(), 4);
    keyed(&app, ada(), "balance", "").await.unwrap();
    assert!(!keyed(&app, ada(), "balance", "").await.unwrap().replayed);
}

#[tokio::test]
async fn a_typed_call_takes_a_key() {
    let app = App::new(governance());
    let direct = app.runtime().direct(ada());
    assert_eq!(direct.call_once::<write_off>("k", 7).await, Ok(12_400));
    assert_eq!(direct.call_once::<write_off>("k", 7).await, Ok(12_400));
    assert_eq!(app.bank.ran().len(), 1);
}

#[tokio::test]
async fn a_result_that_is_collected_by_its_key_closes_its_approval() {
    let app = App::new(governance().policy("wary", |_| Verdict::confirm("Unusual.")));
    let refund = || app.model("refund", json!({"cents": 5, "reference": "r1"}));
    let id = waiting(refund().await);
    app.approvals().approve(&id, &ada()).await.unwrap();
    for _ in 0..2 {
        app.approvals().resume(&id, ada()).await.unwrap();
        assert!(!app.approvals().get(&id).await.unwrap().delivered);
    }
    assert!(refund().await.unwrap().replayed);
    assert!(app.approvals().get(&id).await.unwrap().delivered);
}
