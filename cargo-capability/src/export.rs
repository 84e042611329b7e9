//! `export`: the contract, in the forms that other tools read.

mod definitions;
mod direct;
mod openapi;
mod typescript;

use std::process::ExitCode;

use anyhow::Result;
use capability_runtime::manifest::Manifest;

use crate::inspect;
use crate::output::{self, Format};
use crate::project::Source;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// A reference manual of every capability.
    Markdown,
    /// An OpenAPI 3.1 description of the routes for the application's own UI.
    Openapi,
    /// TypeScript types and a client for those routes.
    Typescript,
}

#[derive(clap::Args)]
pub struct Export {
    /// What to write.
    #[arg(long)]
    format: Target,
    #[command(flatten)]
    source: Source,
}

impl Export {
    pub fn run(self) -> Result<ExitCode> {
        let manifest = self.source.manifest()?;
        match self.format {
            Target::Markdown => output::print(&manual(&manifest))?,
            Target::Openapi => output::print_json(&openapi::document(&manifest)?)?,
            Target::Typescript => output::print(&typescript::module(&manifest)?)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn manual(manifest: &Manifest) -> String {
    let pages = manifest
        .capabilities
        .iter()
        .map(|entry| inspect::detail(manifest, entry, Format::Markdown));
    let front = ["# Capabilities\n".into(), inspect::overview(manifest, Format::Markdown)];
    front.into_iter().chain(pages).collect::<Vec<_>>().join("\n")
}
