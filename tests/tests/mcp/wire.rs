//! Clients that speak raw JSON-RPC to a server in this process.
//!
//! Tests run on tokio's paused clock, which moves only when every task is idle. So after a short sleep the
//! server has said all that it will.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream};
use axum::http::{HeaderMap, Request, StatusCode};
use capability_runtime::{Actor, Governance, Runtime, State, Store};
use capability_surfaces::mcp::{self, Denial, Http, Identity, Server};
use capability_tests::mcp::{Books, governance};
use futures_util::StreamExt as _;
use rmcp::ServerHandler;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader, DuplexStream, Lines, duplex};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tower::ServiceExt as _;

pub const MODERN: &str = "2026-07-28";
pub const LEGACY: &str = "2025-11-25";
pub const URL: &str = "https://ledger.example/mcp";
const MOMENT: Duration = Duration::from_millis(1);

pub struct App {
    pub runtime: Runtime,
    pub books: State<Books>,
}

impl App {
    pub fn new() -> Self {
        Self::governed(governance())
    }

    pub fn governed(governance: Governance) -> Self {
        Self::stored(governance, Store::memory())
    }

    pub fn stored(governance: Governance, store: Store) -> Self {
        let books = State::new(Books::default());
        let runtime = Runtime::builder(governance)
            .shared_state(books.clone())
            .store(store)
            .approval_link(|id| format!("https://ledger.example/approvals/{id}"));
        Self { runtime: runtime.build().unwrap(), books }
    }

    pub fn server(&self) -> Server {
        Server::new(self.runtime.clone())
    }

    pub fn http(&self) -> Http {
        self.server().http(URL, identity()).unwrap()
    }
}

/// Believes the `x-user` header, and makes `pat` a member of payroll.
pub fn identity() -> Identity {
    Identity::resolver(|request| {
        let user = request.headers.get("x-user").map(|name| name.to_str().unwrap().to_owned());
        async move {
            match user.ok_or(Denial::Missing)?.as_str() {
                "pat" => Ok(Actor::user("pat").with_role("payroll")),
                "robot" => Ok(Actor::service("robot")),
                name => Ok(Actor::user(name)),
            }
        }
    })
}

pub fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

pub fn call(name: &str, arguments: Value) -> Value {
    request(1, "tools/call", json!({"name": name, "arguments": arguments}))
}

pub fn list() -> Value {
    request(1, "tools/list", json!({}))
}

pub fn initialize(version: &str, capabilities: &Value) -> Value {
    let client = json!({"name": "test", "version": "1"});
    request(
        0,
        "initialize",
        json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": client}),
    )
}

pub fn cancel(id: impl Into<Value>) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id.into()}})
}

/// Adds what revision 2026-07-28 has every request say.
pub fn modern(mut request: Value, capabilities: &Value) -> Value {
    let meta = &mut request["params"]["_meta"];
    meta["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
    meta["io.modelcontextprotocol/clientCapabilities"] = capabilities.clone();
    request
}

pub fn with_progress(mut request: Value) -> Value {
    request["params"]["_meta"]["progressToken"] = "p".into();
    request
}

/// A result's first text block, as the JSON that it holds or else as a string.
pub fn said(response: &Value) -> Value {
    let text = response["result"]["content"][0]["text"].as_str();
    let text = text.unwrap_or_else(|| panic!("no text in {response}"));
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

pub fn names(response: &Value) -> Vec<&str> {
    let tools =
        response["result"]["tools"].as_array().unwrap_or_else(|| panic!("no tools in {response}"));
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

/// A client on a pair of streams, as `ada`.
pub struct Pipe {
    pub input: DuplexStream,
    output: Lines<BufReader<DuplexStream>>,
    pub server: JoinHandle<Result<(), mcp::Error>>,
    version: &'static str,
    capabilities: Value,
}

impl Pipe {
    pub fn silent(
        server: Server<impl ServerHandler>,
        version: &'static str,
        capabilities: Value,
    ) -> Self {
        let ((input, theirs_in), (theirs_out, output)) = (duplex(64 * 1024), duplex(64 * 1024));
        let server = tokio::spawn(server.serve(Actor::user("ada"), theirs_in, theirs_out));
        Self { input, output: BufReader::new(output).lines(), server, version, capabilities }
    }

    /// A client whose era is settled, so that the fast lane is open.
    pub async fn open(
        server: Server<impl ServerHandler>,
        version: &'static str,
        capabilities: Value,
    ) -> Self {
        let mut pipe = Self::silent(server, version, capabilities);
        let first =
            if version == MODERN { list() } else { initialize(version, &pipe.capabilities) };
        assert!(pipe.ask(first).await["result"].is_object());
        pipe
    }

    /// `message`, as this client's era has it.
    pub fn stamp(&self, message: Value) -> Value {
        let is_request = message.get("id").is_some() && message.get("method").is_some();
        if self.version == MODERN && is_request {
            modern(message, &self.capabilities)
        } else {
            message
        }
    }

    pub async fn send(&mut self, message: Value) {
        self.send_line(self.stamp(message).to_string()).await;
    }

    pub async fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.input.write_all(&[line.as_ref(), b"\n"].concat()).await.unwrap();
    }

    /// The lines that the server sends until it has been quiet for `quiet`.
    pub async fn lines(&mut self, quiet: Duration) -> Vec<String> {
        let mut lines = Vec::new();
        while let Ok(Ok(Some(line))) = timeout(quiet, self.output.next_line()).await {
            lines.push(line);
        }
        lines
    }

    pub async fn hear_for(&mut self, quiet: Duration) -> Vec<Value> {
        self.lines(quiet).await.iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub async fn hear(&mut self) -> Vec<Value> {
        self.hear_for(MOMENT).await
    }

    /// Sends `message`, which must draw exactly one message at once.
    pub async fn ask(&mut self, message: Value) -> Value {
        self.send(message).await;
        only(self.hear().await)
    }
}

pub fn only(mut messages: Vec<Value>) -> Value {
    assert_eq!(messages.len(), 1, "{messages:?}");
    messages.remove(0)
}

/// One HTTP request, built as a well-behaved client would.
#[derive(Clone, Debug)]
pub struct Post {
    pub method: &'static str,
    pub path: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Post {
    pub fn legacy(message: &Value) -> Self {
        let headers = [
            ("host", "ledger.example"),
            ("x-user", "ada"),
            ("content-type", "application/json"),
            ("accept", "application/json, text/event-stream"),
            ("mcp-protocol-version", LEGACY),
        ];
        let headers = headers.map(|(name, value)| (name, value.to_owned())).into();
        Self { method: "POST", path: "/mcp".into(), headers, body: message.to_string().into() }
    }

    pub fn offering(message: Value, capabilities: &Value) -> Self {
        let message = modern(message, capabilities);
        let post = Self::legacy(&message).set("mcp-protocol-version", MODERN);
        let post = post.set("mcp-method", message["method"].as_str().unwrap());
        message["params"]["name"]
            .as_str()
            .into_iter()
            .fold(post, |post, name| post.set("mcp-name", name))
    }

    pub fn new(message: Value) -> Self {
        Self::offering(message, &json!({}))
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(own, _)| *own != name);
        self
    }

    pub fn add(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn set(self, name: &'static str, value: &str) -> Self {
        self.without(name).add(name, value)
    }

    pub async fn to(self, http: &Http) -> Reply {
        let body = Body::from(self.body.clone());
        self.streaming(body, http).await
    }

    pub async fn streaming(self, body: Body, http: &Http) -> Reply {
        let request = Request::builder().method(self.method).uri(self.path);
        let request = self
            .headers
            .into_iter()
            .fold(request, |request, (name, value)| request.header(name, value));
        let response = http.router::<()>().oneshot(request.body(body).unwrap()).await.unwrap();
        let (parts, body) = response.into_parts();
        Reply {
            status: parts.status,
            headers: Arc::new(parts.headers),
            body: body.into_data_stream(),
        }
    }
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: Arc<HeaderMap>,
    pub body: BodyDataStream,
}

impl Reply {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The body, until it ends or has been quiet for a second.
    pub async fn text(&mut self) -> String {
        let mut text = Vec::new();
        while let Ok(Some(chunk)) = timeout(Duration::from_secs(1), self.body.next()).await {
            text.extend(chunk.unwrap());
        }
        String::from_utf8(text).unwrap()
    }

    /// The messages so far, whether the body is JSON or an event stream. Plain text is one string.
    pub async fn hear(&mut self) -> Vec<Value> {
        let text = self.text().await;
        if self.header("content-type") != "text/event-stream" {
            return vec![serde_json::from_str(&text).unwrap_or(text.into())];
        }
        let data = text
            .lines()
            .filter_map(|line| line.strip_prefix("data:"))
            .filter(|data| !data.trim().is_empty());
        data.map(|data| serde_json::from_str(data).unwrap()).collect()
    }

    pub async fn json(mut self) -> Value {
        only(self.hear().await)
    }
}
