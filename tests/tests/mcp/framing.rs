//! Bad lines, slow clients and the end of the input.

use std::time::Duration;

use capability_tests::mcp::governance;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt as _;

use crate::wire::*;

fn add(id: usize) -> Value {
    request(id, "tools/call", json!({"name": "add", "arguments": {"a": id, "b": 1}}))
}

#[tokio::test(start_paused = true)]
async fn a_bad_line_gets_a_clear_error_and_the_server_goes_on() {
    let mut client = Pipe::open(App::new().server(), LEGACY, json!({})).await;
    let deep = "[".repeat(100_000);
    let cases: [(&[u8], _); 9] = [
        (b"{\"jsonrpc\":\"2.0\",\"id\":4,\"method\":\"tools/ca", Some((-32700, json!(null)))),
        (b"\xff\xfe", Some((-32700, json!(null)))),
        (deep.as_bytes(), Some((-32700, json!(null)))),
        (b"[1]", Some((-32600, json!(null)))),
        (br#"{"jsonrpc":"1.0","id":4,"method":"ping"}"#, Some((-32600, json!(4)))),
        (br#"{"jsonrpc":"2.0","id":4,"method":"tools/call"}"#, Some((-32602, json!(4)))),
        (br#"{"jsonrpc":"1.0","method":"notifications/initialized"}"#, None),
        (br#"{"jsonrpc":"2.0","error":5}"#, None),
        (b" \r", None),
    ];
    for (line, expected) in cases {
        client.send_line(line).await;
        let heard = client.hear().await;
        let heard = heard
            .first()
            .map(|error| (error["error"]["code"].as_i64().unwrap(), error["id"].clone()));
        assert_eq!(heard, expected, "{:.60}", String::from_utf8_lossy(line));
    }
    client.send_line(format!("\u{feff}{}\r", add(1))).await;
    assert_eq!(said(&only(client.hear().await))["sum"], 2);
}

#[tokio::test(start_paused = true)]
async fn a_stray_response_before_the_handshake_does_not_end_the_connection() {
    let mut client = Pipe::silent(App::new().server(), LEGACY, json!({}));
    client.send(json!({"jsonrpc": "2.0", "id": 9, "result": {}})).await;
    let greeted = client.ask(initialize(LEGACY, &json!({}))).await;
    assert!(greeted["result"]["capabilities"]["tools"].is_object());
}

#[tokio::test(start_paused = true)]
async fn a_line_past_the_limit_is_refused_under_its_id_wherever_that_comes() {
    let app = App::governed(governance().max_input_bytes(1000));
    let mut client = Pipe::open(app.server(), LEGACY, json!({})).await;
    let just_over = client.ask(call("echo", json!({"value": "x".repeat(1000)}))).await;
    assert_eq!(said(&just_over)["code"], "INPUT_TOO_LARGE");

    let params =
        json!({"name": "echo", "arguments": {"id": 1, "value": r#"}\"id":2,{"#.repeat(50_000)}});
    client
        .send_line(format!(
            r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":"last"}}"#
        ))
        .await;
    client.send(add(1)).await;
    let heard = client.hear().await;
    assert_eq!((&heard[0]["id"], &heard[0]["error"]["code"]), (&json!("last"), &json!(-32600)));
    assert!(heard[0]["error"]["message"].as_str().unwrap().contains("max_input_bytes"));
    assert_eq!(said(&heard[1])["sum"], 2);
}

#[tokio::test(start_paused = true)]
async fn a_message_may_be_64_kib_larger_than_max_input_bytes_on_either_transport() {
    let app = App::governed(governance().max_input_bytes(1000));
    let (mut client, http) = (Pipe::open(app.server(), MODERN, json!({})).await, app.http());
    for (over, code, status) in [(0, None, 200), (1, Some(-32600), 413)] {
        let mut post = Post::new(add(1));
        post.body.resize(1000 + (64 << 10) + over, b' ');
        client.send_line(&post.body).await;
        assert_eq!(only(client.hear().await)["error"]["code"].as_i64(), code);
        assert_eq!(post.to(&http).await.status, status);
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_stops_reading_stops_the_server_from_taking_on_more() {
    for lane in [true, false] {
        let app = App::new();
        let server = if lane { app.server() } else { app.server().without_fast_lane() };
        let mut client = Pipe::open(server, LEGACY, json!({})).await;
        for id in 0..400 {
            client
                .send(request(
                    id,
                    "tools/call",
                    json!({"name": "filler", "arguments": {"bytes": 20_000}}),
                ))
                .await;
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
        let ran = app.books.history().len();
        assert!(ran < if lane { 30 } else { 300 }, "{ran}");
        assert_eq!(client.lines(Duration::from_secs(1)).await.len(), 400);
    }
}

#[tokio::test(start_paused = true)]
async fn more_calls_than_fit_in_flight_wait_their_turn_and_are_refused_if_none_ends_in_10_seconds()
{
    let slow = |id, pause_ms| {
        request(id, "tools/call", json!({"name": "transfer", "arguments": {"pause_ms": pause_ms}}))
    };
    for (pause_ms, refused) in [(9_999, 0), (10_001, 44)] {
        let app = App::new();
        let mut client = Pipe::open(app.server(), LEGACY, json!({})).await;
        for id in 0..300 {
            client.send(slow(id, pause_ms)).await;
        }
        let heard = client.hear_for(Duration::from_secs(100)).await;
        assert_eq!(
            (heard.len(), heard.iter().filter(|one| one.get("error").is_some()).count()),
            (300, refused)
        );
        assert_eq!(app.books.history().len(), 2 * (300 - refused));
    }
}

#[tokio::test(start_paused = true)]
async fn all_that_was_sent_before_the_end_of_the_input_is_answered() {
    let mut client = Pipe::silent(App::new().server(), LEGACY, json!({}));
    client.send(initialize(LEGACY, &json!({}))).await;
    for id in 2..100 {
        client.send(add(id)).await;
    }
    let without_a_newline = call("transfer", json!({"pause_ms": 7000})).to_string();
    client.input.write_all(without_a_newline.as_bytes()).await.unwrap();
    client.input.shutdown().await.unwrap();
    let heard = client.hear_for(Duration::from_secs(60)).await;
    assert_eq!(heard.iter().filter(|one| one["result"]["isError"] == false).count(), 99);
    client.server.await.unwrap().unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_write_that_outlasts_the_input_by_20_seconds_is_reported_as_unknown_and_still_finishes() {
    let unknown = Some("OUTCOME_UNKNOWN");
    for (pause_ms, code) in [(19_999, None), (20_001, unknown), (100_000, unknown)] {
        let app = App::new();
        let mut client = Pipe::open(app.server(), MODERN, json!({})).await;
        client.send(call("transfer", json!({"pause_ms": pause_ms}))).await;
        client.input.shutdown().await.unwrap();
        let answer = said(&only(client.hear_for(Duration::from_secs(500)).await));
        assert_eq!(answer["code"].as_str(), code, "{pause_ms}");
        client.server.await.unwrap().unwrap();
        assert_eq!(app.books.history(), ["debit", "credit"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_vanishes_mid_write_is_no_error_and_the_write_finishes() {
    let app = App::new();
    let mut client = Pipe::open(app.server(), MODERN, json!({})).await;
    client.send(with_progress(call("transfer", json!({"pause_ms": 1000})))).await;
    let server = { client }.server;
    server.await.unwrap().unwrap();
    assert_eq!(app.books.history(), ["debit", "credit"]);
}
