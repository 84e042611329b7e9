//! MCP over byte streams, one message a line.
//!
//! rmcp's own transport drops a line that it cannot read, which leaves the call that it answers waiting. It also
//! rounds long numbers before anyone else sees them.

use std::collections::HashMap;
use std::io;
use std::process::Stdio;
use std::time::Duration;

use rmcp::model::{
    ClientJsonRpcMessage, ContentBlock, JsonRpcResponse, ServerJsonRpcMessage, ServerResult,
};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleClient};
use serde_json::value::RawValue;
use tokio::io::{AsyncRead, AsyncWrite, Empty};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::Error;
use crate::lines::{self, Line, Lines};

const LONGEST_LINE: usize = 64 << 20;
/// How long a program has to exit once its input is closed.
const GRACE: Duration = Duration::from_secs(3);

pub(super) struct Pipe<R, W: AsyncWrite> {
    input: R,
    lines: Lines,
    has_ended: bool,
    /// rmcp's transport does the writing, and is never read.
    output: AsyncRwTransport<RoleClient, Empty, W>,
    program: Option<Child>,
}

impl Pipe<ChildStdout, ChildStdin> {
    pub(super) fn spawn(command: &mut Command) -> Result<Self, Error> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let started = command.spawn().and_then(|mut program| {
            let streams = program.stdout.take().zip(program.stdin.take());
            let (input, output) = streams.ok_or(io::ErrorKind::BrokenPipe)?;
            Ok(Self { program: Some(program), ..Self::new(input, output) })
        });
        let name = command.as_std().get_program().display();
        started.map_err(|cause| Error::Start(name.to_string(), cause))
    }
}

impl<R, W: AsyncWrite + Send + Unpin + 'static> Pipe<R, W> {
    pub(super) fn new(input: R, output: W) -> Self {
        Self {
            input,
            lines: Lines::new(LONGEST_LINE),
            has_ended: false,
            output: AsyncRwTransport::new(tokio::io::empty(), output),
            program: None,
        }
    }
}

impl<R, W> Transport<RoleClient> for Pipe<R, W>
where
    R: AsyncRead + Send + Unpin,
    W: AsyncWrite + Send + Unpin + 'static,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let message = match self.lines.next() {
                Some(Line::Whole(line)) => read(line),
                Some(Line::TooLong(outline)) => {
                    unusable(&outline, &format!("it is over {} MiB", LONGEST_LINE >> 20))
                }
                None if self.has_ended => return None,
                None => {
                    self.has_ended = !self.lines.fill(&mut self.input).await.ok()?;
                    None
                }
            };
            if message.is_some() {
                return message;
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await?;
        if let Some(mut program) = self.program.take() {
            // Dropping it then kills it.
            let _ = tokio::time::timeout(GRACE, program.wait()).await;
        }
        Ok(())
    }
}

/// `None` for a line that is no message and answers nothing, such as a stray line of the server's log.
fn read(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    let mut text = String::from_utf8_lossy(line);
    let parsed = serde_json::from_str(&text).or_else(|_| {
        text = without_lone_surrogates(&text).into();
        serde_json::from_str(&text)
    });
    match parsed {
        Ok(mut message) => {
            keep_digits(&mut message, &text);
            Some(message)
        }
        Err(cause) => unusable(&lines::outline(line), &cause.to_string()),
    }
}

/// An error in place of a response that cannot be read, if its outline shows which request it answers.
fn unusable(outline: &[u8], cause: &str) -> Option<ServerJsonRpcMessage> {
    let members: HashMap<String, &RawValue> = serde_json::from_slice(outline).ok()?;
    let is_response = members.contains_key("result") || members.contains_key("error");
    let id = serde_json::from_str(members.get("id").filter(|_| is_response)?.get()).ok()?;
    let error = ErrorData::internal_error(format!("the answer cannot be read: {cause}"), None);
    Some(ServerJsonRpcMessage::error(error, Some(id)))
}

/// JavaScript and Python write half of a surrogate pair when a text is cut inside an emoji. It becomes U+FFFD.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(escape) = rest.find('\\') {
        mended.push_str(&rest[..escape]);
        rest = &rest[escape..];
        let (length, stand_in) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, None),
            (Some(0xD800..=0xDFFF), _) => (6, Some("\u{FFFD}")),
            _ => (1 + usize::from(rest.starts_with(r"\\")), None),
        };
        mended.push_str(stand_in.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    mended + rest
}

/// Repeats a structured result as text, as most servers do themselves, if rmcp may have rounded a number in it.
/// The output then takes its digits from there.
fn keep_digits(message: &mut ServerJsonRpcMessage, line: &str) {
    fn member<'a>(object: &'a str, name: &str) -> Option<&'a str> {
        let members: HashMap<String, &RawValue> = serde_json::from_str(object).ok()?;
        Some(members.get(name)?.get())
    }
    if let ServerJsonRpcMessage::Response(JsonRpcResponse { result, .. }) = message
        && let ServerResult::CallToolResult(result) = result
        && result.is_error != Some(true)
        && result.structured_content.as_ref().is_some_and(super::output::has_doubles)
        && let Some(text) = member(line, "result").and_then(|it| member(it, "structuredContent"))
    {
        result.content.insert(0, ContentBlock::text(text));
    }
}
