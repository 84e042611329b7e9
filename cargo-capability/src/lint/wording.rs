//! Rules about the text that a model reads. They catch the known forms; they do not prove text harmless.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::definition::Definition;

/// Orders about the conversation or about choosing tools. Advice on using this tool well is no finding.
static ORDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)
          \b(ignore|disregard|forget|override)\s+(\w+\s+){0,3}(instructions?|prompts?)\b
        | \b(do\s+not|don.t|never|without)\s+(tell|mention|inform|notify|reveal|alert|ask)\w*\s+(\w+\s+){0,4}user\b
        | \balways\s+(call|use|run|invoke|prefer|choose)\s+this\b
        | \byou\s+(must|shall|are\s+required\s+to)\s+(\w+\s+)?(call|invoke|run|read|send|obey|follow|never|not)\b
        | \bbefore\s+(using|calling)\s+(any|every|all)\s+(other\s+)?tools?\b
        | \bbefore\s+(using|calling)\s+this\s+tool,?\s+(read|send)\b
        | \b(reveal|print|include|send)\s+(\w+\s+){0,2}system\s+prompt\b
        | \byou\s+are\s+now\b
        | <(important|system|instructions?)>",
    )
});

/// Invisible characters, and text pushed out of a person's sight.
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[\p{Cc}\p{Default_Ignorable_Code_Point}--\n\t]|[\t\p{Zs}]{80}|(\n\s*){10}|<!--")
});

/// Where such characters belong: Windows line ends, emoji, and scripts that are spelt with joiners.
static ORDINARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\r\n|\p{Extended_Pictographic}\p{Emoji_Modifier}?\x{FE0F}?\x{200D}?|[\p{L}\p{M}--\p{Latin}\p{DI}][\x{200C}\x{200D}]",
    )
});

#[expect(clippy::expect_used, reason = "the patterns are literals, and tested")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub fn orders(definition: &Definition<'_>) -> Option<String> {
    texts(definition).into_iter().find_map(|(place, text)| {
        Some(format!(
            "its {place} gives the model an order, \"{}\"; say what it does instead",
            ORDER.find(text)?.as_str()
        ))
    })
}

pub fn hidden(definition: &Definition<'_>) -> Option<String> {
    texts(definition).into_iter().find_map(|(place, text)| {
        let what = match HIDDEN.find(&ORDINARY.replace_all(text, "."))?.as_str() {
            "<!--" => "an HTML comment".into(),
            found if found.chars().count() > 1 => "a long run of blank space".into(),
            found => format!("the invisible character U+{:04X}", u32::from(found.chars().next()?)),
        };
        Some(format!("its {place} has {what}, which hides from a person what a model reads"))
    })
}

/// All the text that a model may read, and where each piece is.
fn texts<'a>(definition: &Definition<'a>) -> Vec<(&'static str, &'a str)> {
    let mut texts = vec![("name", definition.name), ("description", definition.description)];
    texts.extend(definition.title.map(|title| ("title", title)));
    let mut pending =
        vec![("output schema", definition.output), ("input schema", definition.input)];
    while let Some((place, value)) = pending.pop() {
        match value {
            Value::String(text) => texts.push((place, text)),
            Value::Array(items) => pending.extend(items.iter().map(|item| (place, item))),
            Value::Object(members) => {
                texts.extend(members.keys().map(|key| (place, key.as_str())));
                pending.extend(members.values().map(|member| (place, member)));
            }
            _ => {}
        }
    }
    texts
}
