//! The socket that keeps a tab's session open.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::extract::{FromRequestParts as _, State};
use axum::http::request::Parts;
use axum::response::Response;
use capability_runtime::Actor;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt as _, StreamExt as _};
use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior, interval_at, timeout};

use super::Web;
use super::messages::ToPage;
use super::tab::Tab;
use crate::browser::Refusal;

/// Twice the default bound on a result.
const MAX_MESSAGE_BYTES: usize = 2 << 20;
/// Every open tab holds one. The library's default is 128 KiB.
const READ_BUFFER_BYTES: usize = 4 << 10;
/// How often the page is pinged, and its person is checked.
const HEARTBEAT: Duration = Duration::from_secs(20);
/// How long a page may leave pings unanswered.
const SILENCE: Duration = Duration::from_secs(50);
/// How long a page may take to receive one message.
const PATIENCE: Duration = Duration::from_secs(10);
/// A resolver that reads what middleware left in the request never hears of a sign-out. A new handshake does.
const LIFETIME: Duration = Duration::from_secs(30 * 60);

struct Connection {
    web: Arc<Web>,
    socket: WebSocket,
    handshake: Parts,
    actor: Actor,
}

/// Why a connection ends.
enum End {
    /// There is no one left to tell.
    Gone,
    /// With a close code, and a reason of at most 123 bytes for the page's developer.
    Because(u16, String),
}

fn end(code: u16, reason: &str) -> End {
    End::Because(code, reason.to_owned())
}

pub(super) async fn open(
    State(web): State<Arc<Web>>,
    mut handshake: Parts,
) -> Result<Response, Refusal> {
    let actor = web.sign_in.admit(&handshake).await?;
    let upgrade = (WebSocketUpgrade::from_request_parts(&mut handshake, &()).await)
        .map_err(|rejection| Refusal::malformed(format!("This is a WebSocket: {rejection}.")))?;
    Ok(upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(MAX_MESSAGE_BYTES)
        .max_frame_size(MAX_MESSAGE_BYTES)
        .on_upgrade(|socket| Connection { web, socket, handshake, actor }.run()))
}

impl Connection {
    async fn run(mut self) {
        let Err(End::Because(code, reason)) = self.converse().await else { return };
        let farewell = Message::Close(Some(CloseFrame { code, reason: reason.into() }));
        // The session has closed, whether or not the page hears why.
        let _ = timeout(PATIENCE, self.socket.send(farewell)).await;
    }

    /// One thing happens at a time, so a page that sends faster than it reads is simply not read.
    async fn converse(&mut self) -> Result<Infallible, End> {
        // Opened after the handshake, since a page cannot read why a handshake was refused.
        let session = (self.web.runtime.open_session(self.actor.clone()))
            .map_err(|error| End::Because(close_code::AGAIN, error.to_string()))?;
        let (deliveries, mut calls) = mpsc::unbounded_channel();
        let (mut tab, mut changes) = (Tab::new(session.clone(), deliveries), session.changes());
        let mut finished = FuturesUnordered::new();
        let opened = Instant::now();
        let mut heard = opened;
        let mut heartbeat = interval_at(opened + HEARTBEAT, HEARTBEAT);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let hello = ToPage::Hello { session: session.id(), max_message_bytes: MAX_MESSAGE_BYTES };
        self.send(hello.to_json()).await?;

        loop {
            let outgoing = tokio::select! {
                message = self.socket.recv() => {
                    heard = Instant::now();
                    if let Some(Ok(Message::Close(_))) = message {
                        drop(tab);
                        // Reading once more sends the answer to it.
                        let _ = timeout(PATIENCE, self.socket.recv()).await;
                        return Err(End::Gone);
                    }
                    receive(&mut tab, message.ok_or(End::Gone)?)?
                }
                Some((key, call)) = calls.recv() => {
                    self.check_person().await?;
                    let over = call.cancellation().clone().cancelled_owned();
                    tab.forward(key, call).map(|(id, message)| {
                        finished.push(over.map(move |()| id));
                        message
                    })
                }
                Some(id) = finished.next() => {
                    tab.abandon(id).then(|| ToPage::Cancel { id }.to_json())
                }
                is_open = changes.changed() => {
                    if !is_open {
                        return Err(end(close_code::NORMAL, "the application closed the session"));
                    }
                    Some(ToPage::Changed.to_json())
                }
                _ = heartbeat.tick() => {
                    if heard.elapsed() > SILENCE {
                        return Err(end(close_code::POLICY, "the page stopped answering pings"));
                    }
                    if opened.elapsed() >= LIFETIME && !tab.is_busy() {
                        return Err(end(close_code::NORMAL, "the connection is due for renewal"));
                    }
                    self.check_person().await?;
                    Some(ToPage::Ping.to_json())
                }
            };
            if let Some(message) = outgoing {
                self.send(message).await?;
            }
        }
    }

    /// Ends the connection unless the person is still signed in, with the same roles and attributes.
    async fn check_person(&mut self) -> Result<(), End> {
        match self.web.sign_in.admit(&self.handshake).await {
            Ok(actor) if actor == self.actor => Ok(()),
            _ => Err(end(close_code::POLICY, "the person's sign-in has ended or changed")),
        }
    }

    async fn send(&mut self, message: String) -> Result<(), End> {
        match timeout(PATIENCE, self.socket.send(Message::text(message))).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(End::Gone),
        }
    }
}

fn receive(tab: &mut Tab, message: Result<Message, axum::Error>) -> Result<Option<String>, End> {
    let foreign = || end(close_code::POLICY, "a message is not in this server's protocol; reload");
    match message {
        Ok(Message::Text(text)) => {
            let message = serde_json::from_str(text.as_str()).map_err(|_| foreign())?;
            Ok(tab.receive(message).map(|answer| answer.to_json()))
        }
        Ok(Message::Binary(_)) => Err(foreign()),
        // The library answers these as the socket is read again.
        Ok(Message::Ping(_) | Message::Pong(_) | Message::Close(_)) => Ok(None),
        Err(_) => Err(end(close_code::POLICY, "a message is broken, or is larger than 2 MiB")),
    }
}
