//! The `cargo capability` command.

mod output;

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
    /// Print a shell's completion script.
    Completions { shell: clap_complete::Shell },
}

/// Exits 0 when all is well and 1 when the answer is no. An error means that there is no answer, and exits 2.
fn run(command: Command, _format: Format) -> Result<ExitCode> {
    match command {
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
