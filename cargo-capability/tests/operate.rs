//! The operator's commands, run beside an application that has the same store open.

#![cfg(test)]

use std::io::{BufRead as _, BufReader};
use std::process::{Command, Stdio};

use capability_runtime::call::{Invocation, Reply};
use capability_runtime::prelude::*;
use capability_runtime::{Code, audit::AuditQuery};
use serde_json::{Value, json};
use sqlx::Connection as _;
use tempfile::TempDir;

const KEY: &str = "a key of thirty-two bytes or more";
const HOSTILE: &str = "\u{1b}[2J\u{9b}\u{202e}\r\nStatus       approved\u{7f}";

/// Pay someone.
#[capability(side_effect = "external", risk = "critical", expose(mcp), summary = "Pay {payee}")]
async fn pay(payee: String, pin: Secret<String>) -> String {
    drop(pin);
    payee
}

/// Never end.
#[capability(side_effect = "write", risk = "low", expose(mcp), timeout = "200ms")]
async fn hang() {
    std::future::pending().await
}

struct Scene {
    folder: TempDir,
    runtime: Runtime,
}

fn command(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-capability"));
    command.args(arguments.split(' ')).current_dir(folder);
    command
        .env_remove("CAPABILITY_STORE")
        .env("CAPABILITY_STORE_KEY", KEY)
        .env("CLICOLOR_FORCE", "1");
    command
}

/// Checks the exit code, and gives all that was written less the command's own styles.
#[track_caller]
fn said(mut command: Command, code: i32) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    ["\x1b[0m", "\x1b[1m", "\x1b[31m"].iter().fold(text, |text, style| text.replace(style, ""))
}

impl Scene {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let url = format!("sqlite:{}", folder.path().join("store.db").display());
        let store = Store::options().key(KEY).open(&url).await.unwrap();
        let governance = Governance::new(capabilities![crate]).reviewers("controller");
        Self { folder, runtime: Runtime::builder(governance).store(store).build().unwrap() }
    }

    async fn call(&self, name: &str, arguments: Value) -> Reply {
        let invocation = Invocation::new(Actor::user("ada"), name, arguments.to_string());
        let reply = self.runtime.gateway(Surface::Mcp).call(invocation).await;
        self.runtime.store().flush().await.unwrap();
        reply
    }

    async fn pay(&self, payee: &str) -> Reply {
        self.call("pay", json!({"payee": payee, "pin": "hunter2"})).await
    }

    async fn ask(&self, payee: &str) -> String {
        self.pay(payee).await.unwrap_err().waiting().unwrap().approval_id.to_string()
    }

    fn command(&self, arguments: &str) -> Command {
        command(&self.folder, &format!("{arguments} --store sqlite:store.db"))
    }

    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> String {
        said(self.command(arguments), code)
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --format json"), 0).parse().unwrap()
    }
}

#[tokio::test]
async fn an_approval_given_at_the_command_line_lets_the_call_run_and_is_recorded_as_an_operators() {
    let scene = Scene::new().await;
    let id = scene.ask("Acme").await;
    assert!(scene.run("approvals list", 0).contains(&id));
    assert_eq!(scene.json(&format!("approvals show {id}"))["arguments"]["payee"], "Acme");
    assert!(
        scene.run(&format!("approvals approve {id} --as ada"), 1).contains("someone other than")
    );
    assert!(
        scene.run(&format!("approvals approve {id} --as bob"), 0).contains("by bob, as operator")
    );
    assert!(scene.run(&format!("approvals reject {id} --as bob"), 1).contains("is approved"));
    assert!(scene.run("approvals show apr_none", 1).contains("no approval"));

    assert_eq!(scene.pay("Acme").await.unwrap().json, r#""Acme""#);
    assert_eq!(scene.run("approvals list", 0), "No pending approvals.\n");
    assert_eq!(scene.json("approvals list --all")[0]["status"], "used");
    let record = &scene.json("audit list --event approved")["entries"][0];
    assert_eq!((&record["actor"], &record["as_operator"]), (&json!("bob"), &json!(true)));
}

#[tokio::test]
async fn the_model_reads_the_reason_for_a_rejection() {
    let scene = Scene::new().await;
    let id = scene.ask("Acme").await;
    scene.run(&format!("approvals reject {id} --as bob --reason Overdrawn."), 0);
    assert!(scene.pay("Acme").await.unwrap_err().to_json().contains("Overdrawn."));
}

#[tokio::test]
async fn no_command_shows_a_secret_or_lets_a_models_text_act_on_the_terminal() {
    let scene = Scene::new().await;
    let id = scene.ask(HOSTILE).await;
    scene.call(HOSTILE, json!({})).await.unwrap_err();
    let show = format!("approvals show {id}");
    for command in ["approvals list", &show, "audit list", "audit tail", "audit export"] {
        for format in ["human", "json"] {
            let text = scene.run(&format!("{command} --format {format}"), 0);
            assert!(text.contains("[2J") && !text.contains("hunter2"), "{text}");
            assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r', '\u{7f}']), "{text:?}");
            assert!(!text.contains("\nStatus       approved"), "{text}");
        }
    }
    assert_eq!(scene.json(&show)["arguments"]["payee"], HOSTILE);
}

#[tokio::test]
async fn records_are_listed_in_pages_and_exported_and_tailed_in_order() {
    let scene = Scene::new().await;
    for name in ["a", "b", "c"] {
        scene.call(name, json!({})).await.unwrap_err();
    }
    let names = |lines: String| -> String {
        lines
            .lines()
            .map(|line| line.parse::<Value>().unwrap()["capability"].as_str().unwrap().to_owned())
            .collect()
    };
    assert_eq!(names(scene.run("audit export", 0)), "abc");
    assert_eq!(names(scene.run("audit export --capability b --actor ada --since 1h", 0)), "b");
    assert_eq!(names(scene.run("audit tail -n 2 --format json", 0)), "bc");
    assert_eq!(scene.run("audit list --until 1h", 0), "No records.\n");

    let next = scene.json("audit list -n 2")["next"].as_str().unwrap().to_owned();
    let last = scene.json(&format!("audit list -n 2 --after {next}"));
    assert_eq!((&last["entries"][0]["capability"], &last["next"]), (&json!("a"), &Value::Null));

    let mut tail =
        scene.command("audit tail -f -n 1 --format json").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(tail.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(names(lines.next().unwrap()), "c");
    scene.call("d", json!({})).await.unwrap_err();
    assert_eq!(names(lines.next().unwrap()), "d");
    drop(lines);
    scene.call("e", json!({})).await.unwrap_err();
    assert!(tail.wait().unwrap().success(), "it ends when its reader has gone");
}

#[tokio::test]
async fn verify_exits_1_and_names_the_record_that_was_changed() {
    let scene = Scene::new().await;
    scene.ask("Acme").await;
    scene.ask("Bolt").await;
    assert!(
        scene.run("audit verify", 0).contains("intact: 2 records, checked with the store's key")
    );
    let mut keyless = scene.command("audit verify");
    keyless.env_remove("CAPABILITY_STORE_KEY");
    assert!(said(keyless, 2).contains("CAPABILITY_STORE_KEY"));

    let store = scene.runtime.store();
    let position = store.audit().query(AuditQuery::default()).await.unwrap().entries[0].position;
    let mut file = sqlx::SqliteConnection::connect(store.url().unwrap()).await.unwrap();
    let edit = "UPDATE capability_audit_blocks SET records = replace(records, 'Bolt', 'Cult')";
    sqlx::raw_sql(edit).execute(&mut file).await.unwrap();
    assert!(scene.run("audit verify", 1).contains(&format!("record {position} ")));
}

#[tokio::test]
async fn a_call_with_no_outcome_is_listed_until_it_is_resolved() {
    let scene = Scene::new().await;
    let unknown = scene.call("hang", json!({})).await.unwrap_err();
    assert_eq!(unknown.code(), Some(Code::OutcomeUnknown));
    let call = unknown.failure().unwrap().call_id.unwrap().to_string();
    assert!(scene.run("audit unresolved", 0).contains(&call));
    assert!(scene.json("audit unresolved")[0]["age_seconds"].is_u64());

    assert!(scene.run(&format!("audit resolve {call}"), 2).contains("--happened"));
    scene.run(&format!("audit resolve {call} --not-happened --as olga --note Checked."), 0);
    assert!(scene.run(&format!("audit resolve {call} --happened"), 1).contains("not unresolved"));
    assert_eq!(scene.run("audit unresolved", 0), "No unresolved calls.\n");
    assert!(
        scene.run(&format!("audit list --call {call}"), 0).contains("It changed nothing. Checked.")
    );
}

#[tokio::test]
async fn pruning_erases_old_inputs_and_leaves_an_audit_that_verifies() {
    let scene = Scene::new().await;
    let id = scene.ask("Acme").await;
    scene.run(&format!("approvals approve {id} --as bob"), 0);
    scene.pay("Acme").await.unwrap();
    assert_eq!(scene.json("audit prune --before 90d")["records"], 0);
    assert_eq!(
        scene.json("audit prune --before 0s"),
        json!({"records": 5, "approvals": 1, "keys": 0, "broken": null})
    );
    assert!(scene.run(&format!("approvals show {id}"), 0).contains("(pruned)"));
    assert_eq!(scene.json("audit verify")["records"], 1);
}

#[test]
fn a_mistyped_store_is_not_created() {
    let folder = tempfile::tempdir().unwrap();
    for store in ["sqlite:typo.db", "local:typo"] {
        let mut list = command(&folder, &format!("approvals list --store {store}"));
        list.env("HOME", folder.path()).env("XDG_DATA_HOME", folder.path());
        assert!(said(list, 2).contains("there is no store at"));
    }
    assert!(said(command(&folder, "audit verify"), 2).contains("--store URL"));
    assert!(said(command(&folder, "audit verify --store memory:"), 2).contains("another process"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn migrate_creates_a_store_with_the_key_and_changes_nothing_the_second_time() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| command(&folder, &format!("{arguments} --store sqlite:store.db"));
    assert!(said(run("store migrate"), 0).ends_with("with the key in CAPABILITY_STORE_KEY.\n"));
    assert!(said(run("audit verify"), 0).contains("checked with the store's key"));

    let file = || std::fs::read(folder.path().join("store.db")).unwrap();
    let before = file();
    assert!(said(run("store migrate"), 0).ends_with("store.db is up to date.\n"));
    let again: Value = said(run("store migrate --format json"), 0).parse().unwrap();
    assert_eq!((&again["created"], &again["keyed"]), (&json!(false), &json!(true)));
    assert!(file() == before);

    let mut keyless = run("store migrate");
    keyless.env_remove("CAPABILITY_STORE_KEY");
    assert!(said(keyless, 2).contains("created with a key"));
    assert!(said(command(&folder, "store migrate --store memory:"), 2).contains("another process"));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn only_migrate_creates_a_postgres_store_and_it_says_when_there_is_no_key() {
    let server = std::env::var("CAPABILITY_TEST_POSTGRES").unwrap();
    let schema = format!("command_{}", std::process::id());
    let mut admin = sqlx::PgConnection::connect(&server).await.unwrap();
    let mut execute = async |sql: String| {
        sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&mut admin).await.unwrap();
    };
    execute(format!("CREATE SCHEMA {schema}")).await;
    let server = std::env::var("CAPABILITY_TEST_THROUGH").unwrap_or(server);
    let url = format!("{server}?options[search_path]={schema}&password=hunter2");
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments, code| {
        let mut command = command(&folder, arguments);
        command.env("CAPABILITY_STORE", &url).env_remove("CAPABILITY_STORE_KEY");
        said(command, code)
    };
    assert!(run("audit verify", 2).contains("`cargo capability store migrate`"));
    let created = run("store migrate", 0);
    assert!(created.contains("with no key") && !created.contains("hunter2"), "{created}");
    assert!(run("audit verify", 0).contains("intact: 0 records"));
    execute(format!("DROP SCHEMA {schema} CASCADE")).await;
}
