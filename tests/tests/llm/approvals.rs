use std::time::Duration;

use capability_runtime::ApprovalId;
use capability_runtime::prelude::*;
use capability_surfaces::llm::{Provider, Turn, TurnError};
use capability_tests::places::Place;
use capability_tests::providers::{Ask, MODEL, ask, results};

use crate::bank::{Bank, Books, ada, governance, outcomes};

fn calls() -> [Ask; 3] {
    [
        ask("a", "deposit", r#"{"cents":9}"#),
        ask("b", "send", r#"{"cents":4}"#),
        ask("c", "balance", "{}"),
    ]
}

fn approval(turn: &Turn) -> ApprovalId {
    turn.waiting().next().unwrap().approval_id.clone()
}

fn read(provider: Provider, turn: &Turn) -> Vec<String> {
    outcomes(&results(provider, &turn.messages()))
}

#[tokio::test]
async fn a_suspended_turn_is_resumed_after_a_restart_without_its_siblings() {
    for &provider in Provider::ALL {
        let (place, books) = (Place::sqlite().await, Books::default());
        let before = Bank::with(governance(), place.open().await, books.clone());
        let turn = before.turn(provider, 0, &calls()).await;
        assert_eq!(read(provider, &turn), ["9", "approval_required", "9"]);
        let kept = serde_json::to_string(&turn).unwrap();
        before.harness.runtime().shutdown(Duration::ZERO).await.unwrap();

        let after = Bank::with(governance(), place.open().await, books);
        let mut turn: Turn = serde_json::from_str(&kept).unwrap();
        after.chat.resume(&mut turn).await.unwrap();
        assert_eq!(read(provider, &turn), ["9", "approval_required", "9"]);

        after.harness.approvals().approve(&approval(&turn), &ada()).await.unwrap();
        after.chat.resume(&mut turn).await.unwrap();
        assert_eq!(read(provider, &turn), ["9", "5", "9"]);
        assert_eq!(turn.waiting().count(), 0);
        assert_eq!(after.events(), ["deposit 9", "read", "send 4"]);
        let ran = after.harness.audit().await.unwrap().pop().unwrap();
        assert_eq!((ran.selector.as_deref(), ran.run.as_deref()), (Some(MODEL), Some("chat-1")));
    }
}

#[tokio::test]
async fn a_kept_turn_that_is_resumed_or_handed_over_again_does_not_run_twice() {
    let (bank, provider) = (Bank::new(), Provider::OpenAiResponses);
    let kept = bank.turn(provider, 0, &calls()).await;
    bank.harness.approvals().approve(&approval(&kept), &ada()).await.unwrap();
    for _ in 0..2 {
        let mut turn = kept.clone();
        bank.chat.resume(&mut turn).await.unwrap();
        assert_eq!(read(provider, &turn), ["9", "5", "9"]);
    }
    let repeated = bank.turn(provider, 0, &calls()).await;
    assert_eq!(read(provider, &repeated), ["9", "5", "5"]);
    assert_eq!(bank.events(), ["deposit 9", "read", "send 4", "read"]);

    let restored: Turn = serde_json::from_value(serde_json::to_value(&repeated).unwrap()).unwrap();
    assert_eq!(restored, repeated, "the marks of a replay are kept");
}

#[tokio::test]
async fn a_rejected_or_expired_call_ends_with_its_error() {
    let (bank, provider) = (Bank::new(), Provider::Anthropic);
    let mut turn =
        bank.turn(provider, 0, &[calls()[1].clone(), ask("d", "send", r#"{"cents":1}"#)]).await;
    bank.harness.approvals().reject(&approval(&turn), &ada(), "Not today.").await.unwrap();
    bank.chat.resume(&mut turn).await.unwrap();
    assert_eq!(read(provider, &turn), ["APPROVAL_REJECTED", "approval_required"]);
    assert!(turn.messages()[0].to_string().contains("Not today."));

    bank.harness.advance(Duration::from_secs(16 * 60));
    bank.chat.resume(&mut turn).await.unwrap();
    assert_eq!(read(provider, &turn), ["APPROVAL_REJECTED", "APPROVAL_INVALID"]);
    assert!(bank.events().is_empty());
}

#[tokio::test]
async fn the_model_is_told_when_an_approver_edited_its_call() {
    for &provider in Provider::ALL {
        let bank = Bank::new();
        let mut turn = bank.turn(provider, 0, &calls()).await;
        bank.harness.approvals().edit(&approval(&turn), &ada(), r#"{"cents":1}"#).await.unwrap();
        bank.chat.resume(&mut turn).await.unwrap();
        let told = results(provider, &turn.messages());
        assert_eq!(told[1].json, 8);
        assert!(told[1].notes[0].contains("approver changed the arguments"), "{told:?}");
    }
}

#[tokio::test]
async fn one_approval_runs_one_of_two_identical_calls() {
    let (bank, provider) = (Bank::new(), Provider::Gemini);
    let mut turn = bank.turn(provider, 0, &vec![ask("", "send", r#"{"cents":4}"#); 2]).await;
    bank.harness.approvals().approve(&approval(&turn), &ada()).await.unwrap();
    bank.chat.resume(&mut turn).await.unwrap();
    assert_eq!(bank.events(), ["send 4"]);
    let second = &results(provider, &turn.messages())[1];
    assert!(
        second.json["code"] == "APPROVAL_INVALID" || !second.notes.is_empty(),
        "it must not read as a second run"
    );
}

#[tokio::test]
async fn a_model_that_was_told_to_wait_finishes_by_repeating_the_call() {
    let (bank, provider) = (Bank::new(), Provider::OpenAiChat);
    let turn = bank.turn(provider, 0, &calls()[1..2]).await;
    bank.harness.approvals().approve(&approval(&turn), &ada()).await.unwrap();
    assert_eq!(
        outcomes(&bank.told(provider, 4, &[ask("z", "send", r#"{"cents":4}"#)]).await),
        ["-4"]
    );
}

#[tokio::test]
async fn a_kept_turn_holds_no_authority() {
    let (bank, provider) = (Bank::new(), Provider::OpenAiChat);
    let turn = bank.turn(provider, 0, &calls()[1..2]).await;
    let kept = serde_json::to_string(&turn).unwrap();
    let altered = |from, to| {
        assert!(kept.contains(from), "{kept}");
        serde_json::from_str::<Turn>(&kept.replace(from, to)).unwrap()
    };
    let mut undecided = altered(r#""gate":"confirm""#, r#""gate":"none""#);
    bank.chat.resume(&mut undecided).await.unwrap();
    assert_eq!(undecided.waiting().count(), 1);

    bank.harness.approvals().approve(&approval(&turn), &ada()).await.unwrap();
    let bob = bank.toolbox.conversation(Actor::user("bob").with_role("payer"), "chat-1");
    assert_eq!(bob.resume(&mut turn.clone()).await, Err(TurnError::Foreign));
    assert_eq!(
        bank.toolbox.conversation(ada(), "chat-2").resume(&mut turn.clone()).await,
        Err(TurnError::Foreign)
    );
    let mut borrowed = altered(r#""ada""#, r#""bob""#);
    bob.resume(&mut borrowed).await.unwrap();
    assert_eq!(read(provider, &borrowed), ["APPROVAL_INVALID"]);

    let mut demoted = turn.clone();
    bank.toolbox.conversation(Actor::user("ada"), "chat-1").resume(&mut demoted).await.unwrap();
    assert_eq!(read(provider, &demoted), ["NOT_FOUND"]);
    assert!(bank.events().is_empty());

    bank.chat.resume(&mut altered(r#""send""#, r#""deposit""#)).await.unwrap();
    assert_eq!(bank.events(), ["send 4"], "the approval says what runs");
}
