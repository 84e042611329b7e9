//! `#[table]`: the ready-made methods of a table, for the parts that a screen has.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt as _;
use syn::{ItemTrait, TraitItem, parse_quote};

use crate::attribute::{Attribute, Key};
use crate::problems::Problems;

const KEYS: &[Key] = &[
    ("row", "row = Invoice"),
    ("filters", "filters = InvoiceFilters"),
    ("columns", "columns = Column"),
    ("sort", "sort = Column"),
    ("selection", "selection = InvoiceId"),
];

/// Turns the trait's `#[table]`, if it has one, into methods, and gives the struct that `read_state` returns.
pub fn expand(
    runtime: &Ident,
    item: &mut ItemTrait,
    problems: &mut Problems,
) -> Option<TokenStream> {
    let mut tables =
        item.attrs.extract_if(.., |it| it.path().is_ident("table")).collect::<Vec<_>>().into_iter();
    let table = tables.next()?;
    tables.for_each(|second| problems.at(second, "a view has one table; declare another view"));
    let keys = table.meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
    let mut attribute = Attribute::parse(keys, KEYS, problems);
    if attribute.lacks("row") {
        attribute.problems.at(&table, "`row` is required; add `row = …` with the type of a row");
    }

    let mut fields = Vec::new();
    let mut part = |field: TokenStream, method: TokenStream| {
        fields.push(field);
        item.items.push(TraitItem::Fn(parse_quote!(#method;)));
    };
    let action = quote!(#[action(side_effect = "local_state", idempotent)]);
    let (done, list) = (quote!(::#runtime::Result<()>), quote!(::std::vec::Vec));
    let state = format_ident!("{}State", item.ident.unraw());

    if let Some(row) = attribute.type_name("row") {
        part(
            quote! {
                #[doc = "The rows on screen, in order."] pub rows: #list<#row>,
                #[doc = "How many rows there are in all, on screen or not."] pub total: u64,
            },
            quote! {
                #[doc = "Read what the table shows now."]
                #[observation] fn read_state(&self) -> #state
            },
        );
    }
    if let Some(filters) = attribute.type_name("filters") {
        part(
            quote!(#[doc = "The filters in force."] pub filters: #filters,),
            quote! {
                #[doc = "Replace the table's filters. One that is left out is cleared."]
                #action fn set_filters(&mut self, filters: #filters) -> #done
            },
        );
    }
    if let Some(column) = attribute.type_name("columns") {
        part(
            quote!(#[doc = "The columns that are shown, in order."] pub columns: #list<#column>,),
            quote! {
                #[doc = "Show these columns of the table, in this order, and hide the rest."]
                #action fn set_columns(&mut self, columns: #list<#column>) -> #done
            },
        );
    }
    if let Some(column) = attribute.type_name("sort") {
        let sort = quote!(::#runtime::view::Sort<#column>);
        part(
            quote!(#[doc = "How the rows are sorted, if they are."] pub sort: ::core::option::Option<#sort>,),
            quote! {
                #[doc = "Sort the table by a column."]
                #action fn sort(&mut self, sort: #sort) -> #done
            },
        );
    }
    if let Some(id) = attribute.type_name("selection") {
        part(
            quote!(#[doc = "The ids of the selected rows."] pub selection: #list<#id>,),
            quote! {
                #[doc = "Select exactly these rows of the table. An empty list clears the selection."]
                #action fn set_selection(&mut self, ids: #list<#id>) -> #done
            },
        );
    }

    let visibility = &item.vis;
    let (serde, schemars) = (format!("::{runtime}::serde"), format!("::{runtime}::schemars"));
    Some(quote! {
        #[doc = "What the table shows."]
        #[derive(::#runtime::serde::Serialize, ::#runtime::prelude::JsonSchema)]
        #[serde(crate = #serde)]
        #[schemars(crate = #schemars)]
        #visibility struct #state { #(#fields)* }
    })
}
