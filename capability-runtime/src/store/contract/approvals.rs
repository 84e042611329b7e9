use futures_util::future::join_all;

use super::*;
use crate::approval::{ApprovalQuery, Decided, Preview};
use crate::store::OperatorError;
use crate::store::operations::{Begun, Requested, Resolution};

on_every_store! {
    an_approval_comes_back_as_it_went_in,
    requests_that_race_make_one_approval,
    a_requester_has_at_most_so_many_pending,
    decisions_that_race_have_one_winner,
    an_edit_keeps_both_inputs,
    an_approval_is_used_once_and_its_answer_delivered_once,
    an_expired_approval_is_neither_decided_nor_used,
    only_an_approval_that_has_not_run_can_be_voided,
    approvals_are_listed_newest_first_in_pages,
    an_operator_is_held_to_who_may_decide,
    pruning_erases_the_payloads_of_finished_approvals_and_expired_keys,
}

async fn request(store: &Store, approval: Approval, max: usize) -> Requested {
    let waiting = record(Event::Waiting, approval.created_at);
    store.request_approval(approval, waiting, max).await.unwrap()
}

async fn pending(store: &Store, approval: Approval) -> ApprovalId {
    let id = approval.id.clone();
    assert!(matches!(request(store, approval, 100).await, Requested::Created));
    id
}

fn decision(id: &ApprovalId, approve: bool, at: Timestamp) -> Resolution {
    let decided = Decided { by: "bob".into(), at, as_operator: false, reason: None };
    Resolution { id: id.clone(), approve, edited: None, decided }
}

pub(super) async fn approved(store: &Store, fingerprint: &str) -> ApprovalId {
    let id = pending(store, approval(fingerprint, at(0))).await;
    store.decide(decision(&id, true, at(1))).await.unwrap().unwrap();
    id
}

fn using(id: &ApprovalId, at: Timestamp) -> Intent {
    Intent { approval: Some(id.clone()), ..intent(at) }
}

async fn an_approval_comes_back_as_it_went_in(one: &Store, two: &Store) {
    let requested = Proposal { preview: Some(Preview::new(awkward())), ..proposal(&awkward()) };
    let sent = Approval {
        requester: Actor::user(awkward()).with_role("x"),
        requested,
        ..approval("f", at(0))
    };
    let id = pending(one, sent.clone()).await;
    assert_eq!(two.approval(&id, at(1)).await.unwrap().unwrap(), sent);
    assert_eq!(known(two, "f", at(1)).await.approval.unwrap(), sent);
    let query = ApprovalQuery { requester: Some(awkward()), ..ApprovalQuery::pending() };
    assert_eq!(two.approvals(query, at(1)).await.unwrap(), [sent]);
    assert_eq!(two.approval(&awkward().into(), at(1)).await.unwrap(), None);
}

async fn requests_that_race_make_one_approval(one: &Store, two: &Store) {
    let racing =
        [one, two].repeat(20).into_iter().map(|store| request(store, approval("f", at(0)), 100));
    assert_eq!(
        join_all(racing).await.iter().filter(|it| matches!(it, Requested::Created)).count(),
        1
    );
    assert_eq!(events(one).await, [Event::Waiting]);
}

async fn a_requester_has_at_most_so_many_pending(one: &Store, two: &Store) {
    let stores = [one, two].repeat(20).into_iter().enumerate();
    let answers =
        join_all(stores.map(|(n, store)| request(store, approval(&n.to_string(), at(0)), 3))).await;
    assert_eq!(answers.iter().filter(|it| matches!(it, Requested::TooMany)).count(), 37);

    let by_another = Approval { requester: Actor::user("eve"), ..approval("hers", at(0)) };
    assert!(matches!(request(one, by_another, 3).await, Requested::Created));
    let query = ApprovalQuery { requester: Some("ada".into()), ..ApprovalQuery::pending() };
    let first = one.approvals(query, at(1)).await.unwrap().remove(0);
    one.decide(decision(&first.id, false, at(1))).await.unwrap().unwrap();
    assert!(matches!(request(two, approval("in its place", at(2)), 3).await, Requested::Created));
    assert!(matches!(request(two, approval("later", at(99)), 3).await, Requested::TooMany));
    assert!(matches!(request(two, approval("later", at(100)), 3).await, Requested::Created));
}

async fn decisions_that_race_have_one_winner(one: &Store, two: &Store) {
    let id = pending(one, approval("f", at(0))).await;
    let racing = [(one, true), (two, false)].repeat(20).into_iter();
    let answers =
        join_all(racing.map(|(store, approve)| store.decide(decision(&id, approve, at(1))))).await;
    let winners: Vec<_> = answers.into_iter().filter_map(Result::unwrap).collect();
    assert_eq!(winners, [two.approval(&id, at(2)).await.unwrap().unwrap()]);
    let event =
        if winners[0].status == Status::Approved { Event::Approved } else { Event::Rejected };
    assert_eq!(events(one).await, [Event::Waiting, event]);
}

async fn an_edit_keeps_both_inputs(one: &Store, two: &Store) {
    let id = pending(one, approval("f", at(0))).await;
    let edited = Some(proposal(r#"{"cents":4}"#));
    one.decide(Resolution { edited: edited.clone(), ..decision(&id, true, at(1)) }).await.unwrap();
    let stored = two.approval(&id, at(2)).await.unwrap().unwrap();
    assert_eq!((stored.requested, stored.edited), (proposal(r#"{"cents":5}"#), edited));
    let last = records(two).await.pop().unwrap();
    assert_eq!(
        (last.event, last.approver, last.approval_id),
        (Event::Edited, Some("bob".into()), Some(id))
    );
}

async fn an_approval_is_used_once_and_its_answer_delivered_once(one: &Store, two: &Store) {
    let id = approved(one, "f").await;
    let begun =
        join_all([one, two].repeat(20).into_iter().map(|store| store.begin(using(&id, at(2)))))
            .await;
    assert_eq!(begun.iter().filter(|it| **it == Ok(Begun::Recorded)).count(), 1);
    assert!(!two.deliver(&id).await.unwrap(), "there is no answer yet");

    let started = records(one).await.pop().unwrap();
    one.finish(outcome(&started, false)).await.unwrap();
    let open = known(two, "f", at(3)).await.approval.unwrap();
    assert_eq!(
        (open.used_by_call, open.reply),
        (Some(started.call_id), Some(reply(started.call_id)))
    );

    let delivered =
        join_all([one, two].repeat(20).into_iter().map(|store| store.deliver(&id))).await;
    assert_eq!(delivered.iter().filter(|it| **it == Ok(true)).count(), 1);
    assert_eq!(one.approval(&id, at(3)).await.unwrap().unwrap().reply, None);
    assert_eq!(known(two, "f", at(3)).await.approval, None);
    let next = pending(two, approval("f", at(3))).await;
    assert_eq!(known(one, "f", at(3)).await.approval.unwrap().id, next);
}

async fn an_expired_approval_is_neither_decided_nor_used(one: &Store, two: &Store) {
    let (undecided, unused) = (pending(one, approval("f", at(0))).await, approved(one, "g").await);
    assert_eq!(two.begin(using(&undecided, at(1))).await.unwrap(), Begun::Raced);
    assert_eq!(two.decide(decision(&undecided, true, at(100))).await.unwrap(), None);
    assert_eq!(two.begin(using(&unused, at(100))).await.unwrap(), Begun::Raced);
    assert_eq!(two.approval(&unused, at(100)).await.unwrap().unwrap().status, Status::Expired);
    assert_eq!(known(two, "f", at(100)).await.approval, None);
    assert_eq!(two.begin(using(&unused, at(99))).await.unwrap(), Begun::Recorded);
}

async fn only_an_approval_that_has_not_run_can_be_voided(one: &Store, two: &Store) {
    let (voided, used) = (approved(one, "f").await, approved(one, "g").await);
    one.begin(using(&used, at(2))).await.unwrap();
    assert!(!two.void_approval(&used).await.unwrap());
    assert!(two.void_approval(&voided).await.unwrap());
    assert!(!one.void_approval(&voided).await.unwrap());
    assert_eq!(one.begin(using(&voided, at(2))).await.unwrap(), Begun::Raced);
    assert_eq!(known(one, "f", at(2)).await.approval, None);
}

async fn approvals_are_listed_newest_first_in_pages(one: &Store, two: &Store) {
    let mut all = Vec::new();
    for n in 0..12 {
        let gate = [Gate::Confirm, Gate::Review][n % 2];
        let requester = Actor::user(["ada", "bea", "cy"][n % 3]);
        let id = pending(
            one,
            Approval { gate, requester, ..approval(&n.to_string(), at(n as i64 / 2)) },
        )
        .await;
        if n % 4 == 0 {
            one.decide(decision(&id, n == 8, at(6))).await.unwrap();
        }
        all.push(one.approval(&id, at(101)).await.unwrap().unwrap());
    }
    all.sort_by(|a, b| (b.created_at, &b.id).cmp(&(a.created_at, &a.id)));

    for status in Status::ALL.iter().copied().map(Some).chain([None]) {
        for (requester, gate) in [(None, None), (Some("bea"), None), (None, Some(Gate::Review))] {
            let expected = all.iter().filter(|it| {
                status.is_none_or(|status| it.status == status)
                    && requester.is_none_or(|id| it.requester.id() == id)
                    && gate.is_none_or(|gate| it.gate == gate)
            });
            let mut listed: Vec<Approval> = Vec::new();
            loop {
                let (before, requester) =
                    (listed.last().map(|it| it.id.clone()), requester.map(Into::into));
                let query = ApprovalQuery { status, requester, gate, after: before, limit: 5 };
                let page = two.approvals(query, at(101)).await.unwrap();
                assert!(page.len() <= 5);
                if page.is_empty() {
                    break;
                }
                listed.extend(page);
            }
            assert_eq!(listed, expected.cloned().collect::<Vec<_>>());
        }
    }
}

async fn an_operator_is_held_to_who_may_decide(one: &Store, two: &Store) {
    let review = pending(one, approval("f", Timestamp::now())).await;
    let confirm =
        pending(one, Approval { gate: Gate::Confirm, ..approval("g", Timestamp::now()) }).await;
    let operator = two.operator();
    assert_eq!(operator.approve(&review, "ada").await, Err(OperatorError::OwnReview("ada".into())));
    assert_eq!(operator.approve(&review, " ").await, Err(OperatorError::Anonymous));
    assert_eq!(
        operator.approve(&confirm, "bob").await,
        Err(OperatorError::NotTheRequester("ada".into()))
    );

    let rejected = operator.reject(&review, "bob", Some("Too much.")).await.unwrap();
    assert_eq!(rejected.decided.unwrap().reason.unwrap(), "Too much.");
    assert_eq!(
        operator.approve(&review, "bob").await,
        Err(OperatorError::NotPending(Status::Rejected))
    );
    operator.approve(&confirm, "ada").await.unwrap();
    let last = records(one).await.pop().unwrap();
    assert_eq!((last.event, last.actor.id(), last.as_operator), (Event::Approved, "ada", true));
}

async fn pruning_erases_the_payloads_of_finished_approvals_and_expired_keys(
    one: &Store,
    two: &Store,
) {
    let (finished, unresolved) = (approved(one, "f").await, approved(one, "g").await);
    let live = pending(one, Approval { expires_at: Timestamp::MAX, ..approval("h", at(0)) }).await;
    let recent = pending(one, approval("i", at(60))).await;
    let done = Intent { key: claim("f", at(2)), spends: spend(5, None), ..using(&finished, at(2)) };
    let held = Intent { key: claim("j", Timestamp::now()), ..intent(at(2)) };
    for intent in [done, held] {
        let started = intent.record.clone();
        one.begin(intent).await.unwrap();
        one.finish(outcome(&started, false)).await.unwrap();
    }
    one.begin(Intent { key: claim("g", at(2)), ..using(&unresolved, at(2)) }).await.unwrap();

    let pruned = two.operator().prune(at(50), "olga").await.unwrap();
    assert_eq!((pruned.approvals, pruned.keys), (1, 1));
    let erased = one.approval(&finished, at(3)).await.unwrap().unwrap();
    assert_eq!((erased.requested, erased.reply, erased.status), (proposal(""), None, Status::Used));
    for id in [unresolved, live, recent] {
        assert_eq!(
            one.approval(&id, at(3)).await.unwrap().unwrap().requested,
            proposal(r#"{"cents":5}"#)
        );
    }
    for (key, is_kept) in [("f", false), ("g", true), ("j", true)] {
        assert_eq!(known(one, key, at(3)).await.key.is_some(), is_kept, "{key}");
    }
    assert_eq!(one.audit().unresolved().await.unwrap().len(), 1);
    assert_eq!(two.operator().prune(at(50), "olga").await.unwrap().approvals, 0);
}
