//! Reads arguments, and refuses JSON that two readers could take differently.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use jsonschema::json::{JsonTextNode, Node, Object};
use serde_json::Value;

use super::document::{Document, elements, members};
use super::number::is_plain;

/// serde_json reads no deeper, whatever the setting.
pub(in crate::schema) const DEEPEST: usize = 127;

/// serde_json decodes an object with such a key as whatever JSON is inside the key's string.
const RESERVED_KEYS: &str = "$serde_json::private::";

/// Why arguments could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// Objects and arrays nest past the limit.
    #[error("the value is nested too deeply")]
    TooDeep,
    /// The text is not one unambiguous JSON value. The reason never quotes the text.
    #[error("{0}")]
    Malformed(String),
}

/// Well-formed JSON with no repeated key, ready to be checked against a schema.
pub struct Parsed<'a> {
    pub(in crate::schema) document: Document<'a>,
    pub(in crate::schema) max_depth: usize,
    /// Whether every number is [plain](is_plain), so that the validator's verdict is exact.
    pub(in crate::schema) plain_numbers: bool,
}

impl fmt::Debug for Parsed<'_> {
    // The text may hold secrets.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parsed").finish_non_exhaustive()
    }
}

/// Reads arguments. Empty text and `null` are `{}`, which has depth 1.
///
/// # Errors
///
/// If the text is not JSON, repeats a key, or nests deeper than `max_depth` or 127.
pub fn parse(text: &str, max_depth: usize) -> Result<Parsed<'_>, ParseError> {
    let text = text.trim_matches([' ', '\t', '\n', '\r']);
    Parsed::new(if matches!(text, "" | "null") { "{}" } else { text }, max_depth)
}

impl<'a> Parsed<'a> {
    pub(in crate::schema) fn new(text: &'a str, max_depth: usize) -> Result<Self, ParseError> {
        let survey = Survey::of(text, max_depth.min(DEEPEST))?;
        let document =
            Document::new(text).map_err(|error| ParseError::Malformed(error.to_string()))?;
        // The document counts a repeated key once, and the survey each time.
        if survey.suspect_keys || distinct_keys(document.root(), survey.deepest_key) != survey.keys
        {
            check_keys(text)?;
        }
        Ok(Self { document, max_depth, plain_numbers: survey.plain_numbers })
    }
}

/// What one quick pass over the bytes finds. The text need not be well formed.
struct Survey {
    keys: usize,
    /// The depth of the deepest object that has a key.
    deepest_key: usize,
    /// Whether some key could be one of [`RESERVED_KEYS`].
    suspect_keys: bool,
    plain_numbers: bool,
}

impl Survey {
    fn of(text: &str, max_depth: usize) -> Result<Self, ParseError> {
        let bytes = text.as_bytes();
        let mut survey = Self { keys: 0, deepest_key: 0, suspect_keys: false, plain_numbers: true };
        let (mut at, mut depth, mut string) = (0, 0_usize, 0);
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b'"' => (string, at) = (at, string_end(bytes, at)),
                b':' => {
                    survey.keys += 1;
                    survey.deepest_key = survey.deepest_key.max(depth);
                    survey.suspect_keys |= matches!(bytes.get(string), Some(b'$' | b'\\'));
                }
                b'{' | b'[' if depth == max_depth => return Err(ParseError::TooDeep),
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth = depth.saturating_sub(1),
                b'-' | b'0'..=b'9' => {
                    while bytes.get(at).is_some_and(u8::is_ascii_digit) {
                        at += 1;
                    }
                    // A short, unsigned integer is the usual number, and is plain.
                    if byte != b'-'
                        && at - start <= 18
                        && !matches!(bytes.get(at), Some(b'.' | b'e' | b'E'))
                    {
                        continue;
                    }
                    while matches!(
                        bytes.get(at),
                        Some(b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')
                    ) {
                        at += 1;
                    }
                    let literal = &text[start..at];
                    if !is_plain(literal) {
                        survey.plain_numbers = false;
                        // serde_json refuses these itself, unless `arbitrary_precision` is on.
                        if literal.parse::<f64>().is_ok_and(f64::is_infinite) {
                            return Err(malformed("number out of range", text, start));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(survey)
    }
}

/// The offset just past the string whose content starts at `at`.
#[inline]
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    // Most strings end, or reach an escape, before a vector search has paid for its start.
    let mut plain_words = 0;
    while let Some(rest) = bytes.get(at..).filter(|rest| !rest.is_empty()) {
        at += match rest.first_chunk().filter(|_| plain_words < 4).map(quotes_and_backslashes) {
            Some(0) => {
                (at, plain_words) = (at + 8, plain_words + 1);
                continue;
            }
            Some(found) => found.trailing_zeros() as usize / 8,
            None => memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len()),
        };
        if bytes.get(at) == Some(&b'"') {
            return at + 1;
        }
        (at, plain_words) = (at + 2, 0);
    }
    bytes.len()
}

/// The lowest bit that is set, if any, is in the first byte that is a quote or a backslash.
#[inline]
fn quotes_and_backslashes(word: &[u8; 8]) -> u64 {
    let each = |byte| u64::from_le_bytes([byte; 8]);
    let zeros = |word: u64| word.wrapping_sub(each(1)) & !word & each(0x80);
    let word = u64::from_le_bytes(*word);
    zeros(word ^ each(b'"')) | zeros(word ^ each(b'\\'))
}

/// Counts the keys of `node` and of what it holds, down to `levels` levels.
fn distinct_keys(node: JsonTextNode<'_>, levels: usize) -> usize {
    let mut keys = node.as_object().map_or(0, |object| object.len());
    if levels > 1 {
        members(node).for_each(|(_, value)| keys += distinct_keys(value, levels - 1));
        elements(node).for_each(|element| keys += distinct_keys(element, levels - 1));
    }
    keys
}

/// Finds the first repeated or reserved key in well-formed text.
fn check_keys(text: &str) -> Result<(), ParseError> {
    let bytes = text.as_bytes();
    let mut open: Vec<HashSet<Cow<'_, str>>> = Vec::new();
    let (mut at, mut string) = (0, 0..0);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'"' => {
                string = at - 1..string_end(bytes, at);
                at = string.end;
            }
            b'{' => open.push(HashSet::new()),
            b'}' => drop(open.pop()),
            b':' => {
                let quoted = &text[string.clone()];
                let key = serde_json::from_str(quoted)
                    .map(Cow::Borrowed)
                    .or_else(|_| serde_json::from_str(quoted).map(Cow::Owned))
                    .unwrap_or_default();
                if str::starts_with(&key, RESERVED_KEYS) {
                    return Err(malformed("reserved key", text, string.start));
                }
                if open.last_mut().is_some_and(|keys| !keys.insert(key)) {
                    return Err(malformed("repeated key", text, string.start));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Words a fault as serde_json does.
fn malformed(fault: &str, text: &str, at: usize) -> ParseError {
    let before = &text[..at];
    let line = before.matches('\n').count() + 1;
    let column = at - before.rfind('\n').map_or(0, |newline| newline + 1) + 1;
    ParseError::Malformed(format!("{fault} at line {line} column {column}"))
}

/// Writes arguments that were built in process as text.
///
/// # Errors
///
/// If `value` nests deeper than `max_depth` or 127. No depth overflows the stack.
pub fn to_text(value: Value, max_depth: usize) -> Result<String, ParseError> {
    within_depth(value, max_depth).map(|value| value.to_string())
}

/// Hands `value` back if it is safe to recurse over.
pub(in crate::schema) fn within_depth(value: Value, max_depth: usize) -> Result<Value, ParseError> {
    fn fits(value: &Value, depth: usize) -> bool {
        match value {
            Value::Array(items) => depth > 0 && items.iter().all(|item| fits(item, depth - 1)),
            Value::Object(map) => depth > 0 && map.values().all(|item| fits(item, depth - 1)),
            _ => true,
        }
    }
    if fits(&value, max_depth.min(DEEPEST)) {
        return Ok(value);
    }
    // `Value`'s own drop recurses.
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(map) => pending.extend(map.into_values()),
            _ => {}
        }
    }
    Err(ParseError::TooDeep)
}

#[cfg(test)]
mod tests {
    use super::string_end;

    #[test]
    fn a_string_ends_at_its_first_bare_quote_wherever_that_falls() {
        for (before, after) in (0..50).flat_map(|before| (0..50).map(move |after| (before, after)))
        {
            for escape in ["", r#"\""#, r"\\", "é"] {
                let content = ["a".repeat(before), escape.into(), "#".repeat(after)].concat();
                for rest in ["\"", "\",\"more text\""] {
                    assert_eq!(
                        string_end((content.clone() + rest).as_bytes(), 0),
                        content.len() + 1
                    );
                }
                assert_eq!(string_end(content.as_bytes(), 0), content.len());
            }
        }
    }
}
