//! MCP over Streamable HTTP, as a tower service.

mod address;
#[cfg(feature = "jwt")]
mod bearer;
#[cfg(feature = "jwt")]
mod claims;
mod identity;
#[cfg(feature = "jwt")]
mod keys;
mod lane;
mod sessions;

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::body::{Body, Bytes, HttpBody};
use axum::http::header::{self, HeaderValue};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, Request, StatusCode};
use axum::response::Response;
use capability_runtime::{Actor, Scope};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt as _, StreamExt as _, TryStreamExt as _};
use rmcp::model::ProtocolVersion;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, ServerHandler};

use self::address::Address;
#[cfg(feature = "jwt")]
pub use self::bearer::Bearer;
#[cfg(feature = "jwt")]
pub use self::claims::Claims;
pub use self::identity::{Denial, Identity};
use self::sessions::Sessions;
use super::handler::{Caller, Handler};
use super::tools::Tools;
use super::{Error, Server, arguments, results, verbatim};
use crate::body::BodyReader;

/// A comment with no blank line after it. Some clients make an empty event of every blank line.
const SIGN_OF_LIFE: Bytes = Bytes::from_static(b":\n");

impl<H: ServerHandler> Server<H> {
    /// Keeps no sessions for clients of revisions before 2026-07-28, so that any replica can serve them too.
    ///
    /// Without a session such a client cannot be sent a request, so it gets `approval_required` and the link
    /// in place of an elicitation. Later revisions never have sessions.
    pub fn without_sessions(mut self) -> Self {
        self.options.sessions = false;
        self
    }

    /// A Streamable HTTP endpoint, which asks `identity` who sent each request.
    ///
    /// `url` is where clients reach it, such as `https://ledger.example/mcp`. It is the only `Host` and
    /// `Origin` that is served, the path in [`Http::router`], and the audience of bearer tokens.
    ///
    /// # Errors
    ///
    /// If `url` is not a plain `http` or `https` URL.
    pub fn http(self, url: &str, identity: impl Into<Identity>) -> Result<Http, Error> {
        let address = Address::parse(url)?;
        let (other, has_sessions) = (self.other, self.options.sessions);
        let trusts_forms =
            self.runtime.confirmations(capability_runtime::Surface::Mcp).trusts_remote_clients();
        let tools = Tools::new(&self.runtime, self.options, trusts_forms, None);
        let sessions = Sessions::default();

        // Host, Origin and size are checked before the lane, for both ways.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX)
            .with_legacy_session_mode(has_sessions)
            .with_json_response(true);
        let handler = {
            let tools = tools.clone();
            move || Handler { tools: tools.clone(), other: other() }
        };
        let sample = handler();
        let rmcp = StreamableHttpService::new(move || Ok(handler()), sessions.manager(), config);
        let endpoint = Endpoint {
            lane: super::lane::is_open(&tools, &sample.supported_protocol_versions()),
            bodies: BodyReader::new(tools.max_message_bytes()),
            identity: identity.into(),
            sessions: has_sessions.then_some(sessions),
            checks_headers_of: Box::new(move |name| sample.get_tool(name).is_some()),
            rmcp: Box::new(move |request| {
                let rmcp = rmcp.clone();
                async move { rmcp.handle(request).await.map(Body::new) }.boxed()
            }),
            tools,
        };
        Ok(Http { endpoint: Arc::new(endpoint), address: Arc::new(address) })
    }
}

/// A Streamable HTTP endpoint. Mount its [`router`](Self::router), or the value itself as a tower service.
#[derive(Clone)]
#[must_use]
pub struct Http {
    endpoint: Arc<Endpoint>,
    address: Arc<Address>,
}

impl Http {
    /// Also serves requests whose `Host` is `name`, on any port, such as those of a proxy that rewrites it.
    pub fn allow_host(mut self, name: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.address).allow_host(name.into());
        self
    }

    /// Also serves pages of `origin`, such as `https://app.example`. CORS headers are the application's to add.
    ///
    /// # Errors
    ///
    /// If `origin` is not an `http` or `https` URL.
    pub fn allow_origin(mut self, origin: &str) -> Result<Self, Error> {
        Arc::make_mut(&mut self.address).allow_origin(origin)?;
        Ok(self)
    }

    /// The endpoint at its URL's path, and its protected-resource metadata if the identity names an
    /// authorization server. Merge it into the application's root router.
    pub fn router<S: Clone + Send + Sync + 'static>(&self) -> axum::Router<S> {
        let router = axum::Router::new()
            .without_v07_checks()
            .route_service(self.address.path(), self.clone());
        let Some(metadata) = self.endpoint.identity.metadata(&self.address) else { return router };
        let metadata = Bytes::from(metadata.to_string());
        let document = move || std::future::ready(json(StatusCode::OK, metadata.clone()));
        router.route(&self.address.metadata_path(), axum::routing::get(document))
    }

    /// Ends the streams that would never end, and stops waiting for people, so that the HTTP server's graceful
    /// shutdown can finish. Calls in flight go on until `Runtime::shutdown`.
    pub fn close(&self) {
        self.endpoint.tools.closing.cancel();
    }

    async fn respond(self, request: Request<Body>) -> Response {
        let (mut parts, body) = request.into_parts();
        let Self { endpoint, address } = self;
        if let Err(reason) = address.admits(&parts) {
            return refusal(StatusCode::FORBIDDEN, reason);
        }
        // Before the body, so that a stranger cannot make the server read one.
        let actor = match endpoint.identity.resolve(&parts, &address).await {
            Ok(actor) => actor,
            Err(denial) => return endpoint.identity.challenge(denial, &address),
        };
        let message = match endpoint.bodies.read(body).await {
            Ok(message) => message,
            Err(fault) => return refusal(fault.status(), fault.to_string()),
        };
        let scope = endpoint.scope(&parts);
        let mut caller = Caller { actor, scope, arguments: None, has_session: false, _place: None };
        if endpoint.lane
            && let Some(request) = lane::ordinary(&endpoint, &parts, &message)
        {
            return lane::answer(&endpoint.tools, caller, &parts.headers, request).await;
        }

        let mut rest = None;
        if let Some(call) = arguments::detach(&message) {
            caller.arguments = Some(call.arguments.to_owned());
            rest = (!(endpoint.checks_headers_of)(&call.name)).then_some(call.rest);
        }
        caller.has_session = endpoint.sessions.is_some();
        let actor = caller.actor.clone();
        parts.extensions.insert(Arc::new(caller));
        parts.extensions.insert(actor.clone());
        // `message` is kept to the end, since it counts against the bound on bodies in memory.
        let body = rest.map_or_else(|| Body::from(message.clone()), Body::from);
        Box::pin(endpoint.pass_to_rmcp(parts, body, &actor)).await
    }
}

impl<B> tower_service::Service<Request<B>> for Http
where
    B: HttpBody<Data = Bytes, Error: Into<axum::BoxError>> + Send + 'static,
{
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        self.clone().respond(request.map(Body::new)).map(Ok).boxed()
    }
}

struct Endpoint {
    tools: Arc<Tools>,
    identity: Identity,
    bodies: BodyReader,
    sessions: Option<Sessions>,
    lane: bool,
    /// Whether rmcp compares a tool's arguments with `Mcp-Param-*` headers, and so must see them.
    checks_headers_of: Box<dyn Fn(&str) -> bool + Send + Sync>,
    rmcp: Box<dyn Fn(Request<Body>) -> BoxFuture<'static, Response> + Send + Sync>,
}

impl Endpoint {
    /// The server's scope, narrowed by `?tags=a,b`, if the request has that.
    fn scope(&self, request: &Parts) -> Option<Scope> {
        let mut query = url::form_urlencoded::parse(request.uri.query()?.as_bytes());
        let (_, tags) = query.find(|(key, _)| key == "tags")?;
        Some(self.tools.options.scope.clone().narrow(tags.split(',')))
    }

    async fn pass_to_rmcp(&self, mut parts: Parts, body: Body, actor: &Actor) -> Response {
        let never_ends = parts.method == Method::GET;
        // An empty event lets a client resume a session's stream. Earlier clients take it for a broken message.
        let takes_empty_events = parts.headers.contains_key(sessions::HEADER)
            && revision(&parts.headers) >= ProtocolVersion::V_2025_11_25;
        if let Some(sessions) = &self.sessions {
            sessions.admit(&mut parts.headers, actor);
        }
        let response = (self.rmcp)(Request::from_parts(parts, body)).await;
        if let Some(sessions) = &self.sessions {
            sessions.adopt(response.headers(), actor).await;
        }
        let (parts, body) = response.into_parts();
        // A JSON body is already whole, and keeps its length, as the lane's does.
        if body.size_hint().exact().is_some() {
            let whole = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
            return Response::from_parts(parts, opened(whole).into());
        }
        // rmcp writes each event as one chunk.
        let events = body.into_data_stream().map_ok(move |event| {
            if takes_empty_events || has_message(&event) { opened(event) } else { SIGN_OF_LIFE }
        });
        let body = if never_ends {
            Body::from_stream(events.take_until(self.tools.closing.clone().cancelled_owned()))
        } else {
            Body::from_stream(events)
        };
        Response::from_parts(parts, body)
    }
}

/// The revision that a request names. The protocol has one that names none taken for 2025-03-26.
fn revision(headers: &HeaderMap) -> ProtocolVersion {
    let named = headers.get("mcp-protocol-version");
    let mut known = ProtocolVersion::KNOWN_VERSIONS.iter();
    let found = known.find(|one| named.is_some_and(|named| named == one.as_str()));
    found.cloned().unwrap_or(ProtocolVersion::V_2025_03_26)
}

fn has_message(event: &[u8]) -> bool {
    let mut data =
        event.split(|&byte| byte == b'\n').filter_map(|line| line.strip_prefix(b"data:"));
    data.any(|data| !data.trim_ascii().is_empty())
}

fn opened(message: Bytes) -> Bytes {
    match verbatim::open(&message) {
        Cow::Borrowed(_) => message,
        Cow::Owned(opened) => opened.into(),
    }
}

fn json(status: StatusCode, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, const { HeaderValue::from_static("application/json") });
    response
}

/// Refuses a request whose id has not been read.
fn refusal(status: StatusCode, message: impl Into<Cow<'static, str>>) -> Response {
    let mut body = Vec::new();
    results::write_error(ErrorData::invalid_request(message, None), None, &mut body);
    json(status, body)
}
