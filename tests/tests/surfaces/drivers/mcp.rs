use axum::http::Request;
use capability_runtime::{Actor, Runtime, Surface};
use capability_surfaces::mcp::{Identity, Server};
use futures_util::future::LocalBoxFuture;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader, duplex};

use super::{Driver, Heard, exchange, names};

/// Which code in the server answers.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    FastLane,
    Rmcp,
    Legacy,
}

impl Route {
    fn version(self) -> &'static str {
        if self == Self::Legacy { "2025-11-25" } else { "2026-07-28" }
    }

    fn server(self, runtime: &Runtime) -> Server {
        let server = Server::new(runtime.clone()).without_sessions();
        if self == Self::Rmcp { server.without_fast_lane() } else { server }
    }

    /// `tools/call` if there is a call, and otherwise `tools/list`.
    fn request(self, call: Call<'_>) -> (&'static str, String) {
        let method = if call.is_some() { "tools/call" } else { "tools/list" };
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": self.version(),
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let params = [
            (self != Self::Legacy).then(|| format!(r#""_meta":{meta}"#)),
            call.map(|(name, arguments)| {
                format!(r#""name":{},"arguments":{arguments}"#, json!(name))
            }),
        ];
        let params = params.into_iter().flatten().collect::<Vec<_>>().join(",");
        (method, format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{{{params}}}}}"#))
    }
}

/// A name and its arguments.
type Call<'a> = Option<(&'a str, &'a str)>;

trait Transport {
    /// The response, and all that came with it as text.
    async fn send(&self, runtime: &Runtime, actor: &Actor, call: Call<'_>) -> (Value, String);
}

/// A local client on a pair of streams, as on stdio.
pub struct Stream(pub Route);

impl Transport for Stream {
    async fn send(&self, runtime: &Runtime, actor: &Actor, call: Call<'_>) -> (Value, String) {
        let ((mut input, their_input), (output, their_output)) = (duplex(1 << 20), duplex(1 << 20));
        tokio::spawn(self.0.server(runtime).serve(actor.clone(), their_input, their_output));
        let mut lines = BufReader::new(output).lines();

        let params = json!({ "protocolVersion": self.0.version(), "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        let initialize =
            json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
        let opening =
            if self.0 == Route::Legacy { initialize.to_string() } else { self.0.request(None).1 };
        let mut line = String::new();
        for message in [opening, self.0.request(call).1] {
            input.write_all((message + "\n").as_bytes()).await.unwrap();
            line = lines.next_line().await.unwrap().unwrap();
        }
        // The end of the input would shut the runtime down, and the test goes on.
        tokio::spawn(async move {
            let _open = (input, lines);
            std::future::pending::<()>().await;
        });
        (serde_json::from_str(&line).unwrap(), line)
    }
}

/// A remote client on Streamable HTTP.
pub struct Http(pub Route);

impl Transport for Http {
    async fn send(&self, runtime: &Runtime, actor: &Actor, call: Call<'_>) -> (Value, String) {
        let actor = actor.clone();
        let identity = Identity::resolver(move |_| std::future::ready(Ok(actor.clone())));
        let endpoint = self.0.server(runtime).http("https://ledger.example/mcp", identity).unwrap();
        let (method, body) = self.0.request(call);
        let request = Request::post("/mcp")
            .header("host", "ledger.example")
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", self.0.version())
            .header("mcp-method", method);
        let request =
            call.into_iter().fold(request, |request, (name, _)| request.header("mcp-name", name));
        let (_, json, wire) = exchange(endpoint.router(), request, body).await;
        (json, wire)
    }
}

impl<T: Transport> Driver for T {
    fn surface(&self) -> Surface {
        Surface::Mcp
    }

    fn list<'a>(
        &'a self,
        runtime: &'a Runtime,
        actor: &'a Actor,
    ) -> LocalBoxFuture<'a, Vec<String>> {
        Box::pin(async move {
            names(&self.send(runtime, actor, None).await.0["result"]["tools"], "name")
        })
    }

    fn call<'a>(
        &'a self,
        runtime: &'a Runtime,
        actor: &'a Actor,
        name: &'a str,
        arguments: &'a str,
    ) -> LocalBoxFuture<'a, Heard> {
        Box::pin(async move {
            let (response, wire) = self.send(runtime, actor, Some((name, arguments))).await;
            let Some(result) = response.get("result") else {
                // Only an unknown tool is an error of the protocol.
                let error = &response["error"];
                assert!(error["code"] == -32602 && error["data"]["code"] == "NOT_FOUND", "{wire}");
                return Heard { json: error["data"].clone(), wire };
            };
            let heard = Heard {
                json: result["content"][0]["text"].as_str().unwrap().parse().unwrap(),
                wire,
            };
            let is_success = heard.outcome() == "ok";
            assert_eq!(result["isError"] != true, is_success, "{heard:?}");
            assert_eq!(
                result.get("structuredContent"),
                is_success.then_some(&heard.json),
                "{heard:?}"
            );
            heard
        })
    }
}
