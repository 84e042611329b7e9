//! The routes where people decide approvals.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::{get, post};
use capability_runtime::approval::{Approval, Approvals, Decided};
use capability_runtime::call::Failure;
use capability_runtime::{Actor, Code, Gateway, Runtime, Stage, Surface};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::shown::{Detail, Overview};
use crate::body::BodyReader;
use crate::browser::{self, Refusal, SignIn, id_in_path, ok, wrong_method};

const INBOX_SIZE: usize = 100;
/// Room for a reason, or for the object around edited arguments.
const ENVELOPE_BYTES: usize = 16 << 10;

struct Desk {
    approvals: Approvals,
    direct: Gateway,
    sign_in: SignIn,
    bodies: BodyReader,
}

/// Routes where people see and decide approvals, whichever surface asked for them.
///
/// | Route | Body | Does |
/// |---|---|---|
/// | `GET /approvals` | | Lists the newest 100 that wait for this person |
/// | `GET /approvals/{id}` | | Shows one, with secrets masked |
/// | `POST /approvals/{id}/approve` | `{}` | Approves it |
/// | `POST /approvals/{id}/edit` | `{"arguments": …}` | Approves it with other arguments |
/// | `POST /approvals/{id}/reject` | `{"reason": "…"}` | Rejects it; the requester reads the reason |
/// | `POST /approvals/{id}/resume` | `{}` | Runs the approved call, for its requester |
///
/// An approval exists only for its requester and for those who may decide it.
pub fn approvals<S>(runtime: &Runtime, sign_in: SignIn) -> Router<S> {
    let direct = runtime.gateway(Surface::Direct);
    let bodies = BodyReader::new(direct.max_input_bytes().saturating_add(ENVELOPE_BYTES));
    Router::new()
        .route("/approvals", get(inbox))
        .route("/approvals/{id}", get(show))
        .route("/approvals/{id}/approve", post(approve))
        .route("/approvals/{id}/edit", post(edit))
        .route("/approvals/{id}/reject", post(reject))
        .route("/approvals/{id}/resume", post(resume))
        .method_not_allowed_fallback(wrong_method)
        .with_state(Arc::new(Desk { approvals: runtime.approvals(), direct, sign_in, bodies }))
}

// Unknown fields are refused, so that arguments sent to `approve` by mistake do not approve the original.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an empty object")]
struct Nothing {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `arguments`")]
struct Edit<'a> {
    #[serde(borrow)]
    arguments: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a `reason`")]
struct Rejection {
    #[serde(default)]
    reason: String,
}

async fn inbox(State(desk): State<Arc<Desk>>, request: Parts) -> Result<Response, Refusal> {
    let actor = desk.sign_in.admit(&request).await?;
    let waiting = desk.approvals.inbox(&actor, INBOX_SIZE).await?;
    ok(&waiting.iter().map(Overview::from).collect::<Vec<_>>())
}

async fn show(State(desk): State<Arc<Desk>>, mut request: Parts) -> Result<Response, Refusal> {
    let actor = desk.sign_in.admit(&request).await?;
    desk.present(&desk.named(&mut request, &actor).await?, &actor)
}

async fn approve(State(desk): State<Arc<Desk>>, request: Request) -> Result<Response, Refusal> {
    let (actor, approval, body) = desk.receive(request).await?;
    let Nothing {} = decode(&body)?;
    desk.present(&desk.approvals.approve(&approval.id, &actor).await?, &actor)
}

async fn edit(State(desk): State<Arc<Desk>>, request: Request) -> Result<Response, Refusal> {
    let (actor, approval, body) = desk.receive(request).await?;
    let Edit { arguments } = decode(&body)?;
    let edited = desk.approvals.edit(&approval.id, &actor, arguments.get()).await;
    desk.present(&edited?, &actor)
}

async fn reject(State(desk): State<Arc<Desk>>, request: Request) -> Result<Response, Refusal> {
    let (actor, approval, body) = desk.receive(request).await?;
    let Rejection { reason } = decode(&body)?;
    if reason.chars().count() > Decided::LONGEST_REASON {
        let message = format!("The reason is longer than {} characters.", Decided::LONGEST_REASON);
        return Err(Failure::new(Code::InputInvalid, Stage::Schema, message).into());
    }
    let rejected = desk.approvals.reject(&approval.id, &actor, &reason).await;
    desk.present(&rejected?, &actor)
}

async fn resume(State(desk): State<Arc<Desk>>, request: Request) -> Result<Response, Refusal> {
    let (actor, approval, body) = desk.receive(request).await?;
    let Nothing {} = decode(&body)?;
    // The call is judged on the requester's present roles, which only their own session can give.
    if actor.id() != approval.requester.id() {
        return Err(Refusal::forbidden("Only the person who asked for a call can resume it."));
    }
    Ok(browser::reply(match approval.surface {
        Surface::Direct => desk.direct.resume(actor, &approval.id).await,
        // A model asked, so the answer is kept for its next identical call to collect.
        _ => desk.approvals.resume(&approval.id, actor).await,
    }))
}

impl Desk {
    async fn named(&self, request: &mut Parts, viewer: &Actor) -> Result<Approval, Refusal> {
        let id = id_in_path(request).await.into();
        Ok(self.approvals.get_for(&id, viewer).await?)
    }

    async fn receive(&self, request: Request) -> Result<(Actor, Approval, Bytes), Refusal> {
        let (mut request, body) = request.into_parts();
        let actor = self.sign_in.admit(&request).await?;
        // The body comes first, so that a slow sender does not keep an approval's arguments in memory.
        let body = browser::read_json(&self.bodies, &request, body).await?;
        let approval = self.named(&mut request, &actor).await?;
        Ok((actor, approval, body))
    }

    fn present(&self, approval: &Approval, viewer: &Actor) -> Result<Response, Refusal> {
        ok(&Detail::new(approval, self.approvals.may_decide(approval, viewer)))
    }
}

fn decode<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, Refusal> {
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body }).map_err(|error| {
        // serde quotes what it refuses, which may be megabytes long.
        Refusal::malformed(format!("The body cannot be read: {:.200}.", error.to_string()))
    })
}
