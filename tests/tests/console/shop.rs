//! A small application, and a browser's worth of HTTP to visit its console with.

use std::sync::atomic::{AtomicU32, Ordering};

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, Request as Http, StatusCode};
use capability_runtime::prelude::*;
use capability_runtime::{CallError, CallId, Invocation, Reply};
use capability_surfaces::SignIn;
use capability_surfaces::console::Console;
use http_body_util::BodyExt as _;
use tower::ServiceExt as _;

/// Counts what really ran.
#[derive(Default)]
pub struct Till {
    pub refunds: AtomicU32,
    pub validations: AtomicU32,
}

/// Say it back.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
pub async fn echo(text: String, times: Option<u8>) -> String {
    text.repeat(times.unwrap_or(1).into())
}

#[derive(Serialize, JsonSchema)]
pub struct Session {
    user: String,
    token: Secret<String>,
}

/// Sign in.
#[capability(side_effect = "read", risk = "low", expose(mcp, direct))]
pub async fn login(user: String, password: Secret<String>) -> Session {
    Session { user, token: password }
}

/// Refund a customer.
#[capability(side_effect = "external", risk = "high", expose(mcp, direct), summary = "Refund {cents}", validate = check, preview = show)]
pub async fn refund(till: State<Till>, call: Call, cents: u32) -> u32 {
    till.refunds.fetch_add(1, Ordering::SeqCst);
    call.report_effect(format_args!("Sent {cents} cents"));
    cents
}

fn check(till: &Till, _: &Call, cents: &u32) -> Result<()> {
    till.validations.fetch_add(1, Ordering::SeqCst);
    if *cents == 0 { Err(Error::domain("Nothing to refund.")) } else { Ok(()) }
}

fn show(_: &Till, _: &Call, cents: &u32) -> Result<Preview> {
    Ok(Preview::new(format!("Pay {cents} to a private account")))
}

#[derive(Serialize, JsonSchema)]
pub struct Score {
    #[schemars(range(max = 10))]
    points: u8,
}

/// Fail, or break the contract.
#[capability(side_effect = "read", risk = "low", expose(mcp))]
pub async fn broken(fails: bool) -> Result<Score> {
    if fails { Err("the password is hunter2".into()) } else { Ok(Score { points: 11 }) }
}

pub fn governance() -> Governance {
    Governance::new(capabilities![self])
        .hide("no-guests", |actor, capability| actor.id() == "guest" && capability.id() == "refund")
        .policy_for::<refund>(Policy::named("ceiling").version("7"), |_, cents| match cents {
            ..=5000 => Verdict::Allow,
            _ => Verdict::deny("Their balance is 5000."),
        })
        .budget_for::<refund>("cents", Budget::per_day("refunds", 1000))
        .rate_limit_for::<refund>(Rate::per_hour(5))
}

pub struct Shop {
    pub runtime: Runtime,
    pub till: State<Till>,
}

impl Shop {
    pub fn new() -> Self {
        Self::on(Store::memory())
    }

    pub fn on(store: Store) -> Self {
        let till = State::new(Till::default());
        let runtime =
            Runtime::builder(governance()).shared_state(till.clone()).store(store).build().unwrap();
        Self { runtime, till }
    }

    pub async fn call(&self, actor: &str, tool: &str, arguments: &str) -> Reply {
        self.runtime
            .gateway(Surface::Mcp)
            .call(Invocation::new(Actor::user(actor), tool, arguments))
            .await
    }

    /// The call that the audit heard of last.
    pub async fn latest(&self) -> CallId {
        self.runtime.store().audit().query(Default::default()).await.unwrap().entries[0]
            .record
            .call_id
    }

    /// Asks for a refund as `actor`, and gives the path of its approval.
    pub async fn ask(&self, actor: &str, cents: u32) -> String {
        let reply = self.call(actor, "refund", &format!(r#"{{"cents":{cents}}}"#)).await;
        let Err(CallError::ApprovalRequired(waiting)) = reply else { panic!("{reply:?}") };
        format!("/approvals/{}", waiting.approval_id)
    }

    pub fn console(&self) -> Site {
        Site(console(&self.runtime).router())
    }
}

/// A cookie is the id of whoever is signed in, and `op` is the operator.
pub fn console(runtime: &Runtime) -> Console {
    let sign_in = SignIn::new(async |request| {
        Ok(request.headers.get("cookie").map(|id| Actor::user(id.to_str().unwrap())))
    });
    Console::new(runtime, sign_in, |actor| actor.id() == "op")
        .title("Shop")
        .actors([Actor::user("ada"), Actor::user("guest")])
}

pub struct Site(pub Router);

#[derive(Debug)]
pub struct Page {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub html: String,
}

impl Site {
    pub async fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Page {
        let request = Http::builder().method(method).uri(path).header("host", "shop.example");
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let response = self.0.clone().oneshot(request.body(Body::from(body.to_owned())).unwrap());
        let (head, body) = response.await.unwrap().into_parts();
        let html = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
        Page { status: head.status, headers: head.headers, html }
    }

    pub async fn get(&self, person: &str, path: &str) -> Page {
        self.send("GET", path, &[("cookie", person)], "").await
    }

    pub async fn post(&self, person: &str, path: &str, form: &str) -> Page {
        self.send("POST", path, &[("cookie", person), ("origin", "http://shop.example")], form)
            .await
    }
}

impl Page {
    /// What a reader sees, on one line.
    pub fn text(&self) -> String {
        let text: Vec<_> =
            self.html.split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect();
        let text = text.concat().replace("&#34;", "\"").replace("&#39;", "'");
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.text().contains(words), "no {words:?} in {}: {}", self.status, self.text());
        self
    }

    #[track_caller]
    pub fn omits(&self, words: &str) -> &Self {
        assert!(
            !self.html.contains(words) && !self.text().contains(words),
            "{words:?} in {}",
            self.text()
        );
        self
    }

    /// Where the first link after `marker` leads.
    pub fn link_after(&self, marker: &str) -> Option<String> {
        let (_, rest) = self.html.split_once(marker)?.1.split_once("href=\"")?;
        Some(rest.split_once('"')?.0.replace("&#38;", "&"))
    }
}
