//! The annotated function. Its body stays unparsed, so that an editor keeps working while it is half written.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt as _;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, FnArg, Pat, PatType, ReturnType, Safety, Signature, Type, Visibility};

use crate::attribute::{Docs, is_doc};
use crate::problems::Problems;
use crate::words;

/// As many as the runtime has tuples for.
const MOST_PARAMETERS: usize = 16;

pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
    pub body: TokenTree,
}

pub struct Parameter {
    /// The name of its property. A pattern other than a name has none.
    pub name: Option<String>,
    pub pattern: Pat,
    pub ty: Type,
    pub docs: Option<Docs>,
}

/// Whether generated code could call the function.
pub enum Callable {
    Yes(Vec<Parameter>),
    No,
    Method,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let (visibility, signature) = (input.parse()?, input.parse()?);
        match input.parse()? {
            body @ TokenTree::Group(_) => Ok(Self { attributes, visibility, signature, body }),
            _ => Err(input.error("expected a body")),
        }
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attributes, visibility, signature, body } = self;
        tokens.extend(quote!(#(#attributes)* #visibility #signature #body));
    }
}

impl Function {
    /// Checks the signature, and takes the doc comments off its parameters, where Rust allows none.
    pub fn check(&mut self, problems: &mut Problems) -> Callable {
        let before = problems.count();
        let is_method = self.check_is_free(problems);
        self.check_is_concrete(problems);

        let mut parameters = Vec::new();
        for input in &mut self.signature.inputs {
            if let FnArg::Typed(input) = input {
                parameters.push(Parameter::take(input, problems));
            }
        }
        if let Some(extra) = parameters.get(MOST_PARAMETERS) {
            let message = format!("a capability takes at most {MOST_PARAMETERS} parameters");
            problems.at(&extra.pattern, format!("{message}; gather them in a struct"));
        }
        drop_underscores(&mut parameters);

        match problems.count() - before {
            _ if is_method => Callable::Method,
            0 => Callable::Yes(parameters),
            _ => Callable::No,
        }
    }

    /// Returns whether the signature shows it to be inside an `impl`.
    fn check_is_free(&self, problems: &mut Problems) -> bool {
        let receiver = self.signature.receiver().map(ToTokens::to_token_stream);
        let Some(sign) = receiver
            .or_else(|| words::named(&self.signature, "Self").map(ToTokens::into_token_stream))
        else {
            return false;
        };
        problems.at(
            sign,
            "a capability cannot be a method; write a free function that takes `State<T>` and calls this one",
        );
        true
    }

    fn check_is_concrete(&self, problems: &mut Problems) {
        let Signature { safety, generics, output, .. } = &self.signature;
        if let Safety::Unsafe(keyword) = safety {
            problems.at(keyword, "a capability cannot be `unsafe`, as no caller can uphold its conditions; remove `unsafe`");
        }
        if !generics.params.is_empty() {
            problems.at(
                generics,
                "a capability cannot be generic, as it has one schema; write concrete, owned types",
            );
        }
        if let ReturnType::Type(_, ty) = output {
            if words::named(ty, "impl").is_some() {
                problems.at(ty, "a capability cannot return `impl Trait`; name the output's type, and write `async fn` for a future");
            } else if matches!(ungroup(ty), Type::Never(_)) {
                problems
                    .at(ty, "a capability must be able to return; write `()` or an output type");
            }
        }
    }

    pub fn output(&self) -> TokenStream {
        match &self.signature.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, ty) => ty.to_token_stream(),
        }
    }
}

impl Parameter {
    fn take(input: &mut PatType, problems: &mut Problems) -> Self {
        let docs = Docs::of(&input.attrs);
        input.attrs.retain(|attribute| !is_doc(attribute));
        if let Some(cfg) = input.attrs.iter().find(|attribute| attribute.path().is_ident("cfg")) {
            problems.at(cfg, "a parameter cannot be conditional; put `#[cfg]` on the whole function or on a field of the input");
        }

        let tokens = input.ty.to_token_stream();
        if words::named(&tokens, "impl").is_some() {
            problems.at(&input.ty, "a capability cannot be generic, as it has one schema; write a concrete type in place of `impl Trait`");
        } else if borrows(tokens) {
            problems.at(&input.ty, "a capability owns its parameters; write `String` for `&str`, `Vec<T>` for `&[T]`, or `State<T>` for shared state");
        }

        let name = match &*input.pat {
            Pat::Ident(binding) => Some(binding.ident.unraw().to_string()),
            _ => None,
        };
        Self { name, pattern: (*input.pat).clone(), ty: (*input.ty).clone(), docs }
    }
}

/// Marking a parameter as unused must not change the contract, so `_reason` is the property `reason`.
fn drop_underscores(parameters: &mut [Parameter]) {
    let written: Vec<_> = parameters.iter().filter_map(|p| p.name.clone()).collect();
    for name in parameters.iter_mut().filter_map(|p| p.name.as_mut()) {
        if let Some(bare) = name.strip_prefix('_')
            && !written.iter().any(|other| other == bare)
        {
            *name = bare.to_owned();
        }
    }
}

/// Whether a type visibly borrows for less than `'static`. A `dyn Fn(&T)` or `fn(&T)` inside it does not count.
fn borrows(ty: TokenStream) -> bool {
    let tokens: Vec<_> = ty.into_iter().collect();
    let spelling = |index: usize| tokens.get(index).map(ToString::to_string).unwrap_or_default();
    for (index, token) in tokens.iter().enumerate() {
        let found = match token {
            TokenTree::Ident(word) if word == "dyn" || word == "fn" => return false,
            TokenTree::Punct(mark) if mark.as_char() == '&' => spelling(index + 1) != "'",
            TokenTree::Punct(mark) if mark.as_char() == '\'' => spelling(index + 1) == "_",
            TokenTree::Group(group) => borrows(group.stream()),
            _ => false,
        };
        if found {
            return true;
        }
    }
    false
}

fn ungroup(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungroup(&group.elem),
        other => other,
    }
}
