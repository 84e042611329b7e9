//! The routes behind the page's dialog. They reach only the person's own `confirm` approvals from `webmcp`.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::response::Response;
use capability_runtime::approval::{ApprovalError, Status};
use capability_runtime::{Actor, ApprovalId};
use serde_json::json;

use super::Web;
use crate::browser::{self, Refusal, id_in_path, ok};

pub(super) async fn show(
    State(web): State<Arc<Web>>,
    mut request: Parts,
) -> Result<Response, Refusal> {
    let actor = web.sign_in.admit(&request).await?;
    let approval = web.confirmations.get(&actor, &id_in_path(&mut request).await.into()).await?;
    if approval.status != Status::Pending {
        return Err(ApprovalError::Closed(approval.status).into());
    }
    let proposal = approval.proposal();
    let left = approval.expires_at.duration_since(web.runtime.now());
    ok(&json!({
        "summary": proposal.summary,
        "preview": proposal.preview.as_ref().map(|preview| &preview.text),
        "reasons": approval.reasons,
        "arguments": proposal.shown,
        // Not a time of day, since the page's clock may be wrong.
        "expires_in_ms": left.as_secs().saturating_mul(1000),
    }))
}

pub(super) async fn accept(
    State(web): State<Arc<Web>>,
    request: Request,
) -> Result<Response, Refusal> {
    let (actor, id) = receive(&web, request).await?;
    match web.confirmations.accept(&actor, &id).await {
        // The person may have approved it on another page while this one asked.
        Ok(_) | Err(ApprovalError::Closed(Status::Approved)) => Ok(finish(&web, actor, &id).await),
        Err(error) => Err(error.into()),
    }
}

pub(super) async fn decline(
    State(web): State<Arc<Web>>,
    request: Request,
) -> Result<Response, Refusal> {
    let (actor, id) = receive(&web, request).await?;
    web.confirmations.decline(&actor, &id, "The user declined in the page.").await?;
    Ok(finish(&web, actor, &id).await)
}

async fn receive(web: &Web, request: Request) -> Result<(Actor, ApprovalId), Refusal> {
    let (mut request, body) = request.into_parts();
    let actor = web.sign_in.admit(&request).await?;
    browser::read_json(&web.bodies, &request, body).await?;
    Ok((actor, id_in_path(&mut request).await.into()))
}

/// Resumed rather than repeated, so that it runs with the values that were shown, whatever is on screen by now.
async fn finish(web: &Web, actor: Actor, id: &ApprovalId) -> Response {
    super::tools::respond(web.gateway.resume(actor, id).await)
}
