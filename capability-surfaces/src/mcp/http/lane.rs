//! The fast lane over HTTP: the headers that rmcp would accept, and the responses that it would give.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::Response;
use futures_util::future::{MaybeDone, maybe_done};
use futures_util::stream;
use rmcp::model::{ProtocolVersion, RequestId, ServerJsonRpcMessage};

use super::{Endpoint, json, revision};
use crate::mcp::call::{Call, Client};
use crate::mcp::handler::Caller;
use crate::mcp::lane::{self, MODERN, Ordinary, Work};
use crate::mcp::progress::{Feed, Step};
use crate::mcp::results::{self, Answer, Page};
use crate::mcp::tools::{Era, Tools};

/// How often an event stream shows proxies that it is alive, as rmcp's do.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// The request in `message`, if its headers agree with it in the plainest way.
pub(super) fn ordinary<'a>(
    endpoint: &Endpoint,
    request: &Parts,
    message: &'a [u8],
) -> Option<Ordinary<'a>> {
    let [mut accept, mut content_type, mut version, mut method, mut name] = [None; 5];
    for (key, value) in &request.headers {
        let slot = match key.as_str() {
            "accept" => &mut accept,
            "content-type" => &mut content_type,
            "mcp-protocol-version" => &mut version,
            "mcp-method" => &mut method,
            "mcp-name" => &mut name,
            super::sessions::HEADER | "last-event-id" => return None,
            _ => continue,
        };
        if slot.replace(value.to_str().ok()?).is_some() {
            return None;
        }
    }
    let accepts = |kind| {
        accept.is_some_and(|list| {
            !list.contains('"') && list.split(',').any(|one| one.trim_ascii() == kind)
        })
    };
    let plain = request.method == Method::POST
        && matches!(content_type?, "application/json" | "application/json; charset=utf-8")
        && accepts("application/json")
        && accepts("text/event-stream");
    let request = plain.then(|| lane::recognise(&endpoint.tools, message))??;
    let agrees = match (request.modern, &request.work) {
        (Some(_), Work::List) => version == Some(MODERN) && method == Some("tools/list"),
        (Some(_), Work::Call { name: called, .. }) => {
            // A name that starts like this is read as Base64.
            version == Some(MODERN)
                && method == Some("tools/call")
                && name == Some(called)
                && !called.starts_with("=?")
        }
        (None, _) => {
            let is_earlier = |sent| {
                ProtocolVersion::KNOWN_VERSIONS
                    .iter()
                    .any(|one| one.has_initialize() && one.as_str() == sent)
            };
            endpoint.sessions.is_none() && version.is_none_or(is_earlier)
        }
    };
    agrees.then_some(request)
}

pub(super) async fn answer(
    tools: &Arc<Tools>,
    caller: Caller,
    headers: &HeaderMap,
    Ordinary { id, modern, work }: Ordinary<'_>,
) -> Response {
    let client = match modern {
        Some(modes) => Client::Modern { modes, said: None },
        None => Client::Sessionless(revision(headers)),
    };
    let mut out = Vec::new();
    match work {
        Work::List => {
            let era = if modern.is_some() { Era::Modern } else { Era::Legacy };
            let scope = caller.scope.as_ref().unwrap_or(&tools.options.scope);
            let parts = Page::first(tools, &caller.actor, scope, era).in_parts(&id);
            let length = parts.iter().map(|part| part.len()).sum::<usize>();
            let mut response = json(
                StatusCode::OK,
                Body::from_stream(stream::iter(parts.map(Ok::<_, Infallible>))),
            );
            response.headers_mut().insert(header::CONTENT_LENGTH, length.into());
            return response;
        }
        Work::Call { name, arguments, progress: None } => {
            call(tools, &caller, name, arguments, client, None).await.write(&id, &mut out);
        }
        Work::Call { name, arguments, progress: Some(token) } => {
            let feed = Feed::new(token);
            // An event stream outlives this function, so its call owns all that it uses.
            let (tools, name, arguments, reports) =
                (tools.clone(), name.to_owned(), arguments.to_owned(), feed.clone());
            let mut running = Box::pin(maybe_done(async move {
                call(&tools, &caller, &name, &arguments, client, Some(&reports)).await
            }));
            match Feed::next(Some(&feed), running.as_mut()).await {
                Step::Done(answer) => answer.write(&id, &mut out),
                first => return events(first, feed, running, id),
            }
        }
    }
    json(StatusCode::OK, out)
}

/// A client cancels by hanging up, which drops this future.
async fn call(
    tools: &Tools,
    caller: &Caller,
    name: &str,
    arguments: &str,
    client: Client<'_>,
    feed: Option<&Feed>,
) -> Answer {
    Call { tools, actor: &caller.actor, name, arguments, client, feed }.answer().await
}

/// Progress as it comes, and then the answer.
fn events<F>(
    first: Step<Answer>,
    feed: Feed,
    running: std::pin::Pin<Box<MaybeDone<F>>>,
    id: RequestId,
) -> Response
where
    F: Future<Output = Answer> + Send + 'static,
{
    let events = stream::unfold(Some((Some(first), feed, running, id)), async |state| {
        let (first, feed, mut running, id) = state?;
        let step = match first {
            Some(step) => Ok(step),
            None => {
                tokio::time::timeout(KEEP_ALIVE, Feed::next(Some(&feed), running.as_mut())).await
            }
        };
        let done = matches!(step, Ok(Step::Done(_)));
        let mut event = Vec::from(if step.is_ok() { "data: " } else { ":" });
        match step {
            Ok(Step::Done(answer)) => answer.write(&id, &mut event),
            Ok(Step::Progress(report)) => {
                results::write_json(&mut event, &ServerJsonRpcMessage::notification(*report))
            }
            Err(_quiet) => {}
        }
        event.extend_from_slice(b"\n\n");
        Some((Ok::<_, Infallible>(event), (!done).then_some((None, feed, running, id))))
    });
    let mut response = Response::new(Body::from_stream(events));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}
