//! Closed sets of words, and advice for one that is not in its set.

use proc_macro2::Ident;
use quote::format_ident;

/// The members of one of the runtime's enums that an attribute may name.
pub struct Vocabulary {
    /// What one is called, with its article.
    pub noun: &'static str,
    pub words: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub struct Word(pub &'static str);

impl Word {
    /// Its variant in the runtime's enum.
    pub fn variant(self) -> Ident {
        let capitalized = |part: &str| {
            let mut letters = part.chars();
            letters
                .next()
                .map(|first| first.to_ascii_uppercase())
                .into_iter()
                .chain(letters)
                .collect::<String>()
        };
        format_ident!("{}", self.0.split('_').map(capitalized).collect::<String>())
    }
}

impl Vocabulary {
    /// The word, or what to write instead, with words between two of `quote`.
    pub fn find(&self, written: &str, quote: &str) -> Result<Word, String> {
        let words = self.words.iter().copied();
        if let Some(word) = words.clone().find(|word| *word == written) {
            return Ok(Word(word));
        }
        let advice = match closest(written, words) {
            Some(word) => format!("{quote}{word}{quote}"),
            None => self.choices(quote),
        };
        Err(format!("{quote}{written}{quote} is not {}; write {advice}", self.noun))
    }

    pub fn choices(&self, quote: &str) -> String {
        list(self.words.iter().copied(), quote, "or")
    }
}

/// The word that `written` is probably a slip for. A swap of two letters counts as one slip, as in `mpc`.
pub fn closest<'a>(written: &str, words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    words
        .map(|word| (strsim::damerau_levenshtein(&written, word), word))
        .filter(|(distance, word)| *distance <= word.len() / 3)
        .min()
        .map(|(_, word)| word)
}

pub fn list<'a>(words: impl Iterator<Item = &'a str>, quote: &str, conjunction: &str) -> String {
    let words: Vec<_> = words.map(|word| format!("{quote}{word}{quote}")).collect();
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => words.concat(),
    }
}
