//! `export`: the contract, in the forms that other tools read.

mod definitions;
mod direct;
mod openapi;
mod typescript;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use capability_runtime::manifest::{Entry, Manifest, Plane};
use capability_runtime::{Contract, Surface};
use capability_surfaces::llm::Provider;
use serde_json::json;

use crate::output::{self, Format};
use crate::project::Source;
use crate::{inspect, providers};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// The result of MCP's tools/list, for an actor from whom nothing is hidden.
    Mcp,
    /// A reference manual of every capability.
    Markdown,
    /// The `ai_sdk` tools, for OpenAI's Chat Completions.
    OpenaiChat,
    /// The `ai_sdk` tools, for OpenAI's Responses.
    OpenaiResponses,
    /// The `ai_sdk` tools, for Anthropic's Messages.
    Anthropic,
    /// The `ai_sdk` tools, as Gemini's function declarations.
    Gemini,
    /// An OpenAPI 3.1 description of the routes for the application's own UI.
    Openapi,
    /// TypeScript types and a client for those routes.
    Typescript,
    /// The contracts of the views, in TypeScript, for the browser module.
    Views,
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
            Target::Mcp => {
                let tools: Vec<_> = contracts(&manifest, Surface::Mcp)?
                    .iter()
                    .map(capability_surfaces::mcp::tool)
                    .collect();
                output::print_json(&json!({"tools": tools}))?;
            }
            Target::Markdown => output::print(&manual(&manifest))?,
            Target::OpenaiChat => providers::export(&manifest, Provider::OpenAiChat)?,
            Target::OpenaiResponses => providers::export(&manifest, Provider::OpenAiResponses)?,
            Target::Anthropic => providers::export(&manifest, Provider::Anthropic)?,
            Target::Gemini => providers::export(&manifest, Provider::Gemini)?,
            Target::Openapi => output::print_json(&openapi::document(&manifest)?)?,
            Target::Typescript => output::print(&typescript::module(&manifest)?)?,
            Target::Views => output::print(&typescript::views::module(&manifest)?)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The contracts on one surface, so that its own code can present them as it does when it serves.
///
/// A view's tools are left out, as they are from any listing in which it is not mounted.
pub fn contracts(manifest: &Manifest, surface: Surface) -> Result<Vec<Contract>> {
    let contract = |entry: &Entry| {
        entry.to_contract().map_err(|errors| {
            let errors: Vec<_> = errors.iter().map(ToString::to_string).collect();
            anyhow!("a schema of `{}` cannot be used: {}", entry.id, errors.join("; "))
        })
    };
    manifest
        .capabilities
        .iter()
        .filter(|entry| entry.is_listed_on(surface) && Plane::of(&entry.id) == Plane::Domain)
        .map(contract)
        .collect()
}

fn manual(manifest: &Manifest) -> String {
    let pages = manifest
        .capabilities
        .iter()
        .map(|entry| inspect::detail(manifest, entry, Format::Markdown));
    let front = ["# Capabilities\n".into(), inspect::overview(manifest, Format::Markdown)];
    front.into_iter().chain(pages).collect::<Vec<_>>().join("\n")
}
