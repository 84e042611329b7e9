//! The module and its hook in real Chromium, against this suite's application.

use axum::response::Html;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::process::Command;

use crate::app::App;

#[tokio::test]
#[ignore = "needs Node and Chromium"]
async fn the_module_and_the_hook_work_in_chromium() {
    let app = App::new();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let blank = get(async || Html("<!doctype html><title>Blank</title><main></main>"));
    tokio::spawn(axum::serve(listener, app.router.clone().route("/", blank)).into_future());

    let status = Command::new("node")
        .args(["--test", "--test-concurrency=1", "module.test.mjs", "react.test.mjs"])
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/interop/browser"))
        .env("APP_ORIGIN", origin)
        .status();
    assert!(status.await.unwrap().success());
}
