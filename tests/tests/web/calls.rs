//! Mounting over the socket, and calls that reach the page.

use capability_runtime::Digest;
use serde_json::{Value, json};

use crate::app::{App, names, post};
use crate::page::{Page, mounting, showing};

const READ: &str = "view_counter_read";
const SET: &str = "view_counter_set";

#[tokio::test(start_paused = true)]
async fn a_binding_gets_validated_arguments_with_every_digit() {
    let app = App::new();
    let (mut page, session) = Page::with_counter(&app).await;
    assert_eq!(app.call(&session, SET, json!({"count": -1})).await["code"], "INPUT_INVALID");
    let call = app.call(&session, SET, json!({"count": u64::MAX}));
    let (reply, run) = tokio::join!(call, page.answer(json!({"output": null})));
    assert_eq!((reply, &run["member"]), (Value::Null, &json!("set")));
    assert_eq!(run["arguments"], r#"{"count":18446744073709551615}"#);
}

#[tokio::test(start_paused = true)]
async fn a_result_is_checked_and_only_a_refusal_is_passed_on() {
    let app = App::new();
    let (mut page, session) = Page::with_counter(&app).await;
    let mut read =
        async |outcome| tokio::join!(app.call(&session, READ, json!({})), page.answer(outcome)).0;
    assert_eq!(read(json!({"output": u64::MAX})).await, u64::MAX);
    assert_eq!(read(json!({"output": "seven"})).await["code"], "OUTPUT_INVALID");
    assert_eq!(read(json!({"refusal": "Not yet."})).await["message"], "Not yet.");
    assert_eq!(read(json!("stale")).await["code"], "STALE");
    let failed = read(json!({"error": "hunter2 is undefined"})).await;
    assert_eq!(failed["code"], "INTERNAL");
    assert!(!failed.to_string().contains("hunter2"));
}

#[tokio::test(start_paused = true)]
async fn a_page_built_against_another_contract_is_refused() {
    let app = App::new();
    let mut page = Page::open(&app).await;
    let mut old = mounting(&app, 1, "counter", json!({}));
    old["mount"]["mounting"]["hash"] = json!(Digest::of(b"last week"));
    assert!(page.ask(old).await.as_str().unwrap().contains("differs from the server's"));
    assert!(!names(&app.tools(&page.session).await).contains(&READ));
}

#[tokio::test(start_paused = true)]
async fn tools_follow_availability_unmounting_and_scope() {
    let app = App::new();
    let (mut page, session) = Page::with_counter(&app).await;
    assert_eq!(
        names(&app.tools(&session).await),
        ["echo", "history", "move_everything", READ, SET]
    );

    let state = json!({"unavailable": {"set": "It is locked."}});
    page.ask(json!({"update": {"key": 1, "revision": 1, "state": state}})).await;
    let request = post("ada", "tools").header("capability-session", &session);
    let (_, listed) = app.send(request, json!({"scope": ["counter"]})).await;
    assert_eq!(names(listed["tools"].as_array().unwrap()), [READ]);
    assert_eq!(
        listed["mounts"][0]["tools"][1],
        json!({"name": SET, "unavailable": "It is locked."})
    );

    page.ask(json!({"unmount": {"key": 1}})).await;
    assert_eq!(names(&app.tools(&session).await), ["echo", "history", "move_everything"]);
}

#[tokio::test(start_paused = true)]
async fn a_call_listed_for_one_row_does_not_run_on_the_next() {
    let app = App::new();
    let mut page = Page::open(&app).await;
    page.mount(&app, 1, "account", showing(7)).await;
    let at_seven = app.aimed(&page.session, "close_account").await;
    page.ask(json!({"update": {"key": 1, "revision": 2, "state": showing(8)}})).await;
    assert_eq!(app.send(at_seven, json!({"note": "", "pin": "1"})).await.1["code"], "STALE");

    let unreadable = json!({"update": {"key": 1, "revision": 3, "state": {"bound": 9}}});
    assert!(page.ask(unreadable).await.is_string());
    assert!(!names(&app.tools(&page.session).await).contains(&"close_account"));
}

#[tokio::test(start_paused = true)]
async fn a_navigation_answers_after_it_has_unmounted_its_view() {
    let app = App::new();
    let (mut page, session) = Page::with_counter(&app).await;
    let leave = async {
        let run = page.expect("run").await;
        page.ask(json!({"unmount": {"key": 1}})).await;
        page.send(json!({"answer": {"id": run["id"], "outcome": {"output": null}}})).await;
    };
    assert_eq!(tokio::join!(app.call(&session, SET, json!({"count": 1})), leave).0, Value::Null);
}

#[tokio::test(start_paused = true)]
async fn a_hung_binding_times_out_and_the_page_is_told_to_stop() {
    let app = App::new();
    let (mut page, session) = Page::with_counter(&app).await;
    let (reply, run) = tokio::join!(app.call(&session, READ, json!({})), page.expect("run"));
    assert_eq!(reply["code"], "TIMEOUT");
    assert_eq!(page.expect("cancel").await["id"], run["id"]);
}

#[tokio::test(start_paused = true)]
async fn a_closed_tab_and_a_reconnect_each_say_what_happened() {
    let app = App::new();
    let (mut page, session) = Page::with_counter(&app).await;
    let listed_before = app.aimed(&session, READ).await;
    let close = async move { drop(page.expect("run").await) };
    let (reply, ()) = tokio::join!(app.call(&session, READ, json!({})), close);
    assert!(reply["message"].as_str().unwrap().starts_with("The view went away"), "{reply}");

    let _again = Page::with_counter(&app).await;
    let (_, reply) = app.send(listed_before, json!({})).await;
    assert!(reply["message"].as_str().unwrap().contains("lost its connection"), "{reply}");
}
