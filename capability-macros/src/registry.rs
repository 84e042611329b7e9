//! `capabilities![…]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt as _;
use syn::parse::{ParseStream, Parser as _};
use syn::{Path, Token};

use crate::manifest;
use crate::origin::{origin, runtime};
use crate::problems::Problems;

const USAGE: &str = "name crates or modules, as in `capabilities![crate, billing]`";

pub fn expand(input: TokenStream) -> TokenStream {
    let runtime = runtime();
    let mut problems = Problems::default();
    let parser = |input: ParseStream<'_>| input.parse_terminated(Path::parse_mod_style, Token![,]);
    let paths = match parser.parse2(input) {
        Ok(paths) if !paths.is_empty() => paths,
        unusable => {
            let span = unusable.err().map_or_else(Span::call_site, |error| error.span());
            problems.push(syn::Error::new(span, USAGE));
            Default::default()
        }
    };

    let mut seen = Vec::new();
    let (mut uses, mut sources) = (Vec::new(), Vec::new());
    for path in &paths {
        let names: Vec<_> = path.segments.iter().map(|s| s.ident.unraw().to_string()).collect();
        let written = names.join("::");
        if seen.contains(&written) {
            problems.at(path, format!("`{written}` is named twice; remove one"));
        } else if names.iter().any(|name| name == "super") {
            problems.at(path, "write this module's path from `crate`, without `super`");
        } else if let Some((root, modules)) = names.split_first() {
            uses.push(link(path, root));
            sources.push(source(&runtime, &written, root, modules));
        }
        seen.push(written);
    }
    quote! {{
        #problems
        #(#uses)*
        ::#runtime::__private::registry(&[#(#sources),*])
    }}
}

/// Proves that `path` exists. It also makes the linker keep a dependency that no other code names.
fn link(path: &Path, root: &str) -> Option<TokenStream> {
    let segments = &path.segments;
    let path = match root {
        "crate" | "self" if segments.len() == 1 => return None,
        "crate" | "self" => quote!(#segments),
        // With `::`, a local module of the same name cannot stand in for the dependency.
        _ => quote_spanned!(segments.first()?.ident.span()=> ::#segments),
    };
    let span = segments.last()?.ident.span();
    Some(quote_spanned!(span=> #[allow(unused_imports)] use #path::{self as _};))
}

fn source(runtime: &Ident, written: &str, root: &str, modules: &[String]) -> TokenStream {
    let within = if matches!(root, "crate" | "self") {
        let origin = origin(runtime);
        quote!(This(#origin))
    } else if let Some(listed) = manifest::dependencies().iter().find(|d| d.name == root) {
        let (package, series) = (&listed.package, &listed.series);
        quote!(Package(#package, &[#(#series),*]))
    } else {
        quote!(Library(#root))
    };
    let from = if root == "self" { quote!(::core::module_path!()) } else { quote!("") };
    quote! {
        ::#runtime::__private::Source {
            written: #written,
            within: ::#runtime::__private::Crate::#within,
            from: #from,
            modules: &[#(#modules),*],
        }
    }
}
