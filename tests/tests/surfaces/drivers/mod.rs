//! A client for each surface, which speaks its wire format and nothing else.

pub mod direct;
pub mod mcp;
pub mod model;
pub mod webmcp;

use axum::Router;
use axum::body::Body;
use axum::http::request::Builder;
use capability_runtime::{Actor, Runtime, Surface};
use futures_util::future::LocalBoxFuture;
use serde_json::Value;
use tower::ServiceExt as _;

pub type Way = &'static dyn Driver;

pub trait Driver {
    fn surface(&self) -> Surface;

    /// The names that `actor` is offered, in the order given.
    fn list<'a>(
        &'a self,
        runtime: &'a Runtime,
        actor: &'a Actor,
    ) -> LocalBoxFuture<'a, Vec<String>>;

    /// Sends `arguments` as they are written. Dropping the future is the caller going away.
    fn call<'a>(
        &'a self,
        runtime: &'a Runtime,
        actor: &'a Actor,
        name: &'a str,
        arguments: &'a str,
    ) -> LocalBoxFuture<'a, Heard>;
}

/// The answer to a call.
#[derive(Debug, PartialEq)]
pub struct Heard {
    /// The output, or the object that every surface sends in its place.
    pub json: Value,
    /// Everything that came back, envelope and headers included.
    pub wire: String,
}

impl Heard {
    /// The error's code, `approval_required` or `ok`.
    pub fn outcome(&self) -> &str {
        self.json["code"].as_str().or(self.json["status"].as_str()).unwrap_or("ok")
    }
}

/// One HTTP exchange: its status, its body, and all of it as text.
async fn exchange(router: Router, request: Builder, body: String) -> (u16, Value, String) {
    let request =
        request.header("content-type", "application/json").body(Body::from(body)).unwrap();
    let (head, body) = router.oneshot(request).await.unwrap().into_parts();
    let body =
        String::from_utf8(axum::body::to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
    let json =
        serde_json::from_str(&body).unwrap_or_else(|error| panic!("{error} in {head:?} {body}"));
    (head.status.as_u16(), json, format!("{head:?} {body}"))
}

fn names(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|tool| tool[key].as_str().unwrap().to_owned()).collect()
}
