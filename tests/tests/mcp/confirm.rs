//! Asking the user through the client.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use capability_runtime::approval::{ApprovalId, Status};
use capability_runtime::{Actor, Store, Verdict};
use capability_tests::mcp::governance;
use serde_json::{Value, json};
use sqlx::{Connection as _, SqliteConnection};
use tokio::io::AsyncWriteExt as _;

use crate::wire::*;

fn forms() -> Value {
    json!({"elicitation": {}})
}

fn forms_and_links() -> Value {
    json!({"elicitation": {"form": {}, "url": {}}})
}

fn yes() -> Value {
    json!({"action": "accept", "content": {"confirm": true}})
}

fn write_off(id: u32) -> Value {
    call("write_off", json!({"id": id, "pin": "4711"}))
}

/// `call` again, with `answer` to the question in `asked`.
fn answering(mut call: Value, asked: &Value, answer: Value) -> Value {
    call["params"]["requestState"] = asked["result"]["requestState"].clone();
    call["params"]["inputResponses"] = json!({"approval": answer});
    call
}

/// The question in a result of revision 2026-07-28, or in a request of an earlier one.
fn question(asked: &Value) -> &Value {
    let request = asked.pointer("/result/inputRequests/approval").unwrap_or(asked);
    assert_eq!(request["method"], "elicitation/create", "{asked}");
    &request["params"]
}

/// Answers as the client's era does.
async fn answer(client: &mut Pipe, call: Value, asked: &Value, answer: Value) -> Value {
    match asked.get("method") {
        Some(_) => client.ask(json!({"jsonrpc": "2.0", "id": asked["id"], "result": answer})).await,
        None => client.ask(answering(call, asked, answer)).await,
    }
}

fn approval_of(asked: &Value) -> ApprovalId {
    asked["result"]["requestState"].as_str().unwrap().into()
}

#[tokio::test(start_paused = true)]
async fn the_user_sees_the_summary_the_preview_and_masked_arguments_and_a_yes_runs_it_once() {
    for version in [MODERN, LEGACY] {
        let app = App::new();
        app.books.owed.store(120, Ordering::SeqCst);
        let mut client = Pipe::open(app.server(), version, forms()).await;
        let asked = client.ask(write_off(7)).await;
        let message = question(&asked)["message"].as_str().unwrap();
        assert!(message.starts_with("Write off invoice 7\n\nAcme owes 120 EUR"), "{message}");
        assert!(
            message.contains(r#""id":7"#) && message.contains("pin") && !message.contains("4711")
        );
        assert!(app.books.history().is_empty());

        let done = answer(&mut client, write_off(7), &asked, yes()).await;
        assert_eq!(said(&done), json!({"id": 7, "note": null, "signed": true}));
        question(&client.ask(write_off(7)).await);
        assert_eq!(app.books.history(), ["wrote off 7"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_no_rejects_and_anything_short_of_an_answer_leaves_it_waiting() {
    let answers = [
        (json!({"action": "decline"}), "APPROVAL_REJECTED"),
        (json!({"action": "accept", "content": {"confirm": false}}), "APPROVAL_REJECTED"),
        (json!({"action": "cancel"}), "approval_required"),
        (json!({"action": "accept", "content": {}}), "approval_required"),
        (json!({"action": "accept", "content": {"confirm": "true"}}), "approval_required"),
    ];
    for version in [MODERN, LEGACY] {
        for (given, expected) in answers.clone() {
            let app = App::new();
            let mut client = Pipe::open(app.server(), version, forms()).await;
            let asked = client.ask(write_off(7)).await;
            let outcome = said(&answer(&mut client, write_off(7), &asked, given).await);
            assert_eq!(outcome.get("code").unwrap_or(&outcome["status"]), expected);
            assert!(app.books.history().is_empty());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_cannot_ask_gets_the_link_and_its_claim_of_a_yes_is_ignored() {
    for version in [MODERN, LEGACY] {
        let app = App::new();
        let mut client = Pipe::open(app.server(), version, json!({})).await;
        let waiting = said(&client.ask(write_off(7)).await);
        let id = waiting["approval_id"].as_str().unwrap();
        assert_eq!(waiting["url"], format!("https://ledger.example/approvals/{id}"));

        let claim = answering(write_off(7), &json!({"result": {"requestState": id}}), yes());
        assert_eq!(said(&client.ask(claim).await)["approval_id"], id);
        app.runtime.approvals().approve(&id.into(), &Actor::user("ada")).await.unwrap();
        assert_eq!(said(&client.ask(write_off(7)).await)["id"], 7);
    }
}

#[tokio::test(start_paused = true)]
async fn a_yes_counts_only_for_the_approval_that_was_asked_about() {
    let app = App::new();
    let mut client = Pipe::open(app.server(), MODERN, forms()).await;
    let about_seven = client.ask(write_off(7)).await;
    let about_eight = client.ask(answering(write_off(8), &about_seven, yes())).await;
    assert_ne!(approval_of(&about_eight), approval_of(&about_seven));
    let mut stateless = write_off(7);
    stateless["params"]["inputResponses"] = json!({"approval": yes()});
    question(&client.ask(stateless).await);
    for asked in [&about_seven, &about_eight] {
        assert_eq!(
            app.runtime.approvals().get(&approval_of(asked)).await.unwrap().status,
            Status::Pending
        );
    }

    let second_half = answering(write_off(7), &about_seven, yes());
    assert_eq!(said(&client.ask(second_half.clone()).await)["id"], 7);
    assert_eq!(
        said(&client.ask(second_half).await)["code"],
        "APPROVAL_INVALID",
        "it is not asked again"
    );
    assert_eq!(app.books.history(), ["wrote off 7"]);
}

#[tokio::test(start_paused = true)]
async fn a_no_runs_nothing_even_if_the_question_has_lapsed_and_the_gate_has_gone() {
    static IS_WARY: AtomicBool = AtomicBool::new(true);
    let app = App::governed(
        governance()
            .policy("wary", |_| {
                if IS_WARY.load(Ordering::SeqCst) {
                    Verdict::confirm("Unusual.")
                } else {
                    Verdict::Allow
                }
            })
            .confirm_expiry(Duration::from_millis(1)),
    );
    let mut client = Pipe::open(app.server(), MODERN, forms()).await;
    let pay = || call("pay", json!({"reference": "r"}));
    let asked = client.ask(pay()).await;
    IS_WARY.store(false, Ordering::SeqCst);
    // Expiries go by the system's clock.
    std::thread::sleep(Duration::from_millis(2));
    let declined = client.ask(answering(pay(), &asked, json!({"action": "decline"}))).await;
    assert_eq!(said(&declined)["code"], "APPROVAL_INVALID");
    assert!(app.books.history().is_empty());
}

#[tokio::test]
async fn a_no_runs_nothing_if_the_store_cannot_say_what_became_of_the_question() {
    static IS_WARY: AtomicBool = AtomicBool::new(true);
    let governance = governance()
        .policy("wary", |_| {
            if IS_WARY.load(Ordering::SeqCst) {
                Verdict::confirm("Unusual.")
            } else {
                Verdict::Allow
            }
        })
        .confirm_expiry(Duration::from_millis(1));
    let folder = tempfile::tempdir().unwrap();
    let url = format!("sqlite://{}", folder.path().join("store.db").display());
    let app = App::stored(governance, Store::open(&url).await.unwrap());
    let mut client = Pipe::silent(app.server(), MODERN, forms());
    // SQLite answers in real time, so silence does not mean that the server is done.
    let mut ask = async |message| {
        client.send(message).await;
        loop {
            if let Some(heard) = client.hear().await.pop() {
                break heard;
            }
        }
    };
    let pay = || call("pay", json!({"reference": "r"}));
    let asked = ask(pay()).await;
    IS_WARY.store(false, Ordering::SeqCst);
    tokio::time::sleep(Duration::from_millis(2)).await;
    let mut backdoor = SqliteConnection::connect(&url).await.unwrap();
    let spoil = "UPDATE capability_approvals SET whole = x'00', erased = x'00'";
    assert_eq!(sqlx::raw_sql(spoil).execute(&mut backdoor).await.unwrap().rows_affected(), 1);

    let declined = ask(answering(pay(), &asked, json!({"action": "decline"}))).await;
    assert!(app.books.history().is_empty());
    assert_eq!(said(&declined)["code"], "UNAVAILABLE");
}

#[tokio::test(start_paused = true)]
async fn a_yes_to_a_preview_that_has_since_changed_is_asked_again() {
    for version in [MODERN, LEGACY] {
        let app = App::new();
        let mut client = Pipe::open(app.server(), version, forms()).await;
        let asked = client.ask(write_off(7)).await;
        app.books.owed.store(9000, Ordering::SeqCst);
        let again = answer(&mut client, write_off(7), &asked, yes()).await;
        assert!(question(&again)["message"].as_str().unwrap().contains("9000 EUR"));
        assert!(app.books.history().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_review_is_never_put_to_the_requesters_client() {
    for version in [MODERN, LEGACY] {
        let app = App::new();
        let mut client = Pipe::open(app.server(), version, forms_and_links()).await;
        let waiting = said(&client.ask(call("close_year", json!({}))).await);
        assert_eq!(waiting["gate"], "review");
        let asked = json!({"result": {"requestState": waiting["approval_id"]}});
        let claim = client.ask(answering(call("close_year", json!({})), &asked, yes())).await;
        assert_eq!(said(&claim)["approval_id"], waiting["approval_id"]);
        assert!(app.books.history().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn arguments_cannot_forge_a_line_of_the_form() {
    let mut client = Pipe::open(App::new().server(), MODERN, forms()).await;
    let asked =
        client.ask(call("write_off", json!({"id": 7, "note": "a\u{202e}b\u{2028}c\nd"}))).await;
    let last_line = question(&asked)["message"].as_str().unwrap().lines().last().unwrap();
    assert!(last_line.starts_with("Runs write_off") && last_line.is_ascii(), "{last_line}");
}

#[tokio::test(start_paused = true)]
async fn a_form_holds_at_most_16_kib_of_text() {
    let mut client = Pipe::open(App::new().server(), MODERN, forms()).await;
    let noting = |bytes| call("write_off", json!({"id": 7, "note": "x".repeat(bytes)}));
    let size = |asked: Value| question(&asked)["message"].as_str().unwrap().len();
    let room = (16 << 10) - size(client.ask(noting(0)).await);
    assert_eq!(size(client.ask(noting(room)).await), 16 << 10);
    assert_eq!(said(&client.ask(noting(room + 1)).await)["status"], "approval_required");
}

#[tokio::test(start_paused = true)]
async fn cancelling_a_call_takes_its_question_down_and_a_late_yes_does_nothing() {
    let app = App::new();
    let mut client = Pipe::open(app.server(), LEGACY, forms()).await;
    let asked = client.ask(write_off(7)).await;
    let withdrawn = client.ask(cancel(1)).await;
    assert_eq!(
        (&withdrawn["method"], &withdrawn["params"]["requestId"]),
        (&json!("notifications/cancelled"), &asked["id"])
    );
    client.send(json!({"jsonrpc": "2.0", "id": asked["id"], "result": yes()})).await;
    assert!(client.hear().await.is_empty() && app.books.history().is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_edited_call_says_that_it_was_edited() {
    let app = App::new();
    let mut client = Pipe::open(app.server(), MODERN, json!({})).await;
    let id = said(&client.ask(write_off(7)).await)["approval_id"].as_str().unwrap().into();
    app.runtime.approvals().edit(&id, &Actor::user("ada"), r#"{"id":8}"#).await.unwrap();
    let done = client.ask(write_off(7)).await;
    assert_eq!(
        (&said(&done)["id"], &done["result"]["_meta"]["capability/edited"]),
        (&json!(8), &json!(true))
    );
    assert!(done["result"]["content"][1]["text"].as_str().unwrap().contains("approver changed"));
}

#[tokio::test(start_paused = true)]
async fn a_remote_client_is_given_the_page_and_its_yes_only_waits_45_seconds_for_the_decision_there()
 {
    let app = App::new();
    let post = |message| Post::offering(message, &forms_and_links());
    let asked = post(write_off(7)).to(&app.http()).await.json().await;
    let id = approval_of(&asked);
    assert_eq!(question(&asked)["mode"], "url");
    assert_eq!(question(&asked)["url"], format!("https://ledger.example/approvals/{id}"));

    // Each request goes to an endpoint that has seen no other.
    let second_half = post(answering(write_off(7), &asked, yes()));
    let began = tokio::time::Instant::now();
    let undecided = second_half.clone().to(&app.http()).await.json().await;
    assert_eq!(began.elapsed(), Duration::from_secs(45));
    assert_eq!(said(&undecided)["approval_id"], id.as_str());
    assert!(app.books.history().is_empty());

    let on_the_page = async {
        tokio::time::sleep(Duration::from_secs(44)).await;
        app.runtime.approvals().approve(&id, &Actor::user("ada")).await.unwrap();
    };
    let http = app.http();
    let (done, ()) = tokio::join!(second_half.to(&http), on_the_page);
    assert_eq!(said(&done.json().await)["id"], 7);
}

#[tokio::test(start_paused = true)]
async fn a_remote_form_counts_only_where_the_governance_trusts_it_and_only_from_the_requester() {
    let post = |message| Post::offering(message, &forms());
    let wary = App::new();
    let waiting = said(&post(write_off(7)).to(&wary.http()).await.json().await);
    let asked = json!({"result": {"requestState": waiting["approval_id"]}});
    let claim = post(answering(write_off(7), &asked, yes())).to(&wary.http()).await.json().await;
    assert_eq!(said(&claim)["status"], "approval_required");

    let app =
        App::governed(governance().trust_remote_confirmation("Only our own client connects."));
    let asked = post(write_off(7)).to(&app.http()).await.json().await;
    assert_eq!(question(&asked)["mode"], "form");
    let second_half = post(answering(write_off(7), &asked, yes()));
    let as_another = second_half.clone().set("x-user", "eve").to(&app.http()).await.json().await;
    assert_ne!(approval_of(&as_another), approval_of(&asked));
    assert!(app.books.history().is_empty() && wary.books.history().is_empty());
    assert_eq!(said(&second_half.to(&app.http()).await.json().await)["id"], 7);

    let by_a_service = post(write_off(7)).set("x-user", "robot").to(&app.http()).await.json().await;
    assert_eq!(by_a_service["result"]["isError"], true);
}

#[tokio::test(start_paused = true)]
async fn an_approval_given_elsewhere_ends_the_call_and_takes_its_question_down() {
    let app = App::new();
    let mut client = Pipe::open(app.server(), LEGACY, forms()).await;
    question(&client.ask(write_off(7)).await);
    let ada = Actor::user("ada");
    let waiting = app.runtime.approvals().inbox(&ada, 1).await.unwrap();
    app.runtime.approvals().approve(&waiting[0].id, &ada).await.unwrap();
    let heard = client.hear_for(Duration::from_secs(5)).await;
    assert!(heard.iter().any(|one| one["method"] == "notifications/cancelled"));
    assert!(heard.iter().any(|one| one["result"]["structuredContent"]["id"] == 7));
}

#[tokio::test(start_paused = true)]
async fn a_question_that_is_open_when_the_input_ends_leaves_the_approval_waiting() {
    let mut client = Pipe::open(App::new().server(), LEGACY, forms()).await;
    question(&client.ask(write_off(7)).await);
    client.input.shutdown().await.unwrap();
    let heard = client.hear().await;
    assert_eq!(
        said(heard.iter().find(|one| one["id"] == 1).unwrap())["status"],
        "approval_required"
    );
    client.server.await.unwrap().unwrap();
}
