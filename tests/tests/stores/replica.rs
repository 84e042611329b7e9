//! A `crash-server` process.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::process::{Child, ChildStdin, Command};
use tokio::sync::oneshot;

use crate::site::Site;

/// Who waits for each answer, or `None` once the process's output has ended.
type Askers = Arc<Mutex<Option<HashMap<u64, oneshot::Sender<Value>>>>>;

pub struct Replica {
    child: tokio::sync::Mutex<Child>,
    input: tokio::sync::Mutex<ChildStdin>,
    askers: Askers,
    asked: AtomicU64,
}

impl Replica {
    pub fn start(site: &Site) -> Self {
        let mut child = Command::new(env!("CARGO_BIN_EXE_crash-server"))
            .arg(&site.url)
            .arg(site.folder.path().join("ledger"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let askers: Askers = Arc::new(Mutex::new(Some(HashMap::new())));
        let waiting = Arc::clone(&askers);
        tokio::spawn(async move {
            let mut lines = BufReader::new(output).lines();
            while let Ok(Some(line)) = lines.next_line().await {
                let (number, answer) = serde_json::from_str(&line).unwrap();
                let asker = waiting.lock().unwrap().as_mut().unwrap().remove(&number);
                _ = asker.unwrap().send(answer);
            }
            waiting.lock().unwrap().take();
        });
        Self { child: child.into(), input: input.into(), askers, asked: 0.into() }
    }

    /// `None` if the process dies first.
    pub async fn ask(&self, command: &Value) -> Option<Value> {
        let number = self.asked.fetch_add(1, Ordering::Relaxed);
        let (asker, answer) = oneshot::channel();
        self.askers.lock().unwrap().as_mut()?.insert(number, asker);
        let line = format!("{}\n", json!([number, command]));
        self.input.lock().await.write_all(line.as_bytes()).await.ok()?;
        answer.await.ok()
    }

    pub async fn kill(&self) {
        let mut child = self.child.lock().await;
        assert_eq!(child.try_wait().unwrap(), None, "a replica stopped by itself");
        child.kill().await.unwrap();
    }

    /// Ends its input, and waits for it to exit.
    pub async fn finish(self) {
        drop(self.input);
        assert!(self.child.into_inner().wait().await.unwrap().success());
    }
}
