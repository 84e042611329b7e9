//! The operator's commands, which need a store and no source tree.

mod approvals;
mod audit;
mod records;
mod tables;
mod time;

use std::process::ExitCode;

use anyhow::{Context as _, Result, bail};
use capability_runtime::store::{OperatorError, Options};
use capability_runtime::{Store, StoreError};

pub use approvals::Approvals;
pub use audit::Audit;
pub use tables::Tables;

use crate::output;

/// Not a flag, since other users can read a process's arguments.
const KEY_VARIABLE: &str = "CAPABILITY_STORE_KEY";

fn key() -> Option<std::ffi::OsString> {
    std::env::var_os(KEY_VARIABLE).filter(|key| !key.is_empty())
}

/// Which store to act on.
#[derive(clap::Args)]
struct Target {
    /// The store: local:NAME, sqlite:PATH or postgres://… Its key, if it has one, is read from CAPABILITY_STORE_KEY.
    #[arg(
        long,
        global = true,
        value_name = "URL",
        env = "CAPABILITY_STORE",
        hide_env_values = true
    )]
    store: Option<String>,
}

impl Target {
    /// Runs a command on the store, which is never created.
    fn run(self, command: impl AsyncFnOnce(&Store) -> Result<ExitCode>) -> Result<ExitCode> {
        self.run_unopened(async |options, url| {
            command(&options.must_exist().open(url).await?).await
        })
    }

    /// Runs a command that opens the store itself. A command that is refused exits 1.
    fn run_unopened(
        self,
        command: impl AsyncFnOnce(Options, &str) -> Result<ExitCode>,
    ) -> Result<ExitCode> {
        let url =
            self.store.context("name the store with `--store URL`, as the application opens it")?;
        let mut options = Store::options();
        if let Some(key) = key() {
            options = options.key(key.as_encoded_bytes());
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let error = match runtime.block_on(command(options, &url)) {
            Ok(code) => return Ok(code),
            Err(error) => error,
        };
        match (error.downcast_ref(), error.downcast_ref()) {
            (Some(OperatorError::Store(StoreError::Key(_))), _) | (_, Some(StoreError::Key(_))) => {
                bail!("{error}; the key is read from {KEY_VARIABLE}")
            }
            (Some(OperatorError::Store(_)) | None, _) => Err(error),
            (Some(_), _) => {
                output::print_error(&error);
                Ok(ExitCode::FAILURE)
            }
        }
    }
}
