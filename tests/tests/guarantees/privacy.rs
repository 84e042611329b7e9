//! Internal errors, panic text and secrets go to the operator or nowhere.

use std::io;
use std::sync::{Arc, Mutex};

use capability_runtime::prelude::*;
use capability_runtime::{Code, Stage};
use serde_json::json;
use tracing_subscriber::fmt::format::FmtSpan;

use crate::bank::*;

/// What a `tracing` subscriber printed on this thread.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Log {
    async fn of<T>(work: impl Future<Output = T>) -> (T, String) {
        let log = Self::default();
        let writer = log.clone();
        let subscriber = tracing_subscriber::fmt()
            .with_ansi(false)
            .with_span_events(FmtSpan::CLOSE)
            .with_writer(move || writer.clone());
        // With only one subscriber alive, tracing lets another test's thread switch a callsite off for all.
        let _second = tracing::Dispatch::new(tracing_subscriber::registry());
        let _guard = tracing::subscriber::set_default(subscriber.finish());
        let done = work.await;
        (done, String::from_utf8(log.0.lock().unwrap().clone()).unwrap())
    }
}

#[tokio::test]
async fn the_model_gets_a_call_id_and_the_log_gets_the_cause() {
    let app = App::new(governance());
    let (reply, log) = Log::of(app.model("refund", json!({"cents": 66}))).await;
    let error = reply.unwrap_err();
    assert!(!error.to_json().contains("hunter2"));
    let id = error.failure().unwrap().call_id.unwrap().to_string();
    assert!(
        log.lines().any(|line| line.contains(&id) && line.contains("db://root:hunter2@bank")),
        "{log}"
    );
    assert!(!format!("{:?}", app.audit().await).contains("hunter2"));
}

#[tokio::test]
async fn a_span_follows_opentelemetrys_conventions_and_holds_no_arguments() {
    let app = App::new(governance());
    let (_, log) = Log::of(app.model("pay", json!({"cents": "many", "pin": "4321x"}))).await;
    let fields = [
        "otel.name=execute_tool pay",
        r#"gen_ai.operation.name="execute_tool""#,
        r#"gen_ai.tool.name="pay""#,
        "gen_ai.tool.call.id=",
        r#"error.type="INPUT_INVALID""#,
    ];
    assert!(fields.iter().all(|field| log.contains(field)) && !log.contains("4321x"), "{log}");
}

#[tokio::test]
async fn secrets_are_masked_wherever_arguments_are_shown_and_absent_from_a_models_result() {
    let app = App::new(governance());
    let pay = || app.model("pay", json!({"cents": 5, "pin": "4321x"}));
    let wait = pay().await.unwrap_err();
    let approval = app.approve(&wait, &ada()).await.unwrap();
    assert_eq!(pay().await.unwrap().json, r#"{"cents":5}"#);
    let shown = format!("{} {approval:?} {:?}", wait.to_json(), app.audit().await);
    assert!(!shown.contains("4321x") && !shown.contains("tok_live"), "{shown}");
}

#[tokio::test]
async fn a_models_text_cannot_break_out_of_a_summary() {
    let app = App::new(Governance::new(capabilities![self]));
    let reply = app
        .model("send", json!({"to": format!("eve\n\u{1b}[2J\u{202e}{}", "x".repeat(5000))}))
        .await;
    let summary = reply.unwrap_err().waiting().unwrap().summary.clone();
    assert!(
        summary.starts_with(r"Send {mail} to eve\n\u{1b}[2J\u{202e}xxx") && summary.len() < 200,
        "{summary}"
    );
}

#[tokio::test]
async fn a_value_in_a_summary_is_cut_after_100_characters() {
    let app = App::new(Governance::new(capabilities![self]));
    for (length, end) in [(100, ""), (101, "…")] {
        let wait = app.model("send", json!({"to": "é".repeat(length)})).await.unwrap_err();
        let expected = format!("Send {{mail}} to {}{end}", "é".repeat(100));
        assert_eq!(wait.waiting().unwrap().summary, expected);
    }
}

/// Send mail.
#[capability(
    side_effect = "external",
    risk = "low",
    expose(mcp),
    summary = "Send {{mail}} to {to}"
)]
async fn send(to: String) -> String {
    to
}

/// Panic at the stage that is asked for.
#[capability(side_effect = "read", risk = "low", expose(mcp), validate = panic_in_rules)]
async fn panics(stage: String) {
    assert_ne!(stage, "execute", "hunter2");
}

/// Panic on a thread.
#[capability(side_effect = "write", risk = "low", expose(mcp))]
fn panics_on_a_thread(stage: String) {
    panic!("hunter2 {stage}");
}

/// Panic when previewed.
#[capability(side_effect = "read", risk = "high", expose(mcp), preview = panic_in_preview)]
async fn panics_for_approvers(stage: String) -> String {
    stage
}

fn panic_in_rules(stage: &String) -> Result<()> {
    assert_ne!(stage, "domain", "hunter2");
    Ok(())
}

fn panic_in_preview(_: &String) -> Result<Preview> {
    panic!("hunter2")
}

#[tokio::test]
async fn a_panic_gets_an_answer_and_a_record_and_the_server_goes_on() {
    let app = App::new(Governance::new(capabilities![self]));
    let cases = [
        ("panics", Stage::Domain),
        ("panics", Stage::Execute),
        ("panics_on_a_thread", Stage::Execute),
        ("panics_for_approvers", Stage::Approval),
    ];
    for (tool, stage) in cases {
        let answer = failure(app.model(tool, json!({"stage": stage})).await);
        assert_eq!((answer.code, answer.stage), (Code::Internal, stage));
        assert!(!answer.message.contains("hunter2"));
        let record = app.audit().await.unwrap().pop().unwrap();
        assert_eq!((Some(record.call_id), record.code), (answer.call_id, Some(Code::Internal)));
    }
    assert!(app.model("panics", json!({"stage": "none"})).await.is_ok());
}
