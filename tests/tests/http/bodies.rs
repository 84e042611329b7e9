//! Bodies that are too large, too slow, cut short or not text.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, Bytes};
use futures_util::{FutureExt as _, Stream, StreamExt as _, stream};
use serde_json::json;
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};

use crate::shop::{Answer, MAX_INPUT_BYTES, Shop, post, request};

fn streamed(chunks: impl Stream<Item = impl Into<Bytes>> + Send + 'static) -> Body {
    Body::from_stream(chunks.map(|chunk| io::Result::<Bytes>::Ok(chunk.into())))
}

async fn measure(shop: &Shop, body: impl Into<Body>) -> Answer {
    shop.send(post("ada", "/capabilities/length"), body).await
}

fn text_of_size(bytes: usize) -> String {
    format!(r#"{{"text":"{}"}}"#, "x".repeat(bytes - r#"{"text":""}"#.len()))
}

/// Spaces without end, and a count of the bytes that were taken.
fn endless() -> (Body, Arc<AtomicUsize>) {
    let taken = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&taken);
    let spaces = stream::repeat(Bytes::from_static(&[b' '; 1024]));
    (
        streamed(spaces.inspect(move |chunk| _ = count.fetch_add(chunk.len(), Ordering::SeqCst))),
        taken,
    )
}

#[tokio::test]
async fn a_body_at_the_limit_is_read_and_one_byte_more_is_not() {
    let shop = Shop::open();
    let pieces: Vec<_> =
        text_of_size(MAX_INPUT_BYTES).as_bytes().chunks(9999).map(Vec::from).collect();
    assert_eq!(measure(&shop, streamed(stream::iter(pieces))).await.json, MAX_INPUT_BYTES - 11);

    let over = measure(&shop, text_of_size(MAX_INPUT_BYTES + 1)).await;
    assert_eq!(over.refusal(), (413, "INPUT_TOO_LARGE"));
    assert!(over.text.contains("max_input_bytes"));
}

#[tokio::test]
async fn an_endless_body_is_read_only_up_to_the_limit() {
    let (body, taken) = endless();
    assert_eq!(measure(&Shop::open(), body).await.status, 413);
    assert_eq!(taken.load(Ordering::SeqCst), MAX_INPUT_BYTES + 1024);
}

#[tokio::test]
async fn a_strangers_body_is_not_read_at_all() {
    let (body, taken) = endless();
    let stranger =
        request("POST", "/capabilities/length").header("content-type", "application/json");
    assert_eq!(Shop::open().send(stranger, body).await.status, 401);
    assert_eq!(taken.load(Ordering::SeqCst), 0);
}

#[tokio::test(start_paused = true)]
async fn a_body_may_be_silent_for_5_seconds_and_take_30_in_all() {
    let shop = Shop::open();
    let dripped = async |pauses: &[u64]| {
        let spaces = stream::iter(pauses.to_vec())
            .then(|millis| tokio::time::sleep(Duration::from_millis(millis)).map(|()| " "));
        measure(&shop, streamed(stream::iter([r#"{"text":""}"#]).chain(spaces))).await
    };
    assert_eq!(dripped(&[4_999]).await.status, 200);
    assert_eq!(dripped(&[5_001]).await.refusal(), (408, "TIMEOUT"));

    let after_28_seconds = |last| [&[4_000; 7][..], &[last]].concat();
    assert_eq!(dripped(&after_28_seconds(1_999)).await.status, 200);
    assert_eq!(dripped(&after_28_seconds(2_001)).await.refusal(), (408, "TIMEOUT"));
}

#[tokio::test(start_paused = true)]
async fn large_bodies_share_a_cap_that_small_calls_are_free_of() {
    let shop = Shop::open();
    let large = Bytes::from(text_of_size(MAX_INPUT_BYTES));
    let stalled = || streamed(stream::iter([large.clone()]).chain(stream::pending()));
    let mut held: Vec<_> = (0..16).map(|_| Box::pin(measure(&shop, stalled()))).collect();
    assert!(held.iter_mut().all(|request| request.now_or_never().is_none()));

    let crowded = measure(&shop, large.clone()).await;
    assert_eq!(crowded.refusal(), (503, "UNAVAILABLE"));
    assert_eq!(crowded.headers["retry-after"], "1");
    assert_eq!(measure(&shop, text_of_size(1000)).await.status, 200);

    held.pop();
    assert_eq!(measure(&shop, large.clone()).await.status, 200);
    assert_eq!(measure(&shop, large.clone()).await.status, 200);
}

#[tokio::test]
async fn a_body_that_is_not_plain_utf8_is_refused() {
    let shop = Shop::open();
    assert_eq!(
        measure(&shop, &b"{\"text\": \"\xff\"}"[..]).await.refusal(),
        (400, "INPUT_INVALID")
    );
    let zipped = post("ada", "/capabilities/length").header("content-encoding", "gzip");
    assert_eq!(shop.send(zipped, json!({"text": ""}).to_string()).await.status, 415);
}

#[tokio::test]
async fn on_a_real_connection_bad_framing_runs_nothing_and_the_server_goes_on() {
    let shop = Shop::open();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, shop.router.clone()).into_future());

    let head = "POST /shops/1/capabilities/pay HTTP/1.1\r\nhost: shop.example\r\ncookie: ada\r\n\
                content-type: application/json\r\nconnection: close\r\n";
    for (rest, hangs_up, status, paid) in [
        // What did arrive is a whole, valid call.
        ("content-length: 99\r\n\r\n{\"cents\":1}", true, "400", 0),
        ("transfer-encoding: chunked\r\n\r\nb\r\n{\"cents\":1}\r\nzz\r\n", false, "400", 0),
        ("content-length: 99999999999\r\n\r\n", false, "413", 0),
        ("content-length: 11\r\n\r\n{\"cents\":1}", false, "200", 1),
    ] {
        let mut connection = TcpStream::connect(address).await.unwrap();
        connection.write_all(format!("{head}{rest}").as_bytes()).await.unwrap();
        if hangs_up {
            connection.shutdown().await.unwrap();
        }
        let mut response = String::new();
        connection.read_to_string(&mut response).await.unwrap();
        assert_eq!((response.split(' ').nth(1), shop.paid()), (Some(status), paid), "{rest}");
    }
}
