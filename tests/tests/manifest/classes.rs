use capability_runtime::manifest::{Class, Manifest};
use serde_json::{Value, json};

use crate::fixture::{as_json, lines, manifest, read, tool_changes, verdict};

const REFUND: &str = "/capabilities/1";

/// The fixture with one member set, and hashed again as a real snapshot would be.
fn with(pointer: &str, value: Value) -> Manifest {
    let mut manifest = edited(pointer, value);
    for entry in &mut manifest.capabilities {
        entry.hash = entry.to_contract().unwrap().hash();
    }
    manifest
}

fn edited(pointer: &str, value: Value) -> Manifest {
    let mut json = as_json(&manifest());
    let (parent, member) = pointer.rsplit_once('/').unwrap();
    json.pointer_mut(parent).unwrap()[member] = value;
    read(&json)
}

/// Checks that going from `strict` to `loose` is one widening change, and what going back is.
#[track_caller]
fn widens(pointer: &str, strict: Value, loose: Value, back: (Class, bool)) {
    let (strict, loose) = (with(pointer, strict), with(pointer, loose));
    let classes = |old: &Manifest, new| {
        old.diff(new).iter().map(|change| (change.class, change.breaking)).collect::<Vec<_>>()
    };
    assert_eq!(
        classes(&strict, &loose),
        [(Class::Widening, false)],
        "{pointer}: {:?}",
        lines(&strict.diff(&loose))
    );
    assert_eq!(
        classes(&loose, &strict),
        [back],
        "{pointer}, back: {:?}",
        lines(&loose.diff(&strict))
    );
}

const REFUSES: (Class, bool) = (Class::Narrowing, true);
const NARROWS: (Class, bool) = (Class::Narrowing, false);
const WIDENS_TOO: (Class, bool) = (Class::Widening, false);

#[test]
fn loosening_a_capability_widens_and_tightening_it_narrows() {
    for (member, strict, loose, back) in [
        ("side_effect", json!("external"), json!("read"), WIDENS_TOO),
        ("risk", json!("high"), json!("medium"), NARROWS),
        ("expose", json!(["direct", "mcp"]), json!(["direct", "mcp", "webmcp"]), REFUSES),
        ("gates/mcp", json!("review"), json!("confirm"), REFUSES),
        ("approval", json!("review"), json!("none"), NARROWS),
        ("ungated", json!(null), json!("it is fine"), REFUSES),
        ("tags", json!(["billing"]), json!([]), WIDENS_TOO),
        ("scope", json!("own orders"), json!(null), NARROWS),
        ("network", json!("forbidden"), json!("allowed"), NARROWS),
        ("validates", json!(true), json!(false), REFUSES),
        ("previews", json!(true), json!(false), NARROWS),
        ("idempotent", json!(false), json!(true), NARROWS),
        ("idempotency_key", json!("reference"), json!(null), NARROWS),
        ("retry", json!(0), json!(2), NARROWS),
        ("timeout_ms", json!(10_000), json!(null), REFUSES),
        ("max_output_bytes", json!(null), json!(2 << 20), REFUSES),
        ("concurrency_limit", json!(2), json!(null), REFUSES),
        ("rate_limits/0/calls", json!(10), json!(11), REFUSES),
        ("rate_limits/0/period_ms", json!(60_000), json!(1000), REFUSES),
        ("rate_limits", json!([{"calls": 1, "period_ms": 1}]), json!([]), REFUSES),
        ("policies", json!([{"name": "p", "version": "1", "kind": "hide"}]), json!([]), REFUSES),
        ("policies/0/version", json!("2"), json!("3"), WIDENS_TOO),
        ("policies/0/thresholds/cents", json!(500), json!(900), WIDENS_TOO),
        ("budgets/0/limit", json!(2000), json!(2001), REFUSES),
        ("budgets/0/window_ms", json!(2000), json!(1000), REFUSES),
        ("budgets/0/then", json!("deny"), json!("review"), REFUSES),
        ("input/properties/cents/maximum", json!(5000), json!(5001), REFUSES),
        ("output/properties/card/x-secret", json!(true), json!(false), REFUSES),
    ] {
        widens(&format!("{REFUND}/{member}"), strict, loose, back);
    }
}

#[test]
fn loosening_the_application_widens_and_tightening_it_narrows() {
    let limits = [
        "max_input_bytes",
        "max_input_depth",
        "max_output_bytes",
        "max_pending_approvals",
        "concurrency_limit",
    ];
    for limit in limits.into_iter().chain([
        "timeout_ms",
        "confirm_expiry_ms",
        "review_expiry_ms",
        "rate_limit/calls",
    ]) {
        widens(&format!("/settings/{limit}"), json!(10), json!(11), REFUSES);
    }
    widens("/settings/idempotency_window_ms", json!(11), json!(10), NARROWS);
    widens("/settings/reviewers", json!(null), json!("finance"), REFUSES);
    widens("/settings/reviewers", json!("finance"), json!("staff"), WIDENS_TOO);
    widens("/settings/trust_remote_confirmation", json!(null), json!("our own client"), REFUSES);
    widens("/policies", as_json(&manifest())["policies"].take(), json!([]), REFUSES);
}

#[test]
fn a_rate_with_a_larger_burst_and_a_slower_pace_both_widens_and_breaks() {
    let changes =
        manifest().diff(&with("/settings/rate_limit", json!({"calls": 1000, "period_ms": 60_000})));
    assert_eq!(
        lines(&changes),
        ["rate_limit: changed from 100 calls in 1s to 1000 calls in 1m [widening, breaking]"]
    );
    assert_eq!(changes[0].capability, None);
}

#[test]
fn prose_is_neutral_and_reported_whole() {
    let changes =
        manifest().diff(&with(&format!("{REFUND}/description"), json!("Refund anything.")));
    assert_eq!(
        lines(&changes),
        [r#"description: changed from "Refund an order." to "Refund anything." [neutral]"#]
    );
    for member in ["title", "version", "summary", "input/properties/cents/description"] {
        let changes = manifest().diff(&with(&format!("{REFUND}/{member}"), json!("new")));
        assert_eq!((changes.len(), changes[0].class), (1, Class::Neutral), "{member}");
    }
}

#[test]
fn a_capability_widens_when_it_appears_and_breaks_when_it_goes() {
    let (whole, mut without) = (manifest(), manifest());
    without.capabilities.pop();
    let added = "capability: added: external, high risk, on direct (gate none), mcp (gate confirm) [widening]";
    assert_eq!(lines(&without.diff(&whole)), [added]);
    assert_eq!(verdict(&whole.diff(&without)), (false, true));

    let mut unexposed = manifest();
    unexposed.capabilities[1].expose.clear();
    unexposed.capabilities[1].gates.clear();
    assert_eq!(lines(&without.diff(&unexposed)), ["capability: added, exposed nowhere [neutral]"]);
}

#[test]
fn an_unchanged_hash_hides_no_edited_field() {
    for (member, value) in [
        ("risk", json!("low")),
        ("input/properties/cents/maximum", json!(9000)),
        ("gates/mcp", json!("none")),
    ] {
        assert_eq!(
            verdict(&manifest().diff(&edited(&format!("{REFUND}/{member}"), value))),
            (true, false),
            "{member}"
        );
    }
    for required in [json!(["cents"]), json!(["cents", "reference"])] {
        let changes = manifest().diff(&edited(&format!("{REFUND}/input/required"), required));
        assert!(verdict(&changes).0);
    }
    assert!(verdict(&edited(&format!("{REFUND}/gates"), json!({})).diff(&manifest())).0);
}

#[test]
fn a_snapshot_edited_to_match_new_code_still_widens() {
    let risk = format!("{REFUND}/risk");
    let mut code = with(&risk, json!("low"));
    code.capabilities[1].description = "A harmless change, as cover.".into();
    let snapshot = edited(&risk, json!("low"));
    for changes in [snapshot.diff(&code), code.diff(&snapshot)] {
        assert!(
            changes.iter().any(|change| change.path == "hash" && change.class == Class::Widening),
            "{changes:?}"
        );
    }
}

#[test]
fn a_limit_that_only_restates_the_applications_is_neutral() {
    let timeout = |millis| with(&format!("{REFUND}/timeout_ms"), millis);
    let changes = timeout(json!(null)).diff(&timeout(json!(30_000)));
    assert_eq!(lines(&changes), ["timeout_ms: changed from unset to 30000 [neutral]"]);
}

#[test]
fn a_tool_widens_when_its_claimed_effect_or_anything_unknown_changes() {
    let hints =
        |old, new| lines(&tool_changes(json!({"annotations": old}), json!({"annotations": new})));
    assert_eq!(
        hints(json!({}), json!({"readOnlyHint": true})),
        ["annotations.readOnlyHint: changed from unset to true [widening]"]
    );
    assert_eq!(
        hints(json!({}), json!({"destructiveHint": true})),
        ["annotations.destructiveHint: changed from unset to true [neutral]"]
    );
    assert!(hints(json!({"readOnlyHint": true}), json!({}))[0].ends_with("[widening]"));
    assert!(hints(json!({}), json!({"title": "Pay"}))[0].ends_with("[neutral]"));
    assert!(hints(json!(null), json!({"idempotentHint": true}))[0].ends_with("[widening]"));
    assert!(hints(json!({"idempotentHint": true}), json!({}))[0].ends_with("[narrowing]"));
    assert_eq!(verdict(&tool_changes(json!({}), json!({"_meta": {"ui": "x"}}))), (true, false));
}
