//! `inspect`: the manifest, laid out for people.

use std::process::ExitCode;

use anyhow::{Context, Result};
use capability_runtime::Surface;
use capability_runtime::manifest::{Entry, Manifest};
use capability_runtime::text::Span;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};

use crate::output::{self, Format, Table, count, heading, paragraphs};
use crate::project::Source;
use crate::{fields, tokens, views};

#[derive(clap::Args)]
pub struct Inspect {
    /// Show this capability in detail.
    capability: Option<String>,
    /// Show what one surface offers, and roughly how many tokens that takes.
    #[arg(long, conflicts_with = "capability", value_parser = surface())]
    surface: Option<Surface>,
    #[command(flatten)]
    planes: views::Planes,
    #[command(flatten)]
    source: Source,
}

fn surface() -> impl TypedValueParser<Value = Surface> {
    PossibleValuesParser::new(Surface::ALL.iter().map(|surface| surface.as_str()))
        .try_map(|word| word.parse::<Surface>())
}

impl Inspect {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let mut manifest = self.source.manifest()?;
        let references = self.surface.map(|surface| self.planes.references(&manifest, surface));
        self.planes.narrow(&mut manifest);
        manifest.capabilities.extend(references.into_iter().flatten());
        // There is nothing to annotate, and a job summary is Markdown.
        let format = if format == Format::Github { Format::Markdown } else { format };
        match (self.capability, self.surface) {
            (Some(id), _) => {
                let entry = manifest.capability(&id).with_context(|| {
                    format!("there is no capability `{id}`; `inspect` lists them")
                })?;
                if format == Format::Json {
                    let mut entry = entry.clone();
                    entry.policies = manifest.policies_on(&entry).cloned().collect();
                    output::print_json(&entry)?;
                } else {
                    output::print(&detail(&manifest, entry, format))?;
                }
            }
            (None, Some(surface)) => from_surface(&manifest, surface, format)?,
            (None, None) if format == Format::Json => output::print_json(&manifest)?,
            (None, None) => output::print(&overview(&manifest, format))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Every capability on a line, then what governs them all.
pub fn overview(manifest: &Manifest, format: Format) -> String {
    let mut table =
        Table::new(["Capability", "Effect", "Risk", "Surfaces and least gates", "Own rules"]);
    for entry in &manifest.capabilities {
        table.row([
            entry.id.clone(),
            entry.side_effect.to_string(),
            entry.risk.to_string(),
            gates(entry),
            own_rules(entry),
        ]);
    }
    let settings = &manifest.settings;
    let mut rules = Table::new(["Application", ""]);
    manifest.policies.iter().for_each(|policy| rules.row(["policy".into(), policy.to_string()]));
    let optional = [
        ("reviewers", settings.reviewers.clone()),
        (
            "remote confirmation",
            settings.trust_remote_confirmation.as_ref().map(|reason| format!("trusted: {reason}")),
        ),
        ("concurrency limit", settings.concurrency_limit.map(|calls| calls.to_string())),
    ];
    let always = [
        ("rate limit", settings.rate_limit.to_string()),
        ("timeout", Span::millis(settings.timeout_ms).to_string()),
        (
            "input",
            format!("{} bytes, {} levels", settings.max_input_bytes, settings.max_input_depth),
        ),
        ("output", format!("{} bytes", settings.max_output_bytes)),
        (
            "expiry",
            format!(
                "confirm {}, review {}",
                Span::millis(settings.confirm_expiry_ms),
                Span::millis(settings.review_expiry_ms)
            ),
        ),
        ("pending approvals", settings.max_pending_approvals.to_string()),
        (
            "sessions",
            format!("{} an actor, {} mounts each", settings.max_sessions, settings.max_mounts),
        ),
        ("idempotency window", Span::millis(settings.idempotency_window_ms).to_string()),
    ];
    for (name, value) in
        optional.into_iter().filter_map(|(name, value)| Some((name, value?))).chain(always)
    {
        rules.row([name.into(), value]);
    }
    let closing = format!(
        "{}.{}",
        count(manifest.capabilities.len(), "capability", "capabilities"),
        caveat(manifest)
    );
    paragraphs(
        format!(
            "{}\n{}{}",
            table.render(format),
            views::overview(manifest, format),
            rules.render(format)
        ),
        &closing,
        format,
    )
}

fn from_surface(manifest: &Manifest, surface: Surface, format: Format) -> Result<()> {
    let offered: Vec<_> =
        manifest.capabilities.iter().filter(|entry| entry.is_listed_on(surface)).collect();
    let size = |entry: &Entry| tokens::estimate(&entry.id, &entry.description, &entry.input);
    let total: usize = offered.iter().map(|entry| size(entry)).sum();
    let policies =
        |entry| manifest.policies_on(entry).map(|policy| policy.name.as_str()).collect::<Vec<_>>();
    if format == Format::Json {
        let tools = offered.iter().map(|entry| {
            json!({"id": entry.id, "gate": entry.gates.get(&surface), "policies": policies(entry), "approximate_tokens": size(entry)})
        });
        let tools: Vec<_> = tools.collect();
        return output::print_json(
            &json!({"surface": surface, "tool_count": tools.len(), "approximate_tokens": total, "tools": tools}),
        );
    }
    let mut table =
        Table::new(["Tool", "Effect", "Least gate", "Policies", "Tokens", "Description"]);
    for entry in &offered {
        let gate = entry.gates.get(&surface).map(ToString::to_string).unwrap_or_default();
        let gate = if entry.ungated.is_some() && surface.is_model_driven() {
            "waived".into()
        } else {
            gate
        };
        let first_line = entry.description.lines().next().unwrap_or_default().into();
        let policies = policies(entry).join(", ");
        table.row([
            entry.id.clone(),
            entry.side_effect.to_string(),
            gate,
            policies,
            size(entry).to_string(),
            first_line,
        ]);
    }
    let closing = format!(
        "{} on {surface}, about {total} tokens.{}",
        count(offered.len(), "tool", "tools"),
        caveat(manifest)
    );
    output::print(&paragraphs(table.render(format), &closing, format))
}

/// All that the manifest says about one capability.
pub fn detail(manifest: &Manifest, entry: &Entry, format: Format) -> String {
    let mut terms = Table::new(["Term", "Value"]);
    let mut term = |name: &str, value: Option<String>| {
        value.into_iter().for_each(|value| terms.row([name.into(), value]))
    };
    let yes = |flag: bool| flag.then(|| "yes".to_owned());
    term("title", entry.title.clone());
    term("version", entry.version.clone());
    let outside = entry.outside.as_ref();
    term(
        "from",
        outside.map(|it| format!("{} of {}, pinned at {:.12}", it.name, it.origin, it.pin)),
    );
    term("unattested claims", outside.map(|it| it.claims.to_string()));
    term("effect", Some(entry.side_effect.to_string()));
    term("risk", Some(entry.risk.to_string()));
    term("least gates", Some(gates(entry)));
    term("gate waived", entry.ungated.clone());
    manifest.policies_on(entry).for_each(|policy| term("policy", Some(policy.to_string())));
    entry.budgets.iter().for_each(|budget| term("budget", Some(budget.to_string())));
    entry.rate_limits.iter().for_each(|rate| term("rate limit", Some(rate.to_string())));
    term("concurrency limit", entry.concurrency_limit.map(|calls| calls.to_string()));
    term("tags", (!entry.tags.is_empty()).then(|| entry.tags.join(", ")));
    term("scope", entry.scope.clone());
    term("network", Some(entry.network.to_string()));
    term("summary", entry.summary.clone());
    term("domain rules", yes(entry.validates));
    term("preview", yes(entry.previews));
    term("idempotent", yes(entry.idempotent));
    term("idempotency key", entry.idempotency_key.clone());
    term("retries", (entry.retry > 0).then(|| entry.retry.to_string()));
    term(
        "timeout",
        Some(Span::millis(entry.timeout_ms.unwrap_or(manifest.settings.timeout_ms)).to_string()),
    );
    term(
        "largest output",
        Some(format!(
            "{} bytes",
            entry.max_output_bytes.unwrap_or(manifest.settings.max_output_bytes)
        )),
    );
    term("hash", Some(entry.hash.to_string()));

    let escape = |line| {
        if format == Format::Markdown {
            output::markdown(line)
        } else {
            output::printable(line).into()
        }
    };
    let description: String =
        entry.description.lines().map(|line| escape(line.trim()) + "\n").collect();
    let (input, output) = (schema("Input", &entry.input), schema("Output", &entry.output));
    [
        heading(&entry.id, format),
        description,
        terms.render(format),
        input.render(format),
        output.render(format),
    ]
    .join("\n")
}

fn schema(name: &str, root: &Value) -> Table {
    let mut table = Table::new([name, "Type", "Description"]);
    let fields = fields::of(root);
    // That a root with fields is an object goes without saying.
    let plain_root = usize::from(fields.len() > 1 && root.get("properties").is_some());
    for field in &fields[plain_root..] {
        let path = if field.path.is_empty() { "(whole)" } else { &field.path };
        let kind = field.describe() + if field.required { "" } else { ", optional" };
        let description = field.schema["description"].as_str().unwrap_or_default();
        table.row([path, &kind, &description.split_whitespace().collect::<Vec<_>>().join(" ")]);
    }
    table
}

fn gates(entry: &Entry) -> String {
    let gate = |(surface, gate): (&Surface, _)| match entry.ungated {
        Some(_) if surface.is_model_driven() => format!("{surface}: waived"),
        _ => format!("{surface}: {gate}"),
    };
    if entry.gates.is_empty() {
        "nowhere".into()
    } else {
        entry.gates.iter().map(gate).collect::<Vec<_>>().join(", ")
    }
}

fn own_rules(entry: &Entry) -> String {
    let policies = entry.policies.iter().map(|policy| format!("policy {}", policy.name));
    let budgets = entry.budgets.iter().map(|budget| format!("budget {}", budget.name));
    let rates = entry.rate_limits.iter().map(ToString::to_string);
    let concurrency = entry.concurrency_limit.map(|calls| format!("{calls} at once"));
    policies.chain(budgets).chain(rates).chain(concurrency).collect::<Vec<_>>().join(", ")
}

/// A gate of `none` must never read as "nothing stops this".
fn caveat(manifest: &Manifest) -> &'static str {
    if manifest.has_policies() {
        " Policies can hide, gate or deny more than is shown; their code is not read."
    } else {
        ""
    }
}
