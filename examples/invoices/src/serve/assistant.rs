//! The two steps of an in-app model loop: offer the tools, and answer the model's turn.
//!
//! An application calls its provider between the two. The demo has no provider's key, so it serves each step as
//! a route, and a script with a bearer token makes that call.

use std::time::Duration;

use axum::extract::{FromRequest as _, FromRequestParts, Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response, Result};
use axum::routing::{get, post};
use axum::{Json, Router};
use capability_runtime::Actor;
use capability_surfaces::llm::{Provider, Toolbox};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{App, Credentials};

/// How long a model's response may take to arrive. axum bounds its size.
const UPLOAD: Duration = Duration::from_secs(10);

#[derive(Clone)]
struct Assistant {
    toolbox: Toolbox,
    credentials: Credentials,
}

pub fn routes(app: &App) -> Router {
    Router::new()
        .route("/assistant/{provider}/tools", get(tools))
        .route("/assistant/{provider}/conversations/{id}/{position}", post(answer))
        .with_state(Assistant {
            toolbox: Toolbox::new(&app.runtime),
            credentials: app.credentials.clone(),
        })
}

async fn tools(
    State(assistant): State<Assistant>,
    WorksFor(person): WorksFor,
    Path(provider): Path<Provider>,
) -> Json<Box<RawValue>> {
    Json(assistant.toolbox.conversation(person, "listing").tools(provider))
}

/// Takes the provider's whole response, and gives the messages to add to the history.
async fn answer(
    State(assistant): State<Assistant>,
    WorksFor(person): WorksFor,
    Path((provider, id, position)): Path<(Provider, uuid::Uuid, usize)>,
    request: Request,
) -> Result<Json<Value>> {
    let response = tokio::time::timeout(UPLOAD, String::from_request(request, &())).await;
    let response = response.map_err(|_| StatusCode::REQUEST_TIMEOUT)??;
    let conversation = assistant.toolbox.conversation(person, id.to_string());
    let turn = conversation.answer(provider, position, &response).await;
    let turn = turn.map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
    Ok(Json(json!({"messages": turn.messages(), "waiting": turn.waiting().collect::<Vec<_>>()})))
}

/// The person whom the model works for.
struct WorksFor(Actor);

impl FromRequestParts<Assistant> for WorksFor {
    type Rejection = Response;

    async fn from_request_parts(
        request: &mut Parts,
        assistant: &Assistant,
    ) -> Result<Self, Response> {
        let challenge =
            || (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")]).into_response();
        assistant.credentials.bearer(&request.headers).map(Self).ok_or_else(challenge)
    }
}
