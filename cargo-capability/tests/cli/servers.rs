//! The official MCP servers, from pinning to a call.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Command, Stdio};

use capability_runtime::call::Success;
use capability_runtime::outside::{Grant, Pins};
use capability_runtime::prelude::*;
use capability_runtime::testing::Harness;
use capability_runtime::{Code, Reply};
use capability_surfaces::upstream::Upstream;
use serde_json::{Value, json};

use crate::fixture::Folder;

fn from_npm(name: &str) -> String {
    format!("{}/../tests/interop/node_modules/.bin/mcp-server-{name}", env!("CARGO_MANIFEST_DIR"))
}

fn from_pypi(environment: &str, name: &str) -> String {
    let folder = std::env::var("MCP_SERVER_ENVIRONMENTS").unwrap();
    format!("{folder}/{environment}/bin/mcp-server-{name}")
}

fn command(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

/// The server's answer to `tools/list`, untouched by any client library.
fn saved_list(line: &str) -> String {
    let mut server = command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut answer = |id| lines.find(|line| line.parse::<Value>().unwrap()["id"] == id).unwrap();
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let mut send = |message: Value| writeln!(input, "{message}").unwrap();
    send(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}));
    answer(1);
    send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    send(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}));
    let list = answer(2);
    server.kill().unwrap();
    server.wait().unwrap();
    list
}

/// A server with every one of its tools admitted.
struct Admitted {
    app: Harness,
    _upstream: Upstream,
}

impl Admitted {
    /// Checks on the way that it lists `count` tools, that nothing has changed, and what `lint` finds.
    async fn new(folder: &Folder, line: &str, count: usize, findings: &[&str]) -> Self {
        folder.run(&format!("pin pins.json -- {line}")).exits(0, &format!("with {count} tools"));
        folder.run(&format!("pin pins.json --check -- {line}")).exits(0, "No changes");
        folder.write("list.json", &saved_list(line));
        folder.run("diff pins.json list.json").exits(0, "No changes");
        for file in ["pins.json", "list.json"] {
            let report = folder.run(&format!("lint {file} --format json")).json();
            let found = report["findings"].as_array().unwrap().iter().map(|finding| {
                ["rule", "capability"].map(|it| finding[it].as_str().unwrap()).join(":")
            });
            let mut found: Vec<_> = found.collect();
            found.sort();
            assert_eq!(found, findings);
        }

        let file = folder.read("pins.json");
        let pins = Pins::read(file.as_bytes()).unwrap();
        let grant = |name| Grant::new(name, SideEffect::Write, Risk::Low).ungated("A test.");
        let grants = pins.names().map(|name| grant(name).expose([Surface::Mcp]));
        let governance = Governance::new(Default::default()).admit("it", &file, grants);
        let app = Harness::new(Runtime::builder(governance)).unwrap();
        let server = tokio::process::Command::from(command(line));
        let upstream = Upstream::connect(app.runtime(), "it", server).await.unwrap();
        assert_eq!(app.tools(&Actor::user("ada"), Surface::Mcp).len(), count);
        Self { app, _upstream: upstream }
    }

    async fn reply(&self, tool: &str, arguments: Value) -> Reply {
        self.app.call(&Actor::user("ada"), Surface::Mcp, &format!("it_{tool}"), arguments).await
    }

    /// The output of a call that succeeds, and its blocks.
    async fn call(&self, tool: &str, arguments: Value) -> (Value, Vec<Content>) {
        let Success { json, content, .. } = self.reply(tool, arguments).await.unwrap();
        (json.parse().unwrap(), content)
    }

    async fn refusal(&self, tool: &str, arguments: Value) -> Option<Code> {
        self.reply(tool, arguments).await.unwrap_err().code()
    }
}

#[tokio::test]
#[ignore = "needs the servers that .ci/suites/outside-servers installs"]
async fn the_filesystem_server_gives_each_file_once() {
    let folder = Folder::empty();
    let line = format!("{} {}", from_npm("filesystem"), folder.path("").display());
    let findings = ["unbounded-input:edit_file", "unbounded-output:read_media_file"];
    let server = Admitted::new(&folder, &line, 14, &findings).await;
    let at = |name| json!({"path": folder.path(name)});

    let text = "A line of a long file.\n".repeat(26_000);
    server.call("write_file", json!({"path": folder.path("long.txt"), "content": text})).await;
    assert!(
        server.call("read_text_file", at("long.txt")).await == (json!({"content": text}), vec![])
    );

    let picture = vec![7; 150_000];
    std::fs::write(folder.path("picture.png"), &picture).unwrap();
    let (output, blocks) = server.call("read_media_file", at("picture.png")).await;
    assert!(output == json!({"content": [{"type": "image", "data": "", "mimeType": "image/png"}]}));
    assert!(blocks == [Content::image(picture, "image/png")]);

    assert_eq!(server.refusal("read_text_file", at("absent")).await, Some(Code::DomainError));
    assert_eq!(
        server.refusal("read_text_file", json!({"file": "a"})).await,
        Some(Code::InputInvalid)
    );
}

#[tokio::test]
#[ignore = "needs the servers that .ci/suites/outside-servers installs"]
async fn the_git_server_stages_a_file() {
    let folder = Folder::empty();
    folder.git("init");
    folder.git("commit --allow-empty -m Start");
    folder.write("notes.txt", "Hello.\n");
    let server = Admitted::new(&folder, &from_pypi("servers", "git"), 12, &[]).await;
    server.call("git_add", json!({"repo_path": folder.path(""), "files": ["notes.txt"]})).await;
    let (diff, _) = server.call("git_diff_staged", json!({"repo_path": folder.path("")})).await;
    assert!(diff.as_str().unwrap().contains("+Hello."), "{diff}");
}

async fn converts_noon(environment: &str) -> Value {
    let line = format!("{} --local-timezone UTC", from_pypi(environment, "time"));
    let server = Admitted::new(&Folder::empty(), &line, 2, &[]).await;
    let noon = json!({"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"});
    let (output, blocks) = server.call("convert_time", noon).await;
    assert_eq!(blocks, []);
    output
}

#[tokio::test]
#[ignore = "needs the servers that .ci/suites/outside-servers installs"]
async fn the_time_server_answers_with_a_structure() {
    assert_eq!(converts_noon("servers").await["time_difference"], "+9.0h");
}

#[tokio::test]
#[ignore = "needs the servers that .ci/suites/outside-servers installs"]
async fn an_old_time_server_that_needs_initialize_first_answers_with_text() {
    assert!(converts_noon("old-server").await.as_str().unwrap().contains("T21:00:00+09:00"));
}

#[tokio::test]
#[ignore = "needs the servers that .ci/suites/outside-servers installs"]
async fn the_memory_server_gives_back_what_it_was_told() {
    let folder = Folder::empty();
    let graph = folder.path("graph.jsonl");
    let line = format!("env MEMORY_FILE_PATH={} {}", graph.display(), from_npm("memory"));
    let findings = [
        "unbounded-input:delete_entities",
        "unbounded-input:delete_observations",
        "unbounded-input:delete_relations",
        "unbounded-output:open_nodes",
        "unbounded-output:read_graph",
        "unbounded-output:search_nodes",
    ];
    let server = Admitted::new(&folder, &line, 9, &findings).await;
    let told =
        json!({"entities": [{"name": "Order 1", "entityType": "order", "observations": ["paid"]}]});
    assert_eq!(server.call("create_entities", told.clone()).await, (told.clone(), vec![]));
    assert_eq!(server.call("read_graph", json!({})).await.0["entities"], told["entities"]);

    let cut =
        r#"{"type":"entity","name":"Well done \ud83c","entityType":"note","observations":[]}"#;
    std::fs::write(graph, cut).unwrap();
    let (read, _) = server.call("read_graph", json!({})).await;
    assert_eq!(read["entities"][0]["name"], "Well done \u{fffd}");
}

#[tokio::test]
#[ignore = "needs the servers that .ci/suites/outside-servers installs"]
async fn the_everything_server_has_each_kind_of_block_relayed() {
    let server = Admitted::new(&Folder::empty(), &from_npm("everything"), 13, &[]).await;
    assert_eq!(server.call("echo", json!({"message": "Hi"})).await.0, "Echo: Hi");
    let (weather, blocks) =
        server.call("get-structured-content", json!({"location": "Chicago"})).await;
    assert!(weather["temperature"].is_number() && blocks.is_empty());
    for (tool, arguments, kind) in [
        ("get-tiny-image", json!({}), "image"),
        ("get-resource-links", json!({"count": 1}), "resource_link"),
        ("get-resource-reference", json!({"resourceType": "Blob", "resourceId": 2}), "resource"),
    ] {
        assert_eq!(json!(server.call(tool, arguments).await.1)[0]["type"], kind);
    }
}
