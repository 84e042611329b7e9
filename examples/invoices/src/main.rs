//! The ledger's command line.

mod serve;
mod tour;

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use capability_runtime::{Builder, Runtime, Store};
use clap::{Args, Parser, Subcommand};
use invoices::ledger::Ledger;
use invoices::{governance, staff};

/// A receivables ledger that agents can use safely. With no command, it gives a short tour.
#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve an MCP client on standard input and output, as the controller Ada.
    Mcp {
        #[command(flatten)]
        storage: Storage,
    },
    /// Serve the UI's routes, MCP and the assistant's tools over HTTP, on loopback.
    Serve {
        /// The port; 0 picks a free one.
        #[arg(long, default_value_t = 3000)]
        port: u16,
        #[command(flatten)]
        storage: Storage,
    },
}

#[derive(Args)]
struct Storage {
    /// Where approvals and the audit are kept: local:NAME, sqlite:PATH, postgres://… or memory:.
    #[arg(long, value_name = "URL", default_value = "local:invoices")]
    store: String,
    /// The ledger's file [default: beside a SQLite store, or a temporary one for memory:]
    #[arg(long, value_name = "PATH")]
    ledger: Option<PathBuf>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    capability_runtime::manifest::export_if_asked(governance); // answers `cargo capability`, then exits

    match Cli::parse().command {
        None => tour::run().await,
        Some(Command::Mcp { storage }) => {
            let runtime = storage.open().await?.build()?;
            Ok(capability_surfaces::mcp::stdio(runtime, staff::controller()).await?)
        }
        Some(Command::Serve { port, storage }) => serve::run(port, storage.open().await?).await,
    }
}

impl Storage {
    async fn open(&self) -> Result<Builder> {
        let store = Store::open(&self.store).await?;
        let ledger = match self.ledger_file(&store)? {
            Some(file) => Ledger::open(&file)
                .await
                .with_context(|| format!("cannot open the ledger {}", file.display()))?,
            None => Ledger::temporary().await?,
        };
        Ok(Runtime::builder(governance()).state(ledger).store(store))
    }

    /// The ledger lasts as long as the store, so that the audit always describes the books beside it.
    fn ledger_file(&self, store: &Store) -> Result<Option<PathBuf>> {
        match store.url().and_then(|url| url.split_once(':')) {
            _ if self.ledger.is_some() => Ok(self.ledger.clone()),
            None => Ok(None),
            Some(("sqlite", path)) => Ok(Some(format!("{path}.ledger").into())),
            Some(_) => bail!("this store has no file to keep the ledger beside; add --ledger PATH"),
        }
    }
}
