//! Starts a server and keeps a number of requests in flight against it.

use std::cell::{Cell, RefCell};
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt as _, Full};
use hyper::client::conn::http1::{self, SendRequest};
use tokio::io::{AsyncBufReadExt as _, AsyncRead, AsyncWrite, AsyncWriteExt as _, BufReader};
use tokio::net::{TcpStream, UnixStream};
use tokio::process::{Child, Command};
use tokio::sync::Semaphore;

use crate::wire::{self, FIRST_ID, OLDER, Request};

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Pipes,
    /// Standard streams on sockets, as Node gives its children.
    Sockets,
    Http,
}

type Answers = BufReader<Box<dyn AsyncRead + Unpin>>;

enum Link {
    Stdio(Box<dyn AsyncWrite + Unpin>, Answers),
    Http(String, Vec<SendRequest<Full<Bytes>>>),
}

/// A running server and the connections to it.
pub struct Client {
    pub process: u32,
    _child: Child,
    link: Link,
    in_flight: usize,
    sent: usize,
}

impl Client {
    pub async fn start(
        mut command: Command,
        transport: Transport,
        revision: &str,
        in_flight: usize,
    ) -> Result<Self> {
        command.kill_on_drop(true).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut sockets = None;
        if transport == Transport::Sockets {
            let ((input, their_input), (output, their_output)) = (socket_pair()?, socket_pair()?);
            command.stdin(their_input).stdout(their_output);
            sockets = Some((input, output));
        } else if transport == Transport::Http {
            command.arg("--http");
        }
        let mut child = command.spawn()?;
        drop(command);
        let (mut input, output): (Box<dyn AsyncWrite + Unpin>, Box<dyn AsyncRead + Unpin>) =
            match sockets {
                Some((input, output)) => (Box::new(input), Box::new(output)),
                None => (
                    Box::new(child.stdin.take().context("no input")?),
                    Box::new(child.stdout.take().context("no output")?),
                ),
            };
        let (mut output, mut line) = (BufReader::with_capacity(1 << 20, output), String::new());
        let link = if transport == Transport::Http {
            output.read_line(&mut line).await?;
            let host = format!("127.0.0.1:{}", line.trim());
            let connections =
                futures_util::future::try_join_all((0..in_flight).map(|_| connect(&host))).await?;
            Link::Http(host, connections)
        } else {
            if revision == OLDER {
                let [initialize, initialized] = wire::handshake();
                input.write_all(initialize.as_bytes()).await?;
                output.read_line(&mut line).await?;
                input.write_all(initialized.as_bytes()).await?;
            }
            Link::Stdio(input, output)
        };
        Ok(Self {
            process: child.id().context("the server has ended")?,
            _child: child,
            link,
            in_flight,
            sent: 0,
        })
    }

    /// Sends `request` `count` times, each in a write of its own. `hear` gets each answer and its latency in µs.
    pub async fn send(
        &mut self,
        request: &Request,
        count: usize,
        hear: impl FnMut(&[u8], f64) -> Result<()>,
    ) -> Result<()> {
        let first = FIRST_ID + self.sent;
        self.sent += count;
        let hear = RefCell::new(hear);
        let heard = |answer: &[u8], sent: Instant| {
            hear.borrow_mut()(answer, sent.elapsed().as_secs_f64() * 1e6)
        };
        match &mut self.link {
            Link::Stdio(input, output) => {
                let (window, sent) =
                    (Semaphore::new(self.in_flight), RefCell::new(Vec::with_capacity(count)));
                let writing = async {
                    for id in first..first + count {
                        window.acquire().await?.forget();
                        sent.borrow_mut().push(Instant::now());
                        input.write_all(request.with_id(id).as_bytes()).await?;
                    }
                    anyhow::Ok(())
                };
                let reading = async {
                    let mut line = Vec::new();
                    for _ in 0..count {
                        line.clear();
                        ensure!(
                            output.read_until(b'\n', &mut line).await? > 0,
                            "the server has ended"
                        );
                        let sent = *sent
                            .borrow()
                            .get(wire::id_of(&line)? - first)
                            .context("an unknown id")?;
                        heard(&line, sent)?;
                        window.add_permits(1);
                    }
                    Ok(())
                };
                tokio::try_join!(writing, reading).map(drop)
            }
            Link::Http(host, connections) => {
                let next = Cell::new(first);
                let callers = connections.iter_mut().map(async |connection| {
                    while next.get() < first + count {
                        let (id, sent) = (next.replace(next.get() + 1), Instant::now());
                        heard(&post(connection, host, request, id).await?, sent)?;
                    }
                    anyhow::Ok(())
                });
                futures_util::future::try_join_all(callers).await.map(drop)
            }
        }
    }

    /// Sends requests on stdio and reads no answer, until the server has taken none for a second.
    pub async fn flood(&mut self, request: &Request, most: usize) -> Result<usize> {
        let Link::Stdio(input, _) = &mut self.link else { anyhow::bail!("not on stdio") };
        for sent in 0..most {
            let line = request.with_id(FIRST_ID + self.sent + sent);
            if tokio::time::timeout(
                std::time::Duration::from_secs(1),
                input.write_all(line.as_bytes()),
            )
            .await
            .is_err()
            {
                return Ok(sent);
            }
        }
        Ok(most)
    }
}

fn socket_pair() -> Result<(UnixStream, OwnedFd)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, theirs.into()))
}

async fn connect(host: &str) -> Result<SendRequest<Full<Bytes>>> {
    let stream = TcpStream::connect(host).await?;
    stream.set_nodelay(true)?;
    let (sender, connection) = http1::handshake(hyper_util::rt::TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender)
}

async fn post(
    connection: &mut SendRequest<Full<Bytes>>,
    host: &str,
    request: &Request,
    id: usize,
) -> Result<Bytes> {
    let mut head = hyper::Request::post("/mcp")
        .header("host", host)
        .header("accept", "application/json, text/event-stream")
        .header("content-type", "application/json")
        .header("mcp-protocol-version", request.revision);
    if request.revision != OLDER {
        head = head.header("mcp-method", request.method);
        head = request.tool.into_iter().fold(head, |head, tool| head.header("mcp-name", tool));
    }
    connection.ready().await?;
    let response = connection.send_request(head.body(request.with_id(id).into())?).await?;
    Ok(response.into_body().collect().await?.to_bytes())
}
