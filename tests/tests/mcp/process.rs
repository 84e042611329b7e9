//! A real server process, on each kind of standard stream.

use std::fs::File;
use std::io::{BufRead as _, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};

use capability_runtime::Store;
use capability_runtime::audit::AuditQuery;
use serde_json::{Value, json};

use crate::wire::{call, modern, said, with_progress};

fn server(store: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-server"));
    command
        .args([store, "ada o'neil"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

struct Client {
    child: Child,
    input: Box<dyn Write>,
    output: BufReader<Box<dyn Read>>,
}

impl Client {
    fn on_pipes(store: &str) -> Self {
        let mut child = server(store).spawn().unwrap();
        let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        Self { child, input: Box::new(input), output: BufReader::new(Box::new(output)) }
    }

    fn on_sockets(store: &str) -> Self {
        let ((input, stdin), (output, stdout)) =
            (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
        let child = server(store)
            .stdin(OwnedFd::from(stdin))
            .stdout(OwnedFd::from(stdout))
            .spawn()
            .unwrap();
        Self { child, input: Box::new(input), output: BufReader::new(Box::new(output)) }
    }

    fn ask(&mut self, request: Value) -> Value {
        writeln!(self.input, "{}", modern(request, &json!({}))).unwrap();
        self.hear()
    }

    fn hear(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not a message: {line:?}"))
    }

    /// Ends the input, and gives what the server wrote to standard error.
    fn finish(mut self) -> String {
        drop(self.input);
        let mut rest = String::new();
        self.output.read_to_string(&mut rest).unwrap();
        let ended = self.child.wait_with_output().unwrap();
        assert_eq!((rest.as_str(), ended.status.code()), ("", Some(0)));
        String::from_utf8(ended.stderr).unwrap()
    }
}

#[test]
fn what_a_handler_or_its_child_prints_goes_to_standard_error_and_neither_can_read_the_input() {
    for mut client in [Client::on_pipes("memory:"), Client::on_sockets("memory:")] {
        assert_eq!(said(&client.ask(call("noisy", json!({})))), true);
        let large = "é".repeat(200_000);
        assert_eq!(said(&client.ask(call("echo", json!({"value": large})))), large);
        assert_eq!(client.finish(), "noise from the handler\nnoise from a child\n");
    }
}

#[test]
fn files_serve_as_input_and_output() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in"), folder.path().join("out"));
    let requests = (0..2000).map(|id| {
        let mut request = modern(call("add", json!({"a": id, "b": 0})), &json!({}));
        request["id"] = id.into();
        format!("{request}\n")
    });
    std::fs::write(&input, requests.collect::<String>()).unwrap();
    let ended = server("memory:")
        .stdin(File::open(input).unwrap())
        .stdout(File::create(&output).unwrap())
        .status();
    assert!(ended.unwrap().success());
    let answers = std::fs::read_to_string(output).unwrap();
    let answers = answers.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(answers.filter(|answer| said(answer)["sum"] == answer["id"]).count(), 2000);
}

#[test]
fn a_private_cause_reaches_the_operator_under_the_call_id_that_the_client_got() {
    let mut client = Client::on_pipes("memory:");
    let response = client.ask(call("broken", json!({})));
    let log = client.finish();
    assert!(!response.to_string().contains("hunter2"));
    assert!(
        log.contains("hunter2") && log.contains(said(&response)["call_id"].as_str().unwrap()),
        "{log}"
    );
}

#[test]
fn a_waiting_approval_is_announced_with_the_command_that_approves_it() {
    let folder = tempfile::tempdir().unwrap();
    let store = format!("sqlite:{}/my books.db", folder.path().display());
    let mut client = Client::on_pipes(&store);
    let waiting = said(&client.ask(call("write_off", json!({"id": 7}))));
    let log = client.finish();
    let command = log
        .lines()
        .find(|line| line.contains("cargo capability"))
        .unwrap_or_else(|| panic!("{log}"));
    // A shell splits the command, as it would for the operator.
    let words =
        Command::new("sh").args(["-c", &format!("printf '%s\\n' {command}")]).output().unwrap();
    let id = waiting["approval_id"].as_str().unwrap();
    let expected = [
        "cargo",
        "capability",
        "approvals",
        "approve",
        id,
        "--store",
        &store,
        "--as",
        "ada o'neil",
    ];
    assert_eq!(Vec::from_iter(str::from_utf8(&words.stdout).unwrap().lines()), expected);
}

#[tokio::test]
async fn a_signal_lets_the_write_in_flight_finish_answers_it_and_flushes_the_audit() {
    for signal in ["TERM", "INT"] {
        let folder = tempfile::tempdir().unwrap();
        let store = format!("sqlite:{}/books.db", folder.path().display());
        let mut client = Client::on_pipes(&store);
        client.ask(call("whoami", json!({})));
        let debited = client.ask(with_progress(call("transfer", json!({"pause_ms": 300}))));
        assert_eq!(debited["params"]["progress"], 1.0);
        let kill = format!("kill -{signal} {}", client.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(client.hear()["params"]["progress"], 2.0);
        assert_eq!(said(&client.hear()), true);
        assert!(client.child.wait().unwrap().success());

        let audit = Store::open(&store).await.unwrap().audit();
        assert!(audit.unresolved().await.unwrap().is_empty());
        let page = audit.query(AuditQuery::default()).await.unwrap();
        assert!(page.entries.iter().any(|entry| &*entry.record.capability == "whoami"));
    }
}
