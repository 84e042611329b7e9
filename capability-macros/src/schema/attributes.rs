//! The attributes of serde, schemars, validator and garde, read loosely. Their own derives report what is wrong with them.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt as _;
use syn::parse::{ParseStream, Parser as _};
use syn::{Attribute, Expr, ExprLit, Ident, Lit, Meta, Token, Type};

/// One entry of an attribute: `name`, `name = value` or `name(value)`.
pub struct Item {
    pub name: String,
    pub value: TokenStream,
    /// All of it, as it was written.
    pub written: TokenStream,
}

impl Item {
    /// The entries between its parentheses.
    pub fn inside(&self) -> Items {
        Items::parse(self.value.clone())
    }

    pub fn text(&self) -> Option<String> {
        match syn::parse2(self.value.clone()).ok()? {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        }
    }

    /// Its value as an expression, which may be written inside a string.
    pub fn expression(&self) -> TokenStream {
        let literal = syn::parse2::<syn::LitStr>(self.value.clone());
        literal.and_then(|it| it.parse()).unwrap_or_else(|_| self.value.clone())
    }
}

#[derive(Default)]
pub struct Items(pub Vec<Item>);

impl Items {
    /// The entries of every attribute called `name`.
    pub fn of(attributes: &[Attribute], name: &str) -> Self {
        let lists = attributes.iter().filter_map(|attribute| match &attribute.meta {
            Meta::List(list) if list.path.is_ident(name) => Some(list.tokens.clone()),
            _ => None,
        });
        Self(lists.flat_map(|list| Self::parse(list).0).collect())
    }

    fn parse(tokens: TokenStream) -> Self {
        let all = |input: ParseStream<'_>| {
            let mut items = Vec::new();
            while !input.is_empty() {
                items.extend(item(input)?);
                input.parse::<Option<Token![,]>>()?;
            }
            Ok(Self(items))
        };
        all.parse2(tokens).unwrap_or_default()
    }

    pub fn get(&self, name: &str) -> Option<&Item> {
        self.0.iter().find(|item| item.name == name)
    }

    pub fn has(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.get(name).is_some())
    }
}

/// Reads up to the next comma. What does not start with a name, such as `!with`, is passed over.
fn item(input: ParseStream<'_>) -> syn::Result<Option<Item>> {
    let name = input.peek(Ident::peek_any).then(|| input.call(Ident::parse_any)).transpose()?;
    let equals = input.parse::<Option<Token![=]>>()?;
    let mut rest = TokenStream::new();
    // An expression may have commas of its own, as in `size_of::<(A, B)>()`.
    if equals.is_some() && input.fork().parse::<Expr>().is_ok() {
        input.parse::<Expr>()?.to_tokens(&mut rest);
    }
    while !input.is_empty() && !input.peek(Token![,]) {
        rest.extend([input.parse::<TokenTree>()?]);
    }
    let value = match rest.clone().into_iter().next() {
        Some(TokenTree::Group(group)) if equals.is_none() => group.stream(),
        _ => rest.clone(),
    };
    Ok(name.map(|name| Item {
        name: name.to_string(),
        value,
        written: quote::quote!(#name #equals #rest),
    }))
}

/// The four attributes of one type, variant or field.
pub struct Attributes {
    pub serde: Items,
    pub schemars: Items,
    pub validate: Items,
    pub garde: Items,
}

impl Attributes {
    pub fn of(attributes: &[Attribute]) -> Self {
        let [serde, schemars, validate, garde] =
            ["serde", "schemars", "validate", "garde"].map(|name| Items::of(attributes, name));
        Self { serde, schemars, validate, garde }
    }

    pub fn is_transparent(&self) -> bool {
        self.serde.has(&["transparent"]) || self.schemars.has(&["transparent"])
    }

    /// Whether schemars takes the schema from another type or a function.
    pub fn is_described_by_another(&self) -> bool {
        self.schemars.has(&["with", "schema_with", "from", "try_from", "into"])
            || self.serde.has(&["with", "from", "try_from", "into"])
    }
}

/// Whether `ty` is written as an `Option`.
pub fn is_option(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_option(&group.elem),
        Type::Path(path) => path.path.segments.last().is_some_and(|it| it.ident == "Option"),
        _ => false,
    }
}
