//! Choosing audit records and writing them out.

use std::io::{self, Write as _};

use anyhow::Result;
use capability_runtime::audit::{Audit, AuditQuery, Entry, Event, Order};
use capability_runtime::{CallId, Timestamp};

use super::time;
use crate::output::{self, Format, Table};

#[derive(clap::Args)]
pub struct Filter {
    /// Only this actor's.
    #[arg(long)]
    actor: Option<String>,
    /// Only this capability's.
    #[arg(long, value_name = "ID")]
    capability: Option<String>,
    /// Only this call's.
    #[arg(long, value_name = "ID")]
    call: Option<CallId>,
    /// Only this event, such as started, succeeded, failed, refused, waiting or approved.
    #[arg(long)]
    event: Option<Event>,
    /// Only this run's.
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// From this time on: an age (2h), a date (2027-01-31) or an instant (2027-01-31T09:00:00Z).
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    since: Option<Timestamp>,
    /// Before this time.
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    until: Option<Timestamp>,
}

impl Filter {
    pub fn query(self, order: Order, limit: usize) -> AuditQuery {
        let Self { actor, capability, call: call_id, event, run, since, until } = self;
        AuditQuery {
            actor,
            capability,
            call_id,
            event,
            run,
            since,
            until,
            order,
            after: None,
            limit,
        }
    }
}

fn table(entries: &[Entry]) -> Table {
    let mut table = Table::new([
        "POSITION",
        "TIME",
        "EVENT",
        "ACTOR",
        "SURFACE",
        "CAPABILITY",
        "CALL",
        "CODE",
        "SUMMARY",
    ]);
    for Entry { position, record, .. } in entries {
        let role = if record.as_operator { " (operator)" } else { "" };
        table.row([
            position.to_string().as_str(),
            &time::instant(record.at),
            record.event.as_str(),
            &format!("{}{role}", record.actor.id()),
            record.surface.map_or("", |surface| surface.as_str()),
            &record.capability,
            &record.call_id.to_string(),
            record.code.map_or("", |code| code.as_str()),
            record.summary.as_deref().unwrap_or_default(),
        ]);
    }
    table
}

fn json_lines(entries: &[Entry]) -> Result<String> {
    entries.iter().map(output::json_line).collect()
}

/// Writes part of an answer that goes on, and says whether anyone is still reading.
fn stream(text: &str) -> Result<bool> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => Ok(written.map(|()| true)?),
    }
}

pub async fn list(audit: &Audit, query: AuditQuery, format: Format) -> Result<()> {
    let page = audit.query(query).await?;
    if format == Format::Json {
        return output::print_json(&page);
    }
    let rows = table(&page.entries).render(format);
    output::print(&match page.next {
        Some(next) => output::paragraphs(rows, &format!("For more, add `--after {next}`."), format),
        None if page.entries.is_empty() => "No records.\n".to_owned(),
        None => rows,
    })
}

pub async fn export(audit: &Audit, mut query: AuditQuery) -> Result<()> {
    loop {
        let page = audit.query(query.clone()).await?;
        if !stream(&json_lines(&page.entries)?)? || page.next.is_none() {
            return Ok(());
        }
        query.after = page.next;
    }
}

pub async fn tail(audit: &Audit, query: AuditQuery, follow: bool, format: Format) -> Result<()> {
    let text = |entries: &[Entry]| match format {
        Format::Json => json_lines(entries),
        _ => Ok(table(entries).render(format)),
    };
    if !follow {
        let limit = query.limit;
        let newest = audit.query(query).await?.entries.into_iter().take(limit);
        return output::print(&text(&newest.rev().collect::<Vec<_>>())?);
    }
    let mut tail = audit.tail(query).await?;
    let mut headings = 0;
    loop {
        let lines = text(&tail.next().await?)?;
        if !stream(&lines.split_inclusive('\n').skip(headings).collect::<String>())? {
            return Ok(());
        }
        headings = usize::from(format == Format::Human);
    }
}
