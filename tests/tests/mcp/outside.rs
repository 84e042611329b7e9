//! The official clients and the official conformance suite, from `tests/interop`.

use std::io::{BufRead as _, BufReader};
use std::process::{Command, Stdio};

use capability_tests::places::Place;

const INTEROP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/interop");
const SERVER: &str = env!("CARGO_BIN_EXE_mcp-server");

fn passes(program: &str, arguments: &[&str]) -> bool {
    let ran = Command::new(program).args(arguments).current_dir(INTEROP).status();
    ran.unwrap_or_else(|cause| panic!("{program}: {cause}")).success()
}

#[test]
#[ignore = "needs Node"]
fn clients_in_typescript_drive_stdio() {
    assert!(passes("node", &["mcp/stdio.mjs", SERVER]));
}

#[test]
#[ignore = "needs Python"]
fn clients_in_python_drive_stdio_and_a_terminal() {
    assert!(passes(
        &format!("{INTEROP}/.venv/bin/python"),
        &["mcp/python_client.py", "stdio", SERVER]
    ));
}

#[tokio::test]
#[ignore = "needs Node, Python and Postgres"]
async fn clients_complete_an_approval_across_two_replicas() {
    let place = Place::postgres().await;
    assert!(passes("node", &["mcp/replicas.mjs", SERVER, &place.url()]));
}

#[test]
#[ignore = "needs Node"]
fn conformance_holds_for_both_revisions() {
    let mut server = Command::new(env!("CARGO_BIN_EXE_conformance-server"));
    let mut server = server.args(["--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let suite = "node_modules/@modelcontextprotocol/conformance/dist/index.js";
    let passed = ["2026-07-28", "2025-11-25"].map(|revision| {
        passes("node", &[suite, "server", "--url", &url, "--requirements", revision])
    });
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(passed, [true, true]);
}
