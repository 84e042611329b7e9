//! The routes that list and call tools for the browser's agent.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::response::{IntoResponse as _, Response};
use capability_runtime::call::Failure;
use capability_runtime::view::{Mounted, Registration, Session};
use capability_runtime::{Actor, Code, Contract, Gate, Invocation, Reply, Scope, Stage, Surface};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Web;
use crate::body::BodyReader;
use crate::browser::{self, Refusal, id_in_path, ok};

/// The tab whose views a request is about.
const SESSION: &str = "capability-session";
/// The registrations that a tool was listed with, separated by spaces.
const AIM: &str = "capability-aim";
const NOTE: &str = "capability-note";
const LARGEST_QUERY: usize = 16 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    scope: Option<Vec<String>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    tools: Vec<Tool<'a>>,
    mounts: &'a [Mounted],
}

/// WebMCP's `ModelContextTool`, with an aim in place of `execute`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tool<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    description: &'a str,
    input_schema: &'a Value,
    annotations: Annotations,
    /// Empty for a domain capability.
    aim: Vec<&'a Registration>,
    /// Whether it is a reference with an effect, which must never land on another record than its caller saw.
    commits: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Annotations {
    read_only_hint: bool,
    consequential_hint: bool,
    untrusted_content_hint: bool,
}

impl<'a> Tool<'a> {
    fn new(contract: &'a Contract, aim: Vec<&'a Registration>) -> Self {
        let terms = contract.terms();
        Self {
            name: contract.tool_name(),
            title: terms.title.as_deref(),
            description: &terms.description,
            input_schema: contract.input().json(),
            annotations: Annotations {
                read_only_hint: terms.side_effect.is_read_only(),
                consequential_hint: terms.gate(Surface::Webmcp) != Gate::None
                    || terms.ungated.is_some(),
                // No contract says who wrote the text in its results.
                untrusted_content_hint: true,
            },
            commits: !aim.is_empty() && terms.side_effect.commits(),
            aim,
        }
    }

    /// A view's tool, if any of the mounts can run it now.
    fn if_available(contract: &'a Contract, mounts: &'a [Mounted]) -> Option<Self> {
        let offers = mounts.iter().filter_map(|mount| {
            let tool = mount.tools.iter().find(|tool| tool.name == contract.tool_name())?;
            Some((&mount.registration, tool.unavailable.is_none()))
        });
        let (aim, available): (_, Vec<_>) = offers.unzip();
        available.contains(&true).then(|| Self::new(contract, aim))
    }
}

pub(super) async fn list(
    State(web): State<Arc<Web>>,
    request: Request,
) -> Result<Response, Refusal> {
    let (request, body) = request.into_parts();
    let actor = web.sign_in.admit(&request).await?;
    let body = browser::read_json(&BodyReader::new(LARGEST_QUERY), &request, body).await?;
    let Query { scope } = serde_json::from_slice(&body)
        .map_err(|_| Refusal::malformed("Send an object whose `scope` is a list of tokens."))?;
    let scope = scope.map_or_else(Scope::all, Scope::tokens);

    let screen = session(&web, &request, &actor)?
        .map(|session| web.gateway.list_views(&actor, &session, &scope));
    let (offered, mounts) = screen.map(|it| (it.tools, it.mounts)).unwrap_or_default();
    let domain = web.gateway.list(&actor, &scope).into_iter().map(|it| Tool::new(it, Vec::new()));
    let views = offered.into_iter().filter_map(|it| Tool::if_available(it, &mounts));
    ok(&Listed { tools: domain.chain(views).collect(), mounts: &mounts })
}

pub(super) async fn call(
    State(web): State<Arc<Web>>,
    request: Request,
) -> Result<Response, Refusal> {
    let (mut request, body) = request.into_parts();
    let actor = web.sign_in.admit(&request).await?;
    let name = id_in_path(&mut request).await;
    let body = browser::read_json(&web.bodies, &request, body).await?;

    let aimed_at = header(&request, AIM).unwrap_or_default().split_whitespace().map(Into::into);
    let aim = session(&web, &request, &actor)?.map(|session| session.aim(aimed_at));
    let mut invocation = Invocation::new(actor, name, browser::utf8(&body)?);
    if let Some(aim) = aim {
        invocation = invocation.aim(aim);
    }
    Ok(respond(web.gateway.call(invocation).await))
}

/// A reply, with what the agent must be told beside the output.
pub(super) fn respond(reply: Reply) -> Response {
    let notes = Vec::from_iter(reply.iter().flat_map(|success| success.notes()));
    let note = (!notes.is_empty()).then(|| notes.join(" "));
    (note.map(|note| [(NOTE, note)]), browser::reply(reply)).into_response()
}

/// The tab that the request names, if it names one. Someone else's is answered like one that has closed.
fn session(web: &Web, request: &Parts, actor: &Actor) -> Result<Option<Session>, Refusal> {
    let Some(id) = header(request, SESSION) else { return Ok(None) };
    let closed = || {
        let message = "The page has lost its connection since this was listed. Look at what is on screen now before you call again.";
        Failure::new(Code::Stale, Stage::Resolve, message)
    };
    Ok(Some(web.runtime.session(actor, &id.into()).ok_or_else(closed)?))
}

fn header<'a>(request: &'a Parts, name: &str) -> Option<&'a str> {
    request.headers.get(name)?.to_str().ok()
}
