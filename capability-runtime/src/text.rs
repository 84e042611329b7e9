//! Text that is fit to show to a person. This project's crates share it, and it is no part of the API.

use std::borrow::Cow;
use std::fmt::{self, Write as _};
use std::time::Duration;

use jiff::SignedDuration;

/// At most `most` characters of `text`, with line breaks, terminal escapes and invisible characters spelt out.
pub fn one_line(text: &str, most: usize) -> String {
    let mut line = String::with_capacity(text.len().min(most));
    for (count, character) in text.chars().enumerate() {
        if count == most {
            line.push('…');
            break;
        }
        let reorders_or_hides = matches!(
            character,
            '\u{ad}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{3164}' | '\u{ffa0}' | '\u{e0100}'..='\u{e01ef}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
        );
        if character.is_control() || reorders_or_hides {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// JSON text with the same value, in which no string holds raw what [`one_line`] would spell out.
pub fn spell_out(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for character in json.chars() {
        // In JSON, a raw line break or tab can only be layout.
        let is_visible = matches!(character, ' '..='~' | '\n' | '\r' | '\t')
            || one_line(character.encode_utf8(&mut [0; 4]), 1).starts_with(character);
        if is_visible {
            shown.push(character);
        } else {
            for unit in character.encode_utf16(&mut [0; 2]) {
                _ = write!(shown, "\\u{unit:04x}");
            }
        }
    }
    shown
}

/// The start of `text`, with an ellipsis if it is longer than `bytes`.
pub(crate) fn clip(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(bytes)]).into()
    }
}

/// A duration, exactly and as people write it, such as `1h 30m`.
pub struct Span(pub Duration);

impl Span {
    /// One that a manifest states.
    pub fn millis(millis: u64) -> Self {
        Self(Duration::from_millis(millis))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", SignedDuration::try_from(self.0).unwrap_or(SignedDuration::MAX))
    }
}
