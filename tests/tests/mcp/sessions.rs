//! HTTP clients of revisions before 2026-07-28.

use std::time::Duration;

use capability_runtime::Actor;
use capability_surfaces::mcp::Http;
use futures_util::StreamExt as _;
use serde_json::{Value, json};

use crate::wire::*;

async fn open(http: &Http, capabilities: Value) -> String {
    Post::legacy(&initialize(LEGACY, &capabilities))
        .to(http)
        .await
        .header("mcp-session-id")
        .to_owned()
}

fn within(session: &str, message: &Value) -> Post {
    Post::legacy(message).add("mcp-session-id", session)
}

#[tokio::test(start_paused = true)]
async fn another_actors_session_looks_like_none() {
    let http = App::new().http();
    let session = open(&http, json!({})).await;
    for method in ["POST", "GET", "DELETE"] {
        let as_eve =
            |session| Post { method, ..within(session, &list()).set("x-user", "eve") }.to(&http);
        let (mut stolen, mut invented) = (as_eve(&session).await, as_eve("invented").await);
        assert_eq!((stolen.status, stolen.text().await), (invented.status, invented.text().await));
        assert!(method == "DELETE" || stolen.status == 404);
    }
    let whoami = within(&session, &call("whoami", json!({}))).to(&http).await.json().await;
    assert_eq!(said(&whoami), "user ada");
}

#[tokio::test(start_paused = true)]
async fn an_actor_has_64_sessions_and_then_the_one_unused_longest_goes() {
    let (http, mut sessions) = (App::new().http(), Vec::new());
    for _ in 0..64 {
        sessions.push(open(&http, json!({})).await);
    }
    let status = async |session: &str| within(session, &list()).to(&http).await.status;
    assert_eq!(status(&sessions[0]).await, 200);
    open(&http, json!({})).await;
    for (at, session) in sessions.iter().enumerate() {
        assert_eq!(status(session).await, if at == 1 { 404 } else { 200 }, "{at}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_session_carries_the_link_and_the_call_ends_once_the_page_is_used() {
    let app = App::new();
    let http = app.http();
    let session = open(&http, json!({"elicitation": {"form": {}, "url": {}}})).await;
    let mut events = within(&session, &call("write_off", json!({"id": 7}))).to(&http).await;
    let asked = only(events.hear().await);
    assert_eq!(asked["params"]["mode"], "url");
    let opened = json!({"jsonrpc": "2.0", "id": asked["id"], "result": {"action": "accept"}});
    assert_eq!(within(&session, &opened).to(&http).await.status, 202);
    assert!(events.hear().await.is_empty());
    let id = asked["params"]["elicitationId"].as_str().unwrap().into();
    app.runtime.approvals().approve(&id, &Actor::user("ada")).await.unwrap();
    assert_eq!(said(&events.json().await)["id"], 7);
}

#[tokio::test(start_paused = true)]
async fn without_sessions_any_replica_serves_an_earlier_client() {
    let app = App::new();
    let replica = || app.server().without_sessions().http(URL, identity()).unwrap();
    assert_eq!(open(&replica(), json!({"elicitation": {"url": {}}})).await, "");
    let waiting =
        Post::legacy(&call("write_off", json!({"id": 7}))).to(&replica()).await.json().await;
    assert_eq!(said(&waiting)["status"], "approval_required");
}

#[tokio::test(start_paused = true)]
async fn closing_the_endpoint_ends_the_stream_that_a_client_holds_open() {
    let http = App::new().http();
    let session = open(&http, json!({})).await;
    let mut events = Post { method: "GET", ..within(&session, &list()) }.to(&http).await;
    events.text().await;
    let mut next = async || tokio::time::timeout(Duration::from_secs(1), events.body.next()).await;
    assert!(next().await.is_err());
    http.close();
    assert!(next().await.unwrap().is_none());
}

/// All that a client of `version` is sent: for its handshake, a call with progress, and the start of its own stream.
async fn streams(version: &str) -> [String; 3] {
    let http = App::new().http();
    let speaking = |post: Post| match version {
        // The header came with the next revision.
        "2024-11-05" | "2025-03-26" => post.without("mcp-protocol-version"),
        _ => post.set("mcp-protocol-version", version),
    };
    let handshake = Post::legacy(&initialize(version, &json!({}))).without("mcp-protocol-version");
    let opened = handshake.to(&http).await;
    let session = opened.header("mcp-session-id").to_owned();
    let count = with_progress(call("count", json!({"steps": 1, "pause_ms": 0})));
    let called = speaking(within(&session, &count)).to(&http).await;
    let held = speaking(Post { method: "GET", ..within(&session, &list()) }).to(&http).await;
    let text = async |reply: Reply, most| {
        let chunks: Vec<_> = reply.body.take(most).map(Result::unwrap).collect().await;
        String::from_utf8(chunks.concat()).unwrap()
    };
    [text(opened, usize::MAX).await, text(called, usize::MAX).await, text(held, 3).await]
}

/// The data of each event, as a client that makes one of every blank line reads it.
fn events(stream: &str) -> Vec<&str> {
    let ended = stream.split_inclusive("\n\n").filter(|event| event.ends_with("\n\n"));
    let data = ended.map(|event| event.lines().find_map(|line| line.strip_prefix("data:")));
    data.map(|data| data.unwrap_or_default().trim()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_client_before_2025_11_25_gets_no_empty_event_and_its_streams_are_still_kept_alive() {
    for version in ["2024-11-05", "2025-03-26", "2025-06-18"] {
        let streams = streams(version).await;
        let events = streams.each_ref().map(|stream| events(stream));
        assert_eq!(events.each_ref().map(Vec::len), [1, 2, 0], "{streams:?}");
        assert!(events.concat().iter().all(|data| data.parse::<Value>().is_ok()), "{streams:?}");
        assert_eq!(streams[2], ":\n:\n:\n");
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_of_2025_11_25_gets_the_empty_event_from_which_it_can_resume() {
    let [_, called, _] = streams(LEGACY).await;
    assert_eq!(events(&called)[0], "");
    assert!(called.split("\n\n").next().unwrap().contains("id:"), "{called}");
}
