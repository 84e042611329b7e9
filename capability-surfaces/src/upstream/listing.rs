//! Keeps the runtime told of what a server lists.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use capability_runtime::log;
use capability_runtime::manifest::{Malformed, ToolList};
use capability_runtime::outside::Connection;
use rmcp::RoleClient;
use rmcp::model::{
    ClientRequest, DEFAULT_LIST_ALL_MAX_PAGES, ListToolsRequest, PaginatedRequestParams,
    SubscriptionFilter,
};
use rmcp::service::{Peer, PeerRequestOptions};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{Mutex, Notify};
use tokio::time::Instant;

use super::Error;
use super::session::{PATIENCE, patiently};

/// The longest that an idle server goes without being asked for its tools.
const POLL: Duration = Duration::from_secs(30);
/// How soon a listing that failed, or a subscription that ended, is tried again. The pause then doubles.
const FIRST_RETRY: Duration = Duration::from_millis(250);
/// A call waits for a new listing unless one began this recently, since a server need not announce a change.
const FRESH: Duration = Duration::from_secs(1);

pub(super) struct Server {
    pub(super) origin: String,
    pub(super) peer: Peer<RoleClient>,
    connection: OnceLock<Connection>,
    /// Held while listing, so that callers share one.
    last: Mutex<LastListing>,
    /// Told when the server should be listed again.
    changed: Arc<Notify>,
}

#[derive(Default)]
struct LastListing {
    /// When it began, if it succeeded.
    began: Option<Instant>,
    /// What the log has been told already.
    malformed: Vec<Malformed>,
}

impl Server {
    pub(super) fn new(origin: &str, peer: Peer<RoleClient>, changed: Arc<Notify>) -> Self {
        let origin = origin.to_owned();
        Self { origin, peer, connection: OnceLock::new(), last: Mutex::default(), changed }
    }

    /// Makes the first listing, and offers it and all later ones through `connection`.
    pub(super) async fn attach(&self, connection: Connection) -> Result<(), Error> {
        self.connection.get_or_init(|| connection);
        self.relist(Duration::ZERO).await
    }

    /// Lists again for a call that is about to be sent.
    pub(super) async fn refresh(&self) {
        if let Err(error) = self.relist(FRESH).await {
            log::warn(format_args!("`{}`: {error}", self.origin));
            self.changed.notify_one();
        }
    }

    pub(super) async fn watch(&self) {
        let mut pause = POLL;
        loop {
            let _ = tokio::time::timeout(jittered(pause), self.changed.notified()).await;
            pause = match self.relist(Duration::ZERO).await {
                Ok(()) => POLL,
                Err(_) if pause < POLL => (pause * 2).min(POLL / 2),
                Err(error) => {
                    log::warn(format_args!("`{}`: {error}", self.origin));
                    FIRST_RETRY
                }
            };
        }
    }

    /// From revision 2026-07-28, a server announces changes only to a client that asks. One that will not is polled.
    pub(super) async fn subscribe(&self) {
        if self.peer.peer_info().is_none_or(|info| info.protocol_version.has_initialize()) {
            return;
        }
        let wanted = SubscriptionFilter::builder().tools_list_changed().build();
        let mut pause = FIRST_RETRY;
        loop {
            let opened = Instant::now();
            if let Ok(mut changes) = patiently(self.peer.listen(wanted.clone())).await {
                if changes.acknowledged().tools_list_changed != Some(true) {
                    return;
                }
                // A change made while no one listened is never announced.
                self.changed.notify_one();
                while let Ok(Some(_)) = changes.next().await {
                    self.changed.notify_one();
                }
            }
            if opened.elapsed() > POLL {
                pause = FIRST_RETRY;
            }
            tokio::time::sleep(jittered(pause)).await;
            pause = (pause * 2).min(POLL);
        }
    }

    /// Lists again, unless the last listing began within `fresh` of now. If it fails, no tool can be vouched for.
    async fn relist(&self, fresh: Duration) -> Result<(), Error> {
        let asked = Instant::now();
        let mut last = self.last.lock().await;
        if !fresh.is_zero() && last.began.is_some_and(|at| at + fresh > asked) {
            return Ok(());
        }
        let began = Instant::now();
        let list = list(&self.peer).await;
        last.began = list.is_ok().then_some(began);
        match (self.connection.get(), &list) {
            (Some(connection), Ok(list)) => connection.offer(&list.tools),
            (Some(connection), Err(_)) => connection.withdraw(),
            (None, _) => {}
        }
        let malformed = list?.malformed;
        for Malformed { name, problem, .. } in
            malformed.iter().filter(|entry| !last.malformed.contains(entry))
        {
            log::warn(format_args!("`{name}` of `{}` is malformed: {problem}", self.origin));
        }
        last.malformed = malformed;
        Ok(())
    }
}

/// Up to a fifth less than `pause`, so that replicas which started together do not ask together.
fn jittered(pause: Duration) -> Duration {
    pause.mul_f64(1.0 - fastrand::f64() / 5.0).max(FIRST_RETRY)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    tools: Vec<Value>,
    next_cursor: Option<String>,
}

/// Every page. rmcp's own method fails as a whole on one malformed tool, and may answer from its cache.
pub(super) async fn list(peer: &Peer<RoleClient>) -> Result<ToolList, Error> {
    let pages = async {
        let (mut entries, mut cursor) = (Vec::new(), None);
        for _ in 0..DEFAULT_LIST_ALL_MAX_PAGES {
            let page = page(peer, cursor).await.map_err(|error| error.to_string())?;
            entries.extend(page.tools);
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(ToolList::of(entries));
            }
        }
        Err(format!("the list has more than {DEFAULT_LIST_ALL_MAX_PAGES} pages"))
    };
    patiently(pages).await.map_err(Error::Listing)
}

async fn page(
    peer: &Peer<RoleClient>,
    cursor: Option<String>,
) -> Result<Page, Box<dyn std::error::Error + Send + Sync>> {
    let request =
        ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
    let request = ClientRequest::ListToolsRequest(request);
    // In a task of its own, so that rmcp cancels and forgets an unanswered request even if the caller has gone.
    let sent = peer.send_request_with_option(request, PeerRequestOptions::with_timeout(PATIENCE));
    let result = tokio::spawn(sent.await?.await_response()).await??;
    Ok(serde_json::from_value(serde_json::to_value(result)?)?)
}
