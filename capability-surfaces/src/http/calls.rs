//! The routes that list and call capabilities.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::{get, post};
use capability_runtime::{Gateway, Invocation, Runtime, Scope, Surface};

use super::shown::Listed;
use crate::body::BodyReader;
use crate::browser::{self, Refusal, SignIn, id_in_path, ok, wrong_method};

const LONGEST_KEY: usize = 255;

struct Calls {
    gateway: Gateway,
    sign_in: SignIn,
    bodies: BodyReader,
}

/// Routes for the capabilities that are exposed on `direct`.
///
/// | Route | Does |
/// |---|---|
/// | `GET /capabilities` | Lists those that the person may call |
/// | `POST /capabilities/{id}` | Calls one, with the body as its input and an optional `Idempotency-Key` |
pub fn capabilities<S>(runtime: &Runtime, sign_in: SignIn) -> Router<S> {
    let gateway = runtime.gateway(Surface::Direct);
    let bodies = BodyReader::new(gateway.max_input_bytes());
    Router::new()
        .route("/capabilities", get(list))
        // One pattern for all of them, so that not even a wrong method tells a hidden one from an unknown one.
        .route("/capabilities/{id}", post(call))
        .method_not_allowed_fallback(wrong_method)
        .with_state(Arc::new(Calls { gateway, sign_in, bodies }))
}

async fn list(State(calls): State<Arc<Calls>>, request: Parts) -> Result<Response, Refusal> {
    let actor = calls.sign_in.admit(&request).await?;
    let contracts = calls.gateway.list(&actor, &Scope::all());
    ok(&contracts.into_iter().map(Listed::from).collect::<Vec<_>>())
}

async fn call(State(calls): State<Arc<Calls>>, request: Request) -> Result<Response, Refusal> {
    let (mut request, body) = request.into_parts();
    let actor = calls.sign_in.admit(&request).await?;
    let id = id_in_path(&mut request).await;
    let key = idempotency_key(&request.headers)?;
    let body = browser::read_json(&calls.bodies, &request, body).await?;

    let mut invocation = Invocation::new(actor, id, browser::utf8(&body)?);
    if let Some(key) = key {
        invocation = invocation.idempotency_key(key);
    }
    Ok(browser::reply(calls.gateway.call(invocation).await))
}

/// A key that cannot be used is refused, not ignored: its sender believes that a repeat is safe.
fn idempotency_key(headers: &HeaderMap) -> Result<Option<&str>, Refusal> {
    let mut values = headers.get_all("idempotency-key").iter();
    let Some(value) = values.next() else { return Ok(None) };
    let sent = value.to_str().unwrap_or_default();
    // The IETF draft puts the key in quotes, and most clients do not.
    let key = sent.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(sent);
    if key.is_empty() || key.len() > LONGEST_KEY || values.next().is_some() {
        return Err(Refusal::malformed(format!(
            "Send one `Idempotency-Key`, of 1 to {LONGEST_KEY} ASCII characters."
        )));
    }
    Ok(Some(key))
}
