//! How answers are written.

mod escape;
mod file;
mod github;
mod table;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;

pub use escape::{markdown, printable};
pub use file::write_atomically;
pub use github::{Remark, report_to_github};
pub use table::Table;

/// Headings and names.
pub const BOLD: Style = Style::new().bold();
/// What fails a check.
pub const RED: Style = AnsiColor::Red.on_default().bold();
/// What deserves a look.
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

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
    /// Annotations and a step summary, for GitHub Actions.
    Github,
}

/// Writes to standard output, in colour only at a terminal. A reader that has left, like `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes one JSON document to standard output. Characters that could act on a terminal become JSON escapes.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&format!(
        "{}\n",
        capability_runtime::text::spell_out(&serde_json::to_string_pretty(value)?)
    ))
}

/// One line of JSON Lines, as safe at a terminal as [`print_json`] is.
pub fn json_line(value: &impl serde::Serialize) -> Result<String> {
    Ok(format!("{}\n", capability_runtime::text::spell_out(&serde_json::to_string(value)?)))
}

/// Text that is ready to print, followed by a closing line that may name files and revisions.
pub fn paragraphs(body: String, closing: &str, format: Format) -> String {
    let gap = if body.is_empty() { "" } else { "\n" };
    let closing = if format == Format::Markdown {
        markdown(closing).replace("\\`", "`")
    } else {
        printable(closing).into()
    };
    format!("{body}{gap}{closing}\n")
}

/// A line that starts a section.
pub fn heading(text: &str, format: Format) -> String {
    if format == Format::Markdown {
        format!("## {}\n", markdown(text))
    } else {
        format!("{BOLD}{}{BOLD:#}\n", printable(text))
    }
}

/// A count with its noun: "1 change", "2 changes".
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// Writes an error and its causes to standard error.
pub fn print_error(error: &anyhow::Error) {
    let lines: Vec<_> =
        format!("{error:#}").lines().map(|line| printable(line).into_owned()).collect();
    anstream::eprintln!("{RED}error:{RED:#} {}", lines.join("\n"));
}
