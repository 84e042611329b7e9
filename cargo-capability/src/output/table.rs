//! Rows of untrusted text, for a terminal or for Markdown.

use anstyle::Style;

use super::{BOLD, Format, markdown, printable};

/// A table whose cells are escaped as they are written.
pub struct Table {
    headings: Vec<String>,
    /// Each with the style of its first cell.
    rows: Vec<(Style, Vec<String>)>,
}

impl Table {
    pub fn new(headings: impl IntoIterator<Item: ToString>) -> Self {
        Self {
            headings: headings.into_iter().map(|heading| heading.to_string()).collect(),
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item: ToString>) {
        self.styled_row(Style::new(), cells);
    }

    /// Adds a row whose first cell stands out at a terminal.
    pub fn styled_row(&mut self, style: Style, cells: impl IntoIterator<Item: ToString>) {
        self.rows.push((style, cells.into_iter().map(|cell| cell.to_string()).collect()));
    }

    /// The table as text, or nothing if it has no rows.
    pub fn render(&self, format: Format) -> String {
        match format {
            _ if self.rows.is_empty() => String::new(),
            Format::Markdown | Format::Github => self.as_markdown(),
            Format::Human | Format::Json => self.as_columns(),
        }
    }

    fn as_markdown(&self) -> String {
        let line = |cells: &Vec<String>| {
            format!(
                "| {} |\n",
                cells.iter().map(|cell| markdown(cell)).collect::<Vec<_>>().join(" | ")
            )
        };
        let rule = format!("|{}\n", "---|".repeat(self.headings.len()));
        [line(&self.headings), rule]
            .into_iter()
            .chain(self.rows.iter().map(|(_, cells)| line(cells)))
            .collect()
    }

    fn as_columns(&self) -> String {
        /// One very long cell must not pad every other row.
        const MAX_WIDTH: usize = 64;
        let width = |column: usize| {
            let cells = self
                .rows
                .iter()
                .map(|(_, cells)| cells)
                .chain([&self.headings])
                .filter_map(|row| row.get(column));
            cells.map(|cell| printable(cell).chars().count()).max().unwrap_or(0).min(MAX_WIDTH)
        };
        let widths: Vec<_> = (0..self.headings.len()).map(width).collect();
        let line = |cells: &[String], first: Style, rest: Style| {
            let mut text = String::new();
            for (column, (cell, width)) in cells.iter().zip(&widths).enumerate() {
                let (style, cell) = (if column == 0 { first } else { rest }, printable(cell));
                text += &format!(
                    "{style}{cell}{style:#}  {}",
                    " ".repeat(width.saturating_sub(cell.chars().count()))
                );
            }
            format!("{}\n", text.trim_end())
        };
        let rows = self.rows.iter().map(|(style, cells)| line(cells, *style, Style::new()));
        [line(&self.headings, BOLD, BOLD)].into_iter().chain(rows).collect()
    }
}
