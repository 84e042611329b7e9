//! `#[capability]`: read the function, read its contract, and generate the declaration.

pub mod contract;
pub mod declaration;
mod fields;
pub mod function;

use proc_macro2::TokenStream;
use quote::quote;

use crate::origin::runtime;
use crate::problems::Problems;
use contract::Contract;
use function::{Callable, Function};

/// Whatever is wrong, the function and its handle survive, so that no error follows from their absence.
pub fn expand(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let mut problems = Problems::default();
    let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
        problems.at(&attribute, "`#[capability]` goes on a function with a body; move it to one");
        return quote!(#problems #item);
    };
    let contract = Contract::read(attribute, &function, &mut problems);
    let runtime = runtime();
    let generated = match function.check(&mut problems) {
        Callable::Yes(parameters) => {
            declaration::generate(&runtime, &function, &parameters, &contract)
        }
        Callable::No => declaration::stand_in(&runtime, &function, &contract, &problems),
        // An `impl` block cannot hold a handle.
        Callable::Method => TokenStream::new(),
    };
    quote!(#problems #function #generated)
}
