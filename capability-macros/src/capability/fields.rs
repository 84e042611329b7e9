//! The input fields that `summary` and `idempotency_key` name, and the proof that they exist.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote_spanned;
use syn::LitStr;

use super::declaration::{role, shown_at};
use super::function::Parameter;

/// A top-level property of the input.
pub struct Field {
    /// Its name in JSON.
    pub property: String,
    /// The Rust field behind it. `None` after a leading `/`, which leaves the check to `build()`.
    member: Option<Ident>,
}

pub struct Summary {
    /// As the runtime reads it, with each field as `{property}`.
    pub template: String,
    pub fields: Vec<Field>,
}

impl Summary {
    pub fn parse(literal: &LitStr) -> Result<Self, String> {
        let text = literal.value();
        let mut summary = Self { template: String::new(), fields: Vec::new() };
        let mut rest = text.as_str();
        while let Some(brace) = rest.find(['{', '}']) {
            let (before, from) = rest.split_at(brace);
            summary.template.push_str(before);
            if let Some((escape @ ("{{" | "}}"), after)) = from.split_at_checked(2) {
                summary.template.push_str(escape);
                rest = after;
                continue;
            }
            let (name, after) = from.strip_prefix('{').and_then(|open| open.split_once('}')).ok_or(
                "a brace is unmatched; write `{field}` for a field, or `{{` and `}}` for braces",
            )?;
            let field = Field::parse(name, literal.span())?;
            summary.template.extend(["{", &field.property, "}"]);
            summary.fields.push(field);
            rest = after;
        }
        summary.template.push_str(rest);
        Ok(summary)
    }
}

impl Field {
    pub fn parse(name: &str, span: Span) -> Result<Self, String> {
        if let Some(property) = name.strip_prefix('/')
            && !property.is_empty()
            && !property.contains(['{', '}', '/'])
        {
            return Ok(Self { property: property.to_owned(), member: None });
        }
        let property = name.trim_start_matches("r#");
        let is_name = property.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
        match syn::parse_str::<Ident>(&format!("r#{}", snake_case(property))) {
            Ok(mut member) if is_name => {
                member.set_span(span);
                Ok(Self { property: property.to_owned(), member: Some(member) })
            }
            _ => Err(format!(
                "{name:?} is not a field's name; write one top-level field of the input, with no path or format"
            )),
        }
    }

    /// Code that compiles only if a plain parameter has this name, or the lone plain parameter has this field.
    ///
    /// Which parameters are plain is known only to the compiler, so the choice is made among types.
    pub fn proof(&self, parameters: &[Parameter]) -> Option<TokenStream> {
        let member = self.member.as_ref()?;
        let span = shown_at(member.span());
        let message = format!("no input is named `{}`", self.property);
        let named = parameters.iter().position(|p| p.name.as_ref() == Some(&self.property));
        // A plain parameter of that name stands in as a lone struct that has the field.
        let candidates = match named.map(role) {
            Some(role) => quote_spanned! {span=>
                <#role as __private::Either<(__Named, ()), __Plain>>::Picked
            },
            None => quote_spanned!(span=> __Plain),
        };
        Some(quote_spanned! {span=>
            #[allow(dead_code)]
            const _: () = {
                struct __Named { #member: () }
                #[diagnostic::on_unimplemented(
                    message = #message,
                    label = "name a parameter that the caller supplies, or a field of a lone struct parameter"
                )]
                trait __Lone { type Input; }
                #[diagnostic::do_not_recommend]
                impl<T> __Lone for [(T, ()); 0] { type Input = T; }
                const __FIELDLESS: usize = <__private::Probe<#candidates>>::FIELDLESS;
                let _ = |__input: <[#candidates; __FIELDLESS] as __Lone>::Input| {
                    let _ = &__input.#member;
                };
            };
        })
    }
}

/// Undoes serde's `rename_all`: `invoiceId`, `invoice-id` and `INVOICE_ID` all come from `invoice_id`.
fn snake_case(property: &str) -> String {
    let shouted = !property.contains(char::is_lowercase);
    let mut snake = String::new();
    for letter in property.chars() {
        if letter.is_uppercase() && !shouted && !snake.is_empty() {
            snake.push('_');
        }
        snake.extend(if letter == '-' { '_' } else { letter }.to_lowercase());
    }
    snake
}
