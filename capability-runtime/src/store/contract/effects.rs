use futures_util::future::join_all;

use super::*;
use crate::Code;
use crate::audit::Finding;
use crate::store::OperatorError;
use crate::store::operations::Begun;

on_every_store! {
    a_call_is_unresolved_from_its_intent_to_its_outcome,
    a_key_is_claimed_once_and_then_gives_the_stored_reply,
    a_key_lapses_only_once_its_call_has_an_outcome,
    a_budget_is_never_passed_by_calls_that_race,
    a_spend_counts_for_exactly_its_window,
    totals_saturate,
    a_released_call_gives_back_its_key_and_its_budget,
    an_intent_that_loses_one_race_takes_nothing,
    an_intent_whose_caller_has_gone_is_undone,
    a_call_resolved_as_happened_is_never_run_again,
    a_call_resolved_as_not_happened_can_be_tried_again,
    a_closed_store_refuses_intents_and_still_takes_outcomes,
}

async fn begin(store: &Store, intent: Intent) -> Record {
    let record = intent.record.clone();
    assert_eq!(store.begin(intent).await.unwrap(), Begun::Recorded);
    record
}

/// How many of 40 intents, sent to both replicas at once, are recorded.
async fn race(one: &Store, two: &Store, intent: impl Fn() -> Intent) -> usize {
    let begun =
        join_all([one, two].repeat(20).into_iter().map(|store| store.begin(intent()))).await;
    begun.into_iter().filter(|begun| *begun.as_ref().unwrap() == Begun::Recorded).count()
}

async fn a_call_is_unresolved_from_its_intent_to_its_outcome(one: &Store, two: &Store) {
    let started = begin(one, intent(at(0))).await;
    let unresolved = two.audit().unresolved().await.unwrap();
    assert_eq!(unresolved.iter().map(|call| &call.record).collect::<Vec<_>>(), [&started]);
    assert!(unresolved[0].age > Duration::from_secs(86_400));

    // The outcome is written although nobody waits for it.
    drop(one.finish(outcome(&started, false)));
    one.flush().await.unwrap();
    assert_eq!(two.audit().unresolved().await.unwrap(), []);
    assert_eq!(events(two).await, [Event::Started, Event::Succeeded]);
}

async fn a_key_is_claimed_once_and_then_gives_the_stored_reply(one: &Store, two: &Store) {
    assert_eq!(race(one, two, || Intent { key: claim("k", at(0)), ..intent(at(0)) }).await, 1);
    let started = records(one).await.remove(0);
    let running = known(two, "k", at(1)).await.key.unwrap();
    assert_eq!(
        (running.call_id, running.input, running.reply),
        (started.call_id, digest("input"), None)
    );

    one.finish(outcome(&started, false)).await.unwrap();
    assert_eq!(known(two, "k", at(1)).await.key.unwrap().reply, Some(reply(started.call_id)));
}

async fn a_key_lapses_only_once_its_call_has_an_outcome(one: &Store, two: &Store) {
    let keyed = |now| Intent { key: claim("k", now), ..intent(now) };
    let started = begin(one, keyed(at(0))).await;
    assert_eq!(two.begin(keyed(at(1000))).await.unwrap(), Begun::Raced);

    one.finish(outcome(&started, false)).await.unwrap();
    assert_eq!(two.begin(keyed(at(99))).await.unwrap(), Begun::Raced);
    assert!(known(two, "k", at(100)).await.key.is_none());
    let again = begin(two, keyed(at(100))).await;
    assert_eq!(known(one, "k", at(100)).await.key.unwrap().call_id, again.call_id);
}

async fn a_budget_is_never_passed_by_calls_that_race(one: &Store, two: &Store) {
    assert_eq!(
        race(one, two, || Intent { spends: spend(499, Some(2000)), ..intent(at(0)) }).await,
        4
    );
    begin(one, Intent { spends: spend(4, Some(2000)), ..intent(at(0)) }).await;
    begin(one, Intent { spends: spend(7, None), ..intent(at(0)) }).await;
    assert_eq!(known(two, "", at(0)).await.spent, [2007]);
}

async fn a_spend_counts_for_exactly_its_window(one: &Store, two: &Store) {
    let spending = |second| Intent { spends: spend(1, Some(100)), ..intent(at(second)) };
    join_all((0..100).map(|second| begin(one, spending(second)))).await;
    assert_eq!(two.begin(spending(99)).await.unwrap(), Begun::Raced);
    for (second, spent) in [(99, 100), (100, 99), (180, 19), (199, 0)] {
        assert_eq!(known(two, "", at(second)).await.spent, [spent]);
    }
    begin(two, spending(180)).await;
    for (second, spent) in [(180, 20), (199, 1), (280, 0)] {
        assert_eq!(known(one, "", at(second)).await.spent, [spent]);
    }
}

async fn totals_saturate(one: &Store, two: &Store) {
    for second in [0, 0, 50] {
        begin(one, Intent { spends: spend(u64::MAX - 1, None), ..intent(at(second)) }).await;
    }
    assert_eq!(known(two, "", at(50)).await.spent, [u64::MAX]);
    assert_eq!(known(two, "", at(100)).await.spent, [u64::MAX - 1]);
}

async fn a_released_call_gives_back_its_key_and_its_budget(one: &Store, two: &Store) {
    begin(one, Intent { spends: spend(3, None), ..intent(at(0)) }).await;
    let started =
        begin(one, Intent { key: claim("k", at(0)), spends: spend(5, None), ..intent(at(0)) })
            .await;
    one.finish(outcome(&started, true)).await.unwrap();
    let left = known(two, "k", at(1)).await;
    assert_eq!((left.key.is_none(), left.spent), (true, vec![3]));
    assert_eq!(known(two, "k", at(100)).await.spent, [0]);
}

async fn an_intent_that_loses_one_race_takes_nothing(one: &Store, two: &Store) {
    let whole = || Intent { key: claim("k", at(0)), spends: spend(5, Some(5)), ..intent(at(0)) };
    let unapproved = Intent { approval: Some(awkward().into()), ..whole() };
    for intent in [unapproved, Intent { spends: spend(6, Some(5)), ..whole() }] {
        assert_eq!(one.begin(intent).await.unwrap(), Begun::Raced);
    }
    assert_eq!(events(two).await, []);
    begin(two, whole()).await;
}

async fn an_intent_whose_caller_has_gone_is_undone(one: &Store, two: &Store) {
    let id = super::approvals::approved(one, "k").await;
    let whole = || Intent {
        approval: Some(id.clone()),
        key: claim("k", at(2)),
        spends: spend(5, Some(5)),
        ..intent(at(2))
    };
    let intent = whole();
    let call_id = intent.record.call_id;
    let unheard = one.backend().write(crate::store::Write::Begin(Box::new(intent)));
    one.flush().await.unwrap();
    drop(unheard);
    if one.url().is_none() {
        // In memory there is no wait in which a caller could go, so only the undoing is tested.
        one.backend().write(crate::store::Write::Abandon(call_id)).await.unwrap();
    }

    let last = records(one).await.pop().unwrap();
    assert_eq!(
        (last.call_id, last.event, last.code),
        (call_id, Event::Refused, Some(Code::Unavailable))
    );
    assert_eq!(two.audit().unresolved().await.unwrap(), []);
    begin(two, whole()).await;
}

async fn crashed(store: &Store) -> (ApprovalId, Record) {
    let id = super::approvals::approved(store, "k").await;
    let (key, spends) = (claim("k", at(2)), spend(5, None));
    (id.clone(), begin(store, Intent { approval: Some(id), key, spends, ..intent(at(2)) }).await)
}

async fn a_call_resolved_as_happened_is_never_run_again(one: &Store, two: &Store) {
    let (_, started) = crashed(one).await;
    let operator = two.operator();
    operator
        .resolve(started.call_id, Finding::Happened, "olga", Some("Seen at the bank."))
        .await
        .unwrap();

    let left = known(one, "k", at(3)).await;
    let stored = left.key.unwrap().reply;
    assert!(stored.clone().unwrap().unwrap_err().failure().unwrap().executed);
    assert_eq!((left.approval.unwrap().reply, left.spent), (stored, vec![5]));
    assert!(known(one, "k", Timestamp::now()).await.key.is_some(), "its window starts again");

    let resolved = records(one).await.pop().unwrap();
    assert_eq!(
        (resolved.event, resolved.actor.id(), resolved.as_operator),
        (Event::Resolved, "olga", true)
    );
    assert_eq!(resolved.summary.unwrap(), "It took effect. Seen at the bank.");
    let again = operator.resolve(started.call_id, Finding::NotHappened, "olga", None).await;
    assert_eq!(again, Err(OperatorError::NotUnresolved(started.call_id)));
}

async fn a_call_resolved_as_not_happened_can_be_tried_again(one: &Store, two: &Store) {
    let (id, started) = crashed(one).await;
    two.operator().resolve(started.call_id, Finding::NotHappened, "olga", None).await.unwrap();
    assert_eq!(one.approval(&id, at(3)).await.unwrap().unwrap().status, Status::Void);
    begin(two, Intent { key: claim("k", at(3)), spends: spend(5, Some(5)), ..intent(at(3)) }).await;

    // If it was only slow, its outcome is recorded and takes nothing from the new call.
    one.finish(outcome(&started, true)).await.unwrap();
    let left = known(one, "k", at(4)).await;
    assert_eq!((left.key.unwrap().reply, left.spent), (None, vec![5]));
    assert!(events(one).await.ends_with(&[Event::Resolved, Event::Started, Event::Succeeded]));
}

async fn a_closed_store_refuses_intents_and_still_takes_outcomes(one: &Store, two: &Store) {
    let started = begin(one, intent(at(0))).await;
    one.close().await.unwrap();
    assert!(!one.has_room());
    assert_eq!(one.begin(intent(at(1))).await, Err(crate::StoreError::Closed));
    one.finish(outcome(&started, false)).await.unwrap();
    assert_eq!(events(two).await, [Event::Started, Event::Succeeded]);
}
