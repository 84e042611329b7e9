//! Keeps other people's text from acting on whatever displays it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Characters that move the cursor, reorder a line or take no room.
#[expect(clippy::expect_used, reason = "the pattern is a literal, and tested")]
static UNPRINTABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]").expect("a valid pattern")
});

/// Untrusted text as one line that is safe at a terminal: control and invisible characters are spelt out.
pub fn printable(text: &str) -> Cow<'_, str> {
    UNPRINTABLE.replace_all(text, |found: &Captures<'_>| found[0].escape_default().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_line_breaks_and_invisible_characters_are_spelt_out() {
        assert_eq!(
            printable("a\x1b[2J\r\n\u{9b}\u{202e}\u{e0041}é"),
            r"a\u{1b}[2J\r\n\u{9b}\u{202e}\u{e0041}é"
        );
    }
}
