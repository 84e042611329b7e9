//! Reads the keys of an attribute. Nothing here knows which attribute it is reading.
//!
//! A bad value is reported and then treated as absent, so that every other problem is still found.

mod docs;
mod text;
mod words;

pub use docs::{Docs, is_doc};
pub use text::{check_id, milliseconds};
pub use words::{Vocabulary, Word};

use darling::FromMeta;
use darling::ast::NestedMeta;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprLit, Lit, LitInt, LitStr, Meta, Path, Token};

use crate::problems::Problems;

/// A key, and an example of its use for error messages.
pub type Key = (&'static str, &'static str);

/// The entries of an attribute, each under a known key, at most once.
pub struct Attribute<'a> {
    keys: &'static [Key],
    entries: Vec<(Key, Meta)>,
    /// Keys that an unusable entry was probably meant to be, which are not also reported as missing.
    attempted: Vec<&'static str>,
    pub problems: &'a mut Problems,
}

impl<'a> Attribute<'a> {
    pub fn parse(tokens: TokenStream, keys: &'static [Key], problems: &'a mut Problems) -> Self {
        let mut attribute = Self { keys, entries: Vec::new(), attempted: Vec::new(), problems };
        // Entries are parsed one by one, so that a malformed one does not hide the rest.
        let tokens: Vec<_> = tokens.into_iter().collect();
        let is_comma =
            |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
        for entry in tokens.split(is_comma).filter(|entry| !entry.is_empty()) {
            attribute.add(entry);
        }
        attribute
    }

    fn add(&mut self, entry: &[TokenTree]) {
        let tokens: TokenStream = entry.iter().cloned().collect();
        let meta = syn::parse2::<Meta>(tokens.clone()).ok();
        let first = meta
            .as_ref()
            .map_or_else(|| entry.first().to_token_stream(), |meta| meta.path().to_token_stream());
        let name = first.to_string();
        let names = || self.keys.iter().map(|(name, _)| *name);

        let Some(&key) = self.keys.iter().find(|(key, _)| *key == name) else {
            let meant = words::closest(&name, names());
            let advice = match self.keys.iter().find(|(key, _)| Some(*key) == meant) {
                Some((_, example)) => format!("write `{example}`"),
                None => format!("the keys are {}", words::list(names(), "`", "and")),
            };
            self.attempted.extend(meant);
            return self.problems.at(first, format!("unknown key `{name}`; {advice}"));
        };
        match meta {
            _ if self.written(key.0).is_some() => {
                self.problems.at(first, format!("`{name}` is given twice; remove one"));
            }
            Some(meta) => self.entries.push((key, meta)),
            None => {
                self.attempted.push(key.0);
                let advice = format!("write `{}`, with a comma before the next key", key.1);
                self.problems.at(tokens, format!("cannot read `{name}`; {advice}"));
            }
        }
    }

    fn entry(&self, key: &str) -> Option<(&'static str, Meta)> {
        let ((_, example), meta) = self.entries.iter().find(|((name, _), _)| *name == key)?;
        Some((example, meta.clone()))
    }

    /// The entry under `key`, valid or not.
    pub fn written(&self, key: &str) -> Option<Meta> {
        self.entry(key).map(|(_, meta)| meta)
    }

    /// Whether `key` was neither written nor attempted.
    pub fn lacks(&self, key: &str) -> bool {
        self.written(key).is_none() && !self.attempted.contains(&key)
    }

    /// Reads `key = value`, where `read` accepts what `kind` describes.
    fn value<T>(&mut self, key: &str, kind: &str, read: fn(&Expr) -> Option<T>) -> Option<T> {
        let (example, meta) = self.entry(key)?;
        let Meta::NameValue(entry) = &meta else {
            self.problems.at(&meta, format!("`{key}` needs a value; write `{example}`"));
            return None;
        };
        let value = read(ungroup(&entry.value));
        if value.is_none() {
            self.problems.at(&entry.value, format!("`{key}` takes {kind}; write `{example}`"));
        }
        value
    }

    /// A string literal that is not blank.
    pub fn string(&mut self, key: &str) -> Option<LitStr> {
        let text = self.value(key, "a string literal", |value| LitStr::from_expr(value).ok())?;
        if text.value().trim().is_empty() {
            let (example, _) = self.entry(key)?;
            self.problems.at(text, format!("`{key}` is empty; write `{example}`"));
            return None;
        }
        Some(text)
    }

    /// A string literal that `read` makes sense of, or says what is wrong with.
    pub fn parsed<T>(
        &mut self,
        key: &str,
        read: impl Fn(&LitStr) -> Result<T, String>,
    ) -> Option<T> {
        let text = self.string(key)?;
        read(&text).map_err(|message| self.problems.at(&text, message)).ok()
    }

    /// A string literal that is one of `vocabulary`.
    pub fn word(&mut self, key: &str, vocabulary: &Vocabulary) -> Option<Word> {
        self.parsed(key, |text| vocabulary.find(&text.value(), "\""))
    }

    /// An integer literal within `range`.
    pub fn integer(&mut self, key: &str, range: std::ops::RangeInclusive<u32>) -> Option<u32> {
        let literal = self.value(key, "a whole number", |value| LitInt::from_expr(value).ok())?;
        let number = literal.base10_parse().ok().filter(|number| range.contains(number));
        if number.is_none() {
            let (least, most) = range.into_inner();
            self.problems.at(literal, format!("write a `{key}` from {least} to {most}"));
        }
        number
    }

    /// `key` alone, or with `= true` or `= false` for the sake of macros that generate it.
    pub fn flag(&mut self, key: &str) -> Option<bool> {
        if let Meta::Path(_) = self.written(key)? {
            return Some(true);
        }
        self.value(key, "no value", |value| match value {
            Expr::Lit(ExprLit { lit: Lit::Bool(flag), .. }) => Some(flag.value),
            _ => None,
        })
    }

    /// A path, without quotes.
    pub fn path(&mut self, key: &str) -> Option<syn::ExprPath> {
        self.value(key, "a function's path, without quotes", |value| match value {
            Expr::Path(path) => Some(path.clone()),
            _ => None,
        })
    }

    /// The name of a type, without quotes or angle brackets.
    pub fn type_name(&mut self, key: &str) -> Option<Path> {
        self.value(key, "a type's name, without quotes", |value| match value {
            Expr::Path(path) => Some(path.path.clone()),
            _ => None,
        })
    }

    /// One identifier, without quotes.
    pub fn name(&mut self, key: &str) -> Option<syn::Ident> {
        self.value(key, "a name, without quotes", |value| match value {
            Expr::Path(path) => path.path.get_ident().cloned(),
            _ => None,
        })
    }

    /// `key(a, b)`, where each is one of `vocabulary`.
    pub fn words(&mut self, key: &str, vocabulary: &Vocabulary) -> Vec<Word> {
        self.list(key, "names without quotes", |item| match item {
            NestedMeta::Meta(Meta::Path(path)) => Some(vocabulary.find(&spelling(path), "`")),
            _ => None,
        })
    }

    /// `key("a", "b")`, where none is blank.
    pub fn strings(&mut self, key: &str) -> Vec<String> {
        self.list(key, "string literals that are not empty", |item| match item {
            NestedMeta::Lit(Lit::Str(text)) if !text.value().trim().is_empty() => {
                Some(Ok(text.value()))
            }
            _ => None,
        })
    }

    fn list<T: PartialEq>(
        &mut self,
        key: &str,
        kind: &str,
        read: impl Fn(&NestedMeta) -> Option<Result<T, String>>,
    ) -> Vec<T> {
        let mut values = Vec::new();
        let Some((example, meta)) = self.entry(key) else { return values };
        let parser = Punctuated::<NestedMeta, Token![,]>::parse_terminated;
        let Ok(items) = meta.require_list().and_then(|list| list.parse_args_with(parser)) else {
            self.problems.at(meta, format!("`{key}` takes a list; write `{example}`"));
            return values;
        };
        for item in items {
            match read(&item) {
                Some(Ok(value)) if values.contains(&value) => {
                    self.problems.at(item, format!("this is already in `{key}`; remove one"));
                }
                Some(Ok(value)) => values.push(value),
                Some(Err(message)) => self.problems.at(item, message),
                None => self.problems.at(item, format!("`{key}` takes {kind}; write `{example}`")),
            }
        }
        values
    }
}

fn spelling(path: &Path) -> String {
    path.to_token_stream().to_string()
}

/// Looks through the invisible brackets that `macro_rules!` puts around a fragment.
fn ungroup(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungroup(&group.expr),
        other => other,
    }
}
