//! The generated code: a handle, a constant declaration, and the shims that call the user's functions.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ExprPath;
use syn::ext::IdentExt as _;
use syn::spanned::Spanned as _;

use super::contract::Contract;
use super::function::{Function, Parameter};
use crate::libraries;
use crate::origin::origin;
use crate::problems::Problems;

/// The alias for the role of the parameter at `index`.
pub fn role(index: usize) -> Ident {
    format_ident!("__Role{index}")
}

/// A span that errors show at `span`, but that lints and local names treat as the macro's own.
pub fn shown_at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

pub fn generate(
    runtime: &Ident,
    function: &Function,
    parameters: &[Parameter],
    contract: &Contract,
) -> TokenStream {
    let registration = quote!(__private::register!(Capability, __DECLARATION););
    declare(runtime, function, parameters, contract, &run(function, parameters), &registration)
}

/// The handle and the declaration, with `run` as its shim. `beside` is code that can name `__DECLARATION`.
pub fn declare(
    runtime: &Ident,
    function: &Function,
    parameters: &[Parameter],
    contract: &Contract,
    run: &TokenStream,
    beside: &TokenStream,
) -> TokenStream {
    let (handle, name) = (handle(function, contract), &contract.handle);
    let (origin, stated) = (origin(runtime), contract.stated(runtime));
    let output = function.output();

    let types: Vec<_> = parameters.iter().map(|parameter| &parameter.ty).collect();
    let roles: Vec<_> = (0..parameters.len()).map(role).collect();
    let list =
        roles.iter().zip(&types).rfold(quote!(()), |rest, (role, ty)| quote!((#role, #ty, #rest)));
    let slots = parameters.iter().zip(&roles).map(|(parameter, role)| slot(parameter, role));
    let unnamed =
        parameters.iter().zip(&roles).filter_map(|(p, role)| needs_no_name(p, role, &roles));
    let proofs = contract.fields().filter_map(|field| field.proof(parameters));

    let (libraries, responder) = (libraries::prelude(), responder(function));
    let validate = check(contract.validate.as_ref(), &quote!(()), parameters);
    let preview =
        check(contract.preview.as_ref(), &quote!(::#runtime::approval::Preview), parameters);

    quote! {
        #handle

        #[allow(deprecated)]
        const _: () = {
            use ::#runtime::__private::{self as __private, Otherwise as _};
            #libraries

            #(type #roles = __private::Role<{ <__private::Probe<#types>>::INJECTED }>;)*
            type __Plain = <#list as __private::Parameters>::Plain;
            type __Shape = __private::Shape<{
                <__private::Probe<#output>>::FALLIBLE + <__private::Probe<#output>>::RICH
            }>;
            const __RESPONDER: __private::Responder<#output> = #responder;
            #(#unnamed)*
            #(#proofs)*

            static __DECLARATION: __private::Declaration = __private::Declaration {
                origin: #origin,
                file: ::core::file!(),
                line: ::core::line!(),
                stated: #stated,
                slots: &[#(#slots),*],
                packing: <__Plain as __private::Plain>::PACKING,
                output: __RESPONDER.schema,
                validate: #validate,
                preview: #preview,
                run: #run,
            };
            #beside

            // Named through parameters, the types may be less visible than the handle (E0446).
            impl<__Input, __Output> ::#runtime::Capability for #name
            where
                __Input: ::core::marker::Send + ::core::marker::Sync + 'static,
                __Plain: __private::Plain<Input = __Input>,
                __Shape: __private::Returns<#output, Output = __Output>,
            {
                type Input = __Input;
                type Output = __Output;

                fn declaration() -> &'static __private::Declaration {
                    &__DECLARATION
                }
            }
        };
    }
}

/// The handle of a function that cannot be called. A type that holds an error agrees with any use.
pub fn stand_in(
    runtime: &Ident,
    function: &Function,
    contract: &Contract,
    problems: &Problems,
) -> TokenStream {
    let (handle, name, error) = (handle(function, contract), &contract.handle, problems.first());
    quote! {
        #handle

        impl ::#runtime::Capability for #name {
            type Input = [(); #error];
            type Output = [(); #error];

            fn declaration() -> &'static ::#runtime::__private::Declaration {
                #error
            }
        }
    }
}

/// A braced struct takes the name among types only, and leaves it to the function among values.
fn handle(function: &Function, contract: &Contract) -> TokenStream {
    let (visibility, name) = (&function.visibility, &contract.handle);
    let doc = format!("The typed handle of the capability `{}`.", function.signature.ident.unraw());
    quote! {
        #[doc = #doc]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #name {}
    }
}

fn slot(parameter: &Parameter, role: &Ident) -> TokenStream {
    let (name, ty) = (parameter.name.as_deref().unwrap_or("input"), &parameter.ty);
    let description = match &parameter.docs {
        Some(docs) => quote!(::core::option::Option::Some(#docs)),
        None => quote!(::core::option::Option::None),
    };
    let rules = libraries::rules(ty);
    quote!(#role::slot::<#ty>(#name, #description, &#rules))
}

/// A pattern gives a property no name, so its parameter must be injected or the only plain one.
fn needs_no_name(parameter: &Parameter, role: &Ident, roles: &[Ident]) -> Option<TokenStream> {
    parameter.name.is_none().then(|| {
        quote_spanned! {shown_at(parameter.pattern.span())=>
            ::core::assert!(
                #role::PLAIN == 0 || 0 #(+ #roles::PLAIN)* == 1,
                "this parameter is one property of several, so it needs a name; write `name: Type`",
            );
        }
    })
}

/// Spans the return type from its first token to its last, where an unmet bound is then shown.
pub fn responder(function: &Function) -> TokenStream {
    let spans: Vec<_> = function.output().into_iter().map(|token| shown_at(token.span())).collect();
    let (first, last) = (spans.first().copied(), spans.last().copied());
    let path = quote_spanned!(first.unwrap_or_else(Span::call_site)=> __private::Responder::new);
    let shape = quote_spanned!(first.unwrap_or_else(Span::call_site)=> __Shape);
    let output = function.output();
    let rules = libraries::rules(&quote!(<__Shape as __private::Returns<#output>>::Output));
    let new = quote_spanned!(last.unwrap_or_else(Span::call_site)=> #path::<#shape>());
    quote!(#new.with(&#rules))
}

/// Binds each parameter with `method` of its role. A `match` costs the build less than `?`.
pub fn bind(
    parameters: &[Parameter],
    method: &TokenStream,
    span: Span,
) -> (TokenStream, Vec<Ident>) {
    let names: Vec<_> =
        (0..parameters.len()).map(|i| format_ident!("__value{i}", span = span)).collect();
    let roles = (0..parameters.len()).map(role);
    let types = parameters.iter().map(|parameter| &parameter.ty);
    let bindings = quote_spanned! {span=>
        #(let #names = match #roles::#method::<#types>(&mut __arguments) {
            ::core::result::Result::Ok(__value) => __value,
            ::core::result::Result::Err(__error) => return ::core::result::Result::Err(__error),
        };)*
    };
    (bindings, names)
}

fn run(function: &Function, parameters: &[Parameter]) -> TokenStream {
    let name = &function.signature.ident;
    let span = shown_at(name.span());
    let (bindings, values) = bind(parameters, &quote!(take), span);
    if function.signature.asyncness.is_some() {
        quote_spanned! {span=>
            __private::Run::Async(|mut __arguments| __private::boxed(async move {
                #bindings
                let __returned = #name(#(#values),*).await;
                __RESPONDER.respond(__returned)
            }))
        }
    } else {
        quote_spanned! {span=>
            __private::Run::Blocking(|mut __arguments| {
                #bindings
                __RESPONDER.respond(#name(#(#values),*))
            })
        }
    }
}

/// The shim for `validate` or `preview`. It makes an ordinary call, so deref coercion applies.
fn check(path: Option<&ExprPath>, answer: &TokenStream, parameters: &[Parameter]) -> TokenStream {
    let Some(path) = path else { return quote!(::core::option::Option::None) };
    let last = path.to_token_stream().into_iter().last();
    let span = shown_at(last.map_or_else(Span::call_site, |token| token.span()));
    let (bindings, values) = bind(parameters, &quote!(lend), span);
    let roles = (0..parameters.len()).map(|index| format_ident!("{}", role(index), span = span));
    quote_spanned! {span=>
        ::core::option::Option::Some(|mut __arguments| __private::boxed(async move {
            #bindings
            #(let #values = #roles::borrow(&#values);)*
            let __answer = __private::checked::<#answer, _, _>(#path(#(#values),*));
            __answer.await
        }))
    }
}
