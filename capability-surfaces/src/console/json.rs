//! JSON laid out for reading. It works on the text, so no number is rounded and no key is moved or lost.

use askama::Template;
use askama::filters::HtmlSafe;
use capability_runtime::text::spell_out;
use capability_runtime::trace::Payload;
use serde_json::value::RawValue;

use super::wording::{count, prose};

/// Longer text is shown as it is, since indenting deep nesting multiplies its size.
const LONGEST_LAID_OUT: usize = 64 << 10;
const DEEPEST_INDENT: usize = 16;

#[derive(Default, Template)]
#[template(path = "json.html")]
pub(super) struct Json {
    tokens: Vec<Token>,
    /// Why there is no text, or not all of it.
    remark: Option<String>,
}

impl HtmlSafe for Json {}

struct Token {
    /// Its class in the stylesheet. Punctuation and spacing have none.
    kind: &'static str,
    text: String,
}

impl Json {
    pub(super) fn new(text: &str) -> Self {
        let tokens = match serde_json::from_str::<&RawValue>(text) {
            Ok(_) if text.len() <= LONGEST_LAID_OUT => lay_out(text),
            Ok(_) => vec![Token { kind: "", text: spell_out(text) }],
            Err(_) => vec![Token { kind: "", text: prose(text) }],
        };
        Self { tokens, remark: None }
    }

    pub(super) fn absent(why: &str) -> Self {
        Self { tokens: Vec::new(), remark: Some(why.to_owned()) }
    }

    pub(super) fn of(payload: &Payload) -> Self {
        match payload {
            Payload::Kept { text, omitted: 0 } if text.is_empty() => {
                Self::absent("Nothing was sent.")
            }
            Payload::Kept { text, omitted } => {
                let remark =
                    (*omitted > 0).then(|| format!("{} more not kept.", count(*omitted, "byte")));
                Self { remark, ..Self::new(text) }
            }
            Payload::Withheld => Self::absent(
                "Withheld. It may hold a secret, and a secret can be found only in arguments that match a schema.",
            ),
            Payload::Unreadable => Self::absent("It was nested too deeply to read."),
        }
    }

    /// The same value, as text to edit.
    pub(super) fn text(&self) -> String {
        self.tokens.iter().map(|token| token.text.as_str()).collect()
    }
}

/// `json` is valid.
fn lay_out(json: &str) -> Vec<Token> {
    let (mut tokens, mut depth, mut rest) = (Vec::new(), 0, json.trim_start());
    while let Some(first) = rest.chars().next() {
        let is_empty_pair =
            matches!(first, '{' | '[') && rest[1..].trim_start().starts_with(['}', ']']);
        let length = match first {
            '"' => string_length(rest),
            _ if is_empty_pair => rest.find(['}', ']']).map_or(1, |close| close + 1),
            '{' | '[' | '}' | ']' | ',' | ':' => 1,
            _ => rest.find([',', '}', ']']).unwrap_or(rest.len()),
        };
        let (token, after) = rest.split_at(length);
        rest = after.trim_start();
        let line = |depth: usize| format!("\n{}", "  ".repeat(depth.min(DEEPEST_INDENT)));
        let (kind, text) = match first {
            '"' => (if rest.starts_with(':') { "key" } else { "string" }, spell_out(token)),
            _ if is_empty_pair => ("", token.split_whitespace().collect()),
            '{' | '[' => {
                depth += 1;
                ("", format!("{first}{}", line(depth)))
            }
            '}' | ']' => {
                depth -= 1;
                ("", format!("{}{first}", line(depth)))
            }
            ',' => ("", format!(",{}", line(depth))),
            ':' => ("", ": ".to_owned()),
            _ => ("literal", token.trim_end().to_owned()),
        };
        tokens.push(Token { kind, text });
    }
    tokens
}

fn string_length(json: &str) -> usize {
    let mut is_escaped = false;
    let closing = json.bytes().skip(1).position(|byte| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    });
    closing.map_or(json.len(), |inside| inside + 2)
}

#[cfg(test)]
mod tests {
    use super::Json;

    #[test]
    fn laying_out_keeps_every_digit_key_and_escape() {
        let sent = r#" {"b":18446744073709551617 ,"a":["\\","\"}",{ },[],1e400],"b":null}"#;
        let laid_out = "{\n  \"b\": 18446744073709551617,\n  \"a\": [\n    \"\\\\\",\n    \"\\\"}\",\n    {},\n    [],\n    1e400\n  ],\n  \"b\": null\n}";
        assert_eq!(Json::new(sent).text(), laid_out);
    }

    #[test]
    fn invisible_characters_are_spelt_out_as_the_same_value() {
        let shown = Json::new("\"é\u{202e}\u{e0041}\"").text();
        assert_eq!(shown, r#""é\u202e\udb40\udc41""#);
        assert_eq!(serde_json::from_str::<String>(&shown).unwrap(), "é\u{202e}\u{e0041}");
    }

    #[test]
    fn text_that_is_not_json_is_shown_as_it_came() {
        assert_eq!(Json::new(r#"{"query":"wha"#).text(), r#"{"query":"wha"#);
    }
}
