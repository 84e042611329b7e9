//! Splits input into lines of a bounded length.

use std::io;

use tokio::io::{AsyncRead, AsyncReadExt as _};

const READ_BYTES: usize = 64 * 1024;

pub(super) enum Line<'a> {
    Whole(&'a [u8]),
    /// A line past the limit, which was not kept, as its [`Outline`].
    TooLong(Vec<u8>),
}

pub(super) struct Lines {
    buffer: Vec<u8>,
    /// Where the next line starts.
    start: usize,
    /// How far the search for its end has got.
    searched: usize,
    limit: usize,
    skipping: Option<Outline>,
}

impl Lines {
    pub(super) fn new(limit: usize) -> Self {
        Self { buffer: Vec::new(), start: 0, searched: 0, limit, skipping: None }
    }

    /// Reads more, and tells whether there may be more still. The end of the input also ends a line.
    pub(super) async fn fill(&mut self, input: &mut (impl AsyncRead + Unpin)) -> io::Result<bool> {
        self.buffer.drain(..self.start);
        self.searched -= self.start;
        self.start = 0;
        if self.buffer.is_empty() {
            self.buffer.shrink_to(4 * READ_BYTES);
        }
        self.buffer.reserve(READ_BYTES);
        let more = input.read_buf(&mut self.buffer).await? > 0;
        if !more {
            self.buffer.push(b'\n');
        }
        Ok(more)
    }

    /// The next line that has been read in full.
    pub(super) fn next(&mut self) -> Option<Line<'_>> {
        let found = memchr::memchr(b'\n', &self.buffer[self.searched..]);
        let end = found.map_or(self.buffer.len(), |offset| self.searched + offset);
        let line = &self.buffer[self.start..end];
        self.searched = end + usize::from(found.is_some());
        if line.len() > self.limit || self.skipping.is_some() {
            self.start = self.searched;
            self.skipping.get_or_insert_default().read(line);
            return found
                .and_then(|_| self.skipping.take())
                .map(|outline| Line::TooLong(outline.kept));
        }
        found?;
        self.start = self.searched;
        Some(Line::Whole(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()))
    }
}

/// The [`Outline`] of a whole line.
#[cfg(feature = "upstream")]
pub(super) fn outline(line: &[u8]) -> Vec<u8> {
    let mut outline = Outline::default();
    outline.read(line);
    outline.kept
}

/// The top level of a JSON object, with every nested value emptied. Some clients write the id last, and one
/// that gets no answer under its id waits for it.
#[derive(Default)]
struct Outline {
    kept: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Outline {
    const MAX_BYTES: usize = 4096;

    fn read(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let before = self.depth;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                b'{' | b'[' if !self.in_string => self.depth += 1,
                b'}' | b']' if !self.in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if before.min(self.depth) <= 1 && self.kept.len() < Self::MAX_BYTES {
                self.kept.push(byte);
            }
        }
    }
}
