//! Pages that are silent, slow, too many or wrong.

use std::time::Duration;

use futures_util::SinkExt as _;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use tokio_tungstenite::tungstenite::Message;

use crate::app::{App, ada, governance};
use crate::page::{Page, mounting, showing};

#[tokio::test(start_paused = true)]
async fn a_silent_page_is_dropped_at_the_third_heartbeat_and_a_live_one_is_renewed() {
    let app = App::new();
    let (mut page, opened) = (Page::open(&app).await, Instant::now());
    for seconds in [20, 40] {
        page.expect("ping").await;
        assert_eq!(opened.elapsed(), Duration::from_secs(seconds));
    }
    assert_eq!(page.farewell().await, "the page stopped answering pings");
    assert_eq!(opened.elapsed(), Duration::from_secs(60));

    let (mut page, opened) = (Page::open(&app).await, Instant::now());
    let reason = loop {
        match page.next().await {
            Ok(_) => page.send(json!("pong")).await,
            Err(reason) => break reason,
        }
    };
    assert_eq!(reason, "the connection is due for renewal");
    assert_eq!(opened.elapsed(), Duration::from_secs(30 * 60));
}

#[tokio::test(start_paused = true)]
async fn a_page_that_never_reads_is_dropped_after_10_seconds() {
    let app = App::new();
    let (mut page, session) = Page::with_counter(&app).await;
    let unmount = Message::text(r#"{"unmount":{"key":9}}"#);
    let (mut sent, began) = (0, Instant::now());
    while page.socket.send(unmount.clone()).await.is_ok() {
        sent += 1;
        assert!(sent < 10_000, "the server queues answers without bound");
    }
    assert_eq!(began.elapsed(), Duration::from_secs(10));
    assert!(app.harness.runtime().session(&ada(), &session.into()).is_none());
}

#[tokio::test(start_paused = true)]
async fn a_message_past_the_limit_ends_the_connection() {
    let app = App::new();
    let mut page = Page::open(&app).await;
    let padded = |bytes: usize| Message::text(" ".repeat(bytes - 6) + r#""pong""#);
    page.socket.send(padded(2 << 20)).await.unwrap();
    assert_eq!(page.ask(json!({"unmount": {"key": 1}})).await, Value::Null);
    assert!(page.socket.send(padded((2 << 20) + 1)).await.is_err(), "it was read to its end");
    assert!(page.farewell().await.contains("larger than 2 MiB"));
}

#[tokio::test(start_paused = true)]
async fn a_view_is_sent_at_most_32_calls_at_once() {
    let app = App::new();
    let (_page, session) = Page::with_counter(&app).await;
    let replies =
        join_all((0..40).map(|_| app.call(&session, "view_counter_read", json!({})))).await;
    let count = |code: &str| replies.iter().filter(|reply| reply["code"] == code).count();
    assert_eq!((count("TIMEOUT"), count("UNAVAILABLE")), (32, 8));
}

#[tokio::test(start_paused = true)]
async fn a_tab_too_many_is_told_which_setting_refuses_it() {
    let app = App::under(governance().max_sessions(1));
    let first = Page::open(&app).await;
    assert!(Page::connect(&app).await.farewell().await.contains("`max_sessions` is 1"));
    drop(first);
    sleep(Duration::from_millis(1)).await;
    Page::open(&app).await;
}

/// A panic on the server would end the stream with no reason given.
#[tokio::test(start_paused = true)]
async fn a_mangled_message_is_answered_or_ends_the_connection_with_a_reason() {
    let (app, mut random) = (App::new(), fastrand::Rng::with_seed(6));
    let samples = [
        mounting(&app, 1, "counter", json!({"unavailable": {"set": "No."}})),
        mounting(&app, 2, "account", showing(7)),
        json!({"update": {"key": 2, "revision": 2, "state": showing(8)}}),
        json!({"answer": {"id": 1, "outcome": {"output": [1, {"a": 2}]}}}),
        json!({"unmount": {"key": 1}}),
    ]
    .map(|sample| sample.to_string());
    let deep = "[".repeat(20_000) + &"]".repeat(20_000);
    let pieces = [
        "",
        "null",
        "-1",
        "1e999",
        "18446744073709551616",
        "\"",
        "{}",
        "\\ud800",
        "é\u{202e}",
        &deep,
    ];
    let (mut page, mut answered, mut ended) = (Page::open(&app).await, 0, 0);

    for _ in 0..1500 {
        let mut text = samples[random.usize(..samples.len())].clone();
        let colons: Vec<_> = text.match_indices(':').map(|(at, _)| at + 1).collect();
        // Half of the edits start at a value, where they are likeliest to leave valid JSON.
        let at = if random.bool() {
            colons[random.usize(..colons.len())]
        } else {
            random.usize(..text.len())
        };
        text.replace_range(
            at..text.len().min(at + random.usize(..3)),
            pieces[random.usize(..pieces.len())],
        );
        page.socket.send(Message::text(text.clone())).await.unwrap();
        // This is refused by name, which marks the end of the answers to the mangled one.
        let marker = json!({"view": "marker", "hash": capability_runtime::Digest::of(b"")});
        let marker = json!({"mount": {"key": 0, "revision": 0, "mounting": marker}});
        let _ = page.socket.send(Message::text(marker.to_string())).await;
        loop {
            match page.next().await {
                Ok(ack) if ack["error"].as_str().is_some_and(|it| it.contains("`marker`")) => {
                    answered += 1
                }
                Ok(_) => continue,
                Err(reason) => {
                    assert!(reason.contains("protocol"), "{reason} after {text:.200}");
                    (page, ended) = (Page::open(&app).await, ended + 1);
                }
            }
            break;
        }
    }
    assert!(answered > 200 && ended > 200, "{answered} answered, {ended} ended");
}
