//! Requests as bytes, and what is checked in each answer.

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

pub const MODERN: &str = "2026-07-28";
pub const OLDER: &str = "2025-11-25";

/// Ids all have ten digits, so that every answer to one request has the same length.
pub const FIRST_ID: usize = 1_000_000_000;

/// One request, to be sent many times.
pub struct Request {
    pub revision: &'static str,
    pub method: &'static str,
    pub tool: Option<&'static str>,
    after_id: String,
}

impl Request {
    /// A call, or a list if there is no tool.
    pub fn new(revision: &'static str, call: Option<(&'static str, Value)>) -> Self {
        let (method, tool, mut params) = match call {
            Some((tool, arguments)) => {
                ("tools/call", Some(tool), json!({"name": tool, "arguments": arguments}))
            }
            None => ("tools/list", None, json!({})),
        };
        if revision == MODERN {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1"},
            });
        }
        Self {
            revision,
            method,
            tool,
            after_id: format!(",\"method\":\"{method}\",\"params\":{params}}}\n"),
        }
    }

    pub fn with_id(&self, id: usize) -> String {
        format!("{{\"jsonrpc\":\"2.0\",\"id\":{id}{}", self.after_id)
    }
}

/// The handshake of the older era.
pub fn handshake() -> [String; 2] {
    let params = json!({"protocolVersion": OLDER, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
    [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
    ]
    .map(|message| format!("{message}\n"))
}

pub fn id_of(answer: &[u8]) -> Result<usize> {
    let start = memchr::memmem::find(answer, b"\"id\":").context("an answer has no id")? + 5;
    Ok(str::from_utf8(answer.get(start..start + 10).context("a short id")?)?.parse()?)
}

/// What all servers must agree on: a call's output, both as structure and as text, or a list's names.
pub fn substance(answer: &[u8]) -> Result<Value> {
    let answer: Value = serde_json::from_slice(answer)?;
    let result = &answer["result"];
    if let Some(tools) = result["tools"].as_array() {
        ensure!(
            tools
                .iter()
                .all(|tool| tool["inputSchema"].is_object() && tool["outputSchema"].is_object()),
            "a tool lacks a schema"
        );
        let mut names: Vec<_> = tools.iter().map(|tool| tool["name"].to_string()).collect();
        names.sort();
        return Ok(json!(names));
    }
    let text = result["content"][0]["text"].as_str().filter(|_| result["isError"] != true);
    let text: Value =
        serde_json::from_str(text.with_context(|| format!("not a success: {answer:.300}"))?)?;
    ensure!(text == result["structuredContent"], "the text and the structure differ");
    Ok(text)
}
