//! A network between a store and its Postgres, which can be made to fail.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};

/// The message to the server at which the network fails.
#[derive(Clone, Copy, Debug)]
pub enum At {
    /// The one that follows this many others.
    Message(u32),
    Commit,
}

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub at: At,
    /// Whether that message still arrives, so that only its answer is lost.
    pub arrives: bool,
    /// Whether all open connections go quiet, with neither end told. Otherwise that one is closed.
    pub is_silent: bool,
}

#[derive(Default)]
pub struct Network {
    pub fault: Option<Fault>,
    /// Each message to the server that holds this text is late by this long.
    pub delay: Option<(&'static str, Duration)>,
    /// The number of messages to the server that were passed on, and that were lost in silence.
    pub passed: u32,
    pub swallowed: u32,
    opened: u32,
    /// Connections are numbered as they open, and those below this number are silent.
    silent_below: u32,
}

enum Fate {
    Pass,
    Swallow,
    HangUp { arrives: bool },
}

impl Network {
    /// Silences the connections that are open. New ones work.
    pub fn forget_connections(&mut self) {
        self.silent_below = self.opened;
    }

    /// Silences new connections too, until [`Network::forget_connections`].
    pub fn black_out(&mut self) {
        self.silent_below = u32::MAX;
    }

    fn fate(&mut self, connection: u32, message: &[u8]) -> Fate {
        if connection < self.silent_below {
            self.swallowed += 1;
            return Fate::Swallow;
        }
        let is_due = |fault: &mut Fault| match &mut fault.at {
            At::Commit => message.ends_with(b"COMMIT\0"),
            At::Message(left) => std::mem::replace(left, left.saturating_sub(1)) == 0,
        };
        match self.fault.take_if(is_due) {
            None => self.passed += 1,
            Some(Fault { is_silent: false, arrives, .. }) => return Fate::HangUp { arrives },
            Some(Fault { arrives, .. }) => {
                self.forget_connections();
                if !arrives {
                    return Fate::Swallow;
                }
            }
        }
        Fate::Pass
    }
}

pub struct Relay {
    /// Leads where the URL that it was started with does.
    pub url: String,
    network: Arc<Mutex<Network>>,
}

impl Relay {
    pub async fn to(url: &str) -> Self {
        let mut url: reqwest::Url = url.parse().unwrap();
        let server = (url.host_str().unwrap().to_owned(), url.port().unwrap_or(5432));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        url.query_pairs_mut().append_pair("sslmode", "disable");

        let network = Arc::<Mutex<Network>>::default();
        let relay = Self { url: url.into(), network: Arc::clone(&network) };
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let server = TcpStream::connect(server.clone()).await.unwrap();
                tokio::spawn(carry(client, server, Arc::clone(&network)));
            }
        });
        relay
    }

    pub fn network(&self) -> std::sync::MutexGuard<'_, Network> {
        self.network.lock().unwrap()
    }
}

async fn carry(mut client: TcpStream, mut server: TcpStream, network: Arc<Mutex<Network>>) {
    let number = {
        let mut network = network.lock().unwrap();
        network.opened += 1;
        network.opened - 1
    };
    let is_silent = || number < network.lock().unwrap().silent_below;
    let (mut up, mut down) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    let mut closed = None;
    while closed.is_none() {
        tokio::select! {
            read = client.read(&mut up) => match &up[..read.unwrap_or(0)] {
                [] => closed = Some(End::Client),
                message => {
                    let delay = network.lock().unwrap().delay;
                    if let Some((text, delay)) = delay
                        && String::from_utf8_lossy(message).contains(text)
                    {
                        tokio::time::sleep(delay).await;
                    }
                    let fate = network.lock().unwrap().fate(number, message);
                    if let Fate::Pass | Fate::HangUp { arrives: true } = fate {
                        _ = server.write_all(message).await;
                    }
                    if let Fate::HangUp { .. } = fate {
                        return;
                    }
                }
            },
            read = server.read(&mut down) => match &down[..read.unwrap_or(0)] {
                [] => closed = Some(End::Server),
                _ if is_silent() => {}
                answer => _ = client.write_all(answer).await,
            },
        }
    }
    // Not even the news that one end has closed gets across a silent connection.
    if is_silent() {
        let mut other = if let Some(End::Client) = closed { server } else { client };
        _ = tokio::io::copy(&mut other, &mut tokio::io::sink()).await;
    }
}

enum End {
    Client,
    Server,
}
