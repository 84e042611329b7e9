//! What can be reached, and by whom.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use capability_runtime::prelude::*;
use serde_json::json;

use crate::app::{App, ada, governance};
use crate::drivers::Way;

on_every_surface![
    nothing_is_reachable_on_a_surface_that_it_does_not_list,
    nothing_is_reachable_from_code_that_the_application_did_not_name,
    listing_and_calling_share_one_decision_made_afresh,
    unknown_unexposed_and_hidden_capabilities_get_the_same_answer,
    the_actor_and_the_surface_come_from_the_host,
    a_policy_that_denies_or_fails_stops_the_call,
];

/// Be linked in, and never admitted.
#[capability(side_effect = "read", risk = "low", expose(mcp, ai_sdk, webmcp, direct))]
async fn stowaway() {}

async fn nothing_is_reachable_on_a_surface_that_it_does_not_list(way: Way) {
    let app = App::new(way, governance());
    let listed = app.list(&ada()).await;
    for surface in ["mcp", "ai_sdk", "webmcp", "direct", "nowhere"] {
        let (name, is_here) = (format!("only_{surface}"), surface == way.surface().as_str());
        assert_eq!(listed.contains(&name), is_here, "{name}");
        assert_eq!(
            app.call(&name, "{}").await.outcome(),
            if is_here { "ok" } else { "NOT_FOUND" },
            "{name}"
        );
    }
}

async fn nothing_is_reachable_from_code_that_the_application_did_not_name(way: Way) {
    assert_eq!(
        App::new(way, Governance::new(capabilities![self])).list(&ada()).await,
        ["stowaway"]
    );
    let app = App::new(way, governance());
    assert!(!app.list(&ada()).await.contains(&"stowaway".into()));
    assert_eq!(app.call("stowaway", "{}").await.outcome(), "NOT_FOUND");
}

async fn listing_and_calling_share_one_decision_made_afresh(way: Way) {
    let closed = Arc::new(AtomicBool::new(false));
    let switch = Arc::clone(&closed);
    let app = App::new(way, governance().hide("closed", move |_, _| switch.load(Ordering::SeqCst)));
    let pat = Actor::user("pat").with_role("payroll");
    for (actor, is_closed, may) in
        [(&pat, false, true), (&ada(), false, false), (&pat, true, false), (&pat, false, true)]
    {
        closed.store(is_closed, Ordering::SeqCst);
        assert_eq!(app.list(actor).await.contains(&"salaries".into()), may);
        assert_eq!(app.call_as(actor, "salaries", r#"{"year":1}"#).await.outcome() == "ok", may);
    }
}

async fn unknown_unexposed_and_hidden_capabilities_get_the_same_answer(way: Way) {
    let app = App::new(way, governance().max_input_bytes(500));
    let deep = format!(r#"{{"year":{}{}}}"#, "[".repeat(200), "]".repeat(200));
    let large = json!({ "year": "x".repeat(600) }).to_string();
    for arguments in
        [r#"{"year":1}"#, "{}", r#"{"year":null}"#, r#"{"year":1,"year":2}"#, "[1]", &deep, &large]
    {
        let unknown = app.call("no_such_capability", arguments).await;
        assert!(unknown.outcome() != "ok" && unknown.json.get("call_id").is_none(), "{unknown:?}");
        assert_eq!(app.call("only_nowhere", arguments).await, unknown);
        assert_eq!(app.call("salaries", arguments).await, unknown);
    }
}

async fn the_actor_and_the_surface_come_from_the_host(way: Way) {
    let app = App::new(way, governance());
    assert_eq!(
        app.call("whoami", "{}").await.json,
        json!({ "actor": "ada", "surface": way.surface() })
    );
    for claim in [r#"{"actor":"root"}"#, r#"{"surface":"test"}"#, r#"{"_meta":{"actor":"root"}}"#] {
        assert_eq!(app.call("whoami", claim).await.outcome(), "INPUT_INVALID");
    }
    let audit = app.harness.audit().await.unwrap();
    assert_eq!(audit.len(), 4);
    assert!(
        audit.iter().all(|record| record.actor == ada() && record.surface == Some(way.surface()))
    );
}

async fn a_policy_that_denies_or_fails_stops_the_call(way: Way) {
    let allowing = || governance().policy("allow", |_| Verdict::Allow);
    for governance in [
        allowing().policy("deny", |_| Verdict::deny("No.")),
        allowing().policy("panic", |_| panic!("a policy's bug")),
    ] {
        let app = App::new(way, governance);
        assert_eq!(app.call("pay", r#"{"account":1,"cents":5}"#).await.outcome(), "POLICY_DENIED");
        assert!(app.journal().is_empty());
    }
}
