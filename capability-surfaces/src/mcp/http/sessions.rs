//! Ties each session of an earlier revision to the actor who opened it, and bounds their number.
//!
//! A session carries questions to a user and their answers, so its id alone must not be enough to use it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use axum::http::{HeaderMap, HeaderValue};
use capability_runtime::{Actor, ActorKind};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{SessionId, SessionManager as _};

pub(super) const HEADER: &str = "mcp-session-id";
/// Past either bound the session that was used longest ago is closed, and its client starts another.
const PER_ACTOR: usize = 64;
const IN_ALL: usize = 10_000;

#[derive(Default)]
pub(super) struct Sessions {
    manager: Arc<LocalSessionManager>,
    owners: Mutex<HashMap<SessionId, Owner>>,
}

struct Owner {
    actor: String,
    /// A token that shows no person may have a person's id, and must not answer what they were asked.
    kind: ActorKind,
    last_used: Instant,
}

impl Sessions {
    pub(super) fn manager(&self) -> Arc<LocalSessionManager> {
        self.manager.clone()
    }

    /// Makes another actor's session look like one that never existed.
    pub(super) fn admit(&self, request: &mut HeaderMap, actor: &Actor) {
        let Some(id) = request.get_mut(HEADER) else { return };
        let mut owners = self.owners.lock();
        match id
            .to_str()
            .ok()
            .and_then(|id| owners.get_mut(id))
            .filter(|owner| owner.actor == actor.id() && owner.kind == actor.kind())
        {
            Some(owner) => owner.last_used = Instant::now(),
            None => *id = HeaderValue::from_static("unknown"),
        }
    }

    /// Records the session that `response` opens, if it opens one.
    pub(super) async fn adopt(&self, response: &HeaderMap, actor: &Actor) {
        let Some(id) = response.get(HEADER).and_then(|id| id.to_str().ok()) else { return };
        let (actor, kind) = (actor.id(), actor.kind());
        let surplus = {
            let open = self.manager.sessions.read().await;
            let mut owners = self.owners.lock();
            owners.retain(|id, _| open.contains_key(id));
            let crowded = owners.values().filter(|owner| owner.actor == actor).count() >= PER_ACTOR;
            let surplus = owners
                .iter()
                .filter(
                    |(_, owner)| {
                        if crowded { owner.actor == actor } else { owners.len() >= IN_ALL }
                    },
                )
                .min_by_key(|(_, owner)| owner.last_used)
                .map(|(id, _)| id.clone());
            surplus.as_ref().map(|id| owners.remove(id));
            owners.insert(
                id.into(),
                Owner { actor: actor.to_owned(), kind, last_used: Instant::now() },
            );
            surplus
        };
        if let Some(id) = surplus {
            // It fails only if the session has already ended.
            let _ = self.manager.close_session(&id).await;
        }
    }
}
