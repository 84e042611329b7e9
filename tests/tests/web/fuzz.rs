//! A page that says anything.

use std::cell::Cell;

use capability_tests::fuzz::{damage, holds};
use futures_util::SinkExt as _;
use proptest::collection::vec;
use serde_json::json;
use tokio_tungstenite::tungstenite::Message;

use crate::app::{App, ada};
use crate::page::{Page, mounting, showing};

#[test]
fn a_damaged_message_is_answered_or_ends_its_own_tab_and_no_call_hangs() {
    let tokio =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let tokio = tokio.unwrap();
    let app = tokio.block_on(async { App::new() });
    let messages = [
        mounting(&app, 1, "counter", json!({"unavailable": {"set": "Not now."}})),
        mounting(&app, 2, "account", showing(7)),
        mounting(&app, 3, "note", json!({})),
        json!({"update": {"key": 2, "revision": 2, "state": showing(8)}}),
        json!({"unmount": {"key": 1}}),
        json!({"answer": {"id": 1, "outcome": {"output": 5}}}),
        json!({"answer": {"id": 1, "outcome": {"refusal": "No."}}}),
    ];
    let telling = json!([1, 2, "counter", "account", "stale", {"close": {"pin": "1"}}]);
    let (survived, ended) = (Cell::new(0), Cell::new(0));
    holds(vec((0..messages.len(), damage(telling)), 1..3), |script| {
        tokio.block_on(async {
            let (mut page, session) = Page::with_counter(&app).await;
            let request = app.aimed(&session, "view_counter_read").await;
            let talk = async {
                page.expect("run").await;
                for (message, damage) in &script {
                    let text = damage.done_to(messages[*message].clone());
                    drop(page.socket.send(Message::text(text)).await);
                }
                drop(page.socket.close(None).await);
                page.farewell().await
            };
            let ((_, reply), farewell) = tokio::join!(app.send(request, json!({})), talk);
            assert!(reply.is_u64() || reply["status"] == "error", "{reply}");
            assert_ne!(reply["code"], "TIMEOUT");
            // A task that panics drops its socket with no goodbye.
            assert!(!farewell.contains("Reset"), "{farewell}");
            let count =
                if farewell.contains("not in this server's protocol") { &ended } else { &survived };
            count.update(|n| n + 1);
            assert!(app.harness.runtime().session(&ada(), &session.into()).is_none());
            app.harness.advance(std::time::Duration::from_secs(1));
        });
    });
    assert!(survived.get() > 200 && ended.get() > 200, "{survived:?} {ended:?}");
    assert_eq!(app.journal(), [""; 0], "a page runs no domain capability by itself");
}
