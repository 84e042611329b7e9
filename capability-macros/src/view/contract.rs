//! The keys of `#[view]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::{ItemTrait, Visibility};

use crate::attribute::{Attribute, Docs, Key, Vocabulary, Word};
use crate::problems::Problems;

const KEYS: &[Key] = &[
    ("id", r#"id = "invoices.pending""#),
    ("expose", "expose(ai_sdk, webmcp)"),
    ("instances", "instances"),
    ("description", r#"description = "What the model reads.""#),
];

/// Only these know which session a call belongs to.
const SURFACES: Vocabulary =
    Vocabulary { noun: "a surface that can reach a view", words: &["ai_sdk", "webmcp"] };

/// The usable values of the attribute. A required one is absent only if a problem was reported.
pub struct View {
    pub name: Ident,
    pub visibility: Visibility,
    pub id: Option<String>,
    pub description: Option<TokenStream>,
    pub expose: Vec<Word>,
    pub instances: bool,
}

impl View {
    pub fn read(tokens: TokenStream, item: &ItemTrait, problems: &mut Problems) -> Self {
        if !item.generics.params.is_empty() {
            problems.at(
                &item.generics,
                "a view cannot be generic, as it has one contract; write concrete types",
            );
        }
        let mut attribute = Attribute::parse(tokens, KEYS, problems);
        if attribute.lacks("id") {
            let message = r#"`id` is required; add `id = "…"`, such as "invoices.pending""#;
            attribute.problems.push(syn::Error::new(Span::call_site(), message));
        }
        Self {
            name: item.ident.clone(),
            visibility: item.vis.clone(),
            id: attribute.parsed("id", |text| check_id(text.value())),
            description: description(&mut attribute, item),
            expose: attribute.words("expose", &SURFACES),
            instances: attribute.flag("instances").unwrap_or(false),
        }
    }
}

fn check_id(id: String) -> Result<String, String> {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
    };
    if id.split('.').all(is_name) {
        return Ok(id);
    }
    Err(format!(
        "{id:?} is not a view's id; write names joined by dots, such as \"invoices.pending\", each of A to Z and then digits, `_` and `-` too"
    ))
}

fn description(attribute: &mut Attribute<'_>, item: &ItemTrait) -> Option<TokenStream> {
    if !attribute.lacks("description") {
        return attribute.string("description").map(ToTokens::into_token_stream);
    }
    let docs = Docs::of(&item.attrs);
    if docs.is_none() {
        attribute.problems.at(
            &item.ident,
            "a view needs a description for the model; add a doc comment or `description = \"…\"`",
        );
    }
    docs.map(ToTokens::into_token_stream)
}
