//! `cargo capability store`.

use std::process::ExitCode;

use anyhow::Result;
use capability_runtime::StoreError;
use capability_runtime::store::Options;
use serde_json::json;

use super::{KEY_VARIABLE, Target, key};
use crate::output::{self, Format};

#[derive(clap::Args)]
pub struct Tables {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create the store's tables, or bring them up to date. A new store takes its key from CAPABILITY_STORE_KEY.
    Migrate,
}

impl Tables {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let Command::Migrate = self.command;
        self.target.run_unopened(async |options, url| migrate(options, url, format).await)
    }
}

async fn migrate(options: Options, url: &str, format: Format) -> Result<ExitCode> {
    let is_new = match options.clone().must_exist().open(url).await {
        Err(StoreError::Missing(_)) => true,
        opened => opened.map(|_| false)?,
    };
    let store = options.open(url).await?;
    let (url, is_keyed) = (store.url().unwrap_or_default(), key().is_some());
    if format == Format::Json {
        output::print_json(&json!({"store": url, "created": is_new, "keyed": is_keyed}))?;
    } else {
        let text = match (is_new, is_keyed) {
            (false, _) => format!("The store at {url} is up to date."),
            (true, true) => format!("Created the store at {url}, with the key in {KEY_VARIABLE}."),
            (true, false) => format!(
                "Created the store at {url}, with no key, since {KEY_VARIABLE} is not set. \
                 A key cannot be added later."
            ),
        };
        output::print(&output::paragraphs(String::new(), &text, format))?;
    }
    Ok(ExitCode::SUCCESS)
}
