//! A report for GitHub Actions: annotations for what matters most, and all of it in the step summary.

use std::io::Write as _;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};

use super::escape::annotation;
use super::{Format, Table, count, paragraphs, print};

/// GitHub keeps this many of a step's annotations of one level, and silently drops the rest.
const ANNOTATIONS: usize = 10;
/// GitHub shows nothing of a longer step summary.
const SUMMARY_BYTES: usize = 1024 * 1024;

/// One change or finding.
pub struct Remark {
    /// Whether it makes the command exit 1.
    pub fails: bool,
    pub kind: String,
    pub subject: String,
    pub message: String,
}

/// Reports `remarks` about `file`. Those that fail come first, and otherwise they keep their order.
pub fn report_to_github(
    headings: [&str; 3],
    mut remarks: Vec<Remark>,
    file: &str,
    closing: &str,
) -> Result<()> {
    remarks.sort_by_key(|remark| !remark.fails);
    let table = |remarks: &[Remark]| {
        let mut table = Table::new(headings);
        remarks.iter().for_each(|it| table.row([&it.kind, &it.subject, &it.message]));
        table.render(Format::Markdown)
    };
    let annotate = |Remark { fails, kind, subject, message }: &Remark| {
        let level = if *fails { "error" } else { "notice" };
        annotation(level, file, &format!("{subject}: {kind}"), message)
    };
    let (first, rest) = remarks.split_at(remarks.len().min(ANNOTATIONS));
    let mut log: String = first.iter().map(annotate).collect();
    if !rest.is_empty() {
        log += &format!("\n{} more, also in the step summary:\n{}", rest.len(), table(rest));
    }
    print(&paragraphs(log, closing, Format::Github))?;

    match env::var_os("GITHUB_STEP_SUMMARY") {
        Some(path) if !path.is_empty() && !remarks.is_empty() => {
            let path = Path::new(&path);
            summarize(path, closing, &table(&remarks))
                .with_context(|| format!("cannot write the step summary at {}", path.display()))
        }
        _ => Ok(()),
    }
}

/// Adds `closing` and as many rows of `table` as fit beside what the step has already written.
fn summarize(path: &Path, closing: &str, table: &str) -> Result<()> {
    let mut file = fs::File::options().create(true).append(true).open(path)?;
    let mut text = format!("\n{}\n", paragraphs(String::new(), closing, Format::Markdown));
    let apology = |rows| format!("\nThe step's log has {} more.\n", count(rows, "row", "rows"));
    let written = usize::try_from(file.metadata()?.len())?;
    let room = SUMMARY_BYTES.saturating_sub(written + apology(usize::MAX).len());
    let mut rows = table.split_inclusive('\n').peekable();
    while let Some(row) = rows.next_if(|row| text.len() + row.len() <= room) {
        text += row;
    }
    if rows.peek().is_some() {
        text += &apology(rows.count());
    }
    Ok(file.write_all(text.as_bytes())?)
}
