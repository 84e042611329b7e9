//! Refuses names that say how a page is operated, rather than what its user means.

use std::fmt::Display;

/// Mechanics wherever they stand in a name.
const NOUNS: &[&str] =
    &["click", "dblclick", "keydown", "keypress", "keystroke", "keyup", "selector", "xpath"];
/// Mechanics only as what an action does: `type_text` is one, and `set_type` is not.
const VERBS: &[&str] = &["blur", "focus", "hover", "press", "tap", "type"];

fn words(name: &str) -> impl Iterator<Item = String> {
    name.split(['_', '-']).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// The word that makes `name` a mechanic, where it names something read.
pub fn in_noun(name: &str) -> Option<String> {
    words(name).last().filter(|word| NOUNS.contains(&word.as_str()))
}

/// The word that makes `name` a mechanic, where it names something done.
pub fn in_verb(name: &str) -> Option<String> {
    let verb = words(name).next().filter(|word| VERBS.contains(&word.as_str()));
    verb.or_else(|| words(name).find(|word| NOUNS.contains(&word.as_str())))
}

pub fn refusal(word: impl Display) -> String {
    format!(
        "`{word}` is a raw mechanic of the page; declare a semantic capability that says what the user means, such as `sort` or `open_invoice`"
    )
}
