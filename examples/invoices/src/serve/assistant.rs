//! The two steps of an in-app model loop: offer the tools, and answer the model's turn.
//!
//! An application calls its provider between the two. The demo has no provider's key, so it serves each step as
//! a route, and a script with a bearer token makes that call.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequest as _, FromRequestParts, Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response, Result};
use axum::routing::{get, post};
use axum::{Json, Router};
use capability_runtime::view::SessionId;
use capability_runtime::{Actor, Runtime};
use capability_surfaces::llm::{Conversation, Provider, Toolbox};
use parking_lot::Mutex;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{App, Credentials};

/// How long a model's response may take to arrive. axum bounds its size.
const UPLOAD: Duration = Duration::from_secs(10);
/// How many conversations keep what they last saw of a screen.
const REMEMBERED: usize = 256;

/// A conversation that has looked at a tab, under its person and its id.
type Looking = ((Actor, Uuid), Conversation);

#[derive(Clone)]
struct Assistant {
    runtime: Runtime,
    /// Newest first. An application that calls its provider itself keeps this in a local variable.
    looking: Arc<Mutex<VecDeque<Looking>>>,
    toolbox: Toolbox,
    credentials: Credentials,
}

pub fn routes(app: &App) -> Router {
    Router::new()
        .route("/assistant/{provider}/tools", get(tools))
        .route("/assistant/{provider}/conversations/{id}/{position}", post(answer))
        .route("/assistant/{provider}/conversations/{id}/sessions/{session}", post(look))
        .with_state(Assistant {
            runtime: app.runtime.clone(),
            looking: Arc::default(),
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

/// Gives the tools with those of one of the person's tabs. The next response is aimed at what is on screen now.
async fn look(
    State(assistant): State<Assistant>,
    WorksFor(person): WorksFor,
    Path((provider, id, session)): Path<(Provider, Uuid, SessionId)>,
) -> Result<Json<Value>> {
    let session = assistant.runtime.session(&person, &session);
    let session = session.ok_or((StatusCode::NOT_FOUND, "That tab has closed or reconnected."))?;
    let conversation =
        assistant.toolbox.conversation(person.clone(), id.to_string()).session(&session);
    let seen =
        json!({"tools": conversation.tools(provider), "on_screen": conversation.on_screen()});
    let mut looking = assistant.looking.lock();
    looking.push_front(((person, id), conversation));
    looking.truncate(REMEMBERED);
    Ok(Json(seen))
}

/// Takes the provider's whole response, and gives the messages to add to the history.
async fn answer(
    State(assistant): State<Assistant>,
    WorksFor(person): WorksFor,
    Path((provider, id, position)): Path<(Provider, Uuid, usize)>,
    request: Request,
) -> Result<Json<Value>> {
    let response = tokio::time::timeout(UPLOAD, String::from_request(request, &())).await;
    let response = response.map_err(|_| StatusCode::REQUEST_TIMEOUT)??;
    let key = (person.clone(), id);
    let looking = assistant.looking.lock().iter().find(|it| it.0 == key).map(|it| it.1.clone());
    let conversation =
        looking.unwrap_or_else(|| assistant.toolbox.conversation(person, id.to_string()));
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
