//! Calls to one module's capabilities, and what they log.

use std::io::Write;
use std::sync::{Arc, Mutex};

use capability_runtime::call::{Invocation, Reply};
use capability_runtime::prelude::*;
use capability_runtime::{Code, Registry};
pub use capability_tests::failure;
use serde_json::{Value, json};

pub struct App {
    pub runtime: Runtime,
    pub tokio: tokio::runtime::Runtime,
}

impl App {
    pub fn build(registry: Registry) -> Result<Self, String> {
        let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let _context = tokio.enter();
        let governance = Governance::new(registry).rate_limit(Rate::per_second(1_000_000));
        let runtime = Runtime::builder(governance).store(Store::memory()).build();
        Ok(Self { runtime: runtime.map_err(|error| error.to_string())?, tokio })
    }

    pub fn call(&self, tool: &str, arguments: impl ToString) -> Reply {
        let invocation = Invocation::new(Actor::user("ada"), tool, arguments.to_string());
        self.tokio.block_on(self.runtime.gateway(Surface::Mcp).call(invocation))
    }

    pub fn contract(&self, tool: &str) -> &capability_runtime::Contract {
        self.runtime.contracts().find(|contract| contract.id() == tool).unwrap()
    }

    pub fn input(&self) -> &Value {
        self.contract("take").input().json()
    }

    /// What `take` ran with.
    #[track_caller]
    pub fn ran(&self, arguments: impl ToString) -> String {
        self.call("take", arguments).unwrap().parse().unwrap()
    }

    /// The issues for which `take` is refused, each as `path: message`.
    #[track_caller]
    pub fn refused(&self, arguments: impl ToString) -> Vec<String> {
        let failure = failure(self.call("take", arguments));
        assert_eq!(failure.code, Code::InputInvalid, "{failure:?}");
        failure.issues.iter().map(|issue| format!("{}: {}", issue.path, issue.message)).collect()
    }

    /// The answer when `give` returns `value`.
    pub fn give(&self, value: &Value) -> Reply {
        self.call("give", json!({ "json": value.to_string() }))
    }
}

impl std::fmt::Debug for App {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an application that builds")
    }
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in {text:?}");
    }
}

/// What `work` gives, and the warnings and errors that it logs on this thread.
pub fn logged<T>(work: impl FnOnce() -> T) -> (T, String) {
    #[derive(Clone, Default)]
    struct Log(Arc<Mutex<Vec<u8>>>);
    impl Write for Log {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let (log, level) = (Log::default(), tracing::Level::WARN);
    let writer = log.clone();
    let subscriber =
        tracing_subscriber::fmt().with_max_level(level).with_writer(move || writer.clone());
    let value = tracing::subscriber::with_default(subscriber.finish(), work);
    (value, String::from_utf8(log.0.lock().unwrap().clone()).unwrap())
}
