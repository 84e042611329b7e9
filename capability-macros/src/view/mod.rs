//! `#[view]`: read the trait and its methods, and generate a declaration for each and one for the whole.

mod contract;
mod declaration;
mod mechanics;
mod member;
mod reference;
mod table;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ItemTrait, TraitItem};

use crate::origin::runtime;
use crate::problems::Problems;
use contract::View;
use member::Method;

/// Whatever is wrong, the trait survives, so that no error follows from its absence.
pub fn expand(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let mut problems = Problems::default();
    let Ok(mut item) = syn::parse2::<ItemTrait>(item.clone()) else {
        problems.at(&attribute, "`#[view]` goes on a trait; move it to one");
        return quote!(#problems #item);
    };
    let runtime = runtime();
    let view = View::read(attribute, &item, &mut problems);
    let table_state = table::expand(&runtime, &mut item, &mut problems);

    let mut methods = Vec::new();
    for member in &mut item.items {
        match member {
            TraitItem::Fn(method) => methods.extend(Method::take(method, &view, &mut problems)),
            other => problems.at(other, "a view holds only methods; move this out of the trait"),
        }
    }
    if item.items.is_empty() {
        problems.at(&item.ident, "this view declares nothing; add an `#[observation]`, an `#[action]` or a `#[reference]`");
    }
    let generated =
        (problems.count() == 0).then(|| declaration::generate(&runtime, &view, &methods));
    quote!(#problems #item #table_state #generated)
}
