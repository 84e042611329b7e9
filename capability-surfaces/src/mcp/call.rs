//! One `tools/call`, with the question to the user that it may need.

use std::time::Duration;

use capability_runtime::approval::{ApprovalError, ApprovalId, Status};
use capability_runtime::call::{CallError, Code, Failure, Invocation, Reply, Stage, Waiting};
use capability_runtime::{Actor, ActorKind, Gate, log};
use rmcp::model::{ClientResult, ElicitRequest, ProtocolVersion, ServerRequest};
use rmcp::service::RequestHandle;
use rmcp::{Peer, RoleServer};

use super::progress::Feed;
use super::question::{self, Mode, Modes, Said};
use super::results::{self, Answer};
use super::tools::{Era, Tools};

/// How long a call waits while its user is on the approval page. Clients commonly give up after a minute.
const PAGE_WAIT: Duration = Duration::from_secs(45);
/// How often the store is asked whether a decision was made elsewhere, perhaps on another replica.
const POLL: Duration = Duration::from_millis(500);
/// How many times one request asks, when what was shown keeps changing under the user.
const QUESTIONS: usize = 3;

pub(super) struct Call<'a> {
    pub(super) tools: &'a Tools,
    pub(super) actor: &'a Actor,
    pub(super) name: &'a str,
    pub(super) arguments: &'a str,
    pub(super) client: Client<'a>,
    pub(super) feed: Option<&'a Feed>,
}

/// The client, as a way to reach its user.
pub(super) enum Client<'a> {
    /// It is asked by a result, and sends the call again with what its user `said` about an approval.
    Modern { modes: Modes, said: Option<(ApprovalId, Said)> },
    /// It is asked by a request, which its session carries.
    Legacy(&'a Peer<RoleServer>),
    /// It speaks this earlier revision with no session, so it cannot be asked.
    Sessionless(ProtocolVersion),
}

impl Client<'_> {
    fn earlier_revision(&self) -> Option<ProtocolVersion> {
        match self {
            Self::Modern { .. } => None,
            Self::Legacy(peer) => Some(peer.peer_info()?.protocol_version.clone()),
            Self::Sessionless(revision) => Some(revision.clone()),
        }
    }
}

impl Call<'_> {
    /// Dropping the future cancels the call. An effect that has started still finishes.
    pub(super) async fn answer(&self) -> Answer {
        if let Client::Modern { said: Some((about, said)), .. } = &self.client
            && let Some(reply) = Box::pin(self.too_late(about, *said)).await
        {
            return self.finish(reply);
        }
        match self.attempt().await {
            // Boxed, so that calls which ask nothing do not carry its state.
            Err(CallError::ApprovalRequired(waiting)) => {
                Box::pin(self.seek_approval(waiting)).await
            }
            reply => self.finish(reply),
        }
    }

    /// The refusal of an answer that must not start a new call: one sent again after its call has run, as clients
    /// do when a response is lost, or anything but a yes to a question that has lapsed.
    async fn too_late(&self, about: &ApprovalId, said: Said) -> Option<Reply> {
        let Tools { confirmations, gateway, .. } = self.tools;
        let approval = match confirmations.get(self.actor, about).await {
            // The answer may be one of those, and nothing can tell.
            Err(ApprovalError::Store(error)) => {
                log::error(format_args!("approval {about} could not be read: {error}"));
                let message = "The user's answer could not be checked. Send it again later.";
                return Some(Err(Failure::new(Code::Unavailable, Stage::Record, message).into()));
            }
            found => found.ok()?,
        };
        let has_run = approval.status == Status::Used && approval.delivered;
        let has_lapsed = matches!(approval.status, Status::Expired | Status::Void)
            || gateway
                .contract(&approval.capability)
                .is_none_or(|now| now.hash() != approval.definition);
        let is_yes = matches!(said, Said::Accepted { confirmed: Some(true) | None });
        if has_run || has_lapsed && !is_yes {
            // Such an approval cannot be resumed, and the call path says and records so.
            return Some(gateway.resume(self.actor.clone(), about).await);
        }
        None
    }

    async fn attempt(&self) -> Reply {
        let mut invocation = Invocation::new(self.actor.clone(), self.name, self.arguments);
        if let Some(feed) = self.feed.cloned() {
            invocation = invocation.progress(move |progress| feed.report(progress));
        }
        self.tools.gateway.call(invocation).await
    }

    fn finish(&self, mut reply: Reply) -> Answer {
        if let Ok(success) = &mut reply
            && !success.content.is_empty()
            && let Some(revision) = self.client.earlier_revision()
        {
            results::fit_content(&mut success.content, &revision);
        }
        let era =
            if matches!(self.client, Client::Modern { .. }) { Era::Modern } else { Era::Legacy };
        Answer::of(reply, era, self.tools.wraps(self.name, era))
    }

    /// The call has just been through the whole path, so `waiting` is the approval for these very arguments.
    /// What the user said counts only if it is about that one.
    async fn seek_approval(&self, mut waiting: Box<Waiting>) -> Answer {
        for _ in 0..QUESTIONS {
            let earlier = match &self.client {
                Client::Modern { said: Some((about, said)), .. }
                    if *about == waiting.approval_id =>
                {
                    Some(*said)
                }
                _ => None,
            };
            if let (None, Some(announce)) = (earlier, &self.tools.announce) {
                announce(self.actor, &waiting);
            }
            let Some((mode, request)) = self.question(&waiting).await else { break };
            let said = match (earlier, &self.client) {
                (Some(said), _) => said,
                (None, Client::Modern { .. }) => {
                    return Answer::asking(request, &waiting.approval_id);
                }
                (None, Client::Legacy(peer)) => self.ask(peer, request, &waiting.approval_id).await,
                (None, Client::Sessionless(_)) => break,
            };
            if !self.settle(mode, said, &waiting.approval_id).await {
                break;
            }
            // Only the stored decision lets this through.
            match self.attempt().await {
                Err(CallError::ApprovalRequired(next))
                    if next.approval_id != waiting.approval_id =>
                {
                    waiting = next;
                }
                reply => return self.finish(reply),
            }
        }
        self.finish(Err(CallError::ApprovalRequired(waiting)))
    }

    /// What to ask this client's user, if they may decide and can be asked.
    async fn question(&self, waiting: &Waiting) -> Option<(Mode, ElicitRequest)> {
        let modes = match &self.client {
            Client::Modern { modes, .. } => *modes,
            Client::Legacy(peer) => Modes::of(&peer.peer_info()?.capabilities),
            Client::Sessionless(_) => return None,
        };
        if waiting.gate != Gate::Confirm || self.actor.kind() != ActorKind::User {
            return None;
        }
        if modes.form
            && self.tools.trusts_forms
            && let Ok(approval) =
                self.tools.confirmations.get(self.actor, &waiting.approval_id).await
            && let Some(request) = question::form(&approval)
        {
            return Some((Mode::Form, request));
        }
        question::link(waiting).filter(|_| modes.url).map(|request| (Mode::Url, request))
    }

    async fn ask(&self, peer: &Peer<RoleServer>, request: ElicitRequest, id: &ApprovalId) -> Said {
        let request = ServerRequest::ElicitRequest(request);
        let mut dialog =
            Dialog(peer.send_cancellable_request(request, Default::default()).await.ok());
        tokio::select! {
            biased;
            said = dialog.answer() => said,
            ended = self.stops_waiting(id) => if ended { Said::TooLate } else { Said::Nothing },
        }
    }

    /// Acts on what the user said, and tells whether the approval may now be decided.
    async fn settle(&self, mode: Mode, said: Said, id: &ApprovalId) -> bool {
        let confirmations = &self.tools.confirmations;
        let decided = match (mode, said) {
            (Mode::Form, Said::Accepted { confirmed: Some(true) }) => {
                confirmations.accept(self.actor, id).await
            }
            (Mode::Form, Said::Accepted { confirmed: Some(false) } | Said::Declined) => {
                confirmations.decline(self.actor, id, "The user declined.").await
            }
            // Accepting a link only agrees to open it. The decision is made on the page.
            (Mode::Url, Said::Accepted { .. }) => {
                return tokio::time::timeout(PAGE_WAIT, self.stops_waiting(id)).await == Ok(true);
            }
            (_, Said::TooLate) => return true,
            _ => return false,
        };
        // It may have been decided elsewhere meanwhile. The next attempt finds out how.
        if let Err(error) = decided {
            log::warn(format_args!("the user's answer about {id} was not recorded: {error}"));
        }
        true
    }

    /// Gives `true` once the approval is no longer pending, or `false` if the server closes first.
    async fn stops_waiting(&self, id: &ApprovalId) -> bool {
        let Tools { confirmations, closing, .. } = self.tools;
        let ended = async {
            while confirmations
                .get(self.actor, id)
                .await
                .is_ok_and(|one| one.status == Status::Pending)
            {
                tokio::time::sleep(POLL).await;
            }
        };
        closing.run_until_cancelled(ended).await.is_some()
    }
}

/// A question that a client of an earlier revision is showing. It is taken down if no one waits for it.
struct Dialog(Option<RequestHandle<RoleServer>>);

impl Dialog {
    async fn answer(&mut self) -> Said {
        let Some(asked) = &mut self.0 else { return Said::Nothing };
        let answer = (&mut asked.rx).await;
        self.0 = None;
        match answer {
            Ok(Ok(ClientResult::ElicitResult(result))) => Said::of(&result),
            _ => Said::Nothing,
        }
    }
}

impl Drop for Dialog {
    fn drop(&mut self) {
        if let (Some(asked), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(asked.cancel(Some("The call no longer waits for this answer.".into())));
        }
    }
}
