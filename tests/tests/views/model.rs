//! An in-app model loop reaches the views in a session.

use capability_runtime::{Code, Scope};
use capability_surfaces::llm::{Conversation, Provider, Toolbox, Turn};
use serde_json::{Value, json};

use crate::app::*;

fn looking(app: &App) -> Conversation {
    Toolbox::new(app.harness.runtime()).conversation(ada(), "chat").session(&app.session)
}

fn tool_names(conversation: &Conversation) -> Vec<String> {
    let tools: Vec<Value> =
        serde_json::from_str(conversation.tools(Provider::Anthropic).get()).unwrap();
    tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

async fn turn(conversation: &Conversation, position: usize, calls: &[(&str, Value)]) -> Turn {
    let calls = calls.iter().enumerate().map(|(at, (name, arguments))| {
        json!({"id": format!("call_{at}"), "type": "function", "function": {"name": name, "arguments": arguments.to_string()}})
    });
    let message = json!({"role": "assistant", "tool_calls": calls.collect::<Vec<_>>()});
    let response = json!({"id": "r", "model": "scripted", "choices": [{"message": message, "finish_reason": "tool_calls"}]});
    conversation.answer(Provider::OpenAiChat, position, &response.to_string()).await.unwrap()
}

fn codes(turn: &Turn) -> Vec<Option<Code>> {
    turn.replies().map(|(_, reply)| reply.as_ref().err().and_then(|error| error.code())).collect()
}

#[tokio::test]
async fn a_model_steers_and_reads_the_table_in_one_turn() {
    let (app, mut table) = (App::new(), Table::default());
    let mut mount = app.session.mount::<dyn Pending>(&table).unwrap();
    let calls = [
        ("view_invoices_pending_set_filters", json!({"min_cents": 600})),
        (READ, json!({})),
        ("count_invoices", json!({})),
    ];
    let turn = serving(&mut mount, &mut table, turn(&looking(&app), 0, &calls)).await;
    let results: Vec<_> = turn.replies().map(|(_, reply)| output(reply.clone())).collect();
    assert_eq!((&results[1]["rows"], &results[2]), (&json!([{"id": 2, "cents": 900}]), &json!(3)));
}

#[test]
fn definitions_keep_their_bytes_while_the_report_follows_the_screen() {
    let app = App::new();
    let mut dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let _first = app.session.mount_instance::<dyn Editor>("left", &String::new()).unwrap();
    let before = looking(&app);
    dialog.answer(&mut Dialog(None)).unwrap();
    let _second = app.session.mount_instance::<dyn Editor>("right", &String::new()).unwrap();
    let after = looking(&app);

    for provider in
        [Provider::OpenAiChat, Provider::OpenAiResponses, Provider::Anthropic, Provider::Gemini]
    {
        assert_eq!(before.tools(provider).get(), after.tools(provider).get());
    }
    let (before, after) = (before.on_screen().unwrap(), after.on_screen().unwrap());
    assert!(
        before.contains(r#""bound":{"invoice_id":7}"#) && !before.contains("right"),
        "{before}"
    );
    assert!(
        after.contains("No invoice is open.") && after.contains(r#""instance":"right""#),
        "{after}"
    );
}

#[test]
fn scope_narrows_the_tools_and_the_report_alike() {
    let app = App::new();
    let _dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let _note = app.session.mount_instance::<dyn Editor>("a", &String::new()).unwrap();
    let narrow = looking(&app).scope(Scope::tokens(["collections"]));
    assert_eq!(tool_names(&narrow), ["update_collection_status"]);
    let report = narrow.on_screen().unwrap();
    assert!(!report.contains("notes") && !report.contains("write_off"), "{report}");
}

#[tokio::test]
async fn calls_are_pinned_to_the_screen_that_the_model_was_shown() {
    let app = App::new();
    let mut dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let (shown, chase) =
        (looking(&app), [("update_collection_status", json!({"status": "chased"}))]);
    dialog.answer(&mut Dialog(Some(8))).unwrap();
    assert_eq!(codes(&turn(&shown, 0, &chase).await), [Some(Code::Stale)]);
    assert_eq!(codes(&turn(&looking(&app), 2, &chase).await), [None]);

    // The same turn again, on yet another row, is not a new call.
    dialog.answer(&mut Dialog(Some(9))).unwrap();
    assert_eq!(codes(&turn(&looking(&app), 2, &chase).await), [Some(Code::IdempotencyConflict)]);
    assert_eq!(app.ledger(), ["chased 8"]);
}

#[tokio::test]
async fn a_waiting_turn_resumes_on_the_row_that_was_approved() {
    let app = App::new();
    let mut dialog = app.session.mount::<dyn ChaseDialog>(&Dialog(Some(7))).unwrap();
    let mut waiting =
        turn(&looking(&app), 0, &[("write_off_open_invoice", json!({"reason": "gone"}))]).await;
    dialog.answer(&mut Dialog(Some(8))).unwrap();
    let id = waiting.waiting().next().unwrap().approval_id.clone();
    app.harness.approvals().approve(&id, &ada()).await.unwrap();
    looking(&app).resume(&mut waiting).await.unwrap();
    assert_eq!(app.ledger(), ["wrote off 7: gone"]);
}

#[tokio::test]
async fn a_conversation_for_someone_else_sees_nothing_of_the_session() {
    let app = App::new();
    let _table = app.session.mount::<dyn Pending>(&Table::default()).unwrap();
    let eve = capability_runtime::Actor::user("eve");
    let theirs =
        Toolbox::new(app.harness.runtime()).conversation(eve, "chat").session(&app.session);
    assert_eq!(tool_names(&theirs), ["count_invoices"]);
    assert_eq!(codes(&turn(&theirs, 0, &[(READ, json!({}))]).await), [Some(Code::NotFound)]);
}
