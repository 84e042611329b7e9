//! Sorts the entries of an attribute into bounds, which a schema can state, and rules, which only their library can run.

use proc_macro2::TokenStream;
use quote::quote;

use super::attributes::{Item, Items};

/// The entries of validator and garde that say how to check, and check nothing.
const SETTINGS: [&str; 10] = [
    "skip",
    "rename",
    "adapt",
    "allow_unvalidated",
    "transparent",
    "context",
    "mutable",
    "crate",
    "message",
    "code",
];

#[derive(Default)]
pub struct Declared {
    /// Each as a `Limit`, with the number of `inner(…)` around it and its attribute's name.
    pub bounds: Vec<(TokenStream, usize, String)>,
    /// The names of the other entries.
    pub rules: Vec<String>,
}

impl Declared {
    pub fn read(items: &Items) -> Self {
        let mut declared = Self::default();
        declared.add(items, 0);
        declared
    }

    fn add(&mut self, items: &Items, depth: usize) {
        for item in items.0.iter().filter(|item| !SETTINGS.contains(&&*item.name)) {
            let inside = item.inside();
            let mut bound = |limit| {
                self.bounds.push((quote!(__private::Limit::#limit), depth, item.name.clone()))
            };
            // garde gives a pattern as the whole value, and the others under a name.
            let text = || {
                let named = inside
                    .0
                    .iter()
                    .find(|it| matches!(&*it.name, "pattern" | "path") && !it.value.is_empty());
                let value = named.map_or(item.value.clone(), |it| {
                    if it.name == "path" { it.expression() } else { it.value.clone() }
                });
                quote!((#value).to_string())
            };
            match &*item.name {
                "inner" => self.add(&inside, depth + 1),
                "length" | "range" => {
                    let ends = match &*item.name {
                        "length" => [("min", quote!(MinLength)), ("max", quote!(MaxLength))],
                        _ => [("min", quote!(Minimum)), ("max", quote!(Maximum))],
                    };
                    for (end, limit) in ends {
                        if let Some(value) =
                            inside.get(end).or(inside.get("equal")).map(Item::expression)
                        {
                            bound(quote!(#limit(::core::convert::Into::into(#value))));
                        }
                    }
                    let is_stated =
                        |it: &Item| ["min", "max", "equal", "chars"].contains(&&*it.name);
                    if !inside.0.iter().all(|it| is_stated(it) || SETTINGS.contains(&&*it.name)) {
                        self.rules.push(item.name.clone());
                    }
                }
                "pattern" | "regex" => {
                    let text = text();
                    bound(quote!(Pattern(#text)));
                }
                "contains" => {
                    let text = text();
                    bound(quote!(Contains(#text)));
                }
                "url" => bound(quote!(Format("uri"))),
                format @ ("email" | "ip" | "ipv4" | "ipv6") => {
                    bound(quote!(Format(#format)));
                    self.rules.extend(inside.has(&["v4", "v6"]).then(|| item.name.clone()));
                }
                "required" if depth == 0 => {}
                other => self.rules.push(other.to_owned()),
            }
        }
    }
}

/// Whether schemars would take a garde rule for a bound that refuses values which garde accepts.
pub fn is_misread(item: &Item, is_option: bool) -> bool {
    match &*item.name {
        // garde's `inner` opens an `Option`, and schemars' opens the list inside it.
        "inner" => is_option || item.inside().0.iter().any(|it| is_misread(it, false)),
        "length" => {
            let inside = item.inside();
            inside.has(&["graphemes"])
                || inside.has(&["bytes", "utf16"]) && inside.has(&["min", "equal"])
        }
        _ => false,
    }
}
