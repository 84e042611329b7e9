//! `pin`: fixes the definitions of another server's tools in a file, or shows how they have changed.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use capability_runtime::log;
use capability_runtime::manifest::{Listing, ToolList};
use capability_runtime::outside::Pins;

use crate::drift;
use crate::output::{self, Format, count};
use crate::project::{self, shown};

#[derive(clap::Args)]
pub struct Pin {
    /// The file of pins, which the application passes to `Governance::admit`.
    file: PathBuf,
    /// Write nothing, and exit 1 if a live definition differs from its pin.
    #[arg(long)]
    check: bool,
    /// Pin this tool too [default: those in the file, or all if there is no file]
    #[arg(long = "tool", value_name = "NAME")]
    tools: Vec<String>,
    /// Take the live definitions from a saved tools/list result.
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "server",
        required_unless_present = "server"
    )]
    from: Option<PathBuf>,
    /// The command that starts the server on stdio.
    #[arg(last = true, value_name = "COMMAND")]
    server: Vec<String>,
}

impl Pin {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let name = shown(&self.file);
        let old = if self.check || self.file.exists() {
            project::read(&self.file, Pins::read)?
        } else {
            Pins::default()
        };
        let live = self.live()?;
        let wanted: BTreeSet<_> =
            old.names().chain(self.tools.iter().map(String::as_str)).collect();
        let new = Pins::of(
            live.tools
                .iter()
                .filter(|tool| wanted.is_empty() || wanted.contains(tool.name.as_str())),
        );
        for entry in &live.malformed {
            let (name, problem) = (&entry.name, &entry.problem);
            ensure!(!self.tools.contains(name), "{name:?} cannot be pinned: {problem}");
            log::warn(format_args!("`{name}` is malformed, and is left out: {problem}"));
        }
        for tool in &self.tools {
            ensure!(
                new.names().any(|name| name == tool),
                "the server does not list a tool called {tool:?}"
            );
        }
        let changes = old.diff(&new);
        if self.check {
            let effect = if changes.is_empty() {
                ""
            } else {
                " Those tools are withdrawn until they are pinned again."
            };
            let closing = format!("{} from {name}.{effect}", drift::summary(&changes));
            return drift::report(
                &changes,
                &drift::Threshold::on_any_change(),
                &self.file,
                &closing,
                format,
            );
        }
        output::write_atomically(&self.file, &new.to_json())?;
        let closing = format!("Wrote {name} with {}.", count(new.names().count(), "tool", "tools"));
        drift::report(&changes, &drift::Threshold::default(), &self.file, &closing, format)
    }

    fn live(&self) -> Result<ToolList> {
        if let Some(file) = &self.from {
            let Listing::Tools(list) = project::read(file, Listing::read)? else {
                bail!("{} is a manifest, not a tools/list result", shown(file));
            };
            return Ok(list);
        }
        let (program, arguments) = self.server.split_first().context("no command is given")?;
        let mut server = tokio::process::Command::new(program);
        server.args(arguments);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(runtime.block_on(capability_surfaces::upstream::list_tools(server))?)
    }
}
