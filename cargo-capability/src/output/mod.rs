//! How answers are written.

mod escape;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;

pub use escape::printable;

/// Headings and names.
pub const BOLD: Style = Style::new().bold();
/// What fails a check.
pub const RED: Style = AnsiColor::Red.on_default().bold();

/// Who will read the answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Text for a terminal.
    #[default]
    Human,
    /// One JSON document.
    Json,
    /// Markdown, for a pull request.
    Markdown,
    /// Annotations, for GitHub Actions.
    Github,
}

/// Writes to standard output, in colour only at a terminal. A reader that has left, like `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes an error and its causes to standard error.
pub fn print_error(error: &anyhow::Error) {
    let lines: Vec<_> =
        format!("{error:#}").lines().map(|line| printable(line).into_owned()).collect();
    anstream::eprintln!("{RED}error:{RED:#} {}", lines.join("\n"));
}
