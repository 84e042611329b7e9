//! Size, depth and rate are bounded, and a refusal names its setting.

use std::time::{Duration, Instant};

use capability_runtime::prelude::*;
use capability_runtime::{Code, Invocation, Reply};
use serde_json::{Value, json};

use crate::bank::{self, App, ada, code, controller, failure};

/// Give back what was sent.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn echo(value: Value) -> Value {
    value
}

/// Give a string of some length.
#[capability(side_effect = "none", risk = "low", expose(mcp))]
async fn filler(length: usize) -> String {
    "x".repeat(length)
}

/// Give an image of some size.
#[capability(side_effect = "none", risk = "low", expose(mcp), max_output_bytes = 100)]
async fn picture(bytes: usize) -> Rich<()> {
    Rich::new(()).with(Content::image(vec![0; bytes], "image/png"))
}

async fn send(tool: &str, arguments: String) -> Reply {
    let app = App::new(Governance::new(capabilities![self]));
    app.runtime().gateway(Surface::Mcp).call(Invocation::new(ada(), tool, arguments)).await
}

#[track_caller]
fn assert_refused(reply: Reply, code: Code, setting: &str) {
    let refusal = failure(reply);
    assert!(refusal.code == code && refusal.message.contains(setting), "{refusal:?}");
}

#[tokio::test]
async fn input_is_at_most_4_mib() {
    let padded = |size: usize| format!("{{\"value\":1}}{}", " ".repeat(size - 11));
    assert!(send("echo", padded(4 << 20)).await.is_ok());
    assert_refused(
        send("echo", padded((4 << 20) + 1)).await,
        Code::InputTooLarge,
        "`max_input_bytes`",
    );
}

#[tokio::test]
async fn input_is_at_most_64_deep_and_can_be_allowed_120() {
    let governance = || Governance::new(capabilities![self]);
    for (governance, most) in [(governance(), 64), (governance().max_input_depth(120), 120)] {
        let app = App::new(governance);
        let nested = async |depth: usize| {
            let text = format!("{{\"value\":{}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
            app.runtime().gateway(Surface::Mcp).call(Invocation::new(ada(), "echo", text)).await
        };
        nested(most).await.unwrap();
        assert_refused(nested(most + 1).await, Code::InputTooLarge, "`max_input_depth`");
    }
}

#[tokio::test]
async fn output_is_at_most_1_mib_and_rich_content_counts() {
    let filler = |size: usize| send("filler", json!({"length": size - 2}).to_string());
    assert!(filler(1 << 20).await.is_ok());
    assert_refused(filler((1 << 20) + 1).await, Code::OutputInvalid, "`max_output_bytes`");
    assert_eq!(send("picture", r#"{"bytes":30}"#.into()).await.unwrap().content.len(), 1);
    assert_refused(
        send("picture", r#"{"bytes":90}"#.into()).await,
        Code::OutputInvalid,
        "`max_output_bytes`",
    );
}

#[tokio::test]
async fn the_default_rate_is_100_calls_at_once_and_then_one_every_10_ms() {
    let (app, began) = (App::new(bank::governance()), Instant::now());
    for served in 0..100_000 {
        if let Err(error) = app.model("balance", json!({})).await {
            // Rates go by the system's clock, which runs on during the flood.
            let refilled = began.elapsed().as_millis() / 10;
            assert!((100..=100 + refilled).contains(&served), "{served} with {refilled} refilled");
            assert_refused(Err(error), Code::RateLimited, "`rate_limit` allows 100 calls in 1s");
            app.advance(Duration::from_millis(10));
            return assert!(app.model("balance", json!({})).await.is_ok());
        }
    }
    panic!("the flood was never stopped");
}

#[tokio::test]
async fn the_rate_is_per_actor_refills_evenly_and_spares_direct_calls() {
    let app = App::new(bank::governance().rate_limit(Rate::per_hour(2)));
    let balance = || app.model("balance", json!({}));
    assert!(balance().await.is_ok() && balance().await.is_ok());
    let wait = Duration::from_millis(failure(balance().await).retry_after_ms.unwrap());
    assert!((29..=30).contains(&(wait.as_secs() / 60)), "{wait:?}");
    assert!(app.call(&controller(), Surface::Mcp, "balance", json!({})).await.is_ok());
    assert!(app.call(&ada(), Surface::Direct, "balance", json!({})).await.is_ok());
    app.advance(wait);
    assert!(balance().await.is_ok());
    assert_eq!(code(balance().await), Code::RateLimited);
}

#[tokio::test]
async fn a_capabilitys_own_rate_holds_on_every_surface() {
    let app = App::new(bank::governance().rate_limit_for::<bank::balance>(Rate::per_hour(1)));
    assert!(app.model("balance", json!({})).await.is_ok());
    assert_refused(
        app.call(&ada(), Surface::Direct, "balance", json!({})).await,
        Code::RateLimited,
        "`rate_limit_for`",
    );
    assert!(app.model("salaries", json!({"year": 1})).await.is_ok());
}

#[tokio::test]
async fn concurrency_is_counted_while_a_call_runs() {
    let app = App::new(bank::governance().concurrency_limit(1));
    let refund = || app.model("refund", json!({"cents": 1}));
    let (first, second) = tokio::join!(refund(), refund());
    assert!(first.is_ok());
    assert_refused(second, Code::RateLimited, "`concurrency_limit`");
    assert!(refund().await.is_ok());
}
