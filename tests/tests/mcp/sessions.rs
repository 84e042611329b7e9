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
