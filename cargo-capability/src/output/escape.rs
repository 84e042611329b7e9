//! Keeps other people's text from acting on whatever displays it.

use std::borrow::Cow;

use capability_runtime::text::one_line;

/// Untrusted text as one line that is safe at a terminal: control and invisible characters are spelt out.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        text.into()
    } else {
        one_line(text, usize::MAX).into()
    }
}

/// Untrusted text as one line of Markdown that makes no link, image, markup or table cell.
pub fn markdown(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let special = match character {
            // Inside a word it is plain text, and ids are full of them.
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www") || before.bytes().all(|byte| byte.is_ascii_digit()),
            '-' | '+' | '=' => before.trim_start().is_empty(),
            _ => "\\`*[]<>|&~#$@".contains(character),
        };
        escaped.extend(special.then_some('\\'));
        escaped.push(character);
    }
    escaped
}

/// One GitHub Actions workflow command. `level` is `error`, `warning` or `notice`.
pub fn annotation(level: &str, file: &str, title: &str, message: &str) -> String {
    let data = |text| printable(text).replace('%', "%25");
    let property = |text| data(text).replace(':', "%3A").replace(',', "%2C");
    format!("::{level} file={},title={}::{}\n", property(file), property(title), data(message))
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

    #[test]
    fn json_keeps_its_meaning_when_it_is_made_safe() {
        let value = serde_json::json!({"text": "a\u{9b}\n\u{e0041}"});
        let text = serde_json::to_string_pretty(&value).unwrap();
        assert!(capability_runtime::text::spell_out(&text).is_ascii());
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&capability_runtime::text::spell_out(&text))
                .unwrap(),
            value
        );
    }

    #[test]
    fn markup_stays_text_in_markdown() {
        assert_eq!(
            markdown("<!-- a|b ![x](http://e) _c_ d_e"),
            r"\<!-- a\|b !\[x\](http\://e) \_c\_ d_e"
        );
    }

    #[test]
    fn text_cannot_start_a_workflow_command() {
        let line = annotation("error", "a,b", "c::d", "100%\n::stop-commands::x");
        assert_eq!(line, "::error file=a%2Cb,title=c%3A%3Ad::100%25\\n::stop-commands::x\n");
    }
}
