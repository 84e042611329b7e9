//! Doc comments as descriptions.

use darling::FromMeta as _;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, Meta};

/// The lines of a doc comment, without the indentation that they share.
pub struct Docs(Vec<Line>);

enum Line {
    Text(String),
    /// Such as `#[doc = concat!(…)]`, which only the compiler can read.
    Macro(Box<Expr>),
}

pub fn is_doc(attribute: &Attribute) -> bool {
    attribute.path().is_ident("doc") && matches!(attribute.meta, Meta::NameValue(_))
}

impl Docs {
    /// `None` if the comment is absent or blank.
    pub fn of(attributes: &[Attribute]) -> Option<Self> {
        let mut lines = Vec::new();
        for attribute in attributes.iter().filter(|attribute| is_doc(attribute)) {
            let value = &attribute.meta.require_name_value().ok()?.value;
            match String::from_expr(value) {
                Ok(text) => lines.extend(split(&text).map(|line| Line::Text(line.to_owned()))),
                Err(_) => lines.push(Line::Macro(Box::new(value.clone()))),
            }
        }
        let written = |line: &Line| !matches!(line, Line::Text(text) if text.is_empty());
        lines.truncate(lines.iter().rposition(written)? + 1);
        lines.drain(..lines.iter().position(written)?);

        let indent = |line: &Line| match line {
            Line::Text(text) => text.find(|c| !matches!(c, ' ' | '\t')),
            Line::Macro(_) => None,
        };
        let shared = lines.iter().filter_map(indent).min().unwrap_or(0);
        for line in &mut lines {
            if let Line::Text(text) = line {
                text.drain(..shared.min(text.len()));
            }
        }
        Some(Self(lines))
    }
}

/// The lines of one attribute, less the column of stars that a `/** … */` comment may have.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split('\n').map(str::trim_end);
    let starred =
        lines.clone().skip(1).all(|line| line.is_empty() || line.trim_start().starts_with('*'));
    lines.enumerate().map(move |(index, line)| match line.trim_start().strip_prefix('*') {
        Some(rest) if starred && index > 0 => rest,
        _ => line,
    })
}

impl ToTokens for Docs {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let lines = self.0.iter().map(|line| match line {
            Line::Text(text) => text.to_token_stream(),
            Line::Macro(call) => call.to_token_stream(),
        });
        let breaks = std::iter::once("").chain(std::iter::repeat("\n"));
        let pieces = breaks.zip(lines).map(|(before, line)| quote!(#before, #line));
        tokens.extend(quote!(::core::concat!(#(#pieces),*)));
    }
}
