//! Every call is recorded, and no effect starts before its record.

use capability_runtime::audit::Event;
use capability_runtime::prelude::*;
use capability_runtime::{Code, Invocation, Stage};
use capability_tests::on_every_store;
use capability_tests::places::Place;
use serde_json::json;

use crate::bank::*;

on_every_store!(
    every_call_has_a_record_that_says_where_it_stopped,
    an_approved_call_is_recorded_with_who_what_and_under_which_rules,
    another_replica_sees_the_record_of_an_effect_before_the_effect,
    no_effect_starts_on_a_store_that_takes_no_writes,
);

async fn every_call_has_a_record_that_says_where_it_stopped(place: Place) {
    let app =
        App::on(&place, governance().policy_for::<pay>("never", |_, _| Verdict::deny("No."))).await;
    let gateway = app.runtime().gateway(Surface::Mcp);
    let long_name = format!("\0\u{1b}{}", "x".repeat(100_000));
    let calls = [
        (long_name.as_str(), "{}", Some(Stage::Resolve)),
        ("balance", "{", Some(Stage::Parse)),
        ("balance", r#"{"extra":1}"#, Some(Stage::Schema)),
        ("pay", r#"{"cents":1,"pin":"1"}"#, Some(Stage::Policy)),
        ("balance", "{}", None),
    ];
    for (tool, arguments, _) in calls {
        let _ = gateway.call(Invocation::new(ada(), tool, arguments)).await;
    }
    let audit = app.audit().await.unwrap();
    assert_eq!(
        audit.iter().map(|record| record.stage).collect::<Vec<_>>(),
        calls.map(|call| call.2)
    );
    assert!(audit[0].capability.len() < 200);
    assert_eq!((audit[4].event, audit[4].input_digest), (Event::Succeeded, None));
}

async fn an_approved_call_is_recorded_with_who_what_and_under_which_rules(place: Place) {
    let app = App::on(
        &place,
        governance().policy(Policy::named("hours").version("7"), |_| Verdict::Allow),
    )
    .await;
    let gateway = app.runtime().gateway(Surface::Mcp);
    let call = || {
        gateway
            .call(Invocation::new(ada(), "close_books", "{}").selector("some-model").run("chat-1"))
    };
    let id = waiting(call().await);
    app.approvals().approve(&id, &controller()).await.unwrap();
    let success = call().await.unwrap();

    let record = app.audit().await.unwrap().pop().unwrap();
    assert_eq!(
        (record.call_id, record.actor.id(), record.surface),
        (success.call_id, "ada", Some(Surface::Mcp))
    );
    assert_eq!(record.definition, Some(gateway.contract("close_books").unwrap().hash()));
    assert_eq!((record.approval_id, record.approver.as_deref()), (Some(id), Some("grace")));
    assert_eq!(
        (record.selector.as_deref(), record.run.as_deref()),
        (Some("some-model"), Some("chat-1"))
    );
    assert_eq!(record.policies[0].policy.version, "7");
    assert!(record.input_digest.is_some() && record.started_at <= record.at);
}

/// Count the calls that are on record as started, as another replica sees them.
#[capability(side_effect = "write", risk = "low", expose(direct))]
async fn count_started(other_replica: State<Store>) -> Result<usize> {
    Ok(other_replica.audit().unresolved().await?.len())
}

async fn another_replica_sees_the_record_of_an_effect_before_the_effect(place: Place) {
    let builder = Runtime::builder(Governance::new(capabilities![self])).state(place.open().await);
    let runtime = builder.store(place.open().await).build().unwrap();
    assert_eq!(runtime.direct(ada()).call::<count_started>(()).await, Ok(1));
}

async fn no_effect_starts_on_a_store_that_takes_no_writes(place: Place) {
    let app = App::on(&place, governance()).await;
    app.runtime().store().close().await.unwrap();
    let refusal = failure(app.model("refund", json!({"cents": 1})).await);
    assert_eq!((refusal.code, refusal.stage), (Code::Unavailable, Stage::Record));
    assert!(app.bank.ran().is_empty());
}

#[tokio::test]
async fn a_label_that_a_caller_chose_is_kept_short_and_on_one_line() {
    let app = App::new(governance());
    let (fits, long) = ("a".repeat(128), "a".repeat(129));
    for (label, kept) in
        [(&*fits, fits.clone()), (&long, fits.clone() + "…"), ("a\nb", r"a\nb".into())]
    {
        let call =
            capability_runtime::Invocation::new(ada(), "balance", "").selector(label).run(label);
        app.runtime().gateway(Surface::Mcp).call(call).await.unwrap();
        let record = app.audit().await.unwrap().pop().unwrap();
        assert_eq!([record.selector.as_deref(), record.run.as_deref()], [Some(&*kept); 2]);
    }
}
