//! A small application behind the routes, and a browser to visit it with.

use std::sync::atomic::{AtomicU32, Ordering};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::request::Builder;
use axum::http::{HeaderMap, Request};
use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use capability_surfaces::{SignIn, http};
use serde_json::Value;
use tower::ServiceExt as _;

pub const MAX_INPUT_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Till(AtomicU32);

#[derive(Deserialize, JsonSchema)]
struct Payment {
    #[schemars(range(max = 1000))]
    cents: u32,
    card: Option<Secret<String>>,
}

/// Pays out, and returns the total so far.
#[capability(side_effect = "external", risk = "high", expose(direct, mcp), summary = "Pay {cents}")]
async fn pay(till: State<Till>, payment: Payment) -> Result<u32> {
    if payment.card.is_some_and(|card| card.expose() != "4242") {
        return Err(Error::domain("The card is not known."));
    }
    Ok(till.0.fetch_add(payment.cents, Ordering::SeqCst) + payment.cents)
}

/// Says who is asking, and how.
#[capability(side_effect = "read", risk = "low", expose(direct))]
async fn whoami(call: Call) -> String {
    format!("{} on {}", call.actor().id(), call.surface())
}

/// Measures a text.
#[capability(side_effect = "none", risk = "low", expose(direct))]
async fn length(text: String) -> usize {
    text.len()
}

/// Only models may call this.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
async fn for_models() {}

/// Only the owner may know of this.
#[capability(side_effect = "read", risk = "low", expose(direct))]
async fn salaries() {}

/// May be called once a minute.
#[capability(side_effect = "read", risk = "low", expose(direct))]
async fn scarce() {}

/// Fails for a reason that must stay private.
#[capability(side_effect = "read", risk = "low", expose(direct))]
async fn broken() -> Result<()> {
    Err("the password is hunter2".into())
}

/// Reads for longer than it may.
#[capability(side_effect = "read", risk = "low", expose(direct), timeout = "1s")]
async fn slow_read() {
    std::future::pending().await
}

/// Writes for longer than it may.
#[capability(side_effect = "write", risk = "low", expose(direct), timeout = "1s")]
async fn slow_write() {
    std::future::pending().await
}

pub fn person(name: &str) -> Actor {
    match name {
        "rita" => Actor::user(name).with_role("reviewer"),
        _ => Actor::user(name),
    }
}

/// Believes any cookie, so that every refusal in these tests is the routes' own.
pub fn sign_in() -> SignIn {
    SignIn::new(async |request| {
        request.headers.get("cookie").map(|name| Ok(person(name.to_str()?))).transpose()
    })
}

pub struct Shop {
    pub app: Harness,
    pub router: Router,
    till: State<Till>,
}

impl Shop {
    pub fn open() -> Self {
        Self::with(sign_in())
    }

    pub fn with(sign_in: SignIn) -> Self {
        let governance = Governance::new(capabilities![self])
            .reviewers("reviewer")
            .hide_for::<salaries>("owner-only", |actor| actor.id() != "owner")
            .rate_limit_for::<scarce>(Rate::per_minute(1))
            .policy_for::<pay>("size", |_, payment| match payment.cents {
                ..500 => Verdict::Allow,
                500..900 => Verdict::review("It is large."),
                900.. => Verdict::deny("It is too large."),
            });
        let till = State::new(Till::default());
        let app = Harness::new(Runtime::builder(governance).shared_state(till.clone())).unwrap();
        let routes = http::capabilities(app.runtime(), sign_in.clone())
            .merge(http::approvals(app.runtime(), sign_in));
        // Under a parameter of the same name as the routes' own, which must not confuse them.
        let router = Router::new().nest("/shops/{id}", routes);
        Self { app, router, till }
    }

    pub fn paid(&self) -> u32 {
        self.till.0.load(Ordering::SeqCst)
    }

    pub async fn send(&self, request: Builder, body: impl Into<Body>) -> Answer {
        let response =
            self.router.clone().oneshot(request.body(body.into()).unwrap()).await.unwrap();
        let (head, body) = response.into_parts();
        let text = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
        // Every answer in this suite is held to these.
        assert_eq!(head.headers["cache-control"], "no-store");
        assert_eq!(head.headers["content-type"], "application/json");
        assert_eq!(head.headers["x-content-type-options"], "nosniff");
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            json: text.parse().unwrap(),
            text,
        }
    }

    pub async fn get(&self, who: &str, path: &str) -> Answer {
        self.send(request("GET", path).header("cookie", who), ()).await
    }

    pub async fn post(&self, who: &str, path: &str, body: Value) -> Answer {
        self.send(post(who, path), body.to_string()).await
    }
}

pub fn request(method: &str, path: &str) -> Builder {
    Request::builder().method(method).uri(format!("/shops/1{path}")).header("host", "shop.example")
}

pub fn post(who: &str, path: &str) -> Builder {
    request("POST", path).header("cookie", who).header("content-type", "application/json")
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Answer {
    pub fn refusal(&self) -> (u16, &str) {
        (self.status, self.json["code"].as_str().unwrap_or(&self.text))
    }
}
