//! `snapshot`, `check` and `diff`: what has changed, and whether that fails the gate.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::{Result, anyhow, bail, ensure};
use capability_runtime::manifest::{Change, Class, Listing, Manifest};
use serde_json::json;

use crate::output::{self, Format, RED, Remark, Table, YELLOW, count};
use crate::project::{self, Build, shown};

const HEADINGS: [&str; 3] = ["Class", "Capability", "Change"];

/// Which changes make the command exit 1.
#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    /// Any change.
    Any,
    /// A change that lets an agent do or see more.
    Widening,
    /// A change that may fail a call that worked.
    Breaking,
}

#[derive(Default, clap::Args)]
pub struct Threshold {
    /// Which changes exit 1. The others are still reported.
    #[arg(long, value_name = "CHANGES", default_value = "any", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
}

impl Threshold {
    pub fn on_any_change() -> Self {
        Self { fail_on: vec![FailOn::Any] }
    }

    fn fails(&self, change: &Change) -> bool {
        self.fail_on.iter().any(|fail_on| match fail_on {
            FailOn::Any => true,
            FailOn::Widening => change.class == Class::Widening,
            FailOn::Breaking => change.breaking,
        })
    }

    fn exit_code(&self, changes: &[Change]) -> ExitCode {
        ExitCode::from(u8::from(changes.iter().any(|change| self.fails(change))))
    }
}

/// A package and its committed manifest.
#[derive(clap::Args)]
pub struct Snapshot {
    /// The snapshot's path, for a package that keeps one for each set of features [default: beside Cargo.toml]
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    #[command(flatten)]
    build: Build,
}

impl Snapshot {
    /// Writes the snapshot, and shows how it differs from the one that it replaces.
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let package = self.build.package()?;
        let path = self.snapshot.unwrap_or_else(|| package.snapshot_path());
        let current = self.build.manifest(&package)?;
        // An unreadable snapshot is no obstacle: writing it again is how a merge conflict is settled.
        let changes =
            project::read(&path, Manifest::read).map(|old| old.diff(&current)).unwrap_or_default();
        output::write_atomically(&path, &current.to_json())?;
        let size = count(current.capabilities.len(), "capability", "capabilities");
        report(
            &changes,
            &Threshold::default(),
            &path,
            &format!("Wrote {} with {size}.", shown(&path)),
            format,
        )
    }
}

#[derive(clap::Args)]
pub struct Check {
    /// Compare with the snapshot at this git revision, so that writing it again hides nothing.
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    #[command(flatten)]
    gate: Threshold,
    #[command(flatten)]
    planes: crate::views::Planes,
    #[command(flatten)]
    target: Snapshot,
}

impl Check {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let package = self.target.build.package()?;
        let path = self.target.snapshot.unwrap_or_else(|| package.snapshot_path());
        let current = self.target.build.manifest(&package)?;
        let mut name = shown(&path);
        let committed = match &self.base {
            None => {
                ensure!(
                    path.exists(),
                    "{name} is missing; run `cargo capability snapshot` and commit it"
                );
                project::read(&path, Manifest::read)?
            }
            Some(revision) => {
                name = format!("{name} at {revision}");
                let bytes = project::file_at(revision, &path)?;
                let bytes = bytes.ok_or_else(|| {
                    anyhow!("{name} is missing, so there is nothing to compare with")
                })?;
                Manifest::read(&bytes).map_err(|error| anyhow!("{name} {error}"))?
            }
        };
        let mut changes = committed.diff(&current);
        changes.retain(|change| self.planes.include(change));
        let mut closing = format!("{} from {name}.", summary(&changes));
        if !changes.is_empty() && self.base.is_none() {
            closing += " To accept them, run `cargo capability snapshot` and commit the file.";
        }
        report(&changes, &self.gate, &path, &(closing + policy_note(&current)), format)
    }
}

#[derive(clap::Args)]
pub struct Diff {
    /// The earlier manifest or tools/list result.
    old: PathBuf,
    /// The later one.
    new: PathBuf,
    #[command(flatten)]
    gate: Threshold,
}

impl Diff {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let (old, new) =
            (project::read(&self.old, Listing::read)?, project::read(&self.new, Listing::read)?);
        let (changes, note) = match (old, new) {
            (Listing::Manifest(old), Listing::Manifest(new)) => (old.diff(&new), policy_note(&new)),
            (Listing::Tools(old), Listing::Tools(new)) => (old.diff(&new), ""),
            _ => bail!(
                "one file is a manifest and the other a tools/list result; give two of the same kind"
            ),
        };
        report(&changes, &self.gate, &self.new, &format!("{}.{note}", summary(&changes)), format)
    }
}

pub fn summary(changes: &[Change]) -> String {
    if changes.is_empty() {
        return "No changes".into();
    }
    let widening = changes.iter().filter(|change| change.class == Class::Widening).count();
    let breaking = changes.iter().filter(|change| change.breaking).count();
    format!(
        "{} ({widening} widening, {breaking} breaking)",
        count(changes.len(), "change", "changes")
    )
}

/// A clean report must not suggest that the code of policies was compared.
fn policy_note(manifest: &Manifest) -> &'static str {
    if manifest.has_policies() {
        " Policies are compared by name, version and thresholds, not by code."
    } else {
        ""
    }
}

/// Sorts first what a reviewer can least afford to miss: what widens, and then what breaks. Among those, a change
/// to who must agree comes before a new way in, that before any other term, and a schema's details come last.
fn urgency(change: &Change) -> impl Ord + use<> {
    let depth = match change.path.split(['.', '[']).next().unwrap_or_default() {
        "gates" | "approval" | "ungated" | "reviewers" | "trust_remote_confirmation" => 0,
        "policies" | "budgets" | "hash" => 1,
        "capability" | "tool" | "view" | "expose" | "side_effect" | "risk" | "outside" => 2,
        "input" | "output" => 4,
        _ => 3,
    };
    let widens = change.class == Class::Widening;
    (!widens, !(widens || change.breaking), change.class, depth)
}

pub fn report(
    changes: &[Change],
    gate: &Threshold,
    file: &Path,
    closing: &str,
    format: Format,
) -> Result<ExitCode> {
    let mut ordered: Vec<_> = changes.iter().collect();
    ordered.sort_by_key(|change| change.class);
    let kind = |change: &Change| {
        format!("{}{}", change.class, if change.breaking { ", breaking" } else { "" })
    };
    let subject =
        |change: &Change| change.capability.clone().unwrap_or_else(|| "(application)".into());
    match format {
        Format::Json => output::print_json(&json!({"changes": changes}))?,
        Format::Github => {
            ordered.sort_by_key(|change| urgency(change));
            let remarks = ordered.into_iter().map(|change| Remark {
                fails: gate.fails(change),
                kind: kind(change),
                subject: subject(change),
                message: change.message.clone(),
            });
            let file = project::in_repository(file);
            output::report_to_github(HEADINGS, remarks.collect(), &file, closing)?;
        }
        Format::Human | Format::Markdown => {
            let mut table = Table::new(HEADINGS);
            for change in ordered {
                let style = match (change.class, change.breaking) {
                    (Class::Widening, _) => RED,
                    (_, true) => YELLOW,
                    _ => Style::new(),
                };
                table.styled_row(style, [kind(change), subject(change), change.message.clone()]);
            }
            output::print(&output::paragraphs(table.render(format), closing, format))?;
        }
    }
    Ok(gate.exit_code(changes))
}
