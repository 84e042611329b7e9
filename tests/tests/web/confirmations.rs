//! What the page's dialog can decide, and what it cannot.

use serde_json::{Value, json};

use crate::app::{App, get, post};
use crate::page::{Page, showing};

/// Asks to close account 7, and gives the path of its confirmation.
async fn waiting(app: &App) -> (Page, String) {
    let mut page = Page::open(app).await;
    page.mount(app, 1, "account", showing(7)).await;
    let reply = app.call(&page.session, "close_account", json!({"note": "n", "pin": "4711"})).await;
    (page, format!("confirmations/{}", reply["approval_id"].as_str().unwrap()))
}

#[tokio::test(start_paused = true)]
async fn a_confirmed_call_runs_once_with_the_values_that_were_shown() {
    let app = App::new();
    let (mut page, path) = waiting(&app).await;
    let (_, shown) = app.send(get("ada", &path), json!({})).await;
    assert_eq!(shown["summary"], "Close account 7");
    assert!(!shown.to_string().contains("4711"));

    page.ask(json!({"update": {"key": 1, "revision": 2, "state": showing(8)}})).await;
    let accept = async || app.send(post("ada", &format!("{path}/accept")), json!({})).await;
    assert_eq!(accept().await, (200, Value::Null));
    assert_eq!(accept().await.1["code"], "APPROVAL_INVALID");
    assert_eq!(app.journal(), ["closed 7 (n) with 4711"]);
}

#[tokio::test(start_paused = true)]
async fn only_the_requester_decides_and_a_no_is_final() {
    let app = App::new();
    let (_page, path) = waiting(&app).await;
    let decide =
        async |user, verb| app.send(post(user, &format!("{path}/{verb}")), json!({})).await.1;
    assert_eq!(decide("bob", "accept").await["code"], "NOT_FOUND");
    assert_eq!(decide("ada", "decline").await["code"], "APPROVAL_REJECTED");
    assert_eq!(decide("ada", "accept").await["code"], "APPROVAL_INVALID");
    assert!(app.journal().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_review_is_neither_shown_nor_decided_here() {
    let app = App::new();
    let (_, reply) = app.send(post("ada", "tools/move_everything"), json!({})).await;
    let path = format!("confirmations/{}", reply["approval_id"].as_str().unwrap());
    for user in ["ada", "bob"] {
        assert_eq!(app.send(get(user, &path), json!({})).await.0, 404);
        assert_eq!(app.send(post(user, &format!("{path}/accept")), json!({})).await.0, 404);
    }
    assert!(app.journal().is_empty());
}
