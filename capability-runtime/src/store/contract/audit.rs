use std::collections::BTreeSet;
use std::sync::Arc;

use super::*;
use crate::audit::{PolicyName, PolicyRuling, Ruling};
use crate::contract::Route;
use crate::{Code, Stage};

on_every_store! {
    a_record_comes_back_as_it_went_in_less_the_roles,
    every_query_gives_what_filtering_all_records_would,
    a_tail_sees_each_record_of_each_replica_once,
    pruning_leaves_an_audit_that_verifies_and_says_who_pruned,
    replicas_agree_on_digests,
}

async fn a_record_comes_back_as_it_went_in_less_the_roles(one: &Store, two: &Store) {
    let policy = Arc::new(PolicyName { name: awkward(), version: "2".into() });
    let full = Record {
        event: Event::Refused,
        call_id: CallId::new(at(0)),
        actor: Actor::service(awkward()),
        as_operator: true,
        surface: Some(Surface::Webmcp),
        route: Route::Dom,
        capability: awkward().into(),
        definition: Some(digest("definition")),
        selector: Some("a model".into()),
        run: Some(awkward().into()),
        policies: vec![PolicyRuling { policy, verdict: Ruling::Deny }],
        approval_id: Some("apr_1".into()),
        approver: Some("bob".into()),
        summary: Some("x".repeat(300_000)),
        input_digest: Some(digest("input")),
        code: Some(Code::PolicyDenied),
        stage: Some(Stage::Policy),
        started_at: at(0),
        at: at(1),
    };
    let bare = record(
        Event::Succeeded,
        Timestamp::from_microsecond(Timestamp::MAX.as_microsecond()).unwrap(),
    );
    one.force_record(Record { actor: full.actor.clone().with_role("secret"), ..full.clone() });
    one.force_record(bare.clone());
    one.flush().await.unwrap();
    assert_eq!(records(two).await, [full, bare]);
    assert_eq!(two.audit().verify().await.unwrap().records, 2);
}

/// A query, and the filter that it stands for.
type Case<'a> = (AuditQuery, &'a dyn Fn(&Record) -> bool);

async fn every_query_gives_what_filtering_all_records_would(one: &Store, two: &Store) {
    let mut written = Vec::new();
    for n in 0..700_usize {
        // Now and then a record is written long after its time, as after an outage.
        let time = at(if n % 97 == 96 { 5 } else { n as i64 });
        let record = Record {
            actor: Actor::user(if n == 333 { "rare".into() } else { format!("actor{}", n % 3) }),
            capability: format!("capability{}", n % 5).into(),
            run: (n % 2 == 0).then(|| format!("run{}", n / 50).into()),
            ..record([Event::Succeeded, Event::Refused][usize::from(n % 7 == 0)], time)
        };
        let store = if n < 600 { one } else { [one, two][n % 2] };
        store.force_record(record.clone());
        if n >= 599 {
            store.flush().await.unwrap();
        }
        written.push(record);
    }

    let all = AuditQuery::default;
    let call_id = written[400].call_id;
    let cases: [Case; 11] = [
        (all(), &|_| true),
        (AuditQuery { actor: Some("rare".into()), ..all() }, &|it| it.actor.id() == "rare"),
        (AuditQuery { actor: Some(awkward()), ..all() }, &|_| false),
        (AuditQuery { capability: Some("capability1".into()), ..all() }, &|it| {
            it.capability.ends_with('1')
        }),
        (AuditQuery { call_id: Some(call_id), ..all() }, &|it| it.call_id == call_id),
        (AuditQuery { event: Some(Event::Refused), ..all() }, &|it| it.event == Event::Refused),
        (AuditQuery { run: Some("run12".into()), ..all() }, &|it| {
            it.run.as_deref() == Some("run12")
        }),
        (AuditQuery { since: Some(at(650)), ..all() }, &|it| it.at >= at(650)),
        (AuditQuery { since: Some(at(5)), until: Some(at(7)), ..all() }, &|it| {
            (at(5)..at(7)).contains(&it.at)
        }),
        (AuditQuery { since: Some(Timestamp::MIN), until: Some(Timestamp::MAX), ..all() }, &|_| {
            true
        }),
        (
            AuditQuery {
                actor: Some("actor1".into()),
                event: Some(Event::Refused),
                until: Some(at(640)),
                ..all()
            },
            &|it| it.actor.id() == "actor1" && it.event == Event::Refused && it.at < at(640),
        ),
    ];
    for (query, wanted) in cases {
        let mut expected: Vec<_> =
            written.iter().filter(|it| wanted(it)).map(|it| it.call_id).collect();
        for order in [Order::OldestFirst, Order::NewestFirst] {
            let found = every_page(two, AuditQuery { order, limit: 70, ..query.clone() }).await;
            let found: Vec<_> = found.iter().map(|entry| entry.record.call_id).collect();
            assert_eq!(found, expected, "{query:?}");
            expected.reverse();
        }
    }
}

async fn a_tail_sees_each_record_of_each_replica_once(one: &Store, two: &Store) {
    for second in 0..5 {
        one.force_record(record(Event::Started, at(second)));
    }
    let query = AuditQuery { event: Some(Event::Started), limit: 2, ..AuditQuery::default() };
    let mut tail = one.audit().tail(query).await.unwrap();
    let backlog = tail.next().await.unwrap();
    assert_eq!(backlog.iter().map(|entry| entry.record.at).collect::<Vec<_>>(), [at(3), at(4)]);

    let write = async |store: &Store| {
        let mut written = BTreeSet::new();
        for second in 0..100 {
            let intent = intent(at(second));
            written.insert(intent.record.call_id);
            store.force_record(record(Event::Refused, at(second)));
            store.begin(intent).await.unwrap();
        }
        written
    };
    let follow = async {
        let mut seen = Vec::new();
        while seen.len() < 200 {
            seen.extend(tail.next().await.unwrap().iter().map(|entry| entry.record.call_id));
        }
        seen.sort();
        seen
    };
    let follow = tokio::time::timeout(Duration::from_secs(60), follow);
    let (first, second, seen) = tokio::join!(write(one), write(two), follow);
    assert_eq!(seen.unwrap(), first.union(&second).copied().collect::<Vec<_>>());
    let verified = two.audit().verify().await.unwrap();
    assert_eq!((verified.records, verified.broken), (405, None));
}

async fn pruning_leaves_an_audit_that_verifies_and_says_who_pruned(one: &Store, two: &Store) {
    for second in 0..300 {
        one.force_record(record(Event::Succeeded, at(second)));
        one.flush().await.unwrap();
    }
    assert_eq!(two.operator().prune(at(290), "olga").await.unwrap().records, 290);
    let left = records(one).await;
    assert_eq!((left.len(), left[0].at), (11, at(290)));
    assert_eq!(
        (left[10].event, left[10].actor.id(), left[10].as_operator),
        (Event::Pruned, "olga", true)
    );
    let verified = one.audit().verify().await.unwrap();
    assert_eq!((verified.records, verified.broken), (11, None));

    assert_eq!(two.operator().prune(Timestamp::MAX, "olga").await.unwrap().records, 11);
    one.begin(intent(at(0))).await.unwrap();
    assert_eq!(events(one).await, [Event::Pruned, Event::Started]);
    assert!(two.audit().verify().await.unwrap().is_intact());
}

async fn replicas_agree_on_digests(one: &Store, two: &Store) {
    assert_eq!(one.digest(&[b"input"]), two.digest(&[b"input"]));
    assert_ne!(one.digest(&[b"input"]), Store::memory().digest(&[b"input"]));
}

#[tokio::test(start_paused = true)]
async fn the_memory_store_keeps_only_its_newest_records_and_what_has_not_lapsed() {
    let (store, kept) = (Store::memory(), crate::store::memory::KEPT as i64);
    for second in 0..=kept {
        let intent = Intent { key: claim(&second.to_string(), at(second)), ..intent(at(second)) };
        let started = intent.record.clone();
        store.begin(intent).await.unwrap();
        let reply = Some(Err(crate::call::Failure::new(Code::Internal, Stage::Execute, "").into()));
        store.finish(Outcome { record: started, reply, release: false }).await.unwrap();
    }
    assert_eq!(store.audit().verify().await.unwrap().records, kept as u64);
    assert!(known(&store, "0", at(0)).await.key.is_none());
    assert!(known(&store, &(kept - 50).to_string(), at(kept)).await.key.is_some());
}
