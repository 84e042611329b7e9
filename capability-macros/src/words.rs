//! What the words of a type say of it, before the compiler knows what they name.

use proc_macro2::{Ident, TokenTree};
use quote::ToTokens;

/// The first word in `tokens` that is wanted.
pub fn find(tokens: &impl ToTokens, is_wanted: &dyn Fn(&Ident) -> bool) -> Option<Ident> {
    tokens.to_token_stream().into_iter().find_map(|token| match token {
        TokenTree::Ident(word) if is_wanted(&word) => Some(word),
        TokenTree::Group(group) => find(&group.stream(), is_wanted),
        _ => None,
    })
}

pub fn named(tokens: &impl ToTokens, name: &str) -> Option<Ident> {
    find(tokens, &|word| word == name)
}

/// Whether `ty` is made of the language's own types alone, so that it holds no rules.
pub fn is_plain(ty: &impl ToTokens) -> bool {
    const PLAIN: &str = "Option Vec PhantomData String str static bool char f32 f64 \
                         i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
    find(ty, &|word| PLAIN.split_whitespace().all(|plain| word != plain)).is_none()
}
