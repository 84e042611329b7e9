//! `#[derive(JsonSchema)]`: schemars' own derive, with notes on what it would leave out.
//!
//! A derive cannot change its type. So schemars is run on a copy that has the notes, and the copy is then erased,
//! which leaves schemars' impl to the real type.

mod attributes;
mod bounds;
mod fields;
mod notes;

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::libraries;
use crate::origin::runtime;

/// The attributes of a type that schemars reads. Any other might be a macro, and must not run twice.
const READ: [&str; 7] = ["doc", "serde", "schemars", "validate", "garde", "repr", "deprecated"];

pub fn expand(item: TokenStream) -> TokenStream {
    let mut item = match syn::parse2::<DeriveInput>(item) {
        Ok(item) => item,
        Err(error) => return error.to_compile_error(),
    };
    let (runtime, libraries, fields) = (runtime(), libraries::prelude(), fields::implement(&item));
    item.attrs.retain(|attribute| READ.iter().any(|name| attribute.path().is_ident(name)));
    notes::add(&mut item);
    quote! {
        const _: () = {
            use ::#runtime::__private::{self as __private, NoSchema as _};
            #libraries

            #[derive(::#runtime::schemars::JsonSchema)]
            #[::#runtime::__private::erase]
            #item

            #fields
        };
    }
}
