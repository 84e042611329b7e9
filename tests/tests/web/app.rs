//! A small application with a counter and a dialog, whose people can be signed out and demoted.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::http::Request;
use axum::http::request::Builder;
use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use capability_surfaces::{SignIn, web};
use serde_json::{Value, json};
use tower::ServiceExt as _;

/// What the domain capabilities have done.
#[derive(Default)]
pub struct Journal(Mutex<Vec<String>>);

/// Give back a number.
#[capability(side_effect = "none", risk = "low", expose(webmcp), tags("numbers"))]
fn echo(number: u64) -> u64 {
    number
}

/// List what has been done.
#[capability(side_effect = "read", risk = "low", expose(webmcp))]
fn history(journal: State<Journal>) -> Vec<String> {
    journal.0.lock().unwrap().clone()
}

/// Only for the application's own buttons.
#[capability(side_effect = "destructive", risk = "high", expose(direct))]
fn wipe(journal: State<Journal>) {
    journal.0.lock().unwrap().push("wiped".into());
}

#[derive(Deserialize, JsonSchema)]
pub struct Closing {
    account: u64,
    note: String,
    pin: Secret<String>,
}

/// Close an account.
#[capability(
    side_effect = "destructive",
    risk = "high",
    expose(contextual),
    summary = "Close account {account}"
)]
fn close_account(journal: State<Journal>, closing: Closing) {
    let Closing { account, note, pin } = closing;
    journal.0.lock().unwrap().push(format!("closed {account} ({note}) with {}", pin.expose()));
}

/// Move all the money.
#[capability(side_effect = "write", risk = "critical", expose(webmcp))]
fn move_everything(journal: State<Journal>) {
    journal.0.lock().unwrap().push("moved".into());
}

/// A counter.
#[view(id = "counter", expose(ai_sdk, webmcp))]
pub trait Counter {
    /// Read it.
    #[observation(timeout = "2s")]
    fn read(&self) -> u64;

    /// Set it.
    #[action(side_effect = "local_state", idempotent)]
    fn set(&mut self, count: u64);
}

/// The dialog of one account.
#[view(id = "account", expose(ai_sdk, webmcp))]
pub trait Account {
    #[reference(capability = close_account, bind("account"))]
    fn close(&self) -> u64;
}

/// One of several notes.
#[view(id = "note", expose(webmcp), instances)]
pub trait Note {
    /// Read it.
    #[observation]
    fn text(&self) -> String;
}

pub fn governance() -> Governance {
    Governance::new(capabilities![self])
        .reviewers("reviewer")
        .hide("clerks", |actor, contract| contract.id() == "echo" && !actor.has_role("clerk"))
}

pub fn ada() -> Actor {
    Actor::user("ada").with_role("clerk")
}

pub struct App {
    pub harness: Harness,
    pub router: Router,
    /// By cookie.
    pub people: Arc<Mutex<HashMap<String, Actor>>>,
    journal: State<Journal>,
}

impl App {
    pub fn new() -> Self {
        Self::under(governance())
    }

    pub fn under(governance: Governance) -> Self {
        let journal = State::new(Journal::default());
        let harness =
            Harness::new(Runtime::builder(governance).shared_state(journal.clone())).unwrap();
        let people = [ada(), Actor::user("bob").with_role("reviewer")];
        let people: HashMap<_, _> = people.map(|it| (format!("user={}", it.id()), it)).into();
        let people = Arc::new(Mutex::new(people));
        let directory = Arc::clone(&people);
        let sign_in = SignIn::new(move |request| {
            let cookie = request.headers.get("cookie").and_then(|it| it.to_str().ok());
            let person = directory.lock().unwrap().get(cookie.unwrap_or_default()).cloned();
            std::future::ready(Ok(person))
        });
        let router = Router::new().nest("/agent", web::routes(harness.runtime(), sign_in));
        Self { harness, router, people, journal }
    }

    pub fn journal(&self) -> Vec<String> {
        self.journal.0.lock().unwrap().clone()
    }

    /// The status and the JSON of the answer.
    pub async fn send(&self, request: Builder, body: Value) -> (u16, Value) {
        let request = request.header("content-type", "application/json");
        let request = request.body(Body::from(body.to_string())).unwrap();
        let (head, body) = self.router.clone().oneshot(request).await.unwrap().into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        (head.status.as_u16(), serde_json::from_slice(&body).unwrap_or_default())
    }

    /// The tools of Ada's agent in a session.
    pub async fn tools(&self, session: &str) -> Vec<Value> {
        let request = post("ada", "tools").header("capability-session", session);
        self.send(request, json!({})).await.1["tools"].as_array().unwrap().clone()
    }

    /// Ada's request for a tool, aimed at what is on screen now.
    pub async fn aimed(&self, session: &str, name: &str) -> Builder {
        let tools = self.tools(session).await;
        let tool = tools.iter().find(|tool| tool["name"] == name).unwrap();
        post("ada", &format!("tools/{name}"))
            .header("capability-session", session)
            .header("capability-aim", tool["aim"][0].as_str().unwrap())
    }

    pub async fn call(&self, session: &str, name: &str, arguments: Value) -> Value {
        self.send(self.aimed(session, name).await, arguments).await.1
    }
}

pub fn post(user: &str, path: &str) -> Builder {
    Request::post(format!("/agent/{path}")).header("cookie", format!("user={user}"))
}

pub fn get(user: &str, path: &str) -> Builder {
    post(user, path).method("GET")
}

pub fn names(tools: &[Value]) -> Vec<&str> {
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}
