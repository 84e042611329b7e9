//! The `cargo capability` command.

mod drift;
mod export;
mod fields;
mod inspect;
mod lint;
mod operate;
mod output;
mod pin;
mod project;
mod providers;
mod tokens;
mod views;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand, value_parser};

use output::Format;

/// Inspect, snapshot and check what agents can reach; operate approvals and the audit.
#[derive(Parser)]
#[command(name = "cargo-capability", bin_name = "cargo capability", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Set a library or binary crate up to answer this command.
    Init(project::init::Init),
    /// Show what agents can reach.
    Inspect(inspect::Inspect),
    /// Write capabilities.snapshot.json.
    Snapshot(drift::Snapshot),
    /// Compare the code with its snapshot. Exits 1 on drift, and 2 if it could not compare.
    Check(drift::Check),
    /// Compare two manifests, or two MCP tools/list results. Exits as `check` does.
    Diff(drift::Diff),
    /// Find definitions that may mislead or overload a model. Exits 1 if there are any.
    Lint(lint::Lint),
    /// Pin the definitions of another MCP server's tools, or show how they have changed.
    Pin(pin::Pin),
    /// Write the contracts in a form that another tool reads.
    Export(export::Export),
    /// See and decide the calls that wait for a person, with the authority of the store's owner.
    Approvals(operate::Approvals),
    /// Read, check and tend the record of calls, with the authority of the store's owner.
    Audit(operate::Audit),
    /// Prepare the store, for an application whose own role may not create tables.
    Store(operate::Tables),
    /// Print a shell's completion script.
    Completions { shell: clap_complete::Shell },
}

/// Exits 0 when all is well and 1 when the answer is no. An error means that there is no answer, and exits 2.
fn run(command: Command, format: Format) -> Result<ExitCode> {
    match command {
        Command::Init(init) => init.run(format),
        Command::Inspect(inspect) => inspect.run(format),
        Command::Snapshot(snapshot) => snapshot.run(format),
        Command::Check(check) => check.run(format),
        Command::Diff(diff) => diff.run(format),
        Command::Lint(lint) => lint.run(format),
        Command::Pin(pin) => pin.run(format),
        Command::Export(export) => export.run(),
        Command::Approvals(approvals) => approvals.run(format),
        Command::Audit(audit) => audit.run(format),
        Command::Store(tables) => tables.run(format),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut grammar(), "cargo-capability", &mut script);
            output::print(&String::from_utf8(script)?)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// `--format` is added here, not derived, so that `export` can give the same flag values of its own.
fn grammar() -> clap::Command {
    let format = Arg::new("format").long("format").global(true).value_parser(value_parser!(Format));
    Cli::command().arg(format.value_name("FORMAT").help("How to write the answer [default: human]"))
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's own name as the first argument.
    let arguments =
        std::env::args_os().enumerate().filter(|(at, word)| *at != 1 || word != "capability");
    let matches = grammar().get_matches_from(arguments.map(|(_, word)| word));
    let format = matches.try_get_one("format").ok().flatten().copied().unwrap_or_default();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    run(cli.command, format).unwrap_or_else(|error| {
        output::print_error(&error);
        ExitCode::from(2)
    })
}
