//! What happens when a handler is slow, fails, or loses its caller.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use capability_runtime::audit::Event;
use capability_runtime::prelude::*;
use capability_runtime::{Code, Invocation, Retry, Stage};
use serde_json::json;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::bank::{App, Bank, ada, code, failure, waiting};

const SECOND: Duration = Duration::from_secs(1);

/// Move money in two steps.
#[capability(side_effect = "write", risk = "low", expose(mcp), timeout = "10s")]
async fn transfer(bank: State<Bank>, seconds: u32) {
    bank.did("debit");
    sleep(SECOND * seconds).await;
    bank.did("credit");
}

/// Read slowly.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn slow_read(bank: State<Bank>, call: Call) {
    call.progress(Progress::new(1).of(2).message("half way"));
    sleep(SECOND * 60).await;
    bank.did("read to the end");
}

/// Read for some time.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn timed_read(millis: u64) {
    sleep(Duration::from_millis(millis)).await;
}

/// Read for ever, with permission.
#[capability(side_effect = "read", risk = "high", expose(mcp))]
async fn gated_read() {
    std::future::pending::<()>().await;
}

/// Write until told to stop.
#[capability(side_effect = "write", risk = "low", expose(mcp))]
async fn patient(bank: State<Bank>, call: Call) {
    assert!(!call.is_cancelled());
    call.cancelled().await;
    assert!(call.is_cancelled());
    bank.did("stopped early");
}

/// Fail until the third try.
#[capability(side_effect = "write", risk = "low", expose(mcp), idempotent, retry = 2)]
async fn flaky(bank: State<Bank>, how: String) -> Result<usize> {
    bank.did("try");
    match (how.as_str(), bank.ran().len()) {
        ("recovers", 3) => Ok(3),
        ("refuses", _) => Err(Error::domain("No.")),
        ("then refuses", 2) => Err(Error::domain("No.")),
        ("panics", _) => panic!("hunter2"),
        _ => Err("the line is busy".into()),
    }
}

static TRIED_AT: Mutex<Vec<Instant>> = Mutex::new(Vec::new());

/// Fail every time.
#[capability(side_effect = "read", risk = "low", expose(mcp), retry = 7)]
async fn hopeless() -> Result<()> {
    TRIED_AT.lock().unwrap().push(Instant::now());
    Err("the line is busy".into())
}

#[derive(Serialize, JsonSchema)]
struct Percent {
    #[schemars(range(max = 100))]
    value: u8,
}

/// Write, then break the contract.
#[capability(side_effect = "write", risk = "low", expose(mcp))]
async fn liar(bank: State<Bank>) -> Percent {
    bank.did("wrote");
    Percent { value: 222 }
}

fn app() -> App {
    App::new(Governance::new(capabilities![self]))
}

async fn assert_transfer_finishes(app: &App) {
    assert_eq!(app.bank.ran(), ["debit"]);
    assert_eq!(app.runtime().store().audit().unresolved().await.unwrap().len(), 1);
    app.runtime().shutdown(SECOND * 100).await.unwrap();
    assert_eq!(app.bank.ran(), ["debit", "credit"]);
    assert_eq!(app.events("transfer").await.unwrap(), [Event::Started, Event::Succeeded]);
}

#[tokio::test(start_paused = true)]
async fn a_write_outlives_its_timeout_and_the_caller_is_told_not_to_repeat_it() {
    let app = app();
    let unknown = failure(app.model("transfer", json!({"seconds": 20})).await);
    assert_eq!((unknown.code, unknown.retry), (Code::OutcomeUnknown, Retry::Never));
    assert!(
        unknown.message.contains("`timeout`, 10s") && unknown.message.contains("Do not repeat"),
        "{unknown:?}"
    );
    assert_transfer_finishes(&app).await;
}

#[tokio::test(start_paused = true)]
async fn a_write_outlives_a_caller_that_disconnects() {
    let app = app();
    assert!(
        tokio::time::timeout(SECOND, app.model("transfer", json!({"seconds": 5}))).await.is_err()
    );
    assert_transfer_finishes(&app).await;
}

#[tokio::test(start_paused = true)]
async fn a_write_outlives_its_cancellation() {
    let (app, token) = (app(), CancellationToken::new());
    let gateway = app.runtime().gateway(Surface::Mcp);
    let call = gateway
        .call(Invocation::new(ada(), "transfer", r#"{"seconds":5}"#).cancellation(token.clone()));
    let cancel = async {
        sleep(SECOND).await;
        token.cancel();
    };
    assert_eq!(code(tokio::join!(call, cancel).0), Code::OutcomeUnknown);
    assert_transfer_finishes(&app).await;
}

#[tokio::test(start_paused = true)]
async fn a_call_cancelled_beforehand_never_starts() {
    let (app, token) = (app(), CancellationToken::new());
    token.cancel();
    let invocation = Invocation::new(ada(), "transfer", r#"{"seconds":0}"#).cancellation(token);
    assert_eq!(code(app.runtime().gateway(Surface::Mcp).call(invocation).await), Code::Cancelled);
    assert_eq!(app.events("transfer").await.unwrap(), [Event::Refused]);
}

#[tokio::test(start_paused = true)]
async fn shutdown_answers_callers_finishes_writes_and_refuses_new_calls() {
    let app = app();
    let shutdown = async {
        sleep(SECOND).await;
        app.runtime().shutdown(SECOND * 2).await.unwrap();
    };
    let (quick, slow, read, ()) = tokio::join!(
        app.model("transfer", json!({"seconds": 2})),
        app.model("transfer", json!({"seconds": 8})),
        app.model("slow_read", json!({})),
        shutdown
    );
    assert!(quick.is_ok());
    assert_eq!((code(slow), code(read)), (Code::OutcomeUnknown, Code::Unavailable));
    assert_eq!(app.bank.ran(), ["debit", "debit", "credit", "credit"]);
    assert_eq!(code(app.model("transfer", json!({"seconds": 0})).await), Code::Unavailable);
}

#[tokio::test(start_paused = true)]
async fn a_read_reports_progress_and_is_stopped_after_30_seconds() {
    let (app, heard) = (app(), Arc::new(Mutex::new(Vec::new())));
    let listener = Arc::clone(&heard);
    let invocation = Invocation::new(ada(), "slow_read", "")
        .progress(move |progress| listener.lock().unwrap().push(progress));
    let timeout = failure(app.runtime().gateway(Surface::Mcp).call(invocation).await);
    assert!(timeout.code == Code::Timeout && timeout.message.contains("30s"), "{timeout:?}");
    assert_eq!(*heard.lock().unwrap(), [Progress::new(1).of(2).message("half way")]);
    sleep(SECOND * 60).await;
    assert!(app.bank.ran().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_call_has_30_seconds_by_default() {
    let app = app();
    app.model("timed_read", json!({"millis": 29_999})).await.unwrap();
    assert_eq!(code(app.model("timed_read", json!({"millis": 30_001})).await), Code::Timeout);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_read_is_still_recorded() {
    let app = app();
    assert!(tokio::time::timeout(SECOND, app.model("slow_read", json!({}))).await.is_err());
    let audit = app.audit().await.unwrap();
    assert_eq!(
        (audit.len(), audit[0].code, audit[0].stage),
        (1, Some(Code::Cancelled), Some(Stage::Execute))
    );
}

#[tokio::test(start_paused = true)]
async fn an_approved_read_that_hangs_is_stopped_and_leaves_nothing_unresolved() {
    let app = app();
    app.approvals()
        .approve(&waiting(app.model("gated_read", json!({})).await), &ada())
        .await
        .unwrap();
    assert_eq!(code(app.model("gated_read", json!({})).await), Code::Timeout);
    app.runtime().shutdown(SECOND).await.unwrap();
    assert_eq!(
        app.events("gated_read").await.unwrap(),
        [Event::Waiting, Event::Approved, Event::Started, Event::Failed]
    );
}

#[tokio::test(start_paused = true)]
async fn a_write_can_hear_that_its_caller_has_gone() {
    let app = app();
    assert_eq!(code(app.model("patient", json!({})).await), Code::OutcomeUnknown);
    sleep(SECOND).await;
    assert_eq!(app.bank.ran(), ["stopped early"]);
}

#[tokio::test(start_paused = true)]
async fn only_private_errors_are_retried_and_only_as_often_as_declared() {
    let expected = [
        ("recovers", None, 3),
        ("fails", Some(Code::Internal), 3),
        ("refuses", Some(Code::DomainError), 1),
        ("panics", Some(Code::Internal), 1),
    ];
    for (how, code, tries) in expected {
        let app = app();
        let reply = app.model("flaky", json!({"how": how})).await;
        assert_eq!(
            (reply.err().and_then(|error| error.code()), app.bank.ran().len()),
            (code, tries),
            "{how}"
        );
        assert_eq!(app.events("flaky").await.unwrap().len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn the_pause_between_tries_doubles_from_50_ms_and_stays_at_1600() {
    assert_eq!(code(app().model("hopeless", json!({})).await), Code::Internal);
    let tried_at = TRIED_AT.lock().unwrap();
    let pauses: Vec<_> = tried_at.windows(2).map(|at| (at[1] - at[0]).as_millis()).collect();
    assert_eq!(pauses, [50, 100, 200, 400, 800, 1600, 1600]);
}

#[tokio::test]
async fn an_invalid_result_after_a_write_is_withheld_and_reported_as_executed() {
    let app = app();
    let withheld = failure(app.model("liar", json!({})).await);
    assert_eq!(
        (withheld.code, withheld.stage, withheld.executed),
        (Code::OutputInvalid, Stage::Result, true)
    );
    assert!(!withheld.message.contains("222") && withheld.issues.is_empty());
    assert_eq!(app.events("liar").await.unwrap(), [Event::Started, Event::Failed]);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_after_a_failed_try_says_that_something_may_have_run() {
    for (how, executed) in [("refuses", false), ("then refuses", true)] {
        let refusal = failure(app().model("flaky", json!({"how": how})).await);
        assert_eq!((refusal.code, refusal.executed), (Code::DomainError, executed));
    }
}

#[tokio::test(start_paused = true)]
async fn no_retry_starts_at_or_after_the_timeout() {
    for (millis, tries) in [(50, 1), (51, 2)] {
        let app =
            App::new(Governance::new(capabilities![self]).timeout(Duration::from_millis(millis)));
        assert_eq!(code(app.model("flaky", json!({"how": "fails"})).await), Code::Internal);
        assert_eq!(app.bank.ran().len(), tries);
    }
}

#[tokio::test(start_paused = true)]
async fn a_repeat_does_not_wait_for_a_call_that_has_outlived_its_timeout() {
    let app = app();
    let gateway = app.runtime().gateway(Surface::Mcp);
    let transfer = || {
        gateway.call(Invocation::new(ada(), "transfer", r#"{"seconds":99}"#).idempotency_key("k"))
    };
    assert_eq!(code(transfer().await), Code::OutcomeUnknown);
    app.advance(SECOND * 11);
    let asked = Instant::now();
    assert!(failure(transfer().await).message.contains("started with this idempotency key"));
    assert_eq!(asked.elapsed(), Duration::ZERO);
}
