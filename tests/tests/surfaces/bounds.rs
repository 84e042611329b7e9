//! Limits, and what they do to a call that has started.

use std::time::Duration;

use capability_runtime::audit::Event;
use capability_runtime::prelude::*;
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::app::{App, gated, governance};
use crate::drivers::{Heard, Way};

on_every_surface![
    a_started_write_runs_to_its_end_when_the_caller_goes_away,
    a_started_write_runs_to_its_end_when_time_runs_out,
    size_is_bounded,
    depth_is_bounded,
    time_is_bounded,
    rate_is_bounded,
    the_queue_of_approvals_is_bounded,
];

const HOUR: Duration = Duration::from_secs(3_600);

#[track_caller]
fn assert_refused(heard: &Heard, code: &str, setting: &str) {
    assert!(
        heard.outcome() == code && heard.json["message"].as_str().unwrap().contains(setting),
        "{heard:?}"
    );
}

async fn a_started_write_runs_to_its_end_when_the_caller_goes_away(way: Way) {
    let app = App::new(way, governance());
    timeout(Duration::from_secs(1), app.call("transfer", "{}")).await.unwrap_err();
    assert_eq!(app.journal(), ["debit"]);
    assert_eq!(app.harness.events("transfer").await.unwrap(), [Event::Started]);
    sleep(HOUR).await;
    assert_eq!(app.journal(), ["debit", "credit"]);
    assert_eq!(app.harness.events("transfer").await.unwrap(), [Event::Started, Event::Succeeded]);
}

async fn a_started_write_runs_to_its_end_when_time_runs_out(way: Way) {
    let app = App::new(way, governance());
    let heard = app.call("transfer", "{}").await;
    assert_eq!((heard.outcome(), &heard.json["retry"]), ("OUTCOME_UNKNOWN", &json!("never")));
    sleep(HOUR).await;
    assert_eq!(app.journal(), ["debit", "credit"]);
}

async fn size_is_bounded(way: Way) {
    let app = App::new(way, governance().max_input_bytes(1_000));
    let sized = |bytes: usize| format!(r#"{{"value":"{}"}}"#, "x".repeat(bytes - 12));
    assert_refused(&app.call("echo", &sized(1_001)).await, "INPUT_TOO_LARGE", "max_input_bytes");
    assert_eq!(app.call("echo", &sized(1_000)).await.outcome(), "ok");
}

async fn depth_is_bounded(way: Way) {
    let app = App::new(way, governance());
    let nested =
        |depth: usize| format!(r#"{{"value":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    for depth in [65, 40_000] {
        assert_refused(
            &app.call("echo", &nested(depth)).await,
            "INPUT_TOO_LARGE",
            "max_input_depth",
        );
    }
    assert_eq!(app.call("echo", &nested(64)).await.outcome(), "ok");
}

async fn time_is_bounded(way: Way) {
    let app = App::new(way, governance());
    assert_refused(&app.call("report", "{}").await, "TIMEOUT", "timeout");
    sleep(HOUR).await;
    assert!(app.journal().is_empty(), "the read was stopped");
}

async fn rate_is_bounded(way: Way) {
    let app = App::new(way, governance().rate_limit_for::<crate::app::whoami>(Rate::new(2, HOUR)));
    for _ in 0..2 {
        assert_eq!(app.call("whoami", "{}").await.outcome(), "ok");
    }
    assert_refused(&app.call("whoami", "{}").await, "RATE_LIMITED", "rate_limit_for");
    assert_eq!(app.call_as(&Actor::user("bob"), "whoami", "{}").await.outcome(), "ok");
}

async fn the_queue_of_approvals_is_bounded(way: Way) {
    let app = App::new(way, gated().max_pending_approvals(1));
    assert_eq!(app.call("write_off", r#"{"id":1}"#).await.outcome(), "approval_required");
    assert_refused(
        &app.call("write_off", r#"{"id":2}"#).await,
        "RATE_LIMITED",
        "max_pending_approvals",
    );
}
