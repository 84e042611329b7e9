//! Runs the admitted tools of another MCP server, through rmcp's client.

use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use capability_runtime::manifest::Tool;
use capability_runtime::outside::{Connection, Executor, Mishap, Task, UnknownOrigin};
use capability_runtime::{Content, Rich, Runtime, log, schema};
use futures_util::FutureExt as _;
use futures_util::future::BoxFuture;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ProtocolVersion, SubscriptionFilter,
};
use rmcp::service::{
    ClientCacheConfig, ClientLifecycleMode, ClientServiceExt as _, NotificationContext, Peer,
    RunningService,
};
use rmcp::transport::IntoTransport;
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::Value;
use tokio::sync::{Mutex, Notify};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

/// How long the handshake may take, and then each listing.
const PATIENCE: Duration = Duration::from_secs(30);
/// How often an idle server is asked for its tools.
const POLL: Duration = Duration::from_secs(30);
/// How soon a listing that failed is tried again. The pause then doubles.
const FIRST_RETRY: Duration = Duration::from_millis(250);
/// A call waits for a new listing unless one began this recently, since a server need not announce a change.
const FRESH: Duration = Duration::from_secs(1);

/// Why another server cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The governance admits nothing from it.
    #[error(transparent)]
    UnknownOrigin(#[from] UnknownOrigin),
    /// It did not complete the handshake.
    #[error("the MCP handshake failed: {0}")]
    Handshake(String),
    /// It did not list its tools.
    #[error("the server did not list its tools: {0}")]
    Listing(String),
}

/// A connection to another MCP server. Its admitted tools are offered until this is dropped or the server ends.
#[must_use = "dropping it disconnects the server"]
#[derive(Debug)]
pub struct Upstream(AbortOnDropHandle<()>);

impl Upstream {
    /// Connects the server that `Governance::admit` calls `origin`, over any rmcp client transport.
    pub async fn connect<T, E, A>(
        runtime: &Runtime,
        origin: &str,
        transport: T,
    ) -> Result<Self, Error>
    where
        T: IntoTransport<RoleClient, E, A>,
        E: std::error::Error + Send + Sync + 'static,
    {
        let changed = Arc::new(Notify::new());
        let service = open(transport, Arc::clone(&changed)).await?;
        let server = Arc::new(Server {
            peer: service.peer().clone(),
            connection: OnceLock::new(),
            listed_at: Mutex::new(None),
            changed,
        });
        let connection = runtime.connect(origin, Calls(Arc::downgrade(&server)))?;
        server.connection.get_or_init(|| connection);
        server.relist(Duration::ZERO).await?;

        let origin = origin.to_owned();
        Ok(Self(AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::select! {
                _ = service.waiting() => log::warn(format_args!("`{origin}` has disconnected, so its tools are withdrawn")),
                ((), ()) = futures_util::future::join(server.watch(&origin), server.subscribe()) => {}
            }
        }))))
    }

    /// Waits until the server has gone, which is the time to connect again.
    pub async fn closed(self) {
        let _ = self.0.await;
    }
}

/// Asks a server for all its tools, once.
#[doc(hidden)]
pub async fn list_tools<T, E, A>(transport: T) -> Result<Vec<Tool>, Error>
where
    T: IntoTransport<RoleClient, E, A>,
    E: std::error::Error + Send + Sync + 'static,
{
    let service = open(transport, Arc::default()).await?;
    let tools = list(service.peer()).await;
    let _ = service.cancel().await;
    tools
}

/// Declares no client capability, so the server cannot ask the user or a model for anything.
struct Listener(Arc<Notify>);

impl ClientHandler for Listener {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }
}

async fn open<T, E, A>(
    transport: T,
    changed: Arc<Notify>,
) -> Result<RunningService<RoleClient, Listener>, Error>
where
    T: IntoTransport<RoleClient, E, A>,
    E: std::error::Error + Send + Sync + 'static,
{
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: None,
    };
    let service = patiently(Listener(changed).serve_with_lifecycle(transport, lifecycle))
        .await
        .map_err(Error::Handshake)?;
    // A cached list would hide a changed definition.
    service.peer().set_response_cache_config(ClientCacheConfig::disabled()).await;
    Ok(service)
}

async fn list(peer: &Peer<RoleClient>) -> Result<Vec<Tool>, Error> {
    let tools = patiently(peer.list_all_tools()).await.map_err(Error::Listing)?;
    serde_json::to_value(tools)
        .and_then(serde_json::from_value)
        .map_err(|error| Error::Listing(error.to_string()))
}

async fn patiently<T>(work: impl Future<Output = Result<T, impl ToString>>) -> Result<T, String> {
    let silent = |_| format!("no answer came in {} seconds", PATIENCE.as_secs());
    tokio::time::timeout(PATIENCE, work).await.map_err(silent)?.map_err(|error| error.to_string())
}

struct Server {
    peer: Peer<RoleClient>,
    connection: OnceLock<Connection>,
    /// When the last listing began, if it succeeded. Held while listing, so that callers share one.
    listed_at: Mutex<Option<Instant>>,
    /// Told when the server should be listed again.
    changed: Arc<Notify>,
}

impl Server {
    async fn watch(&self, origin: &str) {
        let mut pause = POLL;
        loop {
            let _ = tokio::time::timeout(pause, self.changed.notified()).await;
            pause = match self.relist(Duration::ZERO).await {
                Ok(()) => POLL,
                Err(_) if pause < POLL => (pause * 2).min(POLL / 2),
                Err(error) => {
                    log::warn(format_args!("`{origin}`: {error}"));
                    FIRST_RETRY
                }
            };
        }
    }

    /// From revision 2026-07-28, a server announces changes only to a client that asks. One that will not is polled.
    async fn subscribe(&self) {
        if self.peer.peer_info().is_none_or(|info| info.protocol_version.has_initialize()) {
            return;
        }
        let changes = SubscriptionFilter::builder().tools_list_changed().build();
        let Ok(mut changes) = self.peer.listen(changes).await else { return };
        while let Ok(Some(_)) = changes.next().await {
            self.changed.notify_one();
        }
    }

    /// Lists again, unless the last listing began within `fresh` of now. If it fails, no tool can be vouched for.
    async fn relist(&self, fresh: Duration) -> Result<(), Error> {
        let asked = Instant::now();
        let mut listed_at = self.listed_at.lock().await;
        if !fresh.is_zero() && listed_at.is_some_and(|at| at + fresh > asked) {
            return Ok(());
        }
        let began = Instant::now();
        let tools = list(&self.peer).await;
        *listed_at = tools.is_ok().then_some(began);
        match (self.connection.get(), &tools) {
            (Some(connection), Ok(tools)) => connection.offer(tools),
            (Some(connection), Err(_)) => connection.withdraw(),
            (None, _) => {}
        }
        tools.map(drop)
    }
}

/// Weak, since the server's connection holds it.
struct Calls(Weak<Server>);

impl Executor for Calls {
    fn refresh(&self) -> BoxFuture<'static, ()> {
        let server = self.0.upgrade();
        async move {
            if let Some(server) = server
                && let Err(error) = server.relist(FRESH).await
            {
                log::warn(format_args!("{error}"));
                server.changed.notify_one();
            }
        }
        .boxed()
    }

    fn execute(&self, task: Task) -> BoxFuture<'static, Result<Rich<Value>, Mishap>> {
        let peer = self
            .0
            .upgrade()
            .map(|server| server.peer.clone())
            .filter(|peer| !peer.is_transport_closed());
        async move {
            let peer = peer.ok_or_else(|| Mishap::NotSent("the server has disconnected".into()))?;
            let request =
                CallToolRequestParams::new(task.name).with_arguments(exactly(&task.arguments)?);
            match peer.call_tool_once(request).await {
                Ok(CallToolResponse::Complete(result)) => result_of(result),
                Ok(_) => Err(Mishap::Lost(
                    "the server asked for more input or started a task, which is not relayed"
                        .into(),
                )),
                // A protocol error's text is not meant for a model.
                Err(ServiceError::McpError(error)) => {
                    Err(Mishap::Lost(format!("the server answered with an error: {error}")))
                }
                Err(error) => Err(Mishap::Lost(error.to_string())),
            }
        }
        .boxed()
    }
}

/// rmcp sends a `Value`, which would round a number that fits neither 64 bits nor a double.
fn exactly(arguments: &str) -> Result<rmcp::model::JsonObject, Mishap> {
    let value: Value =
        serde_json::from_str(arguments).map_err(|error| Mishap::NotSent(error.to_string()))?;
    let is_exact = schema::canonical(&value.to_string()) == schema::canonical(arguments);
    match value {
        Value::Object(object) if is_exact => Ok(object),
        _ => {
            Err(Mishap::NotSent("a number in the arguments cannot be sent without rounding".into()))
        }
    }
}

/// The output is the structured content or, failing that, the text. Blocks that say anything else go with it.
fn result_of(mut result: CallToolResult) -> Result<Rich<Value>, Mishap> {
    let texts = result.content.iter().filter_map(|block| block.as_text());
    let texts: Vec<_> = texts.map(|block| block.text.as_str()).collect();
    let structured = result.structured_content.take();
    if result.is_error == Some(true) {
        let report = structured.filter(|_| texts.is_empty()).map(|value| value.to_string());
        return Err(Mishap::Reported(report.unwrap_or_else(|| texts.join(" "))));
    }
    // Digit for digit, so that a text whose number rmcp has rounded in the structure is kept.
    let canonical = structured.as_ref().map(|value| schema::canonical(&value.to_string()));
    let is_output = |text: &str| {
        canonical.as_ref().is_none_or(|it| {
            schema::parse(text, usize::MAX).is_ok() && schema::canonical(text) == *it
        })
    };
    let others =
        result.content.iter().filter(|block| block.as_text().is_none_or(|it| !is_output(&it.text)));
    let content = serde_json::to_value(Vec::from_iter(others))
        .and_then(serde_json::from_value::<Vec<Content>>);
    let content = content.map_err(|error| {
        Mishap::Lost(format!("the result has a block that cannot be relayed: {error}"))
    })?;
    Ok(Rich { value: structured.unwrap_or_else(|| texts.join("\n").into()), content })
}
