//! Reads manifests and tool lists, and says what is wrong with a file that is neither.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::format::{FORMAT, Manifest};
use super::tools::ToolList;

/// Why a file could not be read. Each message follows the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// It holds nothing.
    #[error("is empty")]
    Empty,
    /// Git left a conflict in it.
    #[error(
        "has a merge conflict marker on line {0}; resolve the conflict, or write the file again"
    )]
    MergeConflict(usize),
    /// It ends in the middle of a value.
    #[error("is cut short: it ends on line {0}, in the middle of the JSON")]
    CutShort(usize),
    /// It is not UTF-8.
    #[error("is not UTF-8 ({0}); save it as UTF-8")]
    Encoding(std::str::Utf8Error),
    /// It is not JSON, or a field is missing, unknown or of the wrong type.
    #[error("is not valid: {0}")]
    Invalid(serde_json::Error),
    /// A later release wrote it.
    #[error(
        "is in manifest format {0}, which is newer than format {FORMAT} that this version reads; upgrade to read it"
    )]
    NewerFormat(u64),
    /// Two entries have one name.
    #[error("lists {0:?} twice")]
    Duplicate(String),
    /// It is one page of a `tools/list` result.
    #[error(
        "has a nextCursor, so it is only part of a tool list; join the pages and drop the cursor"
    )]
    OnePage,
    /// It is JSON of some other kind.
    #[error(
        "is neither a manifest (it has no \"format\") nor a tools/list result (it has no \"tools\")"
    )]
    Unrecognised,
    /// It is a tool list where a manifest is needed.
    #[error("is a tools/list result, not a manifest")]
    NotAManifest,
}

/// Either kind of file that describes what an agent can reach.
#[derive(Clone, Debug, PartialEq)]
pub enum Listing {
    /// One of our manifests.
    Manifest(Box<Manifest>),
    /// An MCP `tools/list` result.
    Tools(ToolList),
}

/// Enough of a file to tell what it is. The format is read first, since a newer one may differ in any way.
#[derive(Deserialize)]
#[serde(expecting = "a manifest or a tools/list result")]
struct Outline {
    format: Option<u64>,
    tools: Option<IgnoredAny>,
    result: Option<Box<Outline>>,
    #[serde(rename = "nextCursor")]
    next_cursor: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Response {
    result: ToolList,
}

impl Listing {
    /// Reads a manifest, or a `tools/list` result: alone, in its JSON-RPC response, or as a bare array.
    pub fn read(bytes: &[u8]) -> Result<Self, ReadError> {
        let text = str::from_utf8(bytes).map_err(|error| match error.error_len() {
            None => ReadError::CutShort(bytes.split(|byte| *byte == b'\n').count()),
            Some(_) => ReadError::Encoding(error),
        })?;
        let text = text.trim_start_matches('\u{feff}');
        if text.trim_start().starts_with('[') {
            return Ok(Self::Tools(ToolList::of(parse(text)?)));
        }
        let outline: Outline = parse(text)?;
        match (&outline, outline.result.as_deref().unwrap_or(&outline)) {
            (Outline { format: Some(format), .. }, _) if *format > FORMAT.into() => {
                Err(ReadError::NewerFormat(*format))
            }
            (Outline { format: Some(1..), .. }, _) => {
                let manifest: Manifest = parse(text)?;
                unique(manifest.capabilities.iter().map(|entry| &entry.id))?;
                unique(manifest.views.iter().map(|view| &view.id))?;
                Ok(Self::Manifest(Box::new(manifest)))
            }
            (_, Outline { tools: None, .. }) => Err(ReadError::Unrecognised),
            (_, Outline { next_cursor: Some(_), .. }) => Err(ReadError::OnePage),
            (Outline { result: Some(_), .. }, _) => {
                Ok(Self::Tools(parse::<Response>(text)?.result))
            }
            _ => Ok(Self::Tools(parse(text)?)),
        }
    }
}

impl Manifest {
    /// Reads a snapshot. Layout, key order, line endings and a byte-order mark make no difference.
    pub fn read(bytes: &[u8]) -> Result<Self, ReadError> {
        match Listing::read(bytes)? {
            Listing::Manifest(manifest) => Ok(*manifest),
            Listing::Tools(_) => Err(ReadError::NotAManifest),
        }
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, ReadError> {
    serde_json::from_str(text).map_err(|error| {
        let marker = |line: &str| {
            ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark))
        };
        match text.lines().position(marker) {
            Some(index) => ReadError::MergeConflict(index + 1),
            None if text.trim().is_empty() => ReadError::Empty,
            None if error.is_eof() => ReadError::CutShort(error.line()),
            None => ReadError::Invalid(error),
        }
    })
}

fn unique<'a>(mut names: impl Iterator<Item = &'a String>) -> Result<(), ReadError> {
    let mut seen = HashSet::new();
    names
        .find(|name| !seen.insert(*name))
        .map_or(Ok(()), |name| Err(ReadError::Duplicate(name.clone())))
}
