//! One client, from its first line to the runtime's shutdown.

use std::io;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use capability_runtime::{Actor, Runtime};
use futures_util::FutureExt as _;
use futures_util::future::maybe_done;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::ServerInitializeError;
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler, ServiceExt as _};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::outbox::Outbox;
use super::streams::{Input, Output};
use super::transport::{self, Transport};
use crate::lines::{Line, Lines};
use crate::mcp::call::{Call, Client};
use crate::mcp::handler::{Caller, Handler};
use crate::mcp::lane::{self, Ordinary, Work};
use crate::mcp::progress::{Feed, Step};
use crate::mcp::results::{self, Page};
use crate::mcp::tools::{Era, Tools};
use crate::mcp::{Error, arguments};

/// The bound on requests in flight. A request takes one place, and another for each `PLACE_BYTES`.
const PLACES: u32 = 256;
const PLACE_BYTES: usize = 256 * 1024;
/// How long reading stops for want of a place. After it requests are refused, since the line that would free
/// a place, such as a cancellation, may be behind them.
const PLACE_WAIT: Duration = Duration::from_secs(10);
/// How long each step of shutting down waits for calls, or for the client to read.
const GRACE: Duration = Duration::from_secs(10);

pub(super) async fn serve<H: ServerHandler>(
    runtime: Runtime,
    handler: Handler<H>,
    actor: Actor,
    mut input: Input,
    mut output: Output,
    stop: impl Future<Output = ()>,
) -> Result<(), Error> {
    let (to_rmcp, inbox) = mpsc::channel(16);
    let shared = Arc::new(Shared {
        lane: lane::is_open(&handler.tools, &handler.supported_protocol_versions()),
        tools: handler.tools.clone(),
        actor,
        outbox: Arc::default(),
        peer: OnceLock::new(),
    });
    let places = Arc::new(Semaphore::new(PLACES as usize));
    let gone = CancellationToken::new();
    let mut reader = Reader {
        shared: shared.clone(),
        to_rmcp,
        places: places.clone(),
        running: Vec::new(),
        jammed: false,
    };

    let protocol = async {
        let served = match handler.serve(Transport { inbox, outbox: shared.outbox.clone() }).await {
            Ok(running) => {
                shared.peer.get_or_init(|| running.peer().clone());
                running.waiting().await.map(drop).map_err(|error| io::Error::other(error).into())
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::Handshake(error.to_string())),
        };
        gone.cancel();
        served
    };
    let session = async {
        let mut stop = pin!(stop.fuse());
        let read = tokio::select! {
            biased;
            () = &mut stop => None,
            () = gone.cancelled() => None,
            read = reader.read(&mut input) => Some(read),
        };
        shared.tools.closing.cancel();
        if read.is_some() {
            // Requests that were read before the end have yet to reach the runtime, which would refuse them.
            tokio::select! {
                () = &mut stop => {}
                _ = timeout(GRACE, places.acquire_many(PLACES)) => {}
            }
        }
        let flushed = runtime.shutdown(GRACE).await;
        let _ = timeout(GRACE, places.acquire_many(PLACES)).await;
        drop(reader);
        (read.unwrap_or(Ok(())), flushed)
    };
    let mut writer = pin!(maybe_done(async {
        let written = shared.outbox.deliver(&mut output).await;
        gone.cancel();
        written
    }));

    // The writer is polled last, so that all the answers to one read leave in one write.
    let (served, (read, flushed)) = tokio::select! {
        biased;
        ended = futures_util::future::join(protocol, session) => ended,
        never = async { writer.as_mut().await; std::future::pending().await } => never,
    };
    shared.outbox.close();
    let _ = timeout(GRACE, writer.as_mut()).await;
    let written = writer.take_output().unwrap_or_else(|| Err(io::ErrorKind::TimedOut.into()));
    flushed?;
    served?;
    match read.and(written) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset
            ) =>
        {
            Ok(())
        }
        outcome => Ok(outcome?),
    }
}

struct Shared {
    tools: Arc<Tools>,
    actor: Actor,
    outbox: Arc<Outbox>,
    lane: bool,
    /// Set once rmcp has settled which era the connection is in.
    peer: OnceLock<Peer<RoleServer>>,
}

impl Shared {
    /// The request in `line`, if the lane may answer it.
    fn ordinary<'a>(&self, line: &'a [u8]) -> Option<Ordinary<'a>> {
        let peer = self.peer.get().filter(|_| self.lane)?;
        let request = lane::recognise(&self.tools, line)?;
        let shook_hands =
            || peer.peer_info().is_some_and(|info| info.protocol_version.has_initialize());
        (request.modern.is_some() || shook_hands()).then_some(request)
    }
}

struct Reader {
    shared: Arc<Shared>,
    to_rmcp: mpsc::Sender<ClientJsonRpcMessage>,
    places: Arc<Semaphore>,
    /// The lane's calls that did not end at once.
    running: Vec<(RequestId, JoinHandle<()>)>,
    /// Whether the last request found no place.
    jammed: bool,
}

impl Reader {
    async fn read(&mut self, input: &mut Input) -> io::Result<()> {
        let mut lines = Lines::new(self.shared.tools.max_message_bytes());
        loop {
            let more = lines.fill(input).await?;
            while let Some(line) = lines.next() {
                self.shared.outbox.room().await;
                match line {
                    Line::TooLong(outline) => {
                        let id = transport::Shape::of(&outline).ok().and_then(|it| it.request_id());
                        let limit = self.shared.tools.gateway.max_input_bytes();
                        let message = format!(
                            "The request is larger than `max_input_bytes` allows ({limit} bytes)."
                        );
                        self.refuse(ErrorData::invalid_request(message, None), id);
                    }
                    Line::Whole([]) => {}
                    Line::Whole(line) => match self.shared.ordinary(line) {
                        Some(request) => self.answer(request).await,
                        None => self.pass_to_rmcp(line).await,
                    },
                }
            }
            if !more {
                return Ok(());
            }
        }
    }

    async fn answer(&mut self, Ordinary { id, modern, work }: Ordinary<'_>) {
        let Work::Call { name, arguments, progress } = work else {
            let Shared { tools, actor, outbox, .. } = &*self.shared;
            let era = if modern.is_some() { Era::Modern } else { Era::Legacy };
            let page = Page::first(tools, actor, &tools.options.scope, era);
            return outbox.add(|out| page.write(&id, out));
        };
        let Some(place) = self.place(&id, arguments.len()).await else { return };
        let shared = self.shared.clone();
        // The call may outlive the line that it came in.
        let (text, split) = ([name, arguments].concat(), name.len());
        let mut answer = Box::pin(async move {
            let (name, arguments) = text.split_at(split);
            let feed = progress.map(Feed::new);
            let client = match (modern, shared.peer.get()) {
                (None, Some(peer)) => Client::Legacy(peer),
                // The lane opens only once there is a peer.
                (modes, _) => Client::Modern { modes: modes.unwrap_or_default(), said: None },
            };
            let Shared { tools, actor, .. } = &*shared;
            let call = Call { tools, actor, name, arguments, client, feed: feed.as_ref() };
            let mut answer = pin!(maybe_done(call.answer()));
            loop {
                match Feed::next(feed.as_ref(), answer.as_mut()).await {
                    Step::Done(answer) => return answer,
                    Step::Progress(report) => {
                        let report = ServerJsonRpcMessage::notification(*report);
                        shared.outbox.send(|out| results::write_json(out, &report)).await;
                    }
                }
            }
        });
        // Most calls end without waiting, and need no task. One that waits is polled again by its task.
        if let Poll::Ready(answer) = answer.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return self.shared.outbox.add(|out| answer.write(&id, out));
        }
        let (outbox, own_id) = (self.shared.outbox.clone(), id.clone());
        let task = tokio::spawn(async move {
            let answer = answer.await;
            outbox.send(|out| answer.write(&own_id, out)).await;
            drop(place);
        });
        self.running.retain(|(_, task)| !task.is_finished());
        self.running.push((id, task));
    }

    async fn pass_to_rmcp(&mut self, line: &[u8]) {
        let detached = arguments::detach(line);
        let text = detached.as_ref().map_or(line, |call| &call.rest);
        let mut message = match serde_json::from_slice::<ClientJsonRpcMessage>(text) {
            Ok(message) => message,
            Err(cause) => {
                return transport::refusal(text, &cause)
                    .into_iter()
                    .for_each(|(error, id)| self.refuse(error, id));
            }
        };
        let mut place = None;
        match &message {
            JsonRpcMessage::Request(request) => {
                place = self.place(&request.id, line.len()).await;
                if place.is_none() {
                    return;
                }
            }
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification {
                    let named = |id| cancelled.params.request_id.as_ref() == Some(id);
                    self.running
                        .iter()
                        .filter(|(id, _)| named(id))
                        .for_each(|(_, task)| task.abort());
                }
            }
            // Nothing has been asked yet, and rmcp would end the connection over it.
            _ if self.shared.peer.get().is_none() => return,
            _ => {}
        }
        message.insert_extension(self.shared.actor.clone());
        message.insert_extension(Arc::new(Caller {
            actor: self.shared.actor.clone(),
            scope: None,
            arguments: detached.map(|call| call.arguments.to_owned()),
            has_session: true,
            _place: place,
        }));
        // If rmcp has stopped, so will this reader.
        let _ = self.to_rmcp.send(message).await;
    }

    /// A place for a request of `bytes`, or else its refusal.
    async fn place(&mut self, id: &RequestId, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let wanted =
            u32::try_from(1 + bytes / PLACE_BYTES).map_or(PLACES, |wanted| wanted.min(PLACES));
        let mut place = self.places.clone().try_acquire_many_owned(wanted).ok();
        if place.is_none() && !self.jammed {
            let freed = timeout(PLACE_WAIT, self.places.clone().acquire_many_owned(wanted)).await;
            place = freed.ok().and_then(Result::ok);
        }
        self.jammed = place.is_none();
        if self.jammed {
            let message =
                "Too many requests are in flight. This one did not run; send it again later.";
            self.refuse(ErrorData::internal_error(message, None), Some(id.clone()));
        }
        place
    }

    fn refuse(&self, error: ErrorData, id: Option<RequestId>) {
        self.shared.outbox.add(|out| results::write_error(error, id, out));
    }
}
