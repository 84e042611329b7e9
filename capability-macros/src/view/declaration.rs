//! The generated code: a declaration for each observation and action, and one for the view.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use super::contract::View;
use super::member::{Method, Role};
use super::reference::Reference;
use crate::capability::contract::Contract;
use crate::capability::declaration::{bind, declare, responder};
use crate::capability::function::Parameter;
use crate::origin::origin;

pub fn generate(runtime: &Ident, view: &View, methods: &[Method]) -> TokenStream {
    let (mut items, mut members, mut runs) = (Vec::new(), Vec::new(), Vec::new());
    let (mut references, mut values) = (Vec::new(), Vec::new());
    for method in methods {
        let name = method.name();
        match &method.role {
            Role::Own(contract, parameters) => {
                let handle = &contract.handle;
                items.push(member(runtime, view, method, contract, parameters));
                members.push(quote!(<#handle as ::#runtime::view::ViewMember>::DECLARED));
                runs.push(quote!(#name => ::core::option::Option::Some(#handle::__run(__ui, __arguments)),));
            }
            Role::Reference(reference) => {
                let read = read(method);
                references.push(declared(runtime, &name, reference));
                values.push(quote!(#name => ::core::option::Option::Some(#read),));
            }
        }
    }

    let View { name, id, description, expose, instances, .. } = view;
    let (origin, surfaces) = (origin(runtime), expose.iter().map(|word| word.variant()));
    let libraries = crate::libraries::prelude();
    let answer = quote!(::core::option::Option<::#runtime::Result<__private::Output>>);
    quote! {
        #(#items)*

        #[allow(deprecated)]
        const _: () = {
            use ::#runtime::__private::{self as __private, Otherwise as _};
            #libraries

            static __VIEW: __private::ViewDeclaration = __private::ViewDeclaration {
                origin: #origin,
                file: ::core::file!(),
                line: ::core::line!(),
                id: #id,
                description: #description,
                expose: &[#(::#runtime::Surface::#surfaces),*],
                instances: #instances,
                members: &[#(#members),*],
                references: &[#(#references),*],
            };
            __private::register!(View, __VIEW);

            impl ::#runtime::view::View for dyn #name {
                type Bindings<'a> = dyn #name + 'a;

                fn declaration() -> &'static __private::ViewDeclaration {
                    &__VIEW
                }

                fn run(__ui: &mut Self::Bindings<'_>, __name: &str, __arguments: __private::Arguments) -> #answer {
                    match __name { #(#runs)* _ => ::core::option::Option::None }
                }

                fn values(__ui: &Self::Bindings<'_>, __name: &str) -> #answer {
                    match __name { #(#values)* _ => ::core::option::Option::None }
                }
            }
        };
    }
}

/// An ordinary declaration, whose function the mounted UI supplies.
fn member(
    runtime: &Ident,
    view: &View,
    method: &Method,
    contract: &Contract,
    parameters: &[Parameter],
) -> TokenStream {
    let (view, handle, name) = (&view.name, &contract.handle, method.name());
    let function = &method.function.signature.ident;
    let (bindings, values) = bind(parameters, &quote!(take), Span::call_site());
    let beside = quote! {
        impl ::#runtime::view::ViewMember for #handle {
            type View = dyn #view;
            const DECLARED: __private::Declared =
                __private::Declared { name: #name, declaration: &__DECLARATION };
        }

        impl #handle {
            #[allow(unused_mut)]
            fn __run(
                __ui: &mut (dyn #view + '_),
                mut __arguments: __private::Arguments,
            ) -> ::#runtime::Result<__private::Output> {
                #bindings
                __RESPONDER.respond(#view::#function(__ui, #(#values),*))
            }
        }
    };
    let run = quote!(__private::Run::Mounted);
    declare(runtime, &method.function, parameters, contract, &run, &beside)
}

fn declared(runtime: &Ident, name: &str, reference: &Reference) -> TokenStream {
    fn optional(value: Option<impl ToTokens>) -> TokenStream {
        match value {
            Some(value) => quote!(::core::option::Option::Some(#value)),
            None => quote!(::core::option::Option::None),
        }
    }
    let Reference { capability, keys, tool, docs } = reference;
    let (tool, description) = (optional(tool.as_ref()), optional(docs.as_ref()));
    quote! {
        __private::DeclaredReference {
            name: #name,
            capability: <#capability as ::#runtime::Capability>::declaration,
            tool: #tool,
            description: #description,
            keys: &[#(#keys),*],
        }
    }
}

/// Calls a reference's method, and serializes what it returns as a capability's result would be.
fn read(method: &Method) -> TokenStream {
    let (function, output) = (&method.function.signature.ident, method.function.output());
    let responder = responder(&method.function);
    quote! {{
        type __Shape = __private::Shape<{ <__private::Probe<#output>>::FALLIBLE }>;
        const __RESPONDER: __private::Responder<#output> = #responder;
        __RESPONDER.respond(__ui.#function())
    }}
}
