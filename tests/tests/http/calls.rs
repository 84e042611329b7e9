//! Listing and calling.

use serde_json::json;

use crate::shop::{Shop, post, request};

#[tokio::test]
async fn a_success_is_the_output_itself_and_the_audit_knows_its_call_id() {
    let shop = Shop::open();
    let answer = shop.send(post("ada", "/capabilities/whoami"), ()).await;
    assert_eq!((answer.status, &answer.json), (200, &json!("ada on direct")));
    let audit = shop.app.audit().await.unwrap();
    assert_eq!(answer.headers["capability-call-id"], audit[0].call_id.to_string());
}

#[tokio::test]
async fn the_list_holds_only_what_this_person_may_call_here() {
    let shop = Shop::open();
    let lists = async |who, id| {
        let listed = shop.get(who, "/capabilities").await.json;
        listed.as_array().unwrap().iter().any(|capability| capability["id"] == id)
    };
    assert!(lists("ada", "pay").await && lists("owner", "salaries").await);
    assert!(!lists("ada", "salaries").await && !lists("owner", "for_models").await);
}

#[tokio::test(start_paused = true)]
async fn each_kind_of_failure_has_its_status() {
    let shop = Shop::open();
    let deep = "[".repeat(40_000);
    for (id, body, expected) in [
        ("pay", r#"{"cents": 1"#, (400, "INPUT_INVALID")),
        ("pay", r#"{"cents": 1001}"#, (422, "INPUT_INVALID")),
        ("pay", r#"{"cents": "1"}"#, (422, "INPUT_INVALID")),
        ("pay", r#"{"cents": 1, "actor": "rita"}"#, (422, "INPUT_INVALID")),
        ("pay", &deep, (413, "INPUT_TOO_LARGE")),
        ("pay", r#"{"cents": 900}"#, (403, "POLICY_DENIED")),
        ("pay", r#"{"cents": 1, "card": "1"}"#, (409, "DOMAIN_ERROR")),
        ("broken", "", (500, "INTERNAL")),
        ("slow_read", "", (504, "TIMEOUT")),
        ("slow_write", "", (500, "OUTCOME_UNKNOWN")),
    ] {
        let answer = shop.send(post("ada", &format!("/capabilities/{id}")), body.to_owned()).await;
        assert_eq!(answer.refusal(), expected, "{id} {body:.40}");
        assert!(!answer.text.contains("hunter2") && !answer.headers.contains_key("retry-after"));
    }
    assert_eq!(shop.paid(), 0);
}

#[tokio::test]
async fn unknown_unexposed_and_hidden_are_answered_alike_whatever_is_sent() {
    let shop = Shop::open();
    let oversized = vec![b' '; 5 << 20];
    let bodies: [&[u8]; 5] = [b"{}", br#"{"x": 1}"#, b"{", b"\xff", &oversized];
    for (method, body) in bodies.map(|body| ("POST", body)).into_iter().chain([("GET", &[][..])]) {
        let ask = async |id| {
            let request = post("ada", &format!("/capabilities/{id}")).method(method);
            shop.send(request, body.to_vec()).await
        };
        let unknown = ask("nothing").await;
        for id in ["for_models", "salaries", "%FF", "%00"] {
            assert_eq!(ask(id).await, unknown, "{method} {id}");
        }
    }
    assert_eq!(
        shop.post("ada", "/capabilities/salaries", json!({})).await.refusal(),
        (404, "NOT_FOUND")
    );
    assert_eq!(shop.post("owner", "/capabilities/salaries", json!({})).await.status, 200);
}

#[tokio::test]
async fn a_get_calls_nothing() {
    let shop = Shop::open();
    let answer =
        shop.send(request("GET", "/capabilities/pay?cents=1").header("cookie", "ada"), ()).await;
    assert_eq!(answer.status, 405);
    assert_eq!(answer.headers["allow"], "POST");
}

#[tokio::test]
async fn a_rate_limit_says_how_long_to_wait() {
    let shop = Shop::open();
    assert_eq!(shop.post("ada", "/capabilities/scarce", json!({})).await.status, 200);
    let limited = shop.post("ada", "/capabilities/scarce", json!({})).await;
    assert_eq!(limited.refusal(), (429, "RATE_LIMITED"));

    let wait = limited.headers["retry-after"].to_str().unwrap().parse().unwrap();
    assert!(wait <= 60);
    shop.app.advance(std::time::Duration::from_secs(wait));
    assert_eq!(shop.post("ada", "/capabilities/scarce", json!({})).await.status, 200);
}

#[tokio::test]
async fn an_idempotency_key_makes_a_repeat_safe() {
    let shop = Shop::open();
    let pay = async |who, key, cents: u32| {
        let request = post(who, "/capabilities/pay").header("idempotency-key", key);
        shop.send(request, json!({"cents": cents}).to_string()).await
    };
    let (first, repeat) = tokio::join!(pay("ada", "k1", 10), pay("ada", "\"k1\"", 10));
    assert_eq!((&first.json, &repeat.json, shop.paid()), (&json!(10), &json!(10), 10));
    let replayed = [first, repeat].map(|answer| answer.headers.contains_key("capability-replayed"));
    assert_ne!(replayed[0], replayed[1]);

    assert_eq!(pay("ada", "k1", 11).await.refusal(), (422, "IDEMPOTENCY_CONFLICT"));
    assert_eq!(pay("bob", "k1", 10).await.json, 20);
}

#[tokio::test]
async fn a_key_that_cannot_be_used_stops_the_call() {
    let shop = Shop::open();
    let long = "k".repeat(256);
    for keys in [&[""][..], &["\"\""], &[&long], &["é"], &["a", "b"]] {
        let request = (keys.iter()).fold(post("ada", "/capabilities/pay"), |request, &key| {
            request.header("idempotency-key", key.as_bytes())
        });
        assert_eq!(
            shop.send(request, r#"{"cents": 1}"#).await.refusal(),
            (400, "INPUT_INVALID"),
            "{keys:?}"
        );
    }
    assert_eq!(shop.paid(), 0);
}

#[tokio::test]
async fn a_key_may_have_1_to_255_characters_not_counting_its_quotes() {
    let shop = Shop::open();
    for key in ["k".to_owned(), "k".repeat(255), format!("\"{}\"", "q".repeat(255))] {
        let request = post("ada", "/capabilities/pay").header("idempotency-key", &key);
        assert_eq!(shop.send(request, r#"{"cents": 1}"#).await.status, 200, "{key}");
    }
}
