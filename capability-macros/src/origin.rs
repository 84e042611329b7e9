//! Where generated code finds itself: which crate it is in, and what that crate calls the runtime.

use std::env;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::manifest;

/// The runtime crate's name here, which the manifest may have changed.
pub fn runtime() -> Ident {
    manifest::dependencies()
        .into_iter()
        .find(|dependency| dependency.package == "capability-runtime")
        .and_then(|dependency| syn::parse_str(&format!("r#{}", dependency.name)).ok())
        .unwrap_or_else(|| Ident::new("capability_runtime", Span::call_site()))
}

/// An expression for the runtime's `Origin` at the place of the macro call.
pub fn origin(runtime: &Ident) -> TokenStream {
    let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
    let version = env::var("CARGO_PKG_VERSION").unwrap_or_default();
    // Cargo sets the first for binaries and examples, and the second for integration tests and benchmarks.
    let library = ["CARGO_BIN_NAME", "CARGO_TARGET_TMPDIR"].map(env::var_os) == [None, None];
    quote! {
        ::#runtime::__private::Origin {
            package: #package,
            version: #version,
            library: #library & !::core::cfg!(test),
            module: ::core::module_path!(),
        }
    }
}
