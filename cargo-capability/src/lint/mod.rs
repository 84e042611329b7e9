//! `lint`: definitions that are valid, and likely to mislead a model or overload it.

mod allow;
mod definition;
mod rules;
mod wording;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use capability_runtime::manifest::Listing;
use serde::Serialize;
use serde_json::json;

use crate::output::{self, Format, Remark, Table, YELLOW, count};
use crate::project::{self, Build};
use allow::Allowance;
use definition::Definition;
use rules::Rule;

#[derive(clap::Args)]
pub struct Lint {
    /// A manifest or an MCP tools/list result to read, rather than build the package.
    #[arg(conflicts_with_all = Build::FLAGS)]
    file: Option<PathBuf>,
    /// Accept a rule's findings, or those about one capability.
    #[arg(long, value_name = "RULE[:CAPABILITY]=REASON")]
    allow: Vec<Allowance>,
    #[command(flatten)]
    build: Build,
}

#[derive(Serialize)]
struct Finding {
    rule: Rule,
    /// `None` for the catalogue as a whole.
    capability: Option<String>,
    message: String,
    /// Why it is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl Lint {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let mut allowances = self.allow;
        let (listing, file) = match self.file {
            Some(file) => (project::read(&file, Listing::read)?, file),
            None => {
                let package = self.build.package()?;
                allowances.extend(Allowance::of_package(&package)?);
                (
                    Listing::Manifest(Box::new(self.build.manifest(&package)?)),
                    package.snapshot_path(),
                )
            }
        };
        let mut findings = rules::check(&Definition::all(&listing));
        if let Listing::Tools(list) = &listing {
            findings.extend(list.malformed.iter().map(|entry| Finding {
                rule: Rule::Malformed,
                capability: Some(entry.name.clone()),
                message: format!("{}, so it cannot be pinned or called", entry.problem),
                reason: None,
            }));
        }
        if let Listing::Manifest(manifest) = &listing {
            findings.extend(crate::providers::not_strict(manifest)?.map(|(id, message)| Finding {
                rule: Rule::NotStrict,
                capability: Some(id),
                message,
                reason: None,
            }));
        }
        for finding in &mut findings {
            finding.reason = allowances
                .iter()
                .find(|allowance| allowance.covers(finding))
                .map(|found| found.reason.clone());
        }
        let unused = allowances
            .iter()
            .filter(|allowance| !findings.iter().any(|finding| allowance.covers(finding)));
        let unused: Vec<_> = unused.map(|allowance| allowance.key.as_str()).collect();
        let (allowed, findings): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| finding.reason.is_some());

        let failing = findings.iter().filter(|finding| !finding.rule.only_suggests()).count();
        let suggestions = count(findings.len() - failing, "suggestion", "suggestions");
        let mut closing = format!(
            "{}, {suggestions}, {} allowed.",
            count(failing, "finding", "findings"),
            allowed.len()
        );
        if !unused.is_empty() {
            closing += &format!(" These allowances match nothing: {}.", unused.join(", "));
        }
        let subject =
            |finding: &Finding| finding.capability.clone().unwrap_or_else(|| "(catalogue)".into());
        let headings = ["Rule", "Capability", "Finding"];
        match format {
            Format::Json => output::print_json(
                &json!({"findings": findings, "allowed": allowed, "unused_allowances": unused}),
            )?,
            Format::Github => {
                let remarks = findings.iter().map(|finding| Remark {
                    fails: !finding.rule.only_suggests(),
                    kind: finding.rule.to_string(),
                    subject: subject(finding),
                    message: finding.message.clone(),
                });
                let file = project::in_repository(&file);
                output::report_to_github(headings, remarks.collect(), &file, &closing)?;
            }
            Format::Human | Format::Markdown => {
                let mut table = Table::new(headings);
                for finding in &findings {
                    table.styled_row(
                        YELLOW,
                        [finding.rule.to_string(), subject(finding), finding.message.clone()],
                    );
                }
                output::print(&output::paragraphs(table.render(format), &closing, format))?;
            }
        }
        Ok(ExitCode::from(u8::from(failing > 0)))
    }
}
