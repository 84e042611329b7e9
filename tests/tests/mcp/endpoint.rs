//! Who and what the HTTP endpoint lets in.

use std::time::Duration;

use axum::body::{Body, Bytes};
use capability_surfaces::mcp::{Denial, Identity};
use capability_tests::mcp::governance;
use futures_util::{StreamExt as _, stream};
use serde_json::json;

use crate::wire::*;

fn whoami() -> Post {
    Post::new(call("whoami", json!({})))
}

fn chunks(items: impl futures_util::Stream<Item = Vec<u8>> + Send + 'static) -> Body {
    Body::from_stream(items.map(Ok::<_, std::io::Error>))
}

#[tokio::test(start_paused = true)]
async fn every_request_has_its_own_actor_and_none_is_anonymous() {
    let http = App::new().http();
    assert_eq!(said(&whoami().to(&http).await.json().await), "user ada");
    assert_eq!(said(&whoami().set("x-user", "bob").to(&http).await.json().await), "user bob");
    for method in ["POST", "GET", "DELETE"] {
        let refused = Post { method, ..whoami().without("x-user") }.to(&http).await;
        assert_eq!(
            (refused.status.as_u16(), refused.header("www-authenticate")),
            (401, r#"Bearer realm="mcp""#)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_resolvers_reason_cannot_break_out_of_the_challenge() {
    let identity =
        Identity::resolver(|_| async { Err(Denial::Invalid("a\", scope=\"x\r\ny".into())) });
    let refused = whoami().to(&App::new().server().http(URL, identity).unwrap()).await;
    let expected =
        r#"Bearer realm="mcp", error="invalid_token", error_description="a?, scope=?x??y""#;
    assert_eq!(refused.header("www-authenticate"), expected);
}

#[tokio::test(start_paused = true)]
async fn lists_vary_by_actor_and_narrow_by_tags() {
    let http = App::new().http();
    let listed = async |user, path: &str| {
        Post { path: path.into(), ..Post::new(list()).set("x-user", user) }
            .to(&http)
            .await
            .json()
            .await
    };
    assert!(names(&listed("pat", "/mcp").await).contains(&"salaries"));
    assert!(!names(&listed("ada", "/mcp").await).contains(&"salaries"));
    let narrowed = listed("pat", "/mcp?x=1&tags=other%2Cmath").await;
    assert_eq!(
        (names(&narrowed), &narrowed["result"]["cacheScope"]),
        (vec!["add", "exact"], &json!("private"))
    );
}

#[tokio::test(start_paused = true)]
async fn only_the_endpoints_own_host_and_origin_and_those_allowed_are_served() {
    let http =
        App::new().http().allow_host("internal").allow_origin("https://app.example:443/").unwrap();
    let cases = [
        ("host", "LEDGER.example:443", 200),
        ("host", "internal:8080", 200),
        ("host", "localhost", 403),
        ("host", "ledger.example.evil.example", 403),
        ("host", "evil.example:ledger.example", 403),
        ("origin", "https://ledger.example", 200),
        ("origin", "https://app.example", 200),
        ("origin", "http://ledger.example", 403),
        ("origin", "https://ledger.example:8443", 403),
        ("origin", "null", 403),
    ];
    for (name, value, status) in cases {
        assert_eq!(whoami().set(name, value).to(&http).await.status, status, "{name}: {value}");
    }
    assert_eq!(whoami().without("host").to(&http).await.status, 403);
    assert_eq!(whoami().add("host", "evil.example").to(&http).await.status, 403);

    let local = App::new().server().http("http://127.0.0.1:8000/mcp", identity()).unwrap();
    let from = |origin| whoami().set("host", "localhost:8000").set("origin", origin).to(&local);
    assert_eq!(from("http://localhost:8000").await.status, 200);
    assert_eq!(from("http://localhost:9000").await.status, 403);
}

#[tokio::test(start_paused = true)]
async fn an_unusable_url_is_refused_at_start_up() {
    for url in [
        "/mcp",
        "ftp://ledger.example/mcp",
        "https://ledger.example/mcp?x",
        "https://u:p@ledger.example/mcp",
    ] {
        assert!(App::new().server().http(url, identity()).is_err(), "{url}");
    }
}

#[tokio::test(start_paused = true)]
async fn oversized_slow_truncated_and_malformed_bodies_are_refused_and_the_server_goes_on() {
    let http = App::governed(governance().max_input_bytes(1000)).http();
    let drip = stream::repeat(vec![b' ']).then(async |byte| {
        tokio::time::sleep(Duration::from_secs(1)).await;
        byte
    });
    let cut_short = stream::iter([Ok(Bytes::from("{")), Err(std::io::Error::other("reset"))]);
    let cases = [
        (Body::from(vec![b' '; 100_000]), 413),
        (chunks(stream::repeat(vec![b' '; 1000])), 413),
        (chunks(stream::pending()), 408),
        (chunks(drip), 408),
        (Body::from_stream(cut_short), 400),
        (Body::from("{\"jsonrpc\":"), 400),
        (Body::from("[".repeat(50_000)), 400),
        (Body::empty(), 400),
    ];
    for (body, status) in cases {
        let refused = whoami().streaming(body, &http).await;
        assert_eq!(refused.status, status);
        assert!(refused.json().await["error"]["message"].is_string());
    }
    let in_pieces =
        chunks(stream::iter(whoami().body.chunks(7).map(<[u8]>::to_vec).collect::<Vec<_>>()));
    assert_eq!(said(&whoami().streaming(in_pieces, &http).await.json().await), "user ada");
}

#[tokio::test(start_paused = true)]
async fn unfinished_large_bodies_share_a_memory_cap_that_small_requests_pass() {
    let http = App::new().http();
    let megabytes = Bytes::from(vec![b' '; 4 << 20]);
    let stalled = (0..40).map(|_| {
        let body =
            stream::iter([Ok::<_, std::io::Error>(megabytes.clone())]).chain(stream::pending());
        whoami().streaming(Body::from_stream(body), &http)
    });
    let (stalled, small) =
        tokio::join!(biased; futures_util::future::join_all(stalled), whoami().to(&http));
    let count = |status| stalled.iter().filter(|reply| reply.status == status).count();
    assert_eq!((count(408), count(503), small.status.as_u16()), (16, 24, 200));
}

#[tokio::test(start_paused = true)]
async fn hanging_up_stops_a_read_and_lets_a_write_finish() {
    for lane in [true, false] {
        let app = App::new();
        let server = if lane { app.server() } else { app.server().without_fast_lane() };
        let http = server.http(URL, identity()).unwrap();
        for slow in [
            call("count", json!({"steps": 5, "pause_ms": 100})),
            call("transfer", json!({"pause_ms": 100})),
        ] {
            let waited =
                tokio::time::timeout(Duration::from_millis(10), Post::new(slow.clone()).to(&http))
                    .await;
            assert!(waited.is_err());
            tokio::time::sleep(Duration::from_secs(5)).await;
            assert_eq!(
                Post::new(with_progress(slow)).to(&http).await.header("content-type"),
                "text/event-stream"
            );
            tokio::time::sleep(Duration::from_secs(5)).await;
        }
        assert_eq!(app.books.history(), ["debit", "credit", "debit", "credit"]);
    }
}
