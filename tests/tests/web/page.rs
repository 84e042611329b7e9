//! A scripted page. Its socket is in memory, so that tests can pause time.

use axum::serve::Listener;
use futures_util::{SinkExt as _, StreamExt as _};
use serde_json::{Value, json};
use tokio::io::DuplexStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest as _;
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::app::App;

pub type Socket = WebSocketStream<DuplexStream>;

struct OneStream(Option<DuplexStream>);

impl Listener for OneStream {
    type Io = DuplexStream;
    type Addr = ();

    async fn accept(&mut self) -> (DuplexStream, ()) {
        match self.0.take() {
            Some(stream) => (stream, ()),
            None => std::future::pending().await,
        }
    }

    fn local_addr(&self) -> std::io::Result<()> {
        Ok(())
    }
}

/// The socket, or the status that refused it.
pub async fn handshake(app: &App, headers: &[(&'static str, &str)]) -> Result<Socket, u16> {
    let (ours, theirs) = tokio::io::duplex(16 << 10);
    tokio::spawn(axum::serve(OneStream(Some(theirs)), app.router.clone()).into_future());
    let mut request = "ws://app.test/agent/socket".into_client_request().unwrap();
    for &(name, value) in headers {
        request.headers_mut().insert(name, value.parse().unwrap());
    }
    match tokio_tungstenite::client_async(request, ours).await {
        Ok((socket, _)) => Ok(socket),
        Err(Error::Http(response)) => Err(response.status().as_u16()),
        Err(error) => panic!("{error}"),
    }
}

pub struct Page {
    pub socket: Socket,
    pub session: String,
}

impl Page {
    /// A tab of Ada's, before it has read anything.
    pub async fn connect(app: &App) -> Self {
        let headers = [("cookie", "user=ada"), ("origin", "http://app.test")];
        Self { socket: handshake(app, &headers).await.unwrap(), session: String::new() }
    }

    pub async fn open(app: &App) -> Self {
        let mut page = Self::connect(app).await;
        page.session = page.expect("hello").await["session"].as_str().unwrap().to_owned();
        page
    }

    /// A tab with the counter mounted as 1, and its session.
    pub async fn with_counter(app: &App) -> (Self, String) {
        let mut page = Self::open(app).await;
        assert_eq!(page.mount(app, 1, "counter", json!({})).await, Value::Null);
        let session = page.session.clone();
        (page, session)
    }

    pub async fn send(&mut self, message: Value) {
        self.socket.send(Message::text(message.to_string())).await.unwrap();
    }

    /// The next message, or the reason why there are no more.
    pub async fn next(&mut self) -> Result<Value, String> {
        match self.socket.next().await {
            Some(Ok(Message::Text(text))) => Ok(serde_json::from_str(&text).unwrap()),
            Some(Ok(Message::Close(Some(frame)))) => Err(frame.reason.to_string()),
            other => Err(format!("{other:?}")),
        }
    }

    /// The next message that is not a notice of a change, which must be of this type.
    pub async fn expect(&mut self, kind: &str) -> Value {
        loop {
            let message = self.next().await.unwrap();
            if message["type"] != "changed" {
                assert_eq!(message["type"], kind);
                return message;
            }
        }
    }

    /// Why the server ends the connection. Nothing may be run before it does.
    pub async fn farewell(&mut self) -> String {
        loop {
            match self.next().await {
                Ok(message) => assert_ne!(message["type"], "run"),
                Err(reason) => return reason,
            }
        }
    }

    /// The error of the server's answer, or null.
    pub async fn ask(&mut self, message: Value) -> Value {
        self.send(message).await;
        self.expect("ack").await["error"].take()
    }

    pub async fn mount(&mut self, app: &App, key: u64, view: &str, state: Value) -> Value {
        self.ask(mounting(app, key, view, state)).await
    }

    /// Answers the next call, and gives it.
    pub async fn answer(&mut self, outcome: Value) -> Value {
        let call = self.expect("run").await;
        self.send(json!({"answer": {"id": call["id"], "outcome": outcome}})).await;
        call
    }
}

pub fn mounting(app: &App, key: u64, view: &str, state: Value) -> Value {
    let hash = app.harness.runtime().views().find(|it| it.id() == view).unwrap().hash();
    let mounting = json!({"view": view, "hash": hash, "state": state});
    json!({"mount": {"key": key, "revision": 1, "mounting": mounting}})
}

/// The state of the dialog, on one account.
pub fn showing(account: u64) -> Value {
    json!({"bound": {"close": {"account": account}}})
}
