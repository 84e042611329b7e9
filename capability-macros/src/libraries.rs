//! Which of `validator` and `garde` the crate being compiled can name, and the code that asks them about a type.
//!
//! The compiler's own arguments say so. A manifest does not, since a dependency may be optional or only for tests.

use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use crate::manifest;

/// Each with the oldest `0.x` whose traits the generated code can name.
const LIBRARIES: [(&str, u32); 2] = [("validator", 16), ("garde", 18)];

/// Each library that is linked, with its name in this crate.
fn linked() -> &'static [(&'static str, String)] {
    static LINKED: OnceLock<Vec<(&str, String)>> = OnceLock::new();
    LINKED.get_or_init(|| {
        let arguments = env::args_os().map(|argument| argument.to_string_lossy().into_owned());
        // A long command line is passed in a file, one argument to a line.
        let lines = arguments.map(|it| {
            it.strip_prefix('@').and_then(|it| fs::read_to_string(it).ok()).unwrap_or(it)
        });
        let dependencies = manifest::dependencies();
        // A crate of the application's own may have a library's name.
        let is_usable = |name: &str, oldest: u32| {
            dependencies.iter().filter(|it| it.name == name).all(|it| {
                let is_older =
                    |minor: &String| minor.parse().is_ok_and(|minor: u32| minor < oldest);
                !it.is_local
                    && !matches!(&it.series[..], [major, minor] if major == "0" && is_older(minor))
            })
        };
        among(lines.collect::<Vec<_>>().iter().flat_map(|it| it.lines()), &is_usable)
    })
}

/// Reads `--extern NAME=DIRECTORY/libCRATE-HASH.rlib`. Of two versions of one library, the first is taken.
fn among<'a>(
    mut arguments: impl Iterator<Item = &'a str>,
    is_usable: &dyn Fn(&str, u32) -> bool,
) -> Vec<(&'static str, String)> {
    let mut found: Vec<(&str, String)> = Vec::new();
    while let Some(argument) = arguments.next() {
        let value = if argument == "--extern" {
            arguments.next()
        } else {
            argument.strip_prefix("--extern=")
        };
        let Some((name, file)) = value.and_then(|it| it.split_once('=')) else { continue };
        let stem = Path::new(file).file_stem().and_then(|it| it.to_str()?.strip_prefix("lib"));
        let (name, stem) =
            (name.rsplit(':').next().unwrap_or(name), stem.and_then(|it| it.split('-').next()));
        for (library, oldest) in LIBRARIES {
            if stem == Some(library)
                && is_usable(name, oldest)
                && found.iter().all(|it| it.0 != library)
            {
                found.push((library, name.to_owned()));
            }
        }
    }
    found
}

/// What [`rules`] and [`library_rules`] need to have in scope, beside `__private`.
pub fn prelude() -> TokenStream {
    let each = linked().iter().map(|(library, name)| {
        let [library, name] = [library, &**name].map(|it| Ident::new(it, Span::call_site()));
        quote!(#library = #name)
    });
    let libraries = (!linked().is_empty()).then(|| quote!(__private::libraries!(#(#each),*);));
    quote! {
        use __private::NoRules as _;
        #libraries
    }
}

/// An expression for the `Rules` that the libraries have for `ty`, if any library is linked.
pub fn library_rules(ty: &impl ToTokens) -> Option<TokenStream> {
    (!linked().is_empty()).then(|| quote!(__private::library_rules!(#ty)))
}

/// An expression for all the `Rules` of `ty`.
pub fn rules(ty: &impl ToTokens) -> TokenStream {
    if crate::words::is_plain(ty) {
        return quote!(__private::Rules::<#ty>::NONE);
    }
    let libraries = library_rules(ty).map(|rules| quote!(.or(#rules)));
    quote!(<__private::Probe<#ty>>::FIELDS #libraries)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_library_is_known_by_its_file_whatever_it_is_called() {
        let arguments = "--extern own=libvalidator-0a.rlib --extern checks=a/libvalidator-1f.rmeta --extern=priv:garde=libgarde.rlib \
                         --extern garde_derive=libgarde_derive-2e.so --extern proc_macro --cfg validator=x";
        let found = super::among(arguments.split_whitespace(), &|name, _| name != "own");
        assert_eq!(found, [("validator", "checks".to_owned()), ("garde", "garde".to_owned())]);
    }
}
